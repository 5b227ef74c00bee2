"""The person network's features, and the scenes that it is trained on."""

from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.learning.shipped.data.laser.buildings import Building
from socialscene_core.learning.shipped.data.laser.outlines import Outlines, cast_beams, circle
from socialscene_core.learning.shipped.data.laser.scenes import simulate_scene
from socialscene_core.learning.shipped.legs import make_examples
from socialscene_core.perception.laser.features import FEATURES, cluster_features
from socialscene_core.perception.laser.network import LOGITS, OFFSET, shipped_network
from socialscene_core.perception.laser.preprocessing import ScanPreprocessor
from socialscene_core.scene import Scan


def leg_before_walls(t, first_beam=100):
    """A leg of five beams at 1.5 m. A wall is 0.2 m behind it on the left and 3 m on the right."""
    ranges = np.where(np.arange(205) < 105, 4.5, 1.7)
    ranges[first_beam : first_beam + 5] = 1.5
    return Scan(t, "laser", -1.02, 0.01, 0.0, 10.0, ranges)


def named_features(*scans):
    preprocessor = ScanPreprocessor()
    windows = [preprocessor.update(scan, 10.0)[0] for scan in scans]
    (values,), _ = cluster_features(windows[-1])
    return dict(zip(FEATURES, values, strict=True))


def test_features_are_in_the_columns_of_their_names_and_the_same_in_a_mirror():
    scan = leg_before_walls(0.0)
    named = named_features(scan)
    assert named["depth_left_222mm"] == pytest.approx(0.18 / (0.18 + 0.15), abs=0.01)
    assert named["depth_right_222mm"] == pytest.approx(2 / 2.15)
    assert named["depth_center"] == pytest.approx(0, abs=0.01)
    assert named["edge_left_1beams"] == pytest.approx(0.2 / 0.35, abs=0.01)
    assert named["depth_right_300mm_1000ms_ago"] == pytest.approx(2 / 2.15)
    assert named["inverse_point_count"] == pytest.approx(1 / 5)
    assert named_features(replace(scan, ranges=scan.ranges[::-1])) == pytest.approx(named, abs=1e-6)


def test_a_cluster_that_has_moved_has_its_speed_and_stands_where_the_floor_was_free():
    named = named_features(leg_before_walls(0.0, first_beam=80), leg_before_walls(0.25))
    speed = 0.2 * 1.5 / 0.25
    assert named["vanished_velocity_lateral_250ms_ago"] == pytest.approx(
        speed / (speed + 1.5), abs=0.02
    )
    assert named["depth_center_250ms_ago"] == pytest.approx(2 / 2.15)


def test_beams_hit_a_circle_where_geometry_says_also_across_the_seam():
    angles = np.radians(np.arange(-180, 180))
    crossings = cast_beams(Outlines.of([[circle(0.5) - 2]]), angles, beam_width=0.0)
    ranges = np.full(360, np.inf)
    np.minimum.at(ranges, crossings.beam, crossings.distance)
    assert set(np.flatnonzero(np.isfinite(ranges))) == {*range(15), *range(346, 360)}
    along = 2 * np.cos(np.radians(10))
    assert ranges[[0, 10, 350]] == pytest.approx(
        [1.5, *[along - np.sqrt(along**2 - 3.75)] * 2], abs=0.005
    )


def test_the_shipped_network_fits_new_training_scenes():
    """It fails if the features or the scenes change and the network is not rebuilt."""
    rng = np.random.default_rng(5000)
    examples = make_examples(simulate_scene(Building(rng), rng) for _ in range(200))
    assert np.isfinite(examples.features).all()
    outputs = shipped_network()(examples.features)
    is_person = examples.targets[:, LOGITS].any(axis=1)
    logits = np.logaddexp.reduce(outputs[:, LOGITS], axis=1)
    assert np.mean(logits[is_person] > np.quantile(logits[~is_person], 0.95)) > 0.75
    errors = np.hypot(*(outputs - examples.targets)[is_person, OFFSET].T)
    assert np.median(errors) < 0.6
