"""`approach_node` never moves the robot when it must not, and does move it when it should."""

import os
import pty
import signal
import sys
import time
from pathlib import Path

import pytest

pytest.importorskip("socialscene.msg")

from geometry_msgs.msg import Point, PointStamped

from socialscene.action import JoinGroup
from socialscene_core.approach.types import Phase, ResultCode
from socialscene_core.io.messages.common import header_message
from socialscene_ros.common.interfaces import make_message
from support.arena import FAR, TRIO, Arena
from support.scenes import ring


@pytest.fixture(autouse=True)
def _unsubscribe_first(ros):
    """A closing node waits up to 2 s for each subscriber to acknowledge its last stop."""
    yield
    for subscription in list(ros.node.subscriptions):
        ros.node.destroy_subscription(subscription)
    ros.executor.spin_once(timeout_sec=0)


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
    assert is_driven()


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


def assert_waits_and_says(arena, goal, cause):
    arena.run_for(2.0, or_until=lambda: cause in goal.waits_for)
    assert cause in goal.waits_for
    arena.until(lambda: is_diagnosed(arena.ros, f"waiting: {goal.waits_for}") and goal.waits_for)


def test_a_goal_says_at_once_which_input_it_waits_for(ros):
    arena, goal, _ = start_driving(ros, "cmd_vel")
    arena.late.add("scan")
    assert_waits_and_says(arena, goal, "scan")
    arena.late.clear()
    arena.until(lambda: goal.feedback[-1].phase == Phase.DRIVING)
    assert goal.feedback[-1].message == ""
