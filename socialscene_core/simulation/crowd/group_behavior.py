"""What a simulated group does as a whole: shift, walk away, disperse, split, merge or pass by."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import direction
from socialscene_core.simulation.crowd.formations import (
    MAX_GROUP_SIZE,
    Formation,
    SimGroup,
    randomize_ring,
)
from socialscene_core.simulation.crowd.membership import TIMING, Membership
from socialscene_core.simulation.crowd.person_behavior import PersonBehavior

MIN_SPLIT_SIZE = 4  # Each half needs two people.


@dataclass(frozen=True)
class _Parameters:
    """The `up_to` rates are cumulative, and count events during the mean stay of a member."""

    up_to_walking: float = 0.15  # A group walks away together.
    up_to_dispersing: float = 0.25  # A group disperses. `Style.split_rate` comes after this.
    max_walking_size: int = 4  # A larger conversation does not walk away together.
    reshape_probability: float = 0.25  # That a group that shifts also changes its ring's shape.
    goal_tolerance: float = 0.6  # m. A walk ends this near its goal.
    exit_tolerance: float = 1.2  # m. Passers-by whose walk ends this near the exit have left.
    stop_probability: float = 0.15  # That passers-by stop, times `Style.accompanied_fraction`.
    max_split_opening: float = 0.3  # The fraction of each half's circle that is empty.
    max_split_shift: float = 0.3  # m, by which each half moves away from the other.
    merge_distance: float = 2.5  # m, between the centers of groups that may merge.
    merge_shift_divisor: float = 3.0  # A ring moves 1/this of the way to a group that joins it.


_PARAMS = _Parameters()


class GroupBehavior:
    """Makes a group's next change, and applies it to the crowd's `Membership`."""

    def __init__(self, membership: Membership, person_behavior: PersonBehavior) -> None:
        self._membership = membership
        self._person_behavior = person_behavior
        self._placement = membership.placement
        self._pedestrians = membership.pedestrians
        self._style = membership.style
        self._rng = membership.rng

    def is_due(self, group: SimGroup) -> bool:
        """Whether the group's time to change has come, or its walk has reached its goal."""
        if group.formation == Formation.WALK:
            distance = abs(self._pedestrians.position[group.rows[0]] - group.center)
            if distance < _PARAMS.goal_tolerance:
                return True
        return group.next_change_time < self._membership.t

    def change(self, group: SimGroup) -> None:
        """Make the group's next change, and schedule the one after it."""
        membership = self._membership
        is_queue = group.formation == Formation.QUEUE
        interval = TIMING.service_time if is_queue else TIMING.change_interval
        group.next_change_time = membership.sample_time(interval)
        # With this scale, a range of width r is hit r times during the mean stay of a member.
        sample = self._rng.random() * self._style.stay_duration / TIMING.change_interval
        if is_queue:
            self._person_behavior.decide(group.rows[0])
        elif group.is_passing:
            self._change_passersby(group)
        elif group.formation == Formation.WALK:
            membership.stop_here(group)
        else:
            self._change_standing(group, sample)

    def split(self, group: SimGroup) -> None:
        """Cut a ring into two arcs, each of which becomes a ring next to the other."""
        rng = self._rng
        rows = np.roll(group.rows, rng.integers(len(group.rows))).tolist()
        cut = int(rng.integers(2, len(rows) - 1))
        old_center = group.center
        group.rows = rows[cut:]
        for half in (group, self._membership.create_group(rows[:cut])):
            half.formation = Formation.RING
            half.table_radius = 0.0
            half.opening = rng.uniform(0, _PARAMS.max_split_opening)
            half.center = complex(self._placement.goal[half.rows].mean())
            half.axis = direction(old_center - half.center)
            half.center -= half.axis * rng.uniform(0, _PARAMS.max_split_shift)
            self._membership.rearrange(half, keep_pose=True)

    def start_crossing(self, group: SimGroup, progress: float) -> None:
        """Put passers-by on a path between two exits, at a fraction `progress` of its length."""
        placement = self._placement
        pedestrians = self._pedestrians
        start = placement.sample_exit(far_from=placement.sample_free_point())
        end = placement.sample_exit(far_from=start)
        forward = direction(end - start)
        rows = group.rows
        followers = rows[1:]
        pedestrians.position[rows] = start + progress * (end - start)
        self._membership.walk_to(group, end)
        pedestrians.position[followers] += forward * placement.goal[followers]
        placement.speed[rows] = placement.sample_speeds(1)[0]
        pedestrians.velocity[rows] = forward * placement.speed[rows]
        pedestrians.yaw[rows] = np.angle(forward)
        if self._rng.random() < _PARAMS.stop_probability * self._style.accompanied_fraction:
            group.next_change_time = self._membership.sample_time(TIMING.short_delay)

    def _change_standing(self, group: SimGroup, sample: float) -> None:
        """Walk away, disperse, split or merge, by `sample`. Most often, only shift a little."""
        membership = self._membership
        size = len(group.rows)
        can_walk = size <= _PARAMS.max_walking_size and not group.onlookers
        up_to_splitting = _PARAMS.up_to_dispersing + self._style.split_rate
        if sample < _PARAMS.up_to_walking and can_walk:
            membership.walk_to(group, self._placement.sample_free_point())
        elif _PARAMS.up_to_walking <= sample < _PARAMS.up_to_dispersing:
            delays = self._rng.uniform(0, TIMING.short_delay, size)
            membership.next_decision_time[group.rows] = membership.t + delays
        elif _PARAMS.up_to_dispersing <= sample < up_to_splitting:
            if size >= MIN_SPLIT_SIZE:
                self.split(group)
            else:
                self._merge(group)
        else:
            if self._rng.random() < _PARAMS.reshape_probability:
                randomize_ring(group, self._rng, self._style)
            membership.rearrange(group)

    def _merge(self, group: SimGroup) -> None:
        """Move the group's members into a neighboring group, if there is one."""
        other = self._membership.sample_other_group(group.rows[0], min_size=2, needs_room=False)
        if other and abs(other.center - group.center) < _PARAMS.merge_distance:
            if other.formation == Formation.RING:
                other.center += (group.center - other.center) / _PARAMS.merge_shift_divisor
            for row in group.rows[: MAX_GROUP_SIZE - len(other.rows)]:
                self._membership.join(row, other)

    def _change_passersby(self, group: SimGroup) -> None:
        """Walk on after a stop, stop on the way, or leave and enter again with new ids."""
        position = complex(self._pedestrians.position[group.rows[0]])
        if group.formation != Formation.WALK:
            self._membership.walk_to(group, self._placement.sample_exit(far_from=position))
        elif abs(position - group.center) > _PARAMS.exit_tolerance:
            self._membership.stop_here(group)
        else:
            self._membership.renumber(group)
            self.start_crossing(group, progress=0.0)
