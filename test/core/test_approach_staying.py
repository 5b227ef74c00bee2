"""Staying with people and leaving them, in closed loop."""

import math
from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.motion_watchdog import ScanWatchdog
from socialscene_core.approach.types import Phase, ResultCode
from socialscene_core.common.geometry import Pose, hull_distance, length
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run, failed_criteria
from socialscene_core.evaluation.staying import evaluate_stay, is_out, passed_behind
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner
from support.scenes import people_of, ring
from support.visits import HALL, TRIO, Visit, grouped, standing, world_of

IN_PLACE = Pose(6.0, 5.0, 0.0)  # In a gap of the trio.


def stay(script, seconds, start=IN_PLACE, **options):
    """Everyone vanishes after that time. Also returns the run until then."""
    until_then = lambda t, robot: script(t, robot) if t < seconds else ([],)  # noqa: E731
    visit = Visit(until_then, start, person_id="a", stay=True, **options)
    return visit, visit.run[: round(10 * seconds)]


def shifted(rows, dx, dy):
    return [(name, x + dx, y + dy, yaw) for name, x, y, yaw in rows]


def test_the_measures_of_a_stay_and_a_leave():
    def run(*poses, groups=("abc",)):
        return [GroundTruth(p, people_of(TRIO, t), groups) for t, p in enumerate(poses)]

    turned = IN_PLACE._replace(yaw=0.5)
    metrics = evaluate_stay(run(IN_PLACE, IN_PLACE, turned, turned))
    assert metrics.missed == [(), ("aimed",), ("aimed",)]
    assert metrics.moving == [False, True, False]
    assert evaluate_stay(run(IN_PLACE, IN_PLACE) + run(IN_PLACE, groups=())).missed == [()]
    assert is_out(run(IN_PLACE, Pose(5.0, 5.0, 0.0)))
    assert not is_out(run(IN_PLACE, Pose(5.5, 5.0, 0.0)))
    assert passed_behind(run(Pose(8.4, 3.0, 0.0), Pose(8.4, 5.0, 0.0)))
    assert not passed_behind(run(Pose(9.0, 3.0, 0.0), Pose(9.0, 5.0, 0.0)))


def test_it_stands_still_among_swaying_people_until_they_leave():
    rng = np.random.default_rng(0)

    def swaying(t, robot):
        return [(i, *(pose + rng.normal(0, (0.02, 0.02, 0.15)))) for i, *pose in TRIO], "abc"

    visit, run = stay(swaying, 30.0, timeout=5.0)
    arrival = [step.plan.staying for step in visit.steps].index(True)
    metrics = evaluate_stay(run[arrival + 5 :])
    assert not any(metrics.moving)
    assert set(metrics.missed) == {()}
    assert visit.steps[len(run) - 1].plan.phase == Phase.STAYING
    assert 30 < visit.steps[-1].t < 36
    assert (visit.plan.code, visit.plan.members) == (ResultCode.JOINED, ("a", "b", "c"))


def test_people_who_leave_before_it_arrives_are_dispersed():
    visit, _ = stay(standing(TRIO, "abc"), 1.0, Pose(1.0, 5.0, 0.0))
    assert visit.plan.code == ResultCode.DISPERSED


@pytest.mark.parametrize("course", [(1, 0), (0, 1), (-0.5, 0)])
def test_it_keeps_its_place_as_the_group_drifts(course):
    def drifting(t, robot):
        return shifted(TRIO, *(0.08 * min(t, 20) * np.array(course))), "abc"

    visit, run = stay(drifting, 35.0)
    assert visit.plan.code == ResultCode.JOINED
    assert failed_criteria(run[-1], "abc") == ()
    assert not any(evaluate_stay(run[-20:]).moving)
    assert evaluate_run(run, "abc").closest_driven_at > 0.4


@pytest.mark.parametrize("labelled", ["abc", "abcd"])
def test_it_makes_room_for_a_newcomer_behind_it(labelled):
    def newcomer(t, robot):
        x = min(2.0 + t, 5.1)
        return [*TRIO, ("d", x, 5.0, 0.0)], labelled if t > 3 else "abc"

    visit, run = stay(newcomer, 30.0)
    assert abs(run[-1].robot.y - 5.0) > 0.45
    assert failed_criteria(run[-1], labelled) == ()
    assert hull_distance(visit.poses[:, :2], people_of(TRIO).xy).min() > 0.25


def test_a_passer_by_does_not_move_it():
    def passing(t, robot):
        return [*TRIO, ("w", 5.3, min(1.0 + t, 9.5), math.pi / 2)], "abc"

    visit, _ = stay(passing, 10.0)
    assert (visit.speeds.max(), visit.turned) == pytest.approx((0, 0), abs=1e-6)


def test_it_does_not_follow_people_who_walk_off():
    def walking(t, robot):
        return shifted(TRIO, np.clip(t - 2, 0, 4), 0), "abc"

    visit = Visit(walking, IN_PLACE, person_id="a", stay=True)
    assert (visit.plan.code, visit.speeds.max()) == (ResultCode.JOINED, 0)


def test_it_stays_with_the_one_who_is_left_until_they_turn_away():
    def parting(t, robot):
        b = TRIO[1]
        if t < 2:
            return TRIO, "abc"
        facing = math.atan2(robot.y - b[2], robot.x - b[1]) + math.pi * (t > 15)
        return ([(*b[:3], facing)],)

    visit = Visit(parting, IN_PLACE, person_id="a", stay=True)
    assert visit.steps[145].plan.members == ("b",)
    assert failed_criteria(visit.run[145], "b") == ()
    assert (visit.plan.code, visit.speeds.max()) == (ResultCode.JOINED, 0)
    assert 15 < visit.steps[-1].t < 23


def test_it_stays_with_an_onlooker_and_not_with_their_group():
    def as_associate(t, observation):
        groups = grouped(observation.groups.people, "abc", associates="o")
        return observation._replace(groups=groups)

    def script(t, robot):
        return ([*TRIO, ("o", 5.2, 5.0, 0.0)] if t < 10 else TRIO), "abc"

    visit = Visit(script, Pose(5.4, 4.0, 1.8), fault=as_associate, any_person=True, stay=True)
    assert (visit.steps[95].plan.phase, visit.steps[95].plan.members) == (Phase.STAYING, ("o",))
    assert visit.plan.code == ResultCode.JOINED


def test_a_jump_of_odometry_ends_a_stay():
    def jump(t, observation):
        return observation._replace(odometry=Pose(3.0, 2.0, 1.0)) if t > 3 else observation

    visit, _ = stay(standing(TRIO, "abc"), 10.0, fault=jump)
    assert visit.plan.staying
    assert (visit.plan.code, visit.speeds.max()) == (ResultCode.STALE_INPUT, 0)


def test_a_crowd_that_changed_during_a_stay_is_no_frozen_odometry():
    watchdog = ScanWatchdog()
    open_floor = Room(100.0, 100.0)
    for t in np.arange(0, 22, 0.1):
        rows = [("a", 51.0 if t < 10 else 51.5, 50.0, math.pi)]
        world = world_of(grouped(people_of(rows, t)), Pose(50.0, 50.0, 0.0), open_floor)
        watchdog.update(replace(world, t=t), 0.6 * (t > 20))
    assert watchdog.at_rest_for(22.0) == 22.0


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("scanner", [Scanner(beams=180), Scanner(math.pi, 180)])
def test_it_leaves_forwards_and_round_the_group(count, scanner):
    ids = "abcde"[:count]
    rows = ring("_" + ids, (7.0, 5.0), 0.5 + 0.1 * count)
    start = Pose(*rows.pop(0)[1:])
    visit = Visit(standing(rows, *[ids][: count - 1]), start, scanner=scanner, leave=True)
    metrics = visit.metrics(ids)
    assert visit.plan.code == ResultCode.LEFT
    assert visit.steps[-1].t < 12
    assert length(people_of(rows).xy - visit.poses[-1, :2]).min() > 1.7
    assert not (metrics.crossed)
    assert not (passed_behind(visit.run))
    assert metrics.fastest_near < 0.3
    steps = np.diff(visit.poses[:, :2], axis=0)
    forward = np.column_stack([np.cos(visit.poses[1:, 2]), np.sin(visit.poses[1:, 2])])
    assert (steps * forward).sum(axis=1).min() >= 0


def test_with_a_wall_at_its_back_it_passes_nobody_closely():
    rows = shifted(TRIO, -5.0, 0)
    visit = Visit(standing(rows, "abc"), Pose(1.0, 5.0, 0.0), leave=True)
    assert visit.plan.code == ResultCode.LEFT
    assert hull_distance(visit.poses[:, :2], people_of(rows).xy).min() > 0.25
    assert not passed_behind(visit.run)


def test_in_a_dead_end_it_waits_and_does_not_cross_the_conversation():
    pair = [("a", 1.4, 2.15, -2.0), ("b", 1.4, 0.45, 2.0)]
    visit = Visit(standing(pair, "ab"), Pose(0.6, 1.3, 0.0), Room(8.0, 2.6), leave=True)
    assert visit.plan.code == ResultCode.BLOCKED
    assert visit.speeds.max(initial=0) == 0


def test_with_nobody_near_it_has_left_without_moving():
    def far_or_walking(t, robot):
        return [*TRIO, ("w", 4.0, 5.0 + t, math.pi / 2)], "abc"

    def with_velocity(t, observation):
        people = observation.groups.people
        people.velocity[-1] = (0.0, 1.0)
        return observation

    visit = Visit(far_or_walking, Pose(3.0, 5.0, 0.0), fault=with_velocity, leave=True)
    assert (visit.plan.code, visit.speeds.max(), visit.turned) == (ResultCode.LEFT, 0, 0)


def test_it_does_not_flee_from_someone_who_follows_it():
    def following(t, robot):
        return ([("a", robot.x + 1.0, robot.y, math.pi)],)

    visit = Visit(following, IN_PLACE, leave=True)
    assert visit.plan.code == ResultCode.LEFT
    assert math.dist(visit.poses[-1, :2], IN_PLACE[:2]) < 2.0


def test_each_way_not_to_leave_has_its_code():
    def frozen(t, observation):
        return observation._replace(odometry=IN_PLACE)

    trio = standing(TRIO, "abc")
    walls = np.array([[5.3, 4.3, 5.5, 5.7], [5.3, 4.2, 6.5, 4.4], [5.3, 5.6, 6.5, 5.8]])
    boxed_in = Room(HALL.width, HALL.depth, boxes=np.vstack([walls, [6.4, 4.2, 6.5, 5.8]]))
    visits = [
        (ResultCode.NO_ROOM, Visit(trio, IN_PLACE, area=(5.5, 4, 8, 6), leave=True)),
        (ResultCode.BLOCKED, Visit(trio, IN_PLACE, boxed_in, leave=True)),
        (ResultCode.BLOCKED, Visit(trio, IN_PLACE, fault=frozen, leave=True)),
        (ResultCode.TIMED_OUT, Visit(trio, IN_PLACE, leave=True, timeout=1.0)),
        (ResultCode.NAVIGATION_FAILED, Visit(trio, IN_PLACE, leave=True, plan_only=True)),
    ]
    assert [visit.plan.code for _, visit in visits] == [code for code, _ in visits]
    assert all(visit.speeds.max(initial=0) == 0 for _, visit in visits)
