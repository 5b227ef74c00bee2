"""The group stage, behind both detectors: ids, o-spaces and odd input."""

from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.common.geometry import rotate
from socialscene_core.groups.events import GroupEvents
from socialscene_core.groups.group_ids import GroupIdTracker
from socialscene_core.groups.o_space import o_spaces
from socialscene_core.groups.stage import METHODS, GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.scene import InvolvementLevel, People
from socialscene_core.simulation.mingling import varied_dataset
from support.scenes import PARTY, PARTY_GROUPS, people_of


@pytest.fixture(params=METHODS)
def finder(request):
    return GroupFinder(GroupSettings(method=request.param))


def ids_over_time(*frames):
    """For frames that are a second apart, each a string of groups such as 'abc de'."""
    tracker = GroupIdTracker(first_id=1)
    events = GroupEvents(tracker)
    found = []
    for t, frame in enumerate(frames):
        groups = list(map(frozenset, frame.split()))
        found.append(tracker.update(groups))
        members = dict(zip(found[-1], groups, strict=True))
        events.update(t, 1.0, members, dict.fromkeys("abcdef", True))
    return found


def check_consistent(groups):
    assert ((groups.group_of < 0) == (groups.level == InvolvementLevel.SINGLETON)).all()
    assert all(len(groups.members(group)) > 1 for group in range(len(groups)))
    assert len({*groups.ids, 0}) == len(groups) + 1
    assert np.isfinite([*groups.center.flat, *groups.radius, *groups.velocity.flat]).all()
    assert ((groups.level <= 4 * groups.score) & (4 * groups.score <= groups.level + 1)).all()


def test_the_default_method_is_learned_and_needs_no_frame():
    assert (GroupFinder().method, GroupFinder().frame_id) == ("learned", "")


def test_a_party_has_its_groups_and_o_spaces(finder):
    groups = finder.update(people_of(PARTY))
    assert set(Labels.found(groups).groups) == PARTY_GROUPS
    trio = groups.group_of[0]
    assert groups.center[trio] == pytest.approx([2, 2], abs=1e-3)
    assert groups.radius[trio] == pytest.approx(0.65, abs=1e-3)
    assert groups.ids[trio] == 1


def test_the_o_space_is_ahead_of_people_side_by_side_unless_they_walk():
    position = np.array([0j, 0.8])
    facing = np.array([1j, 1j])
    group = np.zeros(2, int)
    assert o_spaces(position, facing, 0 * facing, group).center[0] == pytest.approx([0.4, 0.6])
    assert o_spaces(position, facing, 1.2 * facing, group).center[0] == pytest.approx([0.4, 0])
    assert o_spaces(position, 0 * facing, 0 * facing, group).center[0] == pytest.approx([0.4, 0])


def test_the_o_space_of_an_arc_is_near_the_middle_of_its_circle():
    position = 1.2 * np.exp(1j * np.linspace(0, np.pi, 5))
    spaces = o_spaces(position, -position / 1.2, 0 * position, np.zeros(5, int))
    assert spaces.center[0] == pytest.approx([0, 0], abs=0.05)


def test_an_id_outlasts_all_of_its_first_members():
    assert ids_over_time("ab", "abc", "bc", "bcd", "cd") == [(1,)] * 5


def test_an_id_survives_a_short_break_but_not_a_long_one():
    assert ids_over_time("ab", "", "", "ab")[-1] == (1,)
    assert ids_over_time("ab", *[""] * 8, "ab")[-1] == (2,)


def test_groups_get_their_ids_back_after_a_brief_merger():
    assert ids_over_time("ab cde", "abcde", "cde ab") == [(1, 2), (2,), (2, 1)]


def test_the_larger_part_of_a_split_keeps_the_id_and_a_new_pair_gets_its_own():
    assert ids_over_time("abcde", "ab cde", "af cde") == [(1,), (2, 1), (3, 1)]


def test_ids_start_at_first_id_and_are_not_reused_after_a_reset_or_a_jump_back():
    finder = GroupFinder(first_id=2**60)
    seen = [finder.update(people_of(PARTY, t)).ids for t in (100.0, 99.9, 5.0)]
    finder.reset()
    seen.append(finder.update(people_of(PARTY, 5.1)).ids)
    assert [sorted(i - 2**60 for i in ids) for ids in seen] == [[0, 1], [0, 1], [2, 3], [4, 5]]


def test_spatial_f_follows_people_who_turn_away_under_a_stuck_clock():
    finder = GroupFinder(GroupSettings(method="spatial-f"))
    assert len(finder.update(people_of([("a", 0, 0, 0), ("b", 1, 0, np.pi)]))) == 1
    apart = people_of([("a", 0, 0, np.pi), ("b", 1, 0, 0)])
    assert [len(finder.update(apart)) for _ in range(30)][-1] == 0


@pytest.mark.parametrize(
    "xy",
    [
        [],
        [(0, 0)],
        [(1, 1)] * 2,
        [(1, 1)] * 50,
        [(0, 0), (1, 0), (0, 1), (1e6, 0)],
        np.random.default_rng(0).uniform(0, 10, (2000, 2)),
    ],
    ids=["nobody", "one", "two on a spot", "fifty on a spot", "one far away", "packed"],
)
@pytest.mark.parametrize("yaw", [0.5, np.nan])
@pytest.mark.filterwarnings("error")
def test_odd_crowds_get_a_consistent_answer(finder, xy, yaw):
    for t in (0.0, 0.0, 0.1):
        check_consistent(finder.update(People.of(t, map(str, range(len(xy))), xy, yaw)))


@pytest.mark.parametrize("seed", range(4))
def test_moving_turning_and_reordering_a_scene_changes_nothing(seed):
    def result_by_person(groups):
        group_ids = [(*groups.ids, 0)[group] for group in groups.group_of]
        return dict(zip(groups.people.ids, zip(group_ids, groups.level, strict=True), strict=True))

    plain, moved = (GroupFinder(GroupSettings(method="spatial-f")) for _ in range(2))
    rng = np.random.default_rng(seed)
    for _, _, people, _ in varied_dataset(seed, duration=15.0).frames:
        other = people.take(rng.permutation(len(people)))
        xy = np.add(rotate(other.xy, 1.0), (5e5, 5e6))
        other = People.of(other.t, other.ids, xy, other.yaw + 1.0, yaw_stddev=other.yaw_stddev)
        groups = plain.update(people)
        check_consistent(groups)
        assert result_by_person(groups) == result_by_person(moved.update(other))


def test_things_that_only_might_be_people_form_no_confident_group():
    def confidences(of_people):
        groups = GroupFinder().update(replace(people_of(PARTY), confidence=np.array(of_people)))
        return {groups.member_ids(row): groups.confidence[row] for row in range(len(groups))}

    unstated = confidences([0.0] * 6)
    doubtful = confidences([1.0, 0.9, 0.2, 0.5, 0.4, 1.0])
    assert doubtful[tuple("abc")] == pytest.approx(0.9 * unstated[tuple("abc")])
    assert doubtful[tuple("de")] == pytest.approx(0.2 * unstated[tuple("de")])
