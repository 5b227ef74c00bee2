import pytest

from benchmarks import tf2_agreement


def test_our_transforms_agree_with_tf2s_on_random_trees_and_times():
    if not tf2_agreement.have_tf2():
        pytest.skip("needs Debian's python3-tf2, python3-geometry-msgs and python3-rospy")
    agreement = tf2_agreement.compare(trees=60, seed=1)
    assert min(agreement.both_answer, agreement.both_refuse) > 300
    assert agreement.one_refuses == 0
    assert max(agreement.distance, agreement.angle) < 1e-3
