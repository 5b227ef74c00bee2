"""A subscription to images, raw or compressed."""

from collections.abc import Callable
from typing import Any

from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.discovery import DiscoveredInput

_RAW_TYPE = "sensor_msgs/msg/Image"
_COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"


class ImageInput(DiscoveredInput):
    """Calls `callback(message)`, and reports silence. Call `poll_graph` periodically.

    It is reliable if its publishers are. An image travels in many fragments, and a best-effort
    subscription loses the image with any one of them: half of all 1 MB images or more, even within
    one machine.
    """

    def __init__(self, node: SocialNode, topic: str, callback: Callable[[Any], None]) -> None:
        super().__init__(
            node,
            topic,
            lambda _typename, message: callback(message),
            (_RAW_TYPE, _COMPRESSED_TYPE),
            prefer_reliable=True,
        )
        self.subscribe(_RAW_TYPE)
        node.diagnostics.watch(self.topic, self.why_silent)
