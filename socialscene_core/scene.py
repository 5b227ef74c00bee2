"""The types that flow between stages: metres, radians and seconds, an array row a person."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from socialscene_core.common.geometry import Bools, Floats, Ints, Pose
from socialscene_core.common.grid import Grid
from socialscene_core.errors import InputError

MAX_PEOPLE = 5_000
MAX_BEAMS = 100_000
MAX_CELLS = 100_000_000
MAX_COORDINATE = 1e9

# Assumed for a facing given with no uncertainty. It is exact in a message's float32, so a table
# and its replay over ROS are the same input.
UNSTATED_YAW_STDDEV = 0.25


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} is over the limit of {limit:,}")


@dataclass(frozen=True)
class People:
    """Everyone at one moment. Build it with `People.of`; stages never write to its arrays.

    An unknown facing has `yaw` NaN and `yaw_stddev` inf; a known one has a positive `yaw_stddev`.
    Zero in `position_stddev` or `confidence` means not stated. `velocity` is only a hint, and may
    be zero for people who move. Detections, which nobody has tracked yet, have empty ids.
    """

    t: float
    frame_id: str
    ids: tuple[str, ...]
    xy: Floats
    yaw: Floats
    yaw_stddev: Floats
    velocity: Floats
    position_stddev: Floats
    confidence: Floats
    unseen_for: Floats

    @classmethod
    def of(
        cls,
        t: float,
        ids: Iterable[str] | None,
        xy: ArrayLike,
        yaw: ArrayLike = np.nan,
        *,
        frame_id: str = "",
        yaw_stddev: ArrayLike = 0.0,
        velocity: ArrayLike = 0.0,
        position_stddev: ArrayLike = 0.0,
        confidence: ArrayLike = 0.0,
        unseen_for: ArrayLike = 0.0,
    ) -> "People":
        """Fill in what is not given. Hints that are not finite count as not stated."""
        points = np.array(xy, dtype=float).reshape(-1, 2)
        n = len(points)
        check_limit(n, MAX_PEOPLE, "people in a frame")
        columns = np.empty((7, n))
        columns[0], columns[1], columns[2] = yaw, yaw_stddev, position_stddev
        columns[3], columns[4], columns[5:].T[...] = confidence, unseen_for, velocity
        finite = np.isfinite(columns)
        columns[~finite] = 0.0
        np.maximum(columns[1:5], 0.0, out=columns[1:5])
        columns[1, columns[1] == 0] = UNSTATED_YAW_STDDEV
        unknown = ~(finite[0] & finite[1])
        columns[0, unknown], columns[1, unknown] = np.nan, np.inf
        return cls(
            t=float(t),
            frame_id=frame_id.lstrip("/"),
            ids=("",) * n if ids is None else tuple(ids),
            xy=points,
            yaw=columns[0],
            yaw_stddev=columns[1],
            velocity=columns[5:].T,
            position_stddev=columns[2],
            confidence=columns[3],
            unseen_for=columns[4],
        )

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def facing_known(self) -> Bools:
        return np.isfinite(self.yaw_stddev)

    def take(self, rows: Ints | Bools) -> "People":
        """Some of the people, by index or by mask."""
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, ids=tuple(self.ids[i] for i in np.arange(len(self))[rows]), **arrays)

    def usable(self) -> tuple["People", list[str]]:
        """The people whom a stage can judge, and a line for each thing that had to be mended.

        Someone with no position is left out. An empty or repeated id gets a number, so that
        everybody is still judged. Stages expect their input to have been through here.
        """
        people, mended = self, []
        placed = np.abs(self.xy).max(axis=1) < MAX_COORDINATE
        if not placed.all():
            lost = ", ".join(map(repr, list(compress(self.ids, ~placed))[:5]))
            mended.append(f"left out for a position that is not finite or is out of range: {lost}")
            people = self.take(placed)
        if len({*people.ids, ""}) <= len(people):
            mended.append("ids are empty or repeated, so they were numbered: track people first")
            people = replace(people, ids=_numbered(people.ids))
        return people, mended


def _numbered(ids: tuple[str, ...]) -> tuple[str, ...]:
    uses, last, numbered = Counter(ids), Counter[str](), []
    for name in ids:
        unique = name
        while not unique or uses[unique] > (unique == name):
            last[name] += 1
            unique = f"{name}#{last[name]}"
        numbered.append(unique)
    return tuple(numbered)


class Frame(NamedTuple):
    """One moment of a recording. A new `sequence` starts an independent recording."""

    sequence: str
    number: int
    people: People

    @property
    def row_prefix(self) -> tuple[str, int, float]:
        """The cells `sequence`, `frame` and `t` with which a table's row begins."""
        return self.sequence, self.number, round(self.people.t, 9)


class InvolvementLevel(IntEnum):
    """Involvement in a group. The values are those of the `Involvement` message."""

    SINGLETON = 0
    ASSOCIATE_OUT = 1
    ASSOCIATE_IN = 2
    MEMBER = 3


@dataclass(frozen=True)
class Groups:
    """Who is with whom among `people`.

    For each person: `group_of` (a row of the group arrays, -1 for a singleton), `level` and
    `score`. For each group: its lasting id, o-space (`center`, `radius`), velocity and confidence.
    """

    people: People
    group_of: Ints
    level: Ints
    score: Floats
    ids: tuple[int, ...]
    center: Floats
    radius: Floats
    velocity: Floats
    confidence: Floats

    def __len__(self) -> int:
        return len(self.ids)

    def members(self, group: int) -> Ints:
        """Rows of `people` that are full members of the group in row `group`."""
        return np.flatnonzero((self.group_of == group) & (self.level == InvolvementLevel.MEMBER))

    def associates(self, group: int) -> Ints:
        return np.flatnonzero((self.group_of == group) & (self.level != InvolvementLevel.MEMBER))


@dataclass(frozen=True)
class Scan:
    """One sweep of a 2D laser, as `sensor_msgs/LaserScan` has it."""

    t: float
    frame_id: str
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    ranges: Floats

    def __post_init__(self) -> None:
        check_limit(len(self.ranges), MAX_BEAMS, "beams in a scan")

    @property
    def angles(self) -> Floats:
        return self.angle_min + self.angle_increment * np.arange(len(self.ranges), dtype=float)

    @property
    def hits(self) -> Bools:
        """The beams that measured a distance."""
        return (self.ranges > max(self.range_min, 0.0)) & (self.ranges < self.range_max)


@dataclass(frozen=True)
class OccupancyGrid:
    """A map as `nav_msgs/OccupancyGrid` has it: `cells[y, x]` is 0 to 100, or -1 for unknown."""

    frame_id: str
    resolution: float
    origin: Pose
    cells: NDArray[np.int8]

    def __post_init__(self) -> None:
        check_limit(self.cells.size, MAX_CELLS, "cells in a map")
        if not 0 < self.resolution < np.inf:
            raise InputError(f"a map's resolution must be positive, not {self.resolution}")

    @property
    def geometry(self) -> Grid:
        return Grid(self.origin, self.resolution, self.cells.shape)
