"""socialscene on a robot: ros2 launch socialscene robot.launch.py scan:=/scan

An argument that is left empty overrides nothing in the parameter file.
"""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from ament_index_python import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

CONFIG_DIR = Path(get_package_share_directory("socialscene"), "config")

# Each argument's default and description.
ARGUMENTS = {
    "scan": ("", "Topic of a 2D laser. With no other source of people, the default is scan"),
    "map_topic": ("", "Topic of the map. The default is map"),
    "people": ("", "Topics of other people trackers, separated by commas"),
    "image": ("", "Topic of a camera's color images"),
    "depth": ("", "Topic of depth images that are aligned with the color images"),
    "camera_info": ("", "Topic of the camera's calibration. By default, in the images' namespace"),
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
PARAMETERS = ("drive", "model", "method", "fixed_frame", "use_sim_time", "lossless")


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=launch_setup)])


def launch_setup(context: LaunchContext) -> list[Action]:
    """Start the nodes that the arguments ask for."""
    args = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    for name in FLAGS:
        if args[name]:
            args[name] = evaluate_condition_expression(context, [LaunchConfiguration(name)])
    if not Path(args["params_file"]).is_file():
        raise FileNotFoundError(f"params_file: there is no file {args['params_file']}")
    nodes = chosen_nodes(args)
    in_one_process = [name for name in nodes if args["one_process"] and name != "camera_node"]
    executables = [name for name in nodes if name not in in_one_process]
    overrides = parameter_overrides(args, nodes)
    if in_one_process:
        executables.append("bringup")
        overrides["nodes"] = in_one_process
    files = [args["params_file"], write_overrides(overrides)]
    options = {"namespace": args["namespace"], "remappings": remappings(args), "parameters": files}
    actions = [
        Node(package="socialscene", executable=name, output="screen", **options)
        for name in executables
    ]
    if args["rviz"]:
        rviz_arguments = ["-d", str(CONFIG_DIR / "socialscene.rviz")]
        actions.append(
            Node(package="rviz2", executable="rviz2", arguments=rviz_arguments, **options)
        )
    return actions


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


def parameter_overrides(args: dict[str, Any], nodes: list[str]) -> dict[str, Any]:
    """The node parameters that the arguments set."""
    values = {name: args[name] for name in PARAMETERS if args[name] != ""}
    if args["people"]:
        sensors = [sensor for sensor in ("laser", "camera") if f"{sensor}_node" in nodes]
        values["sources"] = [f"socialscene/detections/{sensor}" for sensor in sensors]
        values["sources"] += args["people"].replace(",", " ").split()
    return values


def write_overrides(values: dict[str, Any]) -> str:
    """Write a parameter file whose values override the user's file, and return its path.

    ROS merges sections of the same name, and applies them in the order in which it first read them.
    Under `/**`, which launch would use, a node's section in the user's file would override these
    values. So they go under patterns of their own. `method` is set for only group_node, since
    play_node has a different parameter of that name.
    """
    shared = {name: value for name, value in values.items() if name != "method"}
    sections = {"/**/*": shared, "/**/**/group_node": values}
    contents = {name: {"ros__parameters": section} for name, section in sections.items()}
    with NamedTemporaryFile("w", encoding="utf-8", prefix="socialscene_", delete=False) as file:
        json.dump(contents, file, ensure_ascii=False)
    return file.name


def remappings(args: dict[str, Any]) -> list[tuple[str, str]]:
    """The topic remappings that the arguments ask for."""
    topics = {name: args[name] for name in ("scan", "image", "depth", "camera_info")}
    topics["map"] = args["map_topic"]
    if args["image"] and not args["camera_info"]:
        topics["camera_info"] = str(Path(args["image"]).with_name("camera_info"))
    if args["namespace_tf"]:
        topics |= {"/tf": "tf", "/tf_static": "tf_static"}
    return [(name, topic) for name, topic in topics.items() if topic]
