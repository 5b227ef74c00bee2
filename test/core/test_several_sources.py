"""Sources that are late or slow, through the tracker and the stages that follow it."""

from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.approach.people_predictor import PeoplePredictor
from socialscene_core.common.geometry import length
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People
from support.games import catch, find_roles
from support.scenes import PARTY, people_of

METHODS = pytest.mark.parametrize("method", ["learned", "spatial-f"])


def messages(source, rate, seconds, xy_at, latency=0.0, start=0.0, ids=None, **fields):
    """The (arrival, source, detections) of one source."""
    return [
        (t + latency, source, People.of(t, ids, xy_at(t), frame_id="odom", **fields))
        for t in np.arange(start, seconds, 1 / rate)
    ]


def track(*sources):
    tracker = Tracker()
    arrivals = sorted((message for source in sources for message in source), key=lambda m: m[0])
    return [tracker.update(detections, source) for _, source, detections in arrivals]


def walking_pair(camera_rate, laser_rate=10, latency=0.13):
    def pair(t):
        return [[1.2 * t, 0], [1.2 * t, 0.7]]

    camera = messages("camera", camera_rate, 8, pair, latency, yaw=0.0)
    return track(messages("laser", laser_rate, 8, pair), camera)


def laser_beside(seconds):
    return messages("laser", 10, seconds, lambda t: [-3, 4])


def ids_near(people, xy):
    return tuple(np.array(people.ids)[length(people.xy - xy) < 0.5])


@METHODS
@pytest.mark.parametrize("rates", [(10, 10, 0.13), (30, 10, 0.13), (30, 2, 0.6)])
def test_a_late_camera_does_not_change_the_speed_of_a_group(method, rates):
    finder = GroupFinder(GroupSettings(method=method))
    found = [finder.update(people) for people in walking_pair(*rates)]
    settled = [groups for groups in found if groups.people.t > 4]
    assert {groups.ids for groups in settled} == {settled[0].ids}
    for groups in settled:
        assert groups.velocity[0] == pytest.approx([1.2, 0], abs=0.03)
        assert groups.center[0] == pytest.approx([1.2 * groups.people.t, 0.35], abs=0.05)


@pytest.mark.parametrize("camera_rate", [10, 30])
def test_a_late_camera_does_not_change_the_speeds_that_the_approach_predicts(camera_rate):
    predictor = PeoplePredictor()
    for people in walking_pair(camera_rate):
        predicted = predictor.update(replace(people, velocity=0 * people.xy)).people
    np.testing.assert_allclose(predicted.velocity, [[1.2, 0]] * 2, atol=0.03)


@pytest.mark.parametrize("method", ["filter", "pairwise"])
def test_repeated_stamps_do_not_change_roles_or_tags(method):
    once = find_roles(catch(), method=method, game_on=True)
    repeated = find_roles([p for p in catch() for _ in range(4)], method=method, game_on=True)
    for plain, last in zip(once, repeated[3::4], strict=True):
        assert last.taggers == plain.taggers
        np.testing.assert_allclose(last.time_in_role, plain.time_in_role)
    assert [tag for r in repeated for tag in r.tags] == [tag for r in once for tag in r.tags]


@METHODS
def test_repeated_stamps_take_no_time_from_a_groups_memory(method):
    def scores(repeats):
        finder = GroupFinder(GroupSettings(method=method))
        for n in range(20):
            people = people_of(PARTY, n / 10)
            people = replace(people, yaw=people.yaw + 1.2 * (n >= 15))
            for _ in range(repeats):
                groups = finder.update(people)
        return groups.score

    np.testing.assert_allclose(scores(4), scores(1), atol=1e-3)


@METHODS
@pytest.mark.filterwarnings("error")
def test_people_who_first_appear_under_a_repeated_stamp_are_grouped(method):
    finder = GroupFinder(GroupSettings(method=method))
    finder.update(people_of([], 1.0))
    assert [len(finder.update(people_of(PARTY, t))) for t in (1.0, 1.0, 1.1)] == [2, 2, 2]


@METHODS
@pytest.mark.parametrize("stamps", [[0.0], [5.0, 5.1, 5.2]], ids=["never ran", "stopped"])
def test_groups_follow_people_under_a_stuck_clock_and_keep_their_stamp(method, stamps):
    finder = GroupFinder(GroupSettings(method=method))
    for t in stamps:
        assert len(finder.update(people_of([("a", 0, 0, 0), ("b", 1, 0, np.pi)], t))) == 1
    apart = people_of([("a", 0, 0, np.pi), ("b", 1, 0, 0)], stamps[-1])
    last = [finder.update(apart) for _ in range(120)][-1]
    assert (len(last), last.people.t) == (0, stamps[-1])


@pytest.mark.parametrize("rate", [2, 1.25, 1, 0.5, 0.2])
@pytest.mark.parametrize("latency", [0.0, 0.3])
def test_someone_whom_only_a_slow_source_sees_is_reported_steadily(rate, latency):
    camera = messages("camera", rate, 30, lambda t: [2, 0], latency, start=0.03)
    assert track(camera)[1].ids
    tracked = [people for people in track(laser_beside(30), camera) if people.t > 0.5 + 1 / rate]
    (ids,) = {ids_near(people, [2, 0]) for people in tracked}
    assert len(ids) == 1
    assert {len(people) for people in tracked} == {2}


@pytest.mark.parametrize(("rate", "ids"), [(2, None), (1, None), (1, ["a"]), (0.1, ["a"])])
def test_a_walker_whom_only_a_slow_source_sees_keeps_one_id(rate, ids):
    camera = messages("camera", rate, 50, lambda t: [1.2 * t, 0], start=0.03, ids=ids)
    tracked = [people for people in track(laser_beside(50), camera) if people.t > 0.2 + 1 / rate]
    assert {people.ids for people in tracked} == {tracked[0].ids}
    assert len(tracked[0]) == 2
    assert ids_near(tracked[-1], [1.2 * tracked[-1].t, 0])


def test_a_slow_source_keeps_someone_whom_the_fast_one_has_lost():
    def walker(t):
        return [0.5 * t, 0]

    laser = messages("laser", 10, 20, lambda t: walker(t) if t < 8 else [])
    tracked = track(laser, messages("camera", 0.3, 20, walker))
    assert {people.ids for people in tracked[5:]} == {("1",)}


@pytest.mark.parametrize("camera_seconds", [5, 12], ids=["it stops", "it sees nobody"])
def test_someone_whom_a_slow_source_no_longer_reports_is_dropped(camera_seconds):
    camera = messages("camera", 1, camera_seconds, lambda t: [t, 0] if t < 5 else [])
    tracked = track(laser_beside(12), camera)
    assert {len(people) for people in tracked if 2 < people.t < 5} == {2}
    assert {len(people) for people in tracked if people.t > 6.6} == {1}


def test_one_detection_of_a_slow_source_is_never_a_person():
    camera = messages("camera", 1, 10, lambda t: [2, 0] if t in (0, 5) else [])
    assert max(map(len, track(laser_beside(10), camera))) == 1
