import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socialscene_core.errors import InputError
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
    people, corrections = People.of(0, [r[0] for r in rows], [(r[1], 0) for r in rows]).usable()
    placed = [row for row in rows if abs(row[1]) < 1e9]
    assert people.xy[:, 0].tolist() == [row[1] for row in placed]
    assert len(set(people.ids) - {""}) == len(placed)
    assert bool(corrections) == (people.ids != tuple(row[0] for row in rows))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"ids": ["a", "b"], "xy": np.zeros((3, 2))}, "2 ids for 3 positions"),
        ({"xy": np.zeros((2, 3))}, r"xy must have the shape \(people, 2\), not \(2, 3\)"),
        ({"xy": [0, 0, 1, 1]}, "xy must have the shape"),
        ({"xy": [(0, 0), (1,)]}, "xy must be an array of numbers"),
        ({"yaw": [0.0]}, "yaw must have the shape"),
        ({"yaw": ["north", "south"]}, "yaw must be an array of numbers"),
        ({"velocity": np.zeros((2, 3))}, "velocity must have the shape"),
        ({"confidence": [1, 1, 1]}, "confidence must have the shape"),
        ({"t": np.nan}, "t must be a finite number"),
        ({"t": None}, "t must be a finite number"),
    ],
)
def test_arrays_that_do_not_match_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        People.of(**({"t": 0, "ids": ["a", "b"], "xy": np.eye(2)} | arguments))


def test_ids_become_text_and_the_callers_arrays_are_not_changed():
    yaw_stddev = np.zeros(2)
    people = People.of(0, np.array([7, 8]), np.eye(2), 0.0, yaw_stddev=yaw_stddev)
    assert people.ids == ("7", "8")
    assert yaw_stddev.tolist() == [0, 0]
