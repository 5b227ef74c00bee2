"""An input of images, raw or compressed, that is reliable wherever its publishers are."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import HistoryPolicy, QoSProfile, ReliabilityPolicy

from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.subscriptions import Input

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_RELIABLE, _BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


class ImageInput:
    """Call `look` now and then.

    An image travels in many fragments, and a best-effort reader loses it with any one of them:
    half of all 1 MB images or more, even within one machine.
    """

    def __init__(self, node: SocialNode, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._topic, self._callback = node, topic, callback
        self._taken = (_RAW, _RELIABLE)
        self._input = self._subscribe(*self._taken)
        node.diagnostics.watch(self._input.topic, self.silence)

    def silence(self) -> str | None:
        return self._input.silence()

    def look(self) -> None:
        """Subscribe anew if the publishers call for it."""
        offers = self._node.get_publishers_info_by_topic(self._topic)
        offers = [offer for offer in offers if offer.topic_type in (_RAW, _COMPRESSED)]
        if not offers:
            return
        reliable = all(offer.qos_profile.reliability == _RELIABLE for offer in offers)
        lossless = self._node.values["lossless"]
        wanted = (offers[0].topic_type, _RELIABLE if reliable or lossless else _BEST_EFFORT)
        if wanted != self._taken:
            self._node.destroy_subscription(self._input.subscription)
            self._taken, self._input = wanted, self._subscribe(*wanted)

    def _subscribe(self, typename: str, reliability: ReliabilityPolicy) -> Input:
        history = (
            HistoryPolicy.KEEP_ALL if self._node.values["lossless"] else HistoryPolicy.KEEP_LAST
        )
        qos = QoSProfile(history=history, depth=1, reliability=reliability)
        return Input(self._node, self._node.diagnostics, typename, self._topic, self._callback, qos)
