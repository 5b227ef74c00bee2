"""Scans in; detections of people out."""

from functools import partial
from typing import Any

from socialscene_core.common.transforms import (
    MAP_TRANSFORM_TOLERANCE,
    NoTransformError,
    Transform,
    TransformBuffer,
)
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.perception.laser.detector import LaserDetector, LaserSettings
from socialscene_core.scene import People, Scan
from socialscene_core.visualization.colors import RED
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message


class LaserNode(SocialNode):
    SETTINGS = (LaserSettings,)

    def __init__(self) -> None:
        super().__init__("laser_node")
        self._detector = LaserDetector()
        self._tf: TransformBuffer | None = None
        self.configure(self.values)
        self._detections = self.output("socialscene/msg/People", "socialscene/detections/laser")
        self.input("sensor_msgs/msg/LaserScan", "scan", self._on_scan)
        self.input("nav_msgs/msg/OccupancyGrid", "map", self._on_map, latched=True, required=False)
        self.diagnostics.values["map"] = "none"

    def configure(self, values: dict[str, Any]) -> None:
        self._detector.settings = LaserSettings.from_dict(values)

    def _on_map(self, message: Any) -> None:
        self._detector.map = grid = read_map(message)
        self.diagnostics.values["map"] = f"{grid.cells.size} cells in {grid.frame_id}"
        if self._tf is None:
            self._tf = self.listen_to_tf()

    def _on_scan(self, message: Any) -> None:
        scan = read_scan(message)
        found = self._detector.update(scan, self._map_from_laser(scan))
        self._detections.publish(people_message(make_message, message.header, found, "laser"))
        self.draw(message.header, partial(_draw, found=found))
        self.diagnostics.values["detections"] = len(found)

    def _map_from_laser(self, scan: Scan) -> Transform | None:
        if self._detector.map is None or self._tf is None:
            return None
        try:
            frames = self._detector.map.frame_id, scan.frame_id
            return self._tf.lookup(*frames, scan.t or None, MAP_TRANSFORM_TOLERANCE)
        except NoTransformError as error:
            self.diagnostics.report("map", f"the map is not used: {error}")
            return None


def _draw(markers: Markers, found: People) -> None:
    for xy, confidence in zip(found.xy, found.confidence.tolist(), strict=True):
        markers.disc(xy, 0.2, RED, alpha=confidence)
