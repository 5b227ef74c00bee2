import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socialscene_core import kalman
from socialscene_core.common.neighbors import pairs_within
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import InputError
from socialscene_core.roster import Roster
from socialscene_core.scene import MAX_PEOPLE, People


def test_facing_is_unknown_without_a_yaw_or_with_endless_uncertainty():
    yaw, stddev = [1.0, np.nan, 1.0, 1.0], [0.0, 0.1, np.inf, 0.5]
    people = People.of(0, "abcd", np.zeros((4, 2)), yaw, yaw_stddev=stddev)
    assert people.yaw_stddev.tolist() == [0.25, np.inf, np.inf, 0.5]
    assert np.isnan(people.yaw).tolist() == [False, True, True, False]


def test_too_many_people_are_refused():
    with pytest.raises(InputError, match="limit of 5,000"):
        People.of(0, None, np.zeros((MAX_PEOPLE + 1, 2)))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["", "a", "b", "a#1", "#1"]), st.floats())))
def test_usable_people_are_all_placed_and_have_their_own_ids(rows):
    people, mended = People.of(0, [r[0] for r in rows], [(r[1], 0) for r in rows]).usable()
    placed = [row for row in rows if abs(row[1]) < 1e9]
    assert people.xy[:, 0].tolist() == [row[1] for row in placed]
    assert len(set(people.ids) - {""}) == len(placed)
    assert bool(mended) == (people.ids != tuple(row[0] for row in rows))


def test_only_a_jump_or_another_frame_starts_afresh():
    timeline = Timeline()
    steps = [(10, "a"), (10.5, "a"), (10.3, "a"), (11, "a"), (2, "a"), (500, "a"), (501, "b")]
    assert [timeline.advance(*step) for step in steps] == [None, 0.5, 0, 0.5, None, None, None]


def test_a_slot_outlasts_a_short_absence_and_is_then_reused():
    roster = Roster(patience=1.0)
    (_, slot), _ = roster.update(("a", "b"), 0.0)
    roster.update(("a",), 0.4)
    slots, absent = roster.update(("b", "c"), 0.8)
    assert (slots[0], absent.tolist()) == (slot, [0.8, np.inf])
    for second in range(2, 200):
        roster.update((str(second),), second)
    assert roster.capacity == 16


@pytest.mark.parametrize("count", [0, 10, 200])
def test_pairs_are_those_within_reach(count):
    xy = np.random.default_rng(0).uniform(0, 8, (count, 2))
    expected = {(i, j) for j in range(count) for i in range(j) if np.hypot(*xy[i] - xy[j]) <= 2}
    assert set(zip(*pairs_within(xy, 2.0), strict=True)) == expected


def test_the_filter_agrees_with_the_matrix_form():
    dt, agility, noise = 0.3, 2.0, 0.04
    step = np.array([[1, dt], [0, 1]])
    gained = agility * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    mean, covariance = np.array([[1.0, 2.0], [0.0, 0.0]]), np.diag([noise, 4.0])
    states = kalman.start(mean[:1], noise, 4.0)
    for seen in np.array([[1.3, 2.1], [1.7, 2.0]]):
        mean, covariance = step @ mean, step @ covariance @ step.T + gained
        gain = covariance[:, :1] / (covariance[0, 0] + noise)
        mean, covariance = mean + gain * (seen - mean[0]), covariance - gain * covariance[0]
        states = kalman.correct(kalman.predict(states, dt, agility), seen[None], noise)
    np.testing.assert_allclose(states[0], [*mean.ravel(), *covariance[np.triu_indices(2)]])
