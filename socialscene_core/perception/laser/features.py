"""The inputs of the person network: a row for each cluster of a scan.

A cluster's own frame has x along the beam to its center, and y to the left, counter-clockwise. So
`radial` is away from the laser and `lateral` is to the left. The scan is sampled at fixed lateral
distances in metres, so that one network serves any range, field of view and resolution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.common.mlp import Weights
from socialscene_core.perception.laser.history import AGES, PosedScan, ScanWindow
from socialscene_core.perception.laser.segmentation import (
    NO_RETURN,
    SegmentedScan,
    bearings,
    nearest_beams,
)


@dataclass(frozen=True)
class _Parameters:
    """The shipped network was trained with these values."""

    # mm to each side of a cluster's center, at which the scan is sampled.
    profile_offsets: tuple[int, ...] = (
        12, 24, 37, 50, 64, 79, 95, 112, 130, 150, 172, 196, 222, 250, 280, 315, 355, 400, 450,
        510, 580, 670, 800, 1000, 1300,
    )  # fmt: skip
    step_samples: int = 15  # Of those, on each side, for which the step to them is given too.
    # Percent of a cluster's width, and beams beyond its edge, at which it is sampled too.
    outline_offsets: tuple[int, ...] = (11, 22, 33, 43)
    edge_beams: tuple[int, ...] = (1, 2, 4)
    earlier_offsets: tuple[int, ...] = (50, 130, 300)  # mm. The same, for an earlier scan.
    neighbors: int = 4  # The nearest other clusters whose place is given,
    described_neighbors: int = 2  # and whose shape is.
    context_radii: tuple[int, ...] = (1000, 2500)  # mm, within which clusters are counted by kind.
    leg_widths: tuple[float, float] = (0.07, 0.22)  # m. Bounds.
    moved_clearance: float = 0.5  # A cluster has moved if a compressed depth there was greater.
    tracked_ages: int = 5  # The youngest of `AGES`, in which a walker's velocity is steady.
    # A distance d becomes d / (|d| + scale), so that small ones keep their detail.
    depth_scale: float = 0.15  # m
    step_scale: float = 0.02  # m, for the step between two samples of the profile.
    offset_scale: float = 0.4  # m, for the offset to a neighbor.
    shift_scale: float = 0.15  # m, for the offset to a cluster of an earlier scan.
    speed_scale: float = 1.5  # m/s
    max_depth: float = 2.0  # m. Depths are clipped to this, before and behind the cluster.
    absent_distance: float = 50.0  # m. A cluster that does not exist is placed this far behind.
    vanished_distance: float = 0.1  # m. An earlier cluster with none this near now has vanished.
    min_age: float = 0.05  # s. Keeps speeds and logarithms finite.
    scene_samples: int = 48  # Points of the whole scan that are compared with each earlier scan.
    same_surface: float = 0.1  # m. Two ranges that differ by less are of the same surface.
    reference_width: float = 0.12  # m, of a leg.
    reference_spacing: float = 0.02  # m, between beams.


_PARAMS = _Parameters()


def _both_sides(offsets: Sequence[int], unit: str = "mm", scale: float = 0.001) -> dict[str, float]:
    """Lateral offsets times `scale`, from right to left, by name."""
    right = {f"right_{offset}{unit}": -offset * scale for offset in reversed(offsets)}
    left = {f"left_{offset}{unit}": offset * scale for offset in offsets}
    return {**right, "center": 0.0, **left}


_PROFILE = _both_sides(_PARAMS.profile_offsets)
_EARLIER_PROFILE = _both_sides(_PARAMS.earlier_offsets)
_PROFILE_OFFSETS = np.array(list(_PROFILE.values()))
_EARLIER_OFFSETS = np.array(list(_EARLIER_PROFILE.values()))
_OUTLINE = _both_sides(_PARAMS.outline_offsets, "percent", 0.01)
_EDGES = _both_sides(_PARAMS.edge_beams, "beams", 1)
del _EDGES["center"]
_OUTLINE_OFFSETS = np.array(list(_OUTLINE.values()))
_EDGE_BEAMS = np.array(list(_EDGES.values()))
_TIE_ANGLES = np.array([-1e-9, 1e-9])[:, None, None]
_CENTER = len(_PARAMS.profile_offsets)
_STEPS = slice(_CENTER - _PARAMS.step_samples, _CENTER + _PARAMS.step_samples + 1)
_OUTWARDS = np.repeat([-1, 1], _PARAMS.step_samples)
_SHAPE = ("convexity", "tilt", "roughness", "nearer_edge", "farther_edge")
_KINDS = ("thin", "leg_sized", "wide", "moved")
_SQUARED_RADII = (np.array(_PARAMS.context_radii, np.float32)[:, None, None] / 1000) ** 2
_NEIGHBORS = [f"neighbor_{rank + 1}" for rank in range(_PARAMS.neighbors)]
_EARLIER = [f"{round(1000 * age)}ms_ago" for age in AGES]
_TRACKED = _EARLIER[: _PARAMS.tracked_ages]
_VECTOR = ("radial", "lateral", "length")

# The columns of each block of features.
_BLOCKS = {
    "depth": [f"depth_{place}" for place in _PROFILE],
    "missing": [f"missing_{place}" for place in _PROFILE],
    "step": [f"step_to_{place}" for place in list(_PROFILE)[_STEPS] if place != "center"],
    "outline": [f"outline_{place}" for place in _OUTLINE],
    "edge": [f"edge_{place}" for place in _EDGES],
    "shape": list(_SHAPE),
    "log_width": ["log_width"],
    "log_beam_spacing": ["log_beam_spacing"],
    "log_range": ["log_range"],
    "inverse_point_count": ["inverse_point_count"],
    "neighbor_offset": [f"{name}_{axis}" for name in _NEIGHBORS for axis in _VECTOR],
    "neighbor_log_width": [f"{name}_log_width" for name in _NEIGHBORS],
    "neighbor_shape": [
        f"{name}_{value}" for name in _NEIGHBORS[: _PARAMS.described_neighbors] for value in _SHAPE
    ],
    "context": [
        f"log_{kind}_within_{radius}mm" for kind in _KINDS for radius in _PARAMS.context_radii
    ],
    "earlier_depth": [f"depth_{place}_{age}" for age in _EARLIER for place in _EARLIER_PROFILE],
    "earlier_clearance": [f"clearance_{age}" for age in _EARLIER],
    "earlier_no_return": [f"no_return_{age}" for age in _EARLIER],
    "nearest_shift": [f"nearest_shift_{axis}_{age}" for age in _EARLIER for axis in _VECTOR],
    "nearest_log_width": [f"nearest_log_width_ratio_{age}" for age in _EARLIER],
    "vanished_velocity": [
        f"vanished_velocity_{axis}_{age}" for age in _TRACKED for axis in _VECTOR
    ],
    "vanished_log_width": [f"vanished_log_width_{age}" for age in _TRACKED],
    "velocity_change": [f"velocity_change_{a}_{b}" for a, b in combinations(_TRACKED, 2)],
    "relative_speed": [f"relative_speed_{age}" for age in _TRACKED],
    "log_age": [f"log_age_ratio_{age}" for age in _EARLIER],
    "scene_unchanged": [f"scene_unchanged_{age}" for age in _EARLIER],
    "scene_appeared": [f"scene_appeared_{age}" for age in _EARLIER],
    "laser_velocity": [f"laser_velocity_{axis}" for axis in _VECTOR],
    "has_odometry": ["has_odometry"],
}
FEATURES = tuple(name for names in _BLOCKS.values() for name in names)

_COLUMN = {name: column for column, name in enumerate(FEATURES)}
_BLOCK_COLUMNS = {
    block: slice(_COLUMN[names[0]], _COLUMN[names[-1]] + 1) for block, names in _BLOCKS.items()
}
_MIRRORED_COLUMNS = np.array(
    [
        _COLUMN[name.replace("left", "right") if "left" in name else name.replace("right", "left")]
        for name in FEATURES
    ]
)
_MIRRORED_SIGNS = np.array([-1 if "lateral" in name else 1 for name in FEATURES], np.float32)
_AGE_PAIRS = np.triu_indices(_PARAMS.tracked_ages, 1)
_VELOCITY_AGE = AGES.index(0.5)


class ClusterFeatures(NamedTuple):
    """Each cluster is mirrored so that its nearer side is the left one.

    So a laser may be mounted upside down, and the network has to learn only half of the cases.
    """

    values: Weights  # (clusters, FEATURES)
    mirrored: NDArray[np.bool_]  # (clusters,)


def cluster_features(window: ScanWindow) -> ClusterFeatures:
    """For a scan that has at least one cluster."""
    now, earlier, has_odometry = window
    blocks = _profile(now.scan) | _outline(now.scan)
    blocks |= _changes(now, _EarlierScans(now, earlier))
    was_free = (blocks["earlier_clearance"] > _PARAMS.moved_clearance) & (
        blocks["earlier_no_return"] == 0
    )
    blocks |= _neighbors(now.scan, blocks["shape"], has_moved=was_free.any(axis=1))
    blocks["has_odometry"] = np.array([[has_odometry]])
    values = np.empty((len(now.scan.clusters), len(FEATURES)), np.float32)
    for block, columns in _BLOCK_COLUMNS.items():
        values[:, columns] = blocks[block].reshape(len(blocks[block]), -1)

    mirrored = blocks["depth"] @ _PROFILE_OFFSETS.clip(-0.1, 0.1) > 0
    values[mirrored] = values[mirrored].take(_MIRRORED_COLUMNS, axis=1) * _MIRRORED_SIGNS
    return ClusterFeatures(values, mirrored)


def _profile(scan: SegmentedScan) -> dict[str, NDArray[Any]]:
    """Each cluster's size, and the depth profile around it."""
    clusters = scan.clusters
    ranges = np.abs(clusters.center)
    slopes = _PROFILE_OFFSETS / ranges[:, None]
    beams = scan.beams_at(bearings(clusters.center)[:, None] + np.arctan(slopes))
    depths = scan.ranges[beams] / np.sqrt(1 + slopes**2) - ranges[:, None]
    steps = (depths[:, _STEPS][:, 1:] - depths[:, _STEPS][:, :-1]) * _OUTWARDS
    return {
        "depth": _compress_depth(depths),
        "step": steps / (np.abs(steps) + _PARAMS.step_scale),
        "missing": scan.missing[beams],
        "log_width": np.log(clusters.width / _PARAMS.reference_width),
        "log_beam_spacing": np.log(ranges * (scan.angle_step / _PARAMS.reference_spacing)),
        "log_range": np.log(ranges),
        "inverse_point_count": 1 / clusters.point_count,
    }


def _outline(scan: SegmentedScan) -> dict[str, NDArray[Any]]:
    """Each cluster's own shape, in units of its width, and whether something hides its edges."""
    clusters = scan.clusters
    ranges = np.abs(clusters.center)[:, None]
    widths = clusters.width[:, None]
    half_angles = clusters.half_angle[:, None]
    inside = (2 * half_angles + scan.angle_step) * _OUTLINE_OFFSETS
    outside = half_angles * np.sign(_EDGE_BEAMS) + scan.angle_step * _EDGE_BEAMS
    angles = clusters.bearing[:, None] + np.concatenate([inside, outside], axis=1)
    # The center may be half-way between two beams. Both then count, as in a mirrored scan.
    to_right, to_left = scan.ranges[scan.beams_at(angles + _TIE_ANGLES)]
    depths = (to_right + to_left) / 2 - ranges
    outline = (depths[:, : len(_OUTLINE)] / widths).clip(-1, 1) * 3
    edges = _compress_depth(depths[:, len(_OUTLINE) :])

    right_edge, left_edge = edges[:, len(_EDGES) // 2 - 1], edges[:, len(_EDGES) // 2]
    curvature = outline[:, 2:] + outline[:, :-2] - 2 * outline[:, 1:-1]
    shape = {
        "convexity": outline[:, 0] + outline[:, -1] - 2 * outline[:, len(_OUTLINE) // 2],
        "tilt": np.abs(outline[:, 0] - outline[:, -1]),
        "roughness": np.sqrt(np.abs(curvature).sum(axis=1)),
        "nearer_edge": np.minimum(right_edge, left_edge),
        "farther_edge": np.maximum(right_edge, left_edge),
    }
    return {
        "outline": outline,
        "edge": edges,
        "shape": np.array([shape[name] for name in _SHAPE]).T,
    }


def _neighbors(
    scan: SegmentedScan, shapes: Floats, has_moved: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    """The other clusters: a second leg, the other legs of a chair, or a crowd."""
    centers = scan.clusters.center
    absent = np.full(_PARAMS.neighbors, _PARAMS.absent_distance)
    others = np.concatenate([centers, absent])
    widths = np.concatenate([scan.clusters.width / _PARAMS.reference_width, np.ones(len(absent))])
    shapes = np.concatenate([shapes, np.zeros((len(absent), len(_SHAPE)))])
    squared_distances = _squared_distances(centers, others)
    rows = squared_distances.argsort(axis=1)[:, 1 : _PARAMS.neighbors + 1]

    is_thin = scan.clusters.width < _PARAMS.leg_widths[0]
    is_wide = scan.clusters.width > _PARAMS.leg_widths[1]
    kinds = np.array([is_thin, ~is_thin & ~is_wide, is_wide, has_moved], np.float32).T
    is_near = (squared_distances[:, : len(centers)] < _SQUARED_RADII).astype(np.float32)
    counts = is_near @ kinds - kinds  # (radii, clusters, kinds)
    offsets = _in_cluster_frames(others[rows] - centers[:, None], centers, rows >= len(centers))
    return {
        "neighbor_offset": _with_lengths(_compress(offsets, _PARAMS.offset_scale)),
        "neighbor_log_width": np.log(widths)[rows],
        "context": np.log1p(counts).transpose(1, 2, 0),
        "neighbor_shape": shapes[rows[:, : _PARAMS.described_neighbors]],
    }


class _EarlierScans:
    """Several scans as arrays with a row for each, relative to the laser's present frame."""

    def __init__(self, now: PosedScan, earlier: Sequence[PosedScan]) -> None:
        scans = [posed.scan for posed in earlier]
        now_from_fixed = now.pose.inverse()
        poses = np.array([now_from_fixed @ posed.pose for posed in earlier])
        self.position, self._rotation = poses.T
        self.age = np.array([max(now.t - posed.t, _PARAMS.min_age) for posed in earlier])

        self._ranges = np.concatenate([scan.ranges for scan in scans])
        lengths = np.array([len(scan.ranges) for scan in scans])[:, None]
        self._first_entry = lengths.cumsum(axis=0) - lengths
        self._beam_count = lengths - 1
        self._angle_min = np.array([[scan.angle_min] for scan in scans])
        self._angle_increment = np.array([[scan.angle_increment] for scan in scans])

        # Each row ends with at least one cluster that does not exist.
        counts = np.array([len(scan.clusters.center) for scan in scans])
        self.exists = np.arange(counts.max() + 1) < counts[:, None]
        centers = np.full(self.exists.shape, NO_RETURN, complex)
        centers[self.exists] = np.concatenate([scan.clusters.center for scan in scans])
        self.centers = centers * self._rotation[:, None] + self.position[:, None]
        self.widths = np.full(self.exists.shape, _PARAMS.reference_width)
        self.widths[self.exists] = np.concatenate([scan.clusters.width for scan in scans])

    def depths(self, points: Points, offsets: Floats) -> Floats:
        """(points, scans, offsets): how far each scan reached beyond each point, and beside it."""
        seen_points = (points[:, None] - self.position) * self._rotation.conj()
        expected = np.abs(seen_points)[..., None]
        angles = bearings(seen_points)[..., None] + offsets / (expected + _PARAMS.depth_scale)
        beams = nearest_beams(angles, self._angle_min, self._angle_increment, self._beam_count)
        return self._ranges[beams + self._first_entry] - expected


def _changes(now: PosedScan, earlier: _EarlierScans) -> dict[str, NDArray[Any]]:
    """What each earlier scan had at the clusters' places, and where the clusters may have been."""
    centers = now.scan.clusters.center
    depths = earlier.depths(centers, _EARLIER_OFFSETS)
    at_cluster = depths[..., len(_PARAMS.earlier_offsets) - 1 : -len(_PARAMS.earlier_offsets) + 1]

    scan_rows = np.arange(len(AGES))
    squared_distances = _squared_distances(centers, earlier.centers.ravel())
    squared_distances = squared_distances.reshape(len(centers), *earlier.centers.shape)
    nearest = (scan_rows, squared_distances.argmin(axis=2))
    is_still_there = squared_distances.min(axis=0) < _PARAMS.vanished_distance**2
    squared_distances += np.where(is_still_there, np.float32(np.inf), np.float32(0))
    tracked = slice(_PARAMS.tracked_ages)
    vanished = (scan_rows[tracked], squared_distances[:, tracked].argmin(axis=2))

    def offsets_to(rows: tuple[NDArray[Any], NDArray[Any]]) -> Points:
        offsets = earlier.centers[rows] - centers[:, None]
        return _in_cluster_frames(offsets, centers, ~earlier.exists[rows])

    laser_velocity = -earlier.position[_VELOCITY_AGE] / earlier.age[_VELOCITY_AGE]
    laser_velocities = laser_velocity * (np.abs(centers) / centers)[:, None]
    velocities = _compress(offsets_to(vanished) / -earlier.age[tracked], _PARAMS.speed_scale)
    laser_velocities = _compress(laser_velocities, _PARAMS.speed_scale)
    depths = _compress_depth(depths)
    return {
        "earlier_depth": depths,
        "earlier_clearance": np.minimum(np.minimum(depths[..., 2], depths[..., 3]), depths[..., 4]),
        "earlier_no_return": (at_cluster > NO_RETURN / 2) @ np.full(3, 1 / 3),
        "nearest_shift": _with_lengths(_compress(offsets_to(nearest), _PARAMS.shift_scale)),
        "nearest_log_width": np.log(earlier.widths[nearest] / now.scan.clusters.width[:, None]),
        "vanished_velocity": _with_lengths(velocities),
        "velocity_change": np.abs(velocities[:, _AGE_PAIRS[0]] - velocities[:, _AGE_PAIRS[1]]),
        "relative_speed": np.abs(velocities - laser_velocities),
        "vanished_log_width": np.log(earlier.widths[vanished] / _PARAMS.reference_width),
        "log_age": np.log(earlier.age / AGES)[None],
        "laser_velocity": _with_lengths(laser_velocities),
        **_scene_changes(now.scan, earlier),
    }


def _scene_changes(scan: SegmentedScan, earlier: _EarlierScans) -> dict[str, NDArray[Any]]:
    """The fractions of the scan that are as they were, and that lie where the floor was free.

    They show how far an earlier scan can be trusted, since a wrong pose changes everything.
    """
    hits = (~scan.missing[:-1]).nonzero()[0]
    stride = len(hits) // _PARAMS.scene_samples + 1
    # Taken from both ends, so that a reversed scan gives the same samples.
    beams = np.concatenate([hits[:: 2 * stride], hits[:: -2 * stride]])
    points = scan.ranges[beams] * np.exp(1j * (scan.angle_min + scan.angle_increment * beams))
    depths = earlier.depths(points, np.zeros(1))[..., 0]
    unchanged = np.abs(depths) < _PARAMS.same_surface
    appeared = (depths > _PARAMS.same_surface) & (depths < NO_RETURN / 2)
    weights = np.full((1, len(beams)), 1 / len(beams))
    return {"scene_unchanged": weights @ unchanged, "scene_appeared": weights @ appeared}


def _squared_distances(points: Points, others: Points) -> Weights:
    """The (points, others) matrix, in single precision for speed."""
    x = points.real.astype(np.float32)[:, None] - others.real.astype(np.float32)
    y = points.imag.astype(np.float32)[:, None] - others.imag.astype(np.float32)
    x *= x
    y *= y
    x += y
    return x


def _in_cluster_frames(offsets: Points, centers: Points, absent: NDArray[np.bool_]) -> Points:
    """(clusters, n) offsets as radial + i lateral."""
    rotated = offsets * (np.abs(centers) / centers)[:, None]
    rotated[absent] = _PARAMS.absent_distance
    return rotated


def _compress_depth(depths: Floats) -> Floats:
    clipped = np.minimum(np.maximum(depths, -_PARAMS.max_depth), _PARAMS.max_depth)
    return clipped / (np.abs(clipped) + _PARAMS.depth_scale)


def _compress(vectors: Points, scale: float) -> Points:
    return vectors / (np.abs(vectors) + scale)


def _with_lengths(vectors: Points) -> Floats:
    """(clusters, n) vectors as (clusters, n, `_VECTOR`)."""
    return np.array([vectors.real, vectors.imag, np.abs(vectors)]).transpose(1, 2, 0)
