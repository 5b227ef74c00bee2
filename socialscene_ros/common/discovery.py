"""An input whose type and QoS are those of whoever publishes it, now or later."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from socialscene_core.errors import InputError
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.subscriptions import Input


class DiscoveredInput:
    """Calls `callback(typename, message)`. Call `look` now and then.

    Those of `typenames` that are `lasting` are sent only on change, so their last message is
    asked for where the publisher keeps it.
    """

    def __init__(
        self,
        node: SocialNode,
        topic: str,
        callback: Callable[[str, Any], None],
        typenames: Collection[str],
        lasting: Collection[str],
    ) -> None:
        self._node, self._name, self._callback = node, topic, callback
        self._typenames, self._lasting = typenames, lasting
        self.topic: str = node.resolve_topic_name(topic)
        self._offered = False
        self._input: Input | None = None
        self._taken: tuple[str, bool] | None = None
        self._problem = f"no publisher on {self.topic}"

    @property
    def offered(self) -> bool:
        """Whether anyone has ever been seen to publish it."""
        return self._offered or bool(self._input and self._input.arrived)

    def look(self) -> None:
        """Subscribe, or subscribe anew, if the publishers call for it."""
        if self._input and self._input.arrived and not self._input.silence():
            return
        offers = self._node.get_publishers_info_by_topic(self._name)
        self._offered |= bool(offers)
        readable = [offer for offer in offers if offer.topic_type in self._typenames]
        if readable:
            typename = readable[0].topic_type
            self.subscribe(typename, typename in self._lasting and all(map(_is_latched, readable)))
        elif offers:
            known = ", ".join(self._typenames)
            self._problem = f"{self.topic} has the type {offers[0].topic_type}, not one of {known}"

    def subscribe(self, typename: str, latched: bool = False) -> None:
        if self._taken == (typename, latched):
            return
        self.close()
        self._taken = typename, latched
        take = partial(self._callback, typename)
        try:
            self._input = self._node.input(
                typename, self._name, take, latched=latched, required=False
            )
        except InputError as error:
            self._problem = f"{self.topic}: {error}"

    def silence(self) -> str | None:
        """Why nothing is coming, or None while all is well."""
        if self._input is None:
            return self._problem
        unchanged = self._input.arrived and self._input.typename in self._lasting
        return (
            None if unchanged and self._node.count_publishers(self.topic) else self._input.silence()
        )

    def close(self) -> None:
        if self._input:
            self._node.destroy_subscription(self._input.subscription)
            self._node.diagnostics.values.pop(self.topic, None)
            self._input = None


def _is_latched(offer: Any) -> bool:
    qos = offer.qos_profile
    latched = (DurabilityPolicy.TRANSIENT_LOCAL, ReliabilityPolicy.RELIABLE)
    return (qos.durability, qos.reliability) == latched
