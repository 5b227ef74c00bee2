"""The person network: for each cluster of a scan, whether it is part of a person, and where."""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from socialscene_core.common.geometry import Points, direction
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import MODEL_DIR, load_model, save_model
from socialscene_core.perception.laser.features import FEATURES, ClusterFeatures
from socialscene_core.perception.laser.votes import Votes

_MODEL_KIND = "legs"
_NETWORK_NAME = "person"

OFFSET_UNIT = 0.1  # m, of the outputs about position.
LOG_STDDEV_BOUNDS = (-1.5, 1.5)


class Output(IntEnum):
    """The network's outputs, in the cluster's own frame."""

    # The log odds of three kinds of person, each against no person.
    WALKING_LOGIT = 0
    MOVED_LOGIT = 1  # Someone who stands, and was elsewhere in an earlier scan.
    STILL_LOGIT = 2
    RADIAL_OFFSET = 3  # From the cluster's center to the person's.
    LATERAL_OFFSET = 4
    AXIS_COS = 5  # The expected cos(2 yaw) of someone who stands. A walker's is 0.
    AXIS_SIN = 6
    LOG_STDDEV = 7  # Of each coordinate of the offset.


LOGITS = slice(Output.WALKING_LOGIT, Output.STILL_LOGIT + 1)
OFFSET = slice(Output.RADIAL_OFFSET, Output.LATERAL_OFFSET + 1)
AXIS = slice(Output.AXIS_COS, Output.AXIS_SIN + 1)


def vote(network: MLP, centers: Points, features: ClusterFeatures) -> Votes:
    outputs = network(features.values).T.astype(float)
    left = np.where(features.mirrored, -1j, 1j)
    beam = direction(centers)
    offset = outputs[Output.RADIAL_OFFSET] + left * outputs[Output.LATERAL_OFFSET]
    return Votes(
        logit=np.logaddexp.reduce(outputs[LOGITS]),
        position=centers + OFFSET_UNIT * offset * beam,
        stddev=OFFSET_UNIT * np.exp(outputs[Output.LOG_STDDEV].clip(*LOG_STDDEV_BOUNDS)),
        axis=(outputs[Output.AXIS_COS] + left * outputs[Output.AXIS_SIN]) * beam**2,
    )


def load_network(path: Path) -> MLP:
    return MLP.from_model(load_model(path, _MODEL_KIND), _NETWORK_NAME, FEATURES)


def save_network(network: MLP, path: Path, seed: int) -> None:
    save_model(path, _MODEL_KIND, {**network.to_arrays(_NETWORK_NAME, FEATURES), "seed": seed})


@cache
def shipped_network() -> MLP:
    return load_network(MODEL_DIR / "legs.npz")
