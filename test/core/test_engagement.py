"""Engagement with the robot and events, on textbook scenes."""

from itertools import groupby

import numpy as np
import pytest

from socialscene_core import EngagementLevel, EventKind, GroupFinder, InputError, People, Pose
from socialscene_core.groups.stage import METHODS, GroupSettings
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.simulation.mingling import varied_dataset
from support.scenes import PARTY, PARTY_GROUPS, people_of, ring, visitor

ROBOT = Pose(0.0, 0.0, 0.0)


def play(rows_at, duration, robot_at=lambda t: ROBOT, rate=10, method="learned"):
    finder = GroupFinder(GroupSettings(method))
    times = np.arange(round(duration * rate)) / rate
    return [finder.update(people_of(rows_at(t), t), robot_at(t)) for t in times]


def events_of(results):
    return [(event.kind.name, "".join(event.people)) for r in results for event in r.events]


def event_times(results):
    return [result.people.t for result in results for _ in result.events]


def levels_of(results, row=0):
    levels = (EngagementLevel(result.engagement.level[row]).name for result in results)
    return [name for name, _ in groupby(levels)]


@pytest.mark.parametrize("method", METHODS)
def test_a_visitor_passes_through_every_level_and_is_in_no_group(method):
    results = play(lambda t: [visitor(t)], 24, method=method)
    assert levels_of(results) == ["DISENGAGED", "ENGAGING", "ENGAGED", "DISENGAGING", "DISENGAGED"]
    assert events_of(results) == [("ENGAGED", "v"), ("DISENGAGED", "v")]
    talking = results[140]
    assert (len(talking), talking.people.ids, talking.engagement.group_id) == (0, ("v",), 0)
    assert talking.engagement.distance == pytest.approx([1.0])
    assert talking.engagement.probability[0] > 0.5 > results[-1].engagement.probability[0]
    assert talking.engagement.time_in_level == pytest.approx([14 - event_times(results)[0]])


def test_the_frame_rate_does_not_change_the_events():
    def rows(t):
        return [visitor(t), *ring("ab", (0, 8), 0.5), ("c", 0, max(16 - t, 8.8), -np.pi / 2)]

    slow, fast = (play(rows, 24, rate=rate) for rate in (2, 30))
    assert events_of(slow) == events_of(fast)
    assert len(events_of(fast)) == 4
    assert event_times(slow) == pytest.approx(event_times(fast), abs=0.75)


def test_a_visitor_with_no_facing_is_engaged_by_walking_up():
    results = play(lambda t: [(*visitor(t)[:3], np.nan)], 10)
    assert events_of(results) == [("ENGAGED", "v")]


def test_people_on_either_side_of_the_robot_are_one_conversation():
    rows = [("a", 0.6, 1.04, -2.1), ("b", 0.6, -1.04, 2.1)]
    assert not len(play(lambda t: rows, 5, lambda t: None)[-1])
    results = play(lambda t: rows, 5, lambda t: Pose(-0.6, 0.0, 0.0))
    last = results[-1]
    assert (last.member_ids(0), last.engagement.group_id) == (("a", "b"), last.ids[0])
    assert events_of(results) == [("ENGAGED", "a"), ("ENGAGED", "b"), ("GROUP_FORMED", "ab")]


@pytest.mark.parametrize(
    "robot_at",
    [
        lambda t: Pose(-1 + 0.5 * t, 3.2, 0.0),
        lambda t: Pose(0.25 * t, 0.9, 0.0),
        lambda t: Pose(4.0, 3 + 0.4 * t, np.pi / 2),
        lambda t: Pose(6.0, 2.9, np.pi / 2),
        lambda t: Pose(6.0, 2.9, 0.0),
        lambda t: Pose(6.0, 2.8, -0.2),
        lambda t: Pose(4.0, 2.0, np.pi),
        lambda t: Pose(4.7, 6.55, 1.0),
        lambda t: Pose(3.5, 6.2, 1.0),
    ],
    ids=[
        "past",
        "slowly",
        "into view",
        "back",
        "side",
        "askew",
        "between",
        "beside one",
        "behind one",
    ],
)
def test_a_robot_that_drives_past_or_parks_beside_people_changes_nothing(robot_at):
    results = play(lambda t: PARTY, 20, robot_at)
    assert all(set(Labels.found(result).groups) == PARTY_GROUPS for result in results)
    assert max(result.engagement.level.max() for result in results) < EngagementLevel.ENGAGED
    assert events_of(results) == [("GROUP_FORMED", "abc"), ("GROUP_FORMED", "de")]


@pytest.mark.parametrize("speed", [0.5, 1.3])
@pytest.mark.parametrize("robot_speed", [0.0, 0.5])
def test_a_passer_by_is_never_engaged(speed, robot_speed):
    for row_at in (
        lambda t: ("p", 0.8, speed * (t - 5), np.pi / 2),
        lambda t: ("p", speed * (5 - t), 0.7, np.pi),
        lambda t: ("p", speed * (t - 5), 0.7, 0.0),
    ):
        results = play(lambda t, f=row_at: [f(t)], 10, lambda t: Pose(robot_speed * (t - 5), 0, 0))
        assert not events_of(results)


@pytest.mark.parametrize("hidden", ["a", "d", "v", "de", "abcdefv", "r"])
def test_someone_hidden_for_a_moment_causes_no_event_and_no_new_id(hidden):
    def rows(t):
        return [row for row in [*PARTY, visitor(8)] if not (4 < t < 8 and row[0] in hidden)]

    results = play(rows, 14, lambda t: None if 4 < t < 8 and hidden == "r" else ROBOT)
    assert len(events_of(results[:40])) == len(events_of(results)) == 3
    assert results[-1].ids == results[0].ids


def test_those_who_stay_hidden_have_left():
    def rows(t):
        return [row for row in [*PARTY, visitor(8)] if t < 4 or row[0] not in "adv"]

    gone = [("PERSON_LEFT", "a"), ("GROUP_ENDED", "de"), ("DISENGAGED", "v")]
    assert events_of(play(rows, 12)[40:]) == gone


@pytest.mark.parametrize("method", METHODS)
def test_people_who_only_sway_cause_no_event_although_the_detector_wavers(method):
    def rows(t):
        sway = np.sin(t / 2)
        yaw = 1.4 - 0.4 * sway
        return [("a", 0.1 * sway, 0.0, yaw), ("b", 1.2 - 0.1 * sway, 0.0, np.pi - yaw)]

    results = play(rows, 60, lambda t: None, rate=5, method=method)
    assert len(list(groupby(map(len, results)))) > 4
    assert events_of(results) == [("GROUP_FORMED", "ab")]
    assert {result.ids for result in results} == {(1,), ()}


def test_a_restart_of_the_stream_ends_everything_but_a_reset_is_silent():
    finder = GroupFinder()
    for t in range(100, 105):
        finder.update(people_of([*PARTY, visitor(8)], t), ROBOT)
    ended = [("DISENGAGED", "v"), ("GROUP_ENDED", "abc"), ("GROUP_ENDED", "de")]
    assert events_of([finder.update(people_of(PARTY, 0.0))]) == ended
    assert len(finder.update(people_of(PARTY, 3.0)).events) == 2
    finder.reset()
    assert not finder.update(people_of(PARTY, 0.0)).events


@pytest.mark.parametrize("seed", range(6))
def test_events_agree_with_each_other_and_with_the_ids(seed):
    finder = GroupFinder()
    members = {}
    ended = set()
    for frame in varied_dataset(seed, 120, 2).frames:
        groups = finder.update(frame.people)
        for kind, group_id, people in groups.events:
            if kind == EventKind.GROUP_ENDED:
                assert members.pop(group_id) == set(people)
                ended.add(group_id)
            elif kind == EventKind.PERSON_LEFT:
                members[group_id].remove(*people)
            else:
                assert (group_id in members) == (kind == EventKind.PERSON_JOINED)
                assert set(people) <= set(groups.member_ids(groups.ids.index(group_id)))
                assert all(others.isdisjoint(people) for others in members.values())
                members.setdefault(group_id, set()).update(people)
        assert ended.isdisjoint(groups.ids)
    assert members or ended


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("xy", [[], [(0, 0)], [(1, 0)] * 3])
@pytest.mark.parametrize("yaw", [np.pi, np.nan])
def test_odd_scenes_with_a_robot_get_an_answer(xy, yaw):
    finder = GroupFinder()
    for t in (0.0, 0.0, 1.0, 0.5):
        groups = finder.update(People.of(t, "abc"[: len(xy)], xy, yaw), Pose(0, 0, yaw + np.pi))
        assert len(groups.engagement.level) == len(xy)
        assert np.isfinite(groups.engagement.probability).all()


@pytest.mark.parametrize("robot", [(0, 0, 0), Pose(np.nan, 0, 0)])
def test_a_bad_robot_pose_is_refused(robot):
    with pytest.raises(InputError, match="robot"):
        GroupFinder().update(people_of(PARTY), robot)


@pytest.mark.parametrize(
    ("yaw", "stddev_at", "is_engaged"),
    [
        (np.pi / 2, lambda t: 0.3, False),
        (np.pi / 2, lambda t: 0.3 + t / 100, True),
        (np.pi / 2, lambda t: 0.8, False),
        (0.0, lambda t: 0.8, True),
        (0.0, lambda t: 0.3, False),
    ],
    ids=["side on", "course of the walk", "axis across", "axis along", "back turned"],
)
def test_someone_who_stops_faces_the_robot_unless_measured_otherwise(yaw, stddev_at, is_engaged):
    finder = GroupFinder()
    for t in np.arange(70) / 10:
        facing = (np.pi / 2, 0.3) if t < 3 else (yaw, stddev_at(t))
        people = People.of(t, "v", (1.0, min(t - 3, 0)), facing[0], yaw_stddev=facing[1])
        groups = finder.update(people, ROBOT)
    assert groups.people is people
    assert (groups.engagement.level[0] == EngagementLevel.ENGAGED) == is_engaged


def test_a_robot_that_drives_up_to_someone_of_unknown_facing_does_not_engage_them():
    results = play(lambda t: [("p", 1, 0, np.nan)], 20, lambda t: Pose(min(t / 2 - 3, 0), 0, 0))
    assert levels_of(results) == ["DISENGAGED"]


def test_something_that_only_might_be_a_person_is_not_engaged():
    finder = GroupFinder()
    for t in np.arange(0, 15, 0.1):
        groups = finder.update(People.of(t, "a", [1.0, 0.0], np.pi, confidence=0.4), ROBOT)
        assert not groups.events


def test_someone_who_turns_their_back_on_the_spot_disengages():
    finder = GroupFinder()
    results = [
        finder.update(People.of(t, "v", [1.0, 0.0], np.pi * (t < 5), yaw_stddev=0.15), ROBOT)
        for t in np.arange(0, 10, 0.1)
    ]
    assert events_of(results) == [("ENGAGED", "v"), ("DISENGAGED", "v")]
    assert event_times(results)[1] < 7.5


def test_nobody_disengages_while_the_robot_turns_away_and_moves_to_make_room():
    hosts = ring("abcr", (0.82, 0.0), 0.82)
    hosts = [row for row in hosts if row[1] > 0.1]

    def robot_at(t):
        times = (5.0, 7.0, 9.8, 12.5)
        return Pose(
            np.interp(t, times, (0, 0, -0.2, -0.2)),
            np.interp(t, times, (0, 0, 0.78, 0.78)),
            np.interp(t, times, (0, 1.8, 1.8, -0.6)),
        )

    kinds = [kind for kind, _ in events_of(play(lambda t: hosts, 14, robot_at))]
    assert kinds == ["ENGAGED"] * 3 + ["GROUP_FORMED"]
