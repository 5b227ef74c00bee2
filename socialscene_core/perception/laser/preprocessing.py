"""Prepares each scan of one laser for the detector: deskewed, segmented, and with earlier scans."""

from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Points
from socialscene_core.common.timeline import Timeline
from socialscene_core.common.transforms import Transform
from socialscene_core.perception.laser.deskew import Sweep, SweepOrder
from socialscene_core.perception.laser.history import Rigid, ScanHistory, ScanWindow
from socialscene_core.perception.laser.scan_matching import ScanMatcher, Twist
from socialscene_core.perception.laser.segmentation import SegmentedScan
from socialscene_core.scene import Scan

_NOBODY: Points = np.zeros(0, complex)


class Odometry(NamedTuple):
    """The laser's pose at a scan's stamp, and its velocities during the sweep."""

    odom_from_laser: Transform
    twist: Twist = Twist()


class ScanPreprocessor:
    """Set `people` to where they are in the newest scan, so that they are not landmarks."""

    def __init__(self) -> None:
        self.people = _NOBODY
        self._timeline = Timeline()
        self._previous_odometry: Odometry | None = None
        self._clear()

    def reset(self) -> None:
        self._timeline.reset()

    def update(
        self,
        scan: Scan,
        max_range: float,
        on_robot: Bools | None = None,
        odometry: Odometry | None = None,
    ) -> tuple[ScanWindow, Sweep]:
        """The first scan of a stream is its own earlier scan."""
        dt = self._timeline.advance(scan.t, scan.frame_id.lstrip("/"))
        if dt is None:
            self._clear()
        twist = odometry.twist if odometry else self._matcher.twist
        sweep = Sweep(scan, twist, self._sweep_order.is_reversed)
        segmented = SegmentedScan(sweep.unrotated(), max_range, on_robot)
        now = self._matcher.update(
            segmented, self._timeline.clock, self._motion(odometry), self.people
        )
        self.people = _NOBODY

        history = self._history
        if dt is None:
            history.add(now)
        window = ScanWindow(now, history.at_ages(now.t), has_odometry=odometry is not None)
        if dt:
            history.add(now)
        self._previous_odometry = odometry
        if odometry:
            self._sweep_order.update(sweep, now.pose)
        return window, sweep

    def _clear(self) -> None:
        self._matcher = ScanMatcher()
        self._history = ScanHistory()
        self._sweep_order = SweepOrder()
        self._previous_odometry = None

    def _motion(self, odometry: Odometry | None) -> Rigid | None:
        """The laser's pose in its own frame at the previous scan. That frame may be upside down."""
        if odometry is None or self._previous_odometry is None:
            return None
        previous_from_odom = self._previous_odometry.odom_from_laser.inverse()
        return Rigid.of(*(previous_from_odom @ odometry.odom_from_laser).pose)
