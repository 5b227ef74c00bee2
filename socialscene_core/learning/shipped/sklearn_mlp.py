"""Fits the small networks that the stages run."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from socialscene_core.common.mlp import MLP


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
    """A classifier with one logit for two classes, or one for each of more.

    The last third of the epochs take smaller steps, so that the result depends less on the seed.
    """
    scaler = StandardScaler().fit(features)
    scaled = scaler.transform(features).astype(np.float32)
    network = MLPClassifier(
        hidden,
        alpha=penalty,
        batch_size=min(batch, len(scaled)),
        n_iter_no_change=epochs,
        random_state=seed,
        warm_start=True,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for rate, share in ((3e-3, 2 / 3), (3e-4, 1 / 3)):
            network.set_params(learning_rate_init=rate, max_iter=max(1, round(epochs * share)))
            network.fit(scaled, labels)
    weights, biases = list(network.coefs_), list(network.intercepts_)
    weights[0] = weights[0] / scaler.scale_[:, None]
    biases[0] = biases[0] - scaler.mean_ @ weights[0]
    layers = zip(weights, biases, strict=True)
    return MLP(tuple((w.astype(np.float32), b.astype(np.float32)) for w, b in layers))
