"""Drives the base on `cmd_vel`, with `PathFollower`."""

import threading
from functools import partial

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.publisher import Publisher

from socialscene_core.approach.controller import Command, PathFollower
from socialscene_core.approach.motion_watchdog import CommandWatchdog
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_ros.approach.driver import Driver
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.discovery import TopicMatcher

# The names of the two types in the ROS graph.
_TWIST = "geometry_msgs/msg/Twist"
_TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"
_GRAPH_POLL_PERIOD = 0.25  # s


class CmdVelDriver(Driver):
    """Publishes Twist or TwistStamped, whichever the base subscribes to.

    It publishes only from a goal's first movement to its final stop.
    """

    def __init__(self, node: SocialNode) -> None:
        self._node = node
        self._topic = node.resolve_topic_name("cmd_vel")
        self._lock = threading.Lock()  # Protects `_publisher` and `_typename`.
        self._publisher: Publisher | None = None
        self._typename = ""
        self._has_control = False
        self._watchdog = CommandWatchdog()
        self.start(ApproachSettings())
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        subscribers = partial(node.get_subscriptions_info_by_topic, self._topic)
        matcher = TopicMatcher(subscribers, (_TWIST, _TWIST_STAMPED), self._replace_publisher)
        node.create_timer(_GRAPH_POLL_PERIOD, matcher.poll_graph, clock=steady_clock)
        node.diagnostics.watch("cmd_vel", self._why_unavailable)

    def start(self, settings: ApproachSettings) -> None:
        self._follower = PathFollower(settings, self._watchdog)

    def drive(self, world: WorldState, plan: Plan) -> str | None:
        if reason := self._why_unavailable():
            raise JoinError(ResultCode.NAVIGATION_FAILED, reason)
        self._has_control |= plan.moving
        self._publish(self._follower.update(world, plan))
        return self._follower.held_by

    def stop(self) -> None:
        self._follower.reset()
        self._publish(Command())

    def release(self) -> None:
        self.stop()
        self._has_control = False

    @property
    def stop_confirmed(self) -> bool:
        publisher = self._publisher
        return publisher is None or publisher.wait_for_all_acked(Duration(nanoseconds=0))

    def _why_unavailable(self) -> str | None:
        with self._lock:
            if self._publisher is not None and self._publisher.get_subscription_count():
                return None
        return f"nothing subscribes to Twist or TwistStamped on {self._topic}"

    def _publish(self, command: Command) -> None:
        message = Twist()
        message.linear.x = float(command.speed)
        message.angular.z = float(command.turn_rate)
        with self._lock:
            if self._typename == _TWIST_STAMPED:
                message = TwistStamped(twist=message)
                message.header.stamp = self._node.get_clock().now().to_msg()
                message.header.frame_id = self._node.values["base_frame"]
            if self._has_control and self._publisher is not None:
                self._publisher.publish(message)

    def _replace_publisher(self, typename: str, _qos: None) -> None:
        with self._lock:
            if self._publisher is not None:
                self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.output(typename, "cmd_vel")
            self._typename = typename
