"""A subscription that no message can end, and that knows why nothing comes."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from socialscene_core.errors import InputError
from socialscene_ros.common.diagnostics import ERROR, Diagnostics
from socialscene_ros.common.interfaces import interface

_PATIENCE = 2.5


class Input:
    """`arrived` is when the last message came, on `time.monotonic`, or None before the first."""

    def __init__(
        self,
        node: Node,
        health: Diagnostics,
        typename: str,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile,
    ) -> None:
        self._node, self._health, self._callback, self._qos = node, health, callback, qos
        self.typename = typename
        self.subscription = node.create_subscription(interface(typename), topic, self._take, qos)
        self.topic: str = self.subscription.topic_name
        self.arrived: float | None = None
        self._created = time.monotonic()
        self._count = 0

    def silence(self) -> str | None:
        """Why nothing is coming, or None while messages flow."""
        if time.monotonic() - (self.arrived or self._created) < _PATIENCE:
            return None
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offers = [info.qos_profile for info in publishers if info.topic_type == self.typename]
        if not publishers:
            return f"no publisher on {self.topic}"
        if not offers:
            return f"{self.topic} has the type {publishers[0].topic_type}, not {self.typename}"
        mismatches = [self._mismatch(offer) for offer in offers]
        if all(mismatches):
            return f"the QoS of {self.topic} does not match: its publisher is {mismatches[0]}"
        if self.arrived and self._qos.durability == DurabilityPolicy.TRANSIENT_LOCAL:
            return None
        return f"{self.topic} has a publisher, but it is silent"

    def _mismatch(self, offer: QoSProfile) -> str | None:
        reliable, latched = ReliabilityPolicy.RELIABLE, DurabilityPolicy.TRANSIENT_LOCAL
        if self._qos.durability == latched and offer.durability != latched:
            return "volatile, and this input needs transient-local"
        if self._qos.reliability == reliable and offer.reliability != reliable:
            return "best-effort, and a lossless or latched input needs reliable"
        return None

    def _take(self, message: Any) -> None:
        self.arrived = time.monotonic()
        self._count += 1
        try:
            self._callback(message)
        except InputError as error:
            self._health.report(f"refused {self.topic}", f"{self.topic}: {error}", ERROR)
        spent = time.monotonic() - self.arrived
        self._health.values[self.topic] = (
            f"{self._count} messages, the last in {spent * 1e3:.2f} ms"
        )
