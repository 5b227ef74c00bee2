"""Whom the robot chooses, the area that it stays within, and its manners with people nearby."""

import math
from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.collision_monitor import CollisionMonitor
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import ResultCode
from socialscene_core.common.area import depth_in_area
from socialscene_core.common.geometry import Pose, segment_distance, wrap
from socialscene_core.common.polygons import polygon_corners
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.simulation.sensors.laser import Scanner
from support.scenes import people_of, ring
from support.visits import START, TRIO, Visit, grouped, plan_for, standing, world_of

PAIR = ring("de", (3.0, 2.0), 0.5)
ONLOOKER = ("o", 5.2, 5.0, 0.0)
LONER = ("z", 3.0, 8.5, 0.0)
PARTY = world_of(grouped(people_of([*TRIO, *PAIR, ONLOOKER, LONER]), "abc", "de", associates="o"))


@pytest.mark.parametrize(
    ("fields", "group_id", "members"),
    [
        ({"any_person": True}, 0, "o"),
        ({"any_person": True, "exclude": {"o", "unknown"}}, 0, "z"),
        ({"any_person": True, "exclude": {"o", "z"}}, 0, ""),
        ({"exclude": set()}, 2, "de"),
        ({"exclude": {"e", "o"}}, 1, "abc"),
        ({"exclude": {"e", "a"}}, 0, ""),
        ({"person_id": "e", "exclude": {"e"}}, 2, "de"),
    ],
)
def test_whom_a_request_chooses(fields, group_id, members):
    plan = plan_for(PARTY, **fields)
    assert (plan.group_id, plan.members) == (group_id, tuple(members))
    assert plan.code == (ResultCode.PLANNED if members else ResultCode.NO_SUCH_GROUP)


def test_an_onlooker_is_not_cut_off_from_their_group():
    goal_xy = np.array(plan_for(PARTY, any_person=True).goal_pose[:2])
    assert segment_distance(goal_xy, np.array(ONLOOKER[1:3]), np.array([7.0, 5.0])) >= 0.5


def test_an_area_is_checked_like_a_play_area():
    with pytest.raises(InputError, match="drive_area must be"):
        ApproachSettings(drive_area=(0, 0, 5, 0))


def test_it_goes_round_a_corner_of_its_area():
    u_shape = (2, 0.5, 9, 0.5, 9, 7, 5.2, 7, 5.2, 2.5, 4.5, 2.5, 4.5, 7, 2, 7)
    visit = Visit(standing(TRIO, "abc"), area=u_shape)
    assert visit.plan.code == ResultCode.JOINED
    assert depth_in_area(visit.poses[:, :2], polygon_corners(u_shape)).min() >= 0.25


def test_it_chooses_only_people_whom_it_can_meet_from_its_area():
    script = standing([*TRIO, *PAIR], "abc", "de")
    area = (2.5, 4.2, 9, 9)
    assert Visit(script, area=area, group_id=0).plan.members == ("a", "b", "c")
    refused = Visit(script, area=area, person_id="d")
    assert (refused.plan.code, refused.speeds.max()) == (ResultCode.NO_ROOM, 0)


def test_a_robot_outside_its_area_drives_back_in():
    visit = Visit(standing(TRIO, "abc"), area=(4.5, 2, 10, 8))
    assert visit.plan.code == ResultCode.JOINED
    assert visit.poses[:, 0].min() >= START.x - 0.01


def test_the_collision_monitor_stops_at_the_edge_of_an_area_in_another_frame():
    world = world_of(grouped(people_of([])))
    world = replace(world, world_from_area=Transform.of_pose(Pose(START.x, START.y, math.pi)))
    monitor = CollisionMonitor(world, ApproachSettings(drive_area=(-0.5, -3, 1.25, 3)))
    assert monitor.free_distance(np.array([0, math.pi])) == pytest.approx([0.25, 1.0], abs=0.021)
    assert "drive_area" in monitor.why_blocked(0.0)


@pytest.mark.parametrize("start", [START, Pose(0.4, 5.0, 0.0)])
@pytest.mark.parametrize("distance", [0.6, 0.9, 1.3])
@pytest.mark.parametrize("bearings", [[0], [50], [-30, 30], [-50, 0, 50], [-80, 80]])
def test_it_has_joined_people_who_came_to_it(bearings, distance, start):
    rows = [
        (name, start.x + distance * math.cos(b), start.y + distance * math.sin(b), b + math.pi)
        for name, b in zip("abc", np.radians(bearings), strict=False)
    ]
    ids = "abc"[: len(rows)]
    visit = Visit(standing(rows, *[ids][: len(rows) - 1]), start)
    assert (visit.plan.code, visit.speeds.max()) == (ResultCode.JOINED, 0)
    assert visit.turned < abs(np.mean(bearings)) + 15


def test_it_has_not_joined_someone_whose_back_is_to_it():
    plan = plan_for(world_of(grouped(people_of([("a", 4.5, 5.0, 0.0)]))))
    assert plan.goal_pose.x > 5.0


def without_facings(t, observation):
    people = observation.groups.people
    unknown = np.full(len(people), np.nan)
    people = replace(people, yaw=unknown, yaw_stddev=np.full(len(people), np.inf))
    return observation._replace(groups=replace(observation.groups, people=people))


def flipped_and_doubtful(t, observation):
    people = observation.groups.people
    people = replace(people, yaw=people.yaw + math.pi, yaw_stddev=np.full(len(people), 0.87))
    return observation._replace(groups=replace(observation.groups, people=people))


@pytest.mark.parametrize("fault", [without_facings, flipped_and_doubtful])
@pytest.mark.parametrize("yaw", [0.0, 0.7, math.pi / 2, math.pi])
def test_someone_whose_front_is_in_doubt_is_met_from_the_side(yaw, fault):
    visit = Visit(standing([("a", 7.0, 5.0, yaw)]), scanner=Scanner(), fault=fault)
    x, y, _ = visit.poses[-1]
    assert visit.plan.code == ResultCode.JOINED
    assert 45 < abs(math.degrees(wrap(math.atan2(y - 5, x - 7) - yaw))) < 135


def test_it_does_not_circle_someone_who_turns_to_it():
    def turning(t, robot):
        is_near = math.dist(robot[:2], (7.0, 5.0)) < 2.0
        return ([("a", 7.0, 5.0, math.atan2(robot.y - 5, robot.x - 7) if is_near else 0.0)],)

    visit = Visit(turning, scanner=Scanner(), fault=without_facings)
    assert visit.plan.code == ResultCode.JOINED
    assert visit.steps[-1].t < 25


@pytest.mark.parametrize(
    ("fields", "chosen"), [({"exclude": set()}, "abc"), ({"any_person": True}, "z")]
)
def test_things_that_only_might_be_people_are_not_chosen(fields, chosen):
    def party(confidence):
        people = replace(PARTY.people, confidence=np.array(confidence))
        return world_of(replace(PARTY.groups, people=people))

    near_ones_in_doubt = party([0.9, 0.9, 0.4, 0.9, 0.4, 0.4, 0.9])
    assert plan_for(near_ones_in_doubt, **fields).members == tuple(chosen)
    plan = plan_for(party([0.4] * 7), **fields)
    assert plan.code == ResultCode.NO_SUCH_GROUP
    assert "confidence below 0.5" in plan.message
