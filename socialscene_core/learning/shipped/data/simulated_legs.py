"""Short random episodes of a robot among people and clutter, seen by a random, faulty laser."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, Pose, length, unit
from socialscene_core.learning.shipped.data.buildings import Building, leg_outlines
from socialscene_core.scene import Scan
from socialscene_core.simulation.sensors.laser import (
    Scanner,
    distances_to_circles,
    distances_to_segments,
)

_DURATION = 0.6
_NOISES = (0.0, 0.004, 0.007, 0.01, 0.015, 0.025)
_FAR = 100.0
_PERSONAL_SPACE = 0.42


class View(NamedTuple):
    """A scan of a place with nobody in it, and where the laser stood."""

    scan: Scan
    pose: Pose


class LabelledScan(NamedTuple):
    """A scan, and for each beam the number of the person whom it hit, or -1."""

    scan: Scan
    owners: Ints


@dataclass(frozen=True)
class _Crowd:
    """People on straight courses. Those who stand have no velocity, and may stand in mid-stride."""

    xy: Floats
    velocity: Floats
    yaw: Floats
    radius: Floats
    half_stance: Floats
    swing: Floats
    phase: Floats

    def legs(self, t: float) -> Floats:
        """Circles of x, y and radius, two rows a person."""
        phase = self.phase + 5.0 * np.sqrt(length(self.velocity)) * t
        offset = unit(self.yaw + np.pi / 2) * self.half_stance[:, None]
        offset += unit(self.yaw) * (self.swing * np.sin(phase))[:, None]
        centres = (self.xy + self.velocity * t)[:, None] + offset[:, None] * [[1], [-1]]
        return np.column_stack([centres.reshape(-1, 2), self.radius.repeat(2)])


def drive(building: Building, rng: np.random.Generator) -> list[View]:
    """A little over half a second of a robot that stands or drives, and sees parts of itself."""
    scanner = _any_scanner(rng)
    half = np.array([building.size.real, building.size.imag]) / 2
    origin, yaw = 0.8 * rng.uniform(-half, half), rng.uniform(-np.pi, np.pi)
    driving = rng.random() < 0.65
    velocity = driving * rng.uniform(0, 1.3) * unit(rng.choice([0, np.pi]) + rng.normal(0, 0.4))
    turn_rate, turn_gain = driving * rng.normal(0, (0.25, 0.6))
    mounts = np.column_stack([rng.normal(0, 0.25, (4, 2)), rng.uniform(0.01, 0.06, 4)])
    mounts = mounts[(rng.random(4) < rng.choice([0, 0.6])) & (length(mounts[:, :2]) > 0.15)]
    faults, views = _Faults(rng), []
    for t in np.arange(0, _DURATION, rng.choice([0.1, 0.133, 0.18])):
        place, heading = origin + velocity * t, yaw + (turn_rate + turn_gain * t / 2) * t
        beams = unit(scanner.angles + heading)
        distances = np.minimum.reduce(
            [
                distances_to_circles(place, beams, building.circles),
                distances_to_circles(np.zeros(2), unit(scanner.angles), mounts),
                distances_to_segments(place, beams, building.segments),
            ]
        )
        distances = faults.smear(distances)
        distances[faults.silent(distances, scanner.angles + heading)] = np.inf
        views.append(View(scanner.measure(t, distances, rng), Pose(place[0], place[1], heading)))
    return views


def add_people(views: list[View], rng: np.random.Generator) -> list[LabelledScan]:
    """The scans of `views`, simulated or real, with a random crowd drawn into them."""
    crowd, faults, noise = _any_crowd(views[0], rng), _Faults(rng), rng.choice(_NOISES)
    origin = np.array(views[0].pose[:2])
    outlines = leg_outlines(crowd.legs(0), origin, rng) if rng.random() < 0.6 else None
    sightings = []
    for scan, pose in views:
        place, beams = np.array(pose[:2]), unit(scan.angles + pose.yaw)
        legs = crowd.legs(scan.t - views[0].scan.t)
        if outlines is None:
            to_legs = distances_to_circles(place, beams, legs)
        else:
            sides = (outlines + legs[:, None, None, :2]).reshape(-1, 2, 2)
            to_legs = distances_to_segments(place, beams, sides)
        behind = np.where(scan.hits, scan.ranges, np.inf)
        on_leg = to_legs < behind
        smeared = faults.smear(np.minimum(to_legs, behind)) + rng.normal(0, noise, len(beams))
        touched = np.convolve(on_leg, np.ones(3), "same") > 0
        touched &= on_leg | (smeared < behind - 0.1)
        ranges = np.where(touched, smeared, scan.ranges)
        owners = np.full(len(beams), -1)
        if touched.any():
            gaps = length((place + beams[touched] * ranges[touched, None])[:, None] - legs[:, :2])
            owners[touched] = np.where(gaps.min(axis=1) < 0.25, gaps.argmin(axis=1) // 2, -1)
        sightings.append(LabelledScan(replace(scan, ranges=ranges), owners))
    return sightings


def _any_scanner(rng: np.random.Generator) -> Scanner:
    field_of_view = np.radians(rng.choice([90, 180, 240, 270, 360]))
    step = np.radians(rng.choice([0.17, 0.25, 0.33, 0.36, 0.5, 0.7, 1.0]) * rng.uniform(0.95, 1.05))
    return Scanner(
        field_of_view,
        beams=min(round(field_of_view / step), 1100),
        range_max=rng.choice([4.0, 5.6, 8.0, 12.0, 30.0, 30.0]),
        noise=rng.choice(_NOISES),
        dropout=rng.choice([0, 0, 0, 0.01, 0.05]),
    )


def _any_crowd(view: View, rng: np.random.Generator) -> _Crowd:
    """People alone and in knots, on the floor that the laser sees."""
    scan, laser = view.scan, np.array(view.pose[:2])
    beams = unit(scan.angles + view.pose.yaw)
    free = np.minimum(np.where(scan.hits, scan.ranges, scan.range_max), 10.0)
    chosen = rng.choice(len(free), 7, p=free / free.sum())
    knots = (
        laser
        + beams[chosen] * (free[chosen] * rng.triangular(0.05, 0.8, 1.0, len(chosen)))[:, None]
    )
    knot = rng.integers(rng.integers(2, len(knots)), size=rng.choice([1, 2, 4, 7, 12, 24]))
    around = rng.uniform(-np.pi, np.pi, len(knot))
    xy = knots[knot] - unit(around) * rng.uniform(0.3, 0.9, (len(knot), 1))
    crowded = np.tril(length(xy[:, None] - xy) < _PERSONAL_SPACE, -1).any(axis=1)
    things = laser + beams[scan.hits] * scan.ranges[scan.hits, None]
    clear = length(xy[:, None] - things).min(axis=1, initial=np.inf) > _PERSONAL_SPACE / 2
    room = clear & ~crowded & (length(xy - laser) > _PERSONAL_SPACE)
    xy, knot, around, n = xy[room], knot[room], around[room], room.sum()
    walking = (rng.random(len(knots)) < rng.uniform(0.1, 0.9))[knot]
    course = rng.uniform(-np.pi, np.pi, len(knots))[knot] + rng.normal(0, 0.15, n)
    running = walking & (rng.random(len(knots)) < 0.2)[knot]
    speed = walking * rng.uniform(0.3, 1.7, len(knots))[knot] + running * rng.uniform(0.5, 2.5, n)
    radius = rng.triangular(0.03, 0.058, 0.095, n)
    striding = walking | (rng.random(n) < 0.35)
    gap = np.where(striding, rng.uniform(0, 0.14, n), rng.triangular(-0.02, 0.1, 0.32, n))
    skirt = rng.random(n) < 0.03
    return _Crowd(
        xy,
        unit(course) * speed[:, None],
        np.where(walking, course, around),
        np.where(skirt, 2 * radius + 0.03, radius),
        np.where(skirt, 0.04, radius + gap / 2),
        np.where(striding, rng.uniform(0.1, 0.32, n) + 0.12 * running, 0.06)
        * np.where(skirt, 0.2, 1),
        rng.uniform(-np.pi, np.pi, n),
    )


class _Faults:
    """What real lasers do beyond noise: wide beams, mixed edges, and surfaces that give no echo."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._blurred, self._mixing = rng.random() < 0.5, rng.choice([0, 0, 0.2, 0.6])
        self._grazing = rng.choice([np.inf, np.inf, 8.0, 3.0])
        self._dark = rng.normal(0, 1, 200) > rng.choice([np.inf, np.inf, 1.5, 0.8])
        self._flicker = rng.uniform(0.6, 1.0)

    def smear(self, distances: Floats) -> Floats:
        """Surfaces smoothed, and some beams beside an edge drawn towards it."""
        rng, n = self._rng, len(distances)
        distances = np.minimum(distances, _FAR)
        steps = _steps(distances)
        distances = distances + self._blurred * (steps * (np.abs(steps) < 0.1)).sum(axis=0) / 3
        edge = steps.min(axis=0)
        mixed = (edge < -0.1) & (rng.random(n) < self._mixing)
        return distances + mixed * edge * np.where(edge > -1.5, rng.random(n) ** 0.5, 1)

    def silent(self, distances: Floats, bearings: Floats) -> Bools:
        """The beams that graze a surface, or that meet a dark one."""
        rng, n = self._rng, len(distances)
        slope = np.abs(_steps(distances)).min(axis=0) / (distances * (bearings[1] - bearings[0]))
        sector = (bearings / (2 * np.pi) * len(self._dark)).astype(int) % len(self._dark)
        grazed = slope > self._grazing * rng.uniform(0.7, 1.3, n)
        return grazed | (self._dark[sector] & (rng.random(n) < self._flicker))


def _steps(distances: Floats) -> Floats:
    """How much further the beam before, and the beam after, reach than each beam."""
    return np.stack([np.roll(distances, 1), np.roll(distances, -1)]) - distances
