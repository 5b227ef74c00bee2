"""The two networks that tell legs from clutter, and which legs belong together."""

from enum import IntEnum
from functools import cache

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.perception.laser.scan_matching import ScanMatch
from socialscene_core.perception.laser.segmentation import NO_RETURN, SegmentedScan, bearings

MODEL_KIND = "legs"

# Where a blob's depth profile is sampled, on each side of its middle: so many of its half-widths,
# plus so many beams, plus so many metres. It is thus much the same for any range and resolution.
# No sample falls half-way between two beams, where a mirrored scan would round the other way.
_SIDE = np.array(
    [(0, 0.25, 0), (0.309, 0, 0), (0.647, 0, 0), (1, 0, 0), (1, 1, 0), (1, 2, 0)]
    + [(1, 1, m) for m in (0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35, 0.43, 0.55, 0.7, 0.9, 1.2)]
)
_PROFILE = np.vstack([-_SIDE[::-1], _SIDE]).T
_EARLIER_PROFILE = np.array([-0.4, -0.25, -0.15, -0.08, -0.03, 0, 0.03, 0.08, 0.15, 0.25, 0.4])
_AT_THE_BLOB = np.abs(_EARLIER_PROFILE) < 0.1
_DEPTH_SCALE, _DEPTH_LIMIT = 0.2, 1.5  # m: detail is kept near a blob, and none far behind it
_CROWDING_RADII, _CLUTTER_RADII = np.array([0.3, 0.7, 1.5]), np.array([0.8, 2.0])
_UNMOVED, _MOVED = 0.06, 0.15  # m
_LONGEST_STRIDE = 0.9
_CLUTTER_LOGIT = -3.0

# The columns of a blob's features. The pair network sees those from its width to its crowding.
_NOW = slice(0, _PROFILE.shape[1])
_THEN = slice(_NOW.stop, _NOW.stop + len(_EARLIER_PROFILE))
_WIDTH, _CHORD, _SPACING, _RANGE, _POINTS, _SHIFT = range(_THEN.stop, _THEN.stop + 6)
_CROWDING = slice(_SHIFT + 1, _SHIFT + 1 + len(_CROWDING_RADII))
_WAS_SILENT, _UNREST, _FIT, _GRIP, _TRAVEL, _FEATURES = range(_CROWDING.stop, _CROWDING.stop + 6)
_MIRRORED = np.r_[np.r_[_NOW][::-1], np.r_[_THEN][::-1], _WIDTH:_FEATURES]
_PAIR_FEATURES = 2 * (_CROWDING.stop - _WIDTH + 2 + len(_CLUTTER_RADII)) + 4


class PairClass(IntEnum):
    """What two blobs are: the classes of the pair network."""

    CLUTTER = 0
    STRANGERS = 1
    PERSON = 2


@cache
def shipped_networks() -> tuple[MLP, MLP]:
    """The network for blobs, and the one for pairs."""
    model = load_model(MODEL_DIR / "legs.npz", MODEL_KIND)
    blobs = MLP.read(model, "blobs", _FEATURES)
    return blobs, MLP.read(model, "pairs", _PAIR_FEATURES)


def blob_features(now: SegmentedScan, earlier: ScanMatch) -> Floats:
    """A row for each blob: the depths round it, now and a moment ago, and a summary."""
    features, distances = np.empty((len(now.centres), _FEATURES)), np.abs(now.centres)
    half_angle = bearings(now.last / now.first) / 2
    scales = np.empty((len(distances), 3))
    scales[:, 0], scales[:, 1], scales[:, 2] = np.abs(half_angle), now.step, 1 / distances
    samples = (bearings(now.first) + half_angle)[:, None] + scales @ _PROFILE
    features[:, _NOW] = now.depths(samples) - distances[:, None]

    places = earlier.placement(now.centres)[:, None]
    were = np.maximum(np.abs(places), _DEPTH_SCALE)
    then = earlier.outline.depths(bearings(places) + _EARLIER_PROFILE / were)
    features[:, _THEN] = then - were
    depths = np.maximum(np.minimum(features[:, :_WIDTH], _DEPTH_LIMIT), -_DEPTH_LIMIT)
    features[:, :_WIDTH] = depths / (np.abs(depths) + _DEPTH_SCALE)

    spacing, columns = distances * now.step, features.T
    moved = depths[:, _THEN][:, _AT_THE_BLOB].min(axis=1) > _MOVED
    columns[_WIDTH] = np.log(2 * scales[:, 0] * distances + spacing)
    columns[_CHORD] = np.abs(now.last - now.first)
    columns[_SPACING] = np.log(spacing)
    columns[_RANGE] = np.minimum(distances, 2.0)
    columns[_POINTS] = np.minimum(now.sizes, 6)
    columns[_SHIFT] = np.minimum(np.abs(depths[:, _THEN]).min(axis=1), 0.5)
    columns[_CROWDING] = np.log((now.apart < _CROWDING_RADII[:, None, None]).sum(axis=2))
    columns[_WAS_SILENT] = then[:, len(_EARLIER_PROFILE) // 2] == NO_RETURN
    columns[_UNREST] = np.count_nonzero(moved) / (len(moved) + 2)
    columns[_FIT], columns[_GRIP] = earlier.fit, min(earlier.grip, 0.3) ** 0.5
    columns[_TRAVEL] = min(abs(earlier.placement.turn) + abs(earlier.placement.shift), 0.5)
    return features


def unmoved(features: Floats) -> Bools:
    """Whether the earlier scan shows each blob in the same place."""
    return features[:, _SHIFT] < _UNMOVED


def leg_logits(network: MLP, features: Floats) -> Floats:
    """The mean over each blob and its mirror image, so that a laser may be upside down."""
    logits = network(np.concatenate([features, features[:, _MIRRORED]]))[:, 0].astype(float)
    return (logits[: len(features)] + logits[len(features) :]) / 2


def nearby_pairs(now: SegmentedScan, logits: Floats) -> tuple[Ints, Ints]:
    """The pairs of blobs that are worth a look, the nearer to the laser first in each."""
    likely = logits + logits[:, None] > 2 * _CLUTTER_LOGIT
    i, j = (likely & (now.apart < _LONGEST_STRIDE)).nonzero()
    return i[i < j], j[i < j]


def pair_features(now: SegmentedScan, features: Floats, logits: Floats, i: Ints, j: Ints) -> Floats:
    """A row for each pair of blobs: what is known of each and of its neighbours, and the stance."""
    nearest_leg = np.where((now.apart > 0) & (logits > 0), now.apart, 1.0).min(axis=1, initial=1.0)
    clutter = (now.apart < _CLUTTER_RADII[:, None, None]) @ (logits < _CLUTTER_LOGIT).astype(float)
    summary = features[:, _WIDTH : _CROWDING.stop].T
    each = np.concatenate([summary, [logits, nearest_leg], np.log1p(clutter)])
    near = now.centres[i]
    step = (now.centres[j] - near) * np.abs(near) / near
    unlike = np.abs(features[i, _WIDTH] - features[j, _WIDTH])
    stance = [np.abs(step), step.real, np.abs(step.imag), unlike]
    return np.concatenate([each[:, i], each[:, j], stance]).T
