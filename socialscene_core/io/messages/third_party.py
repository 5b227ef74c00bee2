"""Other trackers' messages. Each reader has the signature of `people.read_people`."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Floats, heading, length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, seconds, set_xy
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import read_poses
from socialscene_core.scene import MAX_PEOPLE, People, check_limit
from socialscene_core.visualization.colors import GREY

_HUNAV_TAGS = {"id", "group_id"}
_SPENCER_NOT_SET = 99_999
_UNCLASSIFIED = "unclassified"
_BODY_RADIUS = 0.2


def read_pose_array(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """A detector that leaves every orientation untouched says nothing of facing."""
    poses = _limited(message.poses)
    stated = any(p.orientation.x or p.orientation.y or p.orientation.z for p in poses)
    return _people(message, frame_id, None, *read_poses(poses, stated, transform))


def read_people_msgs(
    message: Any, transform: Transform | None = None, frame_id: str = ""
) -> People:
    """HuNavSim, known by its tags, has yaw in `position.z`, where others have height."""
    persons, move = _limited(message.people), transform or Transform()
    hunav = np.array([_HUNAV_TAGS.issubset(one.tagnames) for one in persons], dtype=bool)
    position, velocity = _xyz(p.position for p in persons), _xyz(p.velocity for p in persons)
    yaw = heading(move.vectors(unit(np.where(hunav, position[:, 2], np.nan))))
    position[hunav, 2] = velocity[hunav, 2] = 0.0
    return _people(
        message,
        frame_id,
        [one.name for one in persons],
        move.points(position)[:, :2],
        yaw,
        velocity=move.vectors(velocity)[:, :2],
        confidence=np.minimum([one.reliability for one in persons], 1.0),
    )


def people_msgs_message(new: MessageFactory, header: Any, people: People) -> Any:
    """A `people_msgs/People`, as the social costmap layers take it."""
    persons = []
    for row, name in enumerate(people.ids):
        reliability = float(people.confidence[row]) or 1.0
        persons.append(new("people_msgs/msg/Person", name=name, reliability=reliability))
        set_xy(persons[-1].position, people.xy[row])
        set_xy(persons[-1].velocity, people.velocity[row])
    return new("people_msgs/msg/People", header=header, people=persons)


def draw_tracks(markers: Markers, people: People) -> None:
    """A ring that widens with the uncertainty of a position, and an arrow a second's walk long."""
    for xy, stddev, velocity in zip(
        people.xy, people.position_stddev, people.velocity, strict=True
    ):
        markers.ring(xy, _BODY_RADIUS + stddev, GREY, width=0.02)
        markers.arrow(xy, float(heading(velocity)), float(length(velocity)), GREY)


def read_spencer(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """A `spencer_tracking_msgs/TrackedPersons`."""
    tracks = _limited(message.tracks)
    variance = np.array([track.pose.covariance[::7] for track in tracks]).reshape(-1, 6)
    stddev = np.sqrt(np.where((variance >= 0) & (variance <= _SPENCER_NOT_SET), variance, np.inf))
    xy, yaw = read_poses([track.pose.pose for track in tracks], stddev[:, 5] > 0, transform)
    velocity = (transform or Transform()).vectors(_xyz(t.twist.twist.linear for t in tracks))
    return _people(
        message,
        frame_id,
        [str(track.track_id) for track in tracks],
        xy,
        yaw,
        yaw_stddev=stddev[:, 5],
        position_stddev=stddev[:, :2].max(axis=1),
        velocity=velocity[:, :2],
    )


def detections_frame(message: Any) -> str:
    """Some detectors name the frame of a Detection3DArray only in its detections."""
    headers = (message.header, *(one.header for one in message.detections[:1]))
    return next((header.frame_id for header in headers if header.frame_id), "")


def read_detections(
    message: Any,
    transform: Transform | None = None,
    frame_id: str = "",
    *,
    classes: Collection[str],
) -> People:
    """Those in a `vision_msgs/Detection3DArray` whose likeliest class is one of `classes`."""
    wanted = {name.lower() for name in classes}
    judged = [(one, *_likeliest(one)) for one in message.detections]
    seen = {name for _, name, _, _ in judged}
    if seen and not any(map(_is_word, seen)) and all(map(_is_word, wanted)):
        raise InputError(
            f"the detections' classes have no names ({', '.join(sorted(seen)[:5])}): "
            "say which is people in person_classes"
        )
    found = _limited([entry for entry in judged if entry[1] in wanted])
    return _people(
        message,
        frame_id or detections_frame(message),
        [getattr(one, "id", "") for one, *_ in found],
        *read_poses([pose for *_, pose in found], transform=transform),
        confidence=np.minimum([score for _, _, score, _ in found], 1.0),
    )


def _likeliest(detection: Any) -> tuple[str, float, Any]:
    """Its class, score and pose. Before Galactic, a result was its own hypothesis."""
    box = detection.bbox.center
    if not len(detection.results):
        return _UNCLASSIFIED, 0.0, box
    guesses = [(getattr(result, "hypothesis", result), result) for result in detection.results]
    guess, result = max(guesses, key=lambda pair: pair[0].score)
    name = guess.class_id if hasattr(guess, "class_id") else guess.id
    # Some detectors leave the box at the origin, and place only the hypothesis.
    placed = box.position.x or box.position.y or box.position.z
    return str(name).lower(), guess.score, box if placed else result.pose.pose


def _is_word(name: str) -> bool:
    return name != _UNCLASSIFIED and not name.isdecimal()


def _limited(entries: Sequence[Any]) -> Sequence[Any]:
    check_limit(len(entries), MAX_PEOPLE, "people in a frame")
    return entries


def _xyz(points: Iterable[Any]) -> Floats:
    return np.array([(point.x, point.y, point.z) for point in points], dtype=float).reshape(-1, 3)


def _people(
    message: Any, frame_id: str, ids: list[str] | None, xy: Floats, yaw: Floats, **hints: Any
) -> People:
    """Names that repeat, as "person" does, are labels and not ids."""
    names = list(filter(None, ids or ()))
    ids = ids if len(set(names)) == len(names) else None
    t, frame_id = seconds(message.header.stamp), frame_id or message.header.frame_id
    return People.of(t, ids, xy, yaw, frame_id=frame_id, **hints)
