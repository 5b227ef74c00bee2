"""Replays a table with its own stamps, so that nodes find what the command line finds."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration

from socialscene_core.common.timeline import MAX_GAP, is_continuous
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import LAST_STAMP
from socialscene_core.io.recording import open_recording
from socialscene_core.scene import Frame, People
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import LOSSLESS_DEPTH, SocialNode


@dataclass(frozen=True)
class _Parameters:
    # s, for the nodes downstream to discover each other too. DDS announces itself once in 3 s.
    discovery_time: float = 3.5
    poll_period: float = 0.05  # s, between checks for subscribers or acknowledgements.
    min_timer_period: float = 1e-5  # s
    ack_timeout_ns: int = 1000  # ns, for which one check for acknowledgements may block.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class PlayerSettings(Settings):
    """How a table is replayed."""

    speed: float = setting(
        1.0, "Playback speed of a table, as a multiple of real time", bounds=(0.01, 1e6)
    )
    loop: bool = setting(False, "Start the table again when it ends")
    table_frame: str = setting("map", "Frame id for a table that has none", read_only=True)
    subscribers: int = setting(
        1,
        "Number of subscribers to wait for before a table is played",
        bounds=(0, 100),
        read_only=True,
    )


class TablePlayer:
    """Calls `publish` with each frame of the node's `table`, at the pace of its stamps.

    `publisher` is the one that `publish` uses. Playback is a generator that yields the seconds to
    wait, and a timer resumes it, so the node's executor is never blocked.
    """

    def __init__(self, node: SocialNode, publisher: Any, publish: Callable[[People], None]) -> None:
        self._node = node
        self._publisher = publisher
        self._publish = publish
        self.configure(node.values)
        frames = open_recording(Path(node.values["table"]).expanduser(), node.values).frames
        self._frames = list(_as_one_stream(frames, self._settings.table_frame))
        if not self._frames:
            raise InputError(f"{node.values['table']} has no frame to play")
        self._playback = self._play()
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_PARAMS.poll_period, self._resume, clock=steady_clock)

    def configure(self, values: dict[str, Any]) -> None:
        self._settings = PlayerSettings.from_dict(values)

    def _resume(self) -> None:
        delay = next(self._playback, None)
        if delay is None:
            self._node.get_logger().info("the table has ended")
            self._timer.cancel()
            self._node.finished = True
        else:
            self._timer.timer_period_ns = round(max(delay, _PARAMS.min_timer_period) * 1e9)
            self._timer.reset()

    def _play(self) -> Iterator[float]:
        yield from self._wait_for_subscribers()
        yield _PARAMS.discovery_time
        while True:
            yield from self._play_once()
            yield from self._wait_for_acks()
            if not self._settings.loop:
                return

    def _play_once(self) -> Iterator[float]:
        previous_t = self._frames[0].t
        for count, people in enumerate(self._frames, 1):
            if is_continuous(previous_t, people.t):
                yield (people.t - previous_t) / self._settings.speed
            else:
                yield _PARAMS.poll_period
            self._publish(people)
            previous_t = people.t
            # The publisher's queue may be full, and one more message would drop the oldest.
            if count % LOSSLESS_DEPTH == 0 and self._node.values["lossless"]:
                yield from self._wait_for_acks()

    def _wait_for_subscribers(self) -> Iterator[float]:
        while self._publisher.get_subscription_count() < self._settings.subscribers:
            message = f"waiting for a subscriber to {self._publisher.topic_name}"
            self._node.diagnostics.report("waiting", message)
            yield _PARAMS.poll_period

    def _wait_for_acks(self) -> Iterator[float]:
        while not self._publisher.wait_for_all_acked(Duration(nanoseconds=_PARAMS.ack_timeout_ns)):
            yield _PARAMS.poll_period


def _as_one_stream(frames: Iterable[Frame], default_frame_id: str) -> Iterator[People]:
    """The frames of all sequences, with stamps that are shifted only where they must be.

    A sequence is shifted if its first stamp does not fit in a message, or if nodes would take it
    for a continuation of the sequence before.
    """
    current_sequence = None
    shift = 0.0
    t = -math.inf
    for sequence, _, people in frames:
        if sequence != current_sequence:
            current_sequence = sequence
            shift = 0.0 if 0 <= people.t < LAST_STAMP else -math.floor(people.t)
            if is_continuous(t, people.t + shift):
                shift += 2 * MAX_GAP
        t = people.t + shift
        yield replace(people, t=t, frame_id=people.frame_id or default_frame_id)
