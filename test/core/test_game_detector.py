import numpy as np

from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.learning.shipped.data.tag import varied_play
from socialscene_core.learning.shipped.game import examples
from socialscene_core.play.game_detector import GameDetector, GameState, game_logit
from socialscene_core.play.game_features import FEATURES
from socialscene_core.play.stage import RoleFinder
from socialscene_core.scene import People

DT = 0.25


def run(detector, seconds, logit, tagger_probability=1.0, **flags):
    for _ in range(round(seconds / DT)):
        detector.update(DT, logit, tagger_probability, **flags)
    return detector.state


def test_a_game_starts_only_with_a_clear_tagger():
    detector = GameDetector()
    assert run(detector, DT, logit=9, tagger_probability=0.7) is GameState.IDLE
    assert run(detector, DT, logit=9, tagger_probability=0.9) is GameState.PLAYING


def test_an_idle_scene_needs_more_evidence_than_a_new_one():
    assert run(GameDetector(), DT, logit=1) is GameState.PLAYING
    detector = GameDetector()
    run(detector, 20, logit=-9)
    assert run(detector, 5, logit=2.9) is GameState.IDLE
    assert run(detector, DT, logit=3.1) is GameState.PLAYING


def test_a_game_lasts_its_minimum_time_and_ends_at_a_lower_logit_than_it_starts():
    detector = GameDetector()
    run(detector, DT, logit=9)
    assert run(detector, 0.75, logit=-9) is GameState.PLAYING
    assert run(detector, 5, logit=-2.9) is GameState.PLAYING
    assert run(detector, DT, logit=-3.1) is GameState.BREAK


def test_a_break_lasts_as_long_as_the_game_was_played_up_to_a_minute():
    for played, allowed in ((20, 20), (200, 60)):
        detector = GameDetector()
        run(detector, played, logit=9)
        assert run(detector, allowed - DT, logit=-9) is GameState.BREAK
        assert run(detector, DT, logit=-9) is GameState.IDLE


def test_a_game_resumes_easily_during_a_break():
    detector = GameDetector()
    run(detector, 20, logit=9)
    run(detector, 15, logit=-9)
    assert run(detector, DT, logit=0.1) is GameState.PLAYING


def test_naming_taggers_keeps_a_game_on_for_ten_seconds():
    detector = GameDetector()
    run(detector, DT, logit=-9, taggers_named=True)
    assert run(detector, 10 - DT, logit=-9) is GameState.PLAYING
    assert run(detector, DT, logit=-9) is GameState.BREAK


def test_the_shipped_model_names_the_features_that_the_stage_computes():
    model = load_model(MODEL_DIR / "game.npz", "game")
    assert tuple(model["game_features"]) == FEATURES


def test_the_features_have_the_values_that_their_names_say():
    """The tagger runs at 3 m/s, straight at a runner who flees at 2 m/s."""
    finder = RoleFinder()
    for t in np.arange(41) / 10:
        finder.update(People.of(t, "ab", [(3 * t, 0), (9 + 2 * t, 0)]))
    features = dict(zip(FEATURES, finder.game_features, strict=True))
    expected = {
        "tagger_aim_cosine_0.3s": 0.9,
        "target_aim_cosine_0.3s": -0.65,
        "tagger_log_speed_0.3s": np.log(3.2),
        "target_log_speed_0.3s": np.log(2.2),
        "tagger_abs_turn_0.3s": 0,
        "log_distance_0.3s": np.log(5.5),
        "relative_closing_speed_0.3s": 1 / 5.3,
        "tagger_fraction_0.3s": np.tanh(0.5),
        "log_observed_time": np.log(4.1),
        "log_player_count": np.log(2),
    }
    actual = [features[name] for name in expected]
    np.testing.assert_allclose(actual, list(expected.values()), atol=0.05)


def test_the_shipped_network_classifies_new_training_examples():
    for kind in ("lifelike", "street"):
        rows = list(examples(varied_play(3, kind, duration=10)))
        assert np.mean([(game_logit(features) > 0) == label for features, label in rows]) > 0.8
