"""Conversions of `socialscene/People` in both directions, and markers for tracks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Floats, heading, length
from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages.common import MessageFactory, seconds, set_xy, set_yaw
from socialscene_core.io.messages.markers import Markers
from socialscene_core.scene import MAX_PEOPLE, People, check_limit
from socialscene_core.visualization.colors import GREY

_FLOAT32_MAX = 3e38  # Rounded down. A float32 field cannot hold a larger value.
_MIN_FORWARD_LENGTH = 1e-6  # An x axis whose projection on the floor is shorter has no yaw.


@dataclass(frozen=True)
class _Style:
    ring_radius: float = 0.2  # m, for a track whose position is exact.
    ring_width: float = 0.02  # m


_STYLE = _Style()


def read_xyz(points: Iterable[Any]) -> Floats:
    """Point or Vector3 messages as an (n, 3) array."""
    return np.array([(point.x, point.y, point.z) for point in points], dtype=float).reshape(-1, 3)


def read_poses(
    poses: Sequence[Any], identity_is_yaw: ArrayLike = False, transform: Transform | None = None
) -> tuple[Floats, Floats]:
    """The (n, 2) positions and (n,) yaws of Pose messages, after `transform` if one is given.

    An orientation that was never set reads as all zeros or as the identity, and gives a yaw of NaN.
    `identity_is_yaw`, one flag or (n,) flags, says that the identity is a measured yaw of 0.
    """
    positions = read_xyz([pose.position for pose in poses])
    orientations = [pose.orientation for pose in poses]
    quaternions = np.array([(q.x, q.y, q.z, q.w) for q in orientations], dtype=float).reshape(-1, 4)
    x, y, z, w = quaternions.T
    with np.errstate(invalid="ignore", over="ignore"):
        # The pose's x axis is the first column of the quaternion's rotation matrix.
        forward_x = w * w + x * x - y * y - z * z
        forward_y = 2 * (x * y + w * z)
        forward_z = 2 * (x * z - w * y)
        forward = np.array([forward_x, forward_y, forward_z]).T
        if transform is not None:
            positions = transform.points(positions)
            forward = transform.vectors(forward)
    is_set = quaternions[:, :3].any(axis=1) | np.asarray(identity_is_yaw, dtype=bool)
    has_yaw = is_set & (length(forward) > _MIN_FORWARD_LENGTH)
    return positions[:, :2], np.where(has_yaw, heading(forward), np.nan)


def read_people(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """A `socialscene/People` in its own frame or, by a 3D `transform`, in the frame `frame_id`."""
    persons = message.people
    check_limit(len(persons), MAX_PEOPLE, "people in a frame")
    yaw_stddev = np.array([person.yaw_stddev for person in persons], dtype=float)
    xy, yaw = read_poses([person.pose for person in persons], yaw_stddev > 0, transform)
    velocity = read_xyz([person.velocity for person in persons])
    if transform is not None:
        velocity = transform.vectors(velocity)
    return People.of(
        seconds(message.header.stamp),
        [person.id for person in persons],
        xy,
        yaw,
        frame_id=frame_id or message.header.frame_id,
        velocity=velocity[:, :2],
        yaw_stddev=yaw_stddev,
        position_stddev=[person.position_stddev for person in persons],
        confidence=[person.confidence for person in persons],
        unseen_for=[person.unseen_for for person in persons],
    )


def people_message(
    make_message: MessageFactory, header: Any, people: People, source: str = ""
) -> Any:
    """A `socialscene/People`."""
    xy = people.xy.tolist()
    yaw = people.yaw.tolist()
    yaw_stddev = people.yaw_stddev.tolist()
    velocity = people.velocity.tolist()
    position_stddev = np.minimum(people.position_stddev, _FLOAT32_MAX).tolist()
    confidence = np.minimum(people.confidence, _FLOAT32_MAX).tolist()
    unseen_for = np.minimum(people.unseen_for, _FLOAT32_MAX).tolist()
    persons = []
    for row, person_id in enumerate(people.ids):
        person = make_message(
            "socialscene/msg/Person",
            id=person_id,
            yaw_stddev=yaw_stddev[row],
            position_stddev=position_stddev[row],
            confidence=confidence[row],
            unseen_for=unseen_for[row],
        )
        set_xy(person.pose.position, xy[row])
        set_yaw(person.pose.orientation, 0.0 if math.isnan(yaw[row]) else yaw[row])
        set_xy(person.velocity, velocity[row])
        persons.append(person)
    return make_message("socialscene/msg/People", header=header, source=source, people=persons)


def draw_track_markers(markers: Markers, people: People) -> None:
    """A ring that grows with the position's uncertainty, and an arrow for one second of motion."""
    for xy, position_stddev, velocity in zip(
        people.xy, people.position_stddev, people.velocity, strict=True
    ):
        markers.ring(xy, _STYLE.ring_radius + position_stddev, GREY, _STYLE.ring_width)
        markers.arrow(xy, float(heading(velocity)), float(length(velocity)), GREY)
