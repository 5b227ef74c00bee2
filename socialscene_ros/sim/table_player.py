"""Replays a table with its own stamps, so that nodes find what the command line finds."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration

from socialscene_core.common.timeline import MAX_GAP, is_continuous
from socialscene_core.io.messages.common import LAST_STAMP
from socialscene_core.io.recording import read_frames
from socialscene_core.scene import Frame, People
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import LOSSLESS_DEPTH, SocialNode

# Seconds for the listeners further on to be found too. DDS announces itself once in 3 s.
_DISCOVERY_TIME = 3.5
_POLL, _SHORTEST_WAIT = 0.05, 1e-5


@dataclass(frozen=True)
class PlayerSettings(Settings):
    speed: float = setting(1.0, "How many times faster a table is played", bounds=(0.01, 1e6))
    loop: bool = setting(False, "Play a table again and again")
    table_frame: str = setting("map", "The frame of a table that names none", read_only=True)
    subscribers: int = setting(
        1,
        "How many subscribers a table waits for before it starts",
        bounds=(0, 100),
        read_only=True,
    )


class TablePlayer:
    def __init__(self, node: SocialNode, publisher: Any, publish: Callable[[People], None]) -> None:
        self._node, self._publisher, self._publish = node, publisher, publish
        self.configure(node.values)
        frames = read_frames(Path(node.values["table"]).expanduser(), node.values)
        self._frames = list(_as_one_stream(frames, self._settings.table_frame))
        self._steps = self._play()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_POLL, self._step, clock=steady)

    def configure(self, values: dict[str, Any]) -> None:
        self._settings = PlayerSettings.from_dict(values)

    def _step(self) -> None:
        wait = next(self._steps, None)
        if wait is None:
            self._node.get_logger().info("the table has ended")
            self._timer.cancel()
            self._node.finished = True
        else:
            self._timer.timer_period_ns = round(max(wait, _SHORTEST_WAIT) * 1e9)
            self._timer.reset()

    def _play(self) -> Iterator[float]:
        """Publishes, and yields the seconds to wait."""
        while self._publisher.get_subscription_count() < self._settings.subscribers:
            self._node.diagnostics.report(
                "waiting", f"waiting for a subscriber to {self._publisher.topic_name}"
            )
            yield _POLL
        yield _DISCOVERY_TIME
        while True:
            yield from self._play_once()
            yield from self._delivered()
            if not self._settings.loop:
                return

    def _play_once(self) -> Iterator[float]:
        last = self._frames[0].t
        for sent, people in enumerate(self._frames, 1):
            yield (
                (people.t - last) / self._settings.speed if is_continuous(last, people.t) else _POLL
            )
            self._publish(people)
            last = people.t
            if sent % LOSSLESS_DEPTH == 0 and self._node.values["lossless"]:
                yield from self._delivered()

    def _delivered(self) -> Iterator[float]:
        while not self._publisher.wait_for_all_acked(Duration(nanoseconds=1000)):
            yield _POLL


def _as_one_stream(frames: Iterable[Frame], frame_id: str) -> Iterator[People]:
    """Stamps move only where they must: into a message's range, or to part two sequences."""
    sequence, shift, last = None, 0.0, -math.inf
    for name, _, people in frames:
        if name != sequence:
            sequence, shift = name, 0.0 if 0 <= people.t < LAST_STAMP else -math.floor(people.t)
            if is_continuous(last, people.t + shift):
                shift += 2 * MAX_GAP
        last = people.t + shift
        yield replace(people, t=last, frame_id=people.frame_id or frame_id)
