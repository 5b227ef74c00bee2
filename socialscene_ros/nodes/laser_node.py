"""Detects people in laser scans."""

from collections import deque
from functools import partial
from typing import Any

from nav_msgs.msg import OccupancyGrid as OccupancyGridMessage
from sensor_msgs.msg import LaserScan

from socialscene.msg import People as PeopleMessage
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.messages.sensor_markers import draw_scan
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.io.sources.laser import LaserSource
from socialscene_core.perception.laser.detector import LaserDetector, LaserSettings
from socialscene_core.perception.laser.segmentation import check_scan
from socialscene_core.scene import Scan
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message

_MAX_WAITING_SCANS = 50  # Bounds the queue when the stamps do not advance.


class LaserNode(SocialNode):
    """Answers each scan with detections in the scan's frame. A map, if any, filters them.

    A scan waits for odometry that is a little late, as it would in the tracker.
    """

    SETTINGS = (LaserSettings,)

    def __init__(self) -> None:
        super().__init__("laser_node")
        self._waiting: deque[tuple[Any, Scan]] = deque()  # Headers and their scans.
        tf = self.listen_to_tf(on_change=self._process)
        self._laser = LaserSource(LaserDetector(), tf, partial(self.diagnostics.report, "map"))
        self.configure(self.values)
        self._publisher = self.output(PeopleMessage, "socialscene/detections/laser")
        self.input(LaserScan, "scan", self._on_scan)
        self.input(OccupancyGridMessage, "map", self._on_map, latched=True, required=False)
        self.diagnostics.values["map"] = "none"

    def configure(self, values: dict[str, Any]) -> None:
        self._laser.detector.settings = LaserSettings.from_dict(values)

    def _on_map(self, message: OccupancyGridMessage) -> None:
        grid = read_map(message)
        self._laser.detector.map = grid
        self.diagnostics.values["map"] = f"{grid.cells.size} cells in {grid.frame_id}"

    def _on_scan(self, message: LaserScan) -> None:
        scan = read_scan(message)
        check_scan(scan)
        self._waiting.append((message.header, scan))
        self._process()

    def _process(self) -> None:
        while self._waiting:
            _, scan = self._waiting[0]
            _, newest_scan = self._waiting[-1]
            has_room = len(self._waiting) < _MAX_WAITING_SCANS
            if has_room and self._laser.awaits_odometry(scan, newest_scan):
                return
            self._answer(*self._waiting.popleft())

    def _answer(self, header: Any, scan: Scan) -> None:
        detections = self._laser.detect(scan)
        self._publisher.publish(people_message(make_message, header, detections, "laser"))
        if sweep := self._laser.detector.sweep:
            self.draw(header, lambda markers: draw_scan(markers, sweep.unrotated(), detections))
        self.diagnostics.values.update(
            detections=len(detections),
            robot_center=self.values["base_frame"] if self._laser.found_mount else scan.frame_id,
            odometry="used" if self._laser.found_odometry else "none",
        )
