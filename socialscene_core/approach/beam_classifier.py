"""Finds the beams that hit the robot itself, and tells open space from a blind sector."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from socialscene_core.approach.posed_scan import (
    Beams,
    PosedScan,
    beam_count,
    is_full_circle,
    run_labels,
    run_lengths,
)
from socialscene_core.approach.world_state import MapLayer
from socialscene_core.common.geometry import Bools, Floats, Ints, length, unit, wrap
from socialscene_core.common.neighbors import nearest
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Scan


@dataclass(frozen=True)
class _Parameters:
    range_noise: float = 0.04  # m. A beam that often hits the robot may read this far outside it.
    body_smoothing: float = 0.1  # The weight of one scan in a beam's share of hits on the robot.
    min_body_share: float = 0.2  # A beam with a larger share hits the robot often.
    post_edge: float = np.radians(2)  # rad. The beams this close to a post may hit it too.
    max_post_width: float = 0.08  # m. A wider part of the robot casts a blind sector.
    max_post_angle: float = np.radians(25)  # rad. So does one with a wider shadow.

    min_sector: float = np.radians(12)  # rad. A narrower run of beams is evidence of nothing.
    reliable_share: float = 0.7  # Of the laser's range. A nearer surface returns the beam.
    fading_share: float = 0.85  # Of the laser's range. A wall may leave its range from here on.
    sudden_share: float = 0.95  # Of the laser's range. A nearer surface does not vanish at once.
    min_lost_share: float = 0.25  # If this share of the beams and all others stop, it is a fault.
    min_enclosed_share: float = 0.8  # Of the other beams. If more return, walls are all around.
    point_radius: float = 0.05  # m, of the surface for which a remembered or mapped point stands.
    wall_length: float = 0.6  # m. A continuous surface this long is no leg or post.
    max_wall_gap: float = 0.12  # m between neighboring hits on one surface, for each m of range.
    max_person_distance: float = 2.0  # m. The laser should see the legs of someone nearer.
    leg_distance: float = 0.6  # m. A hit this close to a person shows that it does.
    person_sector: float = np.radians(20)  # rad, on each side of someone whom it does not see.
    person_memory: float = 3.0  # s for which that sector stays blind.
    map_distances: tuple[float, float] = (1.0, 4.0)  # m. Mapped cells between these are expected.
    min_mapped_share: float = 0.8  # Of a run's beams. Glass and marked hazards fill less of one.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class Expectation:
    """What the laser should see, as (n, 2) points in the world frame."""

    surfaces: Floats  # What it has seen at rest, and has not seen leave.
    just_seen: Bools  # The surfaces that the previous scan showed.
    people: Floats
    maps: tuple[MapLayer, ...]


class _Flank(Enum):
    """What the beams beside a silent run show."""

    CUT_WALL = auto()  # A wall that ends abruptly.
    FADING_WALL = auto()  # A wall that leaves the laser's range.
    OTHER = auto()


class BeamClassifier:
    """Follows the scans of one laser. Its arrays have a value for each beam.

    Many lasers report open space as 0 or NaN, and so do filters and faults. Such a silent beam is
    open unless there is evidence that it should have hit something.
    """

    def __init__(self, beam_total: int) -> None:
        self.last_return = np.full(beam_total, -np.inf)  # s, when each beam last hit something.
        self._blind_until = np.full(beam_total, -np.inf)  # s. A return ends it sooner.
        self._body_share = np.zeros(beam_total)
        self._previous_hits = np.zeros(beam_total, bool)
        self._longest_return = 0.0

    def resampled(self, beam_total: int) -> "BeamClassifier":
        """For a scan with another number of beams. Some drivers vary it from scan to scan."""
        other = BeamClassifier(beam_total)
        if len(self.last_return):
            rows = np.arange(beam_total) * len(self.last_return) // max(beam_total, 1)
            for name, value in vars(self).items():
                setattr(other, name, value[rows] if isinstance(value, np.ndarray) else value)
        return other

    def without_body(self, scan: Scan, to_edge: Floats) -> Beams:
        """The beams, of which those that hit the robot are blind. See `distances_to_edge`."""
        beams = Beams.of(scan)
        too_near = scan.ranges == -np.inf
        measured = np.where(too_near, scan.range_min, scan.ranges)
        inside = (measured > 0) & (measured < to_edge)
        self._body_share += _PARAMS.body_smoothing * (inside - self._body_share)
        window = np.ones(2 * beam_count(_PARAMS.post_edge, scan) + 1)
        beside = np.convolve(inside, window)[len(window) // 2 :][: len(inside)] > 0
        likely = beside | (self._body_share > _PARAMS.min_body_share)
        on_body = inside | (likely & (measured > 0) & (measured < to_edge + _PARAMS.range_noise))

        shadow = run_lengths(on_body | beams.dropout, scan) * abs(scan.angle_increment)
        width = shadow * np.where(on_body, measured, 0.0)
        is_post = on_body & (shadow <= _PARAMS.max_post_angle) & (width <= _PARAMS.max_post_width)
        # Something that is too near to measure may be anywhere outside the robot.
        ranges = np.where(too_near & (to_edge > 0), to_edge, beams.ranges)
        return replace(beams, ranges=np.where(on_body, np.nan, ranges), behind_post=is_post)

    def with_open_space(self, laser: PosedScan, expected: Expectation) -> Beams:
        """The laser's beams, of which the silent ones are now either open or doubtful."""
        scan = laser.scan
        beams = laser.beams
        self.last_return[laser.hits] = scan.t
        self._blind_until[laser.hits] = -np.inf
        self._longest_return = beams.ranges[laser.hits].max(initial=self._longest_return)
        all_lost = not laser.hits.any() and self._previous_hits.mean() > _PARAMS.min_lost_share
        self._previous_hits = laser.hits
        # A laser that reports open space as REP 117 says means a fault by 0 and NaN.
        if not beams.silent.any() or _wide_runs(beams.ranges == np.inf, scan).any():
            return beams

        lasting = all_lost | self._misses_surfaces(laser, expected)
        masked = self._has_other_value(laser)
        for run in self._runs_that_never_returned(laser):
            lasting[run] |= self._is_cut_out(laser, run)
            masked[run] |= self._misses_map(laser, run, expected.maps)
        self._blind_until[lasting & beams.silent] = np.inf
        brief = self._misses_people(laser, expected.people) & (self._blind_until < np.inf)
        self._blind_until[brief] = scan.t + _PARAMS.person_memory

        doubtful = beams.silent & (masked | (self._blind_until > scan.t))
        ranges = np.where(beams.silent & ~doubtful, np.inf, beams.ranges)
        untested = beams.silent & ~doubtful & np.isinf(self.last_return)
        return replace(beams, ranges=ranges, doubtful=doubtful, untested=untested)

    def _reach(self, scan: Scan) -> float:
        """The laser's range. If it states none, its longest return so far."""
        return scan.range_max if np.isfinite(scan.range_max) else self._longest_return

    def _has_other_value(self, laser: PosedScan) -> Bools:
        """Where wide runs of both 0 and NaN occur, the beams with the value that a filter wrote.

        A driver has one value for open space. That is the value of more beams that have returned
        before, or else 0.
        """
        scan = laser.scan
        zeros = _wide_runs(scan.ranges == 0, scan)
        nans = _wide_runs(np.isnan(scan.ranges), scan)
        if not (zeros.any() and nans.any()):
            return np.zeros_like(zeros)
        has_returned = np.isfinite(self.last_return)
        return zeros if has_returned[nans].sum() > has_returned[zeros].sum() else nans

    def _misses_surfaces(self, laser: PosedScan, expected: Expectation) -> Bools:
        """The silent beams that point at a surface which the laser has seen."""
        shares = np.where(expected.just_seen, _PARAMS.sudden_share, _PARAMS.reliable_share)
        in_range = length(expected.surfaces - laser.origin) < shares * self._reach(laser.scan)
        missed = _beams_at(laser, expected.surfaces[in_range]) & laser.beams.silent
        return _wide_runs(missed, laser.scan)

    def _misses_people(self, laser: PosedScan, people_xy: Floats) -> Bools:
        """The silent beams around people who are near, and whose legs no beam hits."""
        scan = laser.scan
        limit = min(_PARAMS.max_person_distance, _PARAMS.reliable_share * scan.range_max)
        near_xy = people_xy[length(people_xy - laser.origin) < limit]
        adjacent, in_view = laser.adjacent_beams(near_xy, ~laser.beams.dropout)
        unseen_xy = near_xy[in_view & laser.beams.silent[adjacent].all(axis=0)]
        if len(unseen_xy) and laser.hits.any():
            unseen_xy = unseen_xy[nearest(unseen_xy, laser.hit_xy)[0] > _PARAMS.leg_distance]
        offsets = np.abs(wrap(scan.angles[:, None] - laser.bearings(unseen_xy)))
        return np.asarray(laser.beams.silent & (offsets < _PARAMS.person_sector).any(axis=1))

    def _runs_that_never_returned(self, laser: PosedScan) -> list[Ints]:
        """The beams of each wide silent run that is mostly of such beams, in angular order."""
        labels = run_labels(_wide_runs(laser.beams.silent, laser.scan), laser.scan)
        # Counting from a beam that is in no run keeps together a run that spans the scan's ends.
        order = np.roll(np.arange(len(labels)), -labels.argmin())
        runs = [order[labels[order] == label] for label in range(1, labels.max() + 1)]
        return [run for run in runs if np.isinf(self.last_return[run]).mean() > 0.5]

    def _is_cut_out(self, laser: PosedScan, run: Ints) -> bool:
        """Whether a run of at most a half turn is a gap in walls that are well within range."""
        if len(run) > beam_count(np.pi, laser.scan):
            return False
        flanks = {self._flank(laser, run[0], -1), self._flank(laser, run[-1], 1)}
        others = int((laser.hits | laser.no_return).sum()) - len(run)
        returned_share = int(laser.hits.sum()) / max(others, len(run))
        is_enclosed = returned_share > _PARAMS.min_enclosed_share
        return _Flank.FADING_WALL not in flanks and (is_enclosed or _Flank.OTHER not in flanks)

    def _flank(self, laser: PosedScan, beam: int, side: int) -> _Flank:
        """What is on one side (1 or -1) of a beam."""
        scan = laser.scan
        outward = beam + side * np.arange(1, len(scan.ranges))
        if not is_full_circle(scan):
            outward = outward[(outward >= 0) & (outward < len(scan.ranges))]
        outward %= len(scan.ranges)
        offsets = np.flatnonzero(laser.hits[outward])
        if not len(offsets) or offsets[0] > beam_count(_PARAMS.min_sector, scan):
            return _Flank.OTHER
        ranges = laser.beams.ranges[outward[offsets]]
        xy = ranges[:, None] * unit(scan.angles[outward[offsets]])
        last = int((length(xy - xy[0]) > _PARAMS.wall_length).argmax())
        gaps = length(np.diff(xy[: last + 1], axis=0))
        max_gap = _PARAMS.max_wall_gap * max(ranges[0], 1.0)
        is_far = ranges[0] + min(gaps[:1].sum(), max_gap) > _PARAMS.fading_share * self._reach(scan)
        if last and is_far and ranges[0] > ranges[last]:
            return _Flank.FADING_WALL
        is_wall = last and gaps.max() < max_gap
        return _Flank.CUT_WALL if is_wall else _Flank.OTHER

    def _misses_map(self, laser: PosedScan, run: Ints, maps: tuple[MapLayer, ...]) -> bool:
        """Whether nearly all the beams of a run point at mapped obstacles within range."""
        min_distance, max_distance = _PARAMS.map_distances
        max_distance = min(max_distance, _PARAMS.reliable_share * laser.scan.range_max)
        for layer in maps:
            xy = layer.occupied_near(laser.origin, max_distance)
            expected = _beams_at(laser, xy[length(xy - laser.origin) > min_distance])
            if expected[run].mean() > _PARAMS.min_mapped_share:
                return True
        return False


def distances_to_edge(scan: Scan, base_from_laser: Transform, robot_radius: float) -> Floats:
    """How far each beam goes before it leaves the robot's disc, or 0 if it is never inside.

    For a laser at p and a beam b, it is the larger root of |p + d b| = radius.
    """
    position = np.array(base_from_laser.translation[:2])
    along = base_from_laser.vectors(unit(scan.angles)) @ position
    discriminant = along**2 + robot_radius**2 - position @ position
    return np.where(discriminant > 0, np.maximum(np.sqrt(np.abs(discriminant)) - along, 0), 0.0)


def _wide_runs(mask: Bools, scan: Scan) -> Bools:
    return run_lengths(mask, scan) >= beam_count(_PARAMS.min_sector, scan)


def _beams_at(laser: PosedScan, points: Floats) -> Bools:
    """The beams that pass close to any of (n, 2) points."""
    angles = wrap(laser.scan.angles)
    order = np.argsort(angles)
    bearings = laser.bearings(points)
    half_widths = np.arctan2(_PARAMS.point_radius, length(points - laser.origin))
    half_widths += abs(laser.scan.angle_increment)
    first = np.searchsorted(angles[order], bearings - half_widths)
    end = np.searchsorted(angles[order], bearings + half_widths)
    size = len(angles) + 1
    depth = (np.bincount(first, minlength=size) - np.bincount(end, minlength=size)).cumsum()
    return np.asarray(depth[:-1] > 0)[np.argsort(order)]
