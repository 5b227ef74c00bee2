"""Conversions of the fields that many messages share: stamps, headers, poses and transforms.

A reader takes any object with the message's fields: rclpy's, or one from a bag. A writer makes its
message through a `MessageFactory`. Numbers are written as Python floats, because rclpy silently
corrupts an int or a `numpy.float32` in a float64 field.
"""

import math
from pathlib import Path
from typing import Any, Protocol

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform, TransformBuffer

# The folder of our .msg files: inside the package once it is installed, and else next to it.
_PACKAGE = Path(__file__).resolve().parents[2]
DEFINITIONS = _PACKAGE / "msg" if (_PACKAGE / "msg").is_dir() else _PACKAGE.parent / "msg"

LAST_STAMP = 2**31 - 1  # s. A stamp's seconds are an int32.


class MessageFactory(Protocol):
    """Makes messages. There is one for rclpy and one for bags, both called `make_message`."""

    def __call__(self, typename: str, /, **fields: Any) -> Any:
        """A message such as "std_msgs/msg/Header", with defaults in the fields not given."""


def seconds(stamp: Any) -> float:
    """A Time or a Duration message, in seconds."""
    return float(stamp.sec + stamp.nanosec / 1e9)


def set_seconds(stamp: Any, t: float) -> None:
    """Fill a Time or a Duration message."""
    whole_seconds = math.floor(t)
    stamp.sec = whole_seconds
    stamp.nanosec = min(round((t - whole_seconds) * 1e9), 999_999_999)


def header_message(make_message: MessageFactory, t: float, frame_id: str) -> Any:
    header = make_message("std_msgs/msg/Header", frame_id=frame_id)
    set_seconds(header.stamp, t)
    return header


def set_xy(point: Any, xy: Any) -> None:
    """Fill a Point or a Vector3 message from the first two items of `xy`."""
    point.x = float(xy[0])
    point.y = float(xy[1])


def set_yaw(quaternion: Any, yaw: float) -> None:
    """Make a new Quaternion message a rotation about z."""
    quaternion.z = math.sin(yaw / 2)
    quaternion.w = math.cos(yaw / 2)


def set_pose(message: Any, pose: Pose) -> None:
    """Fill a new Pose message."""
    set_xy(message.position, pose)
    set_yaw(message.orientation, pose.yaw)


def read_transform(translation: Any, rotation: Any) -> Transform:
    """From the two fields of a Transform message, or of a Pose message."""
    return Transform(
        (translation.x, translation.y, translation.z),
        (rotation.x, rotation.y, rotation.z, rotation.w),
    )


def read_pose(message: Any) -> Pose:
    """A Pose message, projected on the xy plane."""
    return read_transform(message.position, message.orientation).pose


def add_transforms(buffer: TransformBuffer, message: Any, static: bool) -> None:
    """Add the transforms of a TFMessage to the buffer."""
    for stamped in message.transforms:
        transform = read_transform(stamped.transform.translation, stamped.transform.rotation)
        t = None if static else seconds(stamped.header.stamp)
        buffer.add(stamped.header.frame_id, stamped.child_frame_id, t, transform)


def transform_message(make_message: MessageFactory, header: Any, child: str, pose: Pose) -> Any:
    """A TFMessage that puts the frame `child` at `pose` in the header's frame."""
    stamped = make_message(
        "geometry_msgs/msg/TransformStamped", header=header, child_frame_id=child
    )
    set_xy(stamped.transform.translation, pose)
    set_yaw(stamped.transform.rotation, pose.yaw)
    return make_message("tf2_msgs/msg/TFMessage", transforms=[stamped])
