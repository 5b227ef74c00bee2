"""The real nodes in Gazebo, with people known only from its laser."""

import math

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import Pose, length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_scan
from socialscene_core.simulation.room import reception_hall
from socialscene_ros.sim.gazebo.ground_truth import read_model_poses
from socialscene_ros.sim.gazebo.world import WorldSettings
from support.gazebo import needs_gazebo
from tools.gazebo_scenario.simulation import Simulation
from tools.session import by_stamp, keep_to_this_machine

pytestmark = needs_gazebo

START = Pose(*WorldSettings().start)


@pytest.fixture
def hall(tmp_path):
    keep_to_this_machine()
    with Simulation(tmp_path) as simulation:
        simulation.begin(WorldSettings())
        simulation.run_for(3)
        yield simulation
    for process in simulation.processes:
        assert process.popen.returncode == 0, process.output
        assert "Traceback" not in process.output, process.output


def robot(hall):
    return read_model_poses(hall.robot_poses[-1])[1]["robot"]


def press(hall, button):
    service = ["-s", "/world/reception_hall/control", "--timeout", 60_000]
    types = ["--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean"]
    hall.spawn(["gz", "service", *service, *types, "--req", button]).popen.wait()


def start_driving(hall):
    """The goal's future and the robot's commands, once it is well on its way."""
    commands = hall.listen("geometry_msgs/msg/Twist", "cmd_vel")
    future = hall.join(any_group=True)
    hall.wait_for(lambda: future.done() or math.dist(robot(hall)[:2], START[:2]) > 1)
    assert not future.done(), future.result().result.message
    return future, commands


def assert_at_rest(hall, future, commands):
    assert future.result().result.code == ResultCode.STALE_INPUT
    hall.run_for(0.7)
    stopped = robot(hall)
    hall.run_for(2)
    assert robot(hall) == pytest.approx(stopped, abs=0.005)
    assert (commands[-1].linear.x, commands[-1].angular.z) == (0, 0)


def tracks_on_somebody(hall):
    """For each track in each frame, whether a person truly stood there."""
    truths = by_stamp(hall.true_people)
    frames = [(tracks, truths[t]) for t, tracks in by_stamp(hall.people).items() if t in truths]
    assert len(frames[-1][0].people) >= 5
    distances = [
        length(read_people(tracks, Transform.of_pose(START)).xy[:, None] - read_people(truth).xy)
        for tracks, truth in frames
    ]
    return np.vstack(distances).min(axis=1) < 0.6


def test_the_laser_sees_the_map_and_the_people_where_the_truth_has_them(hall):
    scans = hall.listen("sensor_msgs/msg/LaserScan", "scan")
    hall.wait_for(lambda: scans)
    scan = read_scan(scans[0])
    assert scan.frame_id == "laser"
    assert scan.hits.all()
    points = START[:2] + unit(scan.angles + START.yaw) * scan.ranges[:, None]
    on_map = np.abs(reception_hall().clearance(points)) < 0.1
    on_people = length(points[:, None] - read_people(hall.true_people[-1]).xy).min(axis=1) < 0.5
    assert (on_map | on_people).all()
    assert (on_people & ~on_map).sum() > 20


def test_a_pause_ends_the_goal_and_the_robot_does_not_go_on(hall):
    future, commands = start_driving(hall)
    press(hall, "pause: true")
    hall.wait_for(future.done)
    paused = robot(hall)
    hall.people.clear()
    press(hall, "pause: false")
    assert_at_rest(hall, future, commands)
    assert math.dist(robot(hall)[:2], paused[:2]) < 0.15
    assert tracks_on_somebody(hall).mean() > 0.9  # Someone may have walked off while hidden.


def test_a_reset_ends_the_goal_and_leaves_no_track_behind(hall):
    first = read_people(hall.true_people[0])
    future, commands = start_driving(hall)
    before = hall.t
    old_ids = {person.id for person in hall.people[-1].people}
    press(hall, "reset: {all: true}")
    hall.wait_for(lambda: future.done() and hall.t < before)
    assert_at_rest(hall, future, commands)
    assert robot(hall) == pytest.approx(START, abs=0.05)

    for messages in (hall.people, hall.true_people):
        stamps = [seconds(message.header.stamp) for message in messages]
        del messages[: np.diff(stamps).argmin() + 1]
    assert length(read_people(hall.true_people[0]).xy - first.xy).max() < 0.3
    assert not old_ids & {person.id for message in hall.people for person in message.people}
    assert tracks_on_somebody(hall).all()
