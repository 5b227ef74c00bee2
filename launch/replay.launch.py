"""The nodes on a recording: ros2 launch socialscene replay.launch.py input:=BAG_OR_TABLE

A ROS 2 bag is played by bag_node, on the bag's clock; a table or a data set by scene_node.
No frame is dropped. The arguments of robot.launch.py apply too, but the robot is never driven.
The nodes use topics under replay/, and a relay copies their results to the usual topics.
"""

import sys
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import GroupAction, LogInfo, OpaqueFunction
from launch_ros.actions import Node, SetRemap

from socialscene_ros.launching import robot
from socialscene_ros.launching.actions import (
    declare,
    include_robot,
    parameter_file,
    read_arguments,
    rviz,
)
from socialscene_ros.replay.bag_topics import BagTopics
from socialscene_ros.replay.rosbag2_files import is_bag, read_topic_types
from socialscene_ros.replay.topics import RVIZ_TF_TOPIC, node_remappings, replay_name

# Each argument's default and description.
ARGUMENTS = {
    "input": (None, "Path of a ROS 2 bag, a table or a data set"),
    "speed": ("1.0", "Playback speed, as a multiple of real time"),
    "loop": ("false", "Start the recording again when it ends"),
    "fps": ("", "Frame rate of a table that has no column t. By default 1"),
    "scale": ("0.0", "Metres in one unit of a table's x and y, if they are not metres"),
    **robot.ARGUMENTS,
}
FLAGS = ("loop", *robot.FLAGS)


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare(ARGUMENTS), OpaqueFunction(function=launch_setup)])


def launch_setup(context: LaunchContext) -> list[Action]:
    """Start the nodes, the relay, and the player that suits the input."""
    args = read_arguments(context, ARGUMENTS, FLAGS)
    path = Path(args["input"]).expanduser()
    bag = BagTopics(path, read_topic_types(path), args) if is_bag(path) else None
    remappings = node_remappings(args)
    nodes = include_robot(
        lossless=True,
        drive="none",
        track=bool(bag and bag.track),
        use_sim_time=bool(bag),
        rviz=False,
    )
    needs_rviz_frame = bool(args["rviz"]) and not (bag and bag.has_tf)
    actions = [
        GroupAction([*(SetRemap(name, topic) for name, topic in remappings.items()), nodes]),
        relay(args["namespace"], needs_rviz_frame),
        player(context, bag, args, remappings),
    ]
    if args["rviz"]:
        if needs_rviz_frame:
            remappings["/tf_static"] = replay_name(RVIZ_TF_TOPIC, args["namespace"])
        options = {"namespace": args["namespace"], "remappings": list(remappings.items())}
        actions.append(rviz(ros_arguments=["-p", f"use_sim_time:={bool(bag)}"], **options))
    return actions


def relay(namespace: str, needs_rviz_frame: bool) -> Action:
    return Node(
        executable=sys.executable,
        arguments=["-m", "socialscene_ros.replay.relay"],
        ros_arguments=["-p", f"rviz_frame:={needs_rviz_frame}"],
        namespace=namespace,
        exec_name="replay_relay",
        output="screen",
    )


def player(
    context: LaunchContext, bag: BagTopics | None, args: dict[str, Any], remappings: dict[str, str]
) -> Action:
    """bag_node for a bag, and scene_node for a table."""
    parameters = {"speed": float(args["speed"]), "loop": bool(args["loop"]), "lossless": True}
    if bag:
        parameters |= bag.node_parameters | {"use_sim_time": True}
    else:
        parameters |= {
            "table": args["input"],
            "scale": float(args["scale"]),
            # group_node and the relay, then play_node, and the relay again for RViz's frame.
            "subscribers": 2 + bool(args["play"]) + bool(args["rviz"]),
        }
        if args["fps"]:
            parameters["fps"] = float(args["fps"])
    name = "bag_node" if bag else "scene_node"
    return Node(
        executable=sys.executable,
        arguments=["-m", "socialscene_ros.main", name],
        exec_name=name,
        namespace=args["namespace"],
        output="screen",
        parameters=[parameter_file(context, {"/**": parameters})],
        remappings=list(remappings.items()),
        on_exit=LogInfo(msg="The recording has ended. Ctrl-C stops the nodes."),
    )
