"""Trains an `MLP` as a classifier, from random weights or from those of a trained network.

A network with one output gives the logit of the second of two classes. A network with more outputs
gives a logit for each class. scikit-learn has no public way to start from given weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from socialscene_core.common.mlp import MLP, Weights
from socialscene_core.common.sigmoid import sigmoid

Layer = tuple[Weights, Weights]  # (inputs, outputs) weights, and (outputs,) biases.


@dataclass(frozen=True)
class _Parameters:
    beta1: float = 0.9  # Adam's decay of the mean gradient, per step.
    beta2: float = 0.99  # Adam's decay of the mean squared gradient, per step.
    epsilon: float = 1e-5  # Adam adds this to the root mean square gradient before dividing.
    fit_rate: float = 2e-3  # The initial learning rate of `fit_mlp`.
    max_sample_rows: int = 50_000  # Rows from which the features' means and scales are computed.
    min_scale: float = 0.15  # A feature that hardly varies in new data must not be magnified.


_PARAMS = _Parameters()


def fit_mlp(
    features: NDArray[Any],
    labels: NDArray[Any],
    hidden: tuple[int, ...],
    seed: int,
    *,
    epochs: int = 30,
    batch: int = 512,
    penalty: float = 1e-4,
) -> MLP:
    """A new classifier of (n, inputs) features into the classes of (n,) labels, in sorted order.

    `hidden` gives the sizes of the hidden layers. `penalty` is the L2 penalty on the weights,
    relative to the summed log loss of one batch.
    """
    classes, class_indices = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"a classifier needs examples of two classes or more, not {len(classes)}")
    outputs = 1 if len(classes) == 2 else len(classes)
    targets = class_indices if outputs == 1 else np.eye(outputs, dtype=bool)[class_indices]

    # A new network is to use small features too, so `min_scale` must not apply to them.
    mean = features.mean(axis=0, dtype=float)
    scale = features.std(axis=0, dtype=float)
    scale[np.ptp(features, axis=0) == 0] = 1.0
    standardized = ((features - mean) / scale).astype(np.float32)

    rng = np.random.default_rng(seed)
    batch = min(batch, len(features))
    network = train_mlp(
        random_mlp(standardized, hidden, rng, outputs=outputs),
        standardized,
        targets,
        rng,
        steps=epochs * math.ceil(len(features) / batch),
        rate=_PARAMS.fit_rate,
        batch=batch,
        l2_penalty=penalty / batch,
    )
    return for_raw_features(network.layers, mean, scale)


def random_mlp(
    features: Weights, hidden: tuple[int, ...], rng: np.random.Generator, *, outputs: int = 1
) -> MLP:
    """An untrained network for (n, inputs) features.

    On standardized features, a layer's weights have a variance of 1 / (its number of inputs).
    """
    layers = []
    for fan_in, fan_out in pairwise((features.shape[1], *hidden, outputs)):
        weights = rng.normal(0, fan_in**-0.5, (fan_in, fan_out)).astype(np.float32)
        layers.append((weights, np.zeros(fan_out, np.float32)))
    return for_raw_features(layers, *mean_and_scale(features))


def train_mlp(
    network: MLP,
    features: Weights,
    targets: NDArray[Any],
    rng: np.random.Generator,
    *,
    steps: int,
    rate: float,
    batch: int = 256,
    l2_penalty: float = 0.0,
) -> MLP:
    """A copy of `network`, trained by Adam on the loss of `loss_gradients`.

    `targets` are probabilities: (n,) for one output, and otherwise (n, outputs). Each step draws
    `batch` random rows, and the learning rate falls linearly from `rate` to zero. `features` may
    have more columns than `network` has inputs; the extra ones start with zero weights.
    """
    mean, scale = mean_and_scale(features)
    layers = _for_standardized_features(network.layers, mean, scale)
    optimizer = _Adam(list(chain.from_iterable(layers)))
    for step in range(steps):
        rows = rng.integers(len(features), size=batch)
        standardized = (features[rows] - mean) / scale
        gradients = loss_gradients(layers, standardized, targets[rows], l2_penalty)
        optimizer.step(list(chain.from_iterable(gradients)), rate * (1 - step / steps))
    return for_raw_features(layers, mean, scale)


def loss_gradients(
    layers: Sequence[Layer], features: Weights, targets: NDArray[Any], l2_penalty: float = 0.0
) -> list[Layer]:
    """For each layer, the gradients of  mean log loss + l2_penalty / 2 * Σ weight².

    This is back-propagation. With x the input of a layer, and δ the gradient at its output:

        δ = (probabilities - targets) / n            in the last layer
        ∂W = xᵀ δ + l2_penalty * W,   ∂b = Σ δ
        δ of the layer before = δ Wᵀ where x > 0, and 0 elsewhere
    """
    inputs = [features]
    for weights, biases in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
    weights, biases = layers[-1]
    logits = inputs[-1] @ weights + biases
    errors = _probabilities(logits) - targets.reshape(logits.shape)
    delta = (errors / len(targets)).astype(np.float32)

    gradients = []
    for depth in reversed(range(len(layers))):
        weights, _ = layers[depth]
        weight_gradient = inputs[depth].T @ delta + l2_penalty * weights
        gradients.append((weight_gradient, delta.sum(axis=0)))
        if depth > 0:
            delta = (delta @ weights.T) * (inputs[depth] > 0)
    return gradients[::-1]


def _probabilities(logits: Weights) -> NDArray[Any]:
    if logits.shape[1] > 1:
        return softmax(logits, axis=1)
    return sigmoid(logits)


class _Adam:
    """The Adam optimizer, without bias correction. It changes `parameters` in place."""

    def __init__(self, parameters: list[Weights]) -> None:
        self._parameters = parameters
        self._means = [np.zeros(array.shape, np.float32) for array in parameters]
        self._mean_squares = [np.zeros(array.shape, np.float32) for array in parameters]

    def step(self, gradients: list[Weights], learning_rate: float) -> None:
        for parameter, gradient, mean, mean_square in zip(
            self._parameters, gradients, self._means, self._mean_squares, strict=True
        ):
            mean += (1 - _PARAMS.beta1) * (gradient - mean)
            mean_square += (1 - _PARAMS.beta2) * (gradient**2 - mean_square)
            parameter -= learning_rate * mean / (np.sqrt(mean_square) + _PARAMS.epsilon)


def mean_and_scale(features: NDArray[Any]) -> tuple[Weights, Weights]:
    """For each column, what standardizes it as (feature - mean) / scale."""
    sample = features[:: 1 + len(features) // _PARAMS.max_sample_rows].astype(np.float32)
    return sample.mean(axis=0), np.maximum(sample.std(axis=0), _PARAMS.min_scale)


def _for_standardized_features(
    layers: Sequence[Layer], mean: Weights, scale: Weights
) -> list[Layer]:
    """A copy of `layers` that gives the same outputs for standardized features."""
    first_weights, first_biases = layers[0]
    extra_inputs = len(mean) - len(first_weights)
    first_weights = np.pad(first_weights, ((0, extra_inputs), (0, 0)))
    first_layer = (first_weights * scale[:, None], first_biases + mean @ first_weights)
    return [first_layer, *((weights.copy(), biases.copy()) for weights, biases in layers[1:])]


def for_raw_features(layers: Sequence[Layer], mean: NDArray[Any], scale: NDArray[Any]) -> MLP:
    """The network that standardizes its features and then applies `layers`."""
    weights, biases = layers[0]
    raw_weights = (weights / scale[:, None]).astype(weights.dtype)
    raw_biases = (biases - mean @ raw_weights).astype(biases.dtype)
    return MLP(((raw_weights, raw_biases), *layers[1:]))
