"""Who is in conversation with the robot. The group detector decides, with the robot as a body."""

import cmath
from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.facing import facing_vectors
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
from socialscene_core.common.running_mean import sample_weight
from socialscene_core.groups.detector import Detector, Partition, renumber_groups
from socialscene_core.groups.movement import MAX_HIDDEN, STILL_DELAY, RobotMotion
from socialscene_core.groups.visitor_facing import VisitorFacing
from socialscene_core.scene import UNSTATED_YAW_STDDEV, EngagementLevel, Engagements, People


@dataclass(frozen=True)
class _Parameters:
    max_distance: float = 3.0  # m. Nobody farther away begins a conversation or is engaging.
    # Of the angle within which the robot and a person must have each other in front.
    min_front_cosine: float = 0.35
    min_group_cosine: float = 0.5  # The same for a group's centroid, unless they came to the robot.
    turned_away_cosine: float = -0.5  # Of the angle between a measured facing and the robot.
    hold_distance: float = 2.0  # m. While the robot changes its place, nobody nearer disengages.
    held_progress: float = 0.5  # Towards being disengaged, at most, for them.
    visit_distance: float = 1.6  # m. Someone who stops this near may be taken to face the robot.
    stopped_speed: float = 0.3  # m/s. Only someone slower becomes engaged.
    leaving_speed: float = 0.6  # m/s. Someone who walks faster by a standing robot is disengaging.
    engage_delay: float = 0.4  # s in the robot's group, after which someone is engaged.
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
    walks: Bools  # In the last frame.
    has_walked: Bools  # Since the robot last drove.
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
            walks=np.zeros(count, bool),
            has_walked=np.zeros(count, bool),
            is_grouped=np.zeros(count, bool),
        )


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
        self._visitor_facing = VisitorFacing()
        self._robot = RobotMotion()

    def update(
        self, people: People, facing: Points, has_moved: Bools, robot: Pose, elapsed: float
    ) -> tuple[Partition, Engagements]:
        """The people's groups, in which the robot is not listed, and their engagement."""
        if people.t - elapsed - self._robot.seen_at > MAX_HIDDEN:
            self.reset()
        self._robot.update(people.t, robot)
        dt = self._state.begin_frame(people.ids, people.t)
        state = self._state.rows
        was_engaged = state.level >= _ENGAGED
        offset = self._robot.position - as_points(people.xy)
        distance: Floats = np.abs(offset)
        to_robot = direction(offset)

        stands_ahead = self._is_ahead(distance, to_robot) & ~state.walks
        has_stopped = (was_engaged & ~state.walks) | (stands_ahead & state.has_walked)
        has_stopped &= distance < _PARAMS.visit_distance
        corrected = self._visitor_facing.update(people, to_robot, has_stopped)
        if corrected is not people:
            facing = facing_vectors(corrected)
        facing_cosine = (facing * to_robot.conj()).real
        may_face = facing_cosine > _PARAMS.min_front_cosine
        may_face |= state.is_grouped & ~people.facing_known
        hosts = was_engaged | (stands_ahead & may_face & people.are_likely)
        partition, link = self._detect(corrected, robot, hosts, elapsed)
        if link.any() and not link[was_engaged].any():
            link *= self._may_begin(link, offset, has_stopped)

        velocity = as_points(partition.velocity)
        state.walks = abs(velocity) > WALKING_SPEED
        state.has_walked = (state.has_walked | state.walks) & self._robot.stands
        state.is_grouped = partition.group_of >= 0
        may_begin = self._robot.stands & (abs(velocity) < _PARAMS.stopped_speed)
        is_with_robot = (link > 0) & (was_engaged | may_begin)
        # The detector remembers a conversation for long after someone has turned their back.
        is_measured = people.yaw_stddev < UNSTATED_YAW_STDDEV  # Poorer trackers often flip a yaw.
        has_turned_away = is_measured & (facing_cosine < _PARAMS.turned_away_cosine)
        is_with_robot &= ~has_turned_away
        shows_interest = is_with_robot | self._attends(offset, velocity, facing_cosine)
        weight = sample_weight(dt, _PARAMS.time_constant)
        state.interest += weight * (shows_interest - state.interest)
        state.probability = state.probability + weight * (link * is_with_robot - state.probability)

        step = np.where(dt < np.inf, elapsed, 0.0)  # A person's first frame stands for no time.
        is_explained = has_moved | has_turned_away | self._robot.has_moved
        is_held = ~state.walks & ~has_turned_away & (distance < _PARAMS.hold_distance)
        is_held &= was_engaged & self._robot.is_changing_place
        level = _next_level(state, is_with_robot, is_explained, is_held, step)
        is_leaving = self._robot.stands & (abs(velocity) > _PARAMS.leaving_speed)
        level[is_leaving & (level == _ENGAGED)] = _DISENGAGING
        state.level_since[level != state.level] = people.t
        state.level = level
        time_in_level = people.t - state.level_since
        return partition, Engagements(robot, level, state.probability, distance, time_in_level)

    def _is_ahead(self, distance: Floats, to_robot: Points) -> Bools:
        """Who is near the robot and in front of it. While it drives, nobody is."""
        is_ahead = self._robot.stands & (distance < _PARAMS.max_distance)
        if self._robot.facing:
            is_ahead &= -(to_robot * self._robot.facing.conjugate()).real > _PARAMS.min_front_cosine
        return is_ahead

    def _may_begin(self, link: Floats, offset: Points, has_stopped: Bools) -> bool:
        """Whether the robot faces its group or is visited, and has not only parked beside it."""
        to_centroid = -direction(offset[link > 0].mean())
        cosine = (to_centroid * self._robot.facing.conjugate()).real
        faces_group = cosine > _PARAMS.min_group_cosine or not self._robot.facing
        return bool(faces_group or link[has_stopped].any())

    def _attends(self, offset: Points, velocity: Points, facing_cosine: Floats) -> Bools:
        """Who walks up to the robot, or stands alone and faces it while it stands."""
        state = self._state.rows
        distance = abs(offset)
        approach = direction(velocity).conj() * offset  # +x is along their course.
        comes = (approach.real > 0) & (abs(approach.imag) < _PARAMS.max_miss_distance)
        comes &= distance < _PARAMS.max_distance
        faces = (facing_cosine > _PARAMS.min_turned_cosine) & (distance < _PARAMS.turned_distance)
        return np.where(state.walks, comes, faces & ~state.is_grouped & self._robot.stands)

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


def _next_level(
    state: _State, is_with_robot: Bools, has_moved: Bools, is_held: Bools, elapsed: Floats
) -> Ints:
    """Everyone's level, after advancing `state.progress` as `events` does for groups.

    Someone who `is_held` may become disengaging, but not disengaged.
    """
    was_engaged = state.level >= _ENGAGED
    delay = np.where(was_engaged, _PARAMS.disengage_delay, _PARAMS.engage_delay)
    step = elapsed / np.where(has_moved, delay, STILL_DELAY)
    progress = np.maximum(state.progress + np.where(is_with_robot != was_engaged, step, -step), 0)
    progress = np.minimum(progress, np.where(is_held, _PARAMS.held_progress, np.inf))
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
