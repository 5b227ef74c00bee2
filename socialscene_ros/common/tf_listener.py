"""/tf and /tf_static into one buffer, which all the nodes of a process share."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from rclpy.node import Node
from rclpy.qos import QoSProfile

from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.io.messages.common import add_transforms
from socialscene_ros.common.interfaces import interface

TF_DEPTH = 100

_feeds: WeakKeyDictionary[Any, dict[str, "TfListener"]] = WeakKeyDictionary()


class TfListener:
    """`listeners` are called after each batch of transforms."""

    def __init__(self, node: Node, moving: QoSProfile, static: QoSProfile) -> None:
        self.buffer = TransformBuffer()
        self.listeners: list[Callable[[], None]] = []
        kind = interface("tf2_msgs/msg/TFMessage")
        self._subscriptions = {
            fixed: node.create_subscription(kind, topic, partial(self._take, fixed), qos)
            for fixed, topic, qos in ((False, "/tf", moving), (True, "/tf_static", static))
        }

    @classmethod
    def of(cls, node: Node, moving: QoSProfile, static: QoSProfile) -> "TfListener":
        feeds, topic = _feeds.setdefault(node.context, {}), node.resolve_topic_name("/tf")
        if topic not in feeds:
            feeds[topic] = cls(node, moving, static)
        return feeds[topic]

    def _take(self, static: bool, message: Any) -> None:
        # The executor takes one message a cycle. TF comes faster than that on a busy robot, and
        # would stay a full queue behind the scans, so the rest of the queue is taken here.
        add_transforms(self.buffer, message, static)
        subscription = self._subscriptions[static]
        with subscription.handle:
            for _ in range(TF_DEPTH):
                if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
                    break
                add_transforms(self.buffer, taken[0], static)
        for listener in self.listeners:
            listener()
