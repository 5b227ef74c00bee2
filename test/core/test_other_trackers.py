import math
from types import SimpleNamespace

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages import third_party
from socialscene_core.io.messages.common import header_message, set_xy
from socialscene_core.scene import People
from support.bags import pose_array

HEADER = header_message(make_message, 5.0, "/sensor")
QUARTER_TURN = Transform.of_pose(Pose(10.0, 0.0, math.pi / 2))
FROM_OPTICAL = Transform(rotation=(-0.5, 0.5, -0.5, 0.5))


def point(x, y, z=0.0):
    return make_message("geometry_msgs/msg/Point", x=x, y=y, z=z)


def test_unset_orientations_in_a_pose_array_are_unknown():
    message = pose_array(5.0, "/laser", [(1, 2, 0), (3, 4, 0)])
    people = third_party.read_pose_array(message, QUARTER_TURN, "odom")
    assert not people.facing_known.any()
    assert people.xy == pytest.approx(np.array([[8, 1], [6, 3]]))
    assert third_party.read_pose_array(message).frame_id == "laser"


def test_with_one_stated_orientation_the_identity_faces_x_and_zeros_are_unknown():
    message = pose_array(5.0, "laser", [(1, 2, 0), (3, 4, 2.0), (5, 6, 0)])
    message.poses[2].orientation.w = 0.0
    assert third_party.read_pose_array(message).yaw == pytest.approx([0, 2, np.nan], nan_ok=True)


def test_only_hunavsim_has_yaw_in_z():
    tags = ["id", "group_id", "behavior"]
    persons = [
        make_message(
            "people_msgs/msg/Person", name="agent", position=point(1, 0, 1.2), tagnames=tags
        ),
        make_message(
            "people_msgs/msg/Person", name="tall", position=point(2, 0, 1.8), velocity=point(1, 0)
        ),
    ]
    message = make_message("people_msgs/msg/People", header=HEADER, people=persons)
    people = third_party.read_people_msgs(message, QUARTER_TURN, "odom")
    assert people.ids == ("agent", "tall")
    assert people.yaw == pytest.approx([1.2 + math.pi / 2, np.nan], nan_ok=True)
    assert people.velocity[1] == pytest.approx([0, 1])


def test_names_that_repeat_are_not_ids():
    persons = [
        make_message("people_msgs/msg/Person", name="person", position=point(x, 0)) for x in (1, 2)
    ]
    message = make_message("people_msgs/msg/People", header=HEADER, people=persons)
    assert third_party.read_people_msgs(message).ids == ("", "")


def test_people_msgs_go_out_as_they_come_in():
    people = People.of(5.0, "ab", [(1, 2), (3, 4)], 1.0, velocity=[(0.5, 0), (0, 0)])
    message = third_party.people_msgs_message(make_message, HEADER, people)
    back = third_party.read_people_msgs(message)
    assert (back.ids, back.xy.tolist()) == (people.ids, people.xy.tolist())
    assert back.velocity.tolist() == people.velocity.tolist()
    assert [(p.position.z, p.reliability) for p in message.people] == [(0, 1), (0, 1)]


def detection(position, scores, name=""):
    box = make_message("vision_msgs/msg/Detection3D", id=name)
    box.bbox.center.position = point(*position)
    for class_id, score in scores.items():
        hypothesis = make_message(
            "vision_msgs/msg/ObjectHypothesis", class_id=class_id, score=score
        )
        box.results.append(
            make_message("vision_msgs/msg/ObjectHypothesisWithPose", hypothesis=hypothesis)
        )
    return box


def read_detections(detections, classes=("person",), transform=None):
    message = make_message("vision_msgs/msg/Detection3DArray", header=HEADER, detections=detections)
    return third_party.read_detections(message, transform, classes=classes)


def test_detections_are_people_by_their_most_likely_class_and_are_moved_in_3d():
    detections = [
        detection((1, 0.5, 3), {"chair": 0.1, "Person": 0.8}, "7"),
        detection((2, 0.5, 3), {"person": 0.2, "chair": 0.7}),
        detection((3, 0.5, 3), {}),
    ]
    people = read_detections(detections, transform=FROM_OPTICAL)
    assert (people.ids, people.confidence.tolist()) == (("7",), [0.8])
    assert people.xy[0] == pytest.approx([3, -1])
    assert not people.facing_known.any()


def test_a_detection_with_no_box_has_the_pose_of_its_hypothesis():
    box = detection((0, 0, 0), {"person": 0.9})
    set_xy(box.results[0].pose.pose.position, (2, 3))
    assert read_detections([box]).xy.tolist() == [[2, 3]]


def test_numbered_classes_are_not_guessed_at():
    detections = [detection((1, 0, 0), {"0": 0.9}), detection((2, 0, 0), {"56": 0.9})]
    with pytest.raises(InputError, match=r"0, 56.*person_classes"):
        read_detections(detections)
    assert read_detections(detections, classes=["0"]).xy.tolist() == [[1, 0]]


def test_a_spencer_variance_above_99999_is_not_set():
    def track(number, yaw, yaw_variance):
        pose = make_message("geometry_msgs/msg/PoseWithCovariance")
        pose.pose = pose_array(0, "", [(number, 0, yaw)]).poses[0]
        pose.covariance[::7] = 0.04, 0.04, 1e8, 1e8, 1e8, yaw_variance
        twist = make_message("geometry_msgs/msg/TwistWithCovariance")
        return SimpleNamespace(track_id=number, pose=pose, twist=twist)

    tracks = [track(1, 1.0, 1e8), track(2, 0.0, 0.09), track(3, 1.0, 0.0), track(4, 0.0, 0.0)]
    people = third_party.read_spencer(SimpleNamespace(header=HEADER, tracks=tracks))
    assert people.ids == ("1", "2", "3", "4")
    assert people.yaw == pytest.approx([np.nan, 0, 1, np.nan], nan_ok=True)
    assert (people.yaw_stddev[1], people.position_stddev[0]) == pytest.approx((0.3, 0.2))
    assert not third_party.read_spencer(SimpleNamespace(header=HEADER, tracks=[])).ids
