"""The histograms, the Parzen classifier and the involvement that the stage reports."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.errors import InputError
from socialscene_core.evaluation.groups import detect, score_associates
from socialscene_core.groups.associates.classifier import load_associate_classifier
from socialscene_core.groups.associates.features import ASSOCIATE_FEATURES, find_candidates
from socialscene_core.groups.associates.parzen import Parzen
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.groups.stage import METHODS, GroupFinder, GroupSettings
from socialscene_core.learning.fit_associates import (
    AssociateExamples,
    associate_examples,
    fit_parzen,
    tune_parzen,
)
from socialscene_core.learning.shipped.associates import training_scenes
from socialscene_core.learning.venue import model_from_arrays
from socialscene_core.scene import InvolvementLevel
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import mingling_dataset
from support.scenes import people_of, ring


@pytest.fixture(params=METHODS)
def finder(request):
    return GroupFinder(GroupSettings(method=request.param))


def with_outsider(size, behind, yaw):
    """A ring with 0.8 m between neighbours, and last of all someone behind its first member."""
    radius = max(0.5, 0.4 / np.sin(np.pi / size))
    return [*ring([f"m{k}" for k in range(size)], radius=radius), ("x", radius + behind, 0, yaw)]


def test_histograms_of_a_scene_with_known_answers():
    # The candidate faces +y. One member is 1 m ahead, facing back; one is 2 m away at 45° to the
    # left, halfway between two bins, and faces +y too.
    position = np.array([0, 1j, 2 * np.exp(0.75j * np.pi)])
    facing = np.array([1j, -1j, 1j])
    found = find_candidates(position, facing, np.array([-1, 0, 0]))
    assert (found.rows.tolist(), found.group.tolist()) == ([0], [0])

    def histogram(name):
        return [found.feature(f"{name}_bin_{index}")[0] for index in range(12)]

    rest = [0] * 9
    far = 0.5 * np.exp(-1)
    assert histogram("proximity") == pytest.approx([np.exp(-0.5), far, far, *rest], abs=1e-6)
    assert histogram("orientation") == pytest.approx([-1, 0.5, 0.5, *rest], abs=1e-6)
    assert histogram("size") == pytest.approx([0.5, 0.25, 0.25, *rest], abs=1e-6)


def test_parzen_is_a_ratio_of_sums_of_gaussians():
    rng = np.random.default_rng(0)
    widths = rng.uniform(0.5, 2, 3)
    centers = rng.normal(size=(8, 3))
    weights = rng.random(8)
    levels = np.arange(8) % 4
    points = rng.normal(size=(5, 3))
    windows = [multivariate_normal(center, np.diag(widths**2)).pdf(points) for center in centers]
    density = np.array([(weights * np.transpose(windows))[:, levels == k].sum(1) for k in range(4)])
    found = Parzen(widths, centers, np.log(weights), levels)(points)
    assert found == pytest.approx((density / density.sum(axis=0)).T)


@pytest.mark.parametrize("size", range(2, 13))
@pytest.mark.parametrize("behind", [0.5, 0.7, 1.0])
def test_someone_behind_a_member_is_an_associate_only_if_facing_in(finder, size, behind):
    groups = finder.update(people_of(with_outsider(size, behind, np.pi)))
    assert groups.level.tolist() == [InvolvementLevel.MEMBER] * size + [
        InvolvementLevel.ASSOCIATE_OUT
    ]
    assert groups.group_of.tolist() == [0] * (size + 1)
    finder.reset()
    assert (
        finder.update(people_of(with_outsider(size, behind, 0.0))).level[-1]
        == InvolvementLevel.SINGLETON
    )


def test_the_feedback_takes_an_in_group_associate_out_of_the_group():
    """A frustum this wide takes anyone on the ring for a member, however they are turned."""
    arrays = Frustum(default_sigmas=(3.0, 8.0)).to_arrays()
    (name, x, y, yaw), *others = ring("abcde", radius=0.8)
    people = people_of([(name, x + 0.1, y, yaw + 1.6), *others])
    venue = model_from_arrays("spatial-f", arrays)
    finders = (GroupFinder(GroupSettings(feedback=on), venue=venue) for on in (False, True))
    assert [f.update(people).level[0] for f in finders] == [
        InvolvementLevel.MEMBER,
        InvolvementLevel.ASSOCIATE_IN,
    ]


def test_someone_walking_past_behind_a_group_is_no_associate(finder):
    for t in np.arange(0, 6, 0.1):
        rows = [*ring("abcd"), ("x", 1.4, 1.2 * t - 4, np.pi / 2 + 0.7)]
        assert finder.update(people_of(rows, t)).level[-1] == InvolvementLevel.SINGLETON


def test_involvement_does_not_flicker_under_noise(finder):
    rng = np.random.default_rng(0)
    rows = with_outsider(4, 0.9, np.pi - 0.7)
    levels = []
    for t in np.arange(0, 20, 0.1):
        noisy = [(name, *rng.normal(values, (0.04, 0.04, 0.3))) for name, *values in rows]
        levels.append(finder.update(people_of(noisy, t)).level[-1])
    assert set(levels[15:]) == {InvolvementLevel.ASSOCIATE_OUT}  # Once the running mean has filled.


def test_associates_are_found_in_unseen_simulated_scenes():
    style = Style(associate_fraction=0.6, stay_duration=60.0)
    scenes = [mingling_dataset(seed, 120.0, 1.0, style=style) for seed in range(4)]
    assert np.mean([score_associates(s, detect(GroupFinder(), s)).f1 for s in scenes]) > 0.65


def test_a_classifier_fitted_on_a_few_scenes_works_on_others():
    parzen = fit_parzen(associate_examples(training_scenes(0, count=12)), seed=0)
    features, levels = associate_examples(training_scenes(1, count=6))
    right = parzen(features).argmax(axis=1) == levels
    assert right[levels == InvolvementLevel.MEMBER].mean() > 0.85
    assert right[levels == InvolvementLevel.ASSOCIATE_OUT].mean() > 0.5


def test_tuning_with_no_examples_changes_nothing():
    shipped = load_associate_classifier()
    same = tune_parzen(shipped, AssociateExamples(shipped.centers[:0], shipped.levels[:0]))
    assert same.centers == pytest.approx(shipped.centers)
    assert same.log_weights == pytest.approx(shipped.log_weights)


def shipped_model_with_columns(columns):
    model = load_model(MODEL_DIR / "associates.npz", "associates")
    for key in ("associate_features", "associate_widths", "associate_centers"):
        model[key] = model[key][..., columns]
    return model


def test_a_classifier_with_its_features_in_another_order_gives_the_same_probabilities():
    shipped = load_associate_classifier()
    order = np.random.default_rng(0).permutation(len(ASSOCIATE_FEATURES))
    reordered = load_associate_classifier(shipped_model_with_columns(order))
    assert reordered(shipped.centers) == pytest.approx(shipped(shipped.centers))
    saved = model_from_arrays("associates", reordered.to_arrays(ASSOCIATE_FEATURES))
    assert load_associate_classifier(saved)(shipped.centers) == pytest.approx(
        shipped(shipped.centers)
    )


def test_a_classifier_that_reads_fewer_features_ignores_the_others():
    shipped = load_associate_classifier()
    stance_only = load_associate_classifier(shipped_model_with_columns(slice(36, None)))
    expected = Parzen(
        shipped.widths[36:], shipped.centers[:, 36:], shipped.log_weights, shipped.levels
    )
    assert stance_only(shipped.centers) == pytest.approx(expected(shipped.centers[:, 36:]))


def test_a_classifier_that_reads_an_unknown_feature_is_refused():
    model = shipped_model_with_columns(slice(None))
    model["associate_features"][3] = "height"
    with pytest.raises(InputError, match="reads the feature 'height'"):
        load_associate_classifier(model)
