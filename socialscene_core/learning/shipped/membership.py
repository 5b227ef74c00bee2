"""Fits the weights that rank the membership hypotheses of a detected group."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from socialscene_core.approach.membership_hypotheses import FEATURES, MODEL_NAME, all_hypotheses
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.common.geometry import Floats
from socialscene_core.common.model_io import save_model
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

_SCENE_COUNT = 1000
_REQUESTS_PER_SCENE = 4
_RANDOM_STREAM = 7  # Keeps these scenes different from those of other models with the same seed.


class _Request(NamedTuple):
    """One training example: the hypotheses for a request to join one person."""

    features: Floats  # (hypotheses, len(FEATURES))
    true_row: int  # The hypothesis that equals the simulator's group. Row 0 is the detected group.


def rebuild(path: Path, seed: int) -> None:
    """Simulates scenes, fits the weights and saves the model."""
    rng = np.random.default_rng([seed, _RANDOM_STREAM])
    requests = [request for _ in range(_SCENE_COUNT) for request in _simulate_requests(rng)]
    save_model(path, MODEL_NAME, {"weights": _fit(requests), f"{MODEL_NAME}_features": FEATURES})


def _simulate_requests(rng: np.random.Generator) -> Iterator[_Request]:
    """Requests in one random scene. One whose true group is no hypothesis is left out."""
    seed = int(rng.integers(2**31))
    scene = Mingling(seed, style=replace(Style.random(rng), passerby_fraction=0.0))
    people = NoisyTracker(TrackerNoise.random(rng), seed).update(scene.people)
    groups = GroupFinder().update(people)
    true_groups = scene.labels.groups
    all_rows = np.arange(len(people))
    for row in rng.permutation(all_rows)[:_REQUESTS_PER_SCENE]:
        person_id = people.ids[row]
        true_ids = next((ids for ids in true_groups if person_id in ids), {person_id})
        true_members = np.isin(people.ids, list(true_ids))
        requested = all_rows == row
        members = requested | np.isin(all_rows, groups.members(int(groups.group_of[row])))
        target = TargetGroup(groups, members, ~members, requested, robot_xy=np.zeros(2))
        hypotheses, features = all_hypotheses(target)
        for true_row in np.flatnonzero((hypotheses == true_members).all(axis=1)):
            yield _Request(features, int(true_row))


def _fit(requests: list[_Request]) -> Floats:
    """Fits a conditional logit model with a standard normal prior on each weight.

        loss(w) = Σ_requests c (log Σ_h exp(w · f(h)) - w · f(true h)) + |w|² / 2

    The detector makes more mistakes in a real venue than in the simulator that it was trained on.
    So the sample weights c give its mistakes the same total weight as its correct results.
    """
    sizes = [len(request.features) for request in requests]
    first_rows = np.cumsum([0, *sizes[:-1]])
    features = np.vstack([request.features for request in requests])
    true_rows = np.array([request.true_row for request in requests])
    detected = true_rows == 0
    sample_weights = np.where(detected, 1.0, detected.sum() / (~detected).sum())
    true_features = sample_weights @ features[first_rows + true_rows]

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        logits = features @ weights
        log_sums = np.logaddexp.reduceat(logits, first_rows)
        probabilities = np.exp(logits - np.repeat(log_sums, sizes))
        expected_features = (probabilities * np.repeat(sample_weights, sizes)) @ features
        loss = sample_weights @ log_sums + (weights / 2 - true_features) @ weights
        return loss, expected_features - true_features + weights

    return minimize(loss_and_gradient, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B").x
