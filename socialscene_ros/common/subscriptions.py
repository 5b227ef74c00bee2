"""A subscription that reports invalid messages, and can say why its topic is silent."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from socialscene_core.errors import InputError
from socialscene_ros.common.diagnostics import ERROR, Diagnostics
from socialscene_ros.common.interfaces import MessageType, interface, typename_of

SILENCE_TIMEOUT = 2.5  # s. A topic with no message for longer is reported. Discovery takes less.


class Input:
    """A subscription whose `callback` may raise `InputError`: the diagnostics then report it.

    They also show the number of messages, and the time that the last callback took.
    """

    def __init__(
        self,
        node: Node,
        diagnostics: Diagnostics,
        message_type: MessageType,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile,
    ) -> None:
        self._node = node
        self._diagnostics = diagnostics
        self._callback = callback
        self._qos = qos
        self._subscription = node.create_subscription(
            interface(message_type), topic, self._on_message, qos
        )
        self._last_activity = time.monotonic()  # The last message, or else the creation.
        self.typename = typename_of(message_type)
        self.topic: str = self._subscription.topic_name
        self.message_count = 0

    def why_silent(self) -> str | None:
        """Why no messages are arriving, or None if all is well."""
        if time.monotonic() - self._last_activity < SILENCE_TIMEOUT:
            return None
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if not publishers:
            return f"no publisher on {self.topic}"
        offers = [info.qos_profile for info in publishers if info.topic_type == self.typename]
        if not offers:
            return f"{self.topic} has the type {publishers[0].topic_type}, not {self.typename}"
        mismatches = [self._qos_mismatch(offer) for offer in offers]
        if all(mismatches):
            return f"the QoS of {self.topic} does not match: its publisher is {mismatches[0]}"
        if self.message_count and _is_transient_local(self._qos):
            return None  # One message is all that a latched topic needs to send.
        return f"{self.topic} has a publisher, but it is silent"

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)
        self._diagnostics.values.pop(self.topic, None)

    def _qos_mismatch(self, offer: QoSProfile) -> str | None:
        """How a publisher's QoS is incompatible with this subscription's, or None."""
        if _is_transient_local(self._qos) and not _is_transient_local(offer):
            return "volatile, and this input needs transient-local"
        if is_reliable(self._qos) and not is_reliable(offer):
            return "best-effort, and a lossless or latched input needs reliable"
        return None

    def _on_message(self, message: Any) -> None:
        self._last_activity = time.monotonic()
        self.message_count += 1
        try:
            self._callback(message)
        except InputError as error:
            self._diagnostics.report(f"refused {self.topic}", f"{self.topic}: {error}", ERROR)
        milliseconds = (time.monotonic() - self._last_activity) * 1e3
        self._diagnostics.values[self.topic] = (
            f"{self.message_count} messages, the last in {milliseconds:.2f} ms"
        )


def is_reliable(qos: QoSProfile) -> bool:
    return qos.reliability == ReliabilityPolicy.RELIABLE


def is_latched(qos: QoSProfile) -> bool:
    """Whether a publisher with this QoS gives its last message to a late subscriber."""
    return is_reliable(qos) and _is_transient_local(qos)


def _is_transient_local(qos: QoSProfile) -> bool:
    return qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
