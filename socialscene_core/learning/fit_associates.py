"""Fits the Parzen classifier that tells members, associates and singletons apart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import KMeans

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.facing import facing_vectors
from socialscene_core.common.geometry import EPSILON, Floats, Ints, as_points, length
from socialscene_core.groups.associates.features import find_candidates
from socialscene_core.groups.associates.parzen import Parzen
from socialscene_core.groups.spatial_f.detector import make_velocity_estimator
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.labelled import labelled_frames, labelled_group_of
from socialscene_core.scene import InvolvementLevel, People


@dataclass(frozen=True)
class _Parameters:
    windows_per_level: int = 12
    window_width: float = 1.5  # standard deviations of each feature
    # The weight of the L2 penalty on moving a window, in log-likelihood per squared window width.
    regularization: float = 3.0
    max_iterations: int = 200  # Of L-BFGS.


_PARAMS = _Parameters()


class AssociateExamples(NamedTuple):
    """A row for each candidate in each labelled frame."""

    features: Floats  # (examples, ASSOCIATE_FEATURES)
    levels: Ints  # The labelled `InvolvementLevel`.


def associate_examples(datasets: Iterable[Dataset]) -> AssociateExamples:
    """Everyone who stands in or near a labelled group. No detector is run.

    Detectors often take associates for members. So in every second frame, the features are computed
    as if the associates were members.
    """
    features = []
    levels = []
    frames = labelled_frames(datasets, make_velocity_estimator())
    for index, (people, motion, labels) in enumerate(frames):
        detected = _associates_as_members(labels) if index % 2 else labels
        candidates = find_candidates(
            as_points(people.xy), facing_vectors(people), labelled_group_of(people, detected)
        )
        is_standing = length(motion.velocity[candidates.rows]) < WALKING_SPEED
        features.append(candidates.features[is_standing])
        levels.append(_labelled_levels(people, labels)[candidates.rows[is_standing]])
    return AssociateExamples(np.concatenate(features), np.concatenate(levels))


def _labelled_levels(people: People, labels: Labels) -> Ints:
    associate_levels = {person: level for person, (level, _) in labels.associates.items()}
    levels = [associate_levels.get(person, InvolvementLevel.SINGLETON) for person in people.ids]
    return np.where(labelled_group_of(people, labels) >= 0, InvolvementLevel.MEMBER, levels)


def _associates_as_members(labels: Labels) -> Labels:
    members = dict(labels.members)
    for person, (_, group) in labels.associates.items():
        members[group] = members.get(group, frozenset()) | {person}
    return Labels(members)


def fit_parzen(examples: AssociateExamples, seed: int) -> Parzen:
    """A few windows for each level, placed by k-means and then tuned.

    The usual form, with a window on every example, is both slower and less accurate.
    """
    widths = _PARAMS.window_width * examples.features.std(axis=0) + EPSILON
    scaled_centers = []
    for level in InvolvementLevel:
        kmeans = KMeans(_PARAMS.windows_per_level, n_init=1, random_state=seed)
        kmeans.fit(examples.features[examples.levels == level] / widths)
        scaled_centers.append(kmeans.cluster_centers_)
    levels = np.repeat(list(InvolvementLevel), _PARAMS.windows_per_level)
    log_priors = np.log(np.bincount(examples.levels) / len(examples.levels))
    initial = Parzen(widths, np.vstack(scaled_centers) * widths, log_priors[levels], levels)
    return tune_parzen(initial, examples)


def tune_parzen(initial: Parzen, examples: AssociateExamples) -> Parzen:
    """Move and reweight the windows, to minimize -Σ log P(label) + regularization · |change|² / 2.

    So a few examples change the classifier only a little. A window's change is its move, in widths,
    and the change of its log-density relative to the others at the examples' mean. The logits are
    linear in these, as in a softmax regression.
    """
    if not len(examples.levels):
        return initial
    inputs = initial.select_inputs(examples.features)
    scaled_inputs = inputs / initial.widths
    mean = scaled_inputs.mean(axis=0)
    design_matrix = np.column_stack([scaled_inputs - mean, np.ones(len(inputs))])
    initial_centers = initial.centers / initial.widths
    has_right_level = examples.levels[:, None] == initial.levels  # (examples, windows)
    window_count = len(initial.levels)

    def changed(parameters: Floats) -> Parzen:
        changes = parameters.reshape(window_count, -1)
        moves = changes[:, :-1]
        bias_changes = changes[:, -1]
        centers = initial_centers + moves
        # This cancels the effect of the move on the log-density at the mean.
        squared_distance_change = np.square(centers - mean) - np.square(initial_centers - mean)
        log_weights = initial.log_weights + bias_changes + 0.5 * squared_distance_change.sum(axis=1)
        return replace(initial, centers=centers * initial.widths, log_weights=log_weights)

    def cost_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        responsibilities = changed(parameters).responsibilities(inputs)
        likelihood = (responsibilities * has_right_level).sum(axis=1, keepdims=True) + EPSILON
        gradient = (responsibilities * (1 - has_right_level / likelihood)).T @ design_matrix
        cost = 0.5 * _PARAMS.regularization * parameters @ parameters - np.log(likelihood).sum()
        return float(cost), gradient.ravel() + _PARAMS.regularization * parameters

    no_change = np.zeros(window_count * design_matrix.shape[1])
    options = {"maxiter": _PARAMS.max_iterations}
    result = minimize(cost_and_gradient, no_change, jac=True, method="L-BFGS-B", options=options)
    return changed(result.x)
