"""Who else a detected group might be. Detectors err, so a place should suit the near misses too.

A reading is a set of people. Its chance is a softmax over a few cues, with weights that were
fitted to the default detector's mistakes in simulated crowds.
"""

from functools import cache

import numpy as np

from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Bools, Floats, Ints, as_points, length
from socialscene_core.common.model_io import MODEL_DIR, load_model

CUES = 10

_STRIDE = 0.6  # People attend to a spot this far ahead, and talkers to spots about this far apart.
_MOST_DROPPED, _MOST_ADDED, _ADDED_WITHIN = 7, 3, 2.0
_MOST_KEPT, _NEGLIGIBLE = 16, 0.005
_SUREST = 0.98


def readings(company: TargetGroup) -> list[tuple[Bools, float]]:
    """The likeliest sets, as masks of the scene's people, each with its chance."""
    sets, cues = alternatives(company)
    logits = cues @ _weights()
    chances = np.exp(logits - logits.max())
    chances /= chances.sum()
    best = np.argsort(-chances)[:_MOST_KEPT]
    return [
        (sets[row], chances[row]) for row in best if chances[row] >= min(_NEGLIGIBLE, chances.max())
    ]


def alternatives(company: TargetGroup) -> tuple[Bools, Floats]:
    """The (k, people) masks of the company with some dropped and some added, and (k, CUES) cues.

    Each keeps the person who was asked for, or else half of the members. The first is the company.
    """
    members, xy = company.members, company.groups.people.xy
    core = xy[company.asked_for | (members & ~company.asked_for.any())].mean(axis=0)
    inside = np.flatnonzero(members & ~company.asked_for)
    gaps = np.where(members, np.inf, length(xy[:, None] - xy[members]).min(axis=1))
    outside = np.argsort(gaps)[:_MOST_ADDED]
    outside = outside[gaps[outside] < _ADDED_WITHIN]
    doubted = np.append(inside[np.argsort(-length(xy[inside] - core))[:_MOST_DROPPED]], outside)
    sets = np.tile(members, (2 ** len(doubted), 1))
    sets[:, doubted] ^= (np.arange(len(sets))[:, None] >> np.arange(len(doubted))) % 2 == 1
    fewest = 1 if company.asked_for.any() else members.sum() / 2
    sets = sets[(sets & members).sum(axis=1) >= fewest]
    rows = np.union1d(np.flatnonzero(members), outside)
    return sets, _cues(company, rows, sets[:, rows].astype(float))


def _cues(company: TargetGroup, rows: Ints, inside: Floats) -> Floats:
    people, members = company.groups.people.take(rows), company.members[rows]
    at = as_points(people.xy)
    spots = at + _STRIDE * facing_vectors(people)
    apart, spots_apart = abs(at[:, None] - at), abs(spots[:, None] - spots)
    dropped = (members > inside).astype(float)
    added, size = inside @ ~members, inside.sum(axis=1)
    as_detected = np.arange(len(inside)) == 0

    def spread(distances: np.ndarray, sets: Floats) -> Floats:
        return (sets @ distances * sets).sum(axis=1) / np.maximum(sets.sum(axis=1), 1)

    ties_cut = (inside @ np.exp(-0.5 * (spots_apart / _STRIDE) ** 2) * (1 - inside)).sum(axis=1)
    cues = [as_detected, as_detected * _sureness(company), added > 0, added, size == 1, size == 2]
    spreads = [spread(apart, inside), spread(spots_apart, inside), spread(spots_apart, dropped)]
    return np.column_stack([*cues, ties_cut, *spreads])


def _sureness(company: TargetGroup) -> float:
    """The log odds that the detector gives the members' group: 0 if it gives none."""
    stated = np.append(company.groups.confidence, 0.0)[company.group]
    chance = np.clip(stated or 0.5, 1 - _SUREST, _SUREST)
    return float(np.log(chance / (1 - chance)))


@cache
def _weights() -> Floats:
    return load_model(MODEL_DIR / "membership.npz", "membership").array("weights", CUES)
