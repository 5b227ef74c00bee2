"""Who is in conversation with the robot. The group detector decides, with the robot as a body."""

import cmath
from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import (
    EPSILON,
    Bools,
    Floats,
    Ints,
    Points,
    Pose,
    as_points,
    direction,
)
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.running_mean import running_mean, sample_weight
from socialscene_core.groups.detector import Detector, Partition, renumber_groups
from socialscene_core.groups.movement import MAX_HIDDEN, RECENT, STILL_DELAY
from socialscene_core.scene import UNSTATED_YAW_STDDEV, EngagementLevel, Engagements, People


@dataclass(frozen=True)
class _Parameters:
    driving_speed: float = 0.15  # m/s. A faster robot begins no conversation.
    robot_time_constant: float = 0.5  # s, of the running mean of the robot's velocity.
    max_distance: float = 3.0  # m. Nobody farther away begins a conversation or is engaging.
    # Of the angle within which the robot and a person must have each other in front.
    min_front_cosine: float = 0.35
    engage_delay: float = 0.5  # s in the robot's group, after which someone is engaged.
    disengage_delay: float = 2.0  # s out of it, after which they are disengaged.
    disengaging_fraction: float = 0.25  # Of that delay, after which they are disengaging.
    turned_distance: float = 2.0  # m, within which someone who faces the robot is engaging.
    min_turned_cosine: float = 0.8  # Of the angle between their facing and the robot's bearing.
    max_miss_distance: float = 0.5  # m. Someone whose course passes nearer is coming up to it.
    time_constant: float = 0.3  # s, of the running means of `probability` and `interest`.
    min_interest: float = 0.7  # To become engaging. The level is kept down to 1 minus this.


_PARAMS = _Parameters()

_ROBOT_ID = ""  # No usable person has an empty id.
# Plain integers, which NumPy handles faster than members of an enum.
_DISENGAGED = EngagementLevel.DISENGAGED.value
_ENGAGING = EngagementLevel.ENGAGING.value
_ENGAGED = EngagementLevel.ENGAGED.value
_DISENGAGING = EngagementLevel.DISENGAGING.value


@dataclass
class _State(NamedArrays):
    """A row for each person."""

    level: Ints
    level_since: Floats
    progress: Floats  # From 0 to 1: towards being engaged, and after that towards being disengaged.
    probability: Floats
    interest: Floats  # The running mean of whether they come up to the robot or face it.
    course: Points  # The direction of their last walk, or 0 if they were not seen to walk.
    is_grouped: Bools  # With other people, in the last frame.

    @classmethod
    def initial(cls, count: int) -> "_State":
        progress, probability, interest = np.zeros((3, count))
        return cls(
            level=np.zeros(count, np.intp),
            level_since=np.zeros(count),
            progress=progress,
            probability=probability,
            interest=interest,
            course=np.zeros(count, complex),
            is_grouped=np.zeros(count, bool),
        )


class _RobotMotion:
    """Whether the robot drives, from its poses alone."""

    def __init__(self) -> None:
        self.seen_at = -np.inf
        self.moved_at = -np.inf  # When it last drove or turned.
        self.position = 0j
        self.facing = 0j  # 0 if it is unknown.
        self._velocity = 0j
        self._rest_facing = 0j

    @property
    def stands(self) -> bool:
        return abs(self._velocity) < _PARAMS.driving_speed

    def update(self, t: float, robot: Pose) -> None:
        position = complex(robot.x, robot.y)
        dt = t - self.seen_at
        if dt > 0:
            velocity = (position - self.position) / dt
            self._velocity = running_mean(self._velocity, velocity, dt, _PARAMS.robot_time_constant)
            self.position = position
            self.seen_at = t
        self.facing = cmath.exp(1j * robot.yaw) if cmath.isfinite(robot.yaw) else 0j
        if dt == np.inf or not self.stands or abs(self.facing - self._rest_facing) > 0.5:
            self.moved_at = t
            self._rest_facing = self.facing


class EngagementFilter:
    """Runs the detector once for a frame that has the robot, and follows everyone's level.

    The robot is a body only while it is in a conversation, or stands face to face with someone.
    At other times the detector does not see it, so it has no effect on anyone's group.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._state = PersonState(_State.initial, MAX_HIDDEN)
        self.reset()

    def reset(self) -> None:
        self._state.reset()
        self._robot = _RobotMotion()

    def update(
        self, people: People, facing: Points, has_moved: Bools, robot: Pose, elapsed: float
    ) -> tuple[Partition, Engagements]:
        """The people's groups, in which the robot is not listed, and their engagement."""
        if people.t - elapsed - self._robot.seen_at > MAX_HIDDEN:
            self.reset()
        self._robot.update(people.t, robot)
        dt = self._state.begin_frame(people.ids, people.t)
        state = self._state.rows
        offset = self._robot.position - as_points(people.xy)
        distance: Floats = np.abs(offset)
        to_robot = direction(offset)
        # Someone whose facing is unknown is taken to face the way that they last walked.
        facing_cosine = (np.where(people.facing_known, facing, state.course) * to_robot.conj()).real

        was_engaged = state.level >= _ENGAGED
        hosts = was_engaged | self._face_to_face(people, distance, to_robot, facing_cosine)
        partition, link = self._detect(people, robot, hosts, elapsed)
        velocity = as_points(partition.velocity)
        walks = abs(velocity) > WALKING_SPEED
        state.course = np.where(walks, direction(velocity), state.course)
        state.is_grouped = partition.group_of >= 0
        is_with_robot = (link > 0) & (was_engaged | ~walks)

        approach = direction(velocity).conj() * offset  # +x is along their course.
        comes = walks & (approach.real > 0) & (abs(approach.imag) < _PARAMS.max_miss_distance)
        faces = (facing_cosine > _PARAMS.min_turned_cosine) & (distance < _PARAMS.turned_distance)
        shows_interest = is_with_robot | (comes & (distance < _PARAMS.max_distance))
        if self._robot.stands:
            shows_interest |= faces & ~state.is_grouped
        weight = sample_weight(dt, _PARAMS.time_constant)
        state.interest += weight * (shows_interest - state.interest)
        state.probability += weight * (link * is_with_robot - state.probability)

        # A person's first frame stands for no time.
        step = np.where(dt < np.inf, elapsed, 0.0)
        has_moved = has_moved | (people.t - self._robot.moved_at < RECENT)
        level = _next_level(state, is_with_robot, has_moved, step)
        state.level_since[level != state.level] = people.t
        state.level = level
        time_in_level = people.t - state.level_since
        probability = state.probability.copy()
        return partition, Engagements(robot, level.copy(), probability, distance, time_in_level)

    def _face_to_face(
        self, people: People, distance: Floats, to_robot: Points, facing_cosine: Floats
    ) -> Bools:
        """The people with whom the robot could begin a conversation."""
        if not self._robot.stands:
            return np.zeros(len(people), bool)
        found = facing_cosine > _PARAMS.min_front_cosine
        found |= self._state.rows.is_grouped & ~people.facing_known
        if self._robot.facing:
            found &= -(to_robot * self._robot.facing.conjugate()).real > _PARAMS.min_front_cosine
        return found & (distance < _PARAMS.max_distance)

    def _detect(
        self, people: People, robot: Pose, hosts: Bools, elapsed: float
    ) -> tuple[Partition, Floats]:
        """The people's groups, and how strongly each person is linked to the robot, or 0.

        The robot's group counts as its conversation only if one of `hosts` is in it.
        """
        if not hosts.any():
            return self._detector.update(people, elapsed), np.zeros(len(people))
        found = self._detector.update(_with_robot(people, robot), elapsed)
        group_of = found.group_of[:-1]
        strength = found.strength[:-1]
        in_group = (group_of == found.group_of[-1]) & (group_of >= 0)
        in_group &= (in_group & hosts).any()
        link = in_group * np.maximum(np.minimum(strength, found.strength[-1]), EPSILON)
        # Groups are counted from 1 here, so that 0 holds the people who have none.
        is_kept = np.bincount(group_of + 1, minlength=len(found.confidence) + 1) > 1
        is_kept[0] = False
        group_of = renumber_groups(group_of + 1, is_kept)
        confidence = found.confidence[is_kept[1:]]
        return Partition(group_of, strength, found.velocity[:-1], confidence), link


def _next_level(state: _State, is_with_robot: Bools, has_moved: Bools, elapsed: Floats) -> Ints:
    """Everyone's level, after advancing `state.progress` as `events` does for groups."""
    was_engaged = state.level >= _ENGAGED
    delay = np.where(was_engaged, _PARAMS.disengage_delay, _PARAMS.engage_delay)
    step = elapsed / np.where(has_moved, delay, STILL_DELAY)
    progress = np.maximum(state.progress + np.where(is_with_robot != was_engaged, step, -step), 0)
    changes = progress > 1 - EPSILON
    state.progress = np.where(changes, 0.0, progress)

    engaged_level = np.where(state.progress > _PARAMS.disengaging_fraction, _DISENGAGING, _ENGAGED)
    needed = np.where(state.level == _ENGAGING, 1 - _PARAMS.min_interest, _PARAMS.min_interest)
    other_level = np.where(state.interest > needed, _ENGAGING, _DISENGAGED)
    return np.where(was_engaged != changes, engaged_level, other_level)


def _with_robot(people: People, robot: Pose) -> People:
    """The people, and the robot in the last row."""
    is_known = cmath.isfinite(robot.yaw)
    return replace(
        people,
        ids=(*people.ids, _ROBOT_ID),
        xy=np.concatenate([people.xy, [robot[:2]]]),
        yaw=np.concatenate([people.yaw, [robot.yaw if is_known else np.nan]]),
        yaw_stddev=np.concatenate(
            [people.yaw_stddev, [UNSTATED_YAW_STDDEV if is_known else np.inf]]
        ),
        velocity=np.concatenate([people.velocity, [(0.0, 0.0)]]),
        position_stddev=np.concatenate([people.position_stddev, [0.0]]),
        confidence=np.concatenate([people.confidence, [0.0]]),
        unseen_for=np.concatenate([people.unseen_for, [0.0]]),
    )
