"""What every socialscene node has: declared settings, inputs, outputs, markers and diagnostics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.markers import Markers
from socialscene_core.scene import People
from socialscene_core.settings import Declaration, Settings, setting
from socialscene_ros.common.diagnostics import Diagnostics
from socialscene_ros.common.interfaces import interface, make_message
from socialscene_ros.common.subscriptions import Input
from socialscene_ros.common.tf_listener import TF_DEPTH, TfListener

LOSSLESS_DEPTH = 4096

_OUTPUT_DEPTH = 10


@dataclass(frozen=True)
class NodeSettings(Settings):
    lossless: bool = setting(
        False,
        "Take every message, reliably and in order, as a replay needs. Otherwise the newest",
        read_only=True,
    )


class SocialNode(Node):
    """A subclass lists its `SETTINGS`, and calls `self.configure(self.values)` once it is built."""

    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.finished = False
        self.diagnostics = Diagnostics(self)
        self._declared = {d.name: d for d in self.declarations()}
        self.values = {name: self._declare(d) for name, d in self._declared.items()}
        self.add_on_set_parameters_callback(self._on_parameters)
        self._markers = Markers(make_message, name)
        self._marker_output = self.output(
            "visualization_msgs/msg/MarkerArray", "socialscene/markers"
        )

    @classmethod
    def declarations(cls) -> list[Declaration]:
        groups: list[type[Settings]] = [*cls.SETTINGS, NodeSettings]
        return [d for group in groups for d in group.declarations()]

    def configure(self, values: dict[str, Any]) -> None:
        """Take up new settings, or raise InputError and keep the old ones."""

    def close(self) -> None:
        """Called on the way out, while publishing still works."""

    def input(
        self,
        typename: str,
        topic: str,
        callback: Callable[[Any], None],
        *,
        depth: int = 1,
        latched: bool = False,
        required: bool = True,
    ) -> Input:
        """Subscribe. An InputError in `callback` is reported, as is a `required` silence."""
        qos = self._input_qos(depth, latched)
        subscribed = Input(self, self.diagnostics, typename, topic, callback, qos)
        if required:
            self.diagnostics.watch(subscribed.topic, subscribed.silence)
        return subscribed

    def output(self, typename: str, topic: str, *, latched: bool = False) -> Any:
        """A reliable publisher."""
        qos = QoSProfile(depth=LOSSLESS_DEPTH if self.values["lossless"] else _OUTPUT_DEPTH)
        if latched:
            qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return self.create_publisher(interface(typename), topic, qos)

    def listen_to_tf(self, on_change: Callable[[], None] = lambda: None) -> TransformBuffer:
        """A buffer that /tf and /tf_static feed from now on. Each message costs, so ask late."""
        feed = TfListener.of(
            self, self._input_qos(TF_DEPTH), self._input_qos(TF_DEPTH, latched=True)
        )
        feed.listeners.append(on_change)
        return feed.buffer

    def usable(self, people: People) -> People:
        """`People.usable`, with what had to be mended reported."""
        people, mended = people.usable()
        if mended:
            self.diagnostics.report("people", "; ".join(mended))
        return people

    def draw(self, header: Any, paint: Callable[[Markers], None]) -> None:
        """Publish what `paint` draws, but only while someone listens."""
        if self._marker_output.get_subscription_count():
            with self._markers.frame(header) as markers:
                paint(markers)
            self._marker_output.publish(self._markers.message)

    def _input_qos(self, depth: int, latched: bool = False) -> QoSProfile:
        if latched:
            return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        if self.values["lossless"]:
            return QoSProfile(history=HistoryPolicy.KEEP_ALL)
        return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)

    def _declare(self, declared: Declaration) -> Any:
        # Typing is dynamic so that `1` serves for 1.0, and our own message gives the bounds.
        descriptor = ParameterDescriptor(
            description=declared.description,
            additional_constraints=declared.allowed,
            read_only=declared.read_only,
            dynamic_typing=True,
        )
        default = list(declared.default) if declared.is_list else declared.default
        value = self.declare_parameter(declared.name, default, descriptor).value
        return declared.checked(default if value is None else value)

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        ours = [(p.name, p.value) for p in parameters if p.name in self._declared]
        try:
            values = self.values | {name: self._declared[name].checked(v) for name, v in ours}
            if values != self.values:
                self.configure(values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values = values
        return SetParametersResult(successful=True)
