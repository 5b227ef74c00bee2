"""A party or a game in the reception hall, in real time, with an optional simple robot."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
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

_FRAME_ID = "odom"
_MAX_STEP = 0.5  # s. After a longer stall, the scene loses time instead of jumping ahead.
_NOISE = TrackerNoise(position_noise=0.02, yaw_noise=0.1)


@dataclass(frozen=True)
class SimulationSettings(Settings):
    """The rate of a live simulation, and its robot."""

    rate: float = setting(
        10.0, "Frame rate of the simulation", unit="Hz", bounds=(1, 100), read_only=True
    )
    robot: bool = setting(
        False,
        "Simulate a robot, which subscribes to cmd_vel and publishes TF, scan and map",
        read_only=True,
    )
    robot_start: tuple[float, ...] = setting(
        (1.0, 1.0, 0.6), "Initial x, y and yaw of the simulated robot", read_only=True
    )


class SimulatedScene:
    """Steps a crowd on a timer, and calls `publish` with what a good tracker would report."""

    def __init__(self, node: SocialNode, publish: Callable[[People], None]) -> None:
        self._node = node
        self._publish = publish
        self._room = reception_hall()
        self.configure(node.values)
        settings = SimulationSettings.from_dict(node.values)
        self._robot = _Robot(node, self._room, settings) if settings.robot else None
        self._last_step_time: float | None = None
        node.create_timer(1 / settings.rate, self._step)

    def configure(self, values: dict[str, Any]) -> None:
        """Start a new scene."""
        settings = CrowdSettings.from_dict(values)
        self._crowd = settings.crowd(self._room, _FRAME_ID)
        self._tracker = NoisyTracker(_NOISE, settings.seed)
        # Players get other ids than guests, so that nodes do not confuse the two after a change.
        self._id_prefix = "" if settings.scene == "mingle" else "p"

    def _step(self) -> None:
        now = self._node.get_clock().now().nanoseconds / 1e9
        dt = min(max(now - (self._last_step_time or now), 0.0), _MAX_STEP)
        self._last_step_time = now
        pose = self._robot.base.advance(dt) if self._robot else None
        truth = self._crowd.step(dt, pose)
        header = header_message(make_message, now, _FRAME_ID)
        if self._robot:
            self._robot.publish(header, replace(truth, t=now))
        tracked = self._tracker.update(truth)
        ids = tuple(self._id_prefix + name for name in tracked.ids)
        self._publish(replace(tracked, t=now, ids=ids))
        self._node.draw(header, lambda markers: _draw(markers, self._room, pose))


class _Robot:
    """A base and a laser, with the topics that a real robot has."""

    def __init__(self, node: SocialNode, room: Room, settings: SimulationSettings) -> None:
        if len(settings.robot_start) != len(Pose._fields):
            raise InputError(f"robot_start must be x, y and yaw, not {settings.robot_start}")
        self.base = SimulatedRobot(Pose(*settings.robot_start))
        self._laser = SimulatedLaser(room, Scanner(frame_id="base_link"), node.values["seed"])
        self._tf_publisher = node.output("tf2_msgs/msg/TFMessage", "/tf")
        self._scan_publisher = node.output("sensor_msgs/msg/LaserScan", "scan")
        self._map_publisher = node.output("nav_msgs/msg/OccupancyGrid", "map", latched=True)
        header = header_message(make_message, 0.0, _FRAME_ID)
        self._map_publisher.publish(map_message(make_message, header, room.grid(_FRAME_ID)))
        node.input("geometry_msgs/msg/Twist", "cmd_vel", self._on_command, required=False)

    def publish(self, header: Any, people: People) -> None:
        """Publish the robot's pose, and its scan of `people`."""
        scan = self._laser.scan(people, self.base.pose)
        self._tf_publisher.publish(
            transform_message(make_message, header, scan.frame_id, self.base.pose)
        )
        scan_header = header_message(make_message, scan.t, scan.frame_id)
        self._scan_publisher.publish(scan_message(make_message, scan_header, scan))

    def _on_command(self, twist: Any) -> None:
        self.base.command(twist.linear.x, twist.angular.z)


def _draw(markers: Markers, room: Room, robot: Pose | None) -> None:
    """Draw the walls, the furniture and the robot."""
    for corners in room.segments[:, 0].reshape(-1, 4, 2):  # Each rectangle has four segments.
        markers.line(np.vstack([corners, corners[0]]), GREY, width=0.06)
    for x, y, radius in room.tables:
        markers.disc((x, y), radius, GREY, height=0.8)
    if robot:
        markers.disc(robot, DEFAULT_ROBOT_RADIUS, INK, height=0.4)
        markers.arrow(robot, robot.yaw, 2 * DEFAULT_ROBOT_RADIUS, INK, z=0.45)
