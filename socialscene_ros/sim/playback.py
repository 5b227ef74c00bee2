"""What the players of tables and of bags share.

Playback is a generator that yields the seconds to wait. A timer resumes it, so the node's executor
is never blocked.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration

from socialscene_core.errors import InputError
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode


@dataclass(frozen=True)
class _Parameters:
    # s, for the nodes downstream to discover each other too. DDS announces itself once in 3 s.
    discovery_time: float = 3.5
    poll_period: float = 0.05  # s, between checks for subscribers or acknowledgements.
    min_timer_period: float = 1e-5  # s
    ack_timeout_ns: int = 1000  # ns, for which one check for acknowledgements may block.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class PlaybackSettings(Settings):
    """How fast and how often a recording is played."""

    speed: float = setting(
        1.0, "Playback speed of a recording, as a multiple of real time", bounds=(0.01, 1e6)
    )
    loop: bool = setting(False, "Start the recording again when it ends")


class Playback:
    """Runs the generator `steps`, and ends the node when it ends. `name` is what it plays."""

    def __init__(self, node: SocialNode, name: str, steps: Iterator[float]) -> None:
        self._node = node
        self._name = name
        self._steps = steps
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_PARAMS.poll_period, self._resume, clock=steady_clock)

    def _resume(self) -> None:
        try:
            delay = next(self._steps, None)
        except InputError as error:
            self._node.get_logger().error(str(error))
            delay = None
        if delay is None:
            self._node.get_logger().info(f"the {self._name} has ended")
            self._timer.cancel()
            self._node.finished = True
        else:
            self._timer.timer_period_ns = round(max(delay, _PARAMS.min_timer_period) * 1e9)
            self._timer.reset()


def wait_for_subscribers(node: SocialNode, unheard_topic: Callable[[], str]) -> Iterator[float]:
    """Wait until `unheard_topic()` names no topic, and then for the rest of discovery."""
    while topic := unheard_topic():
        node.diagnostics.report("waiting", f"waiting for a subscriber to {topic}")
        yield _PARAMS.poll_period
    end = time.monotonic() + _PARAMS.discovery_time
    while time.monotonic() < end:
        yield _PARAMS.poll_period


def wait_for_acks(publisher: Any) -> Iterator[float]:
    while not publisher.wait_for_all_acked(Duration(nanoseconds=_PARAMS.ack_timeout_ns)):
        yield _PARAMS.poll_period
