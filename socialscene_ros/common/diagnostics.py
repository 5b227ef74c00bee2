"""Publishes a node's status on /diagnostics, as `diagnostic_updater` does, and logs problems."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

OK = DiagnosticStatus.OK
WARN = DiagnosticStatus.WARN
ERROR = DiagnosticStatus.ERROR


@dataclass(frozen=True)
class _Parameters:
    publish_period: float = 1.0  # s
    queue_depth: int = 10  # messages
    problem_lifetime: float = 3.0  # s. A problem that is not reported again is then cleared.
    log_period: float = 30.0  # s. A problem that persists is logged again this often.
    clock_timeout: float = 2.5  # s. A /clock that has not come by then is a problem.


_PARAMS = _Parameters()


class _Problem(NamedTuple):
    level: bytes  # WARN or ERROR.
    text: str
    expiry_time: float  # s, on `time.monotonic`.


class Diagnostics:
    """A node's current problems, at most one for each subject, and its key-value pairs, `values`.

    It runs on the steady clock, so it works when /clock is missing.
    """

    def __init__(self, node: Node) -> None:
        self.values: dict[str, Any] = {}
        self._node = node
        self._start_time = time.monotonic()
        self._problems: dict[str, _Problem] = {}
        self._last_log_times: dict[str, float] = {}
        self._checks: dict[str, Callable[[], str | None]] = {"clock": self._check_clock}
        self._publisher = node.create_publisher(
            DiagnosticArray, "/diagnostics", _PARAMS.queue_depth
        )
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_PARAMS.publish_period, self._update, clock=steady_clock)

    def watch(self, subject: str, check: Callable[[], str | None]) -> None:
        """Call `check` before each status. It returns the problem with `subject`, or None."""
        self._checks[subject] = check

    def report(self, subject: str, text: str, level: bytes = WARN) -> None:
        """Record a problem. It is cleared a few seconds after it was last reported."""
        now = time.monotonic()
        is_new = subject not in self._problems
        self._problems[subject] = _Problem(level, text, now + _PARAMS.problem_lifetime)
        if is_new or now - self._last_log_times[subject] > _PARAMS.log_period:
            self._last_log_times[subject] = now
            # rclpy allows only one severity for each line of code that logs.
            if level == ERROR:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)

    def _check_clock(self) -> str | None:
        timed_out = time.monotonic() - self._start_time > _PARAMS.clock_timeout
        if timed_out and self._node.get_clock().now().nanoseconds == 0:
            return "use_sim_time is true, but nothing has come on /clock"
        return None

    def _update(self) -> None:
        # The dictionaries are copied before iteration, because other threads may report problems.
        for subject, check in self._checks.copy().items():
            previous = self._problems.get(subject)
            text = check()
            if previous and previous.text != text:
                del self._problems[subject]
            if text:
                self.report(subject, text)
        now = time.monotonic()
        self._problems = {
            subject: problem
            for subject, problem in self._problems.copy().items()
            if problem.expiry_time > now
        }
        self._publish(list(self._problems.values()))

    def _publish(self, problems: list[_Problem]) -> None:
        status = DiagnosticStatus(
            name=self._node.get_fully_qualified_name(),
            hardware_id="socialscene",
            level=max((problem.level for problem in problems), default=OK),
            message="; ".join(problem.text for problem in problems) or "ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in self.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
