"""Random people and the shapes of their legs, for training the leg detector."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Pose, as_points, as_xy, length, unit
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.scene import Scan

Bounds = tuple[float, float]  # Of a uniform distribution.
Triangular = tuple[float, float, float]  # The minimum, mode and maximum of a distribution.


@dataclass(frozen=True)
class _PlacementParameters:
    max_range: float = 10.0  # m, from the laser to a group.
    group_centers: int = 7  # This many are drawn. At least two are used, and never the last.
    range_fraction: Triangular = (0.05, 0.8, 1.0)  # Of a beam's free length, to a group's center.
    crowd_sizes: tuple[int, ...] = (1, 2, 4, 7, 12, 24)  # One is drawn, before removing overlaps.
    group_radius: Bounds = (0.3, 0.9)  # m
    min_distance: float = 0.42  # m, to other people and to the laser. Half of it to obstacles.


@dataclass(frozen=True)
class _GaitParameters:
    walking_probability: Bounds = (0.1, 0.9)  # That a group walks. It is drawn for each scene.
    running_probability: float = 0.2  # That a walking group runs.
    course_stddev: float = 0.15  # rad, of a person from their group.
    walking_speed: Bounds = (0.3, 1.7)  # m/s
    extra_running_speed: Bounds = (0.5, 2.5)  # m/s
    cadence: float = 5.0  # rad/s of the gait's phase at 1 m/s. It grows as the root of the speed.
    leg_radius: Triangular = (0.03, 0.058, 0.095)  # m
    mid_stride_probability: float = 0.35  # That someone stands with one foot forward.
    stride_gap: Bounds = (0, 0.14)  # m, sideways between the legs, in a stride.
    stance_gap: Triangular = (-0.02, 0.1, 0.32)  # m, sideways between the legs, otherwise.
    stride_swing: Bounds = (0.1, 0.32)  # m
    extra_running_swing: float = 0.12  # m
    stance_swing: float = 0.06  # m
    skirt_probability: float = 0.03  # A skirt is drawn as two wide legs that overlap.
    skirt_margin: float = 0.03  # m. Added to twice the leg's radius.
    skirt_half_stance: float = 0.04  # m
    skirt_swing_factor: float = 0.2


@dataclass(frozen=True)
class _OutlineParameters:
    corners: int = 8
    crease_stddev: float = 0.1  # Of each corner's radius, as a fraction.
    scale: Bounds = (0.6, 1.2)
    depth_scale: Bounds = (0.1, 1.1)  # Along the beam, since a wide beam flattens a leg.
    shear_stddev: float = 0.3  # A leg that moves during the sweep is sheared.


_PLACEMENT = _PlacementParameters()
_GAIT = _GaitParameters()
_OUTLINE = _OutlineParameters()


@dataclass
class Pedestrians(NamedArrays):
    """People at constant velocity. Those who stand have none, and may stand in mid-stride."""

    xy: Floats  # (n, 2), m, at time 0.
    velocity: Floats  # (n, 2), m/s
    yaw: Floats  # rad
    leg_radius: Floats  # m
    half_stance: Floats  # m, sideways from the person's center to each leg's.
    swing: Floats  # m. The amplitude of each leg's forward motion.
    phase: Floats  # rad, of the gait at time 0.

    def leg_circles(self, t: float) -> Floats:
        """(2n, 3) circles of x, y and radius at time `t`. Person k has rows 2k and 2k + 1."""
        phase = self.phase + _GAIT.cadence * np.sqrt(length(self.velocity)) * t
        offset = unit(self.yaw + np.pi / 2) * self.half_stance[:, None]
        offset += unit(self.yaw) * (self.swing * np.sin(phase))[:, None]
        position = self.xy + self.velocity * t
        centers = np.stack([position + offset, position - offset], axis=1)
        return np.column_stack([centers.reshape(-1, 2), self.leg_radius.repeat(2)])


def random_pedestrians(scan: Scan, laser_pose: Pose, rng: np.random.Generator) -> Pedestrians:
    """People alone and in groups, on the free floor of a scan."""
    xy, group, yaw_to_center = _place_people(scan, laser_pose, rng)
    count = len(xy)
    groups = _PLACEMENT.group_centers

    walking = (rng.random(groups) < rng.uniform(*_GAIT.walking_probability))[group]
    course = rng.uniform(-np.pi, np.pi, groups)[group] + rng.normal(0, _GAIT.course_stddev, count)
    running = walking & (rng.random(groups) < _GAIT.running_probability)[group]
    speed = walking * rng.uniform(*_GAIT.walking_speed, groups)[group]
    speed += running * rng.uniform(*_GAIT.extra_running_speed, count)

    radius = rng.triangular(*_GAIT.leg_radius, count)
    striding = walking | (rng.random(count) < _GAIT.mid_stride_probability)
    stride_gap = rng.uniform(*_GAIT.stride_gap, count)
    gap = np.where(striding, stride_gap, rng.triangular(*_GAIT.stance_gap, count))
    skirt = rng.random(count) < _GAIT.skirt_probability
    stride_swing = rng.uniform(*_GAIT.stride_swing, count) + _GAIT.extra_running_swing * running
    swing = np.where(striding, stride_swing, _GAIT.stance_swing)
    return Pedestrians(
        xy=xy,
        velocity=unit(course) * speed[:, None],
        yaw=np.where(walking, course, yaw_to_center),
        leg_radius=np.where(skirt, 2 * radius + _GAIT.skirt_margin, radius),
        half_stance=np.where(skirt, _GAIT.skirt_half_stance, radius + gap / 2),
        swing=np.where(skirt, swing * _GAIT.skirt_swing_factor, swing),
        phase=rng.uniform(-np.pi, np.pi, count),
    )


def leg_outlines(leg_circles: Floats, laser_xy: Floats, rng: np.random.Generator) -> Floats:
    """Polygons for (n, 3) round legs, as real lasers report them: creased, flattened and sheared.

    The result is (n, sides, 2 ends, 2), relative to each leg's center.
    """
    per_leg = (len(leg_circles), 1)
    radius = leg_circles[:, 2:]
    corner_numbers = np.arange(_OUTLINE.corners) + rng.random(per_leg)
    corners = np.exp(2j * np.pi * corner_numbers / _OUTLINE.corners)
    creases = rng.normal(1.0, _OUTLINE.crease_stddev, corners.shape)
    corners *= radius * creases * rng.uniform(*_OUTLINE.scale, per_leg)

    # Distort with x along the beam, and then rotate x onto the beam.
    depth_scale = rng.uniform(*_OUTLINE.depth_scale, per_leg)
    shear = rng.normal(0, _OUTLINE.shear_stddev, per_leg)
    corners = depth_scale * corners.real + (shear + 1j) * corners.imag
    bearing = np.angle(as_points(leg_circles[:, :2] - laser_xy))
    corners = corners * np.exp(1j * bearing)[:, None]
    return as_xy(np.stack([corners, np.roll(corners, 1, axis=1)], axis=2))


def _place_people(
    scan: Scan, laser_pose: Pose, rng: np.random.Generator
) -> tuple[Floats, Ints, Floats]:
    """Each person's position, the number of their group, and the yaw towards its center."""
    laser_xy = np.array(laser_pose[:2])
    directions = unit(scan.angles + laser_pose.yaw)
    free_length = np.minimum(np.where(scan.hits, scan.ranges, scan.range_max), _PLACEMENT.max_range)
    groups = _PLACEMENT.group_centers
    beams = rng.choice(len(free_length), groups, p=free_length / free_length.sum())
    ranges = free_length[beams] * rng.triangular(*_PLACEMENT.range_fraction, groups)
    centers = laser_xy + directions[beams] * ranges[:, None]

    used_groups = rng.integers(2, groups)
    count = rng.choice(_PLACEMENT.crowd_sizes)
    group = rng.integers(used_groups, size=count)
    yaw = rng.uniform(-np.pi, np.pi, count)
    xy = centers[group] - unit(yaw) * rng.uniform(*_PLACEMENT.group_radius, (count, 1))

    too_close = length(xy[:, None] - xy) < _PLACEMENT.min_distance
    overlaps_earlier_person = np.tril(too_close, -1).any(axis=1)
    obstacles = laser_xy + directions[scan.hits] * scan.ranges[scan.hits, None]
    clearance = length(xy[:, None] - obstacles).min(axis=1, initial=np.inf)
    valid = ~overlaps_earlier_person & (clearance > _PLACEMENT.min_distance / 2)
    valid &= length(xy - laser_xy) > _PLACEMENT.min_distance
    return xy[valid], group[valid], yaw[valid]
