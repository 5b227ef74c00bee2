"""`approach_node` as a process: its action, its results and its built-in controller."""

import math
import signal

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Header

from socialscene.action import LeaveGroup
from socialscene_core.approach.types import Phase, ResultCode
from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import read_pose
from socialscene_core.io.messages.sensors import map_message
from socialscene_core.simulation.room import Room
from socialscene_ros.common.interfaces import make_message
from support.arena import (
    INPUTS,
    NEAR,
    TRIO,
    TWIST,
    Arena,
    Feedback,
    Result,
    has_joined,
    with_ranges_ahead,
)


def test_the_core_has_the_numbers_of_the_action():
    assert all(getattr(Result, code.name) == code for code in ResultCode)
    assert all(getattr(Feedback, phase.name) == phase for phase in Phase)
    leave_codes = [name for name in ResultCode.__members__ if hasattr(LeaveGroup.Result, name)]
    assert len(leave_codes) == 9
    assert all(getattr(LeaveGroup.Result, name) == ResultCode[name] for name in leave_codes)


def test_by_default_it_only_plans(ros):
    arena = Arena(ros)
    arena.silent = {"scan"}
    poses = ros.listen("geometry_msgs/msg/PoseStamped", "socialscene/approach_pose")
    paths = ros.listen("nav_msgs/msg/Path", "socialscene/path")
    markers = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    arena.run_for(1.0)
    for fields in ({"person_id": "b"}, {"group_id": arena.groups.ids[0]}, {"any_group": True}):
        goal = arena.join(**fields)
        result = goal.result
        assert (result.code, goal.status) == (ResultCode.PLANNED, GoalStatus.STATUS_SUCCEEDED)
        assert result.pose.header.frame_id == "odom"
        assert has_joined(read_pose(result.pose.pose))
        assert read_pose(result.path.poses[0].pose)[:2] == arena.robot.pose[:2]
        assert result.path.poses[-1].pose == result.pose.pose
    arena.until(lambda: poses and paths and markers)
    assert (result.group_id, result.members) == (arena.groups.ids[0], ["a", "b", "c"])
    assert arena.join(any_group=True, exclude=["c"]).result.code == ResultCode.NO_SUCH_GROUP
    assert arena.leave().result.code == ResultCode.LEFT
    arena.rows.append(("z", 2.2, 5.0, math.pi))
    arena.until(lambda: arena.join(any_person=True).result.members == ["z"])
    assert arena.leave().result.code == ResultCode.NAVIGATION_FAILED
    assert ros.node.count_publishers("/cmd_vel") == 0


def test_it_says_why_it_cannot_plan(ros):
    arena = Arena(ros)
    for fields in ({"plan_only": True}, {"person_id": "a", "any_person": True}):
        assert not arena.join(**fields).handle.accepted
    assert not arena.leave(timeout=Duration(sec=-1)).handle.accepted
    missing = arena.join(group_id=77)
    assert (missing.result.code, missing.status) == (
        ResultCode.NO_SUCH_GROUP,
        GoalStatus.STATUS_ABORTED,
    )
    assert "77" in missing.result.message

    maps = ros.publisher("nav_msgs/msg/OccupancyGrid", "map", latched=True)
    for box, code in (((3, 0, 3.2, 10), ResultCode.BLOCKED), ((4, 2, 10, 8), ResultCode.NO_ROOM)):
        grid = Room(12.0, 10.0, boxes=np.array([box])).grid("odom")
        maps.publish(map_message(make_message, Header(frame_id="odom"), grid))
        arena.until(lambda code=code: arena.join().result.code == code)


@pytest.mark.parametrize("command_type", [TWIST, TWIST + "Stamped"])
def test_it_joins_and_is_silent_before_and_after(ros, command_type):
    arena = Arena(ros, NEAR, command_type, drive="cmd_vel")
    assert arena.join(person_id="a", plan_only=True).result.code == ResultCode.PLANNED
    assert arena.commands == []
    goal = arena.join()
    assert (goal.result.code, goal.status) == (ResultCode.JOINED, GoalStatus.STATUS_SUCCEEDED)
    assert has_joined(arena.robot.pose)
    assert {Phase.DRIVING, Phase.TURNING} <= {feedback.phase for feedback in goal.feedback}
    distances = [feedback.distance_remaining for feedback in goal.feedback]
    assert max(distances) > 1 > 0.1 > distances[-1]
    assert max(speed for speed, _ in arena.commands) <= 0.6
    arena.run_for(1.0)
    assert not arena.moving
    arena.commands.clear()
    arena.run_for(1.0)
    assert arena.commands == []


def test_each_stale_input_stops_the_robot_until_it_is_back(ros):
    arena = Arena(ros, drive="cmd_vel", max_speed=0.12, polite_speed=0.12)
    goal = arena.start_driving()
    for fault in (arena.silent, arena.late):
        for name in INPUTS:
            fault.add(name)
            arena.until(lambda: not arena.moving and goal.feedback[-1].phase == Phase.WAITING)
            fault.clear()
            arena.until(lambda: arena.moving and goal.feedback[-1].phase == Phase.DRIVING)
    arena.silent.add("scan")
    assert goal.result.code == ResultCode.STALE_INPUT
    assert "scan" in goal.result.message
    assert not arena.moving


def test_a_paused_or_reset_clock_ends_the_goal(ros):
    arena = Arena(ros, drive="cmd_vel")
    goal = arena.start_driving()
    arena.paused = True
    assert goal.result.code == ResultCode.STALE_INPUT
    assert not arena.moving
    arena.paused = False
    arena.until(lambda: arena.robot.speed == 0)
    goal = arena.start_driving()
    arena.t = 1.0
    assert goal.result.code == ResultCode.STALE_INPUT
    assert "time jumped" in goal.result.message
    arena.until(lambda: not arena.moving and arena.robot.speed == 0)
    arena.start_driving()


def test_with_no_odometry_nothing_drives(ros):
    arena = Arena(ros, drive="cmd_vel")
    arena.silent = {"tf"}
    assert "no transform" in arena.join().result.message
    arena.frame_id = "base_link"
    result = arena.join().result
    assert result.code == ResultCode.STALE_INPUT
    assert "no odometry" in result.message
    assert arena.commands == []


def test_it_does_not_drive_at_an_obstacle_or_where_the_scan_is_blind(ros):
    arena = Arena(ros, drive="cmd_vel")
    goal = arena.start_driving()
    for beam_range in (0.27, -math.inf, math.nan):
        arena.alter_scan = with_ranges_ahead(beam_range)
        arena.until(lambda: arena.commands[-1][0] == 0)
        arena.commands.clear()
        arena.run_for(1.0)
        assert {speed for speed, _ in arena.commands} == {0.0}
        arena.alter_scan = lambda scan: scan
        arena.until(lambda: arena.robot.speed > 0.1)
    goal.handle.cancel_goal_async()
    assert goal.result.code == ResultCode.CANCELED


def test_a_goal_is_canceled_replaced_or_timed_out(ros):
    arena = Arena(ros, drive="cmd_vel")
    first = arena.start_driving()
    second = arena.join(any_group=True)
    assert (first.result.code, first.status) == (ResultCode.REPLACED, GoalStatus.STATUS_ABORTED)
    arena.until(lambda: second.feedback and arena.moving)
    second.handle.cancel_goal_async()
    assert (second.result.code, second.status) == (ResultCode.CANCELED, GoalStatus.STATUS_CANCELED)
    arena.until(lambda: not arena.moving)
    assert arena.join(person_id="a", timeout=Duration(sec=1)).result.code == ResultCode.TIMED_OUT
    arena.until(lambda: not arena.moving)


def test_people_who_disperse_or_walk_off_end_the_goal(ros):
    arena = Arena(ros, drive="cmd_vel", max_speed=0.2)
    goal = arena.start_driving()
    arena.rows = TRIO[:1]
    assert goal.result.code == ResultCode.DISPERSED
    started = arena.t

    def walk_on():
        arena.rows = [(i, x, y + arena.t - started, math.pi / 2) for i, x, y, _ in TRIO]

    arena.each_step.append(walk_on)
    arena.run_for(1.0)
    assert arena.join().result.code == ResultCode.WALKING
    assert not arena.moving


def test_it_says_when_no_base_listens(ros):
    result = Arena(ros, command_type=None, drive="cmd_vel").join().result
    assert result.code == ResultCode.NAVIGATION_FAILED
    assert "/cmd_vel" in result.message


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_robot(ros, how):
    arena = Arena(ros, program="bringup", nodes=["approach_node", "laser_node"], drive="cmd_vel")
    goal = arena.start_driving()
    arena.process.popen.send_signal(how)
    assert "shutting down" in goal.result.message
    arena.until(lambda: not arena.moving and arena.process.popen.poll() == 0)


def test_a_click_sends_the_robot_to_that_group(ros):
    arena = Arena(ros, NEAR, drive="cmd_vel")
    clicks = ros.publisher("geometry_msgs/msg/PointStamped", "socialscene/clicked_point")
    ros.send_transform("map", "odom", Pose(-7.0, -5.0, 0.0))
    click = PointStamped(header=Header(frame_id="map"))
    click.point.x = -4.0

    def clicked_until(condition):
        while not condition():
            clicks.publish(click)
            arena.run_for(1.0)
            assert arena.t < 160

    clicked_until(lambda: "nobody near" in arena.process.output)
    assert arena.commands == []
    click.point.x = 0.2
    clicked_until(lambda: arena.commands)
    arena.until(lambda: "JOINED" in arena.process.output)
    assert has_joined(arena.robot.pose)
