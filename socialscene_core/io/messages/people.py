"""`socialscene/People` in both directions."""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Floats, heading, length
from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages.common import MessageFactory, seconds, set_xy, set_yaw
from socialscene_core.scene import MAX_PEOPLE, People, check_limit

_POSE = attrgetter(
    *(f"position.{axis}" for axis in "xyz"), *(f"orientation.{axis}" for axis in "xyzw")
)
_REST = attrgetter(
    *(f"velocity.{axis}" for axis in "xyz"),
    *("yaw_stddev", "position_stddev", "confidence", "unseen_for"),
)
_FLOAT32_MAX = 3e38


def read_poses(
    poses: Iterable[Any], stated: ArrayLike = False, transform: Transform | None = None
) -> tuple[Floats, Floats]:
    """The (n, 2) positions and the yaws of Pose messages, after a `transform` if one is given.

    The yaw is NaN for a quaternion of zeros, and for the identity unless that is `stated`.
    """
    rows = np.array([_POSE(pose) for pose in poses], dtype=float).reshape(-1, 7)
    positions, (x, y, z, w) = rows[:, :3], rows[:, 3:].T
    with np.errstate(invalid="ignore", over="ignore"):
        front = np.array(
            [w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)]
        ).T
        if transform is not None:
            positions, front = transform.points(positions), transform.vectors(front)
    known = (length(front) > 1e-6) & (rows[:, 3:6].any(axis=1) | np.asarray(stated, dtype=bool))
    return positions[:, :2], np.where(known, heading(front), np.nan)


def read_people(message: Any, transform: Transform | None = None, frame_id: str = "") -> People:
    """The people as they came, or moved in 3D by `transform` to the floor of `frame_id`."""
    persons = message.people
    check_limit(len(persons), MAX_PEOPLE, "people in a frame")
    rest = np.array([_REST(person) for person in persons], dtype=float).reshape(-1, 7)
    xy, yaw = read_poses([person.pose for person in persons], rest[:, 3] > 0, transform)
    velocity = rest[:, :3] if transform is None else transform.vectors(rest[:, :3])
    return People.of(
        seconds(message.header.stamp),
        [person.id for person in persons],
        xy,
        yaw,
        frame_id=frame_id or message.header.frame_id,
        velocity=velocity[:, :2],
        yaw_stddev=rest[:, 3],
        position_stddev=rest[:, 4],
        confidence=rest[:, 5],
        unseen_for=rest[:, 6],
    )


def people_message(new: MessageFactory, header: Any, people: People, source: str = "") -> Any:
    hints = np.minimum([people.position_stddev, people.confidence, people.unseen_for], _FLOAT32_MAX)
    columns = (people.xy, people.yaw, people.yaw_stddev, people.velocity, hints.T)
    persons = []
    for name, xy, yaw, yaw_stddev, velocity, hint in zip(
        people.ids, *(column.tolist() for column in columns), strict=True
    ):
        person = new("socialscene/msg/Person", id=name, yaw_stddev=yaw_stddev)
        set_xy(person.pose.position, xy)
        set_yaw(person.pose.orientation, 0.0 if math.isnan(yaw) else yaw)
        set_xy(person.velocity, velocity)
        person.position_stddev, person.confidence, person.unseen_for = hint
        persons.append(person)
    return new("socialscene/msg/People", header=header, source=source, people=persons)
