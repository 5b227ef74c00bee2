"""Training scenes from the BSD-licensed recordings of Leigh et al.'s leg_tracker."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from socialscene_core.geometry import length, unit
from socialscene_core.messages.sensors import read_scan
from socialscene_core.perception.hindsight import Hindsight
from socialscene_core.perception.outline import Outline
from socialscene_core.recordings.bags import open_bag
from socialscene_core.scene import Pose, Scan
from socialscene_core.simulation.encounters import Sighting, View

UNLABELLED = -2
EMPTY_ROOM, EMPTY_ROOM_TOPICS = "negative_2.bag", ("/left_scan", "/rear_scan", "/right_scan")
FITTED_SHARE = 0.5  # of the empty room's scans, from its start; the rest is left for scoring

_SCANS_IN_A_SCENE = 5
_LEG_REACH = 0.13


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
        hindsight, views = Hindsight(), []
        for recorded in scans[::pace]:
            scan = _thinned(recorded, beams)
            scan = replace(scan, t=pace * scan.t, ranges=scale * scan.ranges)
            turn, shift = hindsight.update(Outline(scan, reach=0.0), "").placement
            views.append(View(scan, Pose(shift.real, shift.imag, turn)))
        yield views


def walker_scenes(folder: Path, rng: np.random.Generator) -> Iterator[list[Sighting]]:
    """Moments of one person who walks before a fixed laser. Only their legs are labelled."""
    for path in sorted(folder.glob("positive_*_extracted.bag")):
        scans = read_scans(path, "/training_scan")
        with open_bag(path) as bag:
            labels = [entry.message.poses for entry in bag.read(["/leg_cluster_positions"])]
        for end, (scan, poses) in enumerate(zip(scans, labels, strict=True), start=1):
            legs = np.array([(pose.position.x, pose.position.y) for pose in poses])
            points = unit(scan.angles) * np.where(scan.hits, scan.ranges, 0.0)[:, None]
            on_leg = length(points[:, None] - legs).min(axis=1) < _LEG_REACH
            beams, owners = _any_beams(rng), np.where(on_leg, 0, UNLABELLED)
            recent = scans[max(end - _SCANS_IN_A_SCENE, 0) : end]
            yield [Sighting(_thinned(one, beams), owners[beams]) for one in recent]


def _any_beams(rng: np.random.Generator) -> slice:
    """All the beams, or those of a coarser laser."""
    stride = rng.choice([1, 1, 1, 2, 3])
    return slice(rng.integers(stride), None, stride)


def _thinned(scan: Scan, beams: slice) -> Scan:
    first, step = scan.angles[beams.start], scan.angle_increment * beams.step
    return replace(scan, angle_min=first, angle_increment=step, ranges=scan.ranges[beams])
