"""The o-space: the area of floor that a group's members surround and face."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.facing import blend_with_default
from socialscene_core.common.geometry import Floats, Ints, Points, as_xy


@dataclass(frozen=True)
class _Parameters:
    default_stride: float = 0.6  # m, from a person to the point that they attend to.
    stride_prior_weight: float = 0.25  # No unit. As much as one facing that is 30° off the mean.
    centroid_speed: float = 0.6  # m/s. From this speed, the center is the members' centroid.


_PARAMS = _Parameters()


class OSpaces(NamedTuple):
    """A row for each group."""

    center: Floats  # (groups, 2), m
    radius: Floats  # m. The members' mean distance from the center.
    velocity: Floats  # (groups, 2), m/s


def o_spaces(position: Points, facing: Points, velocity: Points, member_of: Ints) -> OSpaces:
    """The o-space of each group, from (people,) arrays. `member_of` is a group's row, or -1.

    The center is the members' common focus when they stand, and their centroid when they walk.
    A member whose facing is unknown is taken to face the centroid.
    """
    counts = np.bincount(member_of + 1, minlength=1)
    non_member_count = counts[0]
    sizes = counts[1:]
    starts = sizes.cumsum() - sizes
    members = member_of.argsort()[non_member_count:]
    group = member_of[members]
    position = position[members]

    centroid = _group_mean(position, starts, sizes)
    group_velocity = _group_mean(velocity[members], starts, sizes)
    to_centroid = centroid[group] - position
    facing = blend_with_default(facing[members], to_centroid)
    standing_weight = np.maximum(1 - abs(group_velocity) / _PARAMS.centroid_speed, 0)
    center = centroid + focus_offset(to_centroid, facing, starts, sizes) * standing_weight
    radius = _group_mean(abs(center[group] - position), starts, sizes)
    return OSpaces(as_xy(center), radius, as_xy(group_velocity))


def focus_offset(to_centroid: Points, facing: Points, starts: Ints, sizes: Ints) -> Points:
    """From each group's centroid to its focus: the point nearest to a stride ahead of all members.

    Members are sorted by group: group g has `sizes[g]` of them, from the index `starts[g]`.
    With c = `to_centroid`, f = `facing` and d = f - mean(f), the offset is stride · mean(f), where

        stride = (Σ c·d + w · default_stride) / (Σ |d|² + w)

    is the least-squares fit with a prior of weight w. So the focus is the center of a ring or an
    arc, and is in front of people who stand side by side.
    """
    mean_facing = _group_mean(facing, starts, sizes)
    deviation = facing - mean_facing.repeat(sizes)
    covariance = np.add.reduceat((to_centroid * deviation.conj()).real, starts)
    variance = np.add.reduceat((deviation * deviation.conj()).real, starts)
    prior = _PARAMS.stride_prior_weight
    stride = np.maximum(covariance + prior * _PARAMS.default_stride, 0) / (variance + prior)
    return stride * mean_facing


def _group_mean(values: NDArray[Any], starts: Ints, sizes: Ints) -> NDArray[Any]:
    return np.add.reduceat(values, starts) / sizes
