"""The one way from a message to the tracker, for `tracker_node` and for bags."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.timeline import is_continuous
from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.converters import HRI_IDS_TYPE, Converter
from socialscene_core.io.sources.fixed_frame import FixedFrame
from socialscene_core.io.sources.ros4hri import Ros4HriSource
from socialscene_core.io.sources.transform_queue import PendingMessage, ReadyMessage, TransformQueue
from socialscene_core.io.sources.zones import ZoneFilter
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People

_SOURCE_TIMEOUT = 2.0  # s. A source that is silent for longer no longer sets the tracker's time.


class ReceiveTime(NamedTuple):
    """The receiver's two clocks, in seconds."""

    steady: float  # Monotonic, for timeouts.
    ros: float  # The clock that stamps use.


class TrackerOutput(NamedTuple):
    """The tracked people after one update."""

    tag: Any  # What `Sources.add` was given with the message. None for a ROS4HRI sample.
    people: People
    topic: str = ""
    detections: People | None = None  # The message's, in the fixed frame, with the excluded ones.


class Sources:
    """Converts the messages of any number of topics, waits for their TF, and updates the tracker.

    Call `add` with each message, and `process` after that and whenever `tf` has changed. Nothing
    here blocks. An empty `fixed_frame` is chosen automatically. `converters` are by message type.
    `report(topic, problem)` is called for each message or person that is left out.
    """

    def __init__(
        self,
        tracker: Tracker,
        tf: TransformBuffer,
        fixed_frame: str,
        converters: Mapping[str, Converter],
        report: Callable[[str, str], None],
        zones: ZoneFilter | None = None,
    ) -> None:
        self.fixed_frame = FixedFrame(tf, fixed_frame)
        self.ros4hri_lists: dict[str, Ros4HriSource] = {}  # By topic.
        self._zones = zones or ZoneFilter(tf, partial(report, ""))
        self._tracker = tracker
        self._tf = tf
        self._converters_by_type = converters
        self._converters_by_topic: dict[str, Converter] = {}
        self._report = report
        self._queue = TransformQueue(tf, self.fixed_frame, report)
        self._clock_check = _ClockCheck()
        self._last_stamps: dict[str, float] = {}  # s, by topic.
        self._last_arrival_time = -math.inf  # s, on the steady clock. ROS4HRI does not count.

    def set_converter(self, topic: str, converter: Converter) -> None:
        """Give one topic its own converter, such as a detector that has state."""
        self._converters_by_topic[topic] = converter

    def ros4hri_list(self, topic: str) -> Ros4HriSource:
        """The source for a ROS4HRI list of ids. It is created on first use."""
        if topic not in self.ros4hri_lists:
            self.ros4hri_lists[topic] = Ros4HriSource(topic, self._tf)
        return self.ros4hri_lists[topic]

    def add(
        self, topic: str, typename: str, message: Any, now: ReceiveTime, tag: Any = None
    ) -> None:
        """Take a message that has a converter, a ROS4HRI list of ids, or a ROS4HRI part's id."""
        converter = self._converters_by_topic.get(topic) or self._converters_by_type.get(typename)
        if converter:
            self._add_people(topic, converter, message, now, tag)
        elif typename == HRI_IDS_TYPE:
            self.ros4hri_list(topic).set_ids(message.ids)
        else:
            for id_list in self.ros4hri_lists.values():
                if id_list.is_part_topic(topic):
                    id_list.set_part_id(topic, message.data)

    def process(self, now: ReceiveTime) -> Iterator[TrackerOutput]:
        """Track every message that has its transform. A `now.steady` of inf ends all waiting."""
        self._sample_ros4hri(now)
        for ready in self._queue.take_ready(now.steady):
            try:
                output = self._update_tracker(ready)
            except InputError as error:
                self._report(ready.message.topic, str(error))
                continue
            if output is not None:
                yield output

    def _add_people(
        self, topic: str, converter: Converter, message: Any, now: ReceiveTime, tag: Any
    ) -> None:
        stamp = converter.stamp(message)
        # One zero may be the start of a simulation. A second shows a source that sets no stamps.
        is_unstamped = stamp == 0 and self._last_stamps.get(topic) == 0
        self._last_stamps[topic] = stamp
        self._last_arrival_time = now.steady
        pending = PendingMessage(
            topic=topic,
            tag=tag,
            arrival_time=now.steady,
            t=now.ros if is_unstamped else stamp,
            frame_id=converter.frame_id(message),
            read=partial(converter.read, message),
            is_optical="optical" in getattr(message, "source", ""),
        )
        self._queue.add(pending)

    def _sample_ros4hri(self, now: ReceiveTime) -> None:
        # The stamp of an empty sample is only an estimate. It is used to keep the output going
        # when no other source does.
        others_are_silent = now.steady > self._last_arrival_time + _SOURCE_TIMEOUT
        for topic, id_list in self.ros4hri_lists.items():
            sample = id_list.sample(now.ros)
            if sample and (sample.poses or others_are_silent):
                pending = PendingMessage(
                    topic=topic,
                    tag=None,
                    arrival_time=now.steady,
                    t=sample.t,
                    frame_id=sample.frame_id,
                    read=sample.to_people,
                )
                self._queue.add(pending)

    def _update_tracker(self, ready: ReadyMessage) -> TrackerOutput | None:
        """The tracks after this message, or None if there is no fixed frame yet."""
        message = ready.message
        # Read even with no fixed frame, so that an invalid message is reported.
        with np.errstate(invalid="ignore", over="ignore"):
            detections = message.read(ready.fixed_from_sensor, ready.fixed_frame or "")
        if ready.fixed_frame is None:
            return None
        self._clock_check.check(message)
        if not np.isfinite(detections.xy).all():
            self._report(message.topic, "someone whose position is not finite was left out")
        detections = replace(detections, t=message.t, frame_id=ready.fixed_frame)
        self._zones.place(message.t, ready.fixed_frame)
        people = self._tracker.update(self._zones.filter_detections(detections), message.topic)
        return TrackerOutput(
            message.tag, self._zones.filter_tracks(people), message.topic, detections
        )


class _ClockCheck:
    """Refuses a source that uses another clock. Each of its messages would reset the tracker."""

    def __init__(self) -> None:
        self._last_stamps: dict[str, float] = {}  # s, by topic.
        self._reference: PendingMessage | None = None  # The accepted one with the latest stamp.

    def check(self, message: PendingMessage) -> None:
        """Raise `InputError` if the stamp is far from that of another source that is active.

        A source whose own stamps have just jumped, as when a bag loops, sets the new time.
        """
        previous_stamp = self._last_stamps.get(message.topic, message.t)
        has_jumped = not is_continuous(previous_stamp, message.t)
        self._last_stamps[message.topic] = message.t

        reference = self._reference or message
        if is_continuous(reference.t, message.t):
            if message.t >= reference.t:
                self._reference = message
            return
        reference_is_active = message.arrival_time < reference.arrival_time + _SOURCE_TIMEOUT
        if reference.topic != message.topic and reference_is_active and not has_jumped:
            raise InputError(
                f"its stamps are {abs(message.t - reference.t):.1f} s from those of "
                f"{reference.topic}: do both use the same clock?"
            )
        self._reference = message
