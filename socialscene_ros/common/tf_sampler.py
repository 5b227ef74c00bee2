"""Reads one frame's pose from TF on demand, without the cost of following every message."""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.serialization import deserialize_message

from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.io.messages.common import add_transforms
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import interface
from socialscene_ros.common.tf_listener import TF_DEPTH, take_queued


class _NeverExecuted(ReentrantCallbackGroup):
    """The executor does not wait for a subscription in this group, so its messages queue up."""

    def can_execute(self, entity: Any) -> bool:
        return False


class TfSampler:
    """`buffer` has /tf_static, and the links to `frame` as they were at each call of `sample`.

    Waking the executor costs more than reading a message, and a robot may send 1,000 a second.
    """

    def __init__(self, node: SocialNode, frame: str) -> None:
        self.buffer = TransformBuffer()
        self._frame = frame.lstrip("/")
        self._static_frames: set[str] = set()
        self._message_class = interface("tf2_msgs/msg/TFMessage")
        static_qos = node.input_qos(TF_DEPTH, latched=True)
        node.create_subscription(self._message_class, "/tf_static", self._on_static, static_qos)
        self._subscription = node.create_subscription(
            self._message_class,
            "/tf",
            lambda _: None,
            node.input_qos(TF_DEPTH),
            callback_group=_NeverExecuted(),
            raw=True,
        )

    def sample(self, target: str) -> None:
        """Decode the newest queued message for each link between the frame and `target`."""
        updated = set(self._static_frames)
        wanted = self._wanted_names(target, updated)
        for data in reversed(list(take_queued(self._subscription))):
            if any(name in data for name in wanted):
                message = deserialize_message(data, self._message_class)
                add_transforms(self.buffer, message, static=False)
                updated.update(_child_frames(message))
                wanted = self._wanted_names(target, updated)

    def _wanted_names(self, target: str, updated: set[str]) -> list[bytes]:
        """The frames below the two frames' common ancestor, as a serialized message has them."""
        chain = set(self.buffer.path_to_root(self._frame)) ^ set(self.buffer.path_to_root(target))
        return [f"{frame}\0".encode() for frame in chain - updated if frame]

    def _on_static(self, message: Any) -> None:
        add_transforms(self.buffer, message, static=True)
        self._static_frames.update(_child_frames(message))


def _child_frames(message: Any) -> list[str]:
    return [stamped.child_frame_id.lstrip("/") for stamped in message.transforms]
