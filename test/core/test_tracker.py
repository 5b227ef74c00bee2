from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.common.geometry import length, wrap
from socialscene_core.perception.tracking.orientation_filter import AXIS_ONLY_STDDEV
from socialscene_core.perception.tracking.tracker import Tracker, TrackerSettings
from socialscene_core.scene import MAX_PEOPLE, People


def detected(t, xy, ids=None, **fields):
    return People.of(t, ids, xy, frame_id="odom", **fields)


def track(detections_at, seconds, rate=10, tracker=None):
    tracker = tracker or Tracker()
    return [tracker.update(detections_at(n / rate)) for n in range(round(seconds * rate) + 1)]


def id_at(people, xy):
    return people.ids[length(people.xy - xy).argmin()]


@pytest.mark.parametrize("rate", [2, 10, 30])
@pytest.mark.parametrize("origin", [(0.0, 0.0), (500_000.0, 5_700_000.0)])
def test_a_walker_gets_one_id_a_velocity_and_a_facing_at_any_rate(rate, origin):
    tracked = track(lambda t: detected(t, np.add(origin, (0, 1.2 * t))), 3, rate)
    assert len({people.ids for people in tracked[rate // 2 :]}) == 1
    last = tracked[-1]
    np.testing.assert_allclose(last.xy - origin, [[0, 3.6]], atol=0.02)
    np.testing.assert_allclose(last.velocity, [[0, 1.2]], atol=0.05)
    assert last.yaw[0] == pytest.approx(np.pi / 2, abs=0.05)
    assert last.yaw_stddev[0] < 0.4


@pytest.mark.parametrize("rate", [5, 10, 30])
@pytest.mark.parametrize("speed", [0.35, 1.4, 3.0])
def test_someone_who_stood_for_long_keeps_their_id_as_they_start_walking(rate, speed):
    tracked = track(lambda t: detected(t, [speed * max(t - 5, 0), 0]), 8, rate)
    assert len({people.ids for people in tracked[rate:]}) == 1
    assert tracked[-1].velocity[0, 0] == pytest.approx(speed, rel=0.1)


def test_unstated_confidence_is_confirmed_at_the_second_detection_and_a_single_one_never():
    assert [len(people) for people in track(lambda t: detected(t, [1, 1]), 0.2)] == [0, 1, 1]
    assert not any(people.ids for people in track(lambda t: detected(t, [1, 1] * (t == 0.5)), 2))


def test_weak_detections_keep_a_track_but_confirm_none():
    assert not track(lambda t: detected(t, [1, 1], confidence=0.2), 10)[-1].ids
    assert track(lambda t: detected(t, [1, 1], confidence=0.5), 1)[-1].ids
    assert track(lambda t: detected(t, [1, 1], confidence=0.99 if t < 1 else 0.2), 10)[-1].ids


@pytest.mark.parametrize("rate", [5, 30])
@pytest.mark.parametrize("confidence", [0.45, 0.7, 0.95])
def test_many_doubtful_detections_do_not_make_a_certain_track(confidence, rate):
    last = track(lambda t: detected(t, [1, 1], confidence=confidence), 20, rate)[-1]
    assert last.confidence == pytest.approx([confidence])


def test_someone_who_was_certain_stays_likely_while_their_detections_are_weak():
    last = track(lambda t: detected(t, [1, 1], confidence=0.99 if t < 2 else 0.3), 12)[-1]
    assert 0.6 < last.confidence[0] < 0.9


def test_a_doubtful_track_is_not_reported_for_long_after_its_last_detection():
    def seen_for_20_s(t):
        return detected(t, [[0, 0], [5, 0]], confidence=[0.4, 0.99]) if t < 20 else detected(t, [])

    np.testing.assert_allclose(track(seen_for_20_s, 25)[-1].xy, [[5, 0]], atol=0.01)


def test_people_who_cross_keep_their_ids_in_any_order():
    rng = np.random.default_rng(0)

    def crossing(t):
        return detected(
            t, rng.permutation([[t - 2, 0.15], [2 - t, -0.15]]) + rng.normal(0, 0.03, (2, 2))
        )

    tracked = track(crossing, 4)
    assert id_at(tracked[5], [-1.5, 0]) == id_at(tracked[-1], [2, 0])
    assert len({name for people in tracked for name in people.ids}) == 2


@pytest.mark.parametrize("hidden", [1.0, 2.5])
def test_a_walker_keeps_their_id_through_occlusion(hidden):
    tracked = track(lambda t: detected(t, [] if 2 < t < 2 + hidden else [t, 0]), 6)
    assert tracked[28].unseen_for == pytest.approx([0.8])
    np.testing.assert_allclose(tracked[28].xy, [[2.8, 0]], atol=0.05)
    assert tracked[-1].ids == tracked[10].ids
    assert tracked[-1].unseen_for == [0]


def test_someone_who_stood_is_kept_longer_than_a_walker_but_not_for_ever():
    tracked = track(lambda t: detected(t, [[t, 0], [0, 5]] if t <= 20 else []), 31)
    assert [len(tracked[n]) for n in (210, 220, 290, 310)] == [2, 1, 1, 0]
    np.testing.assert_allclose(tracked[290].xy, [[0, 5]], atol=0.01)


def test_settings_change_while_it_runs():
    tracker = Tracker()
    track(lambda t: detected(t, [t, 0]), 2, tracker=tracker)
    tracker.settings = TrackerSettings(max_unseen=0.0)
    assert not tracker.update(detected(2.1, [])).ids


def test_a_facing_is_remembered_after_a_stop_and_grows_uncertain():
    tracked = track(lambda t: detected(t, [0, -min(t, 3)]), 150)
    stddevs = [tracked[n].yaw_stddev[0] for n in (30, 60, 130, 330, 1500)]
    assert stddevs == sorted(set(stddevs))
    assert stddevs[-1] == np.inf
    assert tracked[330].yaw[0] == pytest.approx(-np.pi / 2, abs=0.05)


def test_a_stance_follows_a_turn_and_keeps_the_front_that_walking_showed():
    def walk_then_turn(t):
        axis = wrap(2 * np.interp(t, [5, 9], [0, 2.5])) / 2
        return detected(t, [min(t, 3), 0], yaw=axis, yaw_stddev=AXIS_ONLY_STDDEV)

    assert track(walk_then_turn, 10)[-1].yaw[0] == pytest.approx(2.5, abs=0.1)


def test_a_stance_alone_gives_no_facing_until_there_is_a_neighbor():
    def stances(xy):
        return track(lambda t: detected(t, xy, yaw=0.0, yaw_stddev=AXIS_ONLY_STDDEV), 1)[-1]

    assert not stances([[0, 0], [5, 0]]).facing_known.any()
    pair = stances([[0, 0], [1.3, 0]])
    np.testing.assert_allclose(np.cos(pair.yaw), [1, -1])
    assert (pair.yaw_stddev > 0.5).all()


def test_a_measured_yaw_overrides_course_and_neighbors():
    backwards = track(
        lambda t: detected(t, [[t, 0], [t + 1.3, 0]], yaw=[np.pi, 0], yaw_stddev=0.2), 3
    )
    np.testing.assert_allclose(np.cos(backwards[-1].yaw), [-1, 1], atol=0.01)


def test_a_late_narrow_camera_adds_its_facing_to_the_lasers_tracks():
    tracker = Tracker()
    tracked = []
    for t in np.arange(1, 6, 0.1):
        tracked.append(tracker.update(detected(t, [[2, 0], [-3, 1], [1.5 * t, 4]]), "laser"))
        view = [[2.2, 0.1], [1.5 * (t - 0.13), 4]] if t < 4 else []
        tracked.append(tracker.update(detected(t - 0.13, view, yaw=2.0, yaw_stddev=0.3), "camera"))
    assert {people.ids for people in tracked[3:]} == {tracked[-1].ids}
    assert len(tracked[-1]) == 3
    assert (np.diff([people.t for people in tracked]) >= 0).all()
    np.testing.assert_allclose(tracked[-1].yaw, [2.0, np.nan, 0.0], atol=0.05)
    assert tracked[-1].yaw_stddev[0] > tracked[50].yaw_stddev[0]
    assert tracked[51].xy[2, 0] == pytest.approx(1.5 * tracked[51].t, abs=0.03)


def test_the_people_of_one_source_with_ids_come_and_go_as_it_says():
    tracker = Tracker()
    first = tracker.update(detected(0, [[0, 0], [0, 0]], ["ann", "7"], yaw=[1, np.nan]))
    assert first.ids == ("ann", "7")
    np.testing.assert_array_equal(first.yaw, [1, np.nan])
    jumped = tracker.update(detected(0.1, [[9, 9]], ["7"]))
    assert (jumped.ids, jumped.xy.tolist()) == (("7",), [[9, 9]])
    assert not tracker.update(detected(0.2, [])).ids


def test_two_sources_with_the_same_ids_for_different_people_do_not_mix():
    tracker = Tracker()
    for t in np.arange(0, 1, 0.1):
        tracker.update(detected(t, [[0, 0], [3, 0]], ["1", "2"]), "front")
        people = tracker.update(detected(t, [[3.1, 0], [6, 0]], ["1", "2"]), "rear")
    assert len(set(people.ids)) == len(people) == 3


@pytest.mark.parametrize("restart", [{"t": -5.0}, {"t": 500.0}, {"frame_id": "map"}, None])
def test_a_restart_deletes_all_tracks_and_reuses_no_id(restart):
    tracker = Tracker()
    before = track(lambda t: detected(t, [[0, 0], [3, 0]]), 1, tracker=tracker)[-1]
    if restart is None:
        tracker.reset()
    fields = {"t": 1.1, "frame_id": "odom"} | (restart or {})
    again = People.of(ids=None, xy=[0, 0], confidence=1.0, **fields)
    after = tracker.update(again)
    assert (after.t, after.frame_id, after.ids) == (again.t, again.frame_id, ())
    (name,) = tracker.update(replace(again, t=again.t + 0.1)).ids
    assert name not in before.ids


def test_a_packed_room_and_someone_far_away():
    xy = np.vstack([np.mgrid[0:50, 0:40].reshape(2, -1).T * 0.5, [1e6, 0]])
    tracked = track(lambda t: detected(t, xy + 0.3 * t, yaw=0.0, yaw_stddev=AXIS_ONLY_STDDEV), 0.3)
    assert tracked[-1].ids == tracked[1].ids
    np.testing.assert_allclose(tracked[-1].xy, xy + 0.09, atol=0.05)


def test_it_never_reports_more_than_the_limit_on_people():
    tracker = Tracker()
    for n in range(6):
        xy = np.column_stack([np.arange(2000) * 3.0, np.full(2000, 50.0 * (n // 2))])
        people = tracker.update(detected(0.05 * n, xy, confidence=1.0))
    assert len(people) == MAX_PEOPLE


@pytest.mark.parametrize("seed", range(5))
def test_any_detections_give_valid_people(seed):
    rng = np.random.default_rng(seed)
    tracker = Tracker()
    t = 0.0
    newest = -np.inf
    for _ in range(300):
        t += rng.choice([0, 0.03, 0.1, 0.5, 20], p=[0.2, 0.3, 0.44, 0.05, 0.01])
        n = rng.integers(8)
        detections = detected(
            t - rng.choice([0, 0.13]),
            rng.choice([0, 0.3, 1, 2, np.nan, 1e300], (n, 2), p=[0.3, 0.2, 0.2, 0.2, 0.05, 0.05]),
            rng.choice(["", "1", "2", "a"], n).tolist(),
            yaw=rng.choice([0, 3, 100, np.nan], n),
            yaw_stddev=rng.choice([0, 1e-30, 1, 3, 1e30], n),
            position_stddev=rng.choice([0, 1e-30, 0.2, 1e30], n),
            confidence=rng.choice([0, 1e-30, 0.5, 1, 90], n),
        )
        people = tracker.update(detections, rng.choice(["a", "b"][: 1 + seed % 2]))
        assert people.t >= newest
        newest = people.t
        assert people.usable()[1] == []
        assert np.isfinite([*people.velocity.T, people.position_stddev, people.confidence]).all()
        assert (np.isnan(people.yaw) == ~people.facing_known).all()
        assert (people.yaw_stddev > 0).all()
