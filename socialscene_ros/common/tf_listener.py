"""Fills one transform buffer from /tf and /tf_static, for all the nodes of a process."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from rclpy.node import Node
from rclpy.qos import QoSProfile

from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.io.messages.common import add_transforms
from socialscene_ros.common.interfaces import interface

TF_DEPTH = 100  # messages. The queue of each subscription, as in tf2_ros.

# By rclpy context, and then by the name to which /tf is remapped.
_shared_listeners: WeakKeyDictionary[Any, dict[str, "TfListener"]] = WeakKeyDictionary()


class TfListener:
    """Adds transforms to `buffer`, and calls the `callbacks` after each batch of them."""

    def __init__(self, node: Node, dynamic_qos: QoSProfile, static_qos: QoSProfile) -> None:
        self.buffer = TransformBuffer()
        self.callbacks: list[Callable[[], None]] = []
        # Imported only now: ROS from wheels has no tf2_msgs, and not every node needs TF.
        message_class = interface("tf2_msgs/msg/TFMessage")
        self._dynamic_subscription = node.create_subscription(
            message_class, "/tf", partial(self._on_message, False), dynamic_qos
        )
        self._static_subscription = node.create_subscription(
            message_class, "/tf_static", partial(self._on_message, True), static_qos
        )

    @classmethod
    def shared(cls, node: Node, dynamic_qos: QoSProfile, static_qos: QoSProfile) -> "TfListener":
        """The process's listener for the node's /tf. The first node that asks sets the QoS."""
        listeners = _shared_listeners.setdefault(node.context, {})
        topic = node.resolve_topic_name("/tf")
        if topic not in listeners:
            listeners[topic] = cls(node, dynamic_qos, static_qos)
        return listeners[topic]

    def _on_message(self, static: bool, message: Any) -> None:
        add_transforms(self.buffer, message, static)
        subscription = self._static_subscription if static else self._dynamic_subscription
        for queued in take_queued(subscription):
            add_transforms(self.buffer, queued, static)
        for callback in self.callbacks:
            callback()


def take_queued(subscription: Any) -> Iterator[Any]:
    """The messages that wait in a subscription's queue. This is our only non-public call of rclpy.

    The executor takes one message from each subscription in a cycle. On a busy robot, TF arrives
    faster than that and would stay a full queue behind the scans. With TF at 200 Hz, that delays
    every result by 0.5 s. rclpy has no public way to take a message outside the executor.
    """
    with subscription.handle:
        for _ in range(TF_DEPTH):
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            message, _message_info = taken
            yield message
