"""A laser at the robot's center, with the faults of cheap lasers and of scan filters."""

from dataclasses import dataclass

import numpy as np

from benchmarks.approach_faults.bodies import Bodies
from benchmarks.approach_faults.faults import MASKS, Fault
from socialscene_core.common.geometry import Bools, Floats, Pose, unit, wrap
from socialscene_core.scene import People, Scan
from socialscene_core.simulation.sensors.laser import (
    Legs,
    distances_to_circles,
    distances_to_segments,
)


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a uniform distribution."""

    beam_counts: tuple[int, ...] = (360, 720)
    noise: float = 0.01  # m, the standard deviation of a range.
    range_min: float = 0.05  # m
    range_max: float = 12.0  # m
    blind_depth: tuple[float, float] = (0.12, 0.3)  # m. A long range_min, beyond the robot's edge.
    hall_range: float = 3.5  # m
    unstated_range: tuple[float, float] = (4.0, 8.0)  # m. The true range where range_max is inf.
    too_near_values: tuple[float, ...] = (np.inf, np.inf, 0.0, np.nan)
    invalid_values: tuple[float, ...] = (0.0, np.nan)
    dropped_values: tuple[float, ...] = (np.inf, 0.0, np.nan)
    dropped_share: tuple[float, float] = (0.05, 0.3)
    mask_width: tuple[float, float] = (0.9, 2.6)  # rad
    front_mask_share: float = 0.6  # The other masks point in any direction.
    front_mask_bearing: float = 0.15  # rad. A mask in front is centered within this.
    post_distance: tuple[float, float] = (0.55, 0.9)  # In robot radii.
    post_width: tuple[float, float] = (0.04, 0.14)  # rad
    post_bearing: tuple[float, float] = (0.5, 1.0)  # rad, from the robot's long axis.


_PARAMS = _Parameters()
_ON_OUTLINE = 1e-6  # m


class FaultyLaser:
    """Draws its specification once. Call `scan` in order of time, so that legs swing."""

    def __init__(
        self, rng: np.random.Generator, faults: frozenset[Fault], robot_radius: float
    ) -> None:
        self._rng = rng
        self._legs = Legs(int(rng.integers(2**31)))
        beams = rng.choice(_PARAMS.beam_counts)
        self._angles = np.linspace(-np.pi, np.pi, beams, endpoint=False)

        self.range_min = _PARAMS.range_min
        self._too_near_value = -np.inf
        if Fault.TOO_NEAR in faults:
            self.range_min = robot_radius + rng.uniform(*_PARAMS.blind_depth)
            self._too_near_value = rng.choice(_PARAMS.too_near_values)

        self._true_range = _PARAMS.range_max
        self._no_return_value = np.inf
        if Fault.INFINITE_RANGE in faults:
            self._true_range = rng.uniform(*_PARAMS.unstated_range)
        if Fault.NO_RETURN_INVALID in faults:
            self._true_range = _PARAMS.hall_range
            self._no_return_value = rng.choice(_PARAMS.invalid_values)
        self._range_max = np.inf if Fault.INFINITE_RANGE in faults else self._true_range

        self._dropped_share = rng.uniform(*_PARAMS.dropped_share) * (Fault.DROPPED_BEAMS in faults)
        self._dropped_value = rng.choice(_PARAMS.dropped_values)

        self._masked = self._draw_mask() & bool(faults & MASKS)
        self._masked_value = rng.choice(_PARAMS.invalid_values)
        if Fault.MASKED_BEYOND_RANGE in faults:
            self._masked_value = self._range_max + 1

        self._to_posts = np.full(beams, np.inf)
        if Fault.CHASSIS_POSTS in faults:
            self._to_posts = self._draw_posts(robot_radius)

    def __str__(self) -> str:
        mask_edges = np.degrees(self._angles[self._masked != np.roll(self._masked, 1)]).round()
        return (
            f"{len(self._angles)} beams from {self.range_min:.2f} to {self._range_max:.2f} m; "
            f"too near: {self._too_near_value}; no return: {self._no_return_value}; "
            f"{self._dropped_share:.0%} dropped as {self._dropped_value}; "
            f"{self._masked.mean():.0%} masked as {self._masked_value}, with edges at {mask_edges}°"
        )

    def scan(self, pose: Pose, objects: Bodies, people: People) -> tuple[Scan, Bools]:
        """The scan at a true pose, and for each object whether a beam of it measured that one."""
        origin = np.array(pose[:2])
        beams = unit(self._angles + pose.yaw)
        reflecting = objects[objects.reflects]
        circles = np.vstack([self._legs.update(people), reflecting.circles])
        to_circles = distances_to_circles(origin, beams, circles)
        to_segments = distances_to_segments(origin, beams, reflecting.segments)
        distances = np.minimum(np.minimum(to_circles, to_segments), self._to_posts)
        scan = Scan(
            t=people.t,
            frame_id="laser",
            angle_min=-np.pi,
            angle_increment=2 * np.pi / len(beams),
            range_min=self.range_min,
            range_max=self._range_max,
            ranges=self._ranges(distances),
        )
        measured = (scan.ranges > self.range_min) & (scan.ranges < self._range_max)
        endpoints = origin + distances[measured, None] * beams[measured]
        on_outline = np.abs(objects.distances(endpoints)) < _ON_OUTLINE
        return scan, on_outline.any(axis=0) & objects.reflects

    def _ranges(self, distances: Floats) -> Floats:
        """What the driver and its filters report for the true distances."""
        ranges = distances + self._rng.normal(0.0, _PARAMS.noise, len(distances))
        too_near = ranges <= self.range_min
        ranges[ranges >= self._true_range] = self._no_return_value
        ranges[too_near] = self._too_near_value
        ranges[self._rng.random(len(ranges)) < self._dropped_share] = self._dropped_value
        ranges[self._masked] = self._masked_value
        return ranges

    def _draw_mask(self) -> Bools:
        in_front = self._rng.random() < _PARAMS.front_mask_share
        max_bearing = _PARAMS.front_mask_bearing if in_front else np.pi
        bearing = self._rng.uniform(-max_bearing, max_bearing)
        return np.abs(wrap(self._angles - bearing)) < self._rng.uniform(*_PARAMS.mask_width) / 2

    def _draw_posts(self, robot_radius: float) -> Floats:
        """The distance along each beam to four posts at the corners of a rectangle, or inf."""
        bearing = self._rng.uniform(*_PARAMS.post_bearing)
        bearings = np.array([bearing, -bearing, np.pi - bearing, np.pi + bearing])
        offsets = np.abs(wrap(self._angles[:, None] - bearings)).min(axis=1)
        on_post = offsets < self._rng.uniform(*_PARAMS.post_width) / 2
        return np.where(on_post, robot_radius * self._rng.uniform(*_PARAMS.post_distance), np.inf)
