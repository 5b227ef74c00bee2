"""Topics whose message type and QoS are taken from the ROS graph, and may change at run time."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from socialscene_core.errors import InputError
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.subscriptions import Input, is_latched, is_reliable


class TopicMatcher:
    """Matches a subscription or a publisher to its peers: the endpoints at the topic's other end.

    `list_peers()` gives their `TopicEndpointInfo`. `choose_qos(typename, their_qos_profiles)` gives
    our QoS; by default it is None. `connect(typename, qos)` is called whenever either changes, and
    must replace our endpoint. Call `poll_graph` periodically.
    """

    def __init__(
        self,
        list_peers: Callable[[], list[Any]],
        typenames: Sequence[str],
        connect: Callable[[str, Any], None],
        choose_qos: Callable[[str, list[QoSProfile]], Any] = lambda typename, peer_qos: None,
    ) -> None:
        self.typenames = typenames  # The supported types, in order of preference.
        self.peer_types: list[str] = []  # Each peer's type, at the last poll that found any peer.
        self._list_peers = list_peers
        self._connect = connect
        self._choose_qos = choose_qos
        self._typename: str | None = None
        self._qos: QoSProfile | None = None

    def poll_graph(self) -> None:
        """Keep the current type while any peer has it. Otherwise take the most common one."""
        peers = self._list_peers()
        if not peers:
            return
        self.peer_types = [peer.topic_type for peer in peers]
        typename = self._typename
        if typename is None or typename not in self.peer_types:
            typename = max(self.typenames, key=self.peer_types.count)
        peer_qos = [peer.qos_profile for peer in peers if peer.topic_type == typename]
        if peer_qos:
            self.select(typename, peer_qos)

    def select(self, typename: str, peer_qos: list[QoSProfile]) -> None:
        """Connect with this type, unless the type and the QoS are already the current ones."""
        qos = self._choose_qos(typename, peer_qos)
        if typename != self._typename or qos != self._qos:
            self._typename = typename
            self._qos = qos
            self._connect(typename, qos)


class DiscoveredInput:
    """A subscription to whichever of `typenames` is published. Call `poll_graph` periodically.

    It calls `callback(typename, message)`. The `on_change_types` are published only when they
    change: silence is normal for them, and their last message is requested if it is latched. With
    `prefer_reliable`, the subscription is reliable if all the publishers are.
    """

    def __init__(
        self,
        node: SocialNode,
        topic: str,
        callback: Callable[[str, Any], None],
        typenames: Sequence[str],
        *,
        on_change_types: Collection[str] = (),
        prefer_reliable: bool = False,
    ) -> None:
        self.topic: str = node.resolve_topic_name(topic)
        self._node = node
        self._unresolved_topic = topic  # rclpy would remap the resolved name a second time.
        self._callback = callback
        self._on_change_types = on_change_types
        self._prefer_reliable = prefer_reliable
        self._input: Input | None = None
        self._subscribe_error: str | None = None
        list_publishers = partial(node.get_publishers_info_by_topic, topic)
        self._matcher = TopicMatcher(list_publishers, typenames, self._connect, self._choose_qos)

    @property
    def ever_published(self) -> bool:
        """Whether the topic has ever been seen to have a publisher."""
        return bool(self._matcher.peer_types or (self._input and self._input.message_count))

    @property
    def is_receiving(self) -> bool:
        return bool(self._input and self._input.message_count and not self._input.why_silent())

    def subscribe(self, typename: str) -> None:
        """Subscribe with the expected type now, so that the first messages are not missed."""
        self._matcher.select(typename, peer_qos=[])

    def poll_graph(self) -> None:
        """Subscribe, or subscribe again, if the publishers' type or QoS has changed."""
        self._matcher.poll_graph()

    def why_silent(self) -> str | None:
        """Why no messages are arriving, or None if all is well."""
        if self._input is None:
            return self._why_not_subscribed()
        has_value = self._input.message_count and self._input.typename in self._on_change_types
        if has_value and self._node.count_publishers(self.topic):
            return None
        return self._input.why_silent()

    def close(self) -> None:
        """Unsubscribe."""
        if self._input:
            self._input.close()
            self._input = None

    def _why_not_subscribed(self) -> str:
        published_types = self._matcher.peer_types
        if published_types and set(published_types).isdisjoint(self._matcher.typenames):
            supported = ", ".join(self._matcher.typenames)
            return f"{self.topic} has the type {published_types[0]}, not one of {supported}"
        return self._subscribe_error or f"no publisher on {self.topic}"

    def _choose_qos(self, typename: str, publisher_qos: list[QoSProfile]) -> QoSProfile:
        latched = typename in self._on_change_types and all(map(is_latched, publisher_qos))
        qos = self._node.input_qos(latched=latched)
        if self._prefer_reliable and all(map(is_reliable, publisher_qos)):
            qos.reliability = ReliabilityPolicy.RELIABLE
        return qos

    def _connect(self, typename: str, qos: QoSProfile) -> None:
        self.close()
        node = self._node
        callback = partial(self._callback, typename)
        try:
            self._input = Input(
                node, node.diagnostics, typename, self._unresolved_topic, callback, qos
            )
        except InputError as error:  # The type's package is not installed.
            self._subscribe_error = f"{self.topic}: {error}"
