"""Gazebo's messages as ROS's and back, as `ros_gz_bridge` has them: the few that we bridge."""

from array import array
from collections.abc import Callable
from typing import Any

from socialscene_ros.common.interfaces import make_message


def _copy(source: Any, target: Any, fields: str = "xyz") -> None:
    for field in fields:
        setattr(target, field, getattr(source, field))


def _frame(header: Any, key: str) -> str:
    return next((pair.value[0] for pair in header.data if pair.key == key), "").replace("::", "/")


def _set_header(gz: Any, ros: Any) -> None:
    ros.header.stamp.sec, ros.header.stamp.nanosec = gz.header.stamp.sec, gz.header.stamp.nsec
    ros.header.frame_id = _frame(gz.header, "frame_id")


def _clock(gz: Any, ros: Any) -> None:
    ros.clock.sec, ros.clock.nanosec = gz.sim.sec, gz.sim.nsec


def _scan(gz: Any, ros: Any) -> None:
    _set_header(gz, ros)
    ros.header.frame_id = gz.frame.replace("::", "/")
    ros.angle_min, ros.angle_max, ros.angle_increment = gz.angle_min, gz.angle_max, gz.angle_step
    ros.range_min, ros.range_max = gz.range_min, gz.range_max
    ros.ranges = array("f", gz.ranges)


def _odometry(gz: Any, ros: Any) -> None:
    _set_header(gz, ros)
    ros.child_frame_id = _frame(gz.header, "child_frame_id")
    _copy(gz.pose.position, ros.pose.pose.position)
    _copy(gz.pose.orientation, ros.pose.pose.orientation, "xyzw")
    _twist(gz.twist, ros.twist.twist)


def _transforms(gz: Any, ros: Any) -> None:
    for pose in gz.pose:
        stamped = make_message("geometry_msgs/msg/TransformStamped")
        _set_header(pose, stamped)
        stamped.child_frame_id = _frame(pose.header, "child_frame_id")
        _copy(pose.position, stamped.transform.translation)
        _copy(pose.orientation, stamped.transform.rotation, "xyzw")
        ros.transforms.append(stamped)


def _rgb_image(gz: Any, ros: Any) -> None:
    _set_header(gz, ros)
    ros.width, ros.height, ros.step, ros.encoding = gz.width, gz.height, gz.step, "rgb8"
    ros.data = array("B", gz.data)


def _twist(source: Any, target: Any) -> None:
    _copy(source.linear, target.linear)
    _copy(source.angular, target.angular)


def _trajectory(ros: Any, gz: Any) -> None:
    gz.joint_names.extend(ros.joint_names)
    for point in ros.points:
        gz.points.add(positions=point.positions, velocities=point.velocities)


# By Gazebo's type and the direction: the type's module, and what fills the target from the source.
CONVERSIONS: dict[tuple[str, str], tuple[str, Callable[[Any, Any], None]]] = {
    ("gz.msgs.Clock", "GZ_TO_ROS"): ("clock", _clock),
    ("gz.msgs.Image", "GZ_TO_ROS"): ("image", _rgb_image),
    ("gz.msgs.LaserScan", "GZ_TO_ROS"): ("laserscan", _scan),
    ("gz.msgs.Odometry", "GZ_TO_ROS"): ("odometry", _odometry),
    ("gz.msgs.Pose_V", "GZ_TO_ROS"): ("pose_v", _transforms),
    ("gz.msgs.JointTrajectory", "ROS_TO_GZ"): ("joint_trajectory", _trajectory),
    ("gz.msgs.Twist", "ROS_TO_GZ"): ("twist", _twist),
}
