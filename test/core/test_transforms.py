import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.scene import People


def planar(x, y=0.0, yaw=0.0):
    return Transform.of_pose(Pose(x, y, yaw))


@pytest.fixture
def buffer():
    buffer = TransformBuffer()
    buffer.add("base", "/laser", None, planar(1))
    buffer.add("odom", "base", 10.0, planar(0, 0, 3.0))
    buffer.add("odom", "base", 11.0, planar(2, 0, -3.0))
    return buffer


def test_transforms_compose_and_invert_as_in_scipy():
    rng = np.random.default_rng(0)
    rotations = Rotation.from_rotvec(rng.normal(size=(2, 3)))
    shifts = rng.normal(size=(2, 3))
    a, b = (Transform(tuple(s), tuple(q)) for s, q in zip(shifts, rotations.as_quat(), strict=True))
    points = rng.normal(size=(5, 3))
    expected = rotations[0].apply(rotations[1].apply(points) + shifts[1]) + shifts[0]
    np.testing.assert_allclose((a @ b).points(points), expected)
    np.testing.assert_allclose((a @ b).inverse().points(expected), points)


def test_a_lookup_interpolates_along_the_shorter_arc(buffer):
    x, y, yaw = buffer.lookup("/odom", "laser", 10.5).pose
    assert (x, y, abs(yaw)) == pytest.approx((0, 0, np.pi), abs=1e-9)


def test_a_missing_transform_names_both_frames(buffer):
    with pytest.raises(NoTransformError, match="'camera' to 'odom'"):
        buffer.lookup("odom", "camera", 10.5)


def test_a_transform_is_valid_only_within_the_tolerance(buffer):
    assert buffer.lookup("odom", "base", 11.1, tolerance=0.2).pose.x == pytest.approx(2)
    for t, pending in ((11.3, True), (9.0, False)):
        with pytest.raises(NoTransformError) as refusal:
            buffer.lookup("odom", "base", t, tolerance=0.2)
        assert refusal.value.pending == pending


def test_time_going_back_drops_the_later_transforms(buffer):
    buffer.add("odom", "base", 1.0, planar(5))
    assert buffer.newest("odom", "laser") == 1.0
    assert buffer.lookup("odom", "laser", None).pose.x == pytest.approx(6)


def test_broken_transforms_and_loops_do_no_harm(buffer):
    buffer.add("odom", "base", 12.0, Transform(rotation=(0, 0, 0, 0)))
    buffer.add("odom", "base", 12.0, planar(np.nan))
    buffer.add("laser", "odom", None, planar(1))
    assert buffer.newest("odom", "base") == 11.0


def test_people_under_an_upside_down_sensor_are_mirrored():
    people = People.of(0, "ab", [(1, 2), (0, 0)], [0.5, np.nan])
    moved = Transform(rotation=(1, 0, 0, 0)).people(people, "base")
    np.testing.assert_allclose(moved.xy[0], [1, -2])
    np.testing.assert_allclose(moved.yaw, [-0.5, np.nan])
