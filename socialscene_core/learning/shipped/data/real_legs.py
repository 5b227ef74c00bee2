"""Training scenes from the BSD-licensed recordings of Leigh et al.'s leg_tracker."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import minimum_filter1d

from socialscene_core.common.geometry import Ints, Pose
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.messages.sensors import read_scan
from socialscene_core.learning.shipped.data.simulated_legs import LabelledScan, View
from socialscene_core.perception.laser.scan_matching import ScanMatcher
from socialscene_core.perception.laser.segmentation import NO_RETURN, SegmentedScan
from socialscene_core.scene import Scan

UNLABELLED = -2
EMPTY_ROOM, EMPTY_ROOM_TOPICS = "negative_2.bag", ("/left_scan", "/rear_scan", "/right_scan")
OPEN_FLOOR = "demo_stationary_simple_environment.bag", "/scan"
OPEN_FLOOR_REACH = 4.0
FITTED_SHARE = 0.5  # of each of these two bags, from its start; the rest is left for scoring

_SCANS_IN_A_SCENE = 5
# The bag, its topic, the share that is fitted on, and the range within which only people move.
_WALKS = (
    (*OPEN_FLOOR, FITTED_SHARE, OPEN_FLOOR_REACH),
    *((f"positive_{number}.bag", "/right_scan", 1.0, 8.0) for number in (1, 2, 3)),
    ("positive_6.bag", "/rear_scan", 1.0, 8.0),
)


def read_scans(path: Path, topic: str) -> list[Scan]:
    with open_bag(path) as bag:
        return [read_scan(entry.message) for entry in bag.read([topic])]


def empty_scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[View]]:
    """Endless moments of a drive through a room with nobody in it, varied at random."""
    lasers = [read_scans(folder / EMPTY_ROOM, topic) for topic in EMPTY_ROOM_TOPICS]
    while True:
        scans = lasers[rng.integers(len(lasers))]
        start = rng.integers(int(FITTED_SHARE * len(scans)) - _SCANS_IN_A_SCENE)
        scans, pace = scans[start : start + _SCANS_IN_A_SCENE], rng.choice([1, 1, -1])
        beams, scale = _any_beams(rng), rng.uniform(0.8, 1.3)
        hindsight, views = ScanMatcher(), []
        for recorded in scans[::pace]:
            scan = replace(_varied(recorded, beams, scale), t=pace * recorded.t)
            turn, shift = hindsight.update(SegmentedScan(scan, reach=0.0), "").placement
            views.append(View(scan, Pose(shift.real, shift.imag, turn)))
        yield views


def walker_scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[LabelledScan]]:
    """Each moment of the recordings in which people walk before a fixed laser."""
    for name, topic, share, reach in _WALKS:
        scans = read_scans(folder / name, topic)
        scans = scans[: int(share * len(scans))]
        for end, owners in enumerate(label_walkers(scans, reach), start=1):
            beams, scale = _any_beams(rng), rng.uniform(0.85, 1.2)
            recent = scans[max(end - _SCANS_IN_A_SCENE, 0) : end]
            yield [LabelledScan(_varied(scan, beams, scale), owners[beams]) for scan in recent]


def label_walkers(scans: list[Scan], reach: float) -> Ints:
    """For each beam of each scan of a fixed laser: 0 on a person, -1 on the room, or UNLABELLED.

    A person is what stands well before the usual range of its beam and of the beams beside it,
    within `reach`, at a spot that is seldom taken.
    """
    ranges = np.array([np.where(scan.hits, scan.ranges, NO_RETURN) for scan in scans])
    usual = np.median(ranges, axis=0)
    fleeting = (np.abs(ranges[:, None] - ranges[:: len(scans) // 30]) < 0.1).mean(axis=1) < 0.1
    person = fleeting & (ranges < np.minimum(minimum_filter1d(usual, 5) - 0.3, reach))
    return np.select([person, np.abs(ranges - usual) < 0.1], [0, -1], UNLABELLED)


def _any_beams(rng: np.random.Generator) -> slice:
    """All the beams, or those of a coarser laser."""
    stride = rng.choice([1, 1, 1, 2, 3])
    return slice(rng.integers(stride), None, stride)


def _varied(scan: Scan, beams: slice, scale: float) -> Scan:
    first, step = scan.angles[beams.start], scan.angle_increment * beams.step
    ranges = np.where(scan.hits, scale * scan.ranges, np.inf)[beams]
    return replace(
        scan, angle_min=first, angle_increment=step, range_max=scale * scan.range_max, ranges=ranges
    )
