"""The task, the controller and the collision monitor in closed loop."""

import math
from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.nav2_supervisor import Nav2Supervisor
from socialscene_core.approach.people_predictor import PeoplePredictor
from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.staleness import NO_MESSAGE, why_stale
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, Phase, Plan, ResultCode
from socialscene_core.common.geometry import Pose, length, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.simulation.robot import SimulatedRobot
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner
from support.scenes import people_of, ring
from support.visits import START, TRIO, Visit, grouped, standing, world_of

SETTINGS = ApproachSettings()
EMPTY = world_of(grouped(people_of([])))


def assert_polite(visit, member_ids):
    assert visit.plan.code == ResultCode.JOINED
    assert visit.metrics(member_ids).violations() == {}


def test_the_base_follows_an_arc_and_stops_when_commands_do():
    robot = SimulatedRobot(Pose(0.0, 0.0, 0.0))
    robot.speed = 0.5
    robot.turn_rate = 1.0
    for _ in range(10):
        robot.command(0.5, 1.0)
        robot.advance(math.pi / 10)
    assert robot.pose[:2] == pytest.approx((0.0, 1.0), abs=1e-3)
    robot.advance(1.0)
    assert (robot.speed, robot.turn_rate) == (0, 0)


def test_it_avoids_another_group_and_a_table_within_its_limits():
    rows = ring("abc", (9.5, 5.0))
    rows += [("d", 5.5, 5.9, -math.pi / 2), ("e", 5.5, 4.1, math.pi / 2)]
    room = Room(12.0, 10.0, np.array([[7.3, 6.8, 0.4], [7.3, 3.2, 0.4]]))
    visit = Visit(standing(rows, "abc", "de"), Pose(1.0, 5.0, 3.0), room)
    assert_polite(visit, "abc")
    assert room.clearance(visit.poses[:, :2]).min() > 0.28
    assert 0.5 < visit.speeds.max() <= SETTINGS.max_speed + 1e-9
    assert np.diff(visit.speeds).max() <= 0.1 * SETTINGS.acceleration + 1e-3
    assert np.abs(wrap(np.diff(visit.poses[:, 2]))).max() <= 0.1 * SETTINGS.max_turn_rate + 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_the_goal_pose_is_stable_among_swaying_people(seed):
    rng = np.random.default_rng(seed)

    def swaying(t, robot):
        rows = ring("abcd", (7.0, 5.0))
        return [(i, *(pose + rng.normal(0, (0.02, 0.02, 0.15)))) for i, *pose in rows], "abcd"

    visit = Visit(swaying)
    goal_xy = np.array([step.plan.goal_pose[:2] for step in visit.steps])
    assert visit.plan.code == ResultCode.JOINED
    assert length(goal_xy - goal_xy[0]).max() < 0.4


def test_it_follows_its_group_through_new_ids_and_members():
    def changing(t, robot):
        ids = "abc" if t < 1.5 else "xbc" if t < 3 else "xyc" if t < 5 else "xycz"
        return ring(ids, (7.0, 5.0)), ids

    assert_polite(Visit(changing, Pose(1.0, 5.0, 0.0)), "xycz")


def test_it_stays_with_the_group_when_the_person_walks_off():
    def leaving(t, robot):
        a, *rest = ring("abcd", (7.0, 5.0))
        return [("a", min(a[1] + 0.8 * t, 11.5), 5.0, 0.0), *rest], "abcd" if t < 1 else "bcd"

    assert_polite(Visit(leaving), "bcd")


def test_members_who_turn_to_the_robot_stay_members():
    """They step back and face the robot, and the detector no longer sees a group."""

    def greeting(t, robot):
        if robot.x < 5.2:
            return TRIO, "abc"
        rows = ring("abc", (7.1, 5.0), 0.8)
        return ([(i, x, y, math.atan2(robot.y - y, robot.x - x)) for i, x, y, _ in rows],)

    assert_polite(Visit(greeting), "abc")


def test_each_way_to_fail_has_its_code():
    def backs_turned(t, robot):
        return (TRIO, "abc") if t < 0.5 else ([(*row[:3], row[3] + math.pi) for row in TRIO],)

    def walking(t, robot):
        return [(i, x, y + 0.8 * t, math.pi / 2) for i, x, y, _ in TRIO], "abc"

    far = Pose(0.6, 0.6, 0.0)
    trio = standing(TRIO, "abc")
    niche = Room(12.0, 10.0, boxes=np.array([[6, 0, 12, 4.6], [6, 5.4, 12, 10], [7.6, 4, 8, 6]]))
    divided = Room(12.0, 10.0, boxes=np.array([[4.5, 0.0, 4.7, 10.0]]))
    visits = {
        ResultCode.NO_SUCH_GROUP: Visit(trio, group_id=9),
        ResultCode.DISPERSED: Visit(backs_turned, far),
        ResultCode.WALKING: Visit(walking),
        ResultCode.NO_ROOM: Visit(standing([("a", 6.4, 5.0, 0.0)]), room=niche),
        ResultCode.BLOCKED: Visit(trio, room=divided),
        ResultCode.TIMED_OUT: Visit(trio, person_id="a", timeout=1.0),
    }
    assert [visit.plan.code for visit in visits.values()] == list(visits)
    assert all(visit.plan.message and visit.speeds[-1] < 0.05 for visit in visits.values())


@pytest.mark.parametrize("change", [{"t": 50.0}, {"groups": grouped(people_of(TRIO, 100, "map"))}])
def test_a_jump_in_time_or_another_frame_ends_the_goal(change):
    task = JoinTask(JoinRequest(person_id="a"), SETTINGS)
    world = world_of(grouped(people_of(TRIO, 100.0), "abc"))
    assert task.update(world).moving
    assert task.update(replace(world, **change)).code == ResultCode.STALE_INPUT


def test_it_gives_way_to_a_walker():
    def crossing(t, robot):
        return [*TRIO, ("w", 3.6, min(0.5 + 1.2 * t, 9.5), math.pi / 2)], "abc"

    visit = Visit(crossing, Pose(1.5, 5.0, 0.0))
    assert_polite(visit, "abc")
    assert visit.metrics("abc").closest > 0.45


@pytest.mark.parametrize("radius", [0.85, 1.0, 1.3])
def test_it_escapes_from_a_group_that_formed_around_it(radius):
    visit = Visit(standing([*TRIO, *ring("wxyz", START[:2], radius)], "abc", "wxyz"))
    assert visit.plan.code == ResultCode.JOINED
    assert visit.metrics("abc").closest > 0.27
    assert not visit.steps[-1].plan.escaping


def test_it_moves_away_from_someone_too_close_and_does_not_pass_closely():
    visit = Visit(standing([*TRIO, ("d", 4.05, 5.0, math.pi)], "abc"))
    assert visit.plan.code == ResultCode.JOINED
    assert visit.metrics("abc").closest_driven_at >= 0.45


@pytest.mark.parametrize("start", [Pose(2.0, 5.0, 0.0), Pose(0.27, 0.27, -2.3)])
def test_it_finds_a_narrow_door_even_from_a_corner(start):
    room = Room(12.0, 10.0, boxes=np.array([[4.5, 0, 4.65, 3.03], [4.5, 3.78, 4.65, 10]]))
    visit = Visit(standing(TRIO, "abc"), start, room, Scanner(beams=360))
    assert_polite(visit, "abc")
    assert room.clearance(visit.poses[:, :2]).min() > 0.26


def test_a_180_degree_laser_is_enough_but_a_narrow_one_is_not():
    trio = standing(TRIO, "abc")
    turned_away = START._replace(yaw=3.0)
    assert_polite(Visit(trio, turned_away, scanner=Scanner(math.pi, 180, dropout=0.05)), "abc")
    narrow = Visit(trio, scanner=Scanner(0.5, 60))
    assert (narrow.plan.code, narrow.speeds.max()) == (ResultCode.BLOCKED, 0)
    assert "does not cover" in narrow.plan.message


@pytest.mark.parametrize(
    ("beam_range", "free"),
    [
        (math.inf, True),
        (3.0, True),
        (0.27, False),
        (0.1, False),
        (0.0, False),
        (-math.inf, False),
        (math.nan, False),
    ],
)
def test_what_the_beams_ahead_allow(beam_range, free):
    scan = EMPTY.laser.scan
    scan = replace(scan, ranges=np.where(np.abs(scan.angles) < 0.4, beam_range, scan.ranges))
    monitor = CollisionMonitor(replace(EMPTY, laser=replace(EMPTY.laser, scan=scan)), SETTINGS)
    assert monitor.safe_speed(0.0) > 0.6 if free else monitor.safe_speed(0.0) == 0
    assert monitor.safe_speed(math.pi) > 0.6


def test_an_upside_down_laser_puts_obstacles_on_the_correct_side():
    scan = EMPTY.laser.scan
    scan = replace(scan, ranges=np.where(np.abs(scan.angles - math.pi / 2) < 0.1, 0.5, np.inf))
    flipped = Transform.of_pose(START) @ Transform(rotation=(1.0, 0.0, 0.0, 0.0))
    monitor = CollisionMonitor(replace(EMPTY, laser=PosedScan(scan, flipped)), SETTINGS)
    assert monitor.free_distance(np.array([-math.pi / 2, math.pi / 2])) == pytest.approx(
        [0.22, 2.0]
    )


def test_with_no_scan_no_speed_is_safe():
    assert CollisionMonitor(replace(EMPTY, laser=None), SETTINGS).safe_speed(0.0) == 0


def test_the_supervisor_stops_nav2_when_it_drives_at_someone():
    supervisor = Nav2Supervisor(SETTINGS)
    plan = Plan(Phase.DRIVING)

    def permission(t, x, rows=(("a", 7.0, 5.0, 0.0),)):
        return supervisor.update(world_of(grouped(people_of(rows, t)), Pose(x, 5.0, 0.0)), plan)

    assert permission(0.0, 3.0) == (True, None)
    assert permission(6.0, 6.0) == (True, 0.28)
    assert permission(7.0, 6.27) == permission(9.0, 6.27) == (False, 0.28)
    assert permission(10.0, 6.27, rows=()) == (True, None)


def test_input_is_stale_by_stamp_by_arrival_and_when_it_repeats():
    last = NO_MESSAGE.updated(100.0, 7.0)
    assert why_stale("scan", last, 100.2, 7.2, 0.5) is None
    assert why_stale("scan", NO_MESSAGE, 100.2, 7.2, 0.5) == "no message has arrived on scan"
    assert "behind" in why_stale("scan", last, 101.0, 7.2, 0.5)
    assert "ahead" in why_stale("scan", last, 99.0, 7.2, 0.5)
    assert "no new message" in why_stale("scan", last.updated(100.0, 8.0), 100.0, 8.0, 0.5)


def test_a_lost_person_is_kept_until_replaced_or_too_old():
    predictor = PeoplePredictor()
    a, b, c = TRIO
    predictor.update(people_of(TRIO, 0.0))
    people, lost_ids = predictor.update(people_of([c], 1.0))
    assert people.ids == ("c", "a", "b")
    assert lost_ids == {"a", "b"}
    assert people.unseen_for.tolist() == [0.0, 1.0, 1.0]
    assert people.xy[1] == pytest.approx(a[1:3])
    assert predictor.update(people_of([c, ("x", *b[1:])], 2.0)).people.ids == ("c", "x", "a")
    assert predictor.update(people_of([c], 4.5)).people.ids == ("c", "x")
    assert predictor.update(people_of([a], 0.0)).people.ids == ("a",)
