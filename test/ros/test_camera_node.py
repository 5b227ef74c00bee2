import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.common.geometry import Pose, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages.common import header_message, seconds
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import People
from socialscene_ros.common.interfaces import make_message
from support import four_people
from support.camera import (
    OPTICAL_FRAME,
    image_message,
    info_message,
    need_pose_model,
    portraits,
    yolo_message,
    zed_message,
)
from support.camera_rig import CameraRig
from support.simulated_camera import Camera, skeletons_of

PAIR = People.of(0.0, None, [(3.0, -0.5), (3.5, 1.0)], [2.0, -0.7])


@pytest.fixture
def rig(ros):
    need_pose_model()
    rig = CameraRig(ros)
    rig.load(*portraits(1.5, 2.0))
    return rig


def send_mount(ros, child, odom_from_child):
    stamped = make_message("geometry_msgs/msg/TransformStamped", child_frame_id=child)
    stamped.header = header_message(make_message, 0.0, "odom")
    translation = stamped.transform.translation
    rotation = stamped.transform.rotation
    translation.x, translation.y, translation.z = map(float, odom_from_child.translation)
    rotation.x, rotation.y, rotation.z, rotation.w = map(float, odom_from_child.rotation)
    publisher = ros.publisher("tf2_msgs/msg/TFMessage", "/tf_static", latched=True)
    publisher.publish(make_message("tf2_msgs/msg/TFMessage", transforms=[stamped]))


def tracked(ros, send, count=2):
    """The tracker's people, from right to left."""
    received = ros.listen("socialscene/msg/People", "socialscene/people")
    found = ros.wait_for(lambda: [m for m in received if len(m.people) == count], send, every=0.2)
    people = read_people(found[0])
    return people.take(people.xy[:, 1].argsort())


def test_each_of_three_people_is_found_in_compressed_color_and_millimetres_with_holes(ros):
    need_pose_model()
    rig = CameraRig(ros, compressed=True)
    color, depth = portraits(1.5, 2.0, 1.8)
    holes = np.random.default_rng(0).random(depth.shape) < 0.4
    rig.load(color, np.where(holes, 0, depth * 1000).astype(np.uint16))
    markers = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")

    message = rig.wait_for_people(3)

    assert message.header.frame_id == OPTICAL_FRAME
    positions = sorted((person.pose.position for person in message.people), key=lambda p: p.x)
    assert [position.z for position in positions] == pytest.approx([1.5, 2.0, 1.8], abs=0.15)
    assert [position.x / position.z for position in positions] == pytest.approx(
        [-0.53, 0, 0.53], abs=0.06
    )
    ros.wait_for(lambda: any(len(drawn.markers) == 3 for drawn in markers), rig.send, every=0.2)
    published = ros.node.get_publisher_names_and_types_by_node("camera_node", "/")
    assert not [topic for topic, types in published if "Image" in types[0]]


def test_four_people_in_a_real_frame_are_found_and_tracked(ros, data):
    need_pose_model()
    color, depth = four_people.load(data)
    rig = CameraRig(ros)
    rig.load(color, depth)
    rig.info = info_message(make_message, four_people.INTRINSICS)
    ros.start("tracker_node")
    people = tracked(ros, rig.send, count=4)
    assert people.xy[::-1] == pytest.approx(four_people.XY, abs=0.2)
    assert np.abs(wrap(people.yaw[::-1] - four_people.YAW)).max() < four_people.YAW_TOLERANCE


def test_each_bad_input_is_named_and_the_node_goes_on(ros, rig):
    color, depth = portraits(1.5, 2.0)
    faults = [
        (
            "info",
            make_message("sensor_msgs/msg/CameraInfo"),
            ["camera_info", "zeros", "not calibrated"],
        ),
        (
            "depth",
            image_message(make_message, 0.0, depth[::2, ::2], "32FC1", "depth_optical_frame"),
            ["size", "320x180", "640x360"],
        ),
        ("color", image_message(make_message, 0.0, depth, "hsv32"), ["colour encoding", "hsv32"]),
        ("depth", image_message(make_message, 0.0, depth, "32SC1"), ["depth encoding", "32SC1"]),
        (
            "depth",
            image_message(make_message, 0.0, depth * np.nan, "32FC1"),
            ["2 seen but left out"],
        ),
        (
            "depth",
            image_message(make_message, 0.0, depth, "32FC1", "infrared"),
            ["infrared", "aligned"],
        ),
    ]
    for part, message, words in faults:
        rig.load(color, depth)
        setattr(rig, part, message)
        ros.wait_for_diagnostic(*words, meanwhile=rig.send)
    rig.load(color, depth)
    ros.wait_for_diagnostic("stamps", "5.0 s apart", meanwhile=lambda: rig.send(depth_delay=5))
    assert rig.wait_for_people(2)


def test_a_burst_of_frames_is_skipped_to_the_newest(ros, rig):
    rig.wait_for_people(2)
    rig.received.clear()
    for _ in range(100):
        rig.send()
    burst_ended = ros.now()
    ros.wait_for(
        lambda: any(seconds(message.header.stamp) > burst_ended for message in rig.received),
        rig.send,
        every=0.5,
    )
    stamps = [seconds(message.header.stamp) for message in rig.received]
    assert stamps == sorted(set(stamps))
    assert len(stamps) < 80


def test_best_effort_publishers_are_received(ros):
    need_pose_model()
    rig = CameraRig(ros, reliable=False)
    color, depth = portraits(2.5)
    rig.load(color.reduce(2), depth[::2, ::2])
    assert rig.wait_for_people(1)


def test_a_lossless_node_answers_every_frame(ros):
    need_pose_model()
    rig = CameraRig(ros, lossless=True)
    rig.load(*portraits(1.5))
    rig.wait_for_people(1)
    sent = set()
    for _ in range(12):
        rig.send()
        sent.add(seconds(rig.color.header.stamp))
    assert ros.wait_for(lambda: sent <= {seconds(message.header.stamp) for message in rig.received})


def test_a_tilted_camera_comes_out_right_in_odom(ros, rig):
    mount = Camera(height=1.6, tilt=0.4).optical_transform(Pose(1.0, 2.0, 0.5))
    send_mount(ros, OPTICAL_FRAME, mount)
    ros.start("tracker_node", fixed_frame="odom")
    people = tracked(ros, rig.send)
    seen = [person.pose.position for person in rig.wait_for_people(2).people]
    expected = mount.points(np.array([(p.x, p.y, p.z) for p in seen]))
    assert people.xy == pytest.approx(expected[expected[:, 1].argsort(), :2], abs=0.1)
    assert np.abs(wrap(people.yaw - 0.5 - np.pi)).max() < 0.6


def test_with_no_tf_the_camera_is_taken_to_be_level_and_the_tracker_says_so(ros, rig):
    ros.start("tracker_node")
    people = tracked(ros, rig.send)
    assert people.frame_id == OPTICAL_FRAME + "_level"
    assert people.xy == pytest.approx(np.array([(2.05, -0.55), (1.55, 0.42)]), abs=0.15)
    assert np.abs(wrap(people.yaw - np.pi)).max() < 0.6
    ros.wait_for_diagnostic("camera to be level", meanwhile=rig.send)


def test_a_missing_model_is_refused_with_the_way_to_get_it(ros, tmp_path):
    pytest.importorskip("ai_edge_litert")
    refusal = ros.start("camera_node", pose_model=tmp_path / "none.task").refusal()
    assert "none.task" in refusal
    assert "socialscene download" in refusal


@pytest.mark.parametrize(
    ("typename", "build"),
    [("yolo_msgs/msg/DetectionArray", yolo_message), ("zed_msgs/msg/ObjectsStamped", zed_message)],
)
def test_the_tracker_takes_skeletons_from_a_tilted_frame(ros, typename, build):
    mount = Transform.of_pose(Pose(0.5, 0.0, 0.2)) @ Camera(tilt=0.3).optical_transform(
        Pose(0.0, 0.0, 0.0)
    )
    send_mount(ros, "head", mount)
    skeletons = mount.inverse().points(skeletons_of(PAIR))
    publisher = ros.publisher(typename, "skeletons")
    ros.start("tracker_node", sources=["skeletons"], fixed_frame="odom")
    people = tracked(
        ros, lambda: publisher.publish(build(make_message, ros.now(), skeletons, "head"))
    )
    assert people.xy == pytest.approx(PAIR.xy, abs=0.01)
    assert people.yaw == pytest.approx(PAIR.yaw, abs=0.02)
