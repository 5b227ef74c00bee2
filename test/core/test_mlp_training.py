from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

from socialscene_core.learning.mlp import fit_mlp, loss_gradients, random_mlp, train_mlp


def loss(layers, features, targets, l2_penalty):
    x = features
    for weights, biases in layers[:-1]:
        x = np.maximum(x @ weights + biases, 0)
    logits = x @ layers[-1][0] + layers[-1][1]
    if targets.ndim == 1:
        log_loss = np.logaddexp(0, logits[:, 0]) - targets * logits[:, 0]
    else:
        log_loss = logsumexp(logits, axis=1) - (targets * logits).sum(axis=1)
    return log_loss.mean() + l2_penalty / 2 * sum((weights**2).sum() for weights, _ in layers)


@pytest.mark.parametrize("hidden", [(), (5, 4)])
@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("l2_penalty", [0.0, 0.3])
def test_gradients_agree_with_finite_differences(hidden, outputs, l2_penalty):
    rng = np.random.default_rng(0)
    sizes = pairwise((3, *hidden, outputs))
    layers = [(rng.normal(size=size), rng.normal(size=size[1])) for size in sizes]
    features = rng.normal(size=(20, 3))
    targets = rng.random(20) if outputs == 1 else rng.dirichlet(np.ones(outputs), 20)
    step = 1e-6
    gradients = loss_gradients(layers, features, targets, l2_penalty)
    for layer, layer_gradients in zip(layers, gradients, strict=True):
        for array, gradient in zip(layer, layer_gradients, strict=True):
            assert gradient.shape == array.shape
            for index in np.ndindex(array.shape):
                array[index] += step
                above = loss(layers, features, targets, l2_penalty)
                array[index] -= 2 * step
                below = loss(layers, features, targets, l2_penalty)
                array[index] += step
                assert gradient[index] == pytest.approx((above - below) / (2 * step), abs=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_fitting_recovers_known_probabilities_from_features_of_any_scale(classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 2))
    logits = np.column_stack([np.zeros(len(x)), 2 * np.abs(x[:, 0]) - 1.5, 2 * x[:, 1]])
    true = softmax(logits[:, :classes], axis=1)
    labels = 10 * (rng.random((len(x), 1)) > true.cumsum(axis=1)).sum(axis=1)
    constant = np.full(len(x), 0.1)
    features = np.column_stack([1e-3 * x[:, 0], 500 + 100 * x[:, 1], constant])
    fitted = fit_mlp(features, labels, (16,), seed=0, batch=64)(features)
    if classes == 2:
        assert np.abs(expit(fitted) - true[:, 1:]).mean() < 0.03
    else:
        assert np.abs(softmax(fitted, axis=1) - true).mean() < 0.03


def test_the_penalty_shrinks_the_weights():
    features = np.random.default_rng(0).normal(size=(500, 2))
    free, penalized = (
        fit_mlp(features, features[:, 0] > 0, (8,), seed=0, batch=16, penalty=penalty)
        for penalty in (0.0, 1.0)
    )
    assert np.linalg.norm(penalized.layers[1][0]) < 0.8 * np.linalg.norm(free.layers[1][0])


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="two classes"):
        fit_mlp(np.eye(3), np.zeros(3), (4,), seed=0)


def test_training_starts_from_the_given_network_and_leaves_it_unchanged():
    rng = np.random.default_rng(0)
    features = rng.normal(3, 2, (200, 4)).astype(np.float32)
    targets = features[:, 3] > 3
    network = random_mlp(features[:, :3], (6,), rng)
    before = network(features[:, :3])
    untrained = train_mlp(network, features, targets, rng, steps=0, rate=0.01)
    np.testing.assert_allclose(untrained(features), before, atol=1e-5)
    trained = train_mlp(network, features, targets, rng, steps=300, rate=0.01)
    assert ((trained(features)[:, 0] > 0) == targets).mean() > 0.95
    np.testing.assert_array_equal(network(features[:, :3]), before)
