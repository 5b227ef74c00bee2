"""Fine-tunes the shipped group model for a labelled venue.

The last round's network is trained further on the venue's pairs. It also gets location features,
which say where in the room each pair stands.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans

from socialscene_core.common.geometry import Points, as_points, as_xy
from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.errors import InputError
from socialscene_core.groups.detector import same_group
from socialscene_core.groups.learned.layout import as_rows
from socialscene_core.groups.learned.location_features import LocationFeatures
from socialscene_core.groups.learned.rounds import (
    LAST_ROUND,
    ROUND_FEATURES,
    FeatureExtractor,
    load_rounds,
    pair_probability,
)
from socialscene_core.groups.timing import TimedStage
from socialscene_core.io.tables.dataset import Dataset
from socialscene_core.learning.labelled import labelled_frames, labelled_group_of, subsample
from socialscene_core.learning.mlp import train_mlp


@dataclass(frozen=True)
class _Parameters:
    max_frames: int = 3000  # Labelled frames to train on.
    max_positions: int = 2000  # Positions from which k-means finds the spots.
    spot_count: int = 24  # The centers of the location features.
    min_spot_width: float = 0.8  # m
    spot_width_factor: float = 1.5  # The width, over the mean distance to the nearest spot.
    steps: int = 250
    learning_rate: float = 1.5e-3
    prior_weight: float = 0.1  # The weight of the shipped model's own probability in each target.


_PARAMS = _Parameters()


def finetune(datasets: Sequence[Dataset], seed: int) -> dict[str, Any]:
    """The arrays of a whole model. The data sets must share a TF frame, which the caller stores."""
    shipped = load_model(MODEL_DIR / "groups.npz", "learned")
    *earlier_rounds, last_round = load_rounds(shipped)
    extractor = FeatureExtractor(earlier_rounds)
    examples = list(labelled_frames(datasets, TimedStage(extractor.update, extractor.reset)))
    examples = subsample(examples, _PARAMS.max_frames)
    frames = [frame for _, (frame, _), _ in examples]
    if not any(frame.graph.edges.size for frame in frames):
        raise InputError(f"no labelled frame of {datasets[0].name} has two people near each other")
    location = _fit_location(np.concatenate([frame.people.position for frame in frames]), seed)

    rows = []
    targets = []
    for people, (frame, features), labels in examples:
        truth = same_group(labelled_group_of(people, labels), frame.graph.edges)
        target = truth + _PARAMS.prior_weight * (pair_probability(last_round, features) - truth)
        rows.append(as_rows(np.concatenate([features, location.extract(frame)])))
        targets.append(np.tile(target, 2))  # One for each end of a pair.
    network = train_mlp(
        last_round,
        np.concatenate(rows),
        np.concatenate(targets),
        np.random.default_rng(seed),
        steps=_PARAMS.steps,
        rate=_PARAMS.learning_rate,
    )
    names = ROUND_FEATURES[LAST_ROUND] + location.names
    return shipped | location.to_arrays() | network.to_arrays(LAST_ROUND, names)


def _fit_location(positions: Points, seed: int) -> LocationFeatures:
    """Spots at the k-means centers of the positions. They are wider where they are far apart."""
    centroid = positions.mean()
    xy = as_xy(np.array(subsample(list(positions - centroid), _PARAMS.max_positions)))
    initial_rows = np.random.default_rng(seed).permutation(len(xy))[: _PARAMS.spot_count]
    spots, mean_distance = kmeans(xy, xy[initial_rows])
    width = max(_PARAMS.min_spot_width, _PARAMS.spot_width_factor * mean_distance)
    return LocationFeatures(centroid + as_points(spots), width)
