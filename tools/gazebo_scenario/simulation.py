"""Gazebo, its bridge and the real nodes, in a ROS domain and a Gazebo partition of their own."""

import uuid
from pathlib import Path
from typing import Any

from socialscene_core.common.files import atomic_write
from socialscene_core.evaluation.approach import GroundTruth
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.images import read_color
from socialscene_core.io.messages.people import read_people
from socialscene_ros.sim.gazebo.ground_truth import read_model_poses
from socialscene_ros.sim.gazebo.world import (
    WorldSettings,
    bridge_command,
    gazebo_command,
    write_world,
)
from tools.session import TIMEOUT, Session

# Waits are in simulated seconds. One fails if Gazebo is this many times slower than real time.
_SLOWEST = 10


class Simulation(Session):
    """Use it in a `with`, and `begin` it. The lists fill with messages while it waits."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__(folder)
        self.env["GZ_PARTITION"] = f"socialscene_{uuid.uuid4().hex}"
        self.people = self.listen("socialscene/msg/People", "socialscene/people")
        self.groups = self.listen("socialscene/msg/Groups", "socialscene/groups")
        self.true_people = self.listen("socialscene/msg/People", "truth/people")
        self.true_groups = self.listen("socialscene/msg/Groups", "truth/groups")
        self.robot_poses = self.listen("tf2_msgs/msg/TFMessage", "gazebo/robot_pose")

    def begin(self, settings: WorldSettings, window: bool = False) -> None:
        """Start everything, and wait until people are tracked from the laser."""
        world = self._folder / "world.sdf"
        write_world(settings, world)
        last = "approach_node" if settings.scene == "mingle" else "play_node"
        nodes = ["laser_node", "tracker_node", "group_node", last]
        self.start("bringup", nodes=nodes, use_sim_time=True, drive="cmd_vel")
        self.start("gazebo_node", **settings.of_crowd)
        self.spawn(bridge_command())
        self.spawn(gazebo_command(world, window))
        self.wait_for(lambda: self.groups and self.true_people and self.robot_poses)

    @property
    def t(self) -> float:
        return seconds(self.true_people[-1].header.stamp)

    def run_for(self, duration: float) -> None:
        until = self.t + duration
        self.wait_for(lambda: self.t >= until, timeout=self.patience(duration))

    @staticmethod
    def patience(duration: float) -> float:
        """The real seconds that `duration` simulated ones may take."""
        return max(TIMEOUT, _SLOWEST * duration)

    def run_since(self, start: float) -> list[GroundTruth]:
        """Where Gazebo had the robot and the people, and who was with whom."""
        robots = dict(map(read_model_poses, self.robot_poses))
        labels = by_time(self.true_groups)
        return [
            GroundTruth(
                robots[t]["robot"], read_people(people), [g.members for g in labels[t].groups]
            )
            for t, people in by_time(self.true_people).items()
            if t >= start and t in robots and t in labels
        ]

    def save_picture(self, path: Path) -> None:
        images = self.listen("sensor_msgs/msg/Image", "gazebo/camera")
        self.wait_for(lambda: images)
        with atomic_write(path) as draft:
            read_color(images[0]).save(draft, "PNG", optimize=True)


def by_time(messages: list[Any]) -> dict[float, Any]:
    return {seconds(message.header.stamp): message for message in messages}
