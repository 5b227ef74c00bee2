"""Scores the roles that a stationary robot finds with its laser in a game of tag in Gazebo."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from socialscene_core.common.geometry import Bools, Ints, Pose, length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_scan
from socialscene_core.play.roles import Role
from socialscene_core.scene import People, Scan
from socialscene_ros.sim.gazebo.ground_truth import read_model_poses
from tools.gazebo_scenario.simulation import Simulation
from tools.session import by_stamp

UNTRACKED = -1  # The role that is found for a player who has no track.


@dataclass(frozen=True)
class _Parameters:
    duration: float = 60.0  # s, of simulated time.
    leg_distance: float = 0.45  # m. A beam that ends this near a player's center has hit a leg.
    min_beams: int = 2  # A player is in view if this many beams hit their legs.
    match_distance: float = 0.6  # m. A track is a player's only if it is nearer.


_PARAMS = _Parameters()


class RoleSamples(NamedTuple):
    """The `true` and the `found` role, with a row for each frame and player in view."""

    true: Ints
    found: Ints

    @property
    def accuracy(self) -> float:
        """The fraction that is right while a game is on. A player with no track is wrong."""
        return float(np.mean((self.true == self.found)[self.true != Role.NONE]))


def watch(simulation: Simulation) -> RoleSamples:
    """Run a game. Every scan counts, also those at its start and just after a tag."""
    scan_messages = simulation.listen("sensor_msgs/msg/LaserScan", "scan")
    found_messages = simulation.listen("socialscene/msg/Roles", "socialscene/roles")
    true_messages = simulation.listen("socialscene/msg/Roles", "truth/roles")
    simulation.run_for(_PARAMS.duration)
    _, model_poses = read_model_poses(simulation.robot_poses[-1])
    robot = model_poses["robot"]
    scans = by_stamp(scan_messages)
    tracks = by_stamp(simulation.people)
    found_roles = by_stamp(found_messages)
    true_roles = by_stamp(true_messages)

    true_samples = []
    found_samples = []
    found = np.full(len(true_messages[0].players), UNTRACKED)
    for t, message in by_stamp(simulation.true_people).items():
        players = read_people(message)
        # Where busy nodes skipped a scan, their previous result still counts.
        if t in tracks and t in found_roles:
            found = _match_roles(players, robot, tracks[t], found_roles[t])
        if t in scans and t in true_roles:
            true = np.array([player.role for player in true_roles[t].players])
            in_view = _in_view(players, robot, read_scan(scans[t]))
            true_samples.append(true[in_view])
            found_samples.append(found[in_view])
    return RoleSamples(np.concatenate(true_samples), np.concatenate(found_samples))


def _in_view(players: People, robot: Pose, scan: Scan) -> Bools:
    """For each player, whether enough of the scan's beams end on their legs."""
    points = robot[:2] + unit(scan.angles + robot.yaw)[scan.hits] * scan.ranges[scan.hits, None]
    on_legs = length(points - players.xy[:, None]) < _PARAMS.leg_distance
    return on_legs.sum(axis=1) >= _PARAMS.min_beams


def _match_roles(players: People, robot: Pose, people_message: Any, roles_message: Any) -> Ints:
    """The role of each player's track. The robot has not moved, so `odom` is at its pose."""
    tracks = read_people(people_message, Transform.of_pose(robot))
    role_by_id = {player.person_id: player.role for player in roles_message.players}
    distances = np.minimum(length(players.xy[:, None] - tracks.xy), _PARAMS.match_distance)
    roles = np.full(len(players), UNTRACKED)
    for player, track in zip(*linear_sum_assignment(distances), strict=True):
        if distances[player, track] < _PARAMS.match_distance:
            roles[player] = role_by_id.get(tracks.ids[track], Role.NONE)
    return roles
