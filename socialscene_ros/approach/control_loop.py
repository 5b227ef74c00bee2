"""The only thread that moves the robot, and the first to stop it. It never plans."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_ros.approach.driver import Driver
from socialscene_ros.approach.inputs import InputCache

PERIOD = 0.05
_PATIENCE = 3.0  # Seconds for which a stopped robot waits for its input or its driver.
_PLAN_LASTS = 2.0


@dataclass
class ActiveGoal:
    """A goal. `handle` and `done` are the action server's; times are on the steady clock."""

    mission: JoinTask
    handle: Any
    done: Any
    frame_id: str = ""
    planned: float = field(default_factory=time.monotonic)
    held_since: float = math.inf
    held_for: str = ""
    outcome: Plan | None = None

    @property
    def drives(self) -> bool:
        return not self.mission.request.plan_only

    @property
    def plan(self) -> Plan:
        plan = self.mission.plan
        return self.outcome or (plan.waiting(self.held_for) if self.held_for else plan)


class ControlLoop:
    """`on_end` is told of each job once the robot has been told to stop, on whatever thread."""

    def __init__(
        self, senses: InputCache, driver: Driver, on_end: Callable[[ActiveGoal], None]
    ) -> None:
        self._senses, self._driver, self._on_end = senses, driver, on_end
        self._lock = threading.RLock()
        self.job: ActiveGoal | None = None

    def begin(self, job: ActiveGoal) -> None:
        with self._lock:
            self.end(self.job, ResultCode.REPLACED, "a new goal took its place")
            self._driver.start(job.mission.settings)
            self.job = job

    def end(self, job: ActiveGoal | None, code: ResultCode, reason: str) -> None:
        """Stop the robot and end a job, unless it is over already."""
        with self._lock:
            if job is not None and job is self.job:
                self.job, job.outcome = None, replace(job.mission.plan, code=code, message=reason)
                self._driver.release()
                self._on_end(job)

    def tick(self) -> None:
        with self._lock:
            if (job := self.job) is None:
                return
            try:
                self._drive(job)
            except JoinError as setback:
                self._driver.halt()
                job.held_since, job.held_for = min(job.held_since, time.monotonic()), str(setback)
                if setback.final or time.monotonic() - job.held_since > _PATIENCE:
                    self.end(job, setback.code, str(setback))
            else:
                job.held_since, job.held_for = math.inf, ""

    def _drive(self, job: ActiveGoal) -> None:
        situation = self._senses.situation(job.drives)
        job.mission.check_continuity(situation)
        if job.drives and time.monotonic() - job.planned > _PLAN_LASTS:
            raise JoinError(ResultCode.STALE_INPUT, "the planner has fallen behind")
        if job.drives:
            self._driver.drive(situation, job.mission.plan)
