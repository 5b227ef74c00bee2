"""The robot's scenario: find a conversation with the laser, and join it."""

from typing import Any, NamedTuple

import numpy as np

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import length
from socialscene_core.evaluation.approach import (
    NEAREST,
    SLOW,
    TIME_ALLOWED,
    GroundTruth,
    RunMetrics,
    evaluate_run,
)
from socialscene_core.simulation.room import reception_hall
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.sim.gazebo.world import ROBOT_RADIUS
from tools.gazebo_scenario.simulation import Simulation

_LOOKING = 4.0  # Seconds for which the robot watches before it is sent.
_MOST_GOALS = 3


class Attempt(NamedTuple):
    """What the robot said last, and how it did. `hosts` is the true group nearest to it."""

    code: ResultCode
    message: str
    goals: int
    seconds: float
    hosts: list[str]
    verdict: RunMetrics
    to_furniture: float

    @property
    def faults(self) -> list[str]:
        """Why it does not count as joined."""
        verdict = self.verdict
        if self.code != ResultCode.JOINED:
            return [f"{self.code.name}: {self.message}"]
        checks = {
            "there is no group": not self.hosts,
            f"it missed the measures {', '.join(verdict.missed)}": not verdict.joined,
            "it drove too near to someone": verdict.closest_driven_at < NEAREST,
            "it crossed a group": verdict.crossed,
            "it was too fast near people": verdict.fastest_near > SLOW,
            "it touched the furniture": self.to_furniture <= 0,
        }
        return [fault for fault, happened in checks.items() if happened]


def join(simulation: Simulation) -> Attempt:
    """Ask for any group. People leave as they please, so a goal that fails is sent again.

    The time allowed, and every other measure, covers all the goals together.
    """
    simulation.run_for(_LOOKING)
    start = simulation.t
    results: list[Any] = []
    while len(results) < _MOST_GOALS and (left := int(start + TIME_ALLOWED - simulation.t)) > 0:
        timeout = make_message("builtin_interfaces/msg/Duration", sec=left)
        ended = simulation.join(any_group=True, timeout=timeout)
        simulation.wait_for(ended.done, timeout=simulation.patience(left))
        results.append(ended.result().result)
        if results[-1].code == ResultCode.JOINED:
            break
    run = simulation.run_since(start)
    hosts = _nearest_group(run[-1])
    places = np.array([truth.robot[:2] for truth in run])
    return Attempt(
        ResultCode(results[-1].code),
        results[-1].message,
        len(results),
        run[-1].people.t - start,
        hosts,
        evaluate_run(run, hosts or run[-1].people.ids, ROBOT_RADIUS),
        float(reception_hall().clearance(places).min() - ROBOT_RADIUS),
    )


def _nearest_group(truth: GroundTruth) -> list[str]:
    robot, people, groups = truth

    def distance(ids: list[str]) -> float:
        return float(length(people.xy[np.isin(people.ids, ids)].mean(axis=0) - robot[:2]))

    return min(map(list, groups), key=distance, default=[])
