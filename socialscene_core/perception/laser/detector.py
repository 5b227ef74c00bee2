"""Detects people in the scans of a 2D laser, at any height from their ankles to their chests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
from socialscene_core.common.geometry import as_xy
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import check_type
from socialscene_core.perception.laser.deskew import Sweep
from socialscene_core.perception.laser.features import cluster_features
from socialscene_core.perception.laser.map_filter import are_mapped
from socialscene_core.perception.laser.network import shipped_network, vote
from socialscene_core.perception.laser.preprocessing import Odometry, ScanPreprocessor
from socialscene_core.perception.laser.segmentation import bearings, check_scan
from socialscene_core.perception.laser.self_filter import returns_from_robot
from socialscene_core.perception.laser.smoothing import LogitSmoother
from socialscene_core.perception.laser.votes import Votes, merge_votes
from socialscene_core.perception.tracking.orientation_filter import AXIS_ONLY_STDDEV
from socialscene_core.scene import OccupancyGrid, People, Scan
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class _Parameters:
    min_confidence: float = 0.04  # The weakest detection that is reported. It keeps a track alive.
    min_position_stddev: float = 0.04  # m
    min_axis_length: float = 0.4  # A shorter expected exp(2i yaw) does not show the body's axis.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class LaserSettings(Settings):
    detection_range: float = setting(
        15.0,
        "The greatest distance from the laser at which people are detected",
        unit="m",
        bounds=(0.5, 50),
    )
    robot_radius: float = setting(
        DEFAULT_ROBOT_RADIUS,
        "A laser's returns within this distance of the robot's center are from the robot itself",
        unit="m",
        bounds=(0, 2),
    )
    base_frame: str = setting(
        "base_link",
        "The frame at the robot's center. If TF does not place the laser in it, the laser is "
        "taken as the center",
        read_only=True,
    )


class LaserDetector:
    """Finds people in the scans of one laser. Set `map` to discard its walls and furniture."""

    def __init__(self, settings: LaserSettings | None = None) -> None:
        self.settings = settings or LaserSettings()
        check_type("settings", self.settings, LaserSettings)
        self.map: OccupancyGrid | None = None
        self.sweep: Sweep | None = None  # Of the newest scan, for drawing it as it was corrected.
        self._network = shipped_network()
        self._preprocessor = ScanPreprocessor()
        self._smoother = LogitSmoother()

    def reset(self) -> None:
        self._preprocessor.reset()

    def update(
        self,
        scan: Scan,
        map_from_laser: Transform | None = None,
        base_from_laser: Transform | None = None,
        odometry: Odometry | None = None,
    ) -> People:
        """Detections, without ids, in the laser's frame at the scan's stamp.

        Weak detections are included, since the tracker weights each by its `confidence`. `map` is
        used only with `map_from_laser`. Returns from the robot are left out; without
        `base_from_laser`, the laser is at its center. Without `odometry`, the laser's motion is
        taken from the walls alone.
        """
        check_type("the detector's input", scan, Scan)
        check_scan(scan)
        on_robot = returns_from_robot(scan, self.settings.robot_radius, base_from_laser)
        max_range = self.settings.detection_range
        window, sweep = self._preprocessor.update(scan, max_range, on_robot, odometry)
        self.sweep = sweep
        if window.is_first:
            self._smoother = LogitSmoother()
        segmented = window.now.scan
        centers = segmented.clusters.center
        if not len(centers):
            return People.of(scan.t, None, [], frame_id=scan.frame_id)

        votes = vote(self._network, centers, cluster_features(window))
        votes.logit = self._smoother.update(
            window.now.t, window.now.pose.points(centers), votes.logit
        )
        rows = (expit(votes.logit) > _PARAMS.min_confidence).nonzero()[0]
        votes = votes[rows]
        origins = sweep.origins(centers[rows], segmented)
        votes.position += origins
        self._preprocessor.people = votes.position[votes.logit > 0]
        if self.map is not None and map_from_laser is not None:
            votes = votes[~are_mapped(self.map, map_from_laser, centers[rows] + origins)]
        return _to_detections(merge_votes(votes), scan)


def _to_detections(people: Votes, scan: Scan) -> People:
    """A stance gives the body's axis, but not which end of it is the front.

    The yaw is the end that points more towards the laser, and `yaw_stddev` says that it may be
    the other.
    """
    axis = np.sqrt(people.axis)
    towards_laser = np.copysign(1.0, -(axis * people.position.conj()).real)
    has_axis = np.abs(people.axis) > _PARAMS.min_axis_length
    return People.of(
        scan.t,
        ids=None,
        xy=as_xy(people.position),
        yaw=bearings(axis * towards_laser),
        frame_id=scan.frame_id,
        yaw_stddev=np.where(has_axis, AXIS_ONLY_STDDEV, np.inf),
        position_stddev=np.maximum(people.stddev, _PARAMS.min_position_stddev),
        confidence=expit(people.logit),
    )
