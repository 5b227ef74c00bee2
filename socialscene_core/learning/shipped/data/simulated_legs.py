"""Short random scenes of a robot among people and clutter, seen by a random, imperfect laser."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Pose, length, unit
from socialscene_core.learning.shipped.data.buildings import Building
from socialscene_core.learning.shipped.data.laser_faults import LaserFaults
from socialscene_core.learning.shipped.data.pedestrians import leg_outlines, random_pedestrians
from socialscene_core.scene import Scan
from socialscene_core.simulation.sensors.laser import (
    Scanner,
    distances_to_circles,
    distances_to_segments,
)

# Labels of beams. A label from 0 up is the number of the person whom the beam hit.
BACKGROUND = -1
UNLABELED = -2


@dataclass(frozen=True)
class _ScannerParameters:
    """One of each tuple's values is drawn for a scene."""

    fields_of_view: tuple[float, ...] = (90, 180, 240, 270, 360)  # degrees
    angle_steps: tuple[float, ...] = (0.17, 0.25, 0.33, 0.36, 0.5, 0.7, 1.0)  # degrees
    angle_step_jitter: tuple[float, float] = (0.95, 1.05)  # The bounds of a factor on the step.
    max_beams: int = 1100
    max_ranges: tuple[float, ...] = (4.0, 5.6, 8.0, 12.0, 30.0, 30.0)  # m
    range_stddevs: tuple[float, ...] = (0.0, 0.004, 0.007, 0.01, 0.015, 0.025)  # m
    dropouts: tuple[float, ...] = (0, 0, 0, 0.01, 0.05)  # The probability of losing a beam.
    periods: tuple[float, ...] = (0.1, 0.133, 0.18)  # s


@dataclass(frozen=True)
class _RobotParameters:
    duration: float = 0.6  # s, of a scene.
    start_area: float = 0.8  # The central fraction of the building's length and width.
    driving_probability: float = 0.65
    max_speed: float = 1.3  # m/s
    course_stddev: float = 0.4  # rad, from the building's x axis in either direction.
    yaw_rate_stddev: float = 0.25  # rad/s
    yaw_acceleration_stddev: float = 0.6  # rad/s²
    max_parts: int = 4  # Round parts of the robot itself that the laser may see.
    part_probabilities: tuple[float, ...] = (0, 0.6)  # That each part exists. One is drawn.
    part_position_stddev: float = 0.25  # m, from the laser.
    min_part_distance: float = 0.15  # m, from the laser.
    part_radius: tuple[float, float] = (0.01, 0.06)  # m. Bounds.


@dataclass(frozen=True)
class _LegParameters:
    polygon_probability: float = 0.6  # That the legs of a scene are polygons, and not circles.
    min_mixed_pixel_shift: float = 0.1  # m. A beam beside a leg keeps its range if shifted less.
    max_label_distance: float = 0.25  # m. A point further from all legs' centers is background.


_SCANNER = _ScannerParameters()
_ROBOT = _RobotParameters()
_LEGS = _LegParameters()


class BackgroundScan(NamedTuple):
    """A scan with nobody in it, and the laser's pose in a frame that is fixed during the scene."""

    scan: Scan
    pose: Pose


class LabeledScan(NamedTuple):
    """A scan, and for each beam a person's number, `BACKGROUND` or `UNLABELED`."""

    scan: Scan
    labels: Ints


def simulate_drive(building: Building, rng: np.random.Generator) -> list[BackgroundScan]:
    """The scans of one scene, from a robot that stands or drives in an empty building."""
    scanner = _random_scanner(rng)
    half_size = np.array([building.length, building.width]) / 2
    start_xy = _ROBOT.start_area * rng.uniform(-half_size, half_size)
    start_yaw = rng.uniform(-np.pi, np.pi)
    driving = rng.random() < _ROBOT.driving_probability
    speed = driving * rng.uniform(0, _ROBOT.max_speed)
    course = rng.choice([0, np.pi]) + rng.normal(0, _ROBOT.course_stddev)
    velocity = speed * unit(course)
    yaw_rate = driving * rng.normal(0, _ROBOT.yaw_rate_stddev)
    yaw_acceleration = driving * rng.normal(0, _ROBOT.yaw_acceleration_stddev)
    to_robot_parts = distances_to_circles(np.zeros(2), unit(scanner.angles), _robot_parts(rng))
    faults = LaserFaults(rng)

    scans = []
    for t in np.arange(0, _ROBOT.duration, rng.choice(_SCANNER.periods)):
        xy = start_xy + velocity * t
        yaw = start_yaw + (yaw_rate + yaw_acceleration * t / 2) * t
        angles = scanner.angles + yaw
        directions = unit(angles)
        to_circles = distances_to_circles(xy, directions, building.circles)
        to_segments = distances_to_segments(xy, directions, building.segments)
        ranges = faults.blur(np.minimum.reduce([to_circles, to_robot_parts, to_segments]))
        ranges[faults.lost_beams(ranges, angles)] = np.inf
        scans.append(BackgroundScan(scanner.measure(t, ranges, rng), Pose(xy[0], xy[1], yaw)))
    return scans


def add_people(scene: list[BackgroundScan], rng: np.random.Generator) -> list[LabeledScan]:
    """The scans of a scene, simulated or real, with the legs of random people drawn into them."""
    first_scan, first_pose = scene[0]
    people = random_pedestrians(first_scan, first_pose, rng)
    faults = LaserFaults(rng)
    range_stddev = rng.choice(_SCANNER.range_stddevs)
    outlines = None
    if rng.random() < _LEGS.polygon_probability:
        outlines = leg_outlines(people.leg_circles(0), np.array(first_pose[:2]), rng)

    labeled_scans = []
    for scan, pose in scene:
        laser_xy = np.array(pose[:2])
        directions = unit(scan.angles + pose.yaw)
        legs = people.leg_circles(scan.t - first_scan.t)
        to_legs = _distances_to_legs(laser_xy, directions, legs, outlines)
        to_background = np.where(scan.hits, scan.ranges, np.inf)
        measured = faults.blur(np.minimum(to_legs, to_background))
        measured += rng.normal(0, range_stddev, len(measured))

        # Only the beams on a leg change, and the mixed pixels next to them.
        on_leg = to_legs < to_background
        near_leg = np.convolve(on_leg, np.ones(3), "same") > 0
        changed = on_leg | (near_leg & (measured < to_background - _LEGS.min_mixed_pixel_shift))
        ranges = np.where(changed, measured, scan.ranges)
        labels = np.full(len(ranges), BACKGROUND)
        if changed.any():
            points = laser_xy + directions[changed] * ranges[changed, None]
            labels[changed] = _label_points(points, legs)
        labeled_scans.append(LabeledScan(replace(scan, ranges=ranges), labels))
    return labeled_scans


def _random_scanner(rng: np.random.Generator) -> Scanner:
    field_of_view = np.radians(rng.choice(_SCANNER.fields_of_view))
    step = np.radians(rng.choice(_SCANNER.angle_steps) * rng.uniform(*_SCANNER.angle_step_jitter))
    return Scanner(
        field_of_view,
        beams=min(round(field_of_view / step), _SCANNER.max_beams),
        range_max=rng.choice(_SCANNER.max_ranges),
        noise=rng.choice(_SCANNER.range_stddevs),
        dropout=rng.choice(_SCANNER.dropouts),
    )


def _robot_parts(rng: np.random.Generator) -> Floats:
    """Random (n, 3) circles of x, y and radius, in the laser's frame."""
    centers = rng.normal(0, _ROBOT.part_position_stddev, (_ROBOT.max_parts, 2))
    radii = rng.uniform(*_ROBOT.part_radius, _ROBOT.max_parts)
    exists = rng.random(_ROBOT.max_parts) < rng.choice(_ROBOT.part_probabilities)
    return np.column_stack([centers, radii])[exists & (length(centers) > _ROBOT.min_part_distance)]


def _distances_to_legs(
    laser_xy: Floats, directions: Floats, leg_circles: Floats, outlines: Floats | None
) -> Floats:
    """Along each beam, to the legs' polygons if there are `outlines`, or else to their circles."""
    if outlines is None:
        return distances_to_circles(laser_xy, directions, leg_circles)
    segments = (outlines + leg_circles[:, None, None, :2]).reshape(-1, 2, 2)
    return distances_to_segments(laser_xy, directions, segments)


def _label_points(points: Floats, leg_circles: Floats) -> Ints:
    """For each of (n, 2) points, the person with the nearest leg, or `BACKGROUND`."""
    distances = length(points[:, None] - leg_circles[:, :2])
    person = distances.argmin(axis=1) // 2
    return np.where(distances.min(axis=1) < _LEGS.max_label_distance, person, BACKGROUND)
