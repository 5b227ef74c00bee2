"""The types that pass between stages. Units are metres, radians and seconds."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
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
MAX_COORDINATE = 1e9  # m
MAX_TIME = 1e11  # s, which is the year 5138. A later stamp is in a smaller unit.
MAX_YAW = 4 * math.pi  # rad. A larger value suggests degrees.

# Radians, assumed for a yaw that is given with no uncertainty. It is exact in a message's float32,
# so a table and its replay over ROS are the same input.
UNSTATED_YAW_STDDEV = 0.25


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} is over the limit of {limit:,}")


@dataclass(frozen=True)
class People:
    """Everyone at one moment, with an array row for each person. Build it with `People.of`.

    Stages never write to its arrays.
    """

    t: float
    frame_id: str
    ids: tuple[str, ...]  # Empty strings for detections, which nobody has tracked yet.
    xy: Floats  # (n, 2)
    yaw: Floats  # The body's facing; NaN if it is unknown.
    yaw_stddev: Floats  # Positive; inf if the facing is unknown.
    velocity: Floats  # (n, 2). Only a hint: it may be zero for someone who moves.
    position_stddev: Floats  # 0 if it is not stated.
    confidence: Floats  # That this is a person, up to 1; 0 if it is not stated.
    unseen_for: Floats  # Seconds since a sensor saw them.

    @classmethod
    def of(
        cls,
        t: float,
        ids: Iterable[Any] | None,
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
        """Check the shapes, and fill in what is not given.

        `xy` is (n, 2). Each other array has a value for each person, or is one value for all, and
        a value that is not finite counts as not stated. Ids are turned into text, and a missing
        one (None or NaN) is empty.
        """
        t = _timestamp(t)
        positions = _positions(xy)
        count = len(positions)
        names = ("",) * count if ids is None else tuple(map(_id_text, ids))
        if len(names) != count:
            raise InputError(f"there are {len(names)} ids for {count} positions")

        yaw = _column("yaw", yaw, (count,))
        yaw_stddev = _column("yaw_stddev", yaw_stddev, (count,))
        unknown = ~(np.isfinite(yaw) & np.isfinite(yaw_stddev))
        yaw_stddev[yaw_stddev <= 0] = UNSTATED_YAW_STDDEV
        yaw[unknown] = np.nan
        yaw_stddev[unknown] = np.inf
        return cls(
            t=t,
            frame_id=frame_id.lstrip("/"),
            ids=names,
            xy=positions,
            yaw=yaw,
            yaw_stddev=yaw_stddev,
            velocity=_hint("velocity", velocity, (count, 2), minimum=-np.inf),
            position_stddev=_hint("position_stddev", position_stddev, (count,)),
            confidence=_hint("confidence", confidence, (count,)),
            unseen_for=_hint("unseen_for", unseen_for, (count,)),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def facing_known(self) -> Bools:
        return np.isfinite(self.yaw_stddev)

    @property
    def probability(self) -> Floats:
        """That each is a person: the `confidence`, or 1 where that is not stated."""
        return np.where(self.confidence > 0, np.minimum(self.confidence, 1.0), 1.0)

    @property
    def are_likely(self) -> Bools:
        """Who is more likely a person than not. The others start no game and draw no robot."""
        return self.probability >= 0.5

    def take(self, rows: Ints | Bools) -> "People":
        """Some of the people, by index or by mask."""
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        ids = tuple(self.ids[row] for row in np.arange(len(self))[rows])
        return replace(self, ids=ids, **arrays)

    def usable(self) -> tuple["People", list[str]]:
        """The people whom a stage can process, and a line for each correction that was made.

        Someone with no finite position is left out. An empty or repeated id gets a number.
        """
        people = self
        corrections = []
        if not np.abs(self.xy).max(initial=0.0) < MAX_COORDINATE:
            valid = np.abs(self.xy).max(axis=1) < MAX_COORDINATE
            names = ", ".join(map(repr, list(compress(self.ids, ~valid))[:5]))
            corrections.append(
                f"left out for a position that is not finite or is out of range: {names}"
            )
            people = self.take(valid)
        if "" in people.ids or len(set(people.ids)) < len(people.ids):
            corrections.append(
                "ids are empty or repeated, so they were numbered: track people first"
            )
            people = replace(people, ids=_numbered(people.ids))
        return people, corrections


def _timestamp(t: float) -> float:
    with suppress(TypeError, ValueError):
        if abs(t) <= MAX_TIME:
            return float(t)
    raise InputError(f"t must be a finite number of seconds, up to {MAX_TIME:g}, not {t!r}")


def _id_text(value: Any) -> str:
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if is_missing else str(value)


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error


def _positions(xy: ArrayLike) -> Floats:
    """A new (n, 2) array. One person may be a bare (x, y), and nobody an empty list."""
    positions = _numbers("xy", xy)
    if positions.shape in ((0,), (2,)):
        positions = positions.reshape(-1, 2)
    if positions.ndim != 2 or positions.shape[1] != 2:
        raise InputError(f"xy must have the shape (people, 2), not {positions.shape}")
    check_limit(len(positions), MAX_PEOPLE, "people in a frame")
    return positions


def _column(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """A new array of this shape, from a value for each person or from one value for all."""
    given = _numbers(name, values)
    if given.shape == shape:
        return given
    if given.size == 0 and shape[0] == 0:
        return given.reshape(shape)
    if given.shape not in ((), shape[1:]):
        raise InputError(f"{name} must have the shape {shape}, not {given.shape}")
    column = np.empty(shape)
    column[:] = given
    return column


def _hint(name: str, values: ArrayLike, shape: tuple[int, ...], minimum: float = 0.0) -> Floats:
    """As `_column`, with 0 (not stated) for a value that is not finite or is below `minimum`."""
    if isinstance(values, float) and values == 0:
        return np.zeros(shape)
    column = _column(name, values, shape)
    return np.where(np.isfinite(column) & (column >= minimum), column, 0.0)


def _numbered(ids: tuple[str, ...]) -> tuple[str, ...]:
    """Unique ids. An empty or repeated one gets the suffix #1, #2 and so on."""
    uses = Counter(ids)
    last_number = Counter[str]()
    numbered = []
    for name in ids:
        unique = name
        if not name or uses[name] > 1:
            while not unique or unique in uses:
                last_number[name] += 1
                unique = f"{name}#{last_number[name]}"
        numbered.append(unique)
    return tuple(numbered)


class Frame(NamedTuple):
    """One moment of a recording. A new `sequence` starts an independent recording."""

    sequence: str
    number: int
    people: People
    robot: Pose | None = None  # In the people's frame, where the recording has it.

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


class EngagementLevel(IntEnum):
    """Engagement with the robot. The values are those of the `Engagement` message."""

    UNKNOWN = 0
    DISENGAGED = 1
    ENGAGING = 2
    ENGAGED = 3
    DISENGAGING = 4


@dataclass(frozen=True)
class Engagements:
    """Who is in conversation with the robot. The arrays have a row for each of `Groups.people`."""

    robot: Pose
    level: Ints  # An `EngagementLevel`.
    probability: Floats  # That they are in conversation with the robot.
    distance: Floats  # From the robot's center.
    time_in_level: Floats
    group_id: int = 0  # The group that the robot stands in. 0 with nobody, or with one person.


class EventKind(IntEnum):
    """The values are those of the `Event` message."""

    GROUP_FORMED = 1
    GROUP_ENDED = 2
    PERSON_JOINED = 3
    PERSON_LEFT = 4
    ENGAGED = 5
    DISENGAGED = 6


class Event(NamedTuple):
    """A lasting change in who is with whom."""

    kind: EventKind
    group_id: int  # 0 for none.
    people: tuple[str, ...]  # The group's members, or the one person whom it concerns.


@dataclass(frozen=True)
class Groups:
    """Who is with whom among `people`."""

    people: People

    # A row for each person.
    group_of: Ints  # Their group's row in the arrays below, or -1 for a singleton.
    level: Ints  # An `InvolvementLevel`.
    score: Floats  # From 0 (apart) to 1 (fully involved).

    # A row for each group.
    ids: tuple[int, ...]  # An id lasts as long as its group, and is never used again.
    center: Floats  # (groups, 2), of the o-space.
    radius: Floats  # Of the o-space.
    velocity: Floats  # (groups, 2)
    confidence: Floats  # From 0 to 1.

    engagement: Engagements | None = None  # None without a robot.
    events: tuple[Event, ...] = ()  # Those that this frame completes.

    def __len__(self) -> int:
        return len(self.ids)

    def members(self, group: int) -> Ints:
        """Rows of `people` that are full members of the group in row `group`."""
        return np.flatnonzero(self._is_with(group) & (self.level == InvolvementLevel.MEMBER))

    def member_ids(self, group: int) -> tuple[str, ...]:
        """The ids of the full members of the group in row `group`."""
        return tuple(self.people.ids[row] for row in self.members(group))

    def associates(self, group: int) -> Ints:
        """Rows of `people` that are associates of the group in row `group`."""
        return np.flatnonzero(self._is_with(group) & (self.level != InvolvementLevel.MEMBER))

    def _is_with(self, group: int) -> Bools:
        if not -1 <= group < len(self):  # -1 is a singleton's `group_of`.
            raise InputError(
                f"there is no row {group} among {len(self)} group(s): give a row, not an id"
            )
        return self.group_of == group


@dataclass(frozen=True)
class Scan:
    """One sweep of a 2D laser, with `t` for the stamp and other names as in `LaserScan`."""

    t: float
    frame_id: str
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    ranges: Floats
    time_increment: float = 0.0

    def __post_init__(self) -> None:
        with np.errstate(invalid="ignore"):  # Some drivers send signalling NaNs.
            ranges = _numbers("ranges", self.ranges)
        if ranges.ndim != 1:
            raise InputError(f"ranges must have the shape (beams,), not {ranges.shape}")
        check_limit(len(ranges), MAX_BEAMS, "beams in a scan")
        object.__setattr__(self, "ranges", ranges)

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
