"""The reception hall in Gazebo, with a robot that runs the real nodes and joins a group on request.

Click a group with RViz's Publish Point tool, or send a goal to socialscene/join_group.
"""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, SetRemap
from yaml import safe_load

from socialscene_ros.common.isolation import LOCAL_ONLY
from socialscene_ros.launching.actions import include_robot, parameter_file, temporary_folder
from socialscene_ros.sim.gazebo.world import (
    WorldSettings,
    bridge_command,
    gazebo_command,
    write_world,
)

# These topics are remapped, so that the simulated robot shares none with a real one.
ISOLATED_TOPICS = ("cmd_vel", "scan", "odom", "map", "/tf", "/tf_static")
# For each value of `people`, the value of robot.launch.py's argument of the same name.
PEOPLE_TOPICS = {"laser": "", "truth": "truth/people"}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument("window", default_value="true", description="Show Gazebo's window"),
        DeclareLaunchArgument(
            "people",
            default_value="laser",
            choices=list(PEOPLE_TOPICS),
            description="Source of people: the robot's laser, or Gazebo's true poses",
        ),
    ]
    for setting in WorldSettings.declarations():
        default = str(list(setting.default) if setting.is_list else setting.default)
        arguments.append(
            DeclareLaunchArgument(
                setting.name, default_value=default, description=setting.description
            )
        )
    return LaunchDescription([*arguments, OpaqueFunction(function=launch_setup)])


def launch_setup(context: LaunchContext) -> list[Action]:
    """Write the world's file, and start Gazebo, its bridge and the nodes."""
    args = context.launch_configurations
    names = [setting.name for setting in WorldSettings.declarations()]
    settings = WorldSettings(**{name: safe_load(args[name]) for name in names})
    world = temporary_folder(context) / "world.sdf"
    write_world(settings, world)
    window = IfCondition(LaunchConfiguration("window")).evaluate(context)
    bridge, *bridge_arguments = bridge_command()
    people = PEOPLE_TOPICS[args["people"]]
    actions = [
        *(SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()),
        *(SetRemap(topic, "gazebo/" + topic.lstrip("/")) for topic in ISOLATED_TOPICS),
        ExecuteProcess(cmd=gazebo_command(world, window), output="screen", on_exit=Shutdown()),
        Node(executable=bridge, arguments=bridge_arguments, exec_name="bridge", output="screen"),
        Node(
            package="socialscene",
            executable="gazebo_node",
            output="screen",
            parameters=[parameter_file(context, {"/**": settings.crowd_parameters})],
        ),
        include_robot(people=people, play=True, drive="cmd_vel", use_sim_time=True),
    ]
    return [GroupAction(actions)]
