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

ROBOT = Path(get_package_share_directory("socialscene"), "launch", "robot.launch.py")

# The simulated robot keeps off every topic that a real one listens to.
PRIVATE = ("cmd_vel", "scan", "map", "/tf", "/tf_static")


def generate_launch_description():
    has_rviz = str("rviz2" in get_packages_with_prefixes()).lower()
    arguments = [
        DeclareLaunchArgument("scene", default_value="mingle", choices=["mingle", "tag"]),
        DeclareLaunchArgument("seed", default_value="155", description="Picks the scene"),
        DeclareLaunchArgument("rviz", default_value=has_rviz, description="Show it in RViz"),
        DeclareLaunchArgument("namespace", default_value="", description="For every topic"),
    ]
    scene = Node(
        package="socialscene",
        executable="scene_node",
        namespace=LaunchConfiguration("namespace"),
        output="screen",
        parameters=[{"robot": True} | {key: LaunchConfiguration(key) for key in ("scene", "seed")}],
    )
    nodes = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(ROBOT)),
        launch_arguments={"track": "false", "play": "true", "drive": "cmd_vel"}.items(),
    )
    isolation = [
        *(SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()),
        *(SetRemap(topic, "demo/" + topic.lstrip("/")) for topic in PRIVATE),
    ]
    return LaunchDescription([*arguments, GroupAction([*isolation, scene, nodes])])
