"""The pieces that the stages share."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from socialscene_core.common import kalman
from socialscene_core.common.geometry import Pose
from socialscene_core.common.grid import Grid
from socialscene_core.common.named_arrays import NamedArrays, concatenate, remap
from socialscene_core.common.neighbors import pairs_within
from socialscene_core.common.person_state import PersonState
from socialscene_core.common.reidentification import reidentify
from socialscene_core.common.running_mean import running_mean, weighted_running_mean
from socialscene_core.common.timeline import Timeline


def test_only_a_jump_or_another_frame_restarts_a_stream():
    timeline = Timeline()
    steps = [(10, "a"), (10.5, "a"), (10.3, "a"), (11, "a"), (2, "a"), (500, "a"), (501, "b")]
    assert [timeline.advance(*step) for step in steps] == [None, 0.5, 0, 0.5, None, None, None]


@pytest.mark.parametrize(("stamps", "repeats"), [([7.0], 10), ([6.0, 7.0], 60)])
def test_repeated_stamps_take_no_time_until_the_clock_is_stuck(stamps, repeats):
    timeline = Timeline()
    for t in stamps:
        timeline.advance(t)
    assert [timeline.advance(7.0) for _ in range(repeats + 2)] == [0] * repeats + [0.1, 0.1]
    assert [timeline.advance(t) for t in (7.5, 7.5)] == [0.5, 0]
    assert (timeline.t, timeline.clock) == pytest.approx((7.5, 7.7))


@dataclass
class Counts(NamedArrays):
    frames: np.ndarray
    motion: kalman.KalmanState


def counts(count):
    return Counts(np.zeros(count), kalman.initiate(np.zeros((count, 2)), 1.0, 1.0))


def test_rows_are_read_and_written_in_every_array_at_once():
    table = concatenate(counts(2), counts(1))
    rows = table[[0, 2]]
    rows.frames += 1
    rows.motion.position += 5
    table[[0, 2]] = rows
    assert table.frames.tolist() == [1, 0, 1]
    assert table.motion.position[:, 1].tolist() == [5, 0, 5]


def test_a_matrix_follows_its_people_along_both_axes():
    matrix = np.array([[0, 1], [2, 3]])
    rearranged = remap(matrix, np.array([1, -1, 0]), 9, axes=(0, 1))
    assert rearranged.tolist() == [[3, 9, 2], [9, 9, 9], [1, 9, 0]]


def test_state_follows_an_id_through_a_short_absence_and_not_a_long_one():
    state = PersonState(counts, max_age=1.0)

    def frames_seen(ids, t):
        unseen_for = state.begin_frame(ids, t)
        state.rows.frames += 1
        return state.rows.frames.tolist(), unseen_for.tolist()

    frames_seen(("a", "b"), 0.0)
    frames_seen(("a",), 0.5)
    assert frames_seen(("c", "b", "a"), 0.75) == ([1, 2, 3], [np.inf, 0.75, 0.25])
    frames_seen(("c",), 1.0)
    assert frames_seen(("b", "c"), 2.0) == ([1, 3], [np.inf, 1.0])


def test_state_does_not_grow_with_the_number_of_ids_ever_seen():
    state = PersonState(counts, max_age=1.0)
    for second in range(1000):
        state.begin_frame((str(second),), second)
        if second == 10:
            early = len(pickle.dumps(state))
    assert len(pickle.dumps(state)) < early + 20


@pytest.mark.parametrize("rate", [2, 30])
def test_a_running_mean_does_not_depend_on_the_frame_rate(rate):
    mean = 0.0
    for _ in range(3 * rate):
        mean = running_mean(mean, 1.0, 1 / rate, time_constant=1.5)
    assert mean == pytest.approx(1 - np.exp(-2))


def test_a_weighted_mean_is_not_biased_by_its_initial_value():
    mean, weight = weighted_running_mean(100.0, 0.0, 2.0, 1.0, 1.0, np.log(2))
    mean, weight = weighted_running_mean(mean, weight, 5.0, 1.0, 1.0, np.log(2))
    assert (mean, weight) == pytest.approx(((0.5 * 2 + 5) / 1.5, 1.5))


def test_the_closest_new_id_replaces_a_lost_person():
    new = np.array([[0.4, 0.0], [0.1, 0.0], [5.0, 0.9]])
    lost = np.array([[0.0, 0.0], [5.0, 0.0]])
    assert reidentify(new, lost, 0.5).tolist() == [-1, 0, -1]
    assert reidentify(new, lost, np.array([0.5, 1.0])).tolist() == [-1, 0, 1]


@pytest.mark.parametrize("count", [0, 10, 200])
def test_pairs_are_those_within_the_distance(count):
    xy = np.random.default_rng(0).uniform(0, 8, (count, 2))
    expected = {(i, j) for j in range(count) for i in range(j) if np.hypot(*xy[i] - xy[j]) <= 2}
    assert set(zip(*pairs_within(xy, 2.0), strict=True)) == expected


def test_a_rotated_grid_gives_the_cell_under_each_point():
    grid = Grid(Pose(10.0, 0.0, np.pi / 2), 0.5, (2, 3))
    points = np.array([[9.9, 0.1], [9.1, 1.4], [10.1, 0.1], [np.nan, 0.0]])
    assert grid.values_at(np.arange(6).reshape(2, 3), points, -1).tolist() == [0, 5, -1, -1]


def test_the_kalman_filter_agrees_with_the_matrix_form():
    dt, process_noise, variance = 0.3, 2.0, 0.04
    transition = np.array([[1, dt], [0, 1]])
    added = process_noise * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    mean = np.array([[1.0, 2.0], [0.0, 0.0]])
    covariance = np.diag([variance, 4.0])
    state = kalman.initiate(mean[:1], variance, 4.0)
    for measured in np.array([[1.3, 2.1], [1.7, 2.0]]):
        mean = transition @ mean
        covariance = transition @ covariance @ transition.T + added
        gain = covariance[:, :1] / (covariance[0, 0] + variance)
        mean = mean + gain * (measured - mean[0])
        covariance = covariance - gain * covariance[0]
        state = kalman.update(kalman.predict(state, dt, process_noise), measured[None], variance)
    np.testing.assert_allclose([state.position[0], state.velocity[0]], mean)
    entries = [state.position_variance, state.covariance, state.velocity_variance]
    np.testing.assert_allclose(np.ravel(entries), covariance[np.triu_indices(2)])
