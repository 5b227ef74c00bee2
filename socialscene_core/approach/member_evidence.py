"""What positions and facings say about who is with the target group, beside the detector."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.stance import DOUBTFUL_YAW_STDDEV
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, heading, length, wrap
from socialscene_core.scene import People

GREETING_RANGE = 2.5  # m. When the robot is this close to a member, members may turn to face it.
FACING_ANGLE = np.radians(45)  # rad. Someone faces what lies within this angle of their yaw,
TURNED_AWAY_ANGLE = np.radians(120)  # rad, and has turned away from what lies beyond this one.
TRUSTED_YAW_STDDEV = 0.3  # rad. A noisier yaw that is turned away is a tracking error.


@dataclass(frozen=True)
class _Parameters:
    max_neighbor_distance: float = 2.5  # m, from a member to the nearest other member.
    leaving_distance: float = 1.25  # m. Someone who walks this far from the others has left.
    newcomer_distance: float = 1.5  # m. Someone who stands this close to the robot may want in.


_PARAMS = _Parameters()


def is_leaving(people: People, person: Bools, members: Bools) -> bool:
    """Whether one person is walking away while at least two other members stay."""
    walking = length(people.velocity) > WALKING_SPEED
    staying_xy = people.xy[members & ~person & ~walking]
    if len(staying_xy) < 2 or not (person & walking).any():
        return False
    return bool(length(staying_xy - people.xy[person]).min() > _PARAMS.leaving_distance)


def in_greeting_range(world: WorldState, members: Bools) -> bool:
    distances = length(world.robot_xy - world.people.xy[members])
    return bool(distances.min(initial=np.inf) < GREETING_RANGE)


def attend_to_robot(world: WorldState) -> Bools:
    """The people who are near the robot, and have not visibly turned away from it."""
    people = world.people
    to_robot = world.robot_xy - people.xy
    angle = np.abs(wrap(np.nan_to_num(people.yaw) - heading(to_robot)))
    attentive = (angle < TURNED_AWAY_ANGLE) | (people.yaw_stddev > DOUBTFUL_YAW_STDDEV)
    return attentive & (length(to_robot) < GREETING_RANGE)


def newcomers(world: WorldState, members: Bools) -> Bools:
    """The other people who stand by the robot, in no other group, and face the members."""
    people = world.people
    to_members = heading(people.xy[members].mean(axis=0) - people.xy)
    faces = np.abs(wrap(np.nan_to_num(people.yaw) - to_members)) < FACING_ANGLE
    near = length(people.xy - world.robot_xy) < _PARAMS.newcomer_distance
    is_free = ~members & (world.groups.group_of < 0)
    return is_free & near & world.standing & faces & people.facing_known


def still_together(world: WorldState, members: Bools) -> Bools:
    """The members who stand near another member, and face either the group or the robot."""
    together = np.zeros_like(members)
    people = world.people.take(members)
    if len(people) < 2:
        return together
    neighbor_distance = np.sort(length(people.xy[:, None] - people.xy), axis=1)[:, 1]
    yaw = np.nan_to_num(people.yaw)
    angle_to_centroid = np.abs(wrap(yaw - heading(people.xy.mean(axis=0) - people.xy)))
    angle_to_robot = np.abs(wrap(yaw - heading(world.robot_xy - people.xy)))
    attentive = (
        (angle_to_centroid < TURNED_AWAY_ANGLE)
        | (angle_to_robot < np.pi - TURNED_AWAY_ANGLE)
        | (people.yaw_stddev > TRUSTED_YAW_STDDEV)
    )
    together[members] = attentive & (neighbor_distance < _PARAMS.max_neighbor_distance)
    return together
