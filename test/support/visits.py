"""The approach in closed loop, among people who follow a script."""

from dataclasses import replace

import numpy as np

from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask, LeaveTask
from socialscene_core.approach.types import JoinRequest, LeaveRequest
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Pose, length, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from socialscene_core.scene import Groups, InvolvementLevel
from socialscene_core.simulation.closed_loop import STEP, Observation, drive
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from support.scenes import people_of, ring

HALL = Room(12.0, 10.0)
START = Pose(3.5, 5.0, 0.0)
TRIO = ring("abc", (7.0, 5.0))


def grouped(people, *labelled, associates=""):
    """The `labelled` groups, with ids from 1. The `associates` belong to the first."""
    group_of = np.full(len(people), -1, np.intp)
    centers = np.zeros((len(labelled), 2))
    for row, ids in enumerate(labelled):
        members = np.isin(people.ids, list(ids))
        group_of[members] = row
        centers[row] = people.xy[members].mean(axis=0)
    level = np.where(group_of < 0, InvolvementLevel.SINGLETON, InvolvementLevel.MEMBER)
    is_associate = np.isin(people.ids, list(associates))
    group_of[is_associate] = 0
    level[is_associate] = InvolvementLevel.ASSOCIATE_OUT
    return Groups(
        people=people,
        group_of=group_of,
        level=level,
        score=level / 3,
        ids=tuple(range(1, len(labelled) + 1)),
        center=centers,
        radius=np.full(len(labelled), 0.6),
        velocity=np.zeros_like(centers),
        confidence=np.full(len(labelled), 0.9),
    )


def world_of(groups, robot=START, room=HALL, scanner=None):
    scan = SimulatedLaser(room, scanner or Scanner(beams=360)).scan(groups.people, robot)
    return WorldState(groups.people.t, robot, groups, PosedScan(scan, Transform.of_pose(robot)))


def plan_for(world, **fields):
    """The final plan of a plan-only goal."""
    request = JoinRequest(**(fields or {"person_id": "a"}), plan_only=True)
    task = JoinTask(request, ApproachSettings())
    task.update(world)
    return task.update(replace(world, t=world.t + 1.0))


class Visit:
    """One whole run. `script(t, robot)` gives the rows of people, then the ids of each group.

    `room` may be such a function too. `fault(t, observation)` alters what the robot senses.
    The goal has the `fields` of a `JoinRequest`, unless the robot is to `leave`.
    """

    def __init__(
        self,
        script,
        start=START,
        room=HALL,
        scanner=None,
        fault=None,
        radius=0.25,
        area=(),
        leave=False,
        **fields,
    ):
        self._script = script
        self._room_at = room if callable(room) else lambda t, robot: room
        self._fault = fault or (lambda t, observation: observation)
        self._laser = SimulatedLaser(HALL, scanner or Scanner(beams=180))
        self.run = []
        settings = ApproachSettings(robot_radius=radius, drive_area=area)
        if leave:
            task = LeaveTask(LeaveRequest(**fields), settings)
        else:
            task = JoinTask(JoinRequest(**(fields or {"person_id": "a"})), settings)
        self.steps = list(drive(task, start, self._environment))
        self.plan = task.plan
        self.poses = np.array([step.robot for step in self.steps])

    def metrics(self, member_ids):
        return evaluate_run(self.run, member_ids)

    @property
    def speeds(self):
        return length(np.diff(self.poses[:, :2], axis=0)) / STEP

    @property
    def turned(self):
        """The sum of the robot's turns, in degrees."""
        return np.degrees(np.abs(wrap(np.diff(self.poses[:, 2]))).sum())

    def _environment(self, robot):
        t = STEP * len(self.run)
        rows, *labelled = self._script(t, robot)
        people = people_of(rows, t)
        self.run.append(GroundTruth(robot, people, labelled))
        self._laser.room = self._room_at(t, robot)
        scan = self._laser.scan(people, robot)
        return self._fault(t, Observation(grouped(people, *labelled), scan, robot))


def standing(rows, *labelled):
    """A script in which nobody moves."""
    return lambda t, robot: (rows, *labelled)
