"""Takes the robot out of a recording that lists it among the people."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Pose
from socialscene_core.errors import InputError
from socialscene_core.scene import Frame
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class RobotRowSettings(Settings):
    robot: str = setting("", "The id that is the robot. In a bag, the robot comes from TF")


def with_robot_rows(name: str, frames: Iterable[Frame], robot_id: str) -> Iterator[Frame]:
    """The frames, in which the row with `robot_id`, if that is not empty, has become the robot."""
    if not robot_id:
        yield from frames
        return
    is_found = False
    for frame in frames:
        people = frame.people
        is_robot = np.array([person == robot_id for person in people.ids], bool)
        rows, _ = people.take(is_robot).usable()
        robot = Pose(*np.append(rows.xy[0], rows.yaw[0]).tolist()) if len(rows) else None
        is_found |= robot is not None
        yield frame._replace(people=people.take(~is_robot), robot=robot)
    if not is_found:
        raise InputError(f"{name} has no id {robot_id!r} with a position, to take as the robot")
