"""The skeletons of yolo_ros and of the ZED wrapper in, and bodies with 3D poses out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Floats
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, seconds
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import people_message
from socialscene_core.perception.skeletons import UP, Bodies, locate_bodies
from socialscene_core.scene import MAX_PEOPLE, People, check_limit
from socialscene_core.visualization.colors import BLUE

_YOLO_JOINTS = (6, 7, 12, 13)  # COCO's keypoints, which yolo_ros counts from 1
_ZED_JOINTS = {0: (5, 2, 11, 8), 1: (5, 12, 18, 22), 2: (12, 13, 18, 19)}  # BODY_18, _34 and _38
_ZED_SEARCHING, _ZED_TERMINATE = 2, 3
_MISSING = (np.nan, np.nan, np.nan)


def yolo_frame(message: Any) -> str:
    """The frame of a DetectionArray's 3D points, which its header does not name; "" for none."""
    frames = (one.bbox3d.frame_id or one.keypoints3d.frame_id for one in message.detections)
    return next(filter(None, frames), "")


def read_yolo(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """The people in a `yolo_msgs/DetectionArray`, moved by `transform` from `yolo_frame`."""
    found = [one for one in message.detections if one.class_name.lower() == "person"]
    check_limit(len(found), MAX_PEOPLE, "people in a frame")
    if found and not yolo_frame(message):
        raise InputError("the detections are in 2D: use yolo_ros's detections_3d (use_3d:=True)")
    joints = []
    for one in found:
        points = {keypoint.id: keypoint.point for keypoint in one.keypoints3d.data}
        joints.append([_xyz(points[i]) if i in points else _MISSING for i in _YOLO_JOINTS])
    bodies = _bodies(joints, [_xyz(one.bbox3d.center.position) for one in found], transform)
    return bodies.people(
        seconds(message.header.stamp),
        frame_id or yolo_frame(message) or message.header.frame_id,
        [one.id for one in found],
        confidence=[one.score for one in found],
    )


def read_zed(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """The people in a `zed_msgs/ObjectsStamped`, from body tracking or from object detection."""
    found = [
        one
        for one in message.objects
        if (one.skeleton_available or one.label.lower() == "person")
        and one.tracking_state not in (_ZED_SEARCHING, _ZED_TERMINATE)
    ]
    check_limit(len(found), MAX_PEOPLE, "people in a frame")
    bodies = _bodies([_zed_joints(one) for one in found], [o.position for o in found], transform)
    return bodies.people(
        seconds(message.header.stamp),
        frame_id or message.header.frame_id,
        [str(one.label_id) if one.tracking_available else "" for one in found],
        confidence=[one.confidence / 100 for one in found],
    )


def bodies_message(
    new: MessageFactory, header: Any, bodies: Bodies, source: str, **hints: ArrayLike
) -> Any:
    """A People message whose poses hold in 3D (x to the front, z up the spine) in any frame."""
    from scipy.spatial.transform import Rotation

    message = people_message(new, header, bodies.people(0.0, "", None, **hints), source)
    for person, position, front, up, _ in zip(message.people, *bodies, strict=True):
        person.pose.position.z = float(position[2])
        if np.isfinite(front).all():
            axes = np.column_stack([front, np.cross(up, front), up])
            turn = person.pose.orientation
            turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(axes).as_quat().tolist()
    return message


def draw_bodies(markers: Markers, message: Any) -> None:
    """An arrow for each facing in a `bodies_message`."""
    for person in message.people:
        if np.isfinite(person.yaw_stddev):
            markers.pose(person.pose, 0.5, BLUE)


def _zed_joints(body: Any) -> Sequence[Any]:
    if not body.skeleton_available:
        return [_MISSING] * 4
    if body.body_format not in _ZED_JOINTS:
        raise InputError(f"the ZED body_format {body.body_format} is not BODY_18, _34 or _38")
    return [body.skeleton_3d.keypoints[i].kp for i in _ZED_JOINTS[body.body_format]]


def _xyz(point: Any) -> tuple[float, float, float]:
    return point.x, point.y, point.z


def _bodies(joints: ArrayLike, centres: ArrayLike, transform: Transform | None) -> Bodies:
    moved = _points(joints, transform).reshape(-1, 4, 3)
    return locate_bodies(moved, UP, _points(centres, transform))


def _points(values: ArrayLike, transform: Transform | None) -> Floats:
    """(n, 3) points. One that was left at zero is missing, and is not at the camera."""
    points = np.array(values, dtype=float).reshape(-1, 3)
    points[~(points.any(axis=1) & np.isfinite(points).all(axis=1))] = np.nan
    return points if transform is None else transform.points(points)
