"""Creates the first groups of a simulated crowd, and runs each decision when it is due."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.simulation.crowd.formations import sample_capacity
from socialscene_core.simulation.crowd.group_behavior import MIN_SPLIT_SIZE, GroupBehavior
from socialscene_core.simulation.crowd.membership import Membership
from socialscene_core.simulation.crowd.person_behavior import PersonBehavior


@dataclass(frozen=True)
class _Parameters:
    pair_fraction: float = 0.65  # Of passing groups of two or more, which have exactly two people.
    initial_decisions: float = 0.3  # Per person, times the style's fraction of associates.
    initial_splits: float = 0.2  # Per group, times `Style.split_rate`.


_PARAMS = _Parameters()


class GroupDynamics:
    """Fills an empty `Membership` with groups, and then changes it over time."""

    def __init__(self, membership: Membership) -> None:
        self._membership = membership
        self._person_behavior = PersonBehavior(membership)
        self._group_behavior = GroupBehavior(membership, self._person_behavior)
        self._create_groups()
        self._make_initial_changes()
        self._move_everyone_to_their_goal()

    def advance(self, t: float) -> None:
        """Make the decisions that are due by time `t`."""
        membership = self._membership
        membership.t = t
        for row in np.flatnonzero(membership.next_decision_time < t).tolist():
            self._person_behavior.decide(row)
        for group in list(membership.groups):
            if group.rows and not group.has_robot and self._group_behavior.is_due(group):
                self._group_behavior.change(group)

    def _create_groups(self) -> None:
        """Divide the people at random into groups of passers-by, and then groups that stay."""
        membership = self._membership
        style = membership.style
        rows = membership.rng.permutation(style.people).tolist()
        staying = style.people - round(style.people * style.passerby_fraction)
        while rows:
            is_passing = len(rows) > staying
            size = self._sample_size(is_passing)
            group = membership.create_group(rows[:size], is_passing)
            rows = rows[size:]
            if is_passing:
                self._group_behavior.start_crossing(group, progress=membership.rng.random())
            else:
                membership.placement.choose_site(group, membership.groups)
                membership.pedestrians.position[group.rows] = membership.placement.goal[group.rows]

    def _sample_size(self, is_passing: bool) -> int:
        style = self._membership.style
        rng = self._membership.rng
        if not is_passing:
            return 1 if rng.random() < style.alone_fraction else sample_capacity(rng, style)
        if rng.random() < style.accompanied_fraction:
            return 1 + int(rng.geometric(_PARAMS.pair_fraction))
        return 1

    def _make_initial_changes(self) -> None:
        """Add some associates, a queue and newly split groups, as in a scene that is under way."""
        membership = self._membership
        style = membership.style
        rng = membership.rng
        for row, sample in enumerate(rng.random(style.people)):
            if membership.group_of[row].is_passing:
                continue
            if sample < _PARAMS.initial_decisions * style.associate_fraction:
                self._person_behavior.decide(row)
            elif sample > 1 - style.queue_fraction:
                self._person_behavior.join_queue(row)
        for group in list(membership.groups):
            can_split = group.is_standing and len(group.rows) >= MIN_SPLIT_SIZE
            if can_split and rng.random() < _PARAMS.initial_splits * style.split_rate:
                self._group_behavior.split(group)

    def _move_everyone_to_their_goal(self) -> None:
        """Those who walk stay where they are, and count as having arrived too."""
        placement = self._membership.placement
        pedestrians = self._membership.pedestrians
        stands = placement.stands
        pedestrians.position[stands] = placement.goal[stands]
        pedestrians.yaw[stands] = placement.goal_yaw[stands]
        pedestrians.resolve_overlaps()
        self._membership.arrived[:] = True
