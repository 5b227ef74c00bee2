"""Trains the shipped person network for lasers, on simulated scenes and leg_tracker's scans."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Ints, direction
from socialscene_core.common.mlp import Weights
from socialscene_core.common.named_arrays import NamedArrays, concatenate
from socialscene_core.common.parallel import parallel_map
from socialscene_core.learning.shipped.data.laser import recordings
from socialscene_core.learning.shipped.data.laser.buildings import Building
from socialscene_core.learning.shipped.data.laser.scenes import (
    BACKGROUND,
    UNLABELED,
    LabeledScene,
    simulate_scene,
)
from socialscene_core.perception.laser.features import cluster_features
from socialscene_core.perception.laser.network import (
    AXIS,
    LOGITS,
    OFFSET,
    OFFSET_UNIT,
    Output,
    save_network,
)


@dataclass(frozen=True)
class _Parameters:
    shards: int = 17  # Each is made by one process, from a seed of its own.
    seating_shards: int = 2  # The last ones, whose rooms have been set out with chairs.
    buildings_per_shard: int = 2500
    scenes_per_building: int = 6
    recorded_scenes_per_shard: int = 1500
    label_offsets: tuple[float, ...] = (-0.8, -0.4, 0.0, 0.4, 0.8)  # In a cluster's half angles.
    max_offset: float = 0.8  # m. A cluster further from the person's center is of mixed pixels.


_PARAMS = _Parameters()


@dataclass
class Examples(NamedArrays):
    """A row for each cluster whose label is known."""

    features: NDArray[np.float16]
    targets: Weights  # By `Output`, with 0 or 1 for a logit. NaN where there is nothing to learn.


def rebuild(path: Path, seed: int, data: Path | None = None) -> None:
    """`data` is the folder that holds `laser/leg_tracker`. Without it, all scenes are simulated."""
    from socialscene_core.learning.shipped.legs_fit import fit  # Only this needs PyTorch.

    recorded = recordings.read_training_scans(data / "laser" / "leg_tracker") if data else []
    jobs = [(recorded, seed, shard) for shard in range(_PARAMS.shards)]
    examples = concatenate(*parallel_map(make_shard, jobs))
    save_network(fit(examples.features, examples.targets, seed), path, seed)


def make_shard(recorded: list[recordings.LabeledScans], seed: int, shard: int) -> Examples:
    has_seating = shard >= _PARAMS.shards - _PARAMS.seating_shards
    rng = np.random.default_rng([seed, shard])
    return make_examples(_training_scenes(recorded, has_seating, rng))


def make_examples(scenes: Iterable[LabeledScene]) -> Examples:
    return concatenate(
        *(_examples(scene) for scene in scenes if len(scene.window.now.scan.clusters))
    )


def _training_scenes(
    recorded: list[recordings.LabeledScans], has_seating: bool, rng: np.random.Generator
) -> Iterator[LabeledScene]:
    legs = recordings.recorded_legs(recorded)
    clutter = recordings.recorded_clutter(recorded, rng)
    for _ in range(_PARAMS.buildings_per_shard):
        building = Building(rng, clutter, has_seating)
        for _ in range(_PARAMS.scenes_per_building):
            yield simulate_scene(building, rng, legs)
    if recorded:
        yield from islice(
            recordings.recorded_scenes(recorded, rng), _PARAMS.recorded_scenes_per_shard
        )


def _examples(scene: LabeledScene) -> Examples:
    centers = scene.window.now.scan.clusters.center
    features, mirrored = cluster_features(scene.window)
    labels = _cluster_labels(scene)
    rows = (labels >= 0).nonzero()[0]
    to_cluster_frame = direction(centers[rows]).conj()
    offsets = (scene.positions[labels[rows]] - centers[rows]) * to_cluster_frame
    axes = scene.axes[labels[rows]] * to_cluster_frame**2

    left = np.where(mirrored[rows], -1, 1)
    targets = np.full((len(centers), len(Output)), np.nan, np.float32)
    targets[:, LOGITS] = 0
    standing_kind = np.where(scene.has_moved[labels[rows]], Output.MOVED_LOGIT, Output.STILL_LOGIT)
    targets[rows, np.where(axes == 0, Output.WALKING_LOGIT, standing_kind)] = 1
    targets[rows, OFFSET] = np.column_stack([offsets.real, left * offsets.imag]) / OFFSET_UNIT
    targets[rows, AXIS] = np.column_stack([axes.real, left * axes.imag])
    labels[rows[np.abs(offsets) > _PARAMS.max_offset]] = UNLABELED
    return Examples(features.astype(np.float16), targets)[labels != UNLABELED]


def _cluster_labels(scene: LabeledScene) -> Ints:
    """A cluster is a person's if most of its beams are, and background if all are."""
    scan = scene.window.now.scan
    clusters = scan.clusters
    spread = clusters.half_angle[:, None] * _PARAMS.label_offsets
    beams = scan.beams_at(clusters.bearing[:, None] + spread)
    labels = np.sort(scene.labels.take(beams, mode="clip"), axis=1)
    median = labels[:, len(_PARAMS.label_offsets) // 2]
    is_mixed = (median == BACKGROUND) & (labels[:, -1] >= 0)
    return np.where(is_mixed, UNLABELED, median)
