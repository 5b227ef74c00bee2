"""The o-space: the patch of floor that a group's members enclose and attend to."""

from typing import NamedTuple

import numpy as np

from socialscene_core.common.facing import leaning
from socialscene_core.common.geometry import Floats, Ints, Points, as_xy

# Metres from a body to the middle of its attention, where the facings do not say.
_USUAL_STRIDE = 0.6
# How much the usual stride counts in the fit: as much as one facing that is 30° off the mean.
_STRIDE_PRIOR = 0.25
# m/s. From this speed a group is walking, and its space is between its members, not ahead.
_WALKING = 0.6


class OSpaces(NamedTuple):
    center: Floats
    radius: Floats
    velocity: Floats


def o_spaces(place: Points, facing: Points, velocity: Points, member_of: Ints) -> OSpaces:
    """One for each group, where `member_of` is each person's group or -1.

    A doubtful facing leans towards the others. The radius is the members' mean distance from the
    centre.
    """
    tally = np.bincount(member_of + 1, minlength=1)
    rows, size = member_of.argsort()[tally[0] :], tally[1:]
    group, place, starts = member_of[rows], place[rows], size.cumsum() - size

    middle, pace = np.add.reduceat([place, velocity[rows]], starts, axis=1) / size
    inward = middle[group] - place
    ahead = to_focus(inward, leaning(facing[rows], inward), starts, size)
    center = middle + ahead * np.maximum(1 - abs(pace) / _WALKING, 0)
    radius = np.add.reduceat(abs(center[group] - place), starts) / size
    return OSpaces(as_xy(center), radius, as_xy(pace))


def to_focus(inward: Points, facing: Points, starts: Ints, size: Ints) -> Points:
    """From each group's centroid to the point nearest to a stride ahead of every member.

    Members come in runs of `size` from `starts`, and `inward` leads from each to their centroid.
    The stride is fitted by least squares, so the focus is the middle of a ring or an arc, and is
    in front of people side by side.
    """
    ahead = np.add.reduceat(facing, starts) / size
    spread = facing - ahead.repeat(size)
    products = np.array([inward, spread]) * spread.conj()
    closing, variance = np.add.reduceat(products.real, starts, axis=1)
    stride = np.maximum(closing + _STRIDE_PRIOR * _USUAL_STRIDE, 0) / (variance + _STRIDE_PRIOR)
    return stride * ahead
