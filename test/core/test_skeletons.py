from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from socialscene_core.common.geometry import Pose, heading, unit, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.skeletons import bodies_message, read_yolo, read_zed, yolo_frame
from socialscene_core.io.messages.third_party import read_detections
from socialscene_core.perception.skeletons import UP, locate_bodies
from socialscene_core.scene import People
from support.bags import write_bag
from support.camera import OPTICAL_FRAME, ZED_LAYOUTS, yolo_message, zed_message
from support.cli import read_rows
from support.simulated_camera import Camera, SimulatedCamera, skeletons_of

# At (2, 0) and facing +y, so the left side is towards -x.
SKELETON = np.array([[[1.8, 0, 1.4], [2.2, 0, 1.4], [1.9, 0, 0.9], [2.1, 0, 0.9]]])
ORIGIN = Pose(0.0, 0.0, 0.0)


def crowd(count, seed=0):
    rng = np.random.default_rng(seed)
    return People.of(0, None, rng.uniform(-5, 5, (count, 2)), rng.uniform(-np.pi, np.pi, count))


def without(*missing):
    joints = SKELETON.copy()
    joints[0, list(missing)] = np.nan
    return joints


def test_a_body_worked_out_by_hand():
    bodies = locate_bodies(SKELETON)
    assert bodies.position[0] == pytest.approx([2, 0, 1.15])
    assert bodies.front[0] == pytest.approx([0, 1, 0])


@pytest.mark.parametrize("seed", range(5))
def test_any_tilted_frame_gives_the_same_people_through_a_message(seed):
    people = crowd(20, seed)
    mount = Transform((1.0, -2.0, 1.5), tuple(Rotation.random(random_state=seed).as_quat()))
    bodies = locate_bodies(mount.inverse().points(skeletons_of(people)))
    message = bodies_message(
        make_message, header_message(make_message, 1.0, OPTICAL_FRAME), bodies, "camera"
    )
    found = read_people(message, mount, "odom")
    assert found.xy == pytest.approx(people.xy)
    assert unit(found.yaw) == pytest.approx(unit(people.yaw))
    assert found.yaw_stddev == pytest.approx(bodies.yaw_stddev)


def test_an_unknown_facing_stays_unknown_in_a_message():
    bodies = locate_bodies(without(0, 2))
    message = bodies_message(
        make_message, header_message(make_message, 1.0, OPTICAL_FRAME), bodies, "camera"
    )
    assert read_people(message, Camera().optical_transform(ORIGIN)).facing_known.tolist() == [False]


@pytest.mark.parametrize("missing", [(), (0,), (2, 3)])
def test_the_stated_deviation_covers_two_errors_in_three(missing):
    people = crowd(4000)
    joints = skeletons_of(people) + np.random.default_rng(1).normal(0, 0.03, (4000, 4, 3))
    joints[:, list(missing)] = np.nan
    bodies = locate_bodies(joints, UP)
    errors = np.abs(wrap(heading(bodies.front) - people.yaw))
    assert np.degrees(np.nanmedian(errors)) < 10
    assert 0.63 < np.mean(errors < bodies.yaw_stddev) < 0.73


@pytest.mark.parametrize("missing", [c for n in (1, 2, 3) for c in combinations(range(4), n)])
@pytest.mark.parametrize("up", [None, UP])
def test_missing_joints_may_lose_the_facing_but_never_the_person(missing, up):
    found = locate_bodies(without(*missing), up).people(0.0, "", None)
    assert found.xy[0] == pytest.approx([2, 0], abs=0.21)
    assert found.yaw_stddev[0] > locate_bodies(SKELETON).yaw_stddev[0]
    has_a_facing = len(missing) == 1 or (up is not None and missing in [(0, 1), (2, 3)])
    assert found.yaw[0] == pytest.approx(np.pi / 2 if has_a_facing else np.nan, nan_ok=True)


@pytest.mark.parametrize("outlier", [(0, 0, 1.2), (6, 0, 1.5), (np.inf, 0, 0), (1e300, 0, 0)])
def test_a_joint_on_the_camera_or_on_the_wall_is_ignored(outlier):
    joints = SKELETON.copy()
    joints[0, 0] = outlier
    found = locate_bodies(joints, UP).people(0.0, "", None)
    assert (*found.xy[0], found.yaw[0]) == pytest.approx((2, 0, np.pi / 2), abs=0.03)


def test_joints_on_one_spot_give_no_facing():
    assert locate_bodies(np.ones((1, 4, 3)), UP).yaw_stddev.tolist() == [np.inf]


@pytest.mark.parametrize("body_format", ZED_LAYOUTS)
def test_each_zed_layout(body_format):
    found = read_zed(zed_message(make_message, 3.0, SKELETON, "zed", body_format))
    assert (found.t, found.frame_id, found.ids) == (3.0, "zed", ("0",))
    assert (*found.xy[0], found.yaw[0]) == pytest.approx((2, 0, np.pi / 2), abs=1e-6)
    assert found.confidence == pytest.approx([0.8])


def test_zed_objects_that_are_lost_or_are_not_people_are_left_out():
    message = zed_message(make_message, 0.0, SKELETON.repeat(3, axis=0), "zed")
    lost, chair, boxed = message.objects
    lost.tracking_state = 2
    chair.skeleton_available = boxed.skeleton_available = False
    chair.label = "Chair"
    boxed.label = "Person"
    found = read_zed(message)
    assert (found.ids, found.facing_known.tolist()) == (("2",), [False])
    assert found.xy[0] == pytest.approx([2, 0])


def test_an_unknown_zed_layout_is_refused():
    message = zed_message(make_message, 0.0, SKELETON, "zed")
    message.objects[0].body_format = 7
    with pytest.raises(InputError, match="body_format 7"):
        read_zed(message)


def test_yolo_is_read_in_the_frame_of_its_points_and_only_for_people():
    message = yolo_message(make_message, 0.0, SKELETON, "base_link")
    message.detections += yolo_message(
        make_message, 0.0, SKELETON, "base_link", class_name="chair"
    ).detections
    found = read_yolo(message)
    assert yolo_frame(message) == found.frame_id == "base_link"
    assert (*found.xy.ravel(), *found.yaw) == pytest.approx((2, 0, np.pi / 2))


def test_yolo_falls_back_on_the_box_when_depth_holes_put_the_joints_on_the_camera():
    found = read_yolo(
        yolo_message(make_message, 0.0, np.full((1, 4, 3), 0.1), "base", [(2, 1, 0.9)])
    )
    assert found.xy.tolist() == [[2, 1]]
    assert not found.facing_known.any()


@pytest.mark.parametrize("factor", [1e-3, 1e3])
@pytest.mark.parametrize("build", [yolo_message, zed_message])
@pytest.mark.parametrize("joints", [SKELETON, without(1, 2, 3)], ids=["skeleton", "one point"])
def test_depth_in_the_wrong_unit_gives_nobody_and_is_named(cli, tmp_path, build, factor, joints):
    entries = [
        ("/bodies", t, build(make_message, t, factor * joints, "camera_link")) for t in (1.0, 1.1)
    ]
    result = cli("track", write_bag(tmp_path, entries))
    assert "depth's unit" in result.refusal
    assert not read_rows(result.out)


def yolo_boxes(*boxes):
    """A message of people with no keypoints, from the center and the height of each."""
    centers, heights = zip(*boxes, strict=True)
    message = yolo_message(make_message, 0.0, np.full((len(boxes), 4, 3), np.nan), "map", centers)
    for person, height in zip(message.detections, heights, strict=True):
        person.bbox3d.size.z = height
    return message


def test_a_box_shows_the_wrong_unit_in_a_frame_that_is_not_at_the_camera():
    with pytest.raises(InputError, match="depth_image_units_divisor"):
        read_yolo(yolo_boxes(((0.2, 0, 1.2), 0.0017)))
    assert read_yolo(yolo_boxes(((5e5, 0, 1), 1.7))).xy.tolist() == [[5e5, 0]]


def test_one_impossible_depth_loses_only_that_person():
    found, _ = read_yolo(yolo_boxes(((2, 0, 1), 1.7), ((65, 0, 1), 55.0))).usable()
    assert found.xy.tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("frame", "distance", "height"), [("odom", 2.0, 1700.0), (OPTICAL_FRAME, 0.002, 0.0)]
)
def test_vision_msgs_boxes_in_the_wrong_unit_are_refused(frame, distance, height):
    box = make_message("vision_msgs/msg/Detection3D")
    box.bbox.center.position.z = distance
    box.bbox.size.y = height
    header = header_message(make_message, 0.0, frame)
    message = make_message("vision_msgs/msg/Detection3DArray", header=header, detections=[box])
    with pytest.raises(InputError, match="depth's unit"):
        read_detections(message, classes=["unclassified"])


def test_yolo_in_2d_is_refused():
    with pytest.raises(InputError, match="detections_3d"):
        read_yolo(yolo_message(make_message, 0.0, SKELETON, ""))


@pytest.mark.parametrize("build", [yolo_message, zed_message])
def test_a_bag_of_skeletons_in_an_optical_frame_with_no_tf_is_levelled(build, cli, tmp_path):
    joints = Camera().optical_transform(ORIGIN).inverse().points(SKELETON)
    frames = [joints[: k != 10] for k in range(20)]
    entries = [
        ("/bodies", 1 + k / 10, build(make_message, 1 + k / 10, s, OPTICAL_FRAME))
        for k, s in enumerate(frames)
    ]
    last = cli("track", write_bag(tmp_path, entries)).rows[-1]
    assert [float(last[key]) for key in ("x", "y", "yaw")] == pytest.approx([2, 0, 1.57], abs=0.01)


def test_the_simulated_camera_sees_only_what_is_in_view_and_not_hidden():
    positions = [(2, 0), (4, 0), (4, 2), (-2, 0), (1, 3), (8, -2)]
    people = People.of(0, None, positions, np.pi)
    camera = SimulatedCamera(Camera(noise=0.0))
    joints = camera.camera.optical_transform(ORIGIN).points(camera.skeletons(people, ORIGIN))
    assert joints == pytest.approx(skeletons_of(people)[[0, 2]])
