"""Writes the world's file with its people, and gives the commands that run it and its bridge."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from ament_index_python import get_package_share_directory, get_packages_with_prefixes

from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
from socialscene_core.common.geometry import Pose
from socialscene_core.errors import InputError
from socialscene_core.settings import setting
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.scene_factory import CrowdSettings
from socialscene_ros.sim.gazebo import BINDINGS_VARIABLE
from socialscene_ros.sim.gazebo.human_models import HumanModels

SHARE_DIR = Path(get_package_share_directory("socialscene"))
WORLD_FILE = SHARE_DIR / "worlds" / "reception_hall.sdf"
BRIDGE_CONFIG = SHARE_DIR / "config" / "gazebo_bridge.yaml"

# These are the values in the world's file. A test checks that they agree.
ROBOT_RADIUS = DEFAULT_ROBOT_RADIUS
LASER_HEIGHT = 0.3  # m
PHYSICS_STEP = 0.025  # s


@dataclass(frozen=True)
class WorldSettings(CrowdSettings):
    """The crowd and the robot's start. By default, a long-lived group is a few metres ahead."""

    seed: int = setting(5, "Random seed of the party or the game", bounds=(0, 1e9))
    start: tuple[float, ...] = setting((1.0, 1.0, 0.6), "Initial x, y and yaw of the robot")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.start) != len(Pose._fields):
            raise InputError(f"start must be x, y and yaw, not {self.start}")
        if reception_hall().clearance(np.array(self.start[:2])) < ROBOT_RADIUS:
            raise InputError(f"start {self.start} is in the furniture or outside the hall")

    @property
    def crowd_parameters(self) -> dict[str, Any]:
        """The parameters of gazebo_node."""
        return vars(CrowdSettings.from_dict(vars(self)))


def write_world(settings: WorldSettings, path: Path) -> None:
    """Write the SDF file of the hall, with the robot and the people at their initial poses."""
    tree = ElementTree.parse(WORLD_FILE)
    (world,) = tree.findall("world")
    (robot_pose,) = world.findall("model[@name='robot']/pose")
    x, y, yaw = settings.start
    robot_pose.text = f"{x} {y} 0 0 0 {yaw}"
    people = settings.crowd(reception_hall(), "map").people
    models = HumanModels(people, settings.seed, LASER_HEIGHT)
    world.append(ElementTree.fromstring(models.sdf(PHYSICS_STEP)))
    tree.write(path)


def gazebo_command(world: Path, window: bool) -> list[str]:
    """The command that runs `world` at once, with a window or as only a server."""
    options = [] if window else ["-s", "--headless-rendering"]
    return ["gz", "sim", "-r", *options, str(world)]


def bridge_command() -> list[str]:
    """The command that runs `ros_gz_bridge`, or else our relay.

    The relay is used where `ros_gz_bridge` is absent, and with the Gazebo that `./run gazebo`
    installs, since `ros_gz_bridge` was built for another one.
    """
    prefix = get_packages_with_prefixes().get("ros_gz_bridge")
    if prefix and BINDINGS_VARIABLE not in os.environ:
        program = [f"{prefix}/lib/ros_gz_bridge/parameter_bridge"]
    else:
        program = [sys.executable, "-m", "socialscene_ros.sim.gazebo.relay"]
    return [*program, "--ros-args", "-p", f"config_file:={BRIDGE_CONFIG}"]
