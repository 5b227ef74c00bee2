"""Fits the Parzen classifier that tells members, associates and singletons apart."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import KMeans

from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import EPSILON, Floats, Ints, as_points, length
from socialscene_core.groups.associates.classifier import STANDING
from socialscene_core.groups.associates.features import candidates
from socialscene_core.groups.associates.parzen import Parzen
from socialscene_core.groups.spatial_f.detector import velocity_filter
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.kalman import VELOCITY
from socialscene_core.learning.labelled import labelled_frames, member_rows
from socialscene_core.scene import InvolvementLevel

_WINDOWS_FOR_A_LEVEL = 12
# A window's width, in standard deviations of each feature.
_WIDTH = 1.5
# What it costs to move a centre by one width, in units of one example's log-likelihood.
_STIFFNESS = 3.0
_ITERATIONS = 200


class Examples(NamedTuple):
    features: Floats
    levels: Ints


def examples_of(datasets: Iterable[Dataset]) -> Examples:
    """Everyone who stands in or near a labelled group. No detector takes part.

    Detectors often take associates for members, so every other frame shows its groups that way.
    """
    features, levels = [], []
    for number, (people, states, labels) in enumerate(labelled_frames(datasets, velocity_filter())):
        member_of = member_rows(people, labels)
        shown = member_rows(people, _with_associates(labels)) if number % 2 else member_of
        found = candidates(as_points(people.xy), facing_vectors(people), shown)
        level = [
            labels.associates.get(person, (InvolvementLevel.SINGLETON,))[0] for person in people.ids
        ]
        standing = length(states[found.rows, VELOCITY]) < STANDING
        features.append(found.features[standing])
        levels.append(
            np.where(member_of >= 0, InvolvementLevel.MEMBER, level)[found.rows[standing]]
        )
    return Examples(np.concatenate(features), np.concatenate(levels))


def _with_associates(labels: Labels) -> Labels:
    members = dict(labels.members)
    for person, (_, group) in labels.associates.items():
        members[group] = members.get(group, frozenset()) | {person}
    return Labels(members)


def fit_parzen(examples: Examples, seed: int) -> Parzen:
    """A few windows for each level, placed by k-means and then tuned.

    A window on every example, as in the textbook, is both slower and less accurate.
    """
    widths = _WIDTH * examples.features.std(axis=0) + EPSILON
    centers = [
        KMeans(_WINDOWS_FOR_A_LEVEL, n_init=1, random_state=seed)
        .fit(examples.features[examples.levels == level] / widths)
        .cluster_centers_
        for level in InvolvementLevel
    ]
    levels = np.repeat(list(InvolvementLevel), _WINDOWS_FOR_A_LEVEL)
    log_weights = np.log(np.bincount(examples.levels) / len(examples.levels))[levels]
    return tuned(Parzen(widths, np.vstack(centers) * widths, log_weights, levels), examples)


def tuned(start: Parzen, examples: Examples) -> Parzen:
    """Windows moved and weighted to make the labels likely. Few examples move them little."""
    if not len(examples.levels):
        return start
    scaled, home = examples.features / start.widths, start.centers / start.widths
    right = examples.levels[:, None] == start.levels

    def moved(shifts: Floats) -> Parzen:
        """A row of `shifts` is a window's move, and the change of its log-density at the origin."""
        centers = home + shifts[:, :-1]
        rise = 0.5 * (np.square(centers - mean) - np.square(home - mean)).sum(axis=1)
        log_weights = start.log_weights + shifts[:, -1] + rise
        return replace(start, centers=centers * start.widths, log_weights=log_weights)

    def cost(flat: Floats) -> tuple[float, Floats]:
        shares = moved(flat.reshape(len(home), -1)).shares(examples.features)
        likelihood = (shares * right).sum(axis=1, keepdims=True) + EPSILON
        slope = (shares * (1 - right / likelihood)).T @ inputs
        total = 0.5 * _STIFFNESS * flat @ flat - np.log(likelihood).sum()
        return float(total), slope.ravel() + _STIFFNESS * flat

    mean = scaled.mean(axis=0)
    inputs = np.column_stack([scaled - mean, np.ones(len(scaled))])
    unmoved = np.zeros(len(home) * inputs.shape[1])
    best = minimize(cost, unmoved, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    return moved(best.x.reshape(len(home), -1))
