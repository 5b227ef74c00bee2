"""Other trackers' messages. Each reader takes the arguments of `people.read_people`."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, heading, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, seconds, set_xy
from socialscene_core.io.messages.depth_unit import has_possible_depth
from socialscene_core.io.messages.people import read_poses, read_xyz
from socialscene_core.scene import MAX_PEOPLE, People, check_limit

_HUNAV_TAGS = {"id", "group_id"}  # The tag names by which a person from HuNavSim is recognized.
_HUNAV_NOT_PEOPLE = (2, 3)  # The values ROBOT and OTHER of an agent's `type`.
_LEG_NAME = "leg_detector"  # The `name` that leg_detector gives to a single leg.
_SPENCER_MAX_VARIANCE = 99_999  # A larger variance means "not set".
_UNCLASSIFIED = "unclassified"  # The class of a Detection3D that has no results.
_MAX_CLASSES_IN_ERROR = 5


class _Detection(NamedTuple):
    """A Detection3D, reduced to its most likely hypothesis."""

    id: str
    class_name: str  # In lower case. It may be a number.
    score: float
    pose: Any  # A Pose message.
    size: Any  # A Vector3 message.


def read_pose_array(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """A `geometry_msgs/PoseArray`. If no pose in it is rotated, every facing is unknown."""
    poses = message.poses
    _check_count(poses)
    any_rotated = any(p.orientation.x or p.orientation.y or p.orientation.z for p in poses)
    xy, yaw = read_poses(poses, any_rotated, transform)
    return _make_people(message, frame_id, None, xy, yaw)


def read_people_msgs(
    message: Any, transform: Transform | None = None, frame_id: str = ""
) -> People:
    """A `people_msgs/People`. HuNavSim puts the yaw in `position.z`, where others put a height."""
    persons = message.people
    _check_count(persons)
    transform = transform or Transform()
    position = read_xyz(person.position for person in persons)
    velocity = read_xyz(person.velocity for person in persons)
    is_hunav = np.array([_HUNAV_TAGS.issubset(person.tagnames) for person in persons], dtype=bool)
    yaw = np.where(is_hunav, position[:, 2], np.nan)
    position[is_hunav, 2] = 0.0
    velocity[is_hunav, 2] = 0.0
    return _make_people(
        message,
        frame_id,
        ids=[person.name for person in persons],
        xy=transform.points(position)[:, :2],
        yaw=heading(transform.vectors(unit(yaw))),
        velocity=transform.vectors(velocity)[:, :2],
        confidence=np.minimum([person.reliability for person in persons], 1.0),
    )


def people_msgs_message(make_message: MessageFactory, header: Any, people: People) -> Any:
    """A `people_msgs/People`, as the social costmap layers take it."""
    persons = []
    for row, person_id in enumerate(people.ids):
        reliability = float(people.confidence[row]) or 1.0  # A confidence of 0 means not stated.
        person = make_message("people_msgs/msg/Person", name=person_id, reliability=reliability)
        set_xy(person.position, people.xy[row])
        set_xy(person.velocity, people.velocity[row])
        persons.append(person)
    return make_message("people_msgs/msg/People", header=header, people=persons)


def read_agents(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """The people in a `hunav_msgs/Agents`. Its fields differ between versions of HuNavSim.

    As in HuNavSim's own `people_msgs/People`, the id is the name and the facing is `yaw`.
    """
    agents = [a for a in message.agents if getattr(a, "type", 0) not in _HUNAV_NOT_PEOPLE]
    _check_count(agents)
    transform = transform or Transform()
    names = [getattr(agent, "name", "") for agent in agents]
    return _make_people(
        message,
        frame_id,
        ids=_unique_ids(names, [str(agent.id) for agent in agents]),
        xy=transform.points(read_xyz(agent.position.position for agent in agents))[:, :2],
        yaw=heading(transform.vectors(unit([agent.yaw for agent in agents]))),
    )


def measurements_frame(message: Any) -> str | None:
    """The frame of a PositionMeasurementArray. leg_detector names it only in each measurement."""
    frames = [item.header.frame_id for item in (*message.people, message)]
    return next(filter(None, frames), "" if len(message.people) else None)


def measurements_time(message: Any) -> float:
    """The time of the scan. leg_detector stamps the array itself when it publishes it."""
    stamps = [seconds(item.header.stamp) for item in message.people]
    return max(stamps, default=0.0) or seconds(message.header.stamp)


def read_measurements(
    message: Any, transform: Transform | None = None, frame_id: str = ""
) -> People:
    """A `people_msgs/PositionMeasurementArray`, from leg_detector or face_detector.

    Its covariance is left out: both compute it from constants, and neither measures it.
    """
    items = message.people
    _check_count(items)
    if any(item.name == _LEG_NAME and item.object_id.startswith("legtrack") for item in items):
        raise InputError("these are single legs: use leg_detector's people_tracker_measurements")
    # leg_detector's `object_id` is "leg|leg", and changes with either leg. Its `name` lasts.
    names = [item.name if "|" in item.object_id else "" for item in items]
    people = _make_people(
        message,
        frame_id or measurements_frame(message) or "",
        ids=_unique_ids(names, [item.object_id for item in items]),
        xy=(transform or Transform()).points(read_xyz(item.pos for item in items))[:, :2],
        yaw=np.full(len(items), np.nan),
        confidence=np.minimum([item.reliability for item in items], 1.0),
    )
    return replace(people, t=measurements_time(message))


def read_spencer(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """A `spencer_tracking_msgs/TrackedPersons`."""
    tracks = message.tracks
    _check_count(tracks)
    covariance = np.array([track.pose.covariance for track in tracks]).reshape(-1, 6, 6)
    variance = covariance.diagonal(axis1=1, axis2=2)
    is_set = (variance >= 0) & (variance <= _SPENCER_MAX_VARIANCE)
    x_stddev, y_stddev, *_, yaw_stddev = np.sqrt(np.where(is_set, variance, np.inf)).T
    xy, yaw = read_poses([track.pose.pose for track in tracks], yaw_stddev > 0, transform)
    velocity = read_xyz(track.twist.twist.linear for track in tracks)
    return _make_people(
        message,
        frame_id,
        ids=[str(track.track_id) for track in tracks],
        xy=xy,
        yaw=yaw,
        yaw_stddev=yaw_stddev,
        position_stddev=np.maximum(x_stddev, y_stddev),
        velocity=(transform or Transform()).vectors(velocity)[:, :2],
    )


def detections_frame(message: Any) -> str:
    """The frame of a Detection3DArray. Some detectors name it only in each detection."""
    if message.header.frame_id or not len(message.detections):
        return message.header.frame_id
    return message.detections[0].header.frame_id


def read_detections(
    message: Any,
    transform: Transform | None = None,
    frame_id: str = "",
    *,
    classes: Collection[str],
) -> People:
    """Those in a `vision_msgs/Detection3DArray` whose most likely class is one of `classes`."""
    person_classes = {name.lower() for name in classes}
    detections = [_read_detection(detection) for detection in message.detections]
    found_classes = {detection.class_name for detection in detections}
    only_numbers_found = found_classes and not any(map(_is_class_name, found_classes))
    if only_numbers_found and all(map(_is_class_name, person_classes)):
        examples = ", ".join(sorted(found_classes)[:_MAX_CLASSES_IN_ERROR])
        raise InputError(
            f"the detections' classes have no names ({examples}): "
            "set person_classes to the one that means a person"
        )
    persons = [detection for detection in detections if detection.class_name in person_classes]
    _check_count(persons)
    xy, yaw = read_poses([person.pose for person in persons], transform=transform)
    xy[~_has_possible_depth(persons, detections_frame(message))] = np.nan
    return _make_people(
        message,
        frame_id or detections_frame(message),
        ids=[person.id for person in persons],
        xy=xy,
        yaw=yaw,
        confidence=np.minimum([person.score for person in persons], 1.0),
    )


def _has_possible_depth(persons: list[_Detection], frame: str) -> Bools:
    sizes = np.linalg.norm(read_xyz(person.size for person in persons), axis=1)
    distances = np.zeros(len(persons))
    if "camera" in frame or "optical" in frame:
        distances = np.linalg.norm(read_xyz(person.pose.position for person in persons), axis=1)
    return has_possible_depth(sizes, distances, "the detector must give its boxes in metres")


def _read_detection(detection: Any) -> _Detection:
    detection_id = getattr(detection, "id", "")  # Older versions of vision_msgs have none.
    pose = detection.bbox.center
    if not len(detection.results):
        return _Detection(detection_id, _UNCLASSIFIED, 0.0, pose, detection.bbox.size)
    result = max(detection.results, key=lambda result: _hypothesis(result).score)
    hypothesis = _hypothesis(result)
    class_id = hypothesis.class_id if hasattr(hypothesis, "class_id") else hypothesis.id
    # Some detectors leave the box at the origin, and give a pose only in the result.
    if not (pose.position.x or pose.position.y or pose.position.z):
        pose = result.pose.pose
    class_name = str(class_id).lower()
    return _Detection(detection_id, class_name, hypothesis.score, pose, detection.bbox.size)


def _hypothesis(result: Any) -> Any:
    """The part of a result that has its class and score. Before Galactic, that was the result."""
    return getattr(result, "hypothesis", result)


def _is_class_name(class_name: str) -> bool:
    return class_name != _UNCLASSIFIED and not class_name.isdecimal()


def _unique_ids(names: list[str], fallbacks: list[str]) -> list[str]:
    """Each name, or its fallback where it is empty or repeated."""
    uses = Counter(names)
    pairs = zip(names, fallbacks, strict=True)
    return [name if name and uses[name] == 1 else fallback for name, fallback in pairs]


def _check_count(persons: Sequence[Any]) -> None:
    check_limit(len(persons), MAX_PEOPLE, "people in a frame")


def _make_people(
    message: Any, frame_id: str, ids: list[str] | None, xy: Floats, yaw: Floats, **optional: Any
) -> People:
    """`People.of`, with the message's stamp and, if `frame_id` is empty, the message's frame."""
    names = [name for name in ids or () if name]
    if len(set(names)) < len(names):
        ids = None  # Names that repeat, such as "person", are class labels and not ids.
    t = seconds(message.header.stamp)
    return People.of(t, ids, xy, yaw, frame_id=frame_id or message.header.frame_id, **optional)
