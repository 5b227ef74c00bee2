"""Runs any set of nodes in one process, which saves the memory of an interpreter for each."""

from dataclasses import dataclass

from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode

NODES = (
    "scene_node",
    "gazebo_node",
    "laser_node",
    "camera_node",
    "tracker_node",
    "group_node",
    "play_node",
    "approach_node",
)


@dataclass(frozen=True)
class BringupSettings(Settings):
    """Which nodes share the process."""

    nodes: tuple[str, ...] = setting(
        ("laser_node", "tracker_node", "group_node"),
        "The nodes to run. Each keeps its own name and parameters",
        choices=NODES,
        read_only=True,
    )


class Bringup(SocialNode):
    """Only holds the `nodes` parameter. `process.run` reads it and creates those nodes."""

    SETTINGS = (BringupSettings,)

    def __init__(self) -> None:
        super().__init__("bringup")
