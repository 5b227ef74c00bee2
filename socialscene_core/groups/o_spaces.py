"""The o-space: the patch of floor that a group's members enclose and attend to."""

from typing import NamedTuple

import numpy as np

from socialscene_core.geometry import Floats, Ints, length, unit
from socialscene_core.scene import People

# Metres from a body to the middle of its attention, where the facings do not say.
_USUAL_STRIDE = 0.6
# How much the usual stride counts in the fit: as much as one facing that is 45° off the mean.
_STRIDE_PRIOR = 0.6
# m/s. From this speed a group is walking, and its space is between its members, not ahead.
_WALKING = 0.6


class OSpaces(NamedTuple):
    center: Floats
    radius: Floats
    velocity: Floats


def o_spaces(people: People, velocity: Floats, member_of: Ints, count: int) -> OSpaces:
    """Of `count` groups; `member_of` is each person's group, or -1.

    The centre is the point nearest to a stride ahead of every member, with the stride fitted by
    least squares: the middle of a ring or an arc, and in front of people side by side. A doubtful
    facing leans towards the others. The radius is the members' mean distance from the centre.
    """
    rows = np.flatnonzero(member_of >= 0)
    group, xy = member_of[rows], people.xy[rows]
    size = np.bincount(group, minlength=count)

    def mean(values: Floats) -> Floats:
        if values.ndim == 1:
            return np.bincount(group, values, count) / size
        return np.column_stack([mean(column) for column in values.T])

    middle, pace = mean(xy), mean(velocity[rows])
    inward = middle[group] - xy
    trust = np.exp(-0.5 * people.yaw_stddev[rows, None] ** 4)
    facing = trust * unit(np.nan_to_num(people.yaw[rows]))
    facing += (1 - trust) * inward / (length(inward)[:, None] + 1e-9)
    ahead = mean(facing)
    spread = facing - ahead[group]
    prior = _STRIDE_PRIOR / size
    stride = (mean((inward * spread).sum(1)) + prior * _USUAL_STRIDE) / (
        mean((spread**2).sum(1)) + prior
    )
    standing = np.maximum(1 - length(pace) / _WALKING, 0)
    center = middle + (np.maximum(stride, 0) * standing)[:, None] * ahead
    return OSpaces(center, mean(length(center[group] - xy)), pace)
