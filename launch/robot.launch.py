"""socialscene on a robot: ros2 launch socialscene robot.launch.py scan:=/scan

An argument that is left empty overrides nothing in the parameter file.
"""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from socialscene_ros.launching import robot
from socialscene_ros.launching.actions import declare, parameter_file, read_arguments, rviz


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*declare(robot.ARGUMENTS), OpaqueFunction(function=launch_setup)])


def launch_setup(context: LaunchContext) -> list[Action]:
    """Start the nodes that the arguments ask for."""
    args = read_arguments(context, robot.ARGUMENTS, robot.FLAGS)
    overrides = parameter_file(context, robot.parameter_overrides(args))
    options = {
        "namespace": args["namespace"],
        "remappings": list(robot.remappings(args).items()),
        "parameters": [args["params_file"], overrides],
    }
    nodes = [
        Node(package="socialscene", executable=name, output="screen", **options)
        for name in robot.executables(args)
    ]
    return [*nodes, rviz(**options)] if args["rviz"] else nodes
