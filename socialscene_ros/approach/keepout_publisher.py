"""Publishes the mask and the filter info that Nav2's KeepoutFilter reads."""

import math
import time

from std_msgs.msg import Header

from socialscene_core.approach.keepout_mask import KeepoutMask
from socialscene_core.approach.types import JoinError
from socialscene_core.io.messages.sensors import map_message
from socialscene_core.scene import OccupancyGrid
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message

_FILTER_INFO = "nav2_msgs/msg/CostmapFilterInfo"  # A name, since Nav2 may not be installed.
_KEEPOUT_FILTER = 0  # The value of `CostmapFilterInfo.type`.
_UPDATE_PERIOD = 1.0  # s. The default update period of Nav2's global costmap.


class KeepoutPublisher:
    """Both topics are latched. The filter info is published once, and the mask when it changes."""

    def __init__(self, node: SocialNode, inputs: InputCache) -> None:
        self._node = node
        self._inputs = inputs
        self._mask = KeepoutMask()
        self._last_update_time = -math.inf
        self._mask_publisher = node.output(
            "nav_msgs/msg/OccupancyGrid", "socialscene/keepout_mask", latched=True
        )
        info = make_message(
            _FILTER_INFO,
            type=_KEEPOUT_FILTER,
            filter_mask_topic=self._mask_publisher.topic_name,
            multiplier=1.0,
        )
        node.output(_FILTER_INFO, "socialscene/keepout_info", latched=True).publish(info)

    def update(self) -> None:
        """Publishes the mask if an update is due and it has changed. Stale input clears it."""
        if time.monotonic() - self._last_update_time < _UPDATE_PERIOD:
            return
        self._last_update_time = time.monotonic()
        try:
            world = self._inputs.world_state(driving=False)
        except JoinError:
            self.clear()
        else:
            self._publish(self._mask.update(world))

    def clear(self) -> None:
        self._publish(self._mask.update(None))

    def _publish(self, mask: OccupancyGrid | None) -> None:
        if mask is not None:
            header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=mask.frame_id)
            self._mask_publisher.publish(map_message(make_message, header, mask))
