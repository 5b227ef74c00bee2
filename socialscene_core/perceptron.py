"""A small ReLU network, run in NumPy. `learning.perceptrons` fits it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.model_files import ModelFile

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class Perceptron:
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

    def arrays(self, name: str) -> dict[str, Weights]:
        """What `save_model` stores for a network called `name`."""
        return {
            f"{name}_{part}{depth}": array
            for depth, layer in enumerate(self.layers)
            for part, array in zip("wb", layer, strict=True)
        }

    @classmethod
    def read(cls, model: ModelFile, name: str, inputs: int) -> "Perceptron":
        layers: list[tuple[Weights, Weights]] = []
        while not layers or f"{name}_b{len(layers)}" in model:
            weights = model.numbers(f"{name}_w{len(layers)}", inputs, None)
            inputs = weights.shape[1]
            biases = model.numbers(f"{name}_b{len(layers)}", inputs)
            layers.append((weights.astype(np.float32), biases.astype(np.float32)))
        return cls(tuple(layers))
