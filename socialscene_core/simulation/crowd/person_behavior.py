"""One simulated person's decisions: join a group, become its associate, queue, or be alone."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from socialscene_core.common.geometry import direction
from socialscene_core.scene import InvolvementLevel
from socialscene_core.simulation.crowd.formations import MAX_GROUP_SIZE, Formation, SimGroup
from socialscene_core.simulation.crowd.membership import TIMING, Membership


@dataclass(frozen=True)
class _Parameters:
    full_member_probability: float = 0.5  # That an associate decides to become a full member.
    up_to_back_turned: float = 0.2  # Of people who go off alone, these turn their back on a group.
    up_to_walking: float = 0.55  # Cumulative: up to these walk about. The rest stand somewhere.
    back_turned_spread: float = 1.0  # rad, either side of facing directly away.
    first_service_scale: float = 3.0  # A new queue's first service takes this many times longer.


_PARAMS = _Parameters()


class _Decision(Enum):
    DISENGAGE = 0  # Become an in-group associate.
    LOOK_ON = 1  # Become an out-group associate of another group.
    QUEUE = 2
    BE_ALONE = 3
    JOIN = 4


class PersonBehavior:
    """Makes a person's next decision, and applies it to the crowd's `Membership`."""

    def __init__(self, membership: Membership) -> None:
        self._membership = membership
        self._placement = membership.placement
        self._rng = membership.rng

    def decide(self, row: int) -> None:
        """A decision that is impossible falls back to joining a group, then to being alone."""
        membership = self._membership
        own_group = membership.group_of[row]
        if own_group.has_robot or own_group.formation == Formation.WALK:
            membership.next_decision_time[row] = membership.sample_time(TIMING.change_interval)
            return
        decision = self._sample_decision()
        if self._becomes_full_member(row, own_group):
            membership.join(row, own_group)
            return
        if decision == _Decision.DISENGAGE and self._can_disengage(row, own_group):
            membership.assign(row, own_group, InvolvementLevel.ASSOCIATE_IN)
            self._placement.disengage(row, own_group)
            return
        if decision == _Decision.LOOK_ON and self._try_to_look_on(row):
            return
        if decision == _Decision.QUEUE and own_group.formation != Formation.QUEUE:
            self.join_queue(row)
            return
        if decision == _Decision.BE_ALONE or not self._try_to_join(row):
            self._go_alone(row)

    def join_queue(self, row: int) -> None:
        """Join the room's one queue, or start it, facing away from the middle of the room."""
        membership = self._membership
        for group in membership.groups:
            if group.formation == Formation.QUEUE:
                membership.join(row, group)
                return
        membership.leave(row)
        queue = membership.create_group([row])
        queue.formation = Formation.QUEUE
        service_time = _PARAMS.first_service_scale * TIMING.service_time
        queue.next_change_time = membership.sample_time(service_time)
        self._placement.arrange(queue, self._placement.sample_free_points())
        middle = self._placement.sample_free_points().mean()
        queue.axis = complex(direction(queue.center - middle))
        membership.assign(row, queue, InvolvementLevel.MEMBER)
        membership.rearrange(queue)

    def _sample_decision(self) -> _Decision:
        style = self._membership.style
        # In the order of `_Decision`. JOIN has the rest.
        probabilities = [
            style.associate_fraction / 2,
            style.associate_fraction / 2,
            style.queue_fraction,
            style.alone_fraction,
        ]
        return _Decision(int(np.searchsorted(np.cumsum(probabilities), self._rng.random())))

    def _becomes_full_member(self, row: int, group: SimGroup) -> bool:
        return bool(
            self._membership.level[row] != InvolvementLevel.MEMBER
            and self._rng.random() < _PARAMS.full_member_probability
            and len(group.rows) < MAX_GROUP_SIZE
        )

    def _can_disengage(self, row: int, group: SimGroup) -> bool:
        """Whether this is a member of a conversation that has two full members without them."""
        is_member = self._membership.level == InvolvementLevel.MEMBER
        return bool(group.is_standing and is_member[row] and is_member[group.rows].sum() > 2)

    def _try_to_look_on(self, row: int) -> bool:
        membership = self._membership
        group = membership.sample_other_group(row, min_size=2, needs_room=False)
        if group is None:
            return False
        membership.leave(row)
        group.onlookers.append(row)
        membership.assign(row, group, InvolvementLevel.ASSOCIATE_OUT)
        self._placement.place_onlooker(row, group, membership.pedestrians.position[row])
        return True

    def _try_to_join(self, row: int) -> bool:
        group = self._membership.sample_other_group(row, min_size=1, needs_room=True)
        if group is None:
            return False
        self._membership.join(row, group)
        return True

    def _go_alone(self, row: int) -> None:
        membership = self._membership
        other_group = membership.sample_other_group(row, min_size=2, needs_room=False)
        membership.leave(row)
        own_group = membership.create_group([row])
        sample = self._rng.random()
        if sample < _PARAMS.up_to_back_turned and other_group and other_group.rows:
            self._stand_with_back_to(other_group, own_group)
        elif sample < _PARAMS.up_to_walking:
            membership.walk_to(own_group, self._placement.sample_free_point())
        else:
            self._placement.choose_site(own_group, membership.groups)

    def _stand_with_back_to(self, other_group: SimGroup, own_group: SimGroup) -> None:
        """Put the one person in `own_group` where an onlooker would stand, but facing away."""
        placement = self._placement
        (row,) = own_group.rows
        placement.place_onlooker(row, other_group, self._membership.pedestrians.position[row])
        spread = _PARAMS.back_turned_spread
        placement.goal_yaw[row] += np.pi + self._rng.uniform(-spread, spread)
        own_group.axis = complex(np.exp(1j * placement.goal_yaw[row]))
        own_group.center = complex(placement.goal[row]) + own_group.axis * own_group.spacing / 2
        own_group.capacity = 1
        own_group.next_change_time = np.inf
