"""A simulated 2D laser at shin height, which sees a room and the legs of the people in it."""

import hashlib
from dataclasses import dataclass

import numpy as np

from socialscene_core import kalman
from socialscene_core.common.geometry import Floats, Ints, Pose, heading, length, unit
from socialscene_core.common.timeline import Timeline
from socialscene_core.roster import Roster
from socialscene_core.scene import People, Scan
from socialscene_core.simulation.room import Room

# The least and the most of what differs between people: the radius of a leg (bare ankles to wide
# trousers), the gap between the legs, the length of a step at 1 m/s, the angle by which one foot
# stands ahead of the other, and a phase.
_BUILDS = np.array([[0.04, 0.085], [0.02, 0.22], [0.45, 0.65], [-0.45, 0.45], [0.0, 2 * np.pi]])
_SHIN_SWING = 0.35  # how far a shin swings ahead of the body, in steps
_WALKING_SPEEDS = (0.2, 0.6)  # from standing to a full gait
_SHUFFLE, _SHUFFLE_RATE = 0.2, 0.15  # a stance drifts by this many radians, at this many a second


@dataclass(frozen=True)
class Scanner:
    """A model of laser. `dropout` is the share of beams that come back with nothing."""

    field_of_view: float = 2 * np.pi
    beams: int = 720
    range_min: float = 0.05
    range_max: float = 12.0
    noise: float = 0.01
    dropout: float = 0.0
    frame_id: str = "laser"

    @property
    def angles(self) -> Floats:
        return (np.arange(self.beams) / self.beams - 0.5) * self.field_of_view

    def measure(self, t: float, distances: Floats, rng: np.random.Generator) -> Scan:
        """The scan that it reports for the true `distances` along its beams."""
        ranges = distances + rng.normal(0.0, self.noise, self.beams)
        ranges[(ranges >= self.range_max) | (rng.random(self.beams) < self.dropout)] = np.inf
        first, step = -self.field_of_view / 2, self.field_of_view / self.beams
        return Scan(t, self.frame_id, first, step, self.range_min, self.range_max, ranges)


class Legs:
    """Gives people two legs each, which stand side by side or swing as they walk."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._timeline, self._roster = Timeline(), Roster(patience=2.0)
        self._motion = kalman.Motion(agility=1.0, position_stddev=0.05)
        self._builds = np.zeros((0, len(_BUILDS)))

    def update(self, people: People) -> Floats:
        """Circles of x, y and radius, (2n, 3): rows 2i and 2i + 1 are the legs of person i."""
        elapsed = self._timeline.advance(people.t, people.frame_id)
        if elapsed is None:
            self._motion.reset()
        velocity = self._motion.update(people)[:, kalman.VELOCITY]
        speed = length(velocity)
        slots = self._slots(people)
        radius, gap, step, stagger, phase = self._builds[slots].T
        step = step * np.sqrt(np.maximum(speed, _WALKING_SPEEDS[0]))
        walking = np.interp(speed, _WALKING_SPEEDS, (0.0, 1.0))
        self._builds[slots, -1] += np.pi * walking * speed * (elapsed or 0.0) / step

        stagger = stagger + _SHUFFLE * np.sin(_SHUFFLE_RATE * people.t + 100 * gap)
        facing = np.where(people.facing_known, people.yaw, phase) + stagger
        course = heading(velocity)
        across = unit(np.where(walking > 0.5, course, facing) + np.pi / 2)
        apart = radius + gap / 2 * (1 - walking / 2)
        swing = walking * _SHIN_SWING * step * np.sin(phase)
        offset = across * apart[:, None] + unit(course) * swing[:, None]
        centres = np.stack([people.xy + offset, people.xy - offset], axis=1).reshape(-1, 2)
        return np.column_stack([centres, np.repeat(radius, 2)])

    def _slots(self, people: People) -> Ints:
        """Each person's row of builds. A build follows from the id and the seed alone."""
        slots, absent = self._roster.update(people.ids, people.t)
        self._builds = self._roster.fitted(self._builds)
        for row in np.flatnonzero(np.isinf(absent)):
            digest = hashlib.sha256(f"{self._seed} {people.ids[row]}".encode()).digest()
            shares = np.frombuffer(digest, np.uint8, len(_BUILDS)) / 255
            self._builds[slots[row]] = _BUILDS[:, 0] + shares * np.ptp(_BUILDS, axis=1)
        return slots


class SimulatedLaser:
    """Scans of a room with people in it. Call `scan` in order of time, so that legs swing."""

    def __init__(self, room: Room, scanner: Scanner | None = None, seed: int = 0) -> None:
        self.room, self.scanner = room, scanner or Scanner()
        self._legs, self._rng = Legs(seed), np.random.default_rng(seed)

    def scan(self, people: People, pose: Pose) -> Scan:
        """What a laser at `pose` sees at `people.t`. Both are in the room's frame."""
        origin, beams = np.array(pose[:2]), unit(self.scanner.angles + pose.yaw)
        circles = np.vstack([self._legs.update(people), self.room.tables])
        distances = np.minimum(
            distances_to_circles(origin, beams, circles),
            distances_to_segments(origin, beams, self.room.segments),
        )
        return self.scanner.measure(people.t, distances, self._rng)


def distances_to_circles(origin: Floats, beams: Floats, circles: Floats) -> Floats:
    """How far each of the (n, 2) unit `beams` goes to a circle of x, y, radius; inf for none."""
    centres = circles[:, :2] - origin
    tangent_squared = (centres**2).sum(axis=1) - circles[:, 2] ** 2
    along = beams @ centres.T
    beam, circle = np.nonzero(
        along > np.sqrt(np.where(tangent_squared > 0, tangent_squared, np.inf))
    )
    along = along[beam, circle]
    distances = np.full(len(beams), np.inf)
    np.minimum.at(distances, beam, along - np.sqrt(np.abs(along**2 - tangent_squared[circle])))
    return distances


def distances_to_segments(origin: Floats, beams: Floats, segments: Floats) -> Floats:
    """How far each of the (n, 2) unit `beams` goes to one of (m, 2 ends, 2) segments."""
    starts, ends = segments[:, 0] - origin, segments[:, 1] - origin
    normals = beams[:, ::-1] * (-1.0, 1.0)
    start_side, end_side = normals @ starts.T, normals @ ends.T
    beam, segment = np.nonzero((start_side > 0) != (end_side > 0))
    areas = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    along = areas[segment] / (end_side[beam, segment] - start_side[beam, segment])
    distances = np.full(len(beams), np.inf)
    np.minimum.at(distances, beam[along > 0], along[along > 0])
    return distances
