"""The nodes on a recording: ros2 launch socialscene replay.launch.py input:=BAG_OR_TABLE

A ROS 2 bag is played by `ros2 bag play`, on the bag's clock; a table or a data set by scene_node.
No frame is dropped. The arguments of robot.launch.py apply too, but the robot is never driven.
"""

from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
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

ROBOT_LAUNCH_FILE = Path(get_package_share_directory("socialscene"), "launch", "robot.launch.py")

# Each argument's default and description.
ARGUMENTS = {
    "input": (None, "Path of a ROS 2 bag, a table or a data set"),
    "speed": ("1.0", "Playback speed, as a multiple of real time"),
    "loop": ("false", "Start the recording again when it ends"),
    "fps": ("1.0", "Frame rate of a table that has no column t"),
    "scale": ("0.0", "Metres in one unit of a table's x and y, if they are not metres"),
}
# A bag's own copies of these socialscene/ topics are remapped under /recorded, as is its cmd_vel.
OUTPUTS = ("groups", "involvement", "roles", "tags", "markers", "clicked_point")
TRACKING_OUTPUTS = ("people", "detections/laser", "detections/camera")
START_DELAY = "5"  # s, for the nodes to start before a bag is played.
CLOCK_RATE = "100"  # Hz
ACK_TIMEOUT = "10000"  # ms, for subscribers to acknowledge a bag's last messages.


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=launch_setup)])


def launch_setup(context: LaunchContext) -> list[Action]:
    """Start the nodes, and the player that suits the input."""
    args = dict(context.launch_configurations)
    for flag in ("loop", "play"):
        args[flag] = flag in args and evaluate_condition_expression(
            context, [LaunchConfiguration(flag)]
        )
    path = Path(args["input"]).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"input: there is no file or folder {path}")
    if path.suffix == ".bag":
        raise ValueError(f"{path} is a ROS 1 bag: make a table of it with `socialscene track`")
    metadata = path / "metadata.yaml"
    is_bag = metadata.is_file() or path.suffix in (".mcap", ".db3")
    lacks_people = metadata.is_file() and b"socialscene/people" not in metadata.read_bytes()
    has_sensor_argument = any(args.get(name) for name in ("scan", "people", "image"))
    track = lacks_people or (is_bag and has_sensor_argument)
    overrides = {"lossless": "true", "drive": "none", "track": track, "use_sim_time": is_bag}
    nodes = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(ROBOT_LAUNCH_FILE)),
        launch_arguments=[(name, str(value)) for name, value in overrides.items()],
    )
    on_exit = LogInfo(msg="The recording has ended. Ctrl-C stops the nodes.")
    if is_bag:
        return [nodes, bag_player(path, args, track, on_exit)]
    return [nodes, table_player(path, args, on_exit)]


def bag_player(path: Path, args: dict[str, Any], track: bool, on_exit: Action) -> Action:
    """`ros2 bag play`. With `track`, the tracker runs, so the bag's own tracks are remapped too."""
    outputs = OUTPUTS + TRACKING_OUTPUTS if track else OUTPUTS
    namespace = Path("/", args.get("namespace", ""))
    topics = [namespace / "cmd_vel", *(namespace / "socialscene" / name for name in outputs)]
    command = ["ros2", "bag", "play", str(path), "--rate", args["speed"]]
    command += ["--clock", CLOCK_RATE, "--delay", START_DELAY, "--disable-keyboard-controls"]
    command += ["--wait-for-all-acked", ACK_TIMEOUT]
    if args["loop"]:
        command.append("--loop")
    command += ["--remap", *(f"{topic}:=/recorded{topic}" for topic in topics)]
    return ExecuteProcess(cmd=command, output="screen", on_exit=on_exit)


def table_player(path: Path, args: dict[str, Any], on_exit: Action) -> Action:
    """scene_node. It waits until group_node has subscribed, and play_node too if that runs."""
    parameters = {
        "speed": float(args["speed"]),
        "fps": float(args["fps"]),
        "scale": float(args["scale"]),
        "table": str(path),
        "loop": args["loop"],
        "lossless": True,
        "subscribers": 2 if args["play"] else 1,
    }
    return Node(
        package="socialscene",
        executable="scene_node",
        namespace=args.get("namespace", ""),
        output="screen",
        parameters=[parameters],
        on_exit=on_exit,
    )
