"""The inputs of the two leg networks.

The cluster network tells legs from clutter. The pair network says whether two clusters are the
legs of one person. Left and right are as seen from the laser: left is counter-clockwise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.perception.laser.scan_matching import ScanMatch
from socialscene_core.perception.laser.segmentation import NO_RETURN, SegmentedScan, bearings


@dataclass(frozen=True)
class _Parameters:
    """The shipped networks were trained with these values."""

    # m to each side of a cluster, at which the scan is sampled beyond the cluster's edge.
    outer_offsets: tuple[float, ...] = (
        0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35, 0.43, 0.55, 0.7, 0.9, 1.2,
    )  # fmt: skip
    # m to each side of a cluster's center, at which the earlier scan is sampled.
    earlier_offsets: tuple[float, ...] = (0.03, 0.08, 0.15, 0.25, 0.4)
    min_earlier_range: float = 0.2  # m. Keeps the angles of those samples finite.
    depth_scale: float = 0.2  # m. A depth d becomes d / (|d| + this), so small ones keep detail.
    max_depth: float = 1.5  # m. Depths are clipped to this, before and behind the cluster.
    cluster_half_width: float = 0.1  # m. Earlier samples within this are at the cluster itself.
    moved_depth: float = 0.15  # m. If all of those are deeper, the cluster has moved there.
    moved_prior_count: int = 2  # Static clusters that are added when counting the moved fraction.
    max_static_displacement: float = 0.06  # m. A cluster that is displaced less stands still.
    neighbor_radii: tuple[float, ...] = (0.3, 0.7, 1.5)  # m, in which clusters are counted.
    clutter_radii: tuple[float, ...] = (0.8, 2.0)  # m, in which clutter is counted.
    clutter_logit: float = -3.0  # A cluster with a lower leg logit is clutter.
    max_stride: float = 0.9  # m. Clusters further apart are not a candidate pair.
    # Upper limits of the features with these names.
    max_range: float = 2.0  # m
    max_point_count: int = 6
    max_displacement: float = 0.5  # m
    max_observability: float = 0.3  # rad
    max_laser_motion: float = 0.5  # m plus rad
    max_nearest_leg_distance: float = 1.0  # m


_PARAMS = _Parameters()


def _centimeters(meters: float) -> str:
    return f"{round(100 * meters)}cm"


class _Offset(NamedTuple):
    """The angle from a cluster's center to a sample of the scan: the sum of three terms."""

    half_widths: float = 0.0  # of the cluster
    beams: float = 0.0
    meters: float = 0.0  # at the cluster's range


# The samples on one side of a cluster. With these units, the profile is much the same at any range
# and resolution. No sample is half-way between two beams, where a mirrored scan would round the
# other way.
_SIDE_SAMPLES = {
    "center": _Offset(beams=0.25),
    "inner": _Offset(half_widths=0.309),
    "outer": _Offset(half_widths=0.647),
    "edge": _Offset(half_widths=1),
    "beyond_1_beam": _Offset(half_widths=1, beams=1),
    "beyond_2_beams": _Offset(half_widths=1, beams=2),
    **{
        f"beyond_{_centimeters(meters)}": _Offset(half_widths=1, beams=1, meters=meters)
        for meters in _PARAMS.outer_offsets
    },
}

# The depth profiles, from right to left. A depth is a sample's range minus the cluster's range.
_PROFILE = {
    **{
        f"depth_right_{name}": -np.array(offset) for name, offset in reversed(_SIDE_SAMPLES.items())
    },
    **{f"depth_left_{name}": np.array(offset) for name, offset in _SIDE_SAMPLES.items()},
}
_EARLIER_PROFILE = {
    **{f"earlier_depth_right_{_centimeters(m)}": -m for m in reversed(_PARAMS.earlier_offsets)},
    "earlier_depth_center": 0.0,
    **{f"earlier_depth_left_{_centimeters(m)}": m for m in _PARAMS.earlier_offsets},
}
_NEIGHBOR_COUNTS = tuple(f"log_clusters_within_{_centimeters(r)}" for r in _PARAMS.neighbor_radii)
_CLUTTER_COUNTS = tuple(f"log1p_clutter_within_{_centimeters(r)}" for r in _PARAMS.clutter_radii)

# The features of a cluster that both networks read.
_SUMMARY = (
    "log_width",
    "chord_length",
    "log_beam_spacing",
    "range",
    "point_count",
    "displacement",
    *_NEIGHBOR_COUNTS,
)
CLUSTER_FEATURES = (
    *_PROFILE,
    *_EARLIER_PROFILE,
    *_SUMMARY,
    "earlier_no_return",
    "moved_fraction",
    "match_fitness",
    "sqrt_match_observability",
    "laser_motion",
)

# The pair network reads these for the cluster that is nearer to the laser, then for the other.
_PAIR_MEMBER = (*_SUMMARY, "leg_logit", "nearest_leg_distance", *_CLUTTER_COUNTS)
_PAIR_GEOMETRY = ("distance", "radial_offset", "lateral_offset", "log_width_difference")
PAIR_FEATURES = (
    *(f"near_{name}" for name in _PAIR_MEMBER),
    *(f"far_{name}" for name in _PAIR_MEMBER),
    *_PAIR_GEOMETRY,
)

_COLUMN = {name: column for column, name in enumerate(CLUSTER_FEATURES)}
_PROFILE_COLUMNS = slice(0, len(_PROFILE))
_EARLIER_COLUMNS = slice(len(_PROFILE), len(_PROFILE) + len(_EARLIER_PROFILE))
_DEPTH_COLUMNS = slice(0, _EARLIER_COLUMNS.stop)
_MIRRORED_COLUMNS = np.array(
    [
        _COLUMN[name.replace("left", "right") if "left" in name else name.replace("right", "left")]
        for name in CLUSTER_FEATURES
    ]
)

_PROFILE_OFFSETS = np.array(list(_PROFILE.values())).T  # (3 terms, samples)
_EARLIER_OFFSETS = np.array(list(_EARLIER_PROFILE.values()))
_EARLIER_CENTER = list(_EARLIER_PROFILE).index("earlier_depth_center")
_EARLIER_AT_CLUSTER = np.abs(_EARLIER_OFFSETS) < _PARAMS.cluster_half_width
_NEIGHBOR_RADII = np.array(_PARAMS.neighbor_radii)[:, None, None]
_CLUTTER_RADII = np.array(_PARAMS.clutter_radii)[:, None, None]


def cluster_features(scan: SegmentedScan, match: ScanMatch) -> Floats:
    """A row of `CLUSTER_FEATURES` for each cluster."""
    clusters = scan.clusters
    ranges = np.abs(clusters.center)
    features = np.empty((len(ranges), len(CLUSTER_FEATURES)))

    # The depth profile in this scan.
    signed_half_angle = bearings(clusters.last_point / clusters.first_point) / 2
    half_angle = np.abs(signed_half_angle)
    center_bearing = bearings(clusters.first_point) + signed_half_angle
    radians_per_term = np.empty((len(ranges), len(_Offset._fields)))
    radians_per_term[:, 0] = half_angle  # _Offset.half_widths
    radians_per_term[:, 1] = scan.angle_step  # _Offset.beams
    radians_per_term[:, 2] = 1 / ranges  # _Offset.meters
    angles = center_bearing[:, None] + radians_per_term @ _PROFILE_OFFSETS
    features[:, _PROFILE_COLUMNS] = scan.ranges_at(angles) - ranges[:, None]

    # The depth profile at the same position in the earlier scan.
    earlier_centers = match.to_earlier_frame(clusters.center)[:, None]
    expected_ranges = np.maximum(np.abs(earlier_centers), _PARAMS.min_earlier_range)
    earlier_angles = bearings(earlier_centers) + _EARLIER_OFFSETS / expected_ranges
    earlier_ranges = match.earlier_scan.ranges_at(earlier_angles)
    features[:, _EARLIER_COLUMNS] = earlier_ranges - expected_ranges

    depths = np.minimum(features[:, _DEPTH_COLUMNS], _PARAMS.max_depth)
    depths = np.maximum(depths, -_PARAMS.max_depth)
    features[:, _DEPTH_COLUMNS] = depths / (np.abs(depths) + _PARAMS.depth_scale)

    earlier_depths = depths[:, _EARLIER_COLUMNS]
    # How far the nearest surface of the earlier scan is from the cluster's range.
    displacement = np.abs(earlier_depths).min(axis=1)
    moved = earlier_depths[:, _EARLIER_AT_CLUSTER].min(axis=1) > _PARAMS.moved_depth
    beam_spacing = ranges * scan.angle_step
    neighbor_counts = (scan.cluster_distances < _NEIGHBOR_RADII).sum(axis=2)  # Itself included.
    laser_motion = abs(match.pose.yaw) + abs(complex(match.pose.x, match.pose.y))
    values = {
        "log_width": np.log(2 * half_angle * ranges + beam_spacing),
        "chord_length": np.abs(clusters.last_point - clusters.first_point),
        "log_beam_spacing": np.log(beam_spacing),
        "range": np.minimum(ranges, _PARAMS.max_range),
        "point_count": np.minimum(clusters.point_count, _PARAMS.max_point_count),
        "displacement": np.minimum(displacement, _PARAMS.max_displacement),
        **dict(zip(_NEIGHBOR_COUNTS, np.log(neighbor_counts), strict=True)),
        "earlier_no_return": earlier_ranges[:, _EARLIER_CENTER] == NO_RETURN,
        "moved_fraction": np.count_nonzero(moved) / (len(moved) + _PARAMS.moved_prior_count),
        "match_fitness": match.fitness,
        "sqrt_match_observability": min(match.observability, _PARAMS.max_observability) ** 0.5,
        "laser_motion": min(laser_motion, _PARAMS.max_laser_motion),
    }
    columns = features.T
    for name in CLUSTER_FEATURES[_DEPTH_COLUMNS.stop :]:
        columns[_COLUMN[name]] = values[name]
    return features


def mirrored(features: Floats) -> Floats:
    """The cluster features that the mirror image of the scan would give."""
    return features[:, _MIRRORED_COLUMNS]


def is_static(features: Floats) -> Bools:
    """Whether the earlier scan shows each cluster at the same position."""
    return features[:, _COLUMN["displacement"]] < _PARAMS.max_static_displacement


def candidate_pairs(scan: SegmentedScan, leg_logits: Floats) -> tuple[Ints, Ints]:
    """The rows of the nearer and of the farther cluster, for each pair that may be two legs."""
    not_clutter = leg_logits + leg_logits[:, None] > 2 * _PARAMS.clutter_logit
    first, second = (not_clutter & (scan.cluster_distances < _PARAMS.max_stride)).nonzero()
    ordered = first < second
    return first[ordered], second[ordered]


def pair_features(
    scan: SegmentedScan, features: Floats, leg_logits: Floats, near: Ints, far: Ints
) -> Floats:
    """A row of `PAIR_FEATURES` for each pair of the clusters in rows `near` and `far`."""
    distances = scan.cluster_distances
    is_other_leg = (distances > 0) & (leg_logits > 0)
    limit = _PARAMS.max_nearest_leg_distance
    is_clutter = (leg_logits < _PARAMS.clutter_logit).astype(float)
    clutter_counts = (distances < _CLUTTER_RADII) @ is_clutter
    member = {
        **{name: features[:, _COLUMN[name]] for name in _SUMMARY},
        "leg_logit": leg_logits,
        "nearest_leg_distance": np.where(is_other_leg, distances, limit).min(axis=1, initial=limit),
        **dict(zip(_CLUTTER_COUNTS, np.log1p(clutter_counts), strict=True)),
    }

    # The offset between the two, rotated so that x is along the beam to the nearer one.
    near_center = scan.clusters.center[near]
    offset = (scan.clusters.center[far] - near_center) * np.abs(near_center) / near_center
    geometry = {
        "distance": np.abs(offset),
        "radial_offset": offset.real,
        "lateral_offset": np.abs(offset.imag),
        "log_width_difference": np.abs(member["log_width"][near] - member["log_width"][far]),
    }

    members = np.array([member[name] for name in _PAIR_MEMBER])
    geometries = [geometry[name] for name in _PAIR_GEOMETRY]
    return np.concatenate([members.take(near, axis=1), members.take(far, axis=1), geometries]).T
