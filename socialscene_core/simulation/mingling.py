"""A simulated crowd whose people form groups, with the ground truth of who is with whom."""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Points, Pose, as_xy, direction
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.scene import Frame, InvolvementLevel, People
from socialscene_core.simulation.crowd.formations import SimGroup
from socialscene_core.simulation.crowd.group_dynamics import GroupDynamics
from socialscene_core.simulation.crowd.jitter import Jitter
from socialscene_core.simulation.crowd.labels import faced_group, label_groups
from socialscene_core.simulation.crowd.membership import Membership
from socialscene_core.simulation.crowd.placement import Placement
from socialscene_core.simulation.crowd.style import Style, random_room
from socialscene_core.simulation.crowd.visits import Visits
from socialscene_core.simulation.locomotion import Pedestrians, avoid_obstacles
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise


@dataclass(frozen=True)
class _Parameters:
    max_step: float = 0.25  # s. With longer steps, walkers would jump through each other.
    arrival_distance: float = 0.6  # m. Someone this near their goal has joined their group.
    walking_distance: float = 1.0  # m. Someone farther from their goal walks around o-spaces.
    catch_up_fraction: float = 0.3  # Of their speed, which followers add to keep up with a leader.
    follower_look_ahead: float = 1.0  # m. Followers also avoid obstacles this far past their goal.
    o_space_margin: float = 0.3  # m, added to the radius of a ring that someone walks around.
    robot_distance: float = 0.75  # m. A robot this near a ring, and facing it, has arrived.
    robot_delay: float = 1.0  # s, for which it must stay before the ring opens.
    robot_turn_fraction: float = 0.35  # Of the angle to the robot, by which members turn to it.


_PARAMS = _Parameters()


class Mingling:
    """A seeded crowd in `room`, or in a random room. `people` and `labels` are the ground truth."""

    def __init__(
        self, seed: int, room: Room | None = None, style: Style | None = None, frame_id: str = ""
    ) -> None:
        rng = np.random.default_rng(seed)
        self.style = style or Style()
        self.room = room or random_room(rng, self.style)
        self.t = 0.0
        self._frame_id = frame_id
        self._placement = Placement(self.room, self.style, rng)
        self._pedestrians = Pedestrians(self.room, self.style.people)
        self._membership = Membership(self._placement, self._pedestrians, self.style, rng)
        self._dynamics = GroupDynamics(self._membership)
        self._jitter = Jitter(self.style, rng)
        self._visits = Visits(self._membership, self.room, seed)
        self._pedestrians.yaw += self._jitter.yaw_offset * self._placement.stands
        self._robot_waited = 0.0  # s, for which the robot has been at a ring.

    @property
    def people(self) -> People:
        return People.of(
            self.t,
            self._membership.ids,
            as_xy(self._pedestrians.position),
            self._pedestrians.yaw,
            velocity=as_xy(self._pedestrians.velocity),
            frame_id=self._frame_id,
        )

    @property
    def labels(self) -> Labels:
        return label_groups(self._membership)

    @property
    def engaged(self) -> frozenset[str]:
        """The ground truth of who is in conversation with the robot: visitors, or its hosts."""
        membership = self._membership
        return frozenset(
            membership.ids[row]
            for group in membership.groups
            if group.has_robot
            for row in group.rows
            if membership.arrived[row] and membership.level[row] == InvolvementLevel.MEMBER
        )

    def step(self, dt: float, robot: Pose | None = None) -> People:
        """Advance by `dt` seconds. People walk around a `robot`, and open their ring for it.

        With a `Style.visit_interval`, they also visit it while it is parked.
        """
        self._pedestrians.robot = complex(robot.x, robot.y) if robot else None
        self._open_ring_for(robot, dt)
        if self.style.visit_interval:
            self._visits.advance(robot)
        start = self.t
        steps = math.ceil(dt / _PARAMS.max_step)
        for step in range(1, steps + 1):
            self.t = start + dt * step / steps
            self._dynamics.advance(self.t)
            self._jitter.advance(dt / steps)
            self._move(dt / steps)
        return self.people

    def _move(self, dt: float) -> None:
        """Move everyone towards their goal, or with their leader."""
        placement = self._placement
        pedestrians = self._pedestrians
        leader = placement.leader
        follows = leader != np.arange(len(leader))
        forward = direction(placement.goal - pedestrians.position)[leader]
        goal_beside_leader = pedestrians.position[leader] + forward * placement.goal
        goals = np.where(follows, goal_beside_leader, placement.goal)
        goals += self._jitter.position_offset(placement.stands)
        distance = np.abs(goals - pedestrians.position)
        self._membership.arrived |= distance < _PARAMS.arrival_distance

        max_speed = placement.speed * np.where(follows, _PARAMS.catch_up_fraction, 1)
        velocity = pedestrians.velocity_towards(goals, max_speed)
        velocity += follows * pedestrians.velocity[leader]
        walks = follows | (distance > _PARAMS.walking_distance)
        if walks.any():
            velocity *= self._jitter.velocity_factor(walks)
            velocity = self._avoid_o_spaces(velocity, goals)
        pedestrians.move(
            dt,
            velocity,
            self._standing_yaws(),
            look_ahead=distance + follows * _PARAMS.follower_look_ahead,
            faces_forward=follows | (distance > _PARAMS.arrival_distance),
        )

    def _conversations(self) -> list[SimGroup]:
        return [group for group in self._membership.groups if group.is_conversation]

    def _avoid_o_spaces(self, velocity: Points, goals: Points) -> Points:
        """Steer each person around the rings whose centers are nearer than their goal."""
        groups = self._conversations()
        centers = np.array([group.center for group in groups], complex)
        radii = np.array([group.radius for group in groups])
        offsets = centers - self._pedestrians.position[:, None]
        gaps = np.abs(offsets) - radii
        goal_distance = np.abs(goals - self._pedestrians.position)[:, None]
        is_obstacle = (gaps > 0) & (goal_distance > gaps + radii)
        gaps = np.where(is_obstacle, gaps - _PARAMS.o_space_margin, np.inf)
        return avoid_obstacles(velocity, direction(offsets), gaps)

    def _standing_yaws(self) -> Floats:
        """The yaw that each person turns to while they stand still."""
        placement = self._placement
        pedestrians = self._pedestrians
        goal_yaw = placement.goal_yaw + self._jitter.yaw_offset
        yaws = np.where(placement.stands, goal_yaw, pedestrians.yaw)
        if pedestrians.robot is not None:
            groups = self._membership.groups
            rows = [row for group in groups if group.has_robot for row in group.rows]
            to_robot = pedestrians.robot - pedestrians.position[rows]
            angle_to_robot = np.angle(to_robot * np.exp(-1j * placement.goal_yaw[rows]))
            yaws[rows] += _PARAMS.robot_turn_fraction * angle_to_robot
        return yaws

    def _open_ring_for(self, robot: Pose | None, dt: float) -> None:
        """Open the ring at which the robot has arrived, and close the one that it has left."""
        position = self._pedestrians.robot
        faced = None
        if robot and position is not None:
            faced = faced_group(self._conversations(), position, robot.yaw, _PARAMS.robot_distance)
        self._robot_waited = self._robot_waited + dt if faced else 0.0
        for group in self._membership.groups:
            has_robot = group is faced and self._robot_waited >= _PARAMS.robot_delay
            if has_robot != group.has_robot and group is not self._visits.group:
                group.has_robot = has_robot
                if has_robot and position is not None:
                    group.axis = complex(direction(position - group.center))
                self._membership.rearrange(group)


def mingling_dataset(
    seed: int,
    duration: float = 60.0,
    rate: float = 2.0,
    *,
    style: Style | None = None,
    noise: TrackerNoise | None = None,
    room: Room | None = None,
) -> Dataset:
    """A scene with every frame labelled, as a tracker with `noise` would report it."""
    scene = Mingling(seed, room, style)
    tracker = NoisyTracker(noise or TrackerNoise(), seed)
    frames = []
    labels = {}
    for number in range(max(1, round(duration * rate))):
        people = tracker.update(scene.step(number / rate - scene.t))
        frames.append(Frame("", number, people))
        labels["", number] = tracker.relabel(scene.labels)
    return Dataset(f"mingle-{seed}", frames, {"": labels})


def varied_dataset(seed: int, duration: float = 60.0, rate: float = 2.0) -> Dataset:
    """A scene whose room, style and tracker noise are all random, and fixed by the seed."""
    rng = np.random.default_rng([seed, 1])
    style = Style.random(rng)
    noise = TrackerNoise.random(rng)
    return mingling_dataset(seed, duration, rate, style=style, noise=noise)
