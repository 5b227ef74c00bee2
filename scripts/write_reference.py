"""Writes docs/reference.md and config/socialscene.yaml from the nodes themselves.

Run it from the top of the checkout, as `./run exec python -m scripts.write_reference`. It builds
each node in a private ROS domain, so camera_node needs the camera extra.
"""

import json
import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import rclpy
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from socialscene_core.settings import Declaration
from socialscene_ros.common.base_node import NodeSettings
from socialscene_ros.common.process import node_class
from socialscene_ros.nodes.bringup import NODES
from tools.session import keep_to_this_machine, reserved_domain

ROOT = Path(__file__).resolve().parents[1]


class Endpoint(NamedTuple):
    """A topic, a service or an action of a node."""

    kind: str  # in, out, service, action or client
    name: str
    typename: str
    qos: str = ""


# For each node, the parameters that add topics.
VARIANTS = {
    "scene_node": ["robot:=true"],
    "tracker_node": ["people_msgs_topic:=people"],
    "group_node": ["hri_groups:=true"],
    "approach_node": ["drive:=nav2"],
}
# What a new node does not list: actions, and topics that wait for the other end's type. Each has
# the parameter that it needs, if any.
UNLISTED = {
    "camera_node": {Endpoint("in", "image", "sensor_msgs/CompressedImage", "newest"): ""},
    "tracker_node": {Endpoint("in", "<sources>", "see [robot.md](robot.md)", "newest"): ""},
    "group_node": {
        Endpoint(
            "out", "humans/persons/<id>/engagement_status", "hri_msgs/EngagementLevel", "reliable"
        ): "hri_groups:=true"
    },
    "approach_node": {
        Endpoint("action", "socialscene/join_group", "socialscene/JoinGroup"): "",
        Endpoint("action", "socialscene/leave_group", "socialscene/LeaveGroup"): "",
        Endpoint("out", "cmd_vel", "geometry_msgs/Twist or TwistStamped", "reliable"): (
            "drive:=cmd_vel"
        ),
        Endpoint("client", "navigate_to_pose", "nav2_msgs/NavigateToPose"): "drive:=nav2",
    },
}
# Every node has these, so the nodes' tables leave them out.
COMMON_TOPICS = ("/diagnostics", "/parameter_events", "socialscene/markers")

INTRODUCTION = """\
# Topics, QoS and parameters

Made by `scripts/write_reference.py` from the nodes' own declarations.

Start a node with `ros2 run socialscene NAME`. Names with no leading slash move with the namespace.
The command line has the same settings as options: `max_speed` is `--max-speed`.

Every node reports on `/diagnostics` once a second, and draws on `socialscene/markers` while someone
listens. A *newest* input takes best-effort and reliable publishers, and drops what the node has no
time for. A *latched* topic is reliable and transient-local. camera_node takes images reliably
wherever their publisher is reliable. Every node has this parameter:
"""


def markdown_table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    columns = list(columns)
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines) + "\n"


def parameter_table(declarations: Iterable[Declaration]) -> str:
    rows = [
        (
            f"`{setting.name}`",
            f"`{json.dumps(setting.default)}`",
            ("a list, each " if setting.is_list else "") + setting.allowed,
            "at start" if setting.read_only else "any time",
            setting.description.replace("|", r"\|"),
        )
        for setting in declarations
    ]
    return markdown_table(("Parameter", "Default", "Values", "Set", "Meaning"), rows)


def own_declarations(name: str) -> list[Declaration]:
    """A node's settings, without those that every node has."""
    return [
        setting
        for setting in node_class(name).declarations()
        if setting not in NodeSettings.declarations()
    ]


def endpoints(name: str, *parameters: str) -> list[Endpoint]:
    """Build a node with these `NAME:=VALUE` parameters, and list its topics and services."""
    args = ["--ros-args", "-r", "__ns:=/ns"]
    for parameter in parameters:
        args += ["-p", parameter]
    with reserved_domain() as domain:
        rclpy.init(args=args, domain_id=domain)
        node = node_class(name)()
        found = node_endpoints(node, name)
        node.close()
        node.destroy_node()
        rclpy.shutdown()
    return [endpoint for endpoint in found if endpoint.name not in COMMON_TOPICS]


def node_endpoints(node: Any, name: str) -> list[Endpoint]:
    found = []
    for kind, ends in (("in", node.subscriptions), ("out", node.publishers)):
        for end in ends:
            topic = end.topic_name.removeprefix("/ns/")
            found.append(Endpoint(kind, topic, type_name(end.msg_type), describe_qos(end)))
    for service in node.services:
        if not service.service_name.startswith(f"/ns/{name}/"):  # Those are rclpy's own.
            service_name = service.service_name.removeprefix("/ns/")
            found.append(Endpoint("service", service_name, type_name(service.srv_type)))
    return found


def type_name(interface: Any) -> str:
    return f"{interface.__module__.partition('.')[0]}/{interface.__name__}"


def describe_qos(end: Any) -> str:
    """The QoS of a publisher or a subscription, in the terms of `INTRODUCTION`."""
    if end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
        return "latched"
    if end.qos_profile.reliability == ReliabilityPolicy.RELIABLE:
        return "reliable"
    return "newest" if end.qos_profile.depth == 1 else f"newest {end.qos_profile.depth}"


def topic_table(name: str) -> str:
    """The table of a node's endpoints, or nothing if it has none."""
    needed_parameter = dict.fromkeys(endpoints(name), "")
    for parameter in VARIANTS.get(name, ()):
        for endpoint in endpoints(name, parameter):
            needed_parameter.setdefault(endpoint, parameter)
    needed_parameter |= UNLISTED.get(name, {})
    rows = []
    for endpoint in sorted(needed_parameter, key=lambda endpoint: endpoint.kind):
        parameter = needed_parameter[endpoint]
        only_with = f"`{parameter}`" if parameter else ""
        rows.append(
            (endpoint.kind, f"`{endpoint.name}`", endpoint.typename, endpoint.qos, only_with)
        )
    return markdown_table(("", "Name", "Type", "QoS", "Only with"), rows) if rows else ""


def reference() -> Iterator[str]:
    """The blocks of docs/reference.md."""
    yield INTRODUCTION
    yield parameter_table(NodeSettings.declarations())
    for name in (*NODES, "bringup"):
        summary = import_module(f"socialscene_ros.nodes.{name}").__doc__ or ""
        yield f"## {name}\n\n{summary.splitlines()[0]}\n"
        yield from filter(None, (topic_table(name), parameter_table(own_declarations(name))))


def parameter_file() -> Iterator[str]:
    """The lines of config/socialscene.yaml."""
    yield "# Every parameter, at its default. Give an edited copy as params_file:=."
    yield "# Made by scripts/write_reference.py."
    for name in (name for name in NODES if name not in ("scene_node", "gazebo_node")):
        yield f"\n/**/{name}:\n  ros__parameters:"
        for setting in own_declarations(name):
            values = f" ({setting.allowed})" if setting.choices or setting.bounds else ""
            lines = textwrap.wrap(f"{setting.description}{values}.", 94)
            yield from (f"    # {line}" for line in lines)
            # ROS cannot read an empty list from a file.
            comment = "# " if setting.default == () else ""
            yield f"    {comment}{setting.name}: {json.dumps(setting.default)}"


if __name__ == "__main__":
    keep_to_this_machine()
    (ROOT / "docs" / "reference.md").write_text("\n".join(reference()))
    (ROOT / "config" / "socialscene.yaml").write_text("\n".join(parameter_file()) + "\n")
