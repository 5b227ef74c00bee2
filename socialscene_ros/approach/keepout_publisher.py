"""Tells Nav2's KeepoutFilter where people and their conversations are."""

import math
import time

from socialscene_core.approach.keepout import Keepout
from socialscene_core.approach.plans import Setback
from socialscene_core.messages.sensors import map_message
from socialscene_core.scene import GridMap
from socialscene_ros.approach.senses import Senses
from socialscene_ros.interfaces import new
from socialscene_ros.node import SocialNode

_KEEPOUT_FILTER = 0
_PERIOD = 1.0  # As often as Nav2's global costmap is updated by default.


class KeepoutPublisher:
    def __init__(self, node: SocialNode, senses: Senses) -> None:
        self._node, self._senses, self._keepout = node, senses, Keepout()
        self._updated = -math.inf
        mask, info = "nav_msgs/msg/OccupancyGrid", "nav2_msgs/msg/CostmapFilterInfo"
        self._masks = node.output(mask, "socialscene/keepout_mask", latched=True)
        node.output(info, "socialscene/keepout_info", latched=True).publish(
            new(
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
        except Setback:
            mask = self._keepout.update(None)
        self._publish(mask)

    def clear(self) -> None:
        self._publish(self._keepout.update(None))

    def _publish(self, mask: GridMap | None) -> None:
        if mask is not None:
            stamp = self._node.get_clock().now().to_msg()
            header = new("std_msgs/msg/Header", stamp=stamp, frame_id=mask.frame_id)
            self._masks.publish(map_message(new, header, mask))
