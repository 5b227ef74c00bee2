"""A simulated 2D laser at shin height, which sees a room and the legs of the people in it."""

import hashlib
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Pose, heading, length, unit
from socialscene_core.common.kalman import VelocityEstimator
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import People, Scan
from socialscene_core.simulation.room import Room


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max over people."""

    leg_radius: tuple[float, float] = (0.04, 0.085)  # m, from bare ankles to wide trousers.
    leg_gap: tuple[float, float] = (0.02, 0.22)  # m, between the legs when standing.
    step_length: tuple[float, float] = (0.45, 0.65)  # m, at 1 m/s. It grows as sqrt(speed).
    stance_angle: tuple[float, float] = (-0.45, 0.45)  # rad, by which one foot stands ahead.
    stance_drift: float = 0.2  # rad, the amplitude of a slow oscillation of that angle.
    stance_drift_rate: float = 0.15  # rad/s, its angular frequency.
    stance_drift_phase: float = 100.0  # rad/m. Times `leg_gap`, it gives each person a phase.
    shin_swing: float = 0.35  # How far a shin swings ahead of the body, in step lengths.
    standing_speed: float = 0.2  # m/s. Slower people's legs do not swing.
    full_gait_speed: float = 0.6  # m/s. Faster people's legs swing fully.
    process_noise: float = 1.0  # m²/s³, of the filter that estimates velocities.
    position_stddev: float = 0.05  # m, of that filter's measurements.
    max_age: float = 2.0  # s. The gait of someone who is absent for longer starts again.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class Scanner:
    """The specification of a laser."""

    field_of_view: float = 2 * np.pi  # rad
    beams: int = 720
    range_min: float = 0.05  # m
    range_max: float = 12.0  # m
    noise: float = 0.01  # m, the standard deviation of a range.
    dropout: float = 0.0  # The fraction of beams that have no return.
    frame_id: str = "laser"
    sweep_time: float = 0.0  # s, for all the beams.
    spins_clockwise: bool = False  # Its driver then lists the beams in reverse order of time.

    @property
    def angles(self) -> Floats:
        return (np.arange(self.beams) / self.beams - 0.5) * self.field_of_view

    @property
    def beam_times(self) -> Floats:
        """Seconds after the stamp."""
        times = np.arange(self.beams, dtype=float) * (self.sweep_time / self.beams)
        return times[::-1] if self.spins_clockwise else times

    def measure(self, t: float, distances: Floats, rng: np.random.Generator) -> Scan:
        """The scan that it reports for the true `distances` along its beams."""
        ranges = distances + rng.normal(0.0, self.noise, self.beams)
        ranges[(ranges >= self.range_max) | (rng.random(self.beams) < self.dropout)] = np.inf
        return Scan(
            t,
            self.frame_id,
            angle_min=-self.field_of_view / 2,
            angle_increment=self.field_of_view / self.beams,
            range_min=self.range_min,
            range_max=self.range_max,
            ranges=ranges,
            time_increment=self.sweep_time / self.beams,
        )


@dataclass
class _Gaits(NamedArrays):
    """A row for each person. `_Parameters` gives the units."""

    leg_radius: Floats
    leg_gap: Floats
    step_length: Floats
    stance_angle: Floats
    phase: Floats  # rad. One step adds pi.

    @classmethod
    def from_quantiles(cls, quantiles: Floats) -> "_Gaits":
        """From (people, 5) numbers between 0 and 1, one for each field."""

        def scaled(column: int, bounds: tuple[float, float]) -> Floats:
            low, high = bounds
            return low + quantiles[:, column] * (high - low)

        return cls(
            leg_radius=scaled(0, _PARAMS.leg_radius),
            leg_gap=scaled(1, _PARAMS.leg_gap),
            step_length=scaled(2, _PARAMS.step_length),
            stance_angle=scaled(3, _PARAMS.stance_angle),
            phase=scaled(4, (0.0, 2 * np.pi)),
        )


class Legs:
    """Gives each person two legs, which stand side by side or swing as the person walks."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._timeline = Timeline()
        self._velocities = VelocityEstimator(
            _PARAMS.process_noise, _PARAMS.position_stddev, max_age=_PARAMS.max_age
        )
        # `_begin_frame` replaces a newcomer's row with the gait of their id.
        self._gaits = PersonState(lambda count: self._gaits_of([""] * count), _PARAMS.max_age)

    def update(self, people: People) -> Floats:
        """Circles of x, y and radius, (2n, 3): rows 2i and 2i + 1 are the legs of person i."""
        dt = self._timeline.advance(people.t, people.frame_id)
        if dt is None:
            self._velocities.reset()
            dt = 0.0
        velocity = self._velocities.update(people).velocity
        gaits = self._begin_frame(people)

        speed = length(velocity)
        course = heading(velocity)
        step_length = gaits.step_length * np.sqrt(np.maximum(speed, _PARAMS.standing_speed))
        # From 0 when standing to 1 at a full gait.
        walking = np.interp(speed, (_PARAMS.standing_speed, _PARAMS.full_gait_speed), (0.0, 1.0))
        swing = walking * _PARAMS.shin_swing * step_length * np.sin(gaits.phase)
        sideways = unit(np.where(walking > 0.5, course, _stance_yaw(people, gaits)) + np.pi / 2)
        # The gap between the legs halves at a full gait.
        half_width = gaits.leg_radius + gaits.leg_gap / 2 * (1 - walking / 2)
        offset = sideways * half_width[:, None] + unit(course) * swing[:, None]
        gaits.phase += np.pi * walking * speed * dt / step_length

        centers = np.stack([people.xy + offset, people.xy - offset], axis=1).reshape(-1, 2)
        return np.column_stack([centers, np.repeat(gaits.leg_radius, 2)])

    def _begin_frame(self, people: People) -> _Gaits:
        """The gaits of `people`, in their order."""
        new = np.flatnonzero(np.isinf(self._gaits.begin_frame(people.ids, people.t)))
        if len(new):
            self._gaits.rows[new] = self._gaits_of([people.ids[row] for row in new])
        return self._gaits.rows

    def _gaits_of(self, ids: list[str]) -> _Gaits:
        """Initial gaits. Each comes from a hash, so it depends on only the seed and the id."""
        digests = [hashlib.sha256(f"{self._seed} {name}".encode()).digest() for name in ids]
        hashes = np.frombuffer(b"".join(digests), np.uint8)
        return _Gaits.from_quantiles(hashes.reshape(-1, hashlib.sha256().digest_size) / 255)


def _stance_yaw(people: People, gaits: _Gaits) -> Floats:
    """The yaw of each standing person's feet. It is arbitrary where the body's yaw is unknown."""
    drift_phase = _PARAMS.stance_drift_rate * people.t + _PARAMS.stance_drift_phase * gaits.leg_gap
    stance_angle = gaits.stance_angle + _PARAMS.stance_drift * np.sin(drift_phase)
    return np.where(people.facing_known, people.yaw, gaits.phase) + stance_angle


class SimulatedLaser:
    """Scans of a room with people in it. Call `scan` in order of time, so that legs swing."""

    def __init__(self, room: Room, scanner: Scanner | None = None, seed: int = 0) -> None:
        self.room = room
        self.scanner = scanner or Scanner()
        self._legs = Legs(seed)
        self._rng = np.random.default_rng(seed)

    def scan(self, people: People, pose: Pose, turn_rate: float = 0.0) -> Scan:
        """What a laser at `pose` sees at `people.t`. Both are in the room's frame.

        It turns at `turn_rate`, in rad/s, during the sweep.
        """
        origin = np.array(pose[:2])
        beams = unit(self.scanner.angles + pose.yaw + turn_rate * self.scanner.beam_times)
        circles = np.vstack([self._legs.update(people), self.room.tables])
        distances = np.minimum(
            distances_to_circles(origin, beams, circles),
            distances_to_segments(origin, beams, self.room.segments),
        )
        return self.scanner.measure(people.t, distances, self._rng)


def distances_to_circles(origin: Floats, beams: Floats, circles: Floats) -> Floats:
    """How far each of (n, 2) unit `beams` goes to one of (m, 3) circles of x, y, radius, or inf.

    For a center c and a beam b, let a = b·c and T² = |c|² - r². The beam hits where a > T, at a
    distance of a - sqrt(a² - T²). A circle that contains the origin is not hit.
    """
    centers = circles[:, :2] - origin
    tangent_squared = (centers**2).sum(axis=1) - circles[:, 2] ** 2
    tangent = np.sqrt(np.where(tangent_squared > 0, tangent_squared, np.inf))
    along = beams @ centers.T
    beam, circle = np.nonzero(along > tangent)
    along = along[beam, circle]
    distances = np.full(len(beams), np.inf)
    np.minimum.at(distances, beam, along - np.sqrt(np.abs(along**2 - tangent_squared[circle])))
    return distances


def distances_to_segments(origin: Floats, beams: Floats, segments: Floats) -> Floats:
    """How far each of (n, 2) unit `beams` goes to one of (m, 2 ends, 2) segments, or inf.

    The line of a beam b crosses a segment whose ends s and e lie on opposite sides of it, at a
    distance of cross(s, e) / (cross(b, e) - cross(b, s)). That is negative behind the origin.
    """
    starts = segments[:, 0] - origin
    ends = segments[:, 1] - origin
    normals = beams[:, ::-1] * (-1.0, 1.0)
    start_side = normals @ starts.T
    end_side = normals @ ends.T
    beam, segment = np.nonzero((start_side > 0) != (end_side > 0))
    cross = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    along = cross[segment] / (end_side[beam, segment] - start_side[beam, segment])
    distances = np.full(len(beams), np.inf)
    np.minimum.at(distances, beam[along > 0], along[along > 0])
    return distances
