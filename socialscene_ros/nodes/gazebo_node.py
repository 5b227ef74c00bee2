"""Moves the people in Gazebo's hall, localises the robot on its map, and publishes the truth."""

from contextlib import suppress
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import (
    header_message,
    read_pose,
    seconds,
    transform_message,
)
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.messages.sensors import map_message
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.scene_factory import CrowdSettings
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.sim.gazebo.ground_truth import (
    labels_message,
    read_crowd,
    read_model_poses,
    true_roles_message,
)
from socialscene_ros.sim.gazebo.human_models import HumanModels
from socialscene_ros.sim.gazebo.world import LASER_HEIGHT

_TF = "tf2_msgs/msg/TFMessage"
_STEP = 0.1  # Seconds between Gazebo's reports of the poses.


class GazeboNode(SocialNode):
    """The crowd takes a step at each report of its poses, so it pauses and resets with Gazebo."""

    SETTINGS = (CrowdSettings,)

    def __init__(self) -> None:
        super().__init__("gazebo_node")
        self._settings, self._room = CrowdSettings.from_dict(self.values), reception_hall()
        self._joints = self.output("trajectory_msgs/msg/JointTrajectory", "gazebo/crowd_joints")
        self._people = self.output("socialscene/msg/People", "truth/people")
        self._groups = self.output("socialscene/msg/Groups", "truth/groups")
        self._roles = self.output("socialscene/msg/Roles", "truth/roles")
        self._localiser = _Localiser(self)
        self._start_scene()
        self._t = 0.0
        self._publish_fixtures()
        self.input(_TF, "gazebo/crowd_poses", self._on_crowd, depth=10)

    def configure(self, values: dict[str, Any]) -> None:
        raise InputError("the people are part of Gazebo's world: start it again to change them")

    def _publish_fixtures(self) -> None:
        chart = map_message(
            make_message, header_message(make_message, 0.0, "map"), self._room.grid("map")
        )
        self.output("nav_msgs/msg/OccupancyGrid", "map", latched=True).publish(chart)
        header = header_message(make_message, 0.0, "base_link")
        mount = transform_message(make_message, header, "laser", Pose(0.0, 0.0, 0.0))
        mount.transforms[0].transform.translation.z = LASER_HEIGHT
        self.output(_TF, "/tf_static", latched=True).publish(mount)

    def _start_scene(self) -> None:
        self._crowd = self._settings.crowd(self._room, "map")
        self._puppets = HumanModels(self._crowd.people, self._settings.seed, LASER_HEIGHT)
        self._positions = np.zeros(len(self._puppets.joint_names))

    def _on_crowd(self, message: Any) -> None:
        people = read_crowd(message, self._crowd.people.ids)
        if people.t < self._t:
            self._start_scene()
        self._t, crowd = people.t, self._crowd
        header = header_message(make_message, people.t, people.frame_id)
        self._people.publish(people_message(make_message, header, people, "gazebo"))
        if isinstance(crowd, Mingling):
            self._groups.publish(labels_message(header, people, crowd.labels))
        else:
            self._roles.publish(true_roles_message(header, people, crowd.role))
        self._move()

    def _move(self) -> None:
        """A joint holds one target for a whole step, so it gets the middle of its way."""
        before = self._positions
        self._positions = self._puppets.positions(self._crowd.step(_STEP, self._localiser.robot))
        point = make_message(
            "trajectory_msgs/msg/JointTrajectoryPoint",
            positions=((before + self._positions) / 2).tolist(),
            velocities=((self._positions - before) / _STEP).tolist(),
        )
        names = self._puppets.joint_names
        self._joints.publish(
            make_message("trajectory_msgs/msg/JointTrajectory", joint_names=names, points=[point])
        )


class _Localiser:
    """Publishes `map` to `odom` as a perfect localiser would. The wheels' odometry still drifts."""

    def __init__(self, node: SocialNode) -> None:
        self.robot: Pose | None = None
        self._seen_from_robot = TransformBuffer()
        self._published: float | None = None
        self._tf = node.output(_TF, "/tf")
        node.input(_TF, "gazebo/robot_pose", self._on_pose)
        node.input("nav_msgs/msg/Odometry", "odom", self._on_odometry)

    def _on_pose(self, message: Any) -> None:
        t, poses = read_model_poses(message)
        self.robot = poses["robot"]
        self._add("map", t, self.robot)

    def _on_odometry(self, message: Any) -> None:
        self._add("odom", seconds(message.header.stamp), read_pose(message.pose.pose))

    def _add(self, frame: str, stamp: float, robot: Pose) -> None:
        buffer = self._seen_from_robot
        buffer.add("robot", frame, stamp, Transform.of_pose(robot).inverse())
        with suppress(NoTransformError):  # Until both have come, at the start and after a reset.
            t = buffer.newest("map", "odom") or 0.0
            if t != self._published:
                pose = buffer.lookup("map", "odom", t).pose
                self._tf.publish(
                    transform_message(
                        make_message, header_message(make_message, t, "map"), "odom", pose
                    )
                )
                self._published = t
