"""What the sensors showed at one frame of a recording, for pictures. It holds only plain arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
from socialscene_core.common.geometry import Floats, Pose
from socialscene_core.io.sources.zones import Zone
from socialscene_core.scene import OccupancyGrid, People


class ScanView(NamedTuple):
    laser: Pose
    points: Floats  # (n, 2), of the beams that hit something.


@dataclass(frozen=True)
class SensorView:
    """All is in the frame of the people. A table's view is empty."""

    scans: tuple[ScanView, ...] = ()  # The scan of each laser that is nearest in time.
    detections: tuple[People, ...] = ()  # The newest of each detector, weak and excluded ones too.
    zones: tuple[Zone, ...] = ()
    robot: Pose | None = None
    robot_radius: float = DEFAULT_ROBOT_RADIUS  # m
    map: OccupancyGrid | None = None  # The views of one map share its `cells`.

    @property
    def center(self) -> Floats | None:
        """The position of the robot, or else of a laser. None if neither is known."""
        pose = self.robot or next((scan.laser for scan in self.scans), None)
        return None if pose is None else np.array(pose[:2])
