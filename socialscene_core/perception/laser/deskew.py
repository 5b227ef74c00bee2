"""Corrects a scan for the laser's own motion during the sweep.

`LaserScan` has beam i measured at the stamp plus i `time_increment`. But the drivers of lasers that
spin clockwise, such as Slamtec's and YDLIDAR's, reverse the ranges and say nothing of it. So the
order of the sweep is found from the scans, while the robot turns.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Points
from socialscene_core.perception.laser.history import Rigid
from socialscene_core.perception.laser.scan_matching import Twist, align
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings
from socialscene_core.scene import Scan


@dataclass(frozen=True)
class _Parameters:
    max_sweep_time: float = 0.5  # s. A `time_increment` that gives a longer sweep is wrong.
    max_turn_fraction: float = 0.5  # Of the angle between beams. A faster turn is a jump in TF.
    min_test_turn: float = 0.04  # rad in one sweep. A slower turn does not show the order.
    test_interval: float = 0.35  # s, at least, between the two scans that are compared.
    max_test_interval: float = 1.0  # s
    # The evidence is the fitness of the reversed order less that of the stated one, summed.
    reverse_evidence: float = 0.1  # Above this, the order is reversed.
    max_evidence: float = 1.0  # In either direction.


_PARAMS = _Parameters()


def sweep_time(scan: Scan) -> float:
    """Seconds from the first beam to the last, or 0 if the scan states nothing plausible."""
    seconds = scan.time_increment * max(len(scan.ranges) - 1, 0)
    return seconds if abs(seconds) <= _PARAMS.max_sweep_time else 0.0


class Sweep(NamedTuple):
    """When each beam of `scan` was measured, and how the laser moved meanwhile."""

    scan: Scan
    twist: Twist
    is_reversed: bool

    def unrotated(self) -> Scan:
        """The scan with its angles in the laser's frame at the stamp. They stay evenly spaced."""
        first_time, time_step = self._times()
        turn_per_beam = self.twist.angular * time_step
        max_turn = _PARAMS.max_turn_fraction * abs(self.scan.angle_increment)
        if not 0 < abs(turn_per_beam) < max_turn:
            return self.scan
        angle_increment = self.scan.angle_increment + turn_per_beam
        # The beams beyond a full circle repeat what the first ones saw.
        beam_count = math.ceil(2 * np.pi / abs(angle_increment))
        return replace(
            self.scan,
            angle_min=self.scan.angle_min + self.twist.angular * first_time,
            angle_increment=angle_increment,
            ranges=self.scan.ranges[:beam_count],
        )

    def origins(self, points: Points, scan: SegmentedScan) -> Points:
        """Where the laser was, in its frame at the stamp, when it saw these points of `scan`."""
        first_time, time_step = self._times()
        return self.twist.linear * (first_time + time_step * scan.beams_at(bearings(points)))

    def _times(self) -> tuple[float, float]:
        """The seconds from the stamp to beam 0, and from each beam to the next."""
        duration = sweep_time(self.scan)
        step = self.scan.time_increment if duration else 0.0
        return (duration, -step) if self.is_reversed else (0.0, step)


class _Reference(NamedTuple):
    sweep: Sweep
    pose: Rigid


class SweepOrder:
    """Whether a laser's beams are listed in reverse order of time.

    Two scans of a turn are corrected for each order. With the right one, more of them aligns.
    """

    def __init__(self) -> None:
        self._evidence = 0.0
        self._reference: _Reference | None = None

    @property
    def is_reversed(self) -> bool:
        return self._evidence > _PARAMS.reverse_evidence

    def update(self, sweep: Sweep, pose: Rigid) -> None:
        """`pose` is the laser's, in a frame that is fixed to the floor."""
        reference = self._reference or _Reference(sweep, pose)
        interval = sweep.scan.t - reference.sweep.scan.t
        if 0 < interval < _PARAMS.test_interval:
            return
        self._reference = _Reference(sweep, pose)
        turn_rate = max(abs(sweep.twist.angular), abs(reference.sweep.twist.angular))
        is_turning = turn_rate * abs(sweep_time(sweep.scan)) > _PARAMS.min_test_turn
        if is_turning and 0 < interval < _PARAMS.max_test_interval:
            guess = reference.pose.inverse() @ pose
            stated, reverse = (
                _fitness(sweep, reference.sweep, guess, flag) for flag in (False, True)
            )
            evidence = self._evidence + reverse - stated
            self._evidence = min(max(evidence, -_PARAMS.max_evidence), _PARAMS.max_evidence)


def _fitness(sweep: Sweep, earlier: Sweep, guess: Rigid, is_reversed: bool) -> float:
    scan, earlier_scan = (
        SegmentedScan(each._replace(is_reversed=is_reversed).unrotated(), max_range=0.0)
        for each in (sweep, earlier)
    )
    return align(scan.surfaces, earlier_scan.surfaces, guess, trust_guess=True).fitness
