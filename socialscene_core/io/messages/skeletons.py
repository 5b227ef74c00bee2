"""Reads the skeletons of yolo_ros and of the ZED wrapper, and writes bodies with 3D poses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from socialscene_core.common.geometry import Floats
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, seconds
from socialscene_core.io.messages.depth_unit import has_possible_depth
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import people_message
from socialscene_core.perception.skeletons import UP, Bodies, locate_bodies
from socialscene_core.scene import MAX_PEOPLE, People, check_limit
from socialscene_core.visualization.colors import BLUE

# Keypoint numbers of the left shoulder, right shoulder, left hip and right hip.
_YOLO_JOINTS = (6, 7, 12, 13)  # COCO's keypoints, which yolo_ros counts from 1.
_ZED_JOINTS_BY_FORMAT = {
    0: (5, 2, 11, 8),  # BODY_18
    1: (5, 12, 18, 22),  # BODY_34
    2: (12, 13, 18, 19),  # BODY_38
}
# Values of a ZED object's `tracking_state`, in which the camera does not see it.
_ZED_SEARCHING = 2
_ZED_TERMINATE = 3

_YOLO_ADVICE = "set yolo_ros's depth_image_units_divisor to 1000 for 16UC1 depth, or 1 for 32FC1"
_ZED_ADVICE = "the ZED must give positions in metres"

_MISSING_JOINT = (np.nan, np.nan, np.nan)
_ARROW_LENGTH = 0.5  # m


def yolo_frame(message: Any) -> str:
    """The frame of a DetectionArray's 3D points, which its header does not name; "" for none."""
    frames = (item.bbox3d.frame_id or item.keypoints3d.frame_id for item in message.detections)
    return next(filter(None, frames), "")


def read_yolo(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """The people in a `yolo_msgs/DetectionArray`, moved by `transform` from `yolo_frame`."""
    people = [item for item in message.detections if item.class_name.lower() == "person"]
    check_limit(len(people), MAX_PEOPLE, "people in a frame")
    if people and not yolo_frame(message):
        raise InputError("the detections are in 2D: use yolo_ros's detections_3d (use_3d:=True)")
    joints = [_yolo_joints(person) for person in people]
    centers = [_xyz(person.bbox3d.center.position) for person in people]
    boxes = [_xyz(person.bbox3d.size) for person in people]
    return _locate(joints, centers, boxes, transform, _YOLO_ADVICE).people(
        seconds(message.header.stamp),
        frame_id or yolo_frame(message) or message.header.frame_id,
        [person.id for person in people],
        confidence=[person.score for person in people],
    )


def read_zed(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """The people in a ZED's `ObjectsStamped`, from body tracking or from object detection."""
    people = [
        item
        for item in message.objects
        if (item.skeleton_available or item.label.lower() == "person")
        and item.tracking_state not in (_ZED_SEARCHING, _ZED_TERMINATE)
    ]
    check_limit(len(people), MAX_PEOPLE, "people in a frame")
    joints = [_zed_joints(person) for person in people]
    centers = [person.position for person in people]
    boxes = [person.dimensions_3d for person in people]
    return _locate(joints, centers, boxes, transform, _ZED_ADVICE).people(
        seconds(message.header.stamp),
        frame_id or message.header.frame_id,
        [_zed_id(person) for person in people],
        confidence=[person.confidence / 100 for person in people],  # The ZED gives percent.
    )


def bodies_message(
    make_message: MessageFactory, header: Any, bodies: Bodies, source: str, **hints: ArrayLike
) -> Any:
    """A People message with full 3D poses, in any frame: x is to the front, and z up the spine.

    `hints` are further keyword arguments of `People.of`, such as `confidence`.
    """
    message = people_message(make_message, header, bodies.people(0.0, "", None, **hints), source)
    for person, position, front, up, _ in zip(message.people, *bodies, strict=True):
        person.pose.position.z = float(position[2])
        if np.isfinite(front).all():
            rotation = Rotation.from_matrix(np.column_stack([front, np.cross(up, front), up]))
            quaternion = person.pose.orientation
            quaternion.x, quaternion.y, quaternion.z, quaternion.w = rotation.as_quat().tolist()
    return message


def draw_bodies(markers: Markers, message: Any) -> None:
    """An arrow for each known facing in a `bodies_message`."""
    for person in message.people:
        if np.isfinite(person.yaw_stddev):
            markers.pose(person.pose, _ARROW_LENGTH, BLUE)


def _yolo_joints(person: Any) -> Sequence[Any]:
    points = {keypoint.id: keypoint.point for keypoint in person.keypoints3d.data}
    return [_xyz(points[i]) if i in points else _MISSING_JOINT for i in _YOLO_JOINTS]


def _zed_id(person: Any) -> str:
    """In ROS 1, `label_id` is the class wherever there is an `instance_id`."""
    return str(getattr(person, "instance_id", person.label_id)) if person.tracking_available else ""


def _zed_joints(person: Any) -> Sequence[Any]:
    if not person.skeleton_available:
        return [_MISSING_JOINT] * 4
    body_format = getattr(person, "body_format", 0)  # ROS 1 has only BODY_18, and no such field.
    if body_format not in _ZED_JOINTS_BY_FORMAT:
        raise InputError(f"the ZED body_format {body_format} is not BODY_18, _34 or _38")
    return [person.skeleton_3d.keypoints[i].kp for i in _ZED_JOINTS_BY_FORMAT[body_format]]


def _xyz(point: Any) -> tuple[float, float, float]:
    return point.x, point.y, point.z


def _locate(
    joints: ArrayLike,
    centers: ArrayLike,
    boxes: ArrayLike,
    transform: Transform | None,
    unit_advice: str,
) -> Bodies:
    """Bodies from a message's joints, centers and box sizes. After `transform`, z must point up.

    Someone whose depth is impossible gets no position.
    """
    skeletons = _points(joints).reshape(-1, 4, 3)
    positions = _points(centers)
    sizes = _sizes(skeletons, _points(boxes))
    possible = has_possible_depth(sizes, np.linalg.norm(positions, axis=1), unit_advice)
    skeletons[~possible] = np.nan
    positions[~possible] = np.nan
    if transform is not None:
        skeletons = transform.points(skeletons)
        positions = transform.points(positions)
    return locate_bodies(skeletons, UP, positions)


def _sizes(skeletons: Floats, boxes: Floats) -> Floats:
    """The diagonal of each person's box or, where there is none, of the box around their joints."""
    extents = np.fmax.reduce(skeletons, axis=1) - np.fmin.reduce(skeletons, axis=1)
    return np.linalg.norm(np.where(np.isnan(boxes), extents, boxes), axis=1)


def _points(values: ArrayLike) -> Floats:
    """(n, 3) points. A point that the publisher left at (0, 0, 0) is missing, and becomes NaN."""
    points = np.array(values, dtype=float).reshape(-1, 3)
    valid = points.any(axis=1) & np.isfinite(points).all(axis=1)
    points[~valid] = np.nan
    return points
