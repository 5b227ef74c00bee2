"""How simulated people move: to a goal, round each other and the furniture."""

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Points, as_points, direction, wrap
from socialscene_core.simulation.room import Room

BODY_RADIUS = 0.2
ROBOT_RADIUS = 0.3
_NOTICE = 0.6  # A walker starts to steer round whatever is this near, in metres.
_ARRIVAL_TIME = 0.45  # People slow down so as to be this many seconds from their goal.
_REACTION_TIME = 0.25
_TURN_RATE = 3.5  # rad/s
_STRIDING = 0.35  # Above this speed, in m/s, people face where they are going.
_SEPARATION_ROUNDS = 4
_TOUCHING = 0.005


class Pedestrians:
    """Everyone's place, velocity and yaw, and where the robot is."""

    def __init__(self, room: Room, count: int) -> None:
        self.at: Points = np.zeros(count, complex)
        self.velocity: Points = np.zeros(count, complex)
        self.yaw = np.zeros(count)
        self.robot: complex | None = None
        self._room = room
        self._tables = as_points(room.tables)
        sizes = [np.full(count, BODY_RADIUS), [ROBOT_RADIUS], room.tables[:, 2]]
        self._reach = BODY_RADIUS + np.concatenate([*sizes, np.zeros(len(room.boxes))])
        self._share = np.where(np.arange(len(self._reach)) < count, 0.5, 1.0)

    def heading_for(self, goals: Points, pace: Floats) -> Points:
        """The velocities that would take everyone straight to their goal."""
        ahead = goals - self.at
        return direction(ahead) * np.minimum(np.abs(ahead) / _ARRIVAL_TIME, pace)

    def move(
        self,
        dt: float,
        wanted: Points,
        facing: Floats,
        free_for: Floats,
        turns: Bools | bool = True,
    ) -> None:
        """Walk at about the `wanted` velocities, or stand and turn to `facing`.

        Each person ignores what is farther than `free_for`, since they will stop before it.
        Where `turns` is false they step sideways or back, and keep to `facing`.
        """
        toward, gaps = self._surroundings()
        wanted = steered(wanted, toward, np.where(gaps < free_for[:, None], gaps, np.inf))
        self.velocity += (wanted - self.velocity) * -np.expm1(-dt / _REACTION_TIME)
        self.at = self.at + self.velocity * dt
        self.separate()
        striding = (np.abs(self.velocity) > _STRIDING) & turns
        turn = wrap(np.where(striding, np.angle(self.velocity), facing) - self.yaw)
        turn *= -np.expm1(-dt / _REACTION_TIME)
        self.yaw = wrap(self.yaw + np.clip(turn, -_TURN_RATE * dt, _TURN_RATE * dt))

    def separate(self) -> None:
        """Push people out of each other, the robot, the furniture and the walls."""
        for _ in range(_SEPARATION_ROUNDS):
            self.at.real = np.clip(self.at.real, BODY_RADIUS, self._room.width - BODY_RADIUS)
            self.at.imag = np.clip(self.at.imag, BODY_RADIUS, self._room.depth - BODY_RADIUS)
            toward, gaps = self._surroundings()
            if gaps.min(initial=0) > -_TOUCHING:
                return
            self.at += (toward * np.minimum(gaps, 0)) @ self._share

    def _surroundings(self) -> tuple[Points, Floats]:
        """For each person and obstacle, the direction to it and the free space before it."""
        robot = -1e3 if self.robot is None else self.robot
        offsets = np.concatenate([self.at, [robot], self._tables]) - self.at[:, None]
        if len(boxes := self._room.boxes):
            x = np.clip(self.at.real[:, None], boxes[:, 0], boxes[:, 2])
            y = np.clip(self.at.imag[:, None], boxes[:, 1], boxes[:, 3])
            offsets = np.hstack([offsets, x + 1j * y - self.at[:, None]])
        gaps = np.abs(offsets) - self._reach
        np.fill_diagonal(gaps, np.inf)
        return direction(offsets), gaps


def steered(wanted: Points, toward: Points, gaps: Floats) -> Points:
    """Velocities that slide round the obstacles ahead, by the nearer side."""
    relative = wanted[:, None] * toward.conj()
    closing = np.maximum(relative.real, 0) * np.clip(1 - gaps / _NOTICE, 0, 1)
    aside = np.where(relative.imag > 0, 1j, -1j)
    turned = wanted + (closing * toward * (aside - 1)).sum(axis=1)
    return direction(turned) * np.minimum(np.abs(turned), np.abs(wanted))
