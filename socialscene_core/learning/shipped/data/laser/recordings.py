"""Training data from the BSD-licensed recordings of Leigh et al.'s leg_tracker.

They give whole scenes, and outlines of real legs and real clutter to paste into simulated ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from scipy.ndimage import minimum_filter1d

from socialscene_core.common.geometry import Ints, Points, as_xy, direction
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.messages.sensors import read_scan
from socialscene_core.learning.shipped.data.laser.furniture import Piece
from socialscene_core.learning.shipped.data.laser.scanners import draw
from socialscene_core.learning.shipped.data.laser.scenes import (
    BACKGROUND,
    MAX_RANGE,
    UNLABELED,
    LabeledScene,
)
from socialscene_core.perception.laser.preprocessing import ScanPreprocessor
from socialscene_core.perception.laser.segmentation import NO_RETURN
from socialscene_core.scene import Scan


@dataclass(frozen=True)
class _Parameters:
    # Augmentation. One of each tuple's values is drawn for a run of scans, or a value in bounds.
    run_lengths: tuple[int, ...] = (1, 3, 10, 40, 150)  # scans
    time_strides: tuple[int, ...] = (1, 1, 1, -1, 2)  # -1 plays the recording backwards.
    beam_strides: tuple[int, ...] = (1, 1, 1, 2, 3)  # Above 1, it imitates a coarser laser.
    dropouts: tuple[float, ...] = (0, 0, 0, 0.1, 0.3)
    room_scales: tuple[float, float] = (0.75, 1.4)  # Bounds of a factor on an empty room's ranges.
    walker_scales: tuple[float, float] = (0.85, 1.2)  # The same, with walkers.
    # Background subtraction.
    same_range: float = 0.1  # m. Ranges of a beam that differ by less are of the same surface.
    reference_scans: int = 30  # Spread over a recording, to count how often a range occurs.
    max_person_frequency: float = 0.1  # A range that occurs in more of them is not a person.
    background_window: int = 5  # beams, over which the nearest background is taken.
    min_foreground_distance: float = 0.3  # m, from a person to that background.
    # Outlines.
    max_outline_range: float = 3.0  # m. Further away, there are too few points.
    max_link: float = 0.06  # m. Points that are further apart are not joined.
    person_linkage: float = 0.55  # m. Points nearer to each other belong to one person.
    min_person_points: int = 10
    max_person_radius: float = 0.26  # m. Someone in a longer stride does not look as if they stand.
    leg_depth: float = 0.04  # m, from the mean of the points to the person's center.
    clutter_radius: tuple[float, float] = (0.25, 0.8)  # m. Bounds.
    clutter_per_scan: int = 4


_PARAMS = _Parameters()


class Recording(NamedTuple):
    file_name: str
    topic: str
    training_fraction: float = 1.0  # From its start. The rest is held out for scoring.
    walker_range: float = 0.0  # m. Within this, people walk before a fixed laser. 0 = nobody.


PERSON = 0  # The label of all walkers, since background subtraction does not tell them apart.

EMPTY_ROOM = tuple(
    Recording("negative_2.bag", f"/{side}_scan", 0.5) for side in ("left", "rear", "right")
)
OPEN_FLOOR = Recording("demo_stationary_simple_environment.bag", "/scan", 0.5, walker_range=4.0)
_RECORDINGS = (
    *EMPTY_ROOM,
    OPEN_FLOOR,
    Recording("positive_1.bag", "/right_scan", walker_range=8.0),
    Recording("positive_2.bag", "/right_scan", walker_range=8.0),
    Recording("positive_3.bag", "/right_scan", walker_range=8.0),
    Recording("positive_6.bag", "/rear_scan", walker_range=8.0),
)


class LabeledScans(NamedTuple):
    scans: list[Scan]
    labels: Ints  # (scans, beams): `PERSON`, `BACKGROUND` or `UNLABELED`.
    has_walkers: bool


def read_scans(path: Path, topic: str) -> list[Scan]:
    with open_bag(path) as bag:
        return [read_scan(entry.message) for entry in bag.read([topic])]


def read_training_scans(folder: Path) -> list[LabeledScans]:
    recordings = []
    for recording in _RECORDINGS:
        scans = read_scans(folder / recording.file_name, recording.topic)
        scans = scans[: int(recording.training_fraction * len(scans))]
        labels = np.full((len(scans), len(scans[0].ranges)), BACKGROUND)
        if recording.walker_range:
            labels = label_walkers(scans, recording.walker_range)
        recordings.append(LabeledScans(scans, labels, has_walkers=recording.walker_range > 0))
    return recordings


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


def split_into_people(points: Points) -> list[Points]:
    """The points of each person, among the foreground points of one scan."""
    if len(points) < 2:
        return []
    person = fclusterdata(as_xy(points), _PARAMS.person_linkage, "distance")
    return [points[person == number] for number in np.unique(person)]


def recorded_scenes(
    recordings: list[LabeledScans], rng: np.random.Generator
) -> Iterator[LabeledScene]:
    """An endless series of augmented scenes. Where the walkers' centers are is not known."""
    unknown = np.full(1, np.nan, complex)
    while True:
        scans, labels, has_walkers = recordings[rng.integers(len(recordings))]
        time_stride = draw(rng, _PARAMS.time_strides)
        beam_stride = draw(rng, _PARAMS.beam_strides)
        beams = slice(rng.integers(beam_stride), None, beam_stride)
        scale = rng.uniform(*(_PARAMS.walker_scales if has_walkers else _PARAMS.room_scales))
        dropout = draw(rng, _PARAMS.dropouts)
        claims_odometry = bool(rng.integers(2))
        preprocessor = ScanPreprocessor()
        rows = range(len(scans))[rng.integers(len(scans)) :: time_stride]
        run = rows[: draw(rng, _PARAMS.run_lengths)]
        for row in run:
            scan = _augment(scans[row], beams, scale, dropout, rng)
            window, _ = preprocessor.update(
                replace(scan, t=np.sign(time_stride) * scan.t), MAX_RANGE
            )
            if rng.random() < len(run) ** -0.5:
                window = window._replace(has_odometry=claims_odometry)
                yield LabeledScene(
                    window, labels[row, beams], unknown, np.zeros(1, complex), np.ones(1, bool)
                )


def recorded_legs(recordings: list[LabeledScans]) -> list[Piece]:
    """The outlines of people whose legs are close together, around the origin, seen from -x."""
    pieces = []
    for scans, labels, _ in recordings:
        for scan, scan_labels in zip(scans, labels, strict=True):
            for points in split_into_people(_points(scan)[scan_labels == PERSON]):
                mean = points.mean()
                local = (points - mean) * direction(mean).conjugate() - _PARAMS.leg_depth
                is_detailed = len(points) >= _PARAMS.min_person_points
                is_compact = np.abs(points - mean).max() < _PARAMS.max_person_radius
                if is_detailed and is_compact and abs(mean) < _PARAMS.max_outline_range:
                    pieces.append(_polylines(local))
    return [piece for piece in pieces if piece]


def recorded_clutter(recordings: list[LabeledScans], rng: np.random.Generator) -> list[Piece]:
    """Outlines of small parts of the empty room, around the origin."""
    pieces = []
    for scans, _, has_walkers in recordings:
        for scan in [] if has_walkers else scans:
            points = _points(scan)[scan.hits]
            near = points[np.abs(points) < _PARAMS.max_outline_range]
            for center in rng.choice(near, _PARAMS.clutter_per_scan):
                offsets = points - center
                radius = rng.uniform(*_PARAMS.clutter_radius)
                pieces.append(_polylines(offsets[np.abs(offsets) < radius][::2]))
    return [piece for piece in pieces if piece]


def _points(scan: Scan) -> Points:
    return np.where(scan.hits, scan.ranges, 0.0) * np.exp(1j * scan.angles)


def _polylines(points: Points) -> Piece:
    gaps = (np.abs(np.diff(points)) > _PARAMS.max_link).nonzero()[0]
    return [line for line in np.split(points, gaps + 1) if len(line) > 1]


def _augment(
    scan: Scan, beams: slice, scale: float, dropout: float, rng: np.random.Generator
) -> Scan:
    """The scan with only these beams, some of them lost, and its ranges multiplied by `scale`."""
    is_kept = scan.hits & (rng.random(len(scan.ranges)) >= dropout)
    return replace(
        scan,
        angle_min=scan.angles[beams.start],
        angle_increment=scan.angle_increment * beams.step,
        time_increment=0.0,
        range_max=scale * scan.range_max,
        ranges=np.where(is_kept, scale * scan.ranges, np.inf)[beams],
    )
