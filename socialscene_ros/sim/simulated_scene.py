"""A party or a game in the reception hall, in real time, with a simple robot on request."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Pose
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import header_message, transform_message
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.sensors import map_message, scan_message
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.robot import SimulatedRobot
from socialscene_core.simulation.room import Room, reception_hall
from socialscene_core.simulation.scene_factory import CrowdSettings
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise
from socialscene_core.visualization.colors import GREY, INK
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message

FRAME = "odom"

_LONGEST_STEP = 0.5
_NOISE = TrackerNoise(position_noise=0.02, yaw_noise=0.1)
_ROBOT_RADIUS = 0.25


@dataclass(frozen=True)
class SimulationSettings(Settings):
    rate: float = setting(
        10.0, "Simulated frames a second", unit="Hz", bounds=(1, 100), read_only=True
    )
    robot: bool = setting(
        False, "Simulate a robot, which takes cmd_vel and gives TF, scan and map", read_only=True
    )
    robot_start: tuple[float, ...] = setting((1.0, 1.0, 0.6), "Its x, y and yaw", read_only=True)


class SimulatedScene:
    def __init__(self, node: SocialNode, publish: Callable[[People], None]) -> None:
        self._node, self._publish, self._room = node, publish, reception_hall()
        self.configure(node.values)
        settings = SimulationSettings.from_dict(node.values)
        self._robot = _Robot(node, self._room, settings) if settings.robot else None
        self._stepped: float | None = None
        node.create_timer(1 / settings.rate, self._step)

    def configure(self, values: dict[str, Any]) -> None:
        settings = CrowdSettings.from_dict(values)
        self._crowd = settings.crowd(self._room, FRAME)
        self._tracker = NoisyTracker(_NOISE, settings.seed)
        # Another scene has other people, so the nodes must not take them for the last ones.
        self._prefix = "" if settings.scene == "mingle" else "p"

    def _step(self) -> None:
        now = self._node.get_clock().now().nanoseconds / 1e9
        dt = min(max(now - (self._stepped or now), 0.0), _LONGEST_STEP)
        self._stepped = now
        pose = self._robot.base.advance(dt) if self._robot else None
        truth = self._crowd.step(dt, pose)
        header = header_message(make_message, now, FRAME)
        if self._robot:
            self._robot.report(header, replace(truth, t=now))
        seen = self._tracker.update(truth)
        self._publish(replace(seen, t=now, ids=tuple(self._prefix + name for name in seen.ids)))
        self._node.draw(header, lambda markers: _draw(markers, self._room, pose))


class _Robot:
    def __init__(self, node: SocialNode, room: Room, settings: SimulationSettings) -> None:
        if len(settings.robot_start) != len(Pose._fields):
            raise InputError(f"robot_start must be x, y and yaw, not {settings.robot_start}")
        self.base = SimulatedRobot(Pose(*settings.robot_start))
        self._laser = SimulatedLaser(room, Scanner(frame_id="base_link"), node.values["seed"])
        self._tf = node.output("tf2_msgs/msg/TFMessage", "/tf")
        self._scan = node.output("sensor_msgs/msg/LaserScan", "scan")
        self._map = node.output("nav_msgs/msg/OccupancyGrid", "map", latched=True)
        self._map.publish(
            map_message(make_message, header_message(make_message, 0.0, FRAME), room.grid(FRAME))
        )
        node.input("geometry_msgs/msg/Twist", "cmd_vel", self._on_command, required=False)

    def report(self, header: Any, people: People) -> None:
        scan = self._laser.scan(people, self.base.pose)
        self._tf.publish(transform_message(make_message, header, scan.frame_id, self.base.pose))
        self._scan.publish(
            scan_message(make_message, header_message(make_message, scan.t, scan.frame_id), scan)
        )

    def _on_command(self, twist: Any) -> None:
        self.base.command(twist.linear.x, twist.angular.z)


def _draw(markers: Markers, room: Room, robot: Pose | None) -> None:
    for sides in room.segments.reshape(-1, 4, 2, 2):
        markers.line(np.vstack([sides[:, 0], sides[0, 0]]), GREY, width=0.06)
    for table in room.tables:
        markers.disc(table, table[2], GREY, height=0.8)
    if robot:
        markers.disc(robot, _ROBOT_RADIUS, INK, height=0.4)
        markers.arrow(robot, robot.yaw, 2 * _ROBOT_RADIUS, INK, z=0.45)
