"""`approach_node` stays and leaves with either drive, under the safety rules of a join."""

import math
import signal

import pytest

pytest.importorskip("socialscene.msg")

from action_msgs.msg import GoalStatus

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import Pose
from support.arena import NEAR, Arena, Feedback, has_joined

IN_PLACE = Pose(6.0, 5.0, 0.0)


def test_it_stays_until_the_people_go_and_stops_for_stale_input(ros):
    arena = Arena(ros, IN_PLACE._replace(yaw=0.5), drive="cmd_vel")
    goal = arena.start_staying()
    assert has_joined(arena.robot.pose)
    assert goal.feedback[-1].members == ["a", "b", "c"]
    assert goal.feedback[-1].group_id == arena.groups.ids[0]
    arena.silent.add("scan")
    arena.until(lambda: "scan" in goal.waits_for)
    arena.silent.clear()
    arena.until(lambda: goal.feedback[-1].phase == Feedback.STAYING)
    arena.rows.clear()
    assert (goal.result.code, goal.status) == (ResultCode.JOINED, GoalStatus.STATUS_SUCCEEDED)
    assert arena.distance_from(IN_PLACE) == 0
    arena.run_for(0.5)
    arena.commands.clear()
    assert arena.leave().result.code == ResultCode.LEFT
    assert arena.commands == []


def test_a_leave_replaces_a_stay_and_stops_as_a_join_does(ros):
    arena = Arena(ros, IN_PLACE, drive="cmd_vel")
    stay = arena.start_staying()
    leave = arena.leave()
    assert stay.result.code == ResultCode.REPLACED
    arena.until(lambda: arena.moving)
    arena.silent.add("tf")
    arena.until(lambda: not arena.moving and "TF" in leave.feedback[-1].message)
    arena.silent.clear()
    arena.until(lambda: arena.moving)
    leave.handle.cancel_goal_async()
    assert (leave.result.code, leave.status) == (ResultCode.CANCELED, GoalStatus.STATUS_CANCELED)
    arena.until(lambda: not arena.moving)
    leave = arena.leave()
    arena.until(lambda: arena.moving)
    arena.process.popen.send_signal(signal.SIGTERM)
    assert leave.result.code == ResultCode.CANCELED
    arena.until(lambda: not arena.moving and arena.process.popen.poll() == 0)
    assert min(speed for speed, _ in arena.commands) >= 0


def test_it_stays_and_leaves_through_nav2(ros):
    pytest.importorskip("nav2_msgs.action")
    from support.navigator import Navigator

    arena = Arena(ros, IN_PLACE, drive="nav2")
    navigator = Navigator(arena)
    stay = arena.start_staying()
    for count in range(4):  # More arrivals than a join may have.
        arena.robot.pose = IN_PLACE._replace(yaw=0.3 * (-1) ** count)
        arena.until(lambda: abs(arena.robot.pose.yaw) < 0.1)
        arena.run_for(1.0)
    assert not (stay.ended)
    assert not (navigator.busy)
    leave = arena.leave()
    assert (leave.result.code, leave.status) == (ResultCode.LEFT, GoalStatus.STATUS_SUCCEEDED)
    assert min(math.dist(row[1:3], arena.robot.pose[:2]) for row in arena.rows) > 1.7
    arena.until(lambda: not navigator.busy)


def test_its_area_may_be_in_another_frame(ros):
    arena = Arena(ros, NEAR, drive_area=[0.0, 0.0, 4.0, 10.0], drive_area_frame="map")
    arena.run_for(0.5)
    goal = arena.join()
    arena.until(lambda: "map" in goal.waits_for)
    ros.send_transform("map", "odom", Pose(-2.3, 0.0, 0.0))
    assert goal.result.code == ResultCode.PLANNED
    assert 5.3 < goal.result.pose.pose.position.x <= 6.05
