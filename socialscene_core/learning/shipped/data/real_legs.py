"""Training scenes from the BSD-licensed recordings of Leigh et al.'s leg_tracker."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from socialscene_core.common.geometry import Ints
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.messages.sensors import read_scan
from socialscene_core.learning.shipped.data.simulated_legs import (
    BACKGROUND,
    UNLABELED,
    BackgroundScan,
    LabeledScan,
)
from socialscene_core.perception.laser.scan_matching import ScanMatcher
from socialscene_core.perception.laser.segmentation import NO_RETURN, SegmentedScan
from socialscene_core.scene import Scan


@dataclass(frozen=True)
class _Parameters:
    scans_per_scene: int = 5
    # Augmentation. One of each tuple's values is drawn, or a value between its two bounds.
    time_directions: tuple[int, ...] = (1, 1, -1)  # -1 plays the empty room backwards.
    beam_strides: tuple[int, ...] = (1, 1, 1, 2, 3)  # Above 1, it imitates a coarser laser.
    room_scales: tuple[float, float] = (0.8, 1.3)  # Multiplies the ranges of the empty room.
    walker_scales: tuple[float, float] = (0.85, 1.2)  # Multiplies the ranges with walkers.
    # Background subtraction.
    same_range: float = 0.1  # m. Ranges of a beam that differ by less are of the same surface.
    reference_scans: int = 30  # Spread over a recording, to count how often a range occurs.
    max_person_frequency: float = 0.1  # A range that occurs in more of them is not a person.
    background_window: int = 5  # beams, over which the nearest background is taken.
    min_foreground_distance: float = 0.3  # m, from a person to that background.


_PARAMS = _Parameters()


class WalkerRecording(NamedTuple):
    """A bag in which people walk in front of a fixed laser."""

    file_name: str
    topic: str
    training_fraction: float = 1.0  # From its start. The rest is held out for scoring.
    max_range: float = 8.0  # m. Within this, only people move.


PERSON = 0  # The label of all walkers, since background subtraction does not tell them apart.
TRAINING_FRACTION = 0.5  # Of `EMPTY_ROOM` and of `OPEN_FLOOR`.

EMPTY_ROOM = "negative_2.bag"
EMPTY_ROOM_TOPICS = ("/left_scan", "/rear_scan", "/right_scan")
OPEN_FLOOR = WalkerRecording(
    "demo_stationary_simple_environment.bag", "/scan", TRAINING_FRACTION, max_range=4.0
)
_WALKER_RECORDINGS = (
    OPEN_FLOOR,
    WalkerRecording("positive_1.bag", "/right_scan"),
    WalkerRecording("positive_2.bag", "/right_scan"),
    WalkerRecording("positive_3.bag", "/right_scan"),
    WalkerRecording("positive_6.bag", "/rear_scan"),
)


def read_scans(path: Path, topic: str) -> list[Scan]:
    with open_bag(path) as bag:
        return [read_scan(entry.message) for entry in bag.read([topic])]


def empty_scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[BackgroundScan]]:
    """An endless series of short, augmented parts of a drive through a room with nobody in it."""
    lasers = [read_scans(folder / EMPTY_ROOM, topic) for topic in EMPTY_ROOM_TOPICS]
    while True:
        scans = lasers[rng.integers(len(lasers))]
        start = rng.integers(int(TRAINING_FRACTION * len(scans)) - _PARAMS.scans_per_scene)
        time_direction = rng.choice(_PARAMS.time_directions)
        beams = _random_beams(rng)
        scale = rng.uniform(*_PARAMS.room_scales)
        matcher = ScanMatcher()
        scene = []
        for recorded in scans[start : start + _PARAMS.scans_per_scene][::time_direction]:
            scan = replace(_augment(recorded, beams, scale), t=time_direction * recorded.t)
            match = matcher.update(SegmentedScan(scan, max_range=0.0), frame_id="")
            scene.append(BackgroundScan(scan, match.pose))
        yield scene


def walker_scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[LabeledScan]]:
    """An augmented scene for each scan with walkers. Its labels are those of its last scan."""
    for recording in _WALKER_RECORDINGS:
        scans = read_scans(folder / recording.file_name, recording.topic)
        scans = scans[: int(recording.training_fraction * len(scans))]
        for end, labels in enumerate(label_walkers(scans, recording.max_range), start=1):
            beams = _random_beams(rng)
            scale = rng.uniform(*_PARAMS.walker_scales)
            recent = scans[max(end - _PARAMS.scans_per_scene, 0) : end]
            yield [LabeledScan(_augment(scan, beams, scale), labels[beams]) for scan in recent]


def label_walkers(scans: list[Scan], max_range: float) -> Ints:
    """(scans, beams) labels for a fixed laser: `PERSON`, `BACKGROUND` or `UNLABELED`.

    The background is each beam's median range. A person is well in front of the background of the
    beam and of its neighbors, within `max_range`, and at a range that the beam seldom measures.
    """
    ranges = np.array([np.where(scan.hits, scan.ranges, NO_RETURN) for scan in scans])
    background = np.median(ranges, axis=0)
    is_background = np.abs(ranges - background) < _PARAMS.same_range

    reference = ranges[:: len(scans) // _PARAMS.reference_scans]
    frequency = (np.abs(ranges[:, None] - reference) < _PARAMS.same_range).mean(axis=1)
    nearest_background = minimum_filter1d(background, _PARAMS.background_window)
    limit = np.minimum(nearest_background - _PARAMS.min_foreground_distance, max_range)
    is_person = (frequency < _PARAMS.max_person_frequency) & (ranges < limit)
    return np.select([is_person, is_background], [PERSON, BACKGROUND], UNLABELED)


def _random_beams(rng: np.random.Generator) -> slice:
    """All the beams, or those of a coarser laser."""
    stride = rng.choice(_PARAMS.beam_strides)
    return slice(rng.integers(stride), None, stride)


def _augment(scan: Scan, beams: slice, scale: float) -> Scan:
    """The scan with only these beams, and with its ranges multiplied by `scale`."""
    return replace(
        scan,
        angle_min=scan.angles[beams.start],
        angle_increment=scan.angle_increment * beams.step,
        range_max=scale * scan.range_max,
        ranges=np.where(scan.hits, scale * scan.ranges, np.inf)[beams],
    )
