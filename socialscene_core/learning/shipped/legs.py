"""Trains the shipped leg networks, on simulated scenes and on leg_tracker's recordings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.mlp import MLP
from socialscene_core.learning.mlp import fit_mlp
from socialscene_core.learning.shipped.data import real_legs
from socialscene_core.learning.shipped.data.buildings import Building
from socialscene_core.learning.shipped.data.simulated_legs import (
    UNLABELED,
    LabeledScan,
    add_people,
    simulate_drive,
)
from socialscene_core.perception.laser import leg_features
from socialscene_core.perception.laser.leg_networks import LegNetworks, PairClass, classify_clusters
from socialscene_core.perception.laser.scan_matching import ScanMatcher
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings


@dataclass(frozen=True)
class _Parameters:
    max_range: float = 12.0  # m. Clusters further away are not trained on.
    buildings: int = 4000
    drives_per_building: int = 4
    real_room_scenes: int = 7000  # Recorded in an empty room, with simulated people added.
    real_walker_passes: int = 4  # Over the recordings of walkers, each augmented differently.
    first_scan_probability: float = 0.5  # That a scene is also used without its earlier scans.
    cluster_layers: tuple[int, ...] = (96, 48)  # hidden units
    cluster_epochs: int = 18
    cluster_l2_penalty: float = 0.01
    pair_layers: tuple[int, ...] = (32, 16)  # hidden units


_PARAMS = _Parameters()


class LegExample(NamedTuple):
    """One training scan."""

    scan: SegmentedScan
    features: Floats  # A row of `CLUSTER_FEATURES` for each cluster.
    labels: Ints  # For each cluster, as `LabeledScan` has them for each beam.


def rebuild(path: Path, seed: int, data: Path) -> None:
    """`data` is the folder that holds `laser/leg_tracker`."""
    rng = np.random.default_rng(seed)
    scenes = _training_scenes(data / "laser" / "leg_tracker", rng)
    examples = list(make_examples(scenes, rng))
    fit(examples, seed).save(path)


def make_examples(
    scenes: Iterable[list[LabeledScan]], rng: np.random.Generator
) -> Iterator[LegExample]:
    """The last scan of each scene, with the features that the detector would compute."""
    for scene in scenes:
        scans = [SegmentedScan(labeled.scan, _PARAMS.max_range) for labeled in scene]
        last_scan = scans[-1]
        labels = _cluster_labels(last_scan, scene[-1])
        histories = [scans]
        if rng.random() < _PARAMS.first_scan_probability:
            histories.append([last_scan])
        if not len(labels):
            continue
        for history in histories:
            matcher = ScanMatcher()
            matches = [matcher.update(scan, frame_id="") for scan in history]
            features = leg_features.cluster_features(last_scan, matches[-1])
            yield LegExample(last_scan, features.astype(np.float32), labels)


def fit(examples: list[LegExample], seed: int) -> LegNetworks:
    """The pair network reads the cluster network's logits, so it is trained second."""
    cluster_network = _fit_cluster_network(examples, seed)
    return LegNetworks(cluster_network, _fit_pair_network(examples, cluster_network, seed))


def _training_scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[LabeledScan]]:
    for scans in islice(real_legs.empty_scenes(folder, rng), _PARAMS.real_room_scenes):
        yield add_people(scans, rng)
    for _ in range(_PARAMS.real_walker_passes):
        yield from real_legs.walker_scenes(folder, rng)
    for _ in range(_PARAMS.buildings):
        building = Building(rng)
        for _ in range(_PARAMS.drives_per_building):
            yield add_people(simulate_drive(building, rng), rng)


def _cluster_labels(segmented: SegmentedScan, labeled: LabeledScan) -> Ints:
    """The median label of three beams of each cluster, as the middle one may pass between legs."""
    clusters = segmented.clusters
    angles = bearings(np.array([clusters.first_point, clusters.center, clusters.last_point]))
    beams = np.rint((angles - labeled.scan.angle_min) / labeled.scan.angle_increment).astype(int)
    _, median, _ = np.sort(labeled.labels.take(beams, mode="wrap"), axis=0)
    return median


def _fit_cluster_network(examples: list[LegExample], seed: int) -> MLP:
    features = np.concatenate([example.features for example in examples])
    labels = np.concatenate([example.labels for example in examples])
    known = labels != UNLABELED
    is_leg = labels[known] >= 0
    return fit_mlp(
        features[known],
        is_leg,
        _PARAMS.cluster_layers,
        seed,
        epochs=_PARAMS.cluster_epochs,
        penalty=_PARAMS.cluster_l2_penalty,
    )


def _fit_pair_network(examples: list[LegExample], cluster_network: MLP, seed: int) -> MLP:
    inputs = []
    classes = []
    for scan, features, labels in examples:
        leg_logits = classify_clusters(cluster_network, features)
        near, far = leg_features.candidate_pairs(scan, leg_logits)
        known = (labels[near] != UNLABELED) & (labels[far] != UNLABELED)
        near = near[known]
        far = far[known]
        inputs.append(leg_features.pair_features(scan, features, leg_logits, near, far))
        both_legs = (labels[near] >= 0) & (labels[far] >= 0)
        people = np.where(labels[near] == labels[far], PairClass.ONE_PERSON, PairClass.TWO_PEOPLE)
        classes.append(np.where(both_legs, people, PairClass.CLUTTER))
    return fit_mlp(np.concatenate(inputs), np.concatenate(classes), _PARAMS.pair_layers, seed)
