"""The parts that several launch files share."""

from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.conditions import evaluate_condition_expression
from launch.event_handlers import OnShutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from socialscene_ros.launching import robot
from socialscene_ros.launching.parameter_files import parameter_file_text

Arguments = Mapping[str, tuple[str | None, str]]  # Each argument's default and description.


def declare(arguments: Arguments) -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]


def read_arguments(context: Any, arguments: Arguments, flags: Collection[str]) -> dict[str, Any]:
    """The arguments' values as text. Those of the `flags` that are not empty become bools."""
    args: dict[str, Any] = {name: context.launch_configurations[name] for name in arguments}
    for name in flags:
        if args[name]:
            args[name] = evaluate_condition_expression(context, [LaunchConfiguration(name)])
    return args


def temporary_folder(context: Any) -> Path:
    """A new folder, which is removed when launch shuts down."""
    folder = TemporaryDirectory(prefix="socialscene_")
    context.register_event_handler(OnShutdown(on_shutdown=lambda *_: folder.cleanup()))
    return Path(folder.name)


def parameter_file(context: Any, sections: dict[str, dict[str, Any]]) -> Path:
    """A temporary parameter file. The one that launch_ros makes from a dict is never removed."""
    path = temporary_folder(context) / "parameters.yaml"
    path.write_text(parameter_file_text(sections), encoding="utf-8")
    return path


def include_robot(**arguments: object) -> IncludeLaunchDescription:
    """robot.launch.py, with these arguments in place of the user's."""
    path = robot.CONFIG_DIR.parent / "launch" / "robot.launch.py"
    return IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(path)),
        launch_arguments=[(name, str(value)) for name, value in arguments.items()],
    )


def rviz(**options: Any) -> Node:
    arguments = ["-d", str(robot.CONFIG_DIR / "socialscene.rviz")]
    return Node(package="rviz2", executable="rviz2", arguments=arguments, **options)
