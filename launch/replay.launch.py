"""The nodes on a recording: ros2 launch socialscene replay.launch.py input:=BAG_OR_TABLE

A ROS 2 bag is played by `ros2 bag play`, on the bag's clock; a table or a data set by scene_node.
No frame is dropped. The arguments of robot.launch.py apply too, but nothing may drive.
"""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
)
from launch.conditions import evaluate_condition_expression
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

ROBOT = Path(get_package_share_directory("socialscene"), "launch", "robot.launch.py")

ARGUMENTS = {
    "input": (None, "A ROS 2 bag, a table or a data set"),
    "speed": ("1.0", "How many times faster to play it"),
    "loop": ("false", "Play it again and again"),
    "fps": ("1.0", "Frames a second, for a table with no t"),
    "scale": ("0.0", "Metres in one unit of a table's x and y, if they are not metres"),
}
# A bag's own copies of what the nodes publish, and its commands to the base, are set aside.
OUTPUTS = ("groups", "involvement", "roles", "tags", "markers", "clicked_point")
TRACKING_OUTPUTS = ("people", "detections/laser", "detections/camera")
START_UP_SECONDS = "5"


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def start(context):
    given = dict(context.launch_configurations)
    for flag in ("loop", "play"):
        given[flag] = flag in given and evaluate_condition_expression(
            context, [LaunchConfiguration(flag)]
        )
    path = Path(given["input"]).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"input: there is no file or folder {path}")
    if path.suffix == ".bag":
        raise ValueError(f"{path} is a ROS 1 bag: make a table of it with `socialscene track`")
    metadata = path / "metadata.yaml"
    is_bag = metadata.is_file() or path.suffix in (".mcap", ".db3")
    untracked = metadata.is_file() and b"socialscene/people" not in metadata.read_bytes()
    tracks = untracked or (is_bag and any(map(given.get, ("scan", "people", "image"))))
    settings = {"lossless": "true", "drive": "none", "track": tracks, "use_sim_time": is_bag}
    nodes = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(ROBOT)),
        launch_arguments=[(name, str(value)) for name, value in settings.items()],
    )
    ended = LogInfo(msg="The recording has ended. Ctrl-C stops the nodes.")
    player = bag_player(path, given, tracks, ended) if is_bag else table_player(path, given, ended)
    return [nodes, player]


def bag_player(path, given, tracks, ended):
    topics = ["cmd_vel", *(f"socialscene/{name}" for name in OUTPUTS + TRACKING_OUTPUTS * tracks)]
    space = Path("/", given.get("namespace", ""))
    command = ["ros2", "bag", "play", str(path), "--rate", given["speed"]]
    command += ["--clock", "100", "--delay", START_UP_SECONDS, "--disable-keyboard-controls"]
    command += ["--wait-for-all-acked", "10000", *["--loop"] * given["loop"]]
    command += ["--remap", *(f"{space / topic}:=/recorded{space / topic}" for topic in topics)]
    return ExecuteProcess(cmd=command, output="screen", on_exit=ended)


def table_player(path, given, ended):
    parameters = {name: float(given[name]) for name in ("speed", "fps", "scale")}
    parameters |= {"table": str(path), "loop": given["loop"], "lossless": True}
    parameters |= {"subscribers": 1 + given["play"]}
    return Node(
        package="socialscene",
        executable="scene_node",
        namespace=given.get("namespace", ""),
        output="screen",
        parameters=[parameters],
        on_exit=ended,
    )
