"""The world with its people in it, and the commands that run it and bridge it to ROS."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from ament_index_python import get_package_share_directory, get_packages_with_prefixes

from socialscene_core.common.geometry import Pose
from socialscene_core.errors import InputError
from socialscene_core.settings import setting
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.scene_factory import CrowdSettings
from socialscene_ros.sim.gazebo import BINDINGS
from socialscene_ros.sim.gazebo.human_models import HumanModels

SHARE = Path(get_package_share_directory("socialscene"))
HALL = SHARE / "worlds" / "reception_hall.sdf"
BRIDGE_CONFIG = SHARE / "config" / "gazebo_bridge.yaml"

# As the world has them.
ROBOT_RADIUS, LASER_HEIGHT, PHYSICS_STEP = 0.25, 0.3, 0.025


@dataclass(frozen=True)
class WorldSettings(CrowdSettings):
    """In the default party, a steady ring stands some metres ahead of the default start."""

    seed: int = setting(5, "Picks the party or the game", bounds=(0, 1e9))
    start: tuple[float, ...] = setting((1.0, 1.0, 0.6), "The robot's x, y and yaw in the hall")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.start) != len(Pose._fields):
            raise InputError(f"start must be x, y and yaw, not {self.start}")
        if reception_hall().clearance(np.array(self.start[:2])) < ROBOT_RADIUS:
            raise InputError(f"start {self.start} is in the furniture or outside the hall")

    @property
    def of_crowd(self) -> dict[str, Any]:
        """The parameters of gazebo_node."""
        return vars(CrowdSettings.from_dict(vars(self)))


def write_world(settings: WorldSettings, path: Path) -> None:
    """The hall, with the robot at its start and the people where their scene begins."""
    tree, (x, y, yaw) = ElementTree.parse(HALL), settings.start
    (world,) = tree.findall("world")
    (robot_pose,) = world.findall("model[@name='robot']/pose")
    robot_pose.text = f"{x} {y} 0 0 0 {yaw}"
    puppets = HumanModels(
        settings.crowd(reception_hall(), "map").people, settings.seed, LASER_HEIGHT
    )
    world.append(ElementTree.fromstring(puppets.sdf(PHYSICS_STEP)))
    tree.write(path)


def gazebo_command(world: Path, window: bool) -> list[str]:
    return ["gz", "sim", "-r", *([] if window else ["-s", "--headless-rendering"]), str(world)]


def bridge_command() -> list[str]:
    """`ros_gz_bridge`, unless it is absent, or was built for another Gazebo than our own copy."""
    prefix = get_packages_with_prefixes().get("ros_gz_bridge")
    program = [sys.executable, "-m", "socialscene_ros.sim.gazebo.relay"]
    if prefix and BINDINGS not in os.environ:
        program = [f"{prefix}/lib/ros_gz_bridge/parameter_bridge"]
    return [*program, "--ros-args", "-p", f"config_file:={BRIDGE_CONFIG}"]
