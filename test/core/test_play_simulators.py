import numpy as np
import pytest

from socialscene_core.common.geometry import length
from socialscene_core.evaluation.roles import score_finder, score_roles
from socialscene_core.io.tables.people import read_table
from socialscene_core.io.tables.role_labels import UNLABELLED, LabelledRoles, read_labelled
from socialscene_core.learning.shipped.data.tag import varied_play
from socialscene_core.learning.shipped.game import SCENES, examples
from socialscene_core.play.game_features import FEATURES
from socialscene_core.play.roles import RULES, Role
from socialscene_core.play.stage import PlaySettings
from socialscene_core.scene import Frame, People
from socialscene_core.simulation.mingling import mingling_dataset
from socialscene_core.simulation.play.joggers import Joggers
from socialscene_core.simulation.play.moreno_poppe import PaperRun, PaperTag
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.play.record import record
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise
from socialscene_core.simulation.tag import TagGame

NOISE = TrackerNoise(position_noise=0.05, dropouts=0.03, id_changes=1.0)


def positions_and_roles(recording):
    return np.array([f.people.xy for f, _ in recording]), np.array([r for _, r in recording])


def nobody_plays(frames):
    return [LabelledRoles(frame, np.zeros(len(frame.people), int)) for frame in frames]


def test_the_papers_game_swaps_at_a_touch_and_the_new_tagger_stands_for_ten_frames():
    xy, role = positions_and_roles(record(PaperTag(3, 1, 2), 3, duration=40))
    assert ((role == Role.TAGGER).sum(axis=1) == 1).all()
    assert 0 <= xy.min() < xy.max() <= 10
    assert length(np.diff(xy, axis=0)).max() == pytest.approx(0.3)
    swaps = np.argwhere((role[:-12] == Role.RUNNER) & (role[1:-11] == Role.TAGGER))
    assert len(swaps) > 2
    for frame, tagged in swaps:
        assert length(xy[frame, tagged] - xy[frame, role[frame].argmax()]) < 0.7
        assert (xy[frame : frame + 11, tagged] == xy[frame, tagged]).all()


@pytest.mark.parametrize("rule", RULES)
def test_lifelike_players_keep_clear_of_furniture_and_each_other(rule):
    room = reception_hall()
    style = TagStyle(players=6, rule=rule, game_time=20, break_time=4)
    recording = record(TagGame(2, room, style), 2, duration=35)
    xy, role = positions_and_roles(recording)
    assert room.clearance(xy).min() > 0.1
    assert (length(xy[:, :, None] - xy[:, None]) + np.eye(6)).min() > 0.3
    assert all(frame.people.facing_known.all() for frame, _ in recording)
    assert set(role.flat) == {Role.NONE, Role.RUNNER, Role.TAGGER}.union(*RULES[rule].values())


def test_a_seed_gives_the_same_game():
    first, again, other = (
        positions_and_roles(record(TagGame(seed), 0, duration=2))[0] for seed in (5, 5, 6)
    )
    assert (first == again).all()
    assert not (first == other).any()


def test_scores_leave_out_the_first_frame_the_wait_and_the_unlabelled():
    runner = Role.RUNNER
    tagger = Role.TAGGER
    truth = [(tagger, runner)] * 2 + [(runner, tagger)] * 3 + [(UNLABELLED, tagger)]
    found = (
        [(runner, tagger)] + [(tagger, runner)] * 2 + [(runner, tagger)] * 2 + [(tagger, runner)]
    )
    frames = [Frame("", k, People.of(k / 2, "ab", np.eye(2))) for k in range(6)]
    score = score_roles(list(map(LabelledRoles, frames, np.array(truth))), np.array(found))
    assert score.counts.tolist() == [[3, 1], [1, 2]]
    assert score.delays == [0.5]


@pytest.mark.parametrize(
    ("scene", "noise", "min_accuracy"),
    [(lambda seed: PaperTag(seed, 2, 2), None, 0.97), (TagGame, NOISE, 0.93)],
)
def test_the_filter_finds_simulated_taggers_better_than_pairwise(scene, noise, min_accuracy):
    truth = [row for seed in range(900, 904) for row in record(scene(seed), seed, noise=noise)]
    filtered = score_finder(truth, PlaySettings(method="filter"))
    pairwise = score_finder(truth, PlaySettings(method="pairwise"))
    assert filtered.accuracy > min_accuracy > pairwise.accuracy > 0.7


@pytest.mark.parametrize(("scene", "max_false_taggers"), [(PaperRun, 0.02), (Joggers, 0.1)])
def test_people_who_only_run_are_seldom_taggers(scene, max_false_taggers):
    truth = [row for seed in range(900, 908) for row in record(scene(seed, 4), seed, duration=10)]
    assert score_finder(truth, PlaySettings()).false_taggers < max_false_taggers


def test_a_party_is_no_game():
    frames = mingling_dataset(900, duration=40, rate=10, noise=NOISE).frames
    assert score_finder(nobody_plays(frames), PlaySettings()).false_taggers < 0.005


def test_real_pedestrians_are_no_game(data):
    frames = read_table(data / "walking/ucy_zara01/people.csv")
    assert score_finder(nobody_plays(frames), PlaySettings()).false_taggers < 0.01


def test_roles_are_found_in_drawn_chases(data):
    truth = read_labelled(data / "play/charades_chase/tracks.csv")
    assert score_finder(truth, PlaySettings(game_on=True)).accuracy > 0.9


@pytest.mark.parametrize("kind", SCENES)
def test_each_kind_of_training_scene_gives_examples(kind):
    features, games = zip(*examples(varied_play(2, kind, duration=3)), strict=True)
    assert np.isfinite(features).all()
    assert np.shape(features)[1] == len(FEATURES)
    assert set(games) == {kind in ("lifelike", "paper", "frantic")} or kind in ("watched", "patchy")
