"""A small multilayer perceptron with ReLU activations, run in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.model_io import ModelFile

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class MLP:
    """Layers of (weights, biases), with the scaling of the inputs folded into the first."""

    layers: tuple[tuple[Weights, Weights], ...]

    def __call__(self, features: NDArray[Any]) -> Weights:
        """The (n, outputs) logits of (n, inputs) features."""
        x = features.astype(np.float32, copy=False)
        for weights, biases in self.layers[:-1]:
            x = x @ weights
            x += biases
            np.maximum(x, 0, out=x)
        weights, biases = self.layers[-1]
        return x @ weights + biases

    def to_arrays(self, name: str, features: Sequence[str]) -> dict[str, NDArray[Any]]:
        """What `save_model` stores for a network called `name`, whose inputs are `features`."""
        arrays: dict[str, NDArray[Any]] = {f"{name}_features": np.array(features)}
        for depth, (weights, biases) in enumerate(self.layers):
            arrays[f"{name}_w{depth}"] = weights
            arrays[f"{name}_b{depth}"] = biases
        return arrays

    @classmethod
    def from_model(cls, model: ModelFile, name: str, features: Sequence[str]) -> "MLP":
        """The network called `name`, arranged to take `features` in that order.

        Its inputs are matched by name. A feature that the model does not read gets no weight.
        """
        columns = model.feature_columns(name, features)
        layers: list[tuple[Weights, Weights]] = []
        inputs = len(columns)
        while not layers or f"{name}_b{len(layers)}" in model:
            weights = model.array(f"{name}_w{len(layers)}", inputs, None)
            inputs = weights.shape[1]
            biases = model.array(f"{name}_b{len(layers)}", inputs)
            layers.append((weights.astype(np.float32), biases.astype(np.float32)))
        stored_weights, first_biases = layers[0]
        first_weights = np.zeros((len(features), len(first_biases)), np.float32)
        first_weights[columns] = stored_weights
        return cls(((first_weights, first_biases), *layers[1:]))
