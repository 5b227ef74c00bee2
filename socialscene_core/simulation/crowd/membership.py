"""Who is in which group of a simulated crowd, and the operations that change it."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from socialscene_core.scene import InvolvementLevel
from socialscene_core.simulation.crowd.formations import (
    Formation,
    SimGroup,
    randomize_ring,
    sample_capacity,
)
from socialscene_core.simulation.crowd.placement import Placement
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import Pedestrians


@dataclass(frozen=True)
class _Timing:
    change_interval: float = 25.0  # s, the mean between a group's changes.
    service_time: float = 15.0  # s, the mean for which the head of a queue is served.
    short_delay: float = 4.0  # s, until a ring closes a gap, a group disperses or passers-by stop.
    fixed_fraction: float = 0.15  # Of a mean delay, which always passes, so that none is zero.
    random_fraction: float = 0.85  # Of a mean delay, which is exponentially distributed.
    walk_timeout: float = 5.0  # s. A walk ends after this, plus a time that grows with its length.
    walk_timeout_scale: float = 2.0  # That time, in units of the walk's expected duration.


TIMING = _Timing()


class Membership:
    """The state that `PersonBehavior` and `GroupBehavior` act on. Arrays have a row per person.

    Everyone is in exactly one group, which may hold only them. `level` is a person's involvement
    once they have `arrived` at their goal. An operation also updates the goals in `placement`.
    """

    def __init__(
        self, placement: Placement, pedestrians: Pedestrians, style: Style, rng: np.random.Generator
    ) -> None:
        self.placement = placement
        self.pedestrians = pedestrians
        self.style = style
        self.rng = rng
        self.t = 0.0
        self.ids = [str(row + 1) for row in range(style.people)]
        self.groups: list[SimGroup] = []
        self.group_of: dict[int, SimGroup] = {}
        self.level = np.full(style.people, InvolvementLevel.MEMBER)
        self.arrived = np.ones(style.people, bool)
        self.next_decision_time = np.full(style.people, np.inf)
        self._group_numbers = count(1)
        self._person_numbers = count(style.people + 1)

    def sample_time(self, mean_delay: float) -> float:
        """A random time in the future, `mean_delay` seconds away on average."""
        random_delay = self.rng.exponential(TIMING.random_fraction * mean_delay)
        return self.t + TIMING.fixed_fraction * mean_delay + random_delay

    def sample_other_group(self, row: int, min_size: int, needs_room: bool) -> SimGroup | None:
        """A standing group that this person could go to, or None. Nearer ones are more likely."""
        candidates = [
            group
            for group in self.groups
            if group.is_standing
            and not (group.is_passing or group.has_robot or group is self.group_of[row])
            and min_size <= len(group.rows) < (group.capacity if needs_room else np.inf)
        ]
        if not candidates:
            return None
        centers = np.array([group.center for group in candidates])
        distances = np.abs(centers - self.pedestrians.position[row])
        return candidates[np.argmin(distances * self.rng.exponential(size=len(candidates)))]

    def create_group(self, rows: list[int], is_passing: bool = False) -> SimGroup:
        """A new group of people who have left their old ones. It has no site yet."""
        group = SimGroup(
            name=str(next(self._group_numbers)),
            rows=rows,
            capacity=max(len(rows), sample_capacity(self.rng, self.style)),
            spacing=self.style.spacing * self.rng.lognormal(0, self.style.group_variation),
            is_passing=is_passing,
            next_change_time=self.sample_time(TIMING.change_interval),
        )
        randomize_ring(group, self.rng, self.style)
        self.groups.append(group)
        for row in rows:
            self.assign(row, group, InvolvementLevel.MEMBER)
        return group

    def renumber(self, group: SimGroup) -> None:
        """Give a group and its members new ids, so that they count as other people."""
        for row in group.rows:
            self.ids[row] = str(next(self._person_numbers))
        group.name = str(next(self._group_numbers))

    def assign(self, row: int, group: SimGroup, level: InvolvementLevel) -> None:
        """Record someone's group and level, and schedule their next decision."""
        self.group_of[row] = group
        self.level[row] = level
        if group.is_passing or group.formation == Formation.QUEUE:
            self.next_decision_time[row] = np.inf
        elif level == InvolvementLevel.MEMBER and len(group.rows) > 1:
            self.next_decision_time[row] = self.sample_time(self.style.stay_duration)
        else:
            self.next_decision_time[row] = self.sample_time(self.style.alone_duration)

    def leave(self, row: int) -> None:
        """Take someone out of their group. The caller must then put them in another."""
        group = self.group_of[row]
        if row in group.onlookers:
            group.onlookers.remove(row)
        else:
            group.rows.remove(row)
        self.arrived[row] = False
        self.placement.stands[row] = False
        self.placement.offset[row] = self.placement.sample_offsets(1)[0]
        if not group.rows:
            self.groups.remove(group)
            for onlooker in group.onlookers:
                self.stop_here(self.create_group([onlooker]))
        elif group.formation == Formation.QUEUE:
            self.rearrange(group)
        else:
            gap_closes_at = self.sample_time(TIMING.short_delay)
            group.next_change_time = min(group.next_change_time, gap_closes_at)
            if len(group.rows) == 1:
                self.assign(group.rows[0], group, InvolvementLevel.MEMBER)

    def join(self, row: int, group: SimGroup) -> None:
        """Make someone a full member of a group, which makes room for them."""
        if row in group.onlookers or group is not self.group_of[row]:
            self.leave(row)
            group.rows.append(row)
        self.assign(row, group, InvolvementLevel.MEMBER)
        if len(group.rows) == 2 and group.is_standing:
            self.assign(group.rows[0], group, InvolvementLevel.MEMBER)
        if group.formation in (Formation.RING, Formation.TABLE):
            self._align_opening(group)
        self.rearrange(group)

    def rearrange(self, group: SimGroup, keep_pose: bool = False) -> None:
        """Set new goals for a group's people, who keep their order around the ring."""
        if group.is_conversation:
            offsets = self.pedestrians.position[group.rows] - group.center
            bearings = np.angle(offsets / -group.axis)
            group.rows = [group.rows[index] for index in np.argsort(bearings)]
        self.placement.arrange(group, keep_pose=keep_pose)
        for row in group.rows:
            if self.level[row] == InvolvementLevel.ASSOCIATE_IN:
                self.placement.disengage(row, group)

    def stop_here(self, group: SimGroup) -> None:
        """Make a group form a ring where its members are now."""
        group.formation = Formation.RING
        group.center = complex(self.pedestrians.position[group.rows].mean())
        self._align_opening(group)
        self.rearrange(group)

    def walk_to(self, group: SimGroup, goal: complex) -> None:
        """Make a group walk together to `goal`."""
        group.formation = Formation.WALK
        group.center = goal
        group.table_radius = 0.0
        distance = abs(goal - self.pedestrians.position[group.rows[0]])
        time_allowed = TIMING.walk_timeout_scale * distance / self.style.walking_speed
        group.next_change_time = self.t + TIMING.walk_timeout + time_allowed
        self.level[group.rows] = InvolvementLevel.MEMBER
        self.placement.arrange(group)

    def _align_opening(self, group: SimGroup) -> None:
        """Point the ring's opening at the widest gap between its members."""
        bearings = np.sort(np.angle(self.pedestrians.position[group.rows] - group.center))
        gaps = np.diff(bearings, append=bearings[0] + 2 * np.pi)
        group.axis = complex(np.exp(1j * (bearings + gaps / 2)[np.argmax(gaps)]))
