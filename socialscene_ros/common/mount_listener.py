"""Finds where a sensor is mounted on the robot, without the cost of following /tf."""

from contextlib import suppress
from typing import Any

from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import add_transforms
from socialscene_core.io.sources.base_frame import look_up_mount
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import interface
from socialscene_ros.common.tf_listener import TF_DEPTH

_MAX_DYNAMIC_MESSAGES = 1000  # A mount that is not among this many messages of /tf is not on it.


class MountListener:
    """Follows /tf_static. Some robots publish a mount on /tf, which is read until it is found."""

    def __init__(self, node: SocialNode, base_frame: str) -> None:
        self._node = node
        self._base_frame = base_frame.lstrip("/")
        self._tf = TransformBuffer()
        self._dynamic_messages_left = _MAX_DYNAMIC_MESSAGES
        self._dynamic_subscription: Any = None
        self._message_class = None
        with suppress(InputError):  # Without tf2_msgs, nothing publishes TF.
            self._message_class = interface("tf2_msgs/msg/TFMessage")
        if self._message_class:
            qos = node.input_qos(TF_DEPTH, latched=True)
            node.create_subscription(self._message_class, "/tf_static", self._on_static, qos)

    def look_up(self, sensor_frame: str) -> Transform | None:
        """`base_from_sensor`, or None if TF has not placed the sensor on the robot."""
        base_from_sensor = look_up_mount(sensor_frame, self._base_frame, self._tf)
        self._listen_to_dynamic(base_from_sensor is None and self._dynamic_messages_left > 0)
        if base_from_sensor is None:
            return None
        # One reading of /tf does not place a sensor that stands in the room, where the robot moves.
        is_on_base = self._base_frame in self._tf.path_to_root(sensor_frame)
        is_static = self._tf.newest(self._base_frame, sensor_frame) is None
        return base_from_sensor if is_on_base or is_static else None

    def _listen_to_dynamic(self, listen: bool) -> None:
        if listen and self._message_class and self._dynamic_subscription is None:
            self._dynamic_subscription = self._node.create_subscription(
                self._message_class, "/tf", self._on_dynamic, self._node.input_qos(TF_DEPTH)
            )
        elif not listen and self._dynamic_subscription is not None:
            self._node.destroy_subscription(self._dynamic_subscription)
            self._dynamic_subscription = None

    def _on_static(self, message: Any) -> None:
        add_transforms(self._tf, message, static=True)

    def _on_dynamic(self, message: Any) -> None:
        self._dynamic_messages_left -= 1
        add_transforms(self._tf, message, static=False)
