"""The parts that all messages share.

Readers take any object with the message's fields: rclpy's, or one from a bag. Writers make their
messages through a `MessageFactory`. Numbers are written as Python floats, because rclpy silently
garbles an int or a `numpy.float32` in a float64 field.
"""

import math
from pathlib import Path
from typing import Any, Protocol

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform, TransformBuffer

_CORE = Path(__file__).resolve().parents[2]
DEFINITIONS = _CORE / "msg" if (_CORE / "msg").is_dir() else _CORE.parent / "msg"

LAST_STAMP = 2**31 - 1  # A stamp's seconds are an int32.


class MessageFactory(Protocol):
    def __call__(self, typename: str, /, **fields: Any) -> Any:
        """A message such as "std_msgs/msg/Header", with defaults in the fields not given."""


def seconds(stamp: Any) -> float:
    """A Time or a Duration."""
    return float(stamp.sec + stamp.nanosec / 1e9)


def set_seconds(stamp: Any, t: float) -> None:
    whole = math.floor(t)
    stamp.sec, stamp.nanosec = whole, min(round((t - whole) * 1e9), 999_999_999)


def header_message(new: MessageFactory, t: float, frame_id: str) -> Any:
    header = new("std_msgs/msg/Header", frame_id=frame_id)
    set_seconds(header.stamp, t)
    return header


def set_xy(point: Any, xy: Any) -> None:
    """Fill a Point or a Vector3."""
    point.x, point.y = float(xy[0]), float(xy[1])


def set_yaw(quaternion: Any, yaw: float) -> None:
    quaternion.z, quaternion.w = math.sin(yaw / 2), math.cos(yaw / 2)


def set_pose(message: Any, pose: Pose) -> None:
    set_xy(message.position, pose)
    set_yaw(message.orientation, pose.yaw)


def read_transform(translation: Any, rotation: Any) -> Transform:
    """From the two fields of a Transform or of a Pose."""
    return Transform(
        (translation.x, translation.y, translation.z),
        (rotation.x, rotation.y, rotation.z, rotation.w),
    )


def read_pose(message: Any) -> Pose:
    return read_transform(message.position, message.orientation).pose


def add_transforms(buffer: TransformBuffer, message: Any, static: bool) -> None:
    """Feed a TFMessage to the buffer."""
    for stamped in message.transforms:
        transform = read_transform(stamped.transform.translation, stamped.transform.rotation)
        t = None if static else seconds(stamped.header.stamp)
        buffer.add(stamped.header.frame_id, stamped.child_frame_id, t, transform)


def transform_message(new: MessageFactory, header: Any, child: str, pose: Pose) -> Any:
    """A TFMessage that puts `child` at `pose` in the header's frame."""
    stamped = new("geometry_msgs/msg/TransformStamped", header=header, child_frame_id=child)
    set_xy(stamped.transform.translation, pose)
    set_yaw(stamped.transform.rotation, pose.yaw)
    return new("tf2_msgs/msg/TFMessage", transforms=[stamped])
