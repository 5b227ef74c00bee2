"""Tells Nav2's KeepoutFilter where people and their conversations are."""

import math
import time

from socialscene_core.approach.keepout_mask import KeepoutMask
from socialscene_core.approach.types import JoinError
from socialscene_core.io.messages.sensors import map_message
from socialscene_core.scene import OccupancyGrid
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message

_KEEPOUT_FILTER = 0
_PERIOD = 1.0  # As often as Nav2's global costmap is updated by default.


class KeepoutPublisher:
    def __init__(self, node: SocialNode, senses: InputCache) -> None:
        self._node, self._senses, self._keepout = node, senses, KeepoutMask()
        self._updated = -math.inf
        mask, info = "nav_msgs/msg/OccupancyGrid", "nav2_msgs/msg/CostmapFilterInfo"
        self._masks = node.output(mask, "socialscene/keepout_mask", latched=True)
        node.output(info, "socialscene/keepout_info", latched=True).publish(
            make_message(
                info, type=_KEEPOUT_FILTER, filter_mask_topic=self._masks.topic_name, multiplier=1.0
            )
        )

    def update(self) -> None:
        """Publish the mask if it is due and has changed. Stale input clears it."""
        if time.monotonic() - self._updated < _PERIOD:
            return
        self._updated = time.monotonic()
        try:
            mask = self._keepout.update(self._senses.situation(driving=False))
        except JoinError:
            mask = self._keepout.update(None)
        self._publish(mask)

    def clear(self) -> None:
        self._publish(self._keepout.update(None))

    def _publish(self, mask: OccupancyGrid | None) -> None:
        if mask is not None:
            stamp = self._node.get_clock().now().to_msg()
            header = make_message("std_msgs/msg/Header", stamp=stamp, frame_id=mask.frame_id)
            self._masks.publish(map_message(make_message, header, mask))
