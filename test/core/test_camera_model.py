"""The camera detector, with BlazePose unless a test says otherwise."""

import zipfile

import numpy as np
import pytest

from socialscene_core.common.geometry import wrap
from socialscene_core.errors import InputError
from socialscene_core.io.sources.fixed_frame import LEVEL_FROM_OPTICAL
from socialscene_core.perception.camera.depth import DepthImage
from socialscene_core.perception.camera.detector import CameraDetector, CameraSettings, RGBDFrame
from socialscene_core.perception.camera.download import default_path
from socialscene_core.perception.camera.pose_estimator import PoseLandmarks, Region
from support import four_people
from support.camera import intrinsics_of, need_pose_model, portraits


@pytest.fixture
def detect():
    need_pose_model()
    detector = CameraDetector()
    return lambda t, color, depth: detector.update(
        RGBDFrame(t, color, DepthImage(depth), intrinsics_of(color))
    )


@pytest.fixture
def clip():
    return pytest.importorskip("support.clip", reason="reading the clip needs av")


def test_people_who_face_the_camera_come_and_go(detect):
    for step, distances in enumerate([(), (2.0,), (2.0, 1.5), (2.0, 1.5), (), (1.6, 2.0, 2.4)]):
        bodies = detect(step / 10, *portraits(*distances)).bodies
        order = bodies.position[:, 0].argsort()
        assert bodies.position[order, 2] == pytest.approx(distances, abs=0.15)
        assert (bodies.front[:, 2] < -0.8).all()


@pytest.mark.parametrize("factor", [0.0, np.nan, 1e3, 1e-3])
def test_nobody_is_located_with_holes_or_with_depth_in_the_wrong_unit(detect, factor):
    color, depth = portraits(2.0)
    detections = detect(0.0, color, depth * factor)
    assert (len(detections.confidence), detections.rejected_count) == (0, 1)


def assert_four_people(color, depth, intrinsics=four_people.INTRINSICS):
    need_pose_model()
    frame = RGBDFrame(0.0, color, DepthImage(depth, 0.001), intrinsics)
    bodies = CameraDetector().update(frame).bodies
    order = bodies.position[:, 0].argsort()
    xy = LEVEL_FROM_OPTICAL.points(bodies.position[order])[:, :2]
    front = LEVEL_FROM_OPTICAL.vectors(bodies.front[order])
    assert xy == pytest.approx(four_people.XY, abs=0.2)
    yaw = np.arctan2(front[:, 1], front[:, 0])
    assert np.abs(wrap(yaw - four_people.YAW)).max() < four_people.YAW_TOLERANCE


@pytest.mark.parametrize(
    ("step", "info_size"), [(1, (1920, 1080)), (1, (960, 540)), (4, (960, 540))]
)
def test_four_people_are_found_in_real_depth_of_another_size(data, step, info_size):
    color, depth = four_people.load(data)
    assert_four_people(color, depth[::step, ::step], four_people.INTRINSICS.resized(info_size))


@pytest.mark.parametrize("arm_in_front", [False, True])
def test_someone_whose_jacket_gives_no_depth_is_located_by_head_and_thighs(data, arm_in_front):
    color, depth = four_people.load(data)
    depth[430:555, 980:1100] = 0  # What little the third person's black jacket returns.
    if arm_in_front:
        depth[450:530, 980:1002] = 3600
    assert_four_people(color, depth)


def test_depth_of_another_shape_is_refused(detect):
    color, depth = portraits()
    with pytest.raises(InputError, match="size is 480x360 and the colour image's is 640x360"):
        detect(0.0, color, depth[:, :480])


def test_camera_info_of_another_size_is_refused():
    need_pose_model()
    color, depth = portraits()
    with pytest.raises(InputError, match="camera_info is for a size of 320x180"):
        CameraDetector().update(
            RGBDFrame(0.0, color, DepthImage(depth), intrinsics_of(color.reduce(2)))
        )


def test_each_visitor_in_the_clip_has_their_back_to_the_camera(detect, clip, data):
    wanted = {*clip.PORTRAITS, *(first for first, _ in clip.EMPTY)}
    for number, frame in enumerate(clip.frames(data)):
        if number in wanted:
            bodies = detect(
                number / clip.RATE, frame, np.full(frame.size[::-1], clip.DISTANCE)
            ).bodies
            assert len(bodies.front) == (number in clip.PORTRAITS), number
            assert (bodies.front[:, 2] > 0.7).all(), number


def test_visitors_who_stand_shoulder_to_shoulder_are_each_found(detect, clip, data):
    placements = [(5, -1.2, 3.2), (0, -0.7, 3.8), (1, 0.0, 3.0), (4, 0.7, 3.5)]
    position = detect(0.0, *clip.CrowdScenes(data).scene(placements)).bodies.position
    found = position[position[:, 0].argsort()][:, [0, 2]]
    assert found == pytest.approx(np.array(placements)[:, 1:], abs=0.15)


class OnePersonEstimator:
    """A `PoseEstimator` that always finds one person, who faces the camera from the center."""

    def propose(self, image, tile):
        return Region(np.array([[320.0, 180.0]]), np.array([[320.0, 0.0]])), np.ones(1)

    def fit(self, image, region, mask_sides=False):
        joints = np.array([(0.18, -0.5, 0), (-0.18, -0.5, 0), (0.11, 0, 0), (-0.11, 0, 0)])
        return PoseLandmarks(region.center + 300 * joints[:, :2], joints, region, score=1.0)


def test_another_pose_estimator_can_replace_blazepose():
    color, depth = portraits()
    frame = RGBDFrame(0.0, color, DepthImage(np.full_like(depth, 2.0)), intrinsics_of(color))
    bodies = CameraDetector(pose_estimator=OnePersonEstimator()).update(frame).bodies
    assert bodies.position == pytest.approx(np.array([[0, -0.26, 2.08]]))
    assert bodies.front == pytest.approx(np.array([[0, 0, -1]]))


def test_a_damaged_model_is_refused(tmp_path):
    need_pose_model()
    cut, swapped, garbled = (tmp_path / name for name in ("cut", "swapped", "garbled"))
    cut.write_bytes(default_path().read_bytes()[:100_000])
    with zipfile.ZipFile(default_path()) as good:
        names = good.namelist()
        for path, contents in ((swapped, map(good.read, names[::-1])), (garbled, [b"x" * 99] * 2)):
            with zipfile.ZipFile(path, "w") as bad:
                for name, content in zip(names, contents, strict=True):
                    bad.writestr(name, content)
    for path in (cut, swapped, garbled):
        with pytest.raises(InputError, match="damaged"):
            CameraDetector(CameraSettings(pose_model=str(path)))
