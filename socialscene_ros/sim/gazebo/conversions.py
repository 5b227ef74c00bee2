"""Converts the few messages that we bridge between Gazebo and ROS, as `ros_gz_bridge` does."""

from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

from socialscene_ros.common.interfaces import make_message

# Fills its second argument, an empty message, from its first.
Converter = Callable[[Any, Any], None]


class Conversion(NamedTuple):
    module: str  # The module of Gazebo's type, without its "_pb2".
    convert: Converter


def _copy(source: Any, target: Any, fields: str = "xyz") -> None:
    """Copy the components of a vector or a quaternion. Each letter is a field's name."""
    for field in fields:
        setattr(target, field, getattr(source, field))


def _frame_id(header: Any, key: str) -> str:
    """A frame's name from a Gazebo header, which holds key-value pairs, with ROS's separator."""
    name = next((pair.value[0] for pair in header.data if pair.key == key), "")
    return name.replace("::", "/")


def _set_header(gz: Any, ros: Any) -> None:
    ros.header.stamp.sec = gz.header.stamp.sec
    ros.header.stamp.nanosec = gz.header.stamp.nsec
    ros.header.frame_id = _frame_id(gz.header, "frame_id")


def _clock(gz: Any, ros: Any) -> None:
    ros.clock.sec = gz.sim.sec
    ros.clock.nanosec = gz.sim.nsec


def _scan(gz: Any, ros: Any) -> None:
    _set_header(gz, ros)
    ros.header.frame_id = gz.frame.replace("::", "/")
    ros.angle_min = gz.angle_min
    ros.angle_max = gz.angle_max
    ros.angle_increment = gz.angle_step
    ros.range_min = gz.range_min
    ros.range_max = gz.range_max
    ros.ranges = array("f", gz.ranges)


def _odometry(gz: Any, ros: Any) -> None:
    _set_header(gz, ros)
    ros.child_frame_id = _frame_id(gz.header, "child_frame_id")
    _copy(gz.pose.position, ros.pose.pose.position)
    _copy(gz.pose.orientation, ros.pose.pose.orientation, "xyzw")
    _twist(gz.twist, ros.twist.twist)


def _transforms(gz: Any, ros: Any) -> None:
    for pose in gz.pose:
        stamped = make_message("geometry_msgs/msg/TransformStamped")
        _set_header(pose, stamped)
        stamped.child_frame_id = _frame_id(pose.header, "child_frame_id")
        _copy(pose.position, stamped.transform.translation)
        _copy(pose.orientation, stamped.transform.rotation, "xyzw")
        ros.transforms.append(stamped)


def _rgb_image(gz: Any, ros: Any) -> None:
    _set_header(gz, ros)
    ros.width = gz.width
    ros.height = gz.height
    ros.step = gz.step
    ros.encoding = "rgb8"
    ros.data = array("B", gz.data)


def _twist(source: Any, target: Any) -> None:
    _copy(source.linear, target.linear)
    _copy(source.angular, target.angular)


def _trajectory(ros: Any, gz: Any) -> None:
    gz.joint_names.extend(ros.joint_names)
    for point in ros.points:
        gz.points.add(positions=point.positions, velocities=point.velocities)


# By the `gz_type_name` and the `direction` of an entry in the bridge's configuration.
CONVERSIONS: dict[tuple[str, str], Conversion] = {
    ("gz.msgs.Clock", "GZ_TO_ROS"): Conversion("clock", _clock),
    ("gz.msgs.Image", "GZ_TO_ROS"): Conversion("image", _rgb_image),
    ("gz.msgs.LaserScan", "GZ_TO_ROS"): Conversion("laserscan", _scan),
    ("gz.msgs.Odometry", "GZ_TO_ROS"): Conversion("odometry", _odometry),
    ("gz.msgs.Pose_V", "GZ_TO_ROS"): Conversion("pose_v", _transforms),
    ("gz.msgs.JointTrajectory", "ROS_TO_GZ"): Conversion("joint_trajectory", _trajectory),
    ("gz.msgs.Twist", "ROS_TO_GZ"): Conversion("twist", _twist),
}
