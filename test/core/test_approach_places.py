"""The measures, the choice of place and the path, from one situation."""

import math
from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.join_criteria import join_criteria
from socialscene_core.approach.keepout_mask import KeepoutMask
from socialscene_core.approach.shapes import Grid
from socialscene_core.approach.social_layer import SocialLayer
from socialscene_core.approach.target_selection import pointed_at
from socialscene_core.approach.types import JoinError, JoinRequest, ResultCode
from socialscene_core.approach.world_state import MapLayer, WorldState
from socialscene_core.common.geometry import Pose, hull_distance, length, segment_distance
from socialscene_core.common.model_io import load_model
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.learning.shipped import membership
from socialscene_core.scene import People
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import Room
from support.scenes import people_of, ring
from support.visits import HALL, START, TRIO, grouped, plan_for, situation_of


def missed(pose, rows, hosts):
    return evaluate_run([GroundTruth(pose, people_of(rows), [])], hosts).missed


def test_margins_agree_with_a_hand_calculation():
    xy, yaw = np.array([[0.0, 0.0], [2.0, 0.0]]), np.array([0.0, math.pi])
    found = join_criteria(
        np.array([[1.0, 1.0], [-1.0, 0.0]]), np.array([-math.pi / 2, 0.5]), xy, yaw
    )
    assert found.near == pytest.approx([1.5 - math.sqrt(2), 0.5])
    assert np.degrees(found.seen) == pytest.approx([50, 95])
    assert np.degrees(found.not_behind) == pytest.approx([90, -45])
    assert found.unobstructed == pytest.approx([0.7, -0.3])
    assert found.aimed == pytest.approx(math.radians(20) - np.array([0, 0.5]))


@pytest.mark.parametrize(("x", "crossed"), [(0.6, True), (-0.2, False), (2.4, False)])
def test_the_judge_measures_a_run(x, crossed):
    pair = [("a", 0.0, 0.0, 0.0), ("b", 2.0, 0.0, math.pi)]
    run = [
        GroundTruth(Pose(x, y, 0), people_of(pair, t), ["ab"])
        for t, y in enumerate([-2, -0.4, 0.3])
    ]
    verdict = evaluate_run(run, "ab")
    nearest = min(abs(x), abs(x - 2))
    assert verdict.crossed == crossed
    assert verdict.closest == pytest.approx(math.hypot(nearest, 0.3) - 0.25)
    assert verdict.closest_driven_at == pytest.approx(math.hypot(nearest, 0.4) - 0.25)
    assert verdict.fastest_near == pytest.approx(1.6)


@pytest.mark.parametrize(("count", "radius"), [(2, 0.5), (3, 0.65), (4, 0.7), (6, 0.85), (9, 1.3)])
def test_the_place_in_a_ring_meets_every_measure(count, radius):
    ids = "abcdefghi"[:count]
    rows = ring(ids, (7.0, 5.0), radius)
    plan = plan_for(situation_of(grouped(people_of(rows), ids)))
    assert missed(plan.place, rows, ids) == ()
    assert plan.merit > 0.5


def test_it_takes_the_opening_of_a_horseshoe_on_the_far_side():
    rows = ring("_abcde", (7.0, 5.0), 0.75)[1:]
    plan = plan_for(situation_of(grouped(people_of(rows), "abcde")))
    assert plan.place.x > 7.5
    assert hull_distance(plan.path, people_of(rows).xy).min() > 0.2


@pytest.mark.parametrize("yaw", [0.0, 2.0, math.pi])
def test_someone_alone_is_met_from_the_front(yaw):
    plan = plan_for(situation_of(grouped(people_of([("a", 7.0, 5.0, yaw)]))))
    for x, y in plan.path[-4:]:
        assert math.cos(math.atan2(y - 5, x - 7) - yaw) > 0.7


def test_unknown_facings_are_taken_to_be_inward():
    people = people_of([(i, x, y, math.nan) for i, x, y, _ in TRIO])
    assert missed(plan_for(situation_of(grouped(people, "abc"))).place, TRIO, "abc") == ()


def test_it_never_stands_between_a_group_and_its_poster():
    rows = [("a", 9.9, 4.2, 0.5), ("b", 9.5, 5.0, 0.0), ("c", 9.9, 5.8, -0.5)]
    plan = plan_for(situation_of(grouped(people_of(rows), "abc"), Pose(11.0, 1.0, 0.0)))
    assert plan.code == ResultCode.PLANNED
    for viewer in people_of(rows).xy:
        assert segment_distance(plan.path, viewer, np.array([12.0, 5.0])).min() > 0.25


def test_it_leaves_the_gap_to_an_associate_who_waits_for_it():
    free = plan_for(situation_of(grouped(people_of(TRIO), "abc"))).place
    waiting = ("d", 7 + 2 * (free.x - 7), 5 + 2 * (free.y - 5), free.yaw)
    groups = grouped(people_of([*TRIO, waiting]), "abc", associates="d")
    assert math.dist(plan_for(situation_of(groups)).place[:2], free[:2]) > 1


def test_the_place_suits_a_group_that_was_merged_with_its_neighbours():
    rows = [*ring("ab", (7.0, 5.0), 0.45), *ring("cd", (7.0, 6.3), 0.45)]
    groups = replace(grouped(people_of(rows), "abcd"), confidence=np.array([0.4]))
    assert missed(plan_for(situation_of(groups, Pose(7.0, 9.0, 0.0))).place, rows, "ab") == ()


def test_any_group_is_the_nearest_that_has_room():
    groups = grouped(people_of([*TRIO, *ring("de", (3.0, 2.0), 0.5)]), "abc", "de")
    assert plan_for(situation_of(groups), group_id=0).place.y < 3.5
    walled = Room(12.0, 10.0, boxes=np.array([[0.0, 0.0, 5.0, 4.0]])).grid()
    situation = replace(situation_of(groups), floor_plans=(MapLayer(walled, Transform()),))
    assert plan_for(situation, group_id=0).place.x > 5.5
    assert plan_for(situation, group_id=2).code == ResultCode.NO_ROOM


def test_a_far_door_in_a_turned_map_is_found():
    wall = HALL.grid()
    cells = np.zeros((400, 400), np.int8)
    cells[100, :] = 100
    cells[100, 330:348] = 0
    # Its rows run along the floor's y, so the wall is at x = 5 with a door at y = 12.
    turned = MapLayer(
        replace(wall, origin=Pose(0, 0, 0), cells=cells),
        Transform.of_pose(Pose(10, -5, math.pi / 2)),
    )
    plan = plan_for(WorldState(0.0, START, grouped(people_of(TRIO), "abc"), None, (turned,)))
    assert plan.path[np.abs(plan.path[:, 0] - 5).argmin(), 1] == pytest.approx(11.95, abs=0.2)


def test_personal_space_is_longer_in_front_and_when_walking():
    grid = Grid.around(np.zeros((1, 2)), 4.0)

    def cost(velocity, x):
        groups = grouped(People.of(0.0, "a", [0, 0], 0.0, velocity=velocity))
        return SocialLayer(grid, groups).cost[grid.cells(np.array([x, 0.0]))]

    assert cost((1, 0), 1.2) > cost((0, 0), 1.2) > cost((0, 0), -1.2) == cost((1, 0), -1.2)


@pytest.mark.parametrize("seed", range(6))
def test_paths_keep_clear_of_people_and_furniture(seed):
    scene = Mingling(seed, Room(14.0, 12.0, np.array([[4, 4, 0.4], [9, 7, 0.5]])))
    people, spots = scene.people, np.random.default_rng(seed).uniform(1, 3, (200, 2))
    start = Pose(*spots[length(spots[:, None] - people.xy).min(axis=1).argmax()], 0.0)
    groups, mapped = GroupFinder().update(people), MapLayer(scene.room.grid(), Transform())
    plan = plan_for(WorldState(0.0, start, groups, None, (mapped,)), group_id=0)
    assert plan.code == ResultCode.PLANNED
    assert length(plan.path[:, None] - people.xy).min() > 0.7
    assert scene.room.clearance(plan.path).min() > 0.25


def test_the_plan_moves_with_the_frame_and_ignores_the_order_of_people():
    rows, shift = [*TRIO, ("d", 5.0, 5.3, 1.0)], np.array([500_000.0, 5_800_000.0])
    here = plan_for(WorldState(0.0, START, grouped(people_of(rows), "abc")))
    moved = people_of([(i, *(shift + xy), yaw) for i, *xy, yaw in reversed(rows)])
    there = plan_for(WorldState(0.0, Pose(*(shift + START[:2]), 0.0), grouped(moved, "abc")))
    assert there.place[:2] - shift == pytest.approx(here.place[:2], abs=1e-3)


def test_odd_crowds_get_an_answer():
    def code(rows, *labelled, **request):
        return plan_for(WorldState(0.0, START, grouped(people_of(rows), *labelled)), **request).code

    packed = np.random.default_rng(0).uniform((5, 0, -3), (25, 20, 3), (2000, 3))
    assert code([]) == code([], group_id=0) == ResultCode.NO_SUCH_GROUP
    assert code([("a", 7, 5, 0), ("b", 7, 5, 3)], "ab") == ResultCode.PLANNED
    assert code([("a", *START)]) == ResultCode.BLOCKED
    assert code([*TRIO, ("d", 1e6, 0, 0)], "abc") == ResultCode.PLANNED
    assert code([("a", 1e6, 0, 0)]) == ResultCode.BLOCKED
    crowd = [("a", 15, 10, 0), *((str(i), *row) for i, row in enumerate(packed))]
    assert code(crowd) in (ResultCode.NO_ROOM, ResultCode.BLOCKED)


def test_a_point_means_the_nearest_group_or_person():
    groups = grouped(people_of([*TRIO, ("d", 2.0, 2.0, 0.0)]), "abc")
    assert pointed_at(groups, np.array([7.0, 5.0])) == JoinRequest(group_id=1)
    assert pointed_at(groups, np.array([8.0, 5.0])) == JoinRequest(group_id=1)
    assert pointed_at(groups, np.array([2.3, 2.0])) == JoinRequest(person_id="d")
    with pytest.raises(JoinError, match="nobody near"):
        pointed_at(groups, np.array([2.0, 8.0]))


@pytest.mark.parametrize("maps", [(), (MapLayer(HALL.grid(), Transform()),)])
def test_the_mask_is_graded_holds_still_and_never_traps(maps):
    keepout, around = KeepoutMask(), grouped(people_of(ring("abcde", START[:2])), "abcde")
    mask = keepout.update(WorldState(0.0, START, around, None, maps))
    assert set(np.unique(mask.cells)) == {-1, *range(10, 100, 10)}
    assert keepout.update(WorldState(1.0, Pose(9.0, 2.0, 0.0), around, None, maps)) is None
    cleared = keepout.update(WorldState(2.0, START, grouped(people_of([])), None, maps))
    assert (cleared.origin, cleared.cells.shape) == (mask.origin, mask.cells.shape)
    assert cleared.cells.max() == -1


def test_the_readings_can_be_fitted_again(tmp_path, monkeypatch):
    monkeypatch.setattr(membership, "_SCENES", 60)
    membership.rebuild(tmp_path / "membership.npz", 1)
    ties_cut = load_model(tmp_path / "membership.npz", "membership")["weights"][6]
    assert ties_cut < 0
