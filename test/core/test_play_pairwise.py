import math

import pytest

from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from support.games import catch, find_roles


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def pair(*positions, **settings):
    """The roles of a and b, given the (a, b) positions of each tenth of a second."""
    frames = [People.of(k / 10, "ab", xy) for k, xy in enumerate(positions)]
    return find_roles(frames, method="pairwise", **settings)[-1]


def test_a_chase_is_the_product_of_the_papers_terms():
    roles = pair([(-0.2, 0), (2.85, 0.85)], [(0, 0), (3, 1)], interaction_threshold=0.1)
    aim = math.degrees(math.atan2(1, 3))
    course_gap = 45
    directions = sigmoid(0.6 * (35 - aim)) * sigmoid(0.6 * (50 - course_gap))
    speeds = sigmoid(4 * (2 - 1)) * sigmoid(4 * (1.5 * math.sqrt(2) - 1))
    expected = directions * speeds * math.exp(-10 / (2 * 12**2))
    assert roles.tagger_probability[0] == pytest.approx(expected, rel=1e-4)
    assert roles.role.tolist() == [Role.TAGGER, Role.RUNNER]
    assert {i[:3] for i in roles.interactions} == {("a", "b", "chase"), ("b", "a", "avoid")}


def test_running_at_someone_who_stands_is_an_approach_even_across_the_wrap_of_angles():
    roles = pair([(0.3, 0.01), (-2, 0.05)], [(0, 0), (-2, 0.05)])
    assert [i[:3] for i in roles.interactions] == [("a", "b", "approach")]


def test_a_low_probability_is_smoothed_with_the_previous_frame():
    positions = [[(-0.3, 0), (3, 0)], [(0, 0), (3, 0)], [(0.11, 0), (3, 0)]]
    strong, weak = (
        pair(*positions[k : k + 2], interaction_threshold=0.1).tagger_probability[0] for k in (0, 1)
    )
    assert weak < 0.6
    assert pair(*positions).tagger_probability[0] == pytest.approx(
        0.75 * strong + 0.25 * weak, 1e-4
    )


@pytest.mark.parametrize("method", ["filter", "pairwise"])
def test_an_own_interaction_is_reported_and_changes_no_other(method):
    own = ("gain: closing_speed>0.5 * distance<3 * aim_deg<20",)
    plain, extended = (find_roles(catch(), method=method, own_interactions=o) for o in ((), own))
    assert ("cat", "mouse", "gain") in [i[:3] for i in extended[20].interactions]
    for a, b in zip(plain, extended, strict=True):
        assert a.interactions == tuple(i for i in b.interactions if i.kind != "gain")


def test_an_own_interaction_can_make_a_tagger():
    creeping = [(-0.05, 0), (2, 0)], [(0, 0), (2, 0)]
    own = ("stalk by tagger: aim_deg<20 * target_speed<1",)
    assert (pair(*creeping).taggers, pair(*creeping, own_interactions=own).taggers) == ([], ["a"])
