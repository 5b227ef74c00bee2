"""A scan in the world frame, and what each of its beams shows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from socialscene_core.common.geometry import Bools, Floats, Ints, heading, length, unit, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import Scan


@dataclass(frozen=True)
class _Parameters:
    max_angle_to_beam: float = np.radians(5)  # rad. A beam covers the directions this close to it.
    max_dropout: float = np.radians(3)  # rad. A narrower run of beams with no return is ignored.
    majority_window: float = np.radians(10)  # rad. Mixed +inf and invalid beams count as most do.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class Beams:
    """The meaning of each beam of a scan. It does not depend on the laser's pose."""

    ranges: Floats  # m to a hit, inf for a beam that passed through open space, or NaN if blind.
    dropout: Bools  # Single lost beams, for which their neighbors stand in.
    silent: Bools  # They read 0 or NaN, which may mean open space or a fault.
    doubtful: Bools  # Silent, and blind because they should have hit something.
    untested: Bools  # Silent and taken as open, though they have never returned.
    behind_post: Bools  # Blind, but in a shadow of the robot that is too narrow to stop it.

    @classmethod
    def of(cls, scan: Scan) -> "Beams":
        """By REP 117 alone: +inf is open, -inf is a hit at `range_min`, and the rest is blind.

        `range_max` itself is open too. Filters mark a discarded beam with a finite value above it.
        """
        is_open = (scan.ranges == np.inf) | (scan.ranges == scan.range_max)
        invalid = (scan.ranges == 0) | np.isnan(scan.ranges)
        no_return = is_open | invalid
        step = abs(scan.angle_increment)
        dropout = no_return & (run_lengths(no_return, scan) * step <= _PARAMS.max_dropout)
        balance = invalid.astype(float) - (is_open & ~invalid)
        mostly_invalid = uniform_filter1d(balance, beam_count(_PARAMS.majority_window, scan)) > 0
        silent = no_return & ~dropout & mostly_invalid

        is_hit = scan.hits | ((scan.ranges == scan.range_min) & ~no_return)
        ranges = np.where(is_hit, scan.ranges, np.nan)
        ranges[scan.ranges == -np.inf] = scan.range_min
        ranges[no_return & ~dropout & ~silent] = np.inf
        none = np.zeros(len(ranges), bool)
        return cls(ranges, dropout, silent, doubtful=none, untested=none, behind_post=none)


@dataclass(frozen=True)
class PosedScan:
    """A scan and the pose of the laser that took it. `classified` comes from `BeamClassifier`."""

    scan: Scan
    world_from_laser: Transform
    classified: Beams | None = None

    @cached_property
    def beams(self) -> Beams:
        return self.classified or Beams.of(self.scan)

    @cached_property
    def origin(self) -> Floats:
        return np.array(self.world_from_laser.translation[:2])

    @cached_property
    def hits(self) -> Bools:
        """The beams that ended on an obstacle."""
        return np.isfinite(self.beams.ranges)

    @cached_property
    def no_return(self) -> Bools:
        """The beams that show either open space, or something too near to measure."""
        return self.beams.silent | (self.beams.ranges == np.inf)

    @cached_property
    def hit_xy(self) -> Floats:
        """The (hits, 2) ends of those beams in the world frame."""
        local = self.beams.ranges[self.hits, None] * unit(self.scan.angles[self.hits])
        return self.world_from_laser.points(local)

    def moved(self, new_from_world: Transform) -> "PosedScan":
        return replace(self, world_from_laser=new_from_world @ self.world_from_laser)

    def covers(self, points: Floats) -> Bools:
        """Whether a beam that is not blind points at each of (n, 2) points, and reaches as far."""
        usable = ~np.isnan(self.beams.ranges) | self.beams.behind_post
        _, in_view = self.adjacent_beams(points, usable)
        return in_view & (length(points - self.origin) <= self.scan.range_max)

    def ranges_towards(self, points: Floats, skipped: Bools | bool = False) -> Floats:
        """The (2, n) ranges of the beams on either side of (n, 2) points. NaN if blind."""
        adjacent, in_view = self.adjacent_beams(points, ~(self.beams.dropout | skipped))
        return np.where(in_view, self.beams.ranges[adjacent], np.nan)

    def adjacent_beams(self, points: Floats, among: Bools) -> tuple[Ints, Bools]:
        """The (2, n) beams on either side of (n, 2) points, and whether one of them is close."""
        beams = np.flatnonzero(among)
        if not len(beams):
            return np.zeros((2, len(points)), np.intp), np.zeros(len(points), bool)
        bearings = self.bearings(points)
        angles = wrap(self.scan.angles[beams])
        order = np.argsort(angles)
        after = np.searchsorted(angles[order], bearings)
        adjacent = order[np.stack([after - 1, after % len(order)])]
        offsets = np.abs(wrap(angles[adjacent] - bearings)).min(axis=0)
        return beams[adjacent], offsets <= _PARAMS.max_angle_to_beam

    def bearings(self, points: Floats) -> Floats:
        """The directions of (n, 2) points in the laser's frame."""
        return heading(self.world_from_laser.inverse().points(points))


def beam_count(angle: float, scan: Scan) -> int:
    """The number of beams that span an angle. It is at least 1."""
    step = abs(scan.angle_increment)
    return max(round(min(angle / step, len(scan.ranges))), 1) if step > 0 else 1


def is_full_circle(scan: Scan) -> bool:
    return abs(scan.angle_increment) * len(scan.ranges) > 2 * np.pi - _PARAMS.max_dropout


def run_labels(mask: Bools, scan: Scan) -> Ints:
    """Numbers the runs of true beams from 1, and gives the others 0. A full circle has no end."""
    starts = np.diff(mask.astype(np.int8), prepend=0) > 0
    labels = starts.cumsum() * mask
    if is_full_circle(scan) and mask[0] and mask[-1]:
        labels[labels == labels[-1]] = 1
    return np.asarray(labels)


def run_lengths(mask: Bools, scan: Scan) -> Ints:
    """For each beam, the number of beams in its run of true ones, or 0."""
    labels = run_labels(mask, scan)
    return np.asarray(np.bincount(labels)[labels] * mask)
