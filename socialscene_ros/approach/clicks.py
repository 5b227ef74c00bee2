"""Goals from clicks in RViz."""

import time
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.action import ActionClient

from socialscene.action import JoinGroup
from socialscene_core.approach.target_selection import request_for_point
from socialscene_core.approach.types import JoinError, JoinRequest
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_ros.approach.actions import JOIN
from socialscene_ros.approach.inputs import InputCache
from socialscene_ros.common.base_node import SocialNode

_MAX_CLICK_OFFSET = 3.0  # s, between a click's stamp and now. It allows for another host's clock.


class ClickListener:
    """`on_done` is called after each click, for which it has activated the inputs."""

    def __init__(self, node: SocialNode, inputs: InputCache, on_done: Callable[[], None]) -> None:
        self._node = node
        self._inputs = inputs
        self._on_done = on_done
        self._client = ActionClient(node, JOIN.type, JOIN.name)
        node.input(
            "geometry_msgs/msg/PointStamped",
            "socialscene/clicked_point",
            self._on_click,
            required=False,
        )

    def _on_click(self, message: PointStamped) -> None:
        """Sends a goal to the node's own server, so that a click is handled like any other goal."""
        self._inputs.set_active(True)
        try:
            self._check_click_stamp(seconds(message.header.stamp))
            request = self._request_for_click(message)
        except (JoinError, InputError) as error:
            problem = f"ignored a click: {error}"
            self._node.diagnostics.report(problem, problem)  # Each new cause is logged.
        else:
            goal = JoinGroup.Goal(group_id=request.group_id, person_id=request.person_id)
            self._client.send_goal_async(goal)
        self._on_done()

    def _check_click_stamp(self, stamp: float) -> None:
        """Raises an `InputError` unless the stamp is now, on the node's clock or the wall clock.

        Under simulated time, Foxglove stamps with the wall clock, and so does an RViz that lacks
        `use_sim_time`. A zero stamp, which `ros2 topic pub` leaves, means now.
        """
        ros_time = self._node.get_clock().now().nanoseconds / 1e9
        age = min(ros_time - stamp, time.time() - stamp, key=abs)
        if stamp and abs(age) > _MAX_CLICK_OFFSET:
            side = "old" if age > 0 else "ahead"
            raise InputError(
                f"its stamp is over {_MAX_CLICK_OFFSET:g} s {side} "
                "(if it is new, synchronize the sender's clock with the robot's)"
            )

    def _request_for_click(self, message: PointStamped) -> JoinRequest:
        groups = self._inputs.world_state(driving=False).groups
        world_frame = groups.people.frame_id
        world_from_click = self._inputs.tf.lookup(world_frame, message.header.frame_id, None)
        point = np.array([message.point.x, message.point.y, message.point.z])
        return request_for_point(groups, world_from_click.points(point)[:2])
