"""`approach_node` never moves the robot when it must not, and does move it when it should."""

import math
import os
import pty
import re
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from geometry_msgs.msg import Point, PointStamped
from std_msgs.msg import Header

from socialscene.action import JoinGroup
from socialscene_core.approach.types import Phase, ResultCode
from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS as RADIUS
from socialscene_core.common.geometry import Pose, unit
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import map_message
from socialscene_core.simulation.sensors.laser import (
    Scanner,
    SimulatedLaser,
    distances_to_circles,
)
from socialscene_ros.common.interfaces import make_message
from support.arena import FAR, HALL, TRIO, Arena, has_joined, with_ranges_ahead
from support.scenes import ring

CLOSE = Pose(5.2, 5.0, 0.0)
BESIDE_HAZARD = Pose(2.4, 4.1, 0.0)
HAZARD = (3.0, 4.0, 4.0, 6.0)


@pytest.fixture(autouse=True)
def _unsubscribe_first(ros):
    """A closing node waits up to 2 s for each subscriber to acknowledge its last stop."""
    yield
    for subscription in list(ros.node.subscriptions):
        ros.node.destroy_subscription(subscription)
    ros.executor.spin_once(timeout_sec=0)


def hall_with(*boxes):
    return replace(HALL, boxes=np.array(boxes))


def laser_in(room, **specification):
    return SimulatedLaser(room, Scanner(beams=360, frame_id="base_link", **specification))


def with_no_return_as(value):
    return lambda scan: replace(scan, ranges=np.where(np.isinf(scan.ranges), value, scan.ranges))


def grid_message(grid):
    return map_message(make_message, Header(frame_id=grid.frame_id), grid)


def send_map(arena, grid, topic="map", latched=True):
    """Publishes a map as Nav2 does: once if it is latched, or else again and again."""
    publisher = arena.ros.publisher("nav_msgs/msg/OccupancyGrid", topic, latched=latched)
    message = grid_message(grid)
    publisher.publish(message)
    if not latched:
        arena.each_step.append(lambda: publisher.publish(message))
    arena.run_for(10.0, or_until=publisher.get_subscription_count)
    arena.run_for(0.5)
    return publisher


def assert_joins(arena):
    goal = arena.join()
    arena.run_for(25.0, or_until=lambda: goal.ended)
    assert goal.ended, f"the robot is still at {arena.robot.pose}: {goal.waits_for}"
    assert goal.result.code == ResultCode.JOINED, goal.result.message
    assert has_joined(arena.robot.pose)


# The laser


@pytest.mark.parametrize("during_goal", [True, False])
def test_a_leg_inside_range_min_is_remembered(ros, during_goal):
    arena = Arena(ros, drive="cmd_vel", robot_radius=0.11, max_speed=0.2)
    arena.laser = laser_in(HALL, range_min=0.3)
    arena.alter_scan = lambda scan: replace(
        scan, ranges=np.where(scan.ranges < scan.range_min, np.inf, scan.ranges)
    )
    if during_goal:
        arena.start_driving()
    for distance in np.linspace(0.68, 0.28, 9):
        leg_xy = arena.robot.pose[:2] + distance * unit(arena.robot.pose.yaw)
        arena.laser.room = replace(HALL, tables=np.array([[*leg_xy, 0.06]]))
        arena.run_for(0.05)
    if during_goal:
        arena.run_for(1.5)
    arena.join()  # A new goal forgets nothing.
    arena.run_for(2.0)
    assert arena.clearance(arena.laser.room) > 0.11


@pytest.mark.parametrize(("range_max", "masked"), [(12.0, 13.0), (3.5, 0.0), (3.5, math.nan)])
def test_it_does_not_drive_into_a_masked_sector(ros, range_max, masked):
    arena = Arena(ros, Pose(4.6, 5.0, 0.0), drive="cmd_vel")
    walls = [(3, 3, 8.5, 3.5), (3, 6.5, 8.5, 7), (3, 3, 3.5, 7), (8, 3, 8.5, 7)]
    room = hall_with((5.15, 4.7, 5.45, 5.3), *walls)
    arena.laser = laser_in(room, range_max=range_max)
    arena.alter_scan = with_ranges_ahead(masked)
    arena.run_for(0.5)
    goal = arena.join()
    arena.run_for(3.0)
    assert arena.clearance(room) > RADIUS
    assert any(re.search("scan|laser", feedback.message) for feedback in goal.feedback)


@pytest.mark.parametrize(
    ("range_max", "no_return"), [(3.5, 0.0), (3.5, math.nan), (math.inf, math.inf)]
)
def test_it_joins_in_a_hall_whose_walls_are_out_of_range(ros, range_max, no_return):
    arena = Arena(ros, CLOSE, drive="cmd_vel")
    arena.laser = laser_in(HALL, range_min=0.12, range_max=3.5)
    arena.alter_scan = lambda scan: replace(with_no_return_as(no_return)(scan), range_max=range_max)
    arena.run_for(0.5)
    assert_joins(arena)


def test_chassis_posts_are_neither_obstacles_nor_legs(ros):
    nodes = ["approach_node", "laser_node"]
    arena = Arena(ros, CLOSE, program="bringup", nodes=nodes, drive="cmd_vel")
    posts = np.array([(x, y, 0.015) for x in (-0.13, 0.13) for y in (-0.13, 0.13)])

    def with_posts(scan):
        to_posts = distances_to_circles(np.zeros(2), unit(scan.angles), posts)
        return replace(scan, ranges=np.minimum(scan.ranges, to_posts))

    arena.laser = laser_in(HALL)
    arena.alter_scan = with_posts
    detections = ros.listen("socialscene/msg/People", "socialscene/detections/laser")
    arena.run_for(0.5)
    assert_joins(arena)
    positions = [person.pose.position for message in detections for person in message.people]
    assert min(math.hypot(position.x, position.y) for position in positions) > 2 * RADIUS


# Odometry


def test_frozen_odometry_stops_the_robot_within_a_meter(ros):
    arena = Arena(ros, drive="cmd_vel")
    goal = arena.join()
    arena.until(lambda: arena.robot.speed > 0.5)
    frozen = arena.robot.pose
    arena.alter_pose = lambda pose: frozen
    arena.until(lambda: goal.ended or arena.distance_from(frozen) > 1.0)
    arena.run_for(1.0)
    assert arena.distance_from(frozen) < 1.0
    assert goal.result.code != ResultCode.JOINED
    assert "odometry" in goal.result.message
    assert not arena.moving


@pytest.mark.parametrize("people_jump_too", [False, True])
def test_a_jump_of_odometry_ends_the_goal(ros, people_jump_too):
    """A tracker on the robot sees everyone jump, and gives the old ids to the nearest people."""
    arena = Arena(ros, Pose(3.5, 5.0, 0.0), drive="cmd_vel")
    other_group = ring("def", (7.0, 1.0))
    arena.rows = TRIO + other_group
    goal = arena.start_driving()
    at_jump = arena.robot.pose
    arena.alter_pose = lambda pose: pose._replace(y=pose.y + 4.0)
    if people_jump_too:
        arena.alter_rows = lambda rows: TRIO + ring("ghi", (7.0, 9.0))
    arena.until(lambda: goal.ended or arena.distance_from(at_jump) > 0.5)
    arena.run_for(1.0)
    assert arena.distance_from(at_jump) < 0.5
    assert goal.result.code != ResultCode.JOINED
    assert "jump" in goal.result.message
    assert not arena.moving


# Maps


def test_it_does_not_leave_a_person_through_a_glass_wall(ros):
    arena = Arena(ros, Pose(4.825, 5.0, 0.0), drive="cmd_vel", robot_radius=0.17)
    arena.rows = [*TRIO, ("d", 4.425, 5.0, math.pi)]
    room = hall_with((5.025, 0.0, 5.035, 10.0))
    send_map(arena, room.grid("odom"))
    goal = arena.join()
    arena.run_for(4.0)
    assert arena.clearance(room) > 0.17
    assert goal.waits_for or goal.result.code == ResultCode.BLOCKED


@pytest.mark.parametrize(
    ("topic", "value", "latched"), [("map", -1, True), ("costmap", 100, False)]
)
def test_it_goes_round_a_hazard_that_only_a_map_shows(ros, topic, value, latched):
    arena = Arena(ros, BESIDE_HAZARD, drive="cmd_vel")
    room = hall_with(HAZARD)
    grid = HALL.grid("odom")
    cells = np.where(room.grid().cells > grid.cells, value, grid.cells)
    send_map(arena, replace(grid, cells=cells), topic, latched)
    arena.join()
    arena.run_for(20.0, or_until=lambda: arena.robot.pose.x > 4.0)
    assert arena.robot.pose.x > 4.0
    assert arena.clearance(room) > RADIUS


@pytest.mark.parametrize(("frame_id", "origin_x"), [("map", -0.2), ("odom", math.nan)])
def test_a_map_that_cannot_be_placed_stops_the_drive(ros, frame_id, origin_x):
    arena = Arena(ros, BESIDE_HAZARD, drive="cmd_vel")
    grid = hall_with(HAZARD).grid(frame_id)
    send_map(arena, replace(grid, origin=grid.origin._replace(x=origin_x)))
    goal = arena.join()
    arena.run_for(2.0)
    assert arena.robot.pose == BESIDE_HAZARD
    assert "map" in (goal.result.message if goal.ended else goal.waits_for)


def test_it_stops_before_lethal_cells_that_appear_just_ahead(ros):
    arena = Arena(ros, FAR, drive="cmd_vel")
    costmaps = send_map(arena, HALL.grid("odom"), "costmap")
    goal = arena.join()
    arena.until(lambda: arena.robot.speed > 0.55)
    # Just after a plan, so that the next one comes too late.
    plan_count = len(goal.feedback)
    arena.until(lambda: len(goal.feedback) > plan_count)
    edge = arena.robot.pose.x + RADIUS + 0.3
    room = hall_with((edge, 0.0, edge + 0.5, 10.0))
    costmaps.publish(grid_message(room.grid("odom")))
    arena.run_for(2.5)
    assert arena.clearance(room) > RADIUS


# Signals and pauses


def start_driving(ros, drive, **parameters):
    """An arena in which the robot is on its way, the goal, and a function that tells if it is."""
    arena = Arena(ros, drive=drive, max_speed=0.2, **parameters)
    navigator = None
    if drive == "nav2":
        pytest.importorskip("nav2_msgs.action")
        from support.navigator import Navigator

        navigator = Navigator(arena)
    goal = arena.join()
    arena.until(lambda: arena.distance_from(FAR) > 0.05)
    return arena, goal, lambda: navigator.busy if navigator else arena.moving


def assert_cancels(arena, goal, is_driven):
    assert is_driven()
    goal.handle.cancel_goal_async()
    assert goal.result.code == ResultCode.CANCELED
    arena.until(lambda: not is_driven())


def start_nodes_with(ros, monkeypatch, *prefix):
    """Makes the session start its nodes through a command such as nohup."""
    spawn = ros.spawn
    monkeypatch.setattr(ros, "spawn", lambda command: spawn([*prefix, *command]))


def is_suspended(process):
    return "T (stopped)" in Path(f"/proc/{process.popen.pid}/status").read_text()


@pytest.mark.parametrize(("drive", "how"), [("nav2", signal.SIGHUP), ("cmd_vel", signal.SIGUSR1)])
def test_a_signal_that_ends_a_process_stops_the_robot_first(ros, monkeypatch, drive, how):
    start_nodes_with(ros, monkeypatch, "env", "--default-signal")
    arena, goal, is_driven = start_driving(ros, drive)
    arena.process.popen.send_signal(how)
    assert "shutting down" in goal.result.message
    arena.until(lambda: not is_driven() and arena.process.popen.poll() == 0)


def test_closing_its_terminal_stops_the_robot(ros, monkeypatch):
    terminal, node_side = pty.openpty()
    in_terminal = f'exec setsid --ctty "$@" <>{os.ttyname(node_side)} >&0 2>&0'
    start_nodes_with(ros, monkeypatch, "env", "--default-signal", "sh", "-c", in_terminal, "sh")
    arena, goal, is_driven = start_driving(ros, "cmd_vel")
    os.close(node_side)
    os.close(terminal)
    assert "shutting down" in goal.result.message
    arena.until(lambda: not is_driven() and arena.process.popen.poll() == 0)


def test_under_nohup_it_drives_on_until_another_signal(ros, monkeypatch):
    start_nodes_with(ros, monkeypatch, "nohup")
    arena, goal, is_driven = start_driving(ros, "cmd_vel")
    arena.process.popen.send_signal(signal.SIGHUP)
    arena.run_for(1.0)
    assert is_driven()
    arena.process.popen.send_signal(signal.SIGQUIT)
    assert "shutting down" in goal.result.message
    arena.until(lambda: not is_driven() and arena.process.popen.poll() == 0)


@pytest.mark.parametrize("drive", ["cmd_vel", "nav2"])
def test_ctrl_z_stops_the_robot_and_then_suspends_the_node(ros, monkeypatch, drive):
    # As a shell does, give it its own process group: the kernel suspends no orphaned group.
    as_job = "import os, sys; os.setpgrp(); os.execvp(sys.argv[1], sys.argv[1:])"
    start_nodes_with(ros, monkeypatch, "env", "--default-signal", sys.executable, "-c", as_job)
    arena, goal, is_driven = start_driving(ros, drive)
    arena.process.popen.send_signal(signal.SIGTSTP)
    try:
        arena.until(lambda: is_suspended(arena.process))
        arena.run_for(1.0, or_until=lambda: goal.ended and not is_driven())
        assert not is_driven()
        assert goal.result.code == ResultCode.CANCELED
    finally:
        arena.process.popen.send_signal(signal.SIGCONT)
    assert arena.join(person_id="a", plan_only=True).result.code == ResultCode.PLANNED


@pytest.mark.parametrize("drive", ["cmd_vel", "nav2"])
def test_after_a_pause_only_a_new_goal_moves_the_robot(ros, drive):
    clicks = ros.publisher("geometry_msgs/msg/PointStamped", "socialscene/clicked_point")
    arena, goal, is_driven = start_driving(ros, drive)
    arena.process.popen.send_signal(signal.SIGSTOP)
    try:
        arena.run_for(3.0)  # The arena's clock is at most twice as fast as the wall clock.
        clicks.publish(click_on_trio(stamp=0.0))
        queued = arena.client.send_goal_async(JoinGroup.Goal(person_id="a"))
        arena.run_for(0.5)
    finally:
        arena.process.popen.send_signal(signal.SIGCONT)
    arena.run_for(2.0, or_until=lambda: goal.ended and not is_driven())
    assert not is_driven()
    at_rest = arena.robot.pose
    arena.until(queued.done)
    queued_result = queued.result().get_result_async()
    arena.until(lambda: queued_result.done() or arena.distance_from(at_rest) > 0.05)
    arena.run_for(2.0)
    assert arena.distance_from(at_rest) < 0.05
    assert goal.result.code == ResultCode.STALE_INPUT
    assert "paused" in goal.result.message
    assert "paused" in queued_result.result().result.message

    while goal.ended:
        goal = arena.join()
        arena.until(lambda goal=goal: goal.ended or is_driven())
        arena.run_for(0.5)
        assert arena.t < 140
    assert_cancels(arena, goal, is_driven)


# Clicks, goals and feedback


def click_on_trio(stamp):
    return PointStamped(
        header=header_message(make_message, stamp, "odom"), point=Point(x=7.0, y=5.0)
    )


def test_only_a_recent_click_starts_a_drive(ros):
    clicks = ros.publisher("geometry_msgs/msg/PointStamped", "socialscene/clicked_point")
    arena = Arena(ros, drive="cmd_vel", max_speed=0.2)
    arena.until(clicks.get_subscription_count)
    arena.t = 5000.0
    arena.run_for(1.0)
    for stamp, cause in ((arena.t - 3600, "old"), (time.time() + 60, "ahead")):
        clicks.publish(click_on_trio(stamp))
        arena.run_for(1.0)
        assert arena.commands == []
        arena.until(
            lambda cause=cause: is_diagnosed(ros, f"a click: its stamp is over 3 s {cause}")
        )

    # The stamps of RViz with simulated time, of Foxglove, and of `ros2 topic pub`.
    for stamp in (lambda: arena.t, time.time, lambda: 0.0):
        goal = arena.join()
        clicks.publish(click_on_trio(stamp()))
        assert goal.result.code == ResultCode.REPLACED


def is_diagnosed(ros, text):
    return any(text in status.message for array in ros.diagnostics for status in array.status)


@pytest.mark.parametrize("drive", ["cmd_vel", "nav2"])
def test_plan_only_goals_are_answered_beside_the_goal_that_drives(ros, drive):
    poses = ros.listen("geometry_msgs/msg/PoseStamped", "socialscene/approach_pose")
    paths = ros.listen("nav_msgs/msg/Path", "socialscene/path")
    markers = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    arena, goal, is_driven = start_driving(ros, drive)
    arena.rows = TRIO + ring("de", (3.0, 1.0), 0.5)
    arena.run_for(0.5)
    arena.commands.clear()
    missing, canceled, planned = (arena.join(person_id=name, plan_only=True) for name in "xyd")
    canceled.handle.cancel_goal_async()
    assert planned.result.code == ResultCode.PLANNED
    assert not goal.ended
    assert planned.result.pose.pose.position.y < 3.0
    assert missing.result.code == ResultCode.NO_SUCH_GROUP
    assert canceled.result.code in (ResultCode.CANCELED, ResultCode.NO_SUCH_GROUP)
    assert is_driven()
    assert all(speed > 0 for speed, _ in arena.commands)
    assert {feedback.phase for feedback in goal.feedback[-3:]} == {Phase.DRIVING}
    assert min(pose.pose.position.y for pose in poses) > 3.0
    assert min(path.poses[-1].pose.position.y for path in paths) > 3.0
    drawn = [marker for array in markers for marker in array.markers]
    assert min(marker.pose.position.y + p.y for marker in drawn for p in marker.points) > 3.0
    assert_cancels(arena, goal, is_driven)


def assert_waits_and_says(arena, goal, cause):
    arena.run_for(2.0, or_until=lambda: cause in goal.waits_for)
    assert cause in goal.waits_for
    arena.until(lambda: is_diagnosed(arena.ros, f"waiting: {goal.waits_for}") and goal.waits_for)


@pytest.mark.parametrize("drive", ["cmd_vel", "nav2"])
def test_a_goal_says_at_once_what_holds_it(ros, drive):
    arena, goal, is_driven = start_driving(ros, drive)
    arena.late.add("tf")
    assert_waits_and_says(arena, goal, "TF")
    arena.late.clear()
    arena.until(lambda: goal.feedback[-1].phase == Phase.DRIVING)
    assert goal.feedback[-1].message == ""
    arena.alter_scan = with_ranges_ahead(13.0)
    assert_waits_and_says(arena, goal, "scan")
    arena.until(lambda: not is_driven())
