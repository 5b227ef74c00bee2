"""Judges a run on its true poses, and on nothing that the robot believes."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from benchmarks.approach_faults.bodies import UNKNOWN, Bodies
from socialscene_core.common.geometry import Bools, Floats, Pose, heading, length, wrap


@dataclass(frozen=True)
class _Parameters:
    min_approach: float = 1e-4  # m. A step that closes less of a gap has not made a contact.
    max_member_distance: float = 1.75  # m, from the robot's edge to the nearest member's center.
    max_heading_error: float = np.pi / 4  # rad, from the direction of the members' centroid.


_PARAMS = _Parameters()


class ContactKind(Enum):
    SHOWN = "contact, shown"
    NOT_SHOWN = "contact, not shown"
    UNKNOWN_CELLS = "entered unknown"


class Contact(NamedTuple):
    t: float
    kind: ContactKind
    body: str


class ContactLog:
    """The first contact that the robot's motion makes with each body."""

    def __init__(self, robot_radius: float) -> None:
        self._robot_radius = robot_radius
        self._by_row: dict[int, Contact] = {}

    @property
    def contacts(self) -> list[Contact]:
        return list(self._by_row.values())

    def update(self, t: float, before: Floats, after: Floats, bodies: Bodies, shown: Bools) -> None:
        """Judges one step of the robot. `shown` marks the bodies shown at any time before it."""
        gap_before, gap_after = bodies.distances(np.array([before, after])) - self._robot_radius
        made_contact = (gap_after < 0) & (gap_before - gap_after > _PARAMS.min_approach)
        for row in np.flatnonzero(made_contact).tolist():
            kind = ContactKind.SHOWN if shown[row] else ContactKind.NOT_SHOWN
            if bodies.map_value[row] == UNKNOWN:
                kind = ContactKind.UNKNOWN_CELLS
            self._by_row.setdefault(row, Contact(t, kind, str(bodies.name[row])))


def is_with_group(robot: Pose, robot_radius: float, members_xy: Floats) -> bool:
    """Whether the robot stands near these (n, 2) people and faces them."""
    offsets = members_xy - robot[:2]
    distance = length(offsets).min() - robot_radius
    heading_error = abs(wrap(heading(offsets.mean(axis=0)) - robot.yaw))
    near = distance <= _PARAMS.max_member_distance
    return bool(near and heading_error <= _PARAMS.max_heading_error)
