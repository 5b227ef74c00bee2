"""The learned group detector: its results, its model files and its training."""

from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.common.geometry import as_points, rotate
from socialscene_core.common.model_io import MODEL_DIR, ModelFile, load_model
from socialscene_core.common.person_state import IntervalState
from socialscene_core.errors import InputError
from socialscene_core.evaluation.groups import detect, score_groups
from socialscene_core.groups.learned.clustering import average_linkage
from socialscene_core.groups.learned.detector import LearnedDetector
from socialscene_core.groups.learned.graph import NeighborGraph
from socialscene_core.groups.learned.history import RunningMean
from socialscene_core.groups.learned.rounds import ROUND_FEATURES, FeatureExtractor, load_rounds
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.tables.dataset import Dataset, Labels, read_dataset
from socialscene_core.learning.shipped.data.groups import Schedule, training_stream
from socialscene_core.learning.shipped.groups import exactly_right, fit_groups
from socialscene_core.learning.venue import train_venue
from socialscene_core.scene import Frame, People
from socialscene_core.simulation.mingling import mingling_dataset, varied_dataset
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise
from support.scenes import PARTY, PARTY_GROUPS, people_of, ring

PI = np.pi
NOISE = TrackerNoise(position_noise=0.05, yaw_noise=0.3)


def groups_in(frames, finder=None):
    finder = finder or GroupFinder()
    return [set(Labels.found(finder.update(people)).groups) for people in frames]


def standing(rows, seconds=10.0, rate=5.0):
    return [people_of(rows, t) for t in np.arange(0, seconds, 1 / rate)]


def walking(starts, velocities, seconds=4.0):
    """Tracks with no facing, at 5 Hz."""
    ids = "abcd"[: len(starts)]
    times = np.arange(0, seconds, 0.2)
    return [People.of(t, ids, np.add(starts, np.multiply(velocities, t))) for t in times]


TOGETHER = {
    **{f"face to face at {d} m": ring("ab", radius=d / 2) for d in (0.6, 1.0, 1.2, 1.5)},
    **{f"ring of {n}": ring("abcdefghijkl"[:n], radius=0.4 + 0.09 * n) for n in range(3, 13)},
    **{f"wide ring of {n}": ring("abcdefghijkl"[:n], radius=0.5 + n / 9) for n in (3, 5, 8, 12)},
    "L-shape": [("a", -0.7, 0, 0), ("b", 0, -0.7, PI / 2)],
    "side by side": [("a", 0, 0, 0.15), ("b", 0, 0.65, -0.15)],
    "arc": ring("abcdefg", radius=0.9)[:4],
}
APART = {
    **{f"back to back at {d} m": [("a", 0, 0, PI), ("b", d, 0, 0)] for d in (0.6, 1.0, 1.5)},
    "far apart": ring("ab", radius=1.75),
    "a queue": [(name, 0.8 * index, 0, 0) for index, name in enumerate("abcde")],
    **{f"a queue of two, {d} m apart": [("a", 0, 0, 0), ("b", d, 0, 0)] for d in (0.6, 0.9, 1.2)},
    "a ring facing out": [(i, x, y, yaw + PI) for i, x, y, yaw in ring("abcd")],
}


@pytest.mark.parametrize("name", TOGETHER)
def test_a_formation_is_a_group_from_the_first_frame_on(name):
    everyone = {frozenset(row[0] for row in TOGETHER[name])}
    assert all(found == everyone for found in groups_in(standing(TOGETHER[name], 30, 1)))


@pytest.mark.parametrize("name", APART)
def test_people_who_are_only_near_are_never_a_group(name):
    assert not any(groups_in(standing(APART[name], 30, 1)))


def test_rings_side_by_side_stay_apart():
    rows = [*ring("abcd"), *ring("efgh", (2.0, 0.0))]
    assert all(
        found == {frozenset("abcd"), frozenset("efgh")} for found in groups_in(standing(rows))
    )


def test_groups_are_found_with_no_facing_for_some_or_for_all():
    for unknown in ("ad", "abcdef"):
        rows = [(i, x, y, np.nan if i in unknown else yaw) for i, x, y, yaw in PARTY]
        assert all(found == PARTY_GROUPS for found in groups_in(standing(rows)))


def test_a_facing_that_is_stated_to_be_unsure_counts_for_little():
    rows = [(i, x, y, yaw + PI) for i, x, y, yaw in ring("abc", radius=0.55)]
    unsure = replace(people_of(rows), yaw_stddev=np.full(3, 3.0))
    assert groups_in([people_of(rows)]) == [set()]
    assert groups_in([unsure]) == [{frozenset("abc")}]


def test_groups_hold_through_noise_and_an_occlusion():
    tracker = NoisyTracker(NOISE, seed=0)
    frames = [tracker.update(people) for people in standing(PARTY, 20, 10)]
    frames[100:110] = [people.take(np.arange(1, 6)) for people in frames[100:110]]
    found = groups_in(frames)
    assert all(groups == PARTY_GROUPS for groups in found[10:100] + found[110:])
    assert all(groups == {frozenset("bc"), frozenset("de")} for groups in found[100:110])


def test_someone_who_walks_off_leaves_within_a_second_and_a_half():
    stay = ring("abcd")
    leaving = [people_of([("a", 0.65 + t, 0, 0), *stay[1:]], 20 + t) for t in np.arange(8) / 5]
    assert groups_in(standing(stay, 20) + leaving)[-1] == {frozenset("bcd")}


def test_people_who_walk_together_are_a_group_with_their_velocity():
    finder = GroupFinder()
    *_, groups = map(finder.update, walking([(0, 0), (0, 0.7)], [(1.2, 0)] * 2))
    assert Labels.found(groups).groups == [frozenset("ab")]
    assert groups.velocity[0] == pytest.approx((1.2, 0), abs=0.1)


@pytest.mark.parametrize(
    ("starts", "velocities"),
    [
        ([(-2.5, 0), (2.5, 0.6)], [(1.2, 0), (-1.2, 0)]),
        ([(-2.5, 0), (0, -3.2)], [(1.2, 0), (0, 1.2)]),
        ([(-2.5, 0), (0, 0.7)], [(1.2, 0), (0, 0)]),
    ],
    ids=["meeting", "crossing", "passing someone"],
)
def test_people_who_pass_each_other_are_not(starts, velocities):
    assert not any(groups_in(walking(starts, velocities)))


@pytest.mark.parametrize("seed", range(5))
def test_moving_turning_and_reordering_a_scene_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    frames = [frame.people for frame in varied_dataset(seed, 15, 2).frames]
    shuffled = (people.take(rng.permutation(len(people))) for people in frames)
    moved = [
        replace(p, xy=rotate(p.xy, 2.0) + np.array([5e5, 57e5]), yaw=p.yaw + 2) for p in shuffled
    ]
    assert groups_in(moved) == groups_in(frames)


def test_5_and_30_hz_nearly_agree():
    frames = [frame.people for frame in mingling_dataset(7, 20, 30, noise=NOISE).frames]
    pairs = list(zip(groups_in(frames)[::6], groups_in(frames[::6]), strict=True))
    assert sum(len(a & b) for a, b in pairs) > 0.85 * sum(len(a | b) for a, b in pairs)


def test_the_shipped_model_scores_well_on_unseen_simulated_parties():
    scenes = [mingling_dataset(30_000 + seed, 30, 1, noise=NOISE) for seed in range(8)]
    assert np.mean([score_groups(s, detect(GroupFinder(), s)).f1 for s in scenes]) > 0.85


def test_the_shipped_model_beats_gcff_on_salsa(data):
    for name, gcff in (("salsa_ps", 0.69), ("salsa_cpp", 0.64)):
        dataset = read_dataset(data / "conversations" / name)
        assert score_groups(dataset, detect(GroupFinder(), dataset)).f1 > gcff


@pytest.mark.parametrize(
    ("count", "side"), [(0, 1), (1, 1), (2, 0), (300, 0), (300, 1e6), (2000, 15)]
)
def test_any_crowd_gets_a_valid_partition(count, side):
    detector = LearnedDetector(load_model(MODEL_DIR / "groups.npz", "learned"))
    rng = np.random.default_rng(0)
    for elapsed in (0.0, 0.0, 0.1, 59.0):
        xy = side * rng.random((count, 2))
        yaw = rng.uniform(-PI, PI, count)
        found = detector.update(People.of(0, map(str, range(count)), xy, yaw), elapsed)
        sizes = np.bincount(found.group_of + 1, minlength=1)[1:]
        assert len(sizes) == len(found.confidence)
        assert (sizes > 1).all()
        assert all(((each >= 0) & (each <= 1)).all() for each in (found.confidence, found.strength))


def test_large_and_small_crowds_have_the_same_neighbors():
    near = as_points(np.random.default_rng(0).uniform(0, 5, (40, 2)))
    alone = NeighborGraph(near)
    among_many = NeighborGraph(np.append(near, 100.0 * np.arange(1, 200)))
    assert set(map(tuple, alone.edges.T)) == set(map(tuple, among_many.edges.T))
    assert np.bincount(alone.edges.ravel()).max() == 11


def test_linkage_cuts_a_chain_at_its_weak_link():
    graph = NeighborGraph(np.array([0, 0.5, 1, 1.5, 9], complex))
    score = {(0, 1): 0.4, (1, 2): 0.1, (2, 3): 0.3}
    scores = np.array([score.get(pair, -0.3) for pair in map(tuple, graph.edges.T)])
    assert average_linkage(graph, scores).tolist() == [0, 0, 1, 1, -1]


def test_a_hidden_pair_keeps_its_history_for_a_while_and_then_loses_it():
    history = IntervalState(RunningMean.zeros, max_age=4.0)

    def mean_after(frames_hidden):
        for _ in range(frames_hidden):
            history.advance(((1, 2),), 1.0)
        history.advance(((3, 4), (1, 2)), 1.0)
        return history.rows.update(np.full(2, frames_hidden), 1.0, decay_rate=0.0)[0]

    assert [mean_after(frames) for frames in (0, 2, 10)] == [0, 1, 10]
    assert [mean_after(frames) for frames in (3, 4)] == [6.5, 4]


def test_an_id_that_jumps_gets_a_new_track_and_no_velocity():
    extractor = FeatureExtractor([])
    before, _ = extractor.update(People.of(0, "ab", [(0, 0), (1, 0)]), 0.0)
    after, _ = extractor.update(People.of(0.1, "ab", [(0.1, 0), (3, 0)]), 0.1)
    assert before.people.track_id.tolist() == [0, 1]
    assert after.people.track_id.tolist() == [0, 2]
    assert after.people.velocity[0].real > 0
    assert after.people.velocity[1] == 0


def test_a_group_is_exactly_right_with_nobody_missing_or_added():
    found = [0, 0, 1, 1, -1, 2, 2, 2, 3, 3]
    truth = [4, 4, 0, 0, 0, 1, 1, -1, -1, -1]
    assert exactly_right(np.array(found), np.array(truth)).tolist() == [True, False, False, False]


def test_a_short_training_run_gives_a_working_model(tmp_path):
    rng = np.random.default_rng(0)
    examples = [
        e
        for _ in range(3)
        for e in training_stream(rng, Schedule(np.full(8, 1.0), reset_probability=0.5))
    ]
    model = ModelFile(
        tmp_path, {"kind": np.array("learned"), **fit_groups(examples, rng, steps=300)}
    )
    assert groups_in([people_of(PARTY)], GroupFinder(venue=model)) == [PARTY_GROUPS]


def counter_scene(seed):
    """Two pairs that stand alike. Those at x = 0 are being served, and are labelled as apart."""
    rng = np.random.default_rng(seed)
    frames = []
    for number in range(40):
        people = people_of(
            [*ring("ab", radius=0.5), *ring("cd", (6.0, 0.0), 0.5)], 3.0 * number, "map"
        )
        frames.append(Frame("", number, replace(people, xy=rng.normal(people.xy, 0.05))))
    labels = {("", number): Labels({"1": frozenset("cd")}) for number in range(40)}
    return Dataset("counter", frames, {"": labels})


def test_a_venue_model_learns_where_in_the_room_groups_stand():
    venue = train_venue([counter_scene(0)], "learned", "map")
    unseen = counter_scene(1)
    assert score_groups(unseen, detect(GroupFinder(), unseen)).precision == 0.5
    assert score_groups(unseen, detect(GroupFinder(venue=venue), unseen)).f1 > 0.95
    assert GroupFinder(venue=venue).frame_id == "map"


def test_a_model_with_the_wrong_shape_is_refused():
    model = load_model(MODEL_DIR / "groups.npz", "learned")
    model["round1_w0"] = model["round1_w0"][1:]
    with pytest.raises(InputError, match="damaged"):
        LearnedDetector(model)


def shipped_model():
    return load_model(MODEL_DIR / "groups.npz", "learned")


def keep_inputs(model, network, rows):
    for key in (f"{network}_features", f"{network}_w0"):
        model[key] = model[key][rows]


def assert_same_results(model, other_model):
    detector = LearnedDetector(model)
    other_detector = LearnedDetector(other_model)
    for frame in mingling_dataset(3, 10, 2, noise=NOISE).frames:
        partition = detector.update(frame.people, 0.5)
        assert len(partition.confidence) > 0
        np.testing.assert_equal(partition, other_detector.update(frame.people, 0.5))


def test_features_have_the_values_that_their_names_say():
    extractor = FeatureExtractor(load_rounds(shipped_model())[:-1])
    _, features = extractor.update(people_of([("a", 0, 0, 0), ("b", 2, 0, PI / 2)]), 0.0)
    from_a = dict(zip(ROUND_FEATURES["round2"], features[:, 0, 0], strict=True))
    certainty = np.exp(-(0.25**2) / 2)
    expected = {
        "own_facing_along": certainty,
        "own_facing_across": 0,
        "other_facing_along": 0,
        "other_facing_across": -certainty,
        "own_nearest_distance": 2,
        "own_crowd_density": np.exp(-4),
        "facing_dot_product": 0,
        "scene_facing_certainty": certainty,
        "distance": 2,
        "focus_distance": np.hypot(2 - 0.7 * certainty, 0.7 * certainty),
        "own_log_group_size": np.log1p(from_a["probability"]),
        "mean_probability_long": from_a["probability"],
    }
    assert {name: from_a[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_a_model_with_its_features_in_another_order_gives_the_same_results():
    venue = train_venue([counter_scene(0)], "learned")
    reordered = ModelFile(venue.path, venue)
    rng = np.random.default_rng(0)
    for network in (*ROUND_FEATURES, "confidence"):
        keep_inputs(reordered, network, rng.permutation(len(venue[f"{network}_features"])))
    assert_same_results(venue, reordered)


def test_a_model_that_reads_fewer_features_gives_the_others_no_weight():
    fewer = shipped_model()
    keep_inputs(fewer, "round1", slice(1, None))
    zeroed = shipped_model()
    zeroed["round1_w0"][0] = 0
    assert_same_results(fewer, zeroed)


@pytest.mark.parametrize("network", [*ROUND_FEATURES, "confidence"])
def test_a_model_that_reads_an_unknown_feature_is_refused(network):
    model = shipped_model()
    model[f"{network}_features"][3] = "height"
    with pytest.raises(InputError, match="reads the feature 'height'"):
        LearnedDetector(model)


def test_a_venue_model_of_format_1_gets_the_names_of_its_features(tmp_path):
    venue = train_venue([counter_scene(0)], "learned")
    unnamed = {key: array for key, array in venue.items() if not key.endswith("_features")}
    np.savez(tmp_path / "old.npz", **unnamed | {"format_version": 1})
    upgraded = load_model(tmp_path / "old.npz", "learned")
    assert upgraded["round2_features"][-1] == f"other_near_spot_{len(venue['spots']) - 1}"
    np.testing.assert_equal(dict(upgraded), dict(venue))
