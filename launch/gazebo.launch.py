"""The reception hall in Gazebo, with a robot that runs the real nodes and joins a group on request.

Click a group with RViz's Publish Point tool, or send a goal to socialscene/join_group.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnShutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, SetRemap
from yaml import safe_load

from socialscene_ros.common.isolation import LOCAL_ONLY
from socialscene_ros.sim.gazebo.world import (
    SHARE,
    WorldSettings,
    bridge_command,
    gazebo_command,
    write_world,
)

# The simulated robot keeps off every topic that a real one listens to.
PRIVATE = ("cmd_vel", "scan", "odom", "map", "/tf", "/tf_static")
SOURCES = {"laser": "", "truth": "truth/people"}


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument("window", default_value="true", description="Show Gazebo's window"),
        DeclareLaunchArgument(
            "people", default_value="laser", choices=list(SOURCES), description="Whence they come"
        ),
        *(
            DeclareLaunchArgument(
                d.name,
                default_value=str([*d.default] if d.is_list else d.default),
                description=d.description,
            )
            for d in WorldSettings.declarations()
        ),
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def start(context):
    given = context.launch_configurations
    settings = WorldSettings(
        **{d.name: safe_load(given[d.name]) for d in WorldSettings.declarations()}
    )
    folder = TemporaryDirectory(prefix="socialscene_")
    world = Path(folder.name, "world.sdf")
    write_world(settings, world)
    window = IfCondition(LaunchConfiguration("window")).evaluate(context)
    bridge, *words = bridge_command()
    nodes = {"people": SOURCES[given["people"]], "play": "true", "drive": "cmd_vel"}
    actions = [
        *(SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()),
        *(SetRemap(topic, "gazebo/" + topic.lstrip("/")) for topic in PRIVATE),
        ExecuteProcess(cmd=gazebo_command(world, window), output="screen", on_exit=Shutdown()),
        Node(executable=bridge, arguments=words, exec_name="bridge", output="screen"),
        Node(
            package="socialscene",
            executable="gazebo_node",
            output="screen",
            parameters=[settings.of_crowd],
        ),
        IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(SHARE / "launch" / "robot.launch.py")),
            launch_arguments=(nodes | {"use_sim_time": "true"}).items(),
        ),
    ]
    tidy = RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup()))
    return [tidy, GroupAction(actions)]
