"""An installed launch file, and how its processes ended."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, RegisterEventHandler
from launch.event_handlers import OnProcessExit, OnProcessStart
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_pytest.actions import ReadyToTest


def include(name, **arguments):
    path = Path(get_package_share_directory("socialscene"), "launch", name)
    pairs = [(key, str(value)) for key, value in arguments.items()]
    return IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(path)), launch_arguments=pairs
    )


class Launched:
    """Builds a launch description, and records the exit code of each of its processes."""

    def __init__(self, temporary_folder):
        self._temporary_folder = temporary_folder
        self.exit_codes = {}

    def description(self, *actions):
        def record_exit_code(event, _):
            self.exit_codes[event.process_name] = getattr(event, "returncode", None)

        handlers = (
            OnProcessStart(on_start=record_exit_code),
            OnProcessExit(on_exit=record_exit_code),
        )
        return LaunchDescription([*map(RegisterEventHandler, handlers), *actions, ReadyToTest()])

    def assert_all_exited_cleanly(self):
        """Call after the test's `yield`, when launch has shut down."""
        assert self.exit_codes
        assert set(self.exit_codes.values()) == {0}, self.exit_codes

    def assert_no_temporary_file_is_left(self):
        assert list(self._temporary_folder.iterdir()) == []
