"""The simulator's labels: who is a member or an associate of which group."""

import cmath
from dataclasses import dataclass

from socialscene_core.io.tables.dataset import Labels
from socialscene_core.scene import InvolvementLevel
from socialscene_core.simulation.crowd.formations import Formation, SimGroup
from socialscene_core.simulation.crowd.membership import Membership


@dataclass(frozen=True)
class _Parameters:
    max_onlooker_distance: float = 1.3  # m, outside a ring.
    min_facing_cosine: float = 0.7  # Of the angle between a yaw and the bearing of a ring's center.


_PARAMS = _Parameters()


def label_groups(membership: Membership) -> Labels:
    """The labels now. A group needs two full members who have arrived, and a queue is no group."""
    level = membership.level.tolist()
    arrived = membership.arrived.tolist()
    entries = []
    conversations = []
    standing_alone = []
    for group in membership.groups:
        present = [row for row in group.rows + group.onlookers if arrived[row]]
        members = sum(level[row] == InvolvementLevel.MEMBER for row in present)
        if group.formation != Formation.QUEUE and members > 1:
            entries += [(group.name, membership.ids[row], level[row]) for row in present]
            if group.is_standing:
                conversations.append(group)
        elif group.is_standing:
            standing_alone += present
    # Someone who happens to stand at the edge of a group and to face it is an associate too.
    for row in standing_alone:
        position = complex(membership.pedestrians.position[row])
        yaw = float(membership.pedestrians.yaw[row])
        faced = faced_group(conversations, position, yaw, _PARAMS.max_onlooker_distance)
        if faced:
            entries.append((faced.name, membership.ids[row], InvolvementLevel.ASSOCIATE_OUT))
    return Labels.of(entries)


def faced_group(
    groups: list[SimGroup], position: complex, yaw: float, max_distance: float
) -> SimGroup | None:
    """The first of `groups` that this pose faces from at most `max_distance` outside its ring."""
    for group in groups:
        center = (group.center - position) * cmath.exp(-1j * yaw)  # In the pose's frame.
        distance = abs(center)
        is_near = distance < group.radius + max_distance
        if is_near and center.real > _PARAMS.min_facing_cosine * distance:
            return group
    return None
