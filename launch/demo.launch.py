"""The nodes on a simulated party or game, with a simulated robot that joins a group on request.

Click a group with RViz's Publish Point tool, or send a goal to socialscene/join_group.
"""

from ament_index_python import get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, SetRemap

from socialscene_ros.common.isolation import LOCAL_ONLY
from socialscene_ros.launching.actions import include_robot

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
        # Given as a dict, parameters would leave a temporary file behind.
        ros_arguments=[
            *("-p", "robot:=true"),
            *("-p", ["scene:=", LaunchConfiguration("scene")]),
            *("-p", ["seed:=", LaunchConfiguration("seed")]),
        ],
    )
    nodes = include_robot(track=False, play=True, drive="cmd_vel")
    isolation = [
        *(SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()),
        *(SetRemap(topic, "demo/" + topic.lstrip("/")) for topic in ISOLATED_TOPICS),
    ]
    return LaunchDescription([*arguments, GroupAction([*isolation, scene, nodes])])
