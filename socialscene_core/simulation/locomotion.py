"""How simulated people move: towards a goal, and around each other, the robot and furniture."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Points, as_points, direction, wrap
from socialscene_core.common.running_mean import running_mean, sample_weight
from socialscene_core.simulation.room import Room

TORSO_RADIUS = 0.2  # m. Simulated people collide as discs of this radius.
ROBOT_OBSTACLE_RADIUS = 0.3  # m. To them, the robot is a disc of this radius.
RESPONSE_TIME = 0.25  # s, the time constant with which velocity and yaw follow their targets.


@dataclass(frozen=True)
class _Parameters:
    avoidance_distance: float = 0.6  # m. A walker steers around obstacles that are nearer.
    arrival_time: float = 0.45  # s. Near a goal, speed is the remaining distance over this.
    max_turn_rate: float = 3.5  # rad/s
    face_forward_speed: float = 0.35  # m/s. Faster people face the way that they move.
    overlap_iterations: int = 4  # The most rounds of pushing apart in one step.
    overlap_tolerance: float = 0.005  # m. Smaller overlaps are left.
    absent_robot_x: float = -1e3  # m. With no robot, its disc is put this far outside the room.


_PARAMS = _Parameters()


class Pedestrians:
    """Everyone's position, velocity and yaw, and the robot's position if there is one."""

    def __init__(self, room: Room, count: int) -> None:
        self.position: Points = np.zeros(count, complex)
        self.velocity: Points = np.zeros(count, complex)
        self.yaw = np.zeros(count)
        self.robot: complex | None = None
        self._room = room
        self._table_centers = as_points(room.tables)
        # The obstacles are the people, the robot, the tables and the boxes, in that order.
        radii = [
            np.full(count, TORSO_RADIUS),
            np.array([ROBOT_OBSTACLE_RADIUS]),
            room.tables[:, 2],
            np.zeros(len(room.boxes)),
        ]
        self._contact_distance = TORSO_RADIUS + np.concatenate(radii)
        # Two people who overlap each move half of the way. Other obstacles do not move.
        is_person = np.arange(len(self._contact_distance)) < count
        self._push_fraction = np.where(is_person, 0.5, 1.0)

    def velocity_towards(self, goals: Points, max_speed: Floats) -> Points:
        """The velocities that would take everyone straight to their goal, and stop them there."""
        offsets = goals - self.position
        return direction(offsets) * np.minimum(np.abs(offsets) / _PARAMS.arrival_time, max_speed)

    def move(
        self,
        dt: float,
        desired_velocity: Points,
        standing_yaw: Floats,
        look_ahead: Floats,
        faces_forward: Bools | bool = True,
    ) -> None:
        """Walk at about `desired_velocity`, or stand and turn to `standing_yaw`.

        A person ignores obstacles beyond their `look_ahead` (m), since they will stop before them.
        Where `faces_forward` is false they step sideways or back, and keep to `standing_yaw`.
        """
        directions, gaps = self._obstacles()
        gaps = np.where(gaps < look_ahead[:, None], gaps, np.inf)
        target_velocity = avoid_obstacles(desired_velocity, directions, gaps)
        self.velocity = running_mean(self.velocity, target_velocity, dt, RESPONSE_TIME)
        self.position = self.position + self.velocity * dt
        self.resolve_overlaps()

        walks_forward = (np.abs(self.velocity) > _PARAMS.face_forward_speed) & faces_forward
        target_yaw = np.where(walks_forward, np.angle(self.velocity), standing_yaw)
        turn = wrap(target_yaw - self.yaw) * sample_weight(dt, RESPONSE_TIME)
        max_turn = _PARAMS.max_turn_rate * dt
        self.yaw = wrap(self.yaw + np.clip(turn, -max_turn, max_turn))

    def resolve_overlaps(self) -> None:
        """Push people out of each other, the robot, the furniture and the walls."""
        position = self.position
        for _ in range(_PARAMS.overlap_iterations):
            position.real = np.clip(position.real, TORSO_RADIUS, self._room.width - TORSO_RADIUS)
            position.imag = np.clip(position.imag, TORSO_RADIUS, self._room.depth - TORSO_RADIUS)
            directions, gaps = self._obstacles()
            if gaps.min(initial=0) > -_PARAMS.overlap_tolerance:
                return
            position += (directions * np.minimum(gaps, 0)) @ self._push_fraction

    def _obstacles(self) -> tuple[Points, Floats]:
        """The direction to each obstacle and the gap to it in m, both (people, obstacles)."""
        position = self.position[:, None]
        robot = _PARAMS.absent_robot_x if self.robot is None else self.robot
        offsets = np.concatenate([self.position, [robot], self._table_centers]) - position
        if len(self._room.boxes):
            x_min, y_min, x_max, y_max = self._room.boxes.T
            nearest_x = np.clip(position.real, x_min, x_max)
            nearest_y = np.clip(position.imag, y_min, y_max)
            offsets = np.hstack([offsets, nearest_x + 1j * nearest_y - position])
        gaps = np.abs(offsets) - self._contact_distance
        np.fill_diagonal(gaps, np.inf)
        return direction(offsets), gaps


def avoid_obstacles(velocity: Points, directions: Points, gaps: Floats) -> Points:
    """(people,) velocities steered around (people, obstacles) obstacles, and never made faster.

    The component of a velocity towards an obstacle is turned by 90°, to the side that the velocity
    already leans to. The fraction that is turned rises from 0 to 1 as the gap closes.
    """
    relative = velocity[:, None] * directions.conj()  # +x is towards the obstacle.
    fraction = np.clip(1 - gaps / _PARAMS.avoidance_distance, 0, 1)
    turned_speed = np.maximum(relative.real, 0) * fraction
    side = np.where(relative.imag > 0, 1j, -1j)
    steered = velocity + (turned_speed * directions * (side - 1)).sum(axis=1)
    return direction(steered) * np.minimum(np.abs(steered), np.abs(velocity))
