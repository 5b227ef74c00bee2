"""The two networks that tell legs from clutter, and which legs belong together."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from socialscene_core.geometry import Bools, Floats, Ints
from socialscene_core.model_files import SHIPPED, load_model
from socialscene_core.perception.hindsight import Earlier
from socialscene_core.perception.outline import NO_RETURN, Outline
from socialscene_core.perceptron import Perceptron

MODEL_KIND = "legs"
LONGEST_STRIDE = 0.8

# Where a blob's depth profile is sampled, on each side of its middle: so many of its half-widths,
# plus so many beams, plus so many metres.
_SIDE = np.array(
    [(0.3, 0, 0), (0.65, 0, 0), (1, 0, 0), (1, 1, 0), (1, 2, 0)]
    + [(1, 1, metres) for metres in (0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35, 0.43, 0.55, 0.7)]
)
_PROFILE = np.vstack([-_SIDE[::-1], np.zeros(3), _SIDE]).T
_EARLIER_PROFILE = np.array([-0.4, -0.25, -0.15, -0.08, -0.03, 0, 0.03, 0.08, 0.15, 0.25, 0.4])
_DEPTH_SCALE, _DEPTH_LIMIT = 0.2, 1.5  # m: detail is kept near a blob, and none far behind it
_CROWDING_RADII = np.array([0.3, 0.6, 1.2])
_MOVED = 0.15

_NOW = slice(0, _PROFILE.shape[1])
_THEN = slice(_NOW.stop, _NOW.stop + len(_EARLIER_PROFILE))
_SUMMARY = slice(_THEN.stop, _THEN.stop + 14)
BLOB_FEATURES = _SUMMARY.stop
_MIRRORED = np.r_[
    np.arange(BLOB_FEATURES)[_NOW][::-1], np.arange(BLOB_FEATURES)[_THEN][::-1], _SUMMARY
]
_OF_EACH_LEG = slice(_SUMMARY.start, _SUMMARY.start + 9)
PAIR_FEATURES = 2 * (_OF_EACH_LEG.stop - _OF_EACH_LEG.start + 2) + 4


class Pairing(IntEnum):
    CLUTTER = 0
    STRANGERS = 1
    PERSON = 2


@dataclass(frozen=True)
class LegModel:
    blobs: Perceptron
    pairs: Perceptron

    def leg_logits(self, features: Floats) -> Floats:
        return symmetric_logits(self.blobs, features)

    def pairings(self, features: Floats) -> Floats:
        """The (n, 3) probabilities of each `Pairing`."""
        logits = self.pairs(features)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        return odds / odds.sum(axis=1, keepdims=True)


@cache
def shipped_model() -> LegModel:
    model = load_model(SHIPPED / "legs.npz", MODEL_KIND)
    return LegModel(
        Perceptron.read(model, "blobs", BLOB_FEATURES),
        Perceptron.read(model, "pairs", PAIR_FEATURES),
    )


def symmetric_logits(network: Perceptron, features: Floats) -> Floats:
    """The mean over each blob and its mirror image, so that a laser may be upside down."""
    logits = network(np.concatenate([features, features[:, _MIRRORED]]))[:, 0].astype(float)
    return (logits[: len(features)] + logits[len(features) :]) / 2


def blob_features(now: Outline, earlier: Earlier, apart: Floats) -> Floats:
    """A row for each blob: the depths round it, now and a moment ago, and a summary.

    `apart` holds the (n, n) distances between the blobs.
    """
    features = np.empty((len(now.centres), BLOB_FEATURES))
    distances = np.abs(now.centres)
    spanned = now.last / now.first
    half_angle = np.arctan2(spanned.imag, spanned.real) / 2
    scales = np.empty((len(distances), 3))
    scales[:, 0], scales[:, 1], scales[:, 2] = np.abs(half_angle), now.step, 1 / distances
    middle = np.arctan2(now.first.imag, now.first.real) + half_angle
    features[:, _NOW] = now.depths(middle[:, None] + scales @ _PROFILE) - distances[:, None]

    places = earlier.placement(now.centres)[:, None]
    were = np.maximum(np.abs(places), _DEPTH_SCALE)
    then = earlier.outline.depths(np.arctan2(places.imag, places.real) + _EARLIER_PROFILE / were)
    features[:, _THEN] = then - were
    depths = np.maximum(np.minimum(features[:, : _THEN.stop], _DEPTH_LIMIT), -_DEPTH_LIMIT)
    features[:, : _THEN.stop] = depths / (np.abs(depths) + _DEPTH_SCALE)
    middle_then = _THEN.start + len(_EARLIER_PROFILE) // 2
    cleared = depths[:, middle_then - 2 : middle_then + 3].min(axis=1)

    spacing, summary = distances * now.step, features[:, _SUMMARY].T
    summary[0] = np.log(2 * scales[:, 0] * distances + spacing)
    summary[1] = np.abs(now.last - now.first)
    summary[2] = np.log(spacing)
    summary[3] = np.minimum(distances, 2.0)
    summary[4] = np.minimum(now.sizes, 6)
    summary[5] = np.minimum(np.abs(depths[:, _THEN]).min(axis=1), 0.5)
    summary[6:9] = np.log((apart < _CROWDING_RADII[:, None, None]).sum(axis=2))
    summary[9] = then[:, len(_EARLIER_PROFILE) // 2] == NO_RETURN
    summary[10] = np.count_nonzero(cleared > _MOVED) / (len(cleared) + 2)
    summary[11], summary[12] = earlier.fit, min(earlier.grip, 0.3) ** 0.5
    summary[13] = min(abs(earlier.placement.turn) + abs(earlier.placement.shift), 0.5)
    return features


def nearby_pairs(apart: Floats, logits: Floats) -> tuple[Ints, Ints]:
    """The pairs of blobs that are worth a look, the nearer to the laser first in each."""
    i, j = ((apart < LONGEST_STRIDE) & (logits + logits[:, None] > -6.0)).nonzero()
    ordered = i < j
    return i[ordered], j[ordered]


def pair_features(
    now: Outline, features: Floats, logits: Floats, apart: Floats, i: Ints, j: Ints
) -> Floats:
    """A row for each pair of blobs: what is known of each, and how they stand."""
    rivals = np.minimum(apart + (apart == 0) + (logits < 0), 1.0).min(axis=1)
    each = np.concatenate([features[:, _OF_EACH_LEG], logits[:, None], rivals[:, None]], axis=1)
    near, far = now.centres[i], now.centres[j]
    step = (far - near) * np.abs(near) / near
    stance = np.empty((len(i), 4))
    stance[:, 0], stance[:, 1], stance[:, 2] = np.abs(step), step.real, np.abs(step.imag)
    stance[:, 3] = np.abs(features[i, _SUMMARY.start] - features[j, _SUMMARY.start])
    return np.concatenate([each[i], each[j], stance], axis=1)


def stands_still(features: Floats) -> Bools:
    """Whether the earlier scan shows each blob in the same place."""
    return features[:, _SUMMARY.start + 5] < 0.06
