"""The two leg networks and their model file. `leg_features` computes their inputs."""

from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import MODEL_DIR, load_model, save_model
from socialscene_core.perception.laser.leg_features import CLUSTER_FEATURES, PAIR_FEATURES, mirrored

_MODEL_KIND = "legs"

# The networks' names in a model file.
_CLUSTER_KEY = "blobs"
_PAIR_KEY = "pairs"


class PairClass(IntEnum):
    """What two clusters are. The values are the outputs of the pair network."""

    CLUTTER = 0  # At least one of them is not a leg.
    TWO_PEOPLE = 1
    ONE_PERSON = 2


class LegNetworks(NamedTuple):
    """`cluster` gives the logit that a cluster is a leg, and `pair` one for each `PairClass`."""

    cluster: MLP
    pair: MLP

    @classmethod
    def load(cls, path: Path) -> "LegNetworks":
        model = load_model(path, _MODEL_KIND)
        return cls(
            cluster=MLP.from_model(model, _CLUSTER_KEY, CLUSTER_FEATURES),
            pair=MLP.from_model(model, _PAIR_KEY, PAIR_FEATURES),
        )

    def save(self, path: Path) -> None:
        cluster_arrays = self.cluster.to_arrays(_CLUSTER_KEY, CLUSTER_FEATURES)
        pair_arrays = self.pair.to_arrays(_PAIR_KEY, PAIR_FEATURES)
        save_model(path, _MODEL_KIND, cluster_arrays | pair_arrays)


@cache
def shipped_networks() -> LegNetworks:
    return LegNetworks.load(MODEL_DIR / "legs.npz")


def classify_clusters(cluster_network: MLP, features: Floats) -> Floats:
    """The logit that each cluster is a leg.

    It is the mean over the cluster and its mirror image, so a laser may be mounted upside down.
    """
    logits = cluster_network(np.concatenate([features, mirrored(features)]))[:, 0].astype(float)
    return (logits[: len(features)] + logits[len(features) :]) / 2
