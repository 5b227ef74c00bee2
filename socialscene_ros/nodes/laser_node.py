"""Detects people in laser scans."""

from functools import partial
from typing import Any

from nav_msgs.msg import OccupancyGrid as OccupancyGridMessage
from sensor_msgs.msg import LaserScan

from socialscene.msg import People as PeopleMessage
from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.messages.sensor_markers import draw_scan
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.io.sources.map_frame import look_up_laser_on_map
from socialscene_core.perception.laser.detector import LaserDetector, LaserSettings
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.common.mount_listener import MountListener


class LaserNode(SocialNode):
    """Answers each scan with detections in the scan's frame. A map, if any, filters them."""

    SETTINGS = (LaserSettings,)

    def __init__(self) -> None:
        super().__init__("laser_node")
        self._detector = LaserDetector()
        self._tf = TransformBuffer()  # Empty until a map arrives: only the map needs all of TF.
        self._listens_to_tf = False
        self._mount = MountListener(self, self.values["base_frame"])
        self.configure(self.values)
        self._publisher = self.output(PeopleMessage, "socialscene/detections/laser")
        self.input(LaserScan, "scan", self._on_scan)
        self.input(OccupancyGridMessage, "map", self._on_map, latched=True, required=False)
        self.diagnostics.values["map"] = "none"

    def configure(self, values: dict[str, Any]) -> None:
        self._detector.settings = LaserSettings.from_dict(values)

    def _on_map(self, message: OccupancyGridMessage) -> None:
        grid = read_map(message)
        self._detector.map = grid
        self.diagnostics.values["map"] = f"{grid.cells.size} cells in {grid.frame_id}"
        if not self._listens_to_tf:
            self._tf = self.listen_to_tf()
            self._listens_to_tf = True

    def _on_scan(self, message: LaserScan) -> None:
        scan = read_scan(message)
        report = partial(self.diagnostics.report, "map")
        map_from_laser = look_up_laser_on_map(scan, self._detector.map, self._tf, report)
        base_from_laser = self._mount.look_up(scan.frame_id)
        detections = self._detector.update(scan, map_from_laser, base_from_laser)
        self._publisher.publish(people_message(make_message, message.header, detections, "laser"))
        self.draw(message.header, partial(draw_scan, scan=scan, detections=detections))
        robot_center = self.values["base_frame"] if base_from_laser else scan.frame_id
        self.diagnostics.values.update(detections=len(detections), robot_center=robot_center)
