from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.errors import InputError
from socialscene_core.play.roles import Role
from socialscene_core.play.stage import MAX_PLAYERS, PlaySettings, RoleFinder
from socialscene_core.scene import People
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.tag import TagGame
from support.games import catch, find_roles, named_roles

METHODS = pytest.mark.parametrize("method", ["filter", "pairwise"])


def lifelike(seed, seconds=8, **style):
    game = TagGame(seed, style=TagStyle(game_time=1e3, **style))
    return [game.step(0.1) for _ in range(10 * seconds)]


@pytest.mark.parametrize("rate", [4, 10, 30])
def test_a_touch_swaps_the_roles_and_is_reported_once(rate):
    found = find_roles(catch(rate), game_on=True)
    during = found[2 * rate]
    assert named_roles(during) == {"cat": Role.TAGGER, "mouse": Role.RUNNER, "owl": Role.RUNNER}
    assert during.target.tolist() == during.arrow_to.tolist() == [1, -1, -1]
    assert {i[:3] for i in during.interactions} == {
        ("cat", "mouse", "chase"),
        ("mouse", "cat", "avoid"),
    }
    assert found[-1].taggers == ["mouse"]
    assert found[-1].time_in_role[:2] == pytest.approx([3, 3], abs=0.5)
    (tag,) = [tag for roles in found for tag in roles.tags]
    assert (tag.tagger_id, tag.tagged_id) == ("cat", "mouse")
    assert (tag.t, tag.x, tag.y) == pytest.approx((3, 9.3, 0), abs=0.6)


@pytest.mark.parametrize(
    ("rule", "role"), [("infection", Role.TAGGER), ("freeze", Role.FROZEN), ("out", Role.OUT)]
)
def test_variants_keep_the_tagger(rule, role):
    found = find_roles(catch(swap=False, joins=rule == "infection"), game_on=True, rule=rule)
    assert named_roles(found[-1]) == {"cat": Role.TAGGER, "mouse": role, "owl": Role.RUNNER}
    assert [tag[1:3] for roles in found for tag in roles.tags] == [("cat", "mouse")]


def test_a_change_of_rule_frees_the_frozen_and_keeps_the_tagger():
    *frames, last = catch(swap=False)
    finder = RoleFinder(PlaySettings(game_on=True, rule="freeze"))
    assert [finder.update(people) for people in frames][-1].role[1] == Role.FROZEN
    finder.settings = replace(finder.settings, rule="classic")
    assert finder.update(last).role.tolist() == [Role.TAGGER, Role.RUNNER, Role.RUNNER]


def test_the_method_can_change_in_mid_game():
    finder = RoleFinder()
    for number, people in enumerate(catch()[:25]):
        finder.settings = PlaySettings(game_on=True, method=("filter", "pairwise")[number // 8 % 2])
        assert finder.update(people).taggers == ["cat"] or number % 8 < 2


def test_a_game_is_noticed_and_ends_when_everyone_stands():
    frames = lifelike(1)
    frames += [replace(frames[-1], t=frames[-1].t + k / 10) for k in range(1, 100)]
    found = find_roles(frames)
    assert np.mean([roles.game_on for roles in found[20:80]]) > 0.9
    assert not found[-1].game_on
    assert not found[-1].role.any()
    assert found[-1].tagger_probability.max() < 0.5


def test_a_named_tagger_keeps_the_role_though_nobody_moves():
    finder = RoleFinder()
    still = [People.of(k / 10, "abc", [(0, 0), (3, 0), (0, 3)]) for k in range(60)]
    assert not finder.update(still[0]).game_on
    with pytest.raises(InputError, match="'z' is not a player"):
        finder.name_taggers(["z"])
    finder.name_taggers(["b"])
    assert all(finder.update(people).taggers == ["b"] for people in still[1:])
    finder.reset()
    assert finder.update(still[-1]).taggers == []
    assert find_roles(still, first_taggers=("a", "c"))[-1].taggers == ["a", "c"]


@METHODS
def test_people_outside_the_play_area_are_spectators(method):
    found = find_roles(catch(), method=method, game_on=True, play_area=(-5, -3, 20, 3))[20]
    assert named_roles(found) == {"cat": Role.TAGGER, "mouse": Role.RUNNER, "owl": Role.NONE}


def test_a_play_area_may_be_any_polygon():
    l_shape = PlaySettings(play_area=(0, 0, 4, 0, 4, 2, 2, 2, 2, 4, 0, 4))
    points = np.array([(1, 1), (3, 1), (1, 3), (1, 2), (3, 3), (-1, 2), (5, 1)], float)
    assert l_shape.in_play_area(points).tolist() == [True] * 4 + [False] * 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"play_area": (0, 0, 1)}, "play_area"),
        ({"play_area": (0, 0)}, "play_area"),
        ({"play_area": (0, 0, 0, 5)}, "play_area"),
        ({"method": "pairwise", "rule": "freeze"}, "need filter"),
        ({"own_interactions": ("no colon",)}, "an interaction has the form"),
        ({"own_interactions": ("leap: height>1",)}, "closing_speed"),
        ({"own_interactions": ("chase: near",)}, "already"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        PlaySettings(**settings)


def test_an_arrow_can_point_to_the_runner_longest_untagged():
    last = find_roles(catch(), game_on=True, arrows="longest_untagged")[-1]
    assert (last.target[1], last.arrow_to[1]) == (0, 2)


def test_a_waiting_tagger_keeps_the_role_through_a_dropout_and_a_new_id():
    frames = catch()
    hidden = [people.take(np.array([0, 2])) for people in frames[33:37]]
    renamed = [replace(people, ids=("cat", "rat", "owl")) for people in frames[37:]]
    found = find_roles(frames[:33] + hidden + renamed, game_on=True)
    assert all(roles.taggers == [] for roles in found[33:37])
    assert all(roles.taggers == ["rat"] for roles in found[37:])


def test_roles_stay_with_the_bodies_when_a_tracker_swaps_two_ids():
    frames = catch()[:25]
    frames[15:] = [replace(people, ids=("owl", "mouse", "cat")) for people in frames[15:]]
    assert all(roles.taggers == ["owl"] for roles in find_roles(frames, game_on=True)[15:])


@pytest.mark.parametrize("swap_frame", [15, 33], ids=["before the touch", "after it"])
def test_interactions_and_tags_name_the_ids_that_a_tracker_has_swapped(swap_frame):
    frames = catch()
    frames[swap_frame:] = [replace(p, ids=("owl", "mouse", "cat")) for p in frames[swap_frame:]]
    found = find_roles(frames, game_on=True)
    assert [(tag.tagger_id, tag.tagged_id) for r in found for tag in r.tags] == [("owl", "mouse")]
    assert ("mouse", "owl", "chase") in {i[:3] for i in found[-1].interactions}


def test_a_tagger_keeps_the_role_when_a_new_id_comes_under_a_repeated_stamp():
    frames = catch()[:25]
    renamed = [replace(people, ids=("lion", "mouse", "owl")) for people in frames[19:]]
    found = find_roles(frames[:20] + renamed, game_on=True)
    assert all(roles.taggers == ["lion"] for roles in found[20:])


def test_a_newcomer_joins_as_a_runner():
    frames = catch()[:25]
    frames[:15] = [people.take(np.array([0, 1])) for people in frames[:15]]
    assert all(roles.taggers == ["cat"] for roles in find_roles(frames, game_on=True)[5:])


@METHODS
@pytest.mark.parametrize("seed", range(3))
def test_order_translation_rotation_epoch_and_given_velocities_have_no_effect(method, seed):
    rng = np.random.default_rng(seed)
    frames = lifelike(seed, seconds=5)
    moved = [
        replace(
            people,
            t=people.t + 1.7e9,
            xy=people.xy[:, ::-1] * (-1, 1) + (5e5, 4e6),
            velocity=0 * people.xy,
        ).take(rng.permutation(len(people)))
        for people in frames
    ]
    for a, b in zip(
        find_roles(frames, method=method)[3:], find_roles(moved, method=method)[3:], strict=True
    ):
        order = [b.people.ids.index(name) for name in a.people.ids]
        np.testing.assert_allclose(a.tagger_probability, b.tagger_probability[order], atol=0.02)


@METHODS
def test_a_jump_in_time_resets_the_stage_and_a_late_or_repeated_frame_does_not(method):
    frames = catch()[:25]
    settings = {"method": method, "game_on": True}
    looped = find_roles(frames + frames, **settings)[25:]
    once = find_roles(frames, **settings)
    assert [r.tagger_probability.tolist() for r in looped] == [
        r.tagger_probability.tolist() for r in once
    ]
    late = find_roles([*frames[:20], frames[19], frames[11], *frames[20:]], **settings)
    assert all(roles.taggers == ["cat"] for roles in late[15:])


@pytest.mark.parametrize(
    "settings", [{"method": "pairwise"}, {}, {"rule": "freeze", "game_on": True}]
)
@pytest.mark.parametrize("seed", range(4))
def test_any_stream_gives_well_formed_roles(settings, seed):
    rng = np.random.default_rng(seed)
    finder = RoleFinder(PlaySettings(**settings))
    t = 0.0
    for _ in range(80):
        n = rng.choice([0, 1, 2, 3, 8])
        t += rng.choice([0, 1e-7, 0.03, 0.1, 0.1, 0.5, -0.3, 7])
        xy = rng.integers(3, size=(n, 2)) * rng.choice([0, 0.4, 1, 1e6])
        with np.errstate(all="raise", under="ignore"):
            roles = finder.update(People.of(t, map(str, rng.permutation(10)[:n]), xy))
        assert len(roles.role) == len(roles.target) == n
        assert ((roles.tagger_probability >= 0) & (roles.tagger_probability <= 1)).all()
        assert (roles.time_in_role >= 0).all()
        assert (roles.target[roles.role != Role.TAGGER] == -1).all()
        assert (roles.target != np.arange(n)).all()


@METHODS
def test_a_chase_is_found_in_a_packed_crowd(method):
    crowd = np.random.default_rng(0).uniform((0, 5), (20, 25), (2000, 2))
    frames = [
        People.of(p.t, [*p.ids, *map(str, range(2000))], np.vstack([p.xy, crowd]))
        for p in catch()[:25]
    ]
    last = find_roles(frames, method=method, game_on=True)[-1]
    assert last.taggers == ["cat"]
    assert np.count_nonzero(last.role) == MAX_PLAYERS


def test_things_that_only_might_be_people_start_no_game_but_a_player_stays_one():
    def with_confidence(confidence_at):
        frames = [
            replace(people, confidence=np.full(3, confidence_at(people.t))) for people in catch()
        ]
        return named_roles(find_roles(frames, game_on=True)[20])

    assert set(with_confidence(lambda t: 0.4).values()) == {Role.NONE}
    assert with_confidence(lambda t: 0.9 if t < 1 else 0.4)["cat"] == Role.TAGGER
