"""The join criteria, the goal pose and the path, each from one world state."""

import math
from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.join_criteria import join_criteria
from socialscene_core.approach.keepout_mask import KeepoutMask
from socialscene_core.approach.membership_hypotheses import FEATURES, all_hypotheses
from socialscene_core.approach.social_layer import SocialLayer
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.approach.target_selection import request_for_point
from socialscene_core.approach.types import JoinError, JoinRequest, ResultCode
from socialscene_core.approach.world_state import MapLayer, WorldState
from socialscene_core.common.geometry import Pose, hull_distance, length, segment_distance
from socialscene_core.common.grid import Grid
from socialscene_core.common.model_io import load_model
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.approach import GroundTruth, RunMetrics, Violation, evaluate_run
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.learning.shipped import membership
from socialscene_core.scene import People
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import Room
from support.scenes import people_of, ring
from support.visits import HALL, START, TRIO, grouped, plan_for, world_of


def missed(pose, rows, member_ids):
    return evaluate_run([GroundTruth(pose, people_of(rows), [])], member_ids).missed


def test_margins_agree_with_a_hand_calculation():
    xy = np.array([[0.0, 0.0], [2.0, 0.0]])
    yaw = np.array([0.0, math.pi])
    margins = join_criteria(
        np.array([[1.0, 1.0], [-1.0, 0.0]]), np.array([-math.pi / 2, 0.5]), xy, yaw
    )
    assert margins.near == pytest.approx([1.5 - math.sqrt(2), 0.5])
    assert np.degrees(margins.seen) == pytest.approx([50, 95])
    assert np.degrees(margins.not_behind) == pytest.approx([90, -45])
    assert margins.unobstructed == pytest.approx([0.7, -0.3])
    assert margins.aimed == pytest.approx(math.radians(20) - np.array([0, 0.5]))


@pytest.mark.parametrize(("x", "crossed"), [(0.6, True), (-0.2, False), (2.4, False)])
def test_the_metrics_of_a_run(x, crossed):
    pair = [("a", 0.0, 0.0, 0.0), ("b", 2.0, 0.0, math.pi)]
    run = [
        GroundTruth(Pose(x, y, 0), people_of(pair, t), ["ab"])
        for t, y in enumerate([-2, -0.4, 0.3])
    ]
    metrics = evaluate_run(run, "ab")
    nearest = min(abs(x), abs(x - 2))
    assert metrics.crossed == crossed
    assert metrics.closest == pytest.approx(math.hypot(nearest, 0.3) - 0.25)
    assert metrics.closest_driven_at == pytest.approx(math.hypot(nearest, 0.4) - 0.25)
    assert metrics.fastest_near == pytest.approx(1.6)


@pytest.mark.parametrize(("count", "radius"), [(2, 0.5), (3, 0.65), (4, 0.7), (6, 0.85), (9, 1.3)])
def test_the_goal_pose_in_a_ring_meets_every_criterion(count, radius):
    ids = "abcdefghi"[:count]
    rows = ring(ids, (7.0, 5.0), radius)
    plan = plan_for(world_of(grouped(people_of(rows), ids)))
    assert missed(plan.goal_pose, rows, ids) == ()
    assert plan.score > 0.5


def test_it_takes_the_opening_of_a_horseshoe_on_the_far_side():
    rows = ring("_abcde", (7.0, 5.0), 0.75)[1:]
    plan = plan_for(world_of(grouped(people_of(rows), "abcde")))
    assert plan.goal_pose.x > 7.5
    assert hull_distance(plan.path, people_of(rows).xy).min() > 0.2


@pytest.mark.parametrize("yaw", [0.0, 2.0, math.pi])
def test_someone_alone_is_met_from_the_front(yaw):
    plan = plan_for(world_of(grouped(people_of([("a", 7.0, 5.0, yaw)]))))
    for x, y in plan.path[-4:]:
        assert math.cos(math.atan2(y - 5, x - 7) - yaw) > 0.7


def test_unknown_yaws_are_assumed_to_point_inward():
    people = people_of([(i, x, y, math.nan) for i, x, y, _ in TRIO])
    assert missed(plan_for(world_of(grouped(people, "abc"))).goal_pose, TRIO, "abc") == ()


def test_it_never_stands_between_a_group_and_its_poster():
    rows = [("a", 9.9, 4.2, 0.5), ("b", 9.5, 5.0, 0.0), ("c", 9.9, 5.8, -0.5)]
    plan = plan_for(world_of(grouped(people_of(rows), "abc"), Pose(11.0, 1.0, 0.0)))
    assert plan.code == ResultCode.PLANNED
    for viewer in people_of(rows).xy:
        assert segment_distance(plan.path, viewer, np.array([12.0, 5.0])).min() > 0.25


def test_it_leaves_the_gap_to_an_associate_who_waits_for_it():
    free = plan_for(world_of(grouped(people_of(TRIO), "abc"))).goal_pose
    waiting = ("d", 7 + 2 * (free.x - 7), 5 + 2 * (free.y - 5), free.yaw)
    groups = grouped(people_of([*TRIO, waiting]), "abc", associates="d")
    assert math.dist(plan_for(world_of(groups)).goal_pose[:2], free[:2]) > 1


def test_the_goal_pose_suits_a_group_that_was_merged_with_its_neighbors():
    rows = [*ring("ab", (7.0, 5.0), 0.45), *ring("cd", (7.0, 6.3), 0.45)]
    groups = replace(grouped(people_of(rows), "abcd"), confidence=np.array([0.4]))
    assert missed(plan_for(world_of(groups, Pose(7.0, 9.0, 0.0))).goal_pose, rows, "ab") == ()


def test_any_group_is_the_nearest_that_has_room():
    groups = grouped(people_of([*TRIO, *ring("de", (3.0, 2.0), 0.5)]), "abc", "de")
    assert plan_for(world_of(groups), group_id=0).goal_pose.y < 3.5
    walled = Room(12.0, 10.0, boxes=np.array([[0.0, 0.0, 5.0, 4.0]])).grid()
    world = replace(world_of(groups), maps=(MapLayer(walled, Transform()),))
    assert plan_for(world, group_id=0).goal_pose.x > 5.5
    assert plan_for(world, group_id=2).code == ResultCode.NO_ROOM


def test_a_far_door_in_a_rotated_map_is_found():
    wall = HALL.grid()
    cells = np.zeros((400, 400), np.int8)
    cells[100, :] = 100
    cells[100, 330:348] = 0
    # Its rows run along the world's y, so the wall is at x = 5 with a door at y = 12.
    rotated = MapLayer(
        replace(wall, origin=Pose(0, 0, 0), cells=cells),
        Transform.of_pose(Pose(10, -5, math.pi / 2)),
    )
    plan = plan_for(WorldState(0.0, START, grouped(people_of(TRIO), "abc"), None, (rotated,)))
    assert plan.path[np.abs(plan.path[:, 0] - 5).argmin(), 1] == pytest.approx(11.95, abs=0.2)


def test_personal_space_is_longer_in_front_and_when_walking():
    grid = Grid.around(np.zeros((1, 2)), 4.0, 0.1)

    def cost(velocity, x):
        groups = grouped(People.of(0.0, "a", [0, 0], 0.0, velocity=velocity))
        return SocialLayer(grid, groups).cost[grid.nearest_cells(np.array([x, 0.0]))]

    assert cost((1, 0), 1.2) > cost((0, 0), 1.2) > cost((0, 0), -1.2) == cost((1, 0), -1.2)


@pytest.mark.parametrize("seed", range(6))
def test_paths_keep_clear_of_people_and_furniture(seed):
    scene = Mingling(seed, Room(14.0, 12.0, np.array([[4, 4, 0.4], [9, 7, 0.5]])))
    people = scene.people
    starts = np.random.default_rng(seed).uniform(1, 3, (200, 2))
    start = Pose(*starts[length(starts[:, None] - people.xy).min(axis=1).argmax()], 0.0)
    groups = GroupFinder().update(people)
    mapped = MapLayer(scene.room.grid(), Transform())
    plan = plan_for(WorldState(0.0, start, groups, None, (mapped,)), group_id=0)
    assert plan.code == ResultCode.PLANNED
    assert length(plan.path[:, None] - people.xy).min() > 0.7
    assert scene.room.clearance(plan.path).min() > 0.25


def test_the_plan_moves_with_the_frame_and_ignores_the_order_of_people():
    rows = [*TRIO, ("d", 5.0, 5.3, 1.0)]
    shift = np.array([500_000.0, 5_800_000.0])
    here = plan_for(WorldState(0.0, START, grouped(people_of(rows), "abc")))
    moved = people_of([(i, *(shift + xy), yaw) for i, *xy, yaw in reversed(rows)])
    there = plan_for(WorldState(0.0, Pose(*(shift + START[:2]), 0.0), grouped(moved, "abc")))
    assert there.goal_pose[:2] - shift == pytest.approx(here.goal_pose[:2], abs=1e-3)


def test_unusual_crowds_get_a_result_code():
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


def test_a_point_selects_the_nearest_group_or_person():
    groups = grouped(people_of([*TRIO, ("d", 2.0, 2.0, 0.0)]), "abc")
    assert request_for_point(groups, np.array([7.0, 5.0])) == JoinRequest(group_id=1)
    assert request_for_point(groups, np.array([8.0, 5.0])) == JoinRequest(group_id=1)
    assert request_for_point(groups, np.array([2.3, 2.0])) == JoinRequest(person_id="d")
    with pytest.raises(JoinError, match="nobody near"):
        request_for_point(groups, np.array([2.0, 8.0]))


@pytest.mark.parametrize("maps", [(), (MapLayer(HALL.grid(), Transform()),)])
def test_the_mask_is_graded_keeps_its_geometry_and_is_never_lethal(maps):
    keepout = KeepoutMask()
    around = grouped(people_of(ring("abcde", START[:2])), "abcde")
    mask = keepout.update(WorldState(0.0, START, around, None, maps))
    assert set(np.unique(mask.cells)) == {-1, *range(10, 100, 10)}
    assert keepout.update(WorldState(1.0, Pose(9.0, 2.0, 0.0), around, None, maps)) is None
    cleared = keepout.update(WorldState(2.0, START, grouped(people_of([])), None, maps))
    assert (cleared.origin, cleared.cells.shape) == (mask.origin, mask.cells.shape)
    assert cleared.cells.max() == -1


def test_the_membership_weights_can_be_fitted_again(tmp_path, monkeypatch):
    monkeypatch.setattr(membership, "_SCENE_COUNT", 60)
    membership.rebuild(tmp_path / "membership.npz", 1)
    model = load_model(tmp_path / "membership.npz", "membership")
    weights = dict(zip(model["membership_features"], model["weights"], strict=True))
    assert tuple(weights) == FEATURES
    assert weights["affinity_cut"] < 0


def test_hypotheses_and_their_features_agree_with_a_hand_calculation():
    """Three people in a row, 1 m apart, who face the same way. Only a and b are a group."""
    groups = grouped(people_of([("a", 0, 0, 1.0), ("b", 1, 0, 1.0), ("c", 2, 0, 1.0)]), "ab")
    members = np.array([True, True, False])
    requested = np.array([True, False, False])
    target = TargetGroup(groups, members, np.zeros(3, bool), requested, np.zeros(2))
    hypotheses, features = all_hypotheses(target)
    assert hypotheses.tolist() == [[1, 1, 0], [1, 0, 0], [1, 1, 1], [1, 0, 1]]
    at_1m, at_2m = np.exp(-0.5 * (np.array([1, 2]) / 0.6) ** 2)
    expected = {
        "is_detected_group": [1, 0, 0, 0],
        "detected_group_logit": [math.log(9), 0, 0, 0],
        "any_added": [0, 0, 1, 1],
        "added_count": [0, 0, 1, 1],
        "is_single_person": [0, 1, 0, 0],
        "is_pair": [1, 0, 0, 1],
        "affinity_cut": [at_1m + at_2m, at_1m + at_2m, 0, 2 * at_1m],
        "position_spread": [1, 0, 8 / 3, 2],
        "focus_spread": [1, 0, 8 / 3, 2],
        "removed_focus_spread": [0, 0, 0, 0],
    }
    for name, column in zip(FEATURES, features.T, strict=True):
        assert column == pytest.approx(expected[name]), name


@pytest.mark.parametrize(
    ("change", "among_moving_people", "among_static_people"),
    [
        ({}, [], []),
        ({"missed": ("aimed",)}, [Violation.NOT_JOINED], [Violation.NOT_JOINED]),
        ({"closest": 0.44}, [], [Violation.TOO_CLOSE]),
        (
            {"closest": 0.44, "closest_driven_at": 0.44},
            [Violation.TOO_CLOSE],
            [Violation.TOO_CLOSE],
        ),
        ({"crossed": True}, [Violation.CROSSED_GROUP], [Violation.CROSSED_GROUP]),
        ({"fastest_near": 0.31}, [Violation.TOO_FAST], [Violation.TOO_FAST]),
    ],
)
def test_each_limit_of_a_polite_run(change, among_moving_people, among_static_people):
    metrics = RunMetrics(0.45, 0.45, False, 0.3, ())._replace(**change)
    assert list(metrics.violations()) == among_moving_people
    assert list(metrics.violations(static_people=True)) == among_static_people


def test_grids_around_different_points_share_their_cell_centers_exactly():
    grid = Grid.around(np.array([[0.33, -7.71], [2.0, -7.0]]), 0.5, 0.1)
    assert grid.shape == (19, 28)
    assert grid.centers[0, :, 0].tolist() == [column * 0.1 for column in range(-2, 26)]
    assert grid.centers[:, 0, 1].tolist() == [row * 0.1 for row in range(-83, -64)]


def test_a_rotated_grid_converts_between_cells_and_points():
    grid = Grid(Pose(10.0, -5.0, math.pi / 2), 0.5, (4, 6))
    point = np.array([[9.25, -2.75]])
    assert grid.centers[1, 4] == pytest.approx(point[0])
    assert np.ravel(grid.nearest_cells(point + 0.2)).tolist() == [1, 4]
    assert grid.window(point, 0.1) == (slice(0, 2), slice(3, 5))
    assert grid.contains(np.array([point[0], [10.5, -2.75]])).tolist() == [True, False]
