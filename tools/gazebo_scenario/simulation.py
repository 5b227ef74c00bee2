"""Gazebo, its bridge and the real nodes, in a ROS domain and a Gazebo partition of their own."""

import uuid
from pathlib import Path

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
from tools.session import TIMEOUT, Session, by_stamp

# A wait in simulated time fails if Gazebo is this many times slower than real time.
_MAX_SLOWDOWN = 10


class Simulation(Session):
    """A session with Gazebo. Call `begin` inside a `with`. Its lists fill during each wait."""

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
        task_node = "approach_node" if settings.scene == "mingle" else "play_node"
        nodes = ["laser_node", "tracker_node", "group_node", task_node]
        self.start("bringup", nodes=nodes, use_sim_time=True, drive="cmd_vel")
        self.start("gazebo_node", **settings.crowd_parameters)
        self.spawn(bridge_command())
        self.spawn(gazebo_command(world, window))
        self.wait_for(lambda: self.groups and self.true_people and self.robot_poses)

    @property
    def t(self) -> float:
        """The simulated time, in seconds."""
        return seconds(self.true_people[-1].header.stamp)

    def run_for(self, duration: float) -> None:
        """Wait for `duration` simulated seconds."""
        until = self.t + duration
        self.wait_for(lambda: self.t >= until, timeout=self.real_time_limit(duration))

    @staticmethod
    def real_time_limit(duration: float) -> float:
        """The longest real time, in seconds, that `duration` simulated seconds may take."""
        return max(TIMEOUT, _MAX_SLOWDOWN * duration)

    def run_since(self, start: float) -> list[GroundTruth]:
        """The true poses and groups of each frame from time `start` on."""
        model_poses = dict(map(read_model_poses, self.robot_poses))
        true_groups = by_stamp(self.true_groups)
        frames = []
        for t, people in by_stamp(self.true_people).items():
            if t >= start and t in model_poses and t in true_groups:
                members = [group.members for group in true_groups[t].groups]
                frames.append(GroundTruth(model_poses[t]["robot"], read_people(people), members))
        return frames

    def save_picture(self, path: Path) -> None:
        """Save the next image from the hall's camera as a PNG."""
        images = self.listen("sensor_msgs/msg/Image", "gazebo/camera")
        self.wait_for(lambda: images)
        with atomic_write(path) as draft:
            read_color(images[0]).save(draft, "PNG", optimize=True)
