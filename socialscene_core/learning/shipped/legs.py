"""Fits the shipped leg detector, on simulated encounters and on leg_tracker's recordings."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.model_io import save_model
from socialscene_core.learning.shipped.data import real_legs
from socialscene_core.learning.shipped.data.buildings import Building
from socialscene_core.learning.shipped.data.simulated_legs import LabelledScan, add_people, drive
from socialscene_core.learning.shipped.sklearn_mlp import fit_mlp
from socialscene_core.perception.laser import leg_features
from socialscene_core.perception.laser.scan_matching import ScanMatcher
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings

_REACH = 12.0
_BUILDINGS, _DRIVES_IN_A_BUILDING = 4000, 4
_REAL_ROOM_SCENES, _REAL_WALKER_PASSES = 7000, 4
_WITHOUT_A_PAST = 0.5  # the share of scenes that are also learned as a first scan


class Example(NamedTuple):
    """The blobs of one scan. `owners` are the numbers of their people, and -1 for clutter."""

    outline: SegmentedScan
    features: Floats
    owners: Ints


def rebuild(path: Path, seed: int, data: Path) -> None:
    """`data` is the folder that holds `laser/leg_tracker`."""
    rng = np.random.default_rng(seed)
    fit(path, list(examples(_scenes(data / "laser" / "leg_tracker", rng), rng)), seed)


def _scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[LabelledScan]]:
    for views in islice(real_legs.empty_scenes(folder, rng), _REAL_ROOM_SCENES):
        yield add_people(views, rng)
    for _ in range(_REAL_WALKER_PASSES):
        yield from real_legs.walker_scenes(folder, rng)
    for _ in range(_BUILDINGS):
        building = Building(rng)
        for _ in range(_DRIVES_IN_A_BUILDING):
            yield add_people(drive(building, rng), rng)


def examples(scenes: Iterable[list[LabelledScan]], rng: np.random.Generator) -> Iterator[Example]:
    """The last scan of each scene, as the detector would see it."""
    for scene in scenes:
        outlines = [SegmentedScan(sighting.scan, _REACH) for sighting in scene]
        last, owners = outlines[-1], _owners(outlines[-1], scene[-1])
        for past in [outlines] + [[last]] * (rng.random() < _WITHOUT_A_PAST):
            hindsight = ScanMatcher()
            earlier = [hindsight.update(outline, "") for outline in past][-1]
            if len(owners):
                features = leg_features.blob_features(last, earlier)
                yield Example(last, features.astype(np.float32), owners)


def _owners(outline: SegmentedScan, sighting: LabelledScan) -> Ints:
    """Each blob's owner, by a vote of three beams: the middle one may pass between two legs."""
    scan, angles = sighting.scan, bearings(np.array([outline.first, outline.centres, outline.last]))
    beams = np.rint((angles - scan.angle_min) / scan.angle_increment).astype(int)
    return np.sort(sighting.owners.take(beams, mode="wrap"), axis=0)[1]


def fit(path: Path, scans: list[Example], seed: int) -> None:
    features = np.concatenate([scan.features for scan in scans])
    owners = np.concatenate([scan.owners for scan in scans])
    known = owners != real_legs.UNLABELLED
    blobs = fit_mlp(features[known], owners[known] >= 0, (96, 48), seed, epochs=18, penalty=0.01)
    rows, pairings = [], []
    for outline, features, owners in scans:
        logits = leg_features.leg_logits(blobs, features)
        i, j = leg_features.nearby_pairs(outline, logits)
        least = np.minimum(owners[i], owners[j])
        known = least != real_legs.UNLABELLED
        people = np.where(
            owners[i] == owners[j], leg_features.PairClass.PERSON, leg_features.PairClass.STRANGERS
        )
        rows.append(leg_features.pair_features(outline, features, logits, i[known], j[known]))
        pairings.append(np.where(least < 0, leg_features.PairClass.CLUTTER, people)[known])
    pairs = fit_mlp(np.concatenate(rows), np.concatenate(pairings), (32, 16), seed)
    save_model(path, leg_features.MODEL_KIND, blobs.arrays("blobs") | pairs.arrays("pairs"))
