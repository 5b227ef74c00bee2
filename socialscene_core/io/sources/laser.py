"""Gives the laser detector what TF knows of each scan, for `laser_node` and for bags."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.io.sources.fixed_frame import find_odometry_frame
from socialscene_core.io.sources.map_frame import look_up_laser_on_map
from socialscene_core.perception.laser.deskew import sweep_time
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.laser.history import Rigid
from socialscene_core.perception.laser.preprocessing import Odometry
from socialscene_core.perception.laser.scan_matching import Twist
from socialscene_core.scene import People, Scan


@dataclass(frozen=True)
class _Parameters:
    max_odometry_delay: float = 0.5  # s. Odometry that is further behind the scans has stopped.
    min_twist_time: float = 0.05  # s, over which the laser's velocities are measured.


_PARAMS = _Parameters()


class LaserSource:
    """`report(problem)` is called when the detector has a map that TF cannot place."""

    def __init__(
        self, detector: LaserDetector, tf: TransformBuffer, report: Callable[[str], None]
    ) -> None:
        self.detector = detector
        self.found_mount = False  # For the latest scan.
        self.found_odometry = False
        self._tf = tf
        self._report = report

    def detect(self, scan: Scan) -> People:
        """The detections in the scan's frame."""
        map_from_laser = look_up_laser_on_map(scan, self.detector.map, self._tf, self._report)
        base_from_laser = self._mount(scan)
        odometry = self._odometry(scan)
        self.found_mount = base_from_laser is not None
        self.found_odometry = odometry is not None
        return self.detector.update(scan, map_from_laser, base_from_laser, odometry)

    def awaits_odometry(self, scan: Scan, newest_scan: Scan) -> bool:
        """Whether odometry has not yet reached the stamp of `scan`, but can be expected to."""
        _, odometry_time = self._newest_odometry(scan)
        return odometry_time < scan.t <= newest_scan.t < odometry_time + _PARAMS.max_odometry_delay

    def _mount(self, scan: Scan) -> Transform | None:
        """The latest `base_from_laser`, however old, or None if TF does not connect the frames."""
        try:
            return self._tf.lookup(self.detector.settings.base_frame, scan.frame_id, None, math.inf)
        except NoTransformError:
            return None

    def _odometry(self, scan: Scan) -> Odometry | None:
        """None if TF has no odometry at the scan's stamp.

        The velocities are those during the sweep, or the latest if TF does not cover it yet.
        """
        frame, odometry_time = self._newest_odometry(scan)
        if odometry_time < scan.t:
            return None
        sweep = sweep_time(scan)
        twist_time = max(abs(sweep), _PARAMS.min_twist_time)
        end = min(scan.t + max(sweep, 0.0), odometry_time)
        try:
            odom_from_laser = self._tf.lookup(frame, scan.frame_id, scan.t)
            if not sweep:
                return Odometry(odom_from_laser)
            odom_from_start = self._tf.lookup(frame, scan.frame_id, end - twist_time, twist_time)
            odom_from_end = self._tf.lookup(frame, scan.frame_id, end)
        except NoTransformError:
            return None
        motion = Rigid.of(*(odom_from_start.inverse() @ odom_from_end).pose)
        return Odometry(odom_from_laser, Twist.of(motion, twist_time))

    def _newest_odometry(self, scan: Scan) -> tuple[str, float]:
        """The odometry's frame and its latest stamp, which is -inf if there is none."""
        frame = find_odometry_frame(self._tf, scan.frame_id)
        try:
            newest = self._tf.newest(frame, scan.frame_id) if frame else -math.inf
        except NoTransformError:
            newest = -math.inf
        return frame, math.inf if newest is None else newest
