"""Moves the people in Gazebo's hall, localizes the robot, and publishes the ground truth."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.io.messages.common import (
    header_message,
    read_pose,
    seconds,
    transform_message,
)
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.messages.sensors import map_message
from socialscene_core.scene import People
from socialscene_core.settings import Declaration
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.scene_factory import CrowdSettings
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.sim.gazebo.ground_truth import (
    read_crowd,
    read_model_poses,
    true_groups_message,
    true_roles_message,
)
from socialscene_ros.sim.gazebo.human_models import POSE_RATE, HumanModels
from socialscene_ros.sim.gazebo.world import LASER_HEIGHT

_TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_STEP = 1 / POSE_RATE  # s


class GazeboNode(SocialNode):
    """Steps the crowd at each message of its poses, so it pauses and resets with Gazebo."""

    SETTINGS = (CrowdSettings,)

    def __init__(self) -> None:
        super().__init__("gazebo_node")
        self._settings = CrowdSettings.from_dict(self.values)
        self._room = reception_hall()
        self._joints = self.output("trajectory_msgs/msg/JointTrajectory", "gazebo/crowd_joints")
        self._people = self.output("socialscene/msg/People", "truth/people")
        self._groups = self.output("socialscene/msg/Groups", "truth/groups")
        self._roles = self.output("socialscene/msg/Roles", "truth/roles")
        self._localizer = _Localizer(self)
        self._start_scene()
        self._last_stamp = 0.0
        self._publish_map()
        self._publish_laser_transform()
        self.input(_TF_MESSAGE, "gazebo/crowd_poses", self._on_crowd_poses, depth=10)

    @classmethod
    def declarations(cls) -> list[Declaration]:
        """All are read-only, because the people are part of Gazebo's world."""
        return [replace(declaration, read_only=True) for declaration in super().declarations()]

    def _publish_map(self) -> None:
        header = header_message(make_message, 0.0, "map")
        message = map_message(make_message, header, self._room.grid("map"))
        self.output("nav_msgs/msg/OccupancyGrid", "map", latched=True).publish(message)

    def _publish_laser_transform(self) -> None:
        header = header_message(make_message, 0.0, "base_link")
        message = transform_message(make_message, header, "laser", Pose(0.0, 0.0, 0.0))
        message.transforms[0].transform.translation.z = LASER_HEIGHT
        self.output(_TF_MESSAGE, "/tf_static", latched=True).publish(message)

    def _start_scene(self) -> None:
        self._crowd = self._settings.crowd(self._room, "map")
        self._models = HumanModels(self._crowd.people, self._settings.seed, LASER_HEIGHT)
        self._joint_positions = np.zeros(len(self._models.joint_names))

    def _on_crowd_poses(self, message: Any) -> None:
        people = read_crowd(message, self._crowd.people.ids)
        if people.t < self._last_stamp:  # Gazebo was reset.
            self._start_scene()
        self._last_stamp = people.t
        self._publish_ground_truth(people)
        self._step_crowd()

    def _publish_ground_truth(self, people: People) -> None:
        header = header_message(make_message, people.t, people.frame_id)
        self._people.publish(people_message(make_message, header, people, "gazebo"))
        if isinstance(self._crowd, Mingling):
            self._groups.publish(true_groups_message(header, people, self._crowd.labels))
        else:
            self._roles.publish(true_roles_message(header, people, self._crowd.role))

    def _step_crowd(self) -> None:
        """Step the simulator, and send the joints their targets.

        A joint holds one target for a whole step, so that is the midpoint of the step's motion.
        """
        start = self._joint_positions
        end = self._models.joint_positions(self._crowd.step(_STEP, self._localizer.robot_pose))
        self._joint_positions = end
        point = make_message(
            "trajectory_msgs/msg/JointTrajectoryPoint",
            positions=((start + end) / 2).tolist(),
            velocities=((end - start) / _STEP).tolist(),
        )
        trajectory = make_message(
            "trajectory_msgs/msg/JointTrajectory",
            joint_names=self._models.joint_names,
            points=[point],
        )
        self._joints.publish(trajectory)


class _Localizer:
    """Publishes `map` to `odom` as a perfect localizer would. The wheel odometry still drifts."""

    def __init__(self, node: SocialNode) -> None:
        self.robot_pose: Pose | None = None  # In `map`.
        # The robot is the parent of both `map` and `odom` here, since a frame has only one parent.
        self._buffer = TransformBuffer()
        self._last_stamp: float | None = None
        self._publisher = node.output(_TF_MESSAGE, "/tf")
        node.input(_TF_MESSAGE, "gazebo/robot_pose", self._on_robot_pose)
        node.input("nav_msgs/msg/Odometry", "odom", self._on_odometry)

    def _on_robot_pose(self, message: Any) -> None:
        t, poses = read_model_poses(message)
        self.robot_pose = poses["robot"]
        self._update("map", t, self.robot_pose)

    def _on_odometry(self, message: Any) -> None:
        self._update("odom", seconds(message.header.stamp), read_pose(message.pose.pose))

    def _update(self, frame_id: str, stamp: float, robot_pose: Pose) -> None:
        """Record the robot's pose in one frame, and publish the transform if there is a new one."""
        self._buffer.add("robot", frame_id, stamp, Transform.of_pose(robot_pose).inverse())
        # There is no transform until both poses have come, at the start and after a reset.
        with suppress(NoTransformError):
            t = self._buffer.newest("map", "odom") or 0.0
            if t != self._last_stamp:
                pose = self._buffer.lookup("map", "odom", t).pose
                header = header_message(make_message, t, "map")
                self._publisher.publish(transform_message(make_message, header, "odom", pose))
                self._last_stamp = t
