"""Alternatives to the detected membership of the target group, with their probabilities.

The group detector makes mistakes, so a goal pose should also suit slightly different groups. A
hypothesis h is a set of people. With features f(h), its probability is softmax(w · f(h)) over all
hypotheses. The weights w were fitted to the default detector's mistakes in simulated crowds.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import Bools, Floats, Ints, as_points, length
from socialscene_core.common.model_io import MODEL_DIR, load_model

MODEL_NAME = "membership"

# The columns of the feature matrix. `_features` defines each of them.
FEATURES = (
    "is_detected_group",
    "detected_group_logit",
    "any_added",
    "added_count",
    "is_single_person",
    "is_pair",
    "affinity_cut",
    "position_spread",
    "focus_spread",
    "removed_focus_spread",
)


@dataclass(frozen=True)
class _Parameters:
    focus_distance: float = 0.6  # m. A person's focus of attention is this far in front of them.
    focus_stddev: float = 0.6  # m. The typical distance between the foci of people who talk.
    max_removed: int = 7  # Only this many members, the farthest out, may be removed.
    max_added: int = 3  # Only this many other people, the nearest, may be added.
    max_added_distance: float = 2.0  # m, from an added person to the nearest member.
    max_hypotheses: int = 16  # Only the most probable are returned.
    min_probability: float = 0.005  # A less probable hypothesis is not returned.
    max_confidence: float = 0.98  # The detector's confidence is clipped, so its logit is finite.


_PARAMS = _Parameters()


class Hypothesis(NamedTuple):
    """One possible membership of the target group."""

    members: Bools  # A row for each person in the scene.
    probability: float


def likely_hypotheses(target: TargetGroup) -> list[Hypothesis]:
    """The most probable hypotheses, best first. There is always at least one."""
    hypotheses, features = all_hypotheses(target)
    probabilities = softmax(features @ _weights())
    threshold = min(_PARAMS.min_probability, probabilities.max())
    best_rows = np.argsort(-probabilities)[: _PARAMS.max_hypotheses]
    return [
        Hypothesis(hypotheses[row], probabilities[row])
        for row in best_rows
        if probabilities[row] >= threshold
    ]


def all_hypotheses(target: TargetGroup) -> tuple[Bools, Floats]:
    """The (k, people) masks of all hypotheses, and their (k, len(FEATURES)) features.

    The first is the target group itself. The others remove some members and add some neighbors.
    Each keeps the requested person or, if there is none, at least half of the members.
    """
    members = target.members
    addable = _addable_people(target)
    uncertain = np.append(_removable_members(target), addable)
    changed = _all_subsets(len(uncertain))
    hypotheses = np.tile(members, (len(changed), 1))
    hypotheses[:, uncertain] = np.where(changed, ~members[uncertain], members[uncertain])

    min_kept = 1 if target.requested.any() else members.sum() / 2
    hypotheses = hypotheses[(hypotheses & members).sum(axis=1) >= min_kept]
    rows = np.union1d(np.flatnonzero(members), addable)
    features = _features(target, rows, hypotheses[:, rows].astype(float))
    return hypotheses, np.column_stack([features[name] for name in FEATURES])


def _removable_members(target: TargetGroup) -> Ints:
    """The rows of the members farthest from the requested person, or else from the centroid."""
    xy = target.groups.people.xy
    anchors = target.requested if target.requested.any() else target.members
    rows = np.flatnonzero(target.members & ~target.requested)
    distances = length(xy[rows] - xy[anchors].mean(axis=0))
    return rows[np.argsort(-distances)[: _PARAMS.max_removed]]


def _addable_people(target: TargetGroup) -> Ints:
    """The rows of the other people who are nearest to a member."""
    distances = length(target.groups.people.xy[:, None] - target.xy).min(axis=1)
    distances[target.members] = np.inf
    rows = np.argsort(distances)[: _PARAMS.max_added]
    return rows[distances[rows] < _PARAMS.max_added_distance]


@cache
def _all_subsets(count: int) -> Bools:
    """The (2**count, count) masks of all subsets, in the order {}, {0}, {1}, {0, 1}, {2}..."""
    return np.array([mask[::-1] for mask in product((False, True), repeat=count)], bool)


def _features(target: TargetGroup, rows: Ints, included: Floats) -> dict[str, Floats | Bools]:
    """Each feature, as (k,). `included` is (k, len(rows)): 1 where a hypothesis has that person."""
    people = target.groups.people.take(rows)
    members = target.members[rows]
    positions = as_points(people.xy)
    foci = positions + _PARAMS.focus_distance * facing_vectors(people)
    distances = np.abs(positions[:, None] - positions)
    focus_distances = np.abs(foci[:, None] - foci)
    affinity = np.exp(-0.5 * (focus_distances / _PARAMS.focus_stddev) ** 2)

    removed = (members > included).astype(float)
    added_count = included @ ~members
    size = included.sum(axis=1)
    is_detected_group = np.arange(len(included)) == 0
    return {
        "is_detected_group": is_detected_group,
        "detected_group_logit": is_detected_group * _confidence_logit(target),
        "any_added": added_count > 0,
        "added_count": added_count,
        "is_single_person": size == 1,
        "is_pair": size == 2,
        # The sum of the affinities between the people in the hypothesis and those outside it.
        "affinity_cut": (included @ affinity * (1 - included)).sum(axis=1),
        "position_spread": _spread(distances, included),
        "focus_spread": _spread(focus_distances, included),
        "removed_focus_spread": _spread(focus_distances, removed),
    }


def _spread(distances: Floats, sets: Floats) -> Floats:
    """For each of (k, n) sets S, the sum of distances[i, j] over i and j in S, divided by |S|."""
    return (sets @ distances * sets).sum(axis=1) / np.maximum(sets.sum(axis=1), 1)


def _confidence_logit(target: TargetGroup) -> float:
    """The logit of the detector's confidence in the target's group, or 0 if it gives none."""
    group_row = target.group_row
    if group_row < 0 or not target.groups.confidence[group_row]:
        return 0.0
    limit = _PARAMS.max_confidence
    confidence = np.clip(target.groups.confidence[group_row], 1 - limit, limit)
    return float(np.log(confidence / (1 - confidence)))


@cache
def _weights() -> Floats:
    """The shipped weights, in the order of `FEATURES`."""
    model = load_model(MODEL_DIR / f"{MODEL_NAME}.npz", MODEL_NAME)
    columns = model.feature_columns(MODEL_NAME, FEATURES)
    weights = np.zeros(len(FEATURES))
    weights[columns] = model.array("weights", len(columns))
    return weights
