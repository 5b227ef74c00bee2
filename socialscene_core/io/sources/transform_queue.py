"""Messages from any sources, through TF, to tracked people: for the node and for bags alike."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.timeline import is_continuous
from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.converters import Converter
from socialscene_core.io.sources.fixed_frame import ODOM, FixedFrame
from socialscene_core.io.sources.ros4hri import Ros4HriSource
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People

# Seconds that a message waits for its transform, and that the first ones wait for any TF.
_TRANSFORM_PATIENCE, _STARTUP_PATIENCE = 0.8, 2.0
_MOST_WAITING = 500
_SOURCE_ALIVE = 2.0


class Now(NamedTuple):
    """When something is received: on a `steady` clock, and on the `clock` that stamps use."""

    steady: float
    clock: float


class Tracked(NamedTuple):
    """Everyone, after the message that came with this `tag`."""

    tag: Any
    people: People


class _Sighting(NamedTuple):
    source: str
    tag: Any
    arrived: float
    t: float
    frame: str | None
    read: Callable[[Transform, str], People]
    optical: bool = False


class _Newest(NamedTuple):
    """The source that is furthest on in time, and `until` when it counts as alive."""

    source: str
    t: float
    until: float


class TransformQueue:
    """Give it messages and feed its `tf`, then take what is `ready`. Nothing here blocks.

    `report(source, text)` is told of whatever had to be left out.
    """

    def __init__(
        self,
        tracker: Tracker,
        tf: TransformBuffer,
        fixed_frame: str,
        report: Callable[[str, str], None],
    ) -> None:
        self.tracker, self.tf, self._report = tracker, tf, report
        self.fixed_frame = FixedFrame(tf, fixed_frame)
        self.humans: dict[str, Ros4HriSource] = {}
        self._waiting: dict[str, deque[_Sighting]] = defaultdict(deque)
        self._stamps: dict[str, float] = {}
        self._placed: dict[str, float] = {}
        self._newest: _Newest | None = None
        self._first_arrival: float | None = None
        self._last_message = -np.inf

    def add(self, source: str, converter: Converter, message: Any, now: Now, tag: Any) -> None:
        t, frame = seconds(message.header.stamp), converter.frame(message)
        # One zero may be the start of a simulation; a second shows a source that sets no stamps.
        unstamped = t == 0 and self._stamps.get(source) == 0
        self._stamps[source], self._last_message = t, now.steady
        optical = "optical" in getattr(message, "source", "")
        read, t = partial(converter.read, message), now.clock if unstamped else t
        self._hold(_Sighting(source, tag, now.steady, t, frame, read, optical))

    def follow_humans(self, source: str) -> Ros4HriSource:
        """Sample TF, from now on, for the people on this ROS4HRI list."""
        if source not in self.humans:
            self.humans[source] = Ros4HriSource(source, self.tf)
        return self.humans[source]

    def ready(self, now: Now) -> Iterator[Tracked]:
        """Track all that need wait no longer. A `now.steady` of inf ends all waiting."""
        self._sample_humans(now)
        queues = [queue for queue in self._waiting.values() if queue]
        while queues:
            queue = min(queues, key=lambda queue: queue[0].arrived)
            steady = np.inf if len(queue) > _MOST_WAITING else now.steady
            try:
                if (placement := self._placement(queue[0], steady)) is None:
                    queues.remove(queue)
                    continue
                yield from self._track(queue[0], *placement)
            except InputError as error:
                self._report(queue[0].source, str(error))
            queue.popleft()
            queues = [queue for queue in queues if queue]

    def _sample_humans(self, now: Now) -> None:
        # The time of an empty sample is a guess, which is needed only to keep the output going.
        alone = now.steady > self._last_message + _SOURCE_ALIVE
        for source, humans in self.humans.items():
            if (seen := humans.sample(now.clock)) and (seen.poses or alone):
                self._hold(_Sighting(source, None, now.steady, seen.t, seen.frame, seen.people))

    def _hold(self, sighting: _Sighting) -> None:
        if sighting.frame is not None:
            sighting = sighting._replace(frame=sighting.frame.lstrip("/"))
            if self._first_arrival is None:
                self._first_arrival = sighting.arrived
        self._waiting[sighting.source].append(sighting)

    def _placement(self, sighting: _Sighting, steady: float) -> tuple[Transform, str | None] | None:
        """The way to the fixed frame and its name, or None if it is worth waiting."""
        fixed = self.fixed_frame
        fixed.look_for_odometry(sighting.frame or "")
        if sighting.frame is None:
            return Transform(), fixed.name
        if fixed.name is None and steady < (self._first_arrival or 0.0) + _STARTUP_PATIENCE:
            return None
        fixed.settle(sighting.source, sighting.frame, sighting.optical)
        target = ODOM if fixed.name is None else fixed.name
        try:
            return self.tf.lookup(target, sighting.frame, sighting.t or None), target
        except NoTransformError as error:
            if error.pending and steady < sighting.arrived + _TRANSFORM_PATIENCE:
                return None
            raise

    def _track(
        self, sighting: _Sighting, transform: Transform, frame_id: str | None
    ) -> Iterator[Tracked]:
        with np.errstate(invalid="ignore", over="ignore"):
            people = sighting.read(transform, frame_id or "")
        if frame_id is None:
            return
        self._check_clock(sighting)
        if not np.isfinite(people.xy).all():
            self._report(sighting.source, "someone whose position is not finite was left out")
        detections = replace(people, t=sighting.t, frame_id=frame_id)
        yield Tracked(sighting.tag, self.tracker.update(detections, sighting.source))

    def _check_clock(self, sighting: _Sighting) -> None:
        """Refuse a source on another clock, which would restart the tracker with every message."""
        source, t, newest = sighting.source, sighting.t, self._newest
        jumped = not is_continuous(self._placed.get(source, t), t)
        self._placed[source] = t
        if newest and is_continuous(newest.t, t):
            if t < newest.t:
                return
        elif newest and newest.source != source and not jumped and sighting.arrived < newest.until:
            raise InputError(
                f"its stamps are {abs(t - newest.t):.1f} s from those of {newest.source}: "
                "do both use the same clock?"
            )
        self._newest = _Newest(source, t, sighting.arrived + _SOURCE_ALIVE)
