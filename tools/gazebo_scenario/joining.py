"""The Gazebo scenario in which the robot finds a conversation with its laser, and joins it."""

from typing import NamedTuple

import numpy as np
from builtin_interfaces.msg import Duration

from socialscene_core.approach.types import ResultCode
from socialscene_core.evaluation.approach import TIME_LIMIT, RunMetrics, evaluate_run
from socialscene_core.evaluation.staying import nearest_group
from socialscene_core.simulation.room import reception_hall
from socialscene_ros.sim.gazebo.world import ROBOT_RADIUS
from tools.gazebo_scenario.simulation import Simulation

_WARM_UP_TIME = 4.0  # s for which the robot tracks people before the first goal.
_MAX_GOALS = 3


class Attempt(NamedTuple):
    """The result of the last goal, and the measurements over all goals."""

    code: ResultCode
    message: str
    goals: int  # How many were sent.
    seconds: float
    member_ids: list[str]  # The ids of the true group that is nearest to the robot at the end.
    metrics: RunMetrics
    to_furniture: float  # m. The minimum distance from the robot's edge.

    @property
    def faults(self) -> list[str]:
        """Why the attempt failed. It is empty for a success."""
        if self.code != ResultCode.JOINED:
            return [f"{self.code.name}: {self.message}"]
        faults = [] if self.member_ids else ["there is no group"]
        faults += self.metrics.violations().values()
        if self.to_furniture <= 0:
            faults.append("it touched the furniture")
        return faults


def join(simulation: Simulation) -> Attempt:
    """Sends a goal for any group. Groups may dissolve at any time, so a failed goal is repeated.

    The time limit and all measurements cover all the goals together. The goal that arrives
    goes on, so the robot stays.
    """
    simulation.run_for(_WARM_UP_TIME)
    start = simulation.t
    code = ResultCode.UNKNOWN
    message = ""
    goals = 0
    while code != ResultCode.JOINED and goals < _MAX_GOALS:
        seconds_left = int(start + TIME_LIMIT - simulation.t)
        if seconds_left <= 0:
            break
        max_wait = simulation.real_time_limit(seconds_left)
        timeout = Duration(sec=seconds_left)
        code, message, _ = simulation.join_and_stay(max_wait, any_group=True, timeout=timeout)
        goals += 1
    run = simulation.run_since(start)
    member_ids = sorted(nearest_group(run[-1], run[-1].groups))
    robot_xy = np.array([truth.robot[:2] for truth in run])
    return Attempt(
        code,
        message,
        goals,
        run[-1].people.t - start,
        member_ids,
        evaluate_run(run, member_ids or run[-1].people.ids, ROBOT_RADIUS),
        float(reception_hall().clearance(robot_xy).min() - ROBOT_RADIUS),
    )
