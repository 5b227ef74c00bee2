"""Trains a network from given weights, which scikit-learn has no public way to do."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.mlp import MLP, Weights
from socialscene_core.groups.learned.detector import logistic

_MOMENTUM, _SMOOTHING = 0.9, 0.99  # Adam's two decay rates.
_SAMPLE = 50_000  # Rows from which the features' means and scales are taken.
_LEAST_SCALE = 0.15  # A feature that hardly varies in the new data must not be magnified.


def random_mlp(features: Weights, hidden: tuple[int, ...], rng: np.random.Generator) -> MLP:
    """Random weights, of a size that suits `features`."""
    sizes = (features.shape[1], *hidden, 1)
    weights = [rng.normal(0, a**-0.5, (a, b)).astype(np.float32) for a, b in pairwise(sizes)]
    biases = [np.zeros(size, np.float32) for size in sizes[1:]]
    mean, scale = _standard(features)
    weights[0] /= scale[:, None]
    biases[0] -= mean @ weights[0]
    return MLP(tuple(zip(weights, biases, strict=True)))


def train_mlp(
    network: MLP,
    features: Weights,
    targets: NDArray[Any],
    rng: np.random.Generator,
    *,
    steps: int,
    rate: float,
    batch: int = 256,
) -> MLP:
    """Adam on the log loss of one logit, with a step that falls to zero.

    Features beyond those that `network` takes start with no weight. `targets` are chances.
    """
    mean, scale = _standard(features)
    values = [array.copy() for layer in network.layers for array in layer]
    first = np.pad(values[0], ((0, len(mean) - len(values[0])), (0, 0)))
    values[:2] = first * scale[:, None], values[1] + mean @ first
    moments = [np.zeros((2, *value.shape), np.float32) for value in values]
    for step in range(steps):
        rows = rng.integers(len(features), size=batch)
        gradients = _gradients(values, (features[rows] - mean) / scale, targets[rows])
        size = rate * (1 - step / steps)
        for value, gradient, (drift, spread) in zip(values, gradients, moments, strict=True):
            drift += (1 - _MOMENTUM) * (gradient - drift)
            spread += (1 - _SMOOTHING) * (gradient**2 - spread)
            value -= size * drift / (np.sqrt(spread) + 1e-5)
    values[0] /= scale[:, None]
    values[1] -= mean @ values[0]
    return MLP(tuple(zip(values[::2], values[1::2], strict=True)))


def _standard(features: Weights) -> tuple[Weights, Weights]:
    sample = features[:: 1 + len(features) // _SAMPLE]
    return sample.mean(axis=0), np.maximum(sample.std(axis=0), _LEAST_SCALE)


def _gradients(values: list[Weights], features: Weights, targets: Weights) -> list[Weights]:
    """Of the mean log loss, for weights and biases in turn, by back-propagation."""
    inputs = [features]
    for weights, biases in zip(values[:-2:2], values[1:-2:2], strict=True):
        inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
    errors = logistic(inputs[-1] @ values[-2] + values[-1]) - targets[:, None]
    errors = (errors / len(targets)).astype(np.float32)
    gradients: list[NDArray[Any]] = []
    for weights, seen in zip(values[-2::-2], inputs[::-1], strict=True):
        gradients += [errors.sum(axis=0), seen.T @ errors]
        if seen is not features:
            errors = (errors @ weights.T) * (seen > 0)
    return gradients[::-1]
