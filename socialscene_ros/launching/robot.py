"""The arguments of robot.launch.py, and the nodes, parameters and topics that they ask for."""

from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.errors import InputError
from socialscene_ros.approach.inputs import InputSettings
from socialscene_ros.launching.parameter_files import node_parameters

CONFIG_DIR = Path(get_package_share_directory("socialscene"), "config")

# Each argument's default and description.
ARGUMENTS = {
    "scan": ("", "Topic of a 2D laser. With no other source of people, the default is scan"),
    "map_topic": ("", "Topic of the map. The default is map"),
    "people": ("", "Topics of other people trackers, separated by commas"),
    "image": ("", "Topic of a camera's color images"),
    "depth": ("", "Topic of depth images that are aligned with the color images"),
    "camera_info": ("", "Topic of the camera's calibration. By default, beside the raw images"),
    "track": ("true", "Run tracker_node. False if another node publishes socialscene/people"),
    "play": ("false", "Find the roles in a game of tag"),
    "approach": ("false", "Run approach_node, which joins a group. Setting drive implies it"),
    "drive": ("", "How approach_node moves the robot. By default it does not move it"),
    "model": ("", "A venue's model file, made by socialscene train"),
    "method": ("", "Group detector: learned or spatial-f"),
    "fixed_frame": ("", "The frame to track in. The default is odom"),
    "namespace": ("", "The robot's namespace"),
    "namespace_tf": ("false", "Put /tf and /tf_static in the namespace too, as Nav2 does"),
    "use_sim_time": ("", "Take the time from /clock"),
    "lossless": ("", "Process every message, as a replay needs, and not only the newest"),
    "params_file": (str(CONFIG_DIR / "socialscene.yaml"), "The nodes' parameter file"),
    "one_process": ("true", "Run all nodes in one process, except the slow camera_node"),
    "rviz": ("false", "Show the scene in RViz"),
}
# The arguments that are true or false.
FLAGS = (
    "track",
    "play",
    "approach",
    "namespace_tf",
    "use_sim_time",
    "lossless",
    "one_process",
    "rviz",
)
# The arguments that set the node parameter of the same name.
_PARAMETERS = ("drive", "model", "method", "fixed_frame", "use_sim_time", "lossless")
# image_transport adds the transport's name to the name of the raw topic.
_TRANSPORT_SUFFIX = "/compressed"


def chosen_nodes(args: dict[str, Any]) -> list[str]:
    """The names of the nodes to run."""
    uses_laser = args["scan"] or not (args["people"] or args["image"])
    wanted = {
        "laser_node": args["track"] and uses_laser,
        "camera_node": args["track"] and args["image"],
        "tracker_node": args["track"],
        "group_node": True,
        "play_node": args["play"],
        "approach_node": args["approach"] or args["drive"] not in ("", "none"),
    }
    return [name for name, runs in wanted.items() if runs]


def shared_process_nodes(args: dict[str, Any]) -> list[str]:
    """Those of the chosen nodes that `bringup` runs."""
    return [name for name in chosen_nodes(args) if args["one_process"] and name != "camera_node"]


def executables(args: dict[str, Any]) -> list[str]:
    shared = shared_process_nodes(args)
    separate = [name for name in chosen_nodes(args) if name not in shared]
    return [*separate, "bringup"] if shared else separate


def parameter_overrides(args: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The parameters that override the user's file, by the section of a parameter file.

    ROS merges sections of the same name, and applies them in the order in which it first read them.
    Under `/**`, which launch would use, a node's section in the user's file would override these
    values. So they go under patterns of their own. `method` is set for only group_node, since
    play_node has a different parameter of that name.
    """
    values = {name: args[name] for name in _PARAMETERS if args[name] != ""}
    if args["people"]:
        values["sources"] = tracker_sources(args)
    if shared_process_nodes(args):
        values["nodes"] = shared_process_nodes(args)
    return {
        "/**/*": {name: value for name, value in values.items() if name != "method"},
        "/**/**/group_node": values | {"base_frame": _base_frame(args, "group_node")},
        "/**/**/laser_node": _laser_footprint(args),
    }


def tracker_sources(args: dict[str, Any]) -> list[str]:
    """The tracker's `sources`: those of the arguments, or else those of the parameter file."""
    if not args["people"]:
        sources = _from_file(args, "tracker_node").get("sources", [])
        return [sources] if isinstance(sources, str) else sources
    nodes = chosen_nodes(args)
    sensors = [sensor for sensor in ("laser", "camera") if f"{sensor}_node" in nodes]
    detections = [f"socialscene/detections/{sensor}" for sensor in sensors]
    return [*detections, *people_topics(args)]


def people_topics(args: dict[str, Any]) -> list[str]:
    """The topics of other trackers that the argument `people` lists."""
    return args["people"].replace(",", " ").split()


def people_msgs_topic(args: dict[str, Any]) -> str:
    """Where the parameter file tells the tracker to publish people_msgs/People, if anywhere."""
    return _from_file(args, "tracker_node").get("people_msgs_topic", "")


def remappings(args: dict[str, Any]) -> dict[str, str]:
    """By a topic's name in the nodes, the topic that the arguments put in its place."""
    topics = {name: args[name] for name in ("scan", "image", "depth", "camera_info")}
    topics["map"] = args["map_topic"]
    if args["image"] and not args["camera_info"]:
        raw_topic = args["image"].removesuffix(_TRANSPORT_SUFFIX)
        namespace, slash, _ = raw_topic.rpartition("/")
        topics["camera_info"] = f"{namespace}{slash}camera_info"
    if args["namespace_tf"]:
        topics |= {"/tf": "tf", "/tf_static": "tf_static"}
    return {name: topic for name, topic in topics.items() if topic}


def absolute_name(name: str, namespace: str) -> str:
    """The full name of a topic or of a node. A name that starts with a slash is already full."""
    return str(Path("/", namespace, name))


def _from_file(args: dict[str, Any], node: str) -> dict[str, Any]:
    path = Path(args["params_file"])
    if not path.is_file():
        raise InputError(f"params_file: there is no file {path}")
    return node_parameters(path, absolute_name(node, args["namespace"]))


def _base_frame(args: dict[str, Any], node: str) -> Any:
    """A node's own `base_frame`, or approach_node's if its own is the default."""
    default = InputSettings.base_frame
    own = _from_file(args, node).get("base_frame", default)
    return own if own != default else _from_file(args, "approach_node").get("base_frame", default)


def _laser_footprint(args: dict[str, Any]) -> dict[str, Any]:
    """approach_node's `robot_radius` and `base_frame`, for laser_node.

    laser_node keeps a larger radius or another frame of its own. A default is not its own, since a
    copy of the shipped file lists every default.
    """
    defaults: dict[str, Any] = {"robot_radius": ApproachSettings.robot_radius}
    robot = defaults | _from_file(args, "approach_node")
    laser = _from_file(args, "laser_node")
    own = {name: value for name, value in laser.items() if value != defaults.get(name)}
    radii = [robot["robot_radius"], own.get("robot_radius", 0.0)]
    for radius in radii:
        if not isinstance(radius, int | float):
            problem = f"robot_radius must be a number, not {radius!r}"
            raise InputError(f"{args['params_file']}: {problem}")
    return {"robot_radius": max(radii), "base_frame": _base_frame(args, "laser_node")}
