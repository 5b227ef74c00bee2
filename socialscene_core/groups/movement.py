"""Who has just moved. If nobody has, a change in the detector's answer is probably noise."""

import cmath
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Points, Pose, as_points
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.running_mean import sample_weight, weighted_running_mean
from socialscene_core.scene import People

MAX_HIDDEN = 5.0  # s. Someone who is missing from the input for longer has gone.
STILL_DELAY = 10.0  # s for which a change among people who have not moved must last.
_RECENT = 5.0  # s for which a movement can explain a change.


@dataclass(frozen=True)
class _Parameters:
    time_constant: float = 0.5  # s, of the running means of position and facing.
    min_step: float = 0.3  # m
    # The distance between two facing vectors, which is 1 for a turn of 60°. It is over 1 so that a
    # facing that becomes unknown is no turn.
    min_turn: float = 1.05
    min_robot_turn: float = 0.5  # The same for the robot, whose facing is exact.
    velocity_time_constant: float = 1.5  # s, of the running mean of the robot's velocity.
    settling_time: float = 2.0  # s after the robot's last movement.
    driving_speed: float = 0.15  # m/s. A slower robot stands.


_PARAMS = _Parameters()


@dataclass
class _State(NamedArrays):
    """A row for each person. The rest pose is where their last step or turn ended."""

    position: Points
    facing: Points
    rest_position: Points
    rest_facing: Points
    moved_at: Floats

    @classmethod
    def initial(cls, count: int) -> "_State":
        position, facing, rest_facing = np.zeros((3, count), complex)
        rest_position = np.full(count, np.inf, complex)
        return cls(position, facing, rest_position, rest_facing, np.zeros(count))


class MovementDetector:
    """Compares each person's smoothed pose with their rest pose. Appearing counts as a step."""

    def __init__(self) -> None:
        self._state = PersonState(_State.initial, MAX_HIDDEN)

    def reset(self) -> None:
        self._state.reset()

    def update(self, people: People, facing: Points) -> Bools:
        """Whether each person has stepped or turned in the last `_RECENT` seconds."""
        weight = sample_weight(self._state.begin_frame(people.ids, people.t), _PARAMS.time_constant)
        state = self._state.rows
        state.position += weight * (as_points(people.xy) - state.position)
        state.facing += weight * (facing - state.facing)
        moves = abs(state.position - state.rest_position) > _PARAMS.min_step
        moves |= abs(state.facing - state.rest_facing) > _PARAMS.min_turn
        if moves.any():
            state.rest_position[moves] = state.position[moves]
            state.rest_facing[moves] = state.facing[moves]
            state.moved_at[moves] = people.t
        return people.t - state.moved_at < _RECENT


class RobotMotion:
    """Whether the robot drives, from its poses alone."""

    def __init__(self) -> None:
        self.seen_at = -np.inf
        self._moved_at = -np.inf  # When it last drove or turned.
        self._changed_at = -np.inf  # The same, but appearing does not count.
        self.position = 0j
        self.facing = 0j  # 0 if it is unknown.
        self._velocity = 0j
        self._velocity_weight = 0.0
        self._rest_facing = 0j

    @property
    def stands(self) -> bool:
        return abs(self._velocity) < _PARAMS.driving_speed

    @property
    def has_moved(self) -> bool:
        return self.seen_at - self._moved_at < _RECENT

    @property
    def is_changing_place(self) -> bool:
        """Whether it drives or turns, or has only paused between the two."""
        return self.seen_at - self._changed_at < _PARAMS.settling_time

    def update(self, t: float, robot: Pose) -> None:
        position = complex(robot.x, robot.y)
        dt = t - self.seen_at
        if 0 < dt < np.inf:
            self._velocity, self._velocity_weight = weighted_running_mean(
                self._velocity,
                self._velocity_weight,
                (position - self.position) / dt,
                dt,
                dt,
                1 / _PARAMS.velocity_time_constant,
            )
        if dt > 0:
            self.position = position
            self.seen_at = t
        self.facing = cmath.exp(1j * robot.yaw) if cmath.isfinite(robot.yaw) else 0j
        if (
            dt == np.inf
            or not self.stands
            or abs(self.facing - self._rest_facing) > _PARAMS.min_robot_turn
        ):
            self._moved_at = t
            self._changed_at = t if dt < np.inf else -np.inf
            self._rest_facing = self.facing
