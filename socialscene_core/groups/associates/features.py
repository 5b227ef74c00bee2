"""How each person stands towards the nearest group (Zhang and Hung, 5.2)."""

from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.facing import leaning
from socialscene_core.common.geometry import EPSILON, Floats, Ints, Points, as_xy, direction
from socialscene_core.groups.o_space import to_focus

BINS = 12
# Columns of the features: the paper's three histograms, then `_stance`.
PROXIMITY, ORIENTATION, SIZE = (slice(k * BINS, (k + 1) * BINS) for k in range(3))
TURNS, TRUST = slice(3 * BINS, 3 * BINS + 2), -1
FEATURES = 3 * BINS + 11

# The nearest group is that of the member nearest to a point this many metres ahead, within reach.
_AHEAD, _REACH = 0.5, 2.0
# Metres at which proximity has fallen to 1/e, and over which the nearest member stands out.
_FAR, _NEAR = 2.0, 0.25
# A larger group is a crowd. It has no associates, which keeps the work linear.
_LARGEST_GROUP = 40
_TREE_PAYS_FROM = 10_000


class Candidates(NamedTuple):
    """The `rows` of the people who may be associates, each one's `group`, and their features."""

    rows: Ints
    group: Ints
    features: Floats


def candidates(place: Points, facing: Points, member_of: Ints) -> Candidates:
    """Everyone in or near a group that has two members besides them."""
    by_group = member_of.argsort()
    tally = np.bincount(member_of + 1, minlength=1)
    group = member_of.copy()
    if 0 < tally[0] < len(place):
        alone, members = by_group[: tally[0]], by_group[tally[0] :]
        nearest, distance = _nearest(place[alone] + _AHEAD * facing[alone], place[members])
        group[alone] = np.where(distance < _REACH, member_of[members[nearest]], -1)
    size = tally[group + 1]
    others = size - (member_of >= 0)
    (rows,) = ((group >= 0) & (others > 1) & (size <= _LARGEST_GROUP)).nonzero()
    if not len(rows):
        return Candidates(rows, rows, np.zeros((0, FEATURES)))

    group, size, others = group[rows], size[rows], others[rows]
    owner = np.arange(len(rows)).repeat(size)
    member = by_group[np.arange(len(owner)) + (tally.cumsum()[group + 1] - size.cumsum())[owner]]
    other = member != rows[owner]
    owner, member = owner[other], member[other]
    view = _View(owner, others, place[member] - place[rows][owner], facing[member], facing[rows])
    return Candidates(rows, group, np.concatenate([_histograms(view), _stance(view)], axis=1))


def _nearest(points: Points, targets: Points) -> tuple[Ints, Floats]:
    if len(points) * len(targets) < _TREE_PAYS_FROM:
        distance = abs(points[:, None] - targets)
        return distance.argmin(axis=1), distance.min(axis=1)
    from scipy.spatial import cKDTree

    distance, nearest = cKDTree(as_xy(targets)).query(as_xy(points))
    return nearest, distance


class _View:
    """The other members of each candidate's group, in a frame where the candidate faces +x.

    Arrays have an item for each candidate and member, in runs of `count`; `owner` numbers the
    candidate. Someone whose facing is unknown is taken to face the group.
    """

    def __init__(
        self, owner: Ints, count: Ints, offset: Points, facing: Points, own: Points
    ) -> None:
        self.owner, self.count, self.starts = owner, count, count.cumsum() - count
        middle: Any = np.add.reduceat(offset, self.starts) / count
        turn = direction(leaning(own, middle)).conj()
        self.trust, self.middle = abs(own), middle * turn
        self.offset = offset * turn[owner]
        self.inward = self.middle[owner] - self.offset
        self.facing = leaning(facing * turn[owner], self.inward)
        self.distance = abs(offset)


def _histograms(view: _View) -> Floats:
    """Eqs. 4 to 6: by bearing, the members' mean proximity, mean relative facing and number.

    A member is shared between the two nearest bins, so that a small step changes little.
    """
    bearing = np.arctan2(view.offset.imag, view.offset.real) * (BINS / (2 * np.pi)) + BINS
    lower, part = bearing.astype(np.intp), bearing % 1
    spread = np.zeros((len(lower), BINS))
    pairs = np.arange(len(lower))
    spread[pairs, lower % BINS], spread[pairs, (lower + 1) % BINS] = 1 - part, part
    values = np.ones((len(lower), 3, 1))
    values[:, 0, 0], values[:, 1, 0] = np.exp(view.distance / -_FAR), view.facing.real
    sums = np.add.reduceat(values * spread[:, None], view.starts)
    sums[:, :2] /= np.maximum(sums[:, 2:], 1)
    sums[:, 2] /= view.count[:, None]
    return sums.reshape(-1, 3 * BINS)


def _stance(view: _View) -> Floats:
    """What the bins blur: where the candidate is against the ring, and who has their back to it."""
    focus = view.middle + to_focus(view.inward, view.facing, view.starts, view.count)
    near = np.exp(np.minimum(view.distance, 10 * _FAR) / -_NEAR)
    attends = (view.facing * view.offset.conj()).real / (-EPSILON - view.distance)
    radial = focus[view.owner] - view.offset
    radius = abs(radial)
    aimed = (view.facing * radial.conj()).real / (radius + EPSILON)
    sums = np.add.reduceat([near, near * attends, attends, radius, aimed], view.starts, axis=1)
    columns = [
        abs(np.arctan2(focus.imag, focus.real)),  # The turns from the o-space and the centroid.
        abs(np.arctan2(view.middle.imag, view.middle.real)),
        abs(focus),
        abs(view.middle),
        np.log(sums[0]),  # The distance to the nearest member, softly.
        sums[1] / sums[0],  # How squarely that member faces the candidate.
        *(sums[2:] / view.count),  # The same for all; the ring's radius; how well they face in.
        1 / view.count,
        view.trust,
    ]
    return np.array(columns).T
