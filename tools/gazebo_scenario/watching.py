"""A game of tag seen by the laser of a robot that stands still, scored by Gazebo's poses."""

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
from tools.gazebo_scenario.simulation import Simulation, by_time

UNTRACKED = -1

_DURATION = 60.0
_STRIDE, _BEAMS = 0.45, 2  # A player is in view if so many beams end this near to their centre.
_SAME_PERSON = 0.6


class Sightings(NamedTuple):
    """The `true` and the `found` role for each frame and player in view."""

    true: Ints
    found: Ints

    @property
    def right(self) -> float:
        """The share that is right while a game is on. A player with no track is wrong."""
        return float(np.mean((self.true == self.found)[self.true != Role.NONE]))


def watch(simulation: Simulation) -> Sightings:
    """Every scan counts, those of a game's start and of the moments after a tag too."""
    scans = simulation.listen("sensor_msgs/msg/LaserScan", "scan")
    roles = simulation.listen("socialscene/msg/Roles", "socialscene/roles")
    true_roles = simulation.listen("socialscene/msg/Roles", "truth/roles")
    simulation.run_for(_DURATION)
    robot = read_model_poses(simulation.robot_poses[-1])[1]["robot"]
    scan_at, labels = by_time(scans), by_time(true_roles)
    tracks, found = by_time(simulation.people), by_time(roles)
    rows, guesses = [], np.full(len(true_roles[0].players), UNTRACKED)
    for t, message in by_time(simulation.true_people).items():
        players = read_people(message)
        if t in tracks and t in found:  # Where busy nodes skip a scan, their last word stands.
            guesses = _guesses(players, robot, tracks[t], found[t])
        if t in scan_at and t in labels:
            truths = [player.role for player in labels[t].players]
            seen = _in_view(players, robot, read_scan(scan_at[t]))
            rows.append(np.column_stack([truths, guesses])[seen])
    return Sightings(*np.vstack(rows).T)


def _in_view(players: People, robot: Pose, scan: Scan) -> Bools:
    ends = robot[:2] + unit(scan.angles + robot.yaw)[scan.hits] * scan.ranges[scan.hits, None]
    return (length(ends - players.xy[:, None]) < _STRIDE).sum(axis=1) >= _BEAMS


def _guesses(players: People, robot: Pose, people: Any, roles: Any) -> Ints:
    """The role of each player's track. The robot has not moved, so `odom` is where it stands."""
    tracks = read_people(people, Transform.of_pose(robot))
    role_of = {player.person_id: player.role for player in roles.players}
    gaps = np.minimum(length(players.xy[:, None] - tracks.xy), _SAME_PERSON)
    guesses = np.full(len(players), UNTRACKED)
    for row, track in zip(*linear_sum_assignment(gaps), strict=True):
        if gaps[row, track] < _SAME_PERSON:
            guesses[row] = role_of.get(tracks.ids[track], Role.NONE)
    return guesses
