"""socialscene on a robot: ros2 launch socialscene robot.launch.py scan:=/scan

An argument that is left empty overrides nothing in the parameter file.
"""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

CONFIG = Path(get_package_share_directory("socialscene"), "config")

ARGUMENTS = {
    "scan": ("", "A 2D laser's topic. With no other source of people, it is scan"),
    "map_topic": ("", "The map's topic, if it is not map"),
    "people": ("", "Other trackers' topics, separated by commas"),
    "image": ("", "A camera's topic of colour images"),
    "depth": ("", "Its topic of depth images, aligned with them"),
    "camera_info": ("", "Its calibration's topic, if that is not beside the images"),
    "track": ("true", "Run tracker_node. False where something else gives socialscene/people"),
    "play": ("false", "Find the roles in a game of tag"),
    "approach": ("false", "Serve the action that joins a group. A drive implies it"),
    "drive": ("", "How approach_node may move the robot. Unless it is set, not at all"),
    "model": ("", "A venue's model file, made by socialscene train"),
    "method": ("", "How groups are found: learned or spatial-f"),
    "fixed_frame": ("", "The frame to track in, if it is not odom"),
    "namespace": ("", "The robot's namespace"),
    "namespace_tf": ("false", "Take /tf and /tf_static from the namespace too, as Nav2 does"),
    "use_sim_time": ("", "Take the time from /clock"),
    "lossless": ("", "Take every message, as a replay needs, and not only the newest"),
    "params_file": (str(CONFIG / "socialscene.yaml"), "The nodes' parameters"),
    "one_process": ("true", "Run all in one process, but for the slow camera_node"),
    "rviz": ("false", "Show the scene in RViz"),
}
FLAGS = (
    *("track", "play", "approach", "namespace_tf"),
    *("use_sim_time", "lossless", "one_process", "rviz"),
)
PARAMETERS = ("drive", "model", "method", "fixed_frame", "use_sim_time", "lossless")


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def start(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    for name in filter(given.get, FLAGS):
        given[name] = evaluate_condition_expression(context, [LaunchConfiguration(name)])
    if not Path(given["params_file"]).is_file():
        raise FileNotFoundError(f"params_file: there is no file {given['params_file']}")
    nodes = chosen_nodes(given)
    together = [name for name in nodes if given["one_process"] and name != "camera_node"]
    executables = [name for name in nodes if name not in together]
    overrides = parameters(given, nodes)
    if together:
        executables.append("bringup")
        overrides["nodes"] = together
    files = [given["params_file"], overriding_file(overrides)]
    shared = {"namespace": given["namespace"], "remappings": remappings(given), "parameters": files}
    actions = [
        Node(package="socialscene", executable=name, output="screen", **shared)
        for name in executables
    ]
    if given["rviz"]:
        view = ["-d", str(CONFIG / "socialscene.rviz")]
        actions.append(Node(package="rviz2", executable="rviz2", arguments=view, **shared))
    return actions


def chosen_nodes(given):
    laser = given["scan"] or not (given["people"] or given["image"])
    wanted = {
        "laser_node": given["track"] and laser,
        "camera_node": given["track"] and given["image"],
        "tracker_node": given["track"],
        "group_node": True,
        "play_node": given["play"],
        "approach_node": given["approach"] or given["drive"] not in ("", "none"),
    }
    return [name for name, runs in wanted.items() if runs]


def parameters(given, nodes):
    values = {name: given[name] for name in PARAMETERS if given[name] != ""}
    if given["people"]:
        sensors = [sensor for sensor in ("laser", "camera") if f"{sensor}_node" in nodes]
        values["sources"] = [f"socialscene/detections/{sensor}" for sensor in sensors]
        values["sources"] += given["people"].replace(",", " ").split()
    return values


def overriding_file(values):
    """ROS merges sections of one name, and applies them in the order in which it first met them.

    Under launch's own `/**` these values would lose to a node's section in the user's file, so
    they get patterns of their own. `method` is group_node's, and not play_node's.
    """
    shared = {name: value for name, value in values.items() if name != "method"}
    sections = {"/**/*": shared, "/**/**/group_node": values}
    contents = {name: {"ros__parameters": section} for name, section in sections.items()}
    with NamedTemporaryFile("w", encoding="utf-8", prefix="socialscene_", delete=False) as file:
        json.dump(contents, file, ensure_ascii=False)
    return file.name


def remappings(given):
    topics = {name: given[name] for name in ("scan", "image", "depth", "camera_info")}
    topics["map"] = given["map_topic"]
    if given["image"] and not given["camera_info"]:
        topics["camera_info"] = str(Path(given["image"]).with_name("camera_info"))
    if given["namespace_tf"]:
        topics |= {"/tf": "tf", "/tf_static": "tf_static"}
    return [(name, topic) for name, topic in topics.items() if topic]
