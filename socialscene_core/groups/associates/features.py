"""Features of how each person stands relative to the nearest group (Zhang and Hung, 5.2)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.facing import blend_with_default
from socialscene_core.common.geometry import EPSILON, Floats, Ints, Points, as_xy, direction
from socialscene_core.common.neighbors import nearest
from socialscene_core.groups.o_space import focus_offset


@dataclass(frozen=True)
class _Parameters:
    bins: int = 12  # In each histogram over bearing. Bin 0 is centered straight ahead.
    look_ahead: float = 0.5  # m. A non-member's group is the one nearest to a point this far ahead.
    max_distance: float = 2.0  # m. A member must be nearer than this to that point.
    proximity_scale: float = 2.0  # m. Proximity is exp(-distance / this).
    nearest_scale: float = 0.25  # m. Weights of exp(-distance / this) pick the nearest member.
    max_weighted_distance: float = 20.0  # m. It keeps those weights from underflowing.
    max_group_size: int = 40  # A larger group has no associates, which keeps the time linear.
    min_tree_pairs: int = 10_000  # For fewer distances, a matrix is faster than a k-d tree.


_PARAMS = _Parameters()


class _Stance(NamedTuple):
    """Of each candidate: what the histograms' bins are too coarse to show.

    Members means the group's members other than the candidate. Their focus is the o-space center.
    """

    angle_to_focus: Floats  # rad, from the candidate's facing.
    angle_to_centroid: Floats  # rad
    distance_to_focus: Floats  # m
    distance_to_centroid: Floats  # m
    nearest_member_log_proximity: Floats  # About -distance / nearest_scale.
    nearest_member_facing_to_candidate: Floats  # A cosine: -1 if their back is to the candidate.
    mean_member_facing_to_candidate: Floats
    group_radius: Floats  # m. The members' mean distance from the focus.
    mean_member_facing_to_focus: Floats  # A cosine.
    inverse_member_count: Floats
    facing_weight: Floats  # 0 to 1. The length of the candidate's facing vector.


PROXIMITY_FEATURES = tuple(f"proximity_bin_{index}" for index in range(_PARAMS.bins))
ORIENTATION_FEATURES = tuple(f"orientation_bin_{index}" for index in range(_PARAMS.bins))
SIZE_FEATURES = tuple(f"size_bin_{index}" for index in range(_PARAMS.bins))
STANCE_FEATURES = _Stance._fields
# Model files store these names, so a name never changes its meaning.
ASSOCIATE_FEATURES = PROXIMITY_FEATURES + ORIENTATION_FEATURES + SIZE_FEATURES + STANCE_FEATURES


class Candidates(NamedTuple):
    """The people who may be associates."""

    rows: Ints  # (candidates,), among the frame's people.
    group: Ints  # (candidates,). The group that each is in or is near.
    features: Floats  # (candidates, ASSOCIATE_FEATURES)

    def feature(self, name: str) -> Floats:
        """One of `ASSOCIATE_FEATURES`, for each candidate."""
        return self.features[:, ASSOCIATE_FEATURES.index(name)]


def find_candidates(position: Points, facing: Points, member_of: Ints) -> Candidates:
    """Everyone in or near a group that has at least two members besides them.

    The arguments are (people,) arrays, and `member_of` is a group's row, or -1.
    """
    by_group = member_of.argsort()
    counts = np.bincount(member_of + 1, minlength=1)  # Non-members first, then each group's size.
    non_members = by_group[: counts[0]]
    members = by_group[counts[0] :]

    group = member_of.copy()
    if len(non_members) and len(members):
        ahead = position[non_members] + _PARAMS.look_ahead * facing[non_members]
        distance, closest = _nearest_member(ahead, position[members])
        is_near = distance < _PARAMS.max_distance
        group[non_members] = np.where(is_near, member_of[members[closest]], -1)

    group_size = counts[group + 1]
    other_count = group_size - (member_of >= 0)
    (rows,) = ((group >= 0) & (other_count > 1) & (group_size <= _PARAMS.max_group_size)).nonzero()
    if not len(rows):
        return Candidates(rows, rows, np.zeros((0, len(ASSOCIATE_FEATURES))))

    # List every member of each candidate's group, and then drop the candidate from that list.
    group = group[rows]
    group_size = group_size[rows]
    candidate = np.arange(len(rows)).repeat(group_size)
    shift = counts.cumsum()[group + 1] - group_size.cumsum()  # From that list to `by_group`.
    member = by_group[np.arange(len(candidate)) + shift[candidate]]
    is_other = member != rows[candidate]
    candidate = candidate[is_other]
    member = member[is_other]

    offset = position[member] - position[rows][candidate]
    view = _MemberView(candidate, other_count[rows], offset, facing[member], facing[rows])
    features = np.concatenate([_histograms(view), np.array(_stance(view)).T], axis=1)
    return Candidates(rows, group, features)


def _nearest_member(points: Points, members: Points) -> tuple[Floats, Ints]:
    """The distance from each point to the nearest member, and that member's index."""
    if len(points) * len(members) >= _PARAMS.min_tree_pairs:
        return nearest(as_xy(points), as_xy(members))
    distances = abs(points[:, None] - members)
    return distances.min(axis=1), distances.argmin(axis=1)


class _MemberView:
    """The other members of each candidate's group, in a frame where the candidate faces +x.

    Someone whose facing is unknown is taken to face the members' centroid.

    Attributes with an entry for each candidate:
        counts, starts: the candidate's members are `counts` entries, from the index `starts`.
        centroid: of those members, in metres.
        facing_weight: the length of the candidate's facing vector.

    Attributes with an entry for each member of each candidate:
        candidate: the candidate's index.
        position, distance, to_centroid: in metres.
        facing: the member's facing vector.
    """

    def __init__(
        self,
        candidate: Ints,
        counts: Ints,
        offset: Points,
        member_facing: Points,
        candidate_facing: Points,
    ) -> None:
        self.candidate = candidate
        self.counts = counts
        self.starts = counts.cumsum() - counts
        centroid = self.sum(offset) / counts
        rotation = direction(blend_with_default(candidate_facing, centroid)).conj()
        member_rotation = rotation[candidate]
        self.centroid = centroid * rotation
        self.facing_weight: Floats = np.abs(candidate_facing)
        self.position = offset * member_rotation
        self.distance = abs(offset)
        self.to_centroid = self.centroid[candidate] - self.position
        self.facing = blend_with_default(member_facing * member_rotation, self.to_centroid)

    def sum(self, values: Any) -> Any:
        """For each candidate, the sum of their members' values."""
        return np.add.reduceat(values, self.starts)


def _histograms(view: _MemberView) -> Floats:
    """Eqs. 4 to 6: by bearing, the members' mean proximity, mean relative facing and number.

    A member is divided between the two nearest bins, so that a small step changes little.
    """
    bins = _PARAMS.bins
    bearing = np.arctan2(view.position.imag, view.position.real) * (bins / (2 * np.pi)) + bins
    lower_bin = bearing.astype(np.intp)
    fraction = bearing % 1
    members = np.arange(len(bearing))
    weights = np.zeros((len(bearing), bins))
    weights[members, lower_bin % bins] = 1 - fraction
    weights[members, (lower_bin + 1) % bins] = fraction

    bin_count = view.sum(weights)
    divisor = np.maximum(bin_count, 1)
    member_proximity = np.exp(view.distance / -_PARAMS.proximity_scale)
    proximity = view.sum(member_proximity[:, None] * weights) / divisor
    orientation = view.sum(view.facing.real[:, None] * weights) / divisor
    size = bin_count / view.counts[:, None]
    return np.concatenate([proximity, orientation, size], axis=1)


def _stance(view: _MemberView) -> _Stance:
    focus = view.centroid + focus_offset(view.to_centroid, view.facing, view.starts, view.counts)
    to_focus = focus[view.candidate] - view.position
    radius = abs(to_focus)
    facing_to_focus = (view.facing * to_focus.conj()).real / (radius + EPSILON)
    facing_to_candidate = -(view.facing * view.position.conj()).real / (view.distance + EPSILON)
    distance = np.minimum(view.distance, _PARAMS.max_weighted_distance)
    nearness = np.exp(distance / -_PARAMS.nearest_scale)
    nearness_sum = view.sum(nearness)
    return _Stance(
        angle_to_focus=abs(np.arctan2(focus.imag, focus.real)),
        angle_to_centroid=abs(np.arctan2(view.centroid.imag, view.centroid.real)),
        distance_to_focus=abs(focus),
        distance_to_centroid=abs(view.centroid),
        nearest_member_log_proximity=np.log(nearness_sum),
        nearest_member_facing_to_candidate=view.sum(nearness * facing_to_candidate) / nearness_sum,
        mean_member_facing_to_candidate=view.sum(facing_to_candidate) / view.counts,
        group_radius=view.sum(radius) / view.counts,
        mean_member_facing_to_focus=view.sum(facing_to_focus) / view.counts,
        inverse_member_count=1 / view.counts,
        facing_weight=view.facing_weight,
    )
