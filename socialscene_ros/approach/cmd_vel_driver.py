"""Drives the base with our own follower."""

import threading
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration

from socialscene_core.approach.controller import Command, PathFollower
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import JoinError, Plan, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_ros.approach.driver import Driver
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message

_TWIST, _STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
_LOOK_EVERY = 0.25


class CmdVelDriver(Driver):
    """Publishes the type that the base subscribes to, and only between a first move and a stop."""

    def __init__(self, node: SocialNode) -> None:
        self._node, self._topic = node, node.resolve_topic_name("cmd_vel")
        self._lock = threading.Lock()
        self._typename, self._engaged = "", False
        self._publisher: Any = None
        self.start(ApproachSettings())
        node.create_timer(
            _LOOK_EVERY, self._match_type, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        node.diagnostics.watch("cmd_vel", self._unheard)

    def start(self, settings: ApproachSettings) -> None:
        self._follower = PathFollower(settings)

    def drive(self, situation: WorldState, plan: Plan) -> None:
        if reason := self._unheard():
            raise JoinError(ResultCode.NAVIGATION_FAILED, reason)
        self._engaged |= plan.moving
        self._send(self._follower.update(situation, plan))

    def halt(self) -> None:
        self._follower.reset()
        self._send(Command())

    def release(self) -> None:
        self.halt()
        self._engaged = False

    @property
    def settled(self) -> bool:
        return not self._publisher or self._publisher.wait_for_all_acked(Duration(nanoseconds=0))

    def _unheard(self) -> str | None:
        with self._lock:
            heard = self._publisher and self._publisher.get_subscription_count()
        return None if heard else f"nothing takes Twist or TwistStamped on {self._topic}"

    def _send(self, command: Command) -> None:
        message = twist = make_message(_TWIST)
        twist.linear.x, twist.angular.z = float(command.speed), float(command.turn_rate)
        with self._lock:
            if self._typename == _STAMPED:
                message = make_message(_STAMPED, twist=twist)
                message.header.stamp = self._node.get_clock().now().to_msg()
                message.header.frame_id = self._node.values["base_frame"]
            if self._engaged and self._publisher:
                self._publisher.publish(message)

    def _match_type(self) -> None:
        taken = [
            info.topic_type for info in self._node.get_subscriptions_info_by_topic(self._topic)
        ]
        wanted = max((_TWIST, _STAMPED), key=taken.count)
        if self._typename in taken or wanted not in taken:
            return
        with self._lock:
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
            self._typename, self._publisher = wanted, self._node.output(wanted, "cmd_vel")
