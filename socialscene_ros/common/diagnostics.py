"""Says on /diagnostics and in the log how a node is, and why it is silent."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR

_PERIOD = 1.0
_PROBLEM_LASTS = 3.0
_LOG_AGAIN_AFTER = 30.0
_CLOCK_PATIENCE = 2.5


class _Problem(NamedTuple):
    level: bytes
    text: str
    until: float


class Diagnostics:
    """A node's problems and figures. It runs on the steady clock, so it works with no /clock."""

    def __init__(self, node: Node) -> None:
        self.values: dict[str, Any] = {}
        self._node = node
        self._started = time.monotonic()
        self._problems: dict[str, _Problem] = {}
        self._logged: dict[str, float] = {}
        self._checks: dict[str, Callable[[], str | None]] = {"clock": self._missing_clock}
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        node.create_timer(_PERIOD, self._publish, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def watch(self, subject: str, check: Callable[[], str | None]) -> None:
        """Ask `check` every second for a problem with `subject`, or None."""
        self._checks[subject] = check

    def report(self, subject: str, text: str, level: bytes = WARN) -> None:
        """Note a problem. It clears by itself a few seconds after it was last reported."""
        now = time.monotonic()
        known = subject in self._problems
        self._problems[subject] = _Problem(level, text, now + _PROBLEM_LASTS)
        if not known or now - self._logged[subject] > _LOG_AGAIN_AFTER:
            self._logged[subject] = now
            if level == ERROR:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)

    def _missing_clock(self) -> str | None:
        waited = time.monotonic() - self._started > _CLOCK_PATIENCE
        if waited and self._node.get_clock().now().nanoseconds == 0:
            return "use_sim_time is true, but nothing has come on /clock"
        return None

    def _publish(self) -> None:
        for subject, check in list(self._checks.items()):
            known = self._problems.get(subject)
            text = check()
            if known and known.text != text:
                del self._problems[subject]
            if text:
                self.report(subject, text)
        now = time.monotonic()
        self._problems = {key: p for key, p in self._problems.copy().items() if p.until > now}
        problems = list(self._problems.values())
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
