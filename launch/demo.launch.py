"""The nodes on a simulated party or game, with a simulated robot that joins a group on request.

Click a group with RViz's Publish Point tool, or send a goal to socialscene/join_group.
"""

from pathlib import Path

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    SetEnvironmentVariable,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, SetRemap

from socialscene_ros.common.isolation import LOCAL_ONLY

ROBOT_LAUNCH_FILE = Path(get_package_share_directory("socialscene"), "launch", "robot.launch.py")

# These topics are remapped, so that the simulated robot shares none with a real one.
ISOLATED_TOPICS = ("cmd_vel", "scan", "map", "/tf", "/tf_static")


def generate_launch_description() -> LaunchDescription:
    has_rviz = str("rviz2" in get_packages_with_prefixes()).lower()
    arguments = [
        DeclareLaunchArgument(
            "scene",
            default_value="mingle",
            choices=["mingle", "tag"],
            description="A party (mingle) or a game (tag)",
        ),
        DeclareLaunchArgument("seed", default_value="155", description="Random seed of the scene"),
        DeclareLaunchArgument("rviz", default_value=has_rviz, description="Show the scene in RViz"),
        DeclareLaunchArgument(
            "namespace", default_value="", description="Namespace of every topic"
        ),
    ]
    scene = Node(
        package="socialscene",
        executable="scene_node",
        namespace=LaunchConfiguration("namespace"),
        output="screen",
        parameters=[
            {
                "robot": True,
                "scene": LaunchConfiguration("scene"),
                "seed": LaunchConfiguration("seed"),
            }
        ],
    )
    nodes = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(ROBOT_LAUNCH_FILE)),
        launch_arguments={"track": "false", "play": "true", "drive": "cmd_vel"}.items(),
    )
    isolation = [
        *(SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()),
        *(SetRemap(topic, "demo/" + topic.lstrip("/")) for topic in ISOLATED_TOPICS),
    ]
    return LaunchDescription([*arguments, GroupAction([*isolation, scene, nodes])])
