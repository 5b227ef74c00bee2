"""The approach in closed loop, among people who follow a script."""

from dataclasses import replace

import numpy as np

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest
from socialscene_core.approach.world_state import PosedScan, WorldState
from socialscene_core.common.geometry import Pose, length
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from socialscene_core.scene import Groups, InvolvementLevel
from socialscene_core.simulation.closed_loop import STEP, drive
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from support.scenes import people_of, ring

HALL = Room(12.0, 10.0)
START = Pose(3.5, 5.0, 0.0)
TRIO = ring("abc", (7.0, 5.0))


def grouped(people, *labelled, associates=""):
    """Groups as given, numbered from 1. Associates wait at the first."""
    group_of = np.array(
        [next((g for g, ids in enumerate(labelled) if i in ids), -1) for i in people.ids], np.intp
    )
    level = np.where(group_of < 0, InvolvementLevel.SINGLETON, InvolvementLevel.MEMBER)
    centers = np.reshape(
        [people.xy[group_of == g].mean(axis=0) for g in range(len(labelled))], (-1, 2)
    )
    waiting = np.isin(people.ids, list(associates))
    group_of[waiting], level[waiting] = 0, InvolvementLevel.ASSOCIATE_OUT
    ids, ones = tuple(range(1, len(labelled) + 1)), np.ones(len(labelled))
    return Groups(
        people, group_of, level, level / 3, ids, centers, 0.6 * ones, 0 * centers, 0.9 * ones
    )


def situation_of(groups, robot=START, room=HALL, scanner=None):
    scan = SimulatedLaser(room, scanner or Scanner(beams=360)).scan(groups.people, robot)
    return WorldState(groups.people.t, robot, groups, PosedScan(scan, Transform.of_pose(robot)))


def plan_for(situation, **request):
    """The last plan of a goal that only plans."""
    mission = JoinTask(
        JoinRequest(**(request or {"person_id": "a"}), plan_only=True), ApproachSettings()
    )
    mission.update(situation)
    return mission.update(replace(situation, t=situation.t + 1.0))


class Visit:
    """`script(t, robot)` gives the rows of people, and the ids of each of their groups."""

    def __init__(self, script, start=START, room=HALL, scanner=None, **request):
        self._script, self._laser = script, SimulatedLaser(room, scanner or Scanner(beams=180))
        self.run = []
        mission = JoinTask(JoinRequest(**(request or {"person_id": "a"})), ApproachSettings())
        self.moments = list(drive(mission, start, self._world))
        self.plan, self.poses = mission.plan, np.array([moment.robot for moment in self.moments])

    def verdict(self, hosts):
        return evaluate_run(self.run, hosts)

    @property
    def speeds(self):
        return length(np.diff(self.poses[:, :2], axis=0)) / STEP

    def _world(self, robot):
        t = STEP * len(self.run)
        rows, *labelled = self._script(t, robot)
        people = people_of(rows, t)
        self.run.append(GroundTruth(robot, people, labelled))
        return grouped(people, *labelled), self._laser.scan(people, robot)


def standing(rows, *labelled):
    return lambda t, robot: (rows, *labelled)
