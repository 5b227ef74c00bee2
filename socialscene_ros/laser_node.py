"""Scans in; detections of people out."""

from functools import partial
from typing import Any

from socialscene_core.messages.markers import Markers
from socialscene_core.messages.people import people_message
from socialscene_core.messages.sensors import read_map, read_scan
from socialscene_core.palette import RED
from socialscene_core.perception.laser import LaserDetector, LaserSettings
from socialscene_core.scene import People, Scan
from socialscene_core.transforms import VENUE_SLACK, NoTransformError, Transform, TransformBuffer
from socialscene_ros.interfaces import new
from socialscene_ros.node import SocialNode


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
        self.health.figures["map"] = "none"

    def configure(self, values: dict[str, Any]) -> None:
        self._detector.settings = LaserSettings.pick(values)

    def _on_map(self, message: Any) -> None:
        self._detector.map = grid = read_map(message)
        self.health.figures["map"] = f"{grid.cells.size} cells in {grid.frame_id}"
        if self._tf is None:
            self._tf = self.listen_to_tf()

    def _on_scan(self, message: Any) -> None:
        scan = read_scan(message)
        found = self._detector.update(scan, self._map_from_laser(scan))
        self._detections.publish(people_message(new, message.header, found, "laser"))
        self.draw(message.header, partial(_draw, found=found))
        self.health.figures["detections"] = len(found)

    def _map_from_laser(self, scan: Scan) -> Transform | None:
        if self._detector.map is None or self._tf is None:
            return None
        try:
            frames = self._detector.map.frame_id, scan.frame_id
            return self._tf.lookup(*frames, scan.t or None, VENUE_SLACK)
        except NoTransformError as error:
            self.health.report("map", f"the map is not used: {error}")
            return None


def _draw(markers: Markers, found: People) -> None:
    for xy, confidence in zip(found.xy, found.confidence.tolist(), strict=True):
        markers.disc(xy, 0.2, RED, alpha=confidence)
