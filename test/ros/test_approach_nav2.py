"""`drive:=nav2`, against an action server with Nav2's interface."""

import signal
from pathlib import Path

import pytest

pytest.importorskip("socialscene.msg")
pytest.importorskip("nav2_msgs.action")

import yaml

from socialscene_core.approach.types import ResultCode
from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import map_message, read_map
from socialscene_ros.common.interfaces import make_message
from support.arena import FAR, NEAR, Arena, has_joined, with_ranges_ahead
from support.navigator import Navigator


def with_nav2(ros, start):
    arena = Arena(ros, start, drive="nav2")
    return arena, Navigator(arena)


def test_it_joins_through_nav2_and_limits_its_speed_near_people(ros):
    arena, navigator = with_nav2(ros, Pose(4.2, 5.0, 0.0))
    limits = ros.listen("nav2_msgs/msg/SpeedLimit", "speed_limit")
    assert arena.join().result.code == ResultCode.JOINED
    assert has_joined(arena.robot.pose)
    assert len(navigator.goals) == 1
    assert navigator.goals[0].header == header_message(make_message, 0.0, "odom")
    arena.until(lambda: limits and limits[-1].speed_limit == 0)
    assert {(limit.percentage, limit.speed_limit) for limit in limits[:-1]} == {(False, 0.28)}
    assert ros.node.count_publishers("/cmd_vel") == 0


def test_each_way_in_which_nav2_fails_is_named(ros):
    arena = Arena(ros, NEAR, drive="nav2")

    def failure():
        result = arena.join().result
        assert result.code == ResultCode.NAVIGATION_FAILED
        return result.message

    assert "is not available" in failure()
    navigator = Navigator(arena)
    navigator.rejects = True
    assert "rejected" in failure()
    navigator.rejects = False
    navigator.failure = "no valid path"
    assert "aborted" in failure()
    navigator.failure = ""
    navigator.stop_distance = 0.6
    assert "not at the goal pose" in failure()


def test_every_stop_cancels_nav2s_goal(ros):
    arena, navigator = with_nav2(ros, FAR)

    def is_canceled_by(cause):
        arena.until(lambda: navigator.busy)
        cause()
        arena.until(lambda: not navigator.busy)
        return navigator.outcomes[-1] == "canceled"

    goal = arena.join()
    for name in ("people", "tf", "scan"):
        assert is_canceled_by(lambda name=name: arena.silent.add(name))
        arena.silent.clear()
    assert is_canceled_by(lambda: setattr(arena, "alter_scan", with_ranges_ahead(0.29)))
    arena.run_for(3.0)
    assert not navigator.busy
    arena.alter_scan = lambda scan: scan
    assert is_canceled_by(goal.handle.cancel_goal_async)
    assert goal.result.code == ResultCode.CANCELED
    arena.join()
    assert is_canceled_by(lambda: arena.process.popen.send_signal(signal.SIGTERM))
    arena.until(lambda: arena.process.popen.poll() == 0)


def test_the_mask_lies_on_the_map_and_clears_when_people_leave(ros):
    arena, _ = with_nav2(ros, FAR)
    config = yaml.safe_load((Path(__file__).parents[2] / "config" / "nav2.yaml").read_text())
    [topic] = {
        config[name][name]["ros__parameters"]["social_filter"]["filter_info_topic"]
        for name in ("global_costmap", "local_costmap")
    }
    infos = ros.listen("nav2_msgs/msg/CostmapFilterInfo", topic, latched=True)
    [info] = arena.until(lambda: infos)
    assert (info.type, info.base, info.multiplier) == (0, 0.0, 1.0)
    masks = ros.listen("nav_msgs/msg/OccupancyGrid", info.filter_mask_topic, latched=True)
    grid = arena.laser.room.grid("map")
    ros.send_transform("map", "odom", Pose(1.0, 0.0, 0.0))
    maps = ros.publisher("nav_msgs/msg/OccupancyGrid", "map", latched=True)
    maps.publish(map_message(make_message, header_message(make_message, 0.0, "map"), grid))

    arena.until(lambda: masks and masks[-1].header.frame_id == "map")
    mask = read_map(masks[-1])
    assert (mask.origin, mask.cells.shape) == (grid.origin, grid.cells.shape)
    assert mask.cells[104, 164] == mask.cells.max() == 90
    for leave in (lambda: arena.silent.add("people"), arena.rows.clear):
        leave()
        arena.until(lambda: max(masks[-1].data) == -1)
        arena.silent.clear()
        arena.until(lambda: not arena.rows or max(masks[-1].data) > 0)
