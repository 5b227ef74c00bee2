"""Writes docs/reference.md and config/socialscene.yaml from the nodes themselves.

Run it as `./run exec python scripts/write_reference.py`. It builds each node in a private ROS
domain, so camera_node needs the camera extra.
"""

import json
import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import rclpy
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from socialscene_core.settings import Declaration
from socialscene_ros.common.base_node import NodeSettings
from socialscene_ros.common.process import node_class
from socialscene_ros.nodes.bringup import NODES
from tools.session import DOMAINS, keep_to_this_machine

ROOT = Path(__file__).resolve().parents[1]

# Parameters that bring further topics.
VARIANTS = {
    "scene_node": ["robot:=true"],
    "tracker_node": ["people_msgs_topic:=people"],
    "group_node": ["hri_groups:=true"],
    "approach_node": ["drive:=nav2"],
}
# Topics that appear only once the other end has shown its type.
FOUND_LATER = {
    "camera_node": [("in", "image", "sensor_msgs/CompressedImage", "")],
    "tracker_node": [("in", "<sources>", "see [robot.md](robot.md)", "")],
    "approach_node": [
        ("action", "socialscene/join_group", "socialscene/JoinGroup", ""),
        ("out", "cmd_vel", "geometry_msgs/Twist or TwistStamped", "drive:=cmd_vel"),
        ("client", "navigate_to_pose", "nav2_msgs/NavigateToPose", "drive:=nav2"),
    ],
}
EVERY_NODE = ("/diagnostics", "/parameter_events", "socialscene/markers")

INTRODUCTION = """\
# Topics, QoS and parameters

Made by `scripts/write_reference.py` from the nodes' own declarations.

Start a node with `ros2 run socialscene NAME`. Names with no leading slash move with the namespace.
The command line has the same settings as options: `max_speed` is `--max-speed`.

Every node reports on `/diagnostics` once a second, and draws on `socialscene/markers` while someone
listens. A *newest* input takes best-effort and reliable publishers, and drops what the node has no
time for. A *latched* topic is reliable and transient-local. camera_node takes images reliably
wherever their publisher is reliable. laser_node reads TF once it has a map, and group_node when it
has a venue's model. Every node has this parameter:
"""


def table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    columns = list(columns)
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines) + "\n"


def parameter_table(declarations: Iterable[Declaration]) -> str:
    rows = [
        (
            f"`{d.name}`",
            f"`{json.dumps(d.default)}`",
            ("a list, each " if d.is_list else "") + d.allowed,
            "at start" if d.read_only else "any time",
            d.description.replace("|", r"\|"),
        )
        for d in declarations
    ]
    return table(("Parameter", "Default", "Values", "Set", "Meaning"), rows)


def own_declarations(name: str) -> list[Declaration]:
    return [d for d in node_class(name).declarations() if d not in NodeSettings.declarations()]


def topics(name: str, *parameters: str) -> list[tuple[str, ...]]:
    words = [word for parameter in parameters for word in ("-p", parameter)]
    rclpy.init(args=["--ros-args", "-r", "__ns:=/ns", *words], domain_id=DOMAINS[0])
    node = node_class(name)()
    ends = [("in", end) for end in node.subscriptions] + [("out", end) for end in node.publishers]
    rows = [(way, end.topic_name, type_name(end.msg_type), quality(end)) for way, end in ends]
    services = [end for end in node.services if not end.service_name.startswith(f"/ns/{name}/")]
    rows += [("service", end.service_name, type_name(end.srv_type), "") for end in services]
    node.close()
    node.destroy_node()
    rclpy.shutdown()
    rows = [(way, topic.removeprefix("/ns/"), *rest) for way, topic, *rest in rows]
    return [row for row in rows if row[1] not in EVERY_NODE]


def type_name(interface: Any) -> str:
    return f"{interface.__module__.partition('.')[0]}/{interface.__name__}"


def quality(end: Any) -> str:
    if end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
        return "latched"
    if end.qos_profile.reliability == ReliabilityPolicy.RELIABLE:
        return "reliable"
    return "newest" if end.qos_profile.depth == 1 else f"newest {end.qos_profile.depth}"


def topic_table(name: str) -> str:
    found = dict.fromkeys(topics(name), "")
    for variant in VARIANTS.get(name, ()):
        found |= {row: variant for row in topics(name, variant) if row not in found}
    for way, topic, kind, variant in FOUND_LATER.get(name, ()):
        found[way, topic, kind, {"in": "newest", "out": "reliable"}.get(way, "")] = variant
    rows = [
        (way, f"`{topic}`", kind, qos, variant and f"`{variant}`")
        for (way, topic, kind, qos), variant in sorted(found.items(), key=lambda row: row[0][0])
    ]
    return table(("", "Name", "Type", "QoS", "Only with"), rows) if rows else ""


def reference() -> Iterator[str]:
    yield INTRODUCTION
    yield parameter_table(NodeSettings.declarations())
    for name in (*NODES, "bringup"):
        summary = import_module(f"socialscene_ros.nodes.{name}").__doc__ or ""
        yield f"## {name}\n\n{summary.splitlines()[0]}\n"
        yield from filter(None, (topic_table(name), parameter_table(own_declarations(name))))


def parameter_file() -> Iterator[str]:
    yield "# Every parameter, at its default. Give an edited copy as params_file:=."
    yield "# Made by scripts/write_reference.py."
    for name in (name for name in NODES if name not in ("scene_node", "gazebo_node")):
        yield f"\n/**/{name}:\n  ros__parameters:"
        for d in own_declarations(name):
            values = f" ({d.allowed})" if d.choices or d.bounds else ""
            lines = textwrap.wrap(f"{d.description}{values}.", 94)
            yield from (f"    # {line}" for line in lines)
            # ROS cannot read an empty list from a file.
            yield f"    {'# ' * (d.default == ())}{d.name}: {json.dumps(d.default)}"


if __name__ == "__main__":
    keep_to_this_machine()
    (ROOT / "docs" / "reference.md").write_text("\n".join(reference()))
    (ROOT / "config" / "socialscene.yaml").write_text("\n".join(parameter_file()) + "\n")
