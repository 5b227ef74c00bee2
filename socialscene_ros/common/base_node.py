"""The base class of every socialscene node: parameters, topics, TF, markers and diagnostics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from visualization_msgs.msg import MarkerArray

from socialscene_core.common.transforms import TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.messages.markers import Markers
from socialscene_core.scene import People
from socialscene_core.settings import Declaration, Settings, setting
from socialscene_ros.common.diagnostics import Diagnostics
from socialscene_ros.common.interfaces import MessageType, interface, make_message
from socialscene_ros.common.subscriptions import Input
from socialscene_ros.common.tf_listener import TF_DEPTH, TfListener

LOSSLESS_DEPTH = 4096  # messages. The queue of a publisher when `lossless` is set.
_OUTPUT_DEPTH = 10  # messages. The queue of a publisher otherwise.


@dataclass(frozen=True)
class NodeSettings(Settings):
    """The parameters that every node has."""

    lossless: bool = setting(
        False,
        "Process every message, reliably and in order, as a replay needs. If false, a busy node "
        "skips to the newest message",
        read_only=True,
    )


class SocialNode(Node):
    """A node whose ROS parameters are the fields of its `SETTINGS` classes.

    `values` holds the parameters' current values by name. A subclass overrides `configure`, and
    calls `self.configure(self.values)` in its constructor. Setting `finished` on the first node of
    a process ends the process.
    """

    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.finished = False
        self.diagnostics = Diagnostics(self)
        self._declarations = {declaration.name: declaration for declaration in self.declarations()}
        self.values = {
            parameter: self._declare(declaration)
            for parameter, declaration in self._declarations.items()
        }
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._markers = Markers(make_message, name)
        self._marker_publisher = self.output(MarkerArray, "socialscene/markers")

    @classmethod
    def declarations(cls) -> list[Declaration]:
        """All the node's parameters."""
        classes: list[type[Settings]] = [*cls.SETTINGS, NodeSettings]
        return [declaration for settings in classes for declaration in settings.declarations()]

    def configure(self, values: dict[str, Any]) -> None:
        """Apply new parameter values, or raise `InputError` and keep the old ones."""

    def close(self) -> None:
        """Called at shutdown, while publishing still works."""

    def input(
        self,
        message_type: MessageType,
        topic: str,
        callback: Callable[[Any], None],
        *,
        depth: int = 1,
        latched: bool = False,
        required: bool = True,
    ) -> Input:
        """Subscribe. An `InputError` in `callback` is reported, as is a silent required topic."""
        qos = self.input_qos(depth, latched)
        subscription = Input(self, self.diagnostics, message_type, topic, callback, qos)
        if required:
            self.diagnostics.watch(subscription.topic, subscription.why_silent)
        return subscription

    def input_qos(self, depth: int = 1, latched: bool = False) -> QoSProfile:
        """The QoS of a subscription. By default it is best-effort, which matches any publisher."""
        if latched:
            return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        if self.values["lossless"]:
            return QoSProfile(history=HistoryPolicy.KEEP_ALL)
        return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)

    def output(self, message_type: MessageType, topic: str, *, latched: bool = False) -> Any:
        """A reliable publisher. A `latched` one is also transient-local."""
        if latched:
            qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        else:
            qos = QoSProfile(depth=LOSSLESS_DEPTH if self.values["lossless"] else _OUTPUT_DEPTH)
        return self.create_publisher(interface(message_type), topic, qos)

    def listen_to_tf(self, on_change: Callable[[], None] = lambda: None) -> TransformBuffer:
        """A buffer that /tf and /tf_static fill from now on.

        Every TF message costs CPU time, so call this only once transforms are needed.
        """
        dynamic_qos = self.input_qos(TF_DEPTH)
        static_qos = self.input_qos(TF_DEPTH, latched=True)
        listener = TfListener.shared(self, dynamic_qos, static_qos)
        listener.callbacks.append(on_change)
        return listener.buffer

    def usable(self, people: People) -> People:
        """`People.usable`, with its corrections reported in the diagnostics."""
        people, corrections = people.usable()
        if corrections:
            self.diagnostics.report("people", "; ".join(corrections))
        return people

    def draw(self, header: Any, draw_markers: Callable[[Markers], None]) -> None:
        """Call `draw_markers` and publish the result, but only if the markers have a subscriber."""
        if self._marker_publisher.get_subscription_count():
            with self._markers.frame(header) as markers:
                draw_markers(markers)
            self._marker_publisher.publish(self._markers.message)

    def _declare(self, declaration: Declaration) -> Any:
        """Declare a ROS parameter, and return its checked initial value."""
        # Typing is dynamic so that `1` is accepted for 1.0, and so that our own check, whose
        # message gives the bounds, is the one that refuses a value.
        descriptor = ParameterDescriptor(
            description=declaration.description,
            additional_constraints=declaration.allowed,
            read_only=declaration.read_only,
            dynamic_typing=True,
        )
        default = list(declaration.default) if declaration.is_list else declaration.default
        value = self.declare_parameter(declaration.name, default, descriptor).value
        return declaration.checked(default if value is None else value)

    def _on_set_parameters(self, parameters: list[Any]) -> SetParametersResult:
        values = dict(self.values)
        try:
            for parameter in parameters:
                declaration = self._declarations.get(parameter.name)
                if declaration:  # The others, such as use_sim_time, are rclpy's.
                    values[parameter.name] = declaration.checked(parameter.value)
            if values != self.values:
                self.configure(values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values = values
        return SetParametersResult(successful=True)
