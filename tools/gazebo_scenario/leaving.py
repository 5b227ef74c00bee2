"""The end of the Gazebo scenario: the robot stays with the group that it has joined, and leaves."""

import numpy as np

from socialscene_core.approach.types import ResultCode
from socialscene_core.evaluation.approach import Violation, evaluate_run
from socialscene_core.evaluation.staying import StayMetrics, evaluate_stay, is_out
from socialscene_core.simulation.room import reception_hall
from socialscene_ros.sim.gazebo.world import ROBOT_RADIUS
from tools.gazebo_scenario.simulation import Simulation

STAY_TIME = 8.0  # s

_LEAVE_TIMEOUT = 60.0  # s


def stay(simulation: Simulation) -> StayMetrics:
    """Lets the goal that has arrived go on for a while."""
    start = simulation.t
    simulation.run_for(STAY_TIME)
    return evaluate_stay(simulation.run_since(start))


def leave(simulation: Simulation) -> tuple[float, list[str]]:
    """The seconds that the robot took to leave, and its faults. A success has none."""
    start = simulation.t
    future = simulation.leave()
    simulation.wait_for(future.done, timeout=simulation.real_time_limit(_LEAVE_TIMEOUT))
    result = future.result().result
    run = simulation.run_since(start)
    violations = evaluate_run(run, run[-1].people.ids, ROBOT_RADIUS).violations()
    faults = [text for kind, text in violations.items() if kind != Violation.NOT_JOINED]
    if result.code != ResultCode.LEFT:
        faults.append(f"{ResultCode(result.code).name}: {result.message}")
    elif not is_out(run):
        faults.append("it is still with the group")
    robot_xy = np.array([truth.robot[:2] for truth in run])
    if reception_hall().clearance(robot_xy).min() <= ROBOT_RADIUS:
        faults.append("it touched the furniture")
    return simulation.t - start, faults
