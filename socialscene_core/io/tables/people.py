"""Tables of people: a row for each person in each frame."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.errors import InputError
from socialscene_core.io.tables import quantities
from socialscene_core.io.tables.sources import TableSource, open_table
from socialscene_core.io.tables.table import Table
from socialscene_core.io.tables.unit_checks import (
    check_frame_ids,
    check_positions,
    check_radians,
    check_seconds,
    check_times,
)
from socialscene_core.scene import Frame, People
from socialscene_core.settings import Settings, setting

COLUMNS = ("sequence", "frame", "t", "id", "x", "y", "yaw", "yaw_stddev", "frame_id")

_DECIMALS = 4

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableSettings(Settings):
    fps: float | None = setting(
        None,
        "Frames a second, for a table with no t. Finding groups assumes 1 without it",
        unit="Hz",
        bounds=(1e-3, 1e4),
        read_only=True,
    )
    scale: float = setting(
        0.0,
        "Metres in one unit of a table's x and y. 0 assumes metres, and checks that this is likely",
        unit="m",
        bounds=(0, 1e6),
        read_only=True,
    )


class PeopleTable(NamedTuple):
    """A table's frames, in order, with the people of each in the order of their ids."""

    frames: list[Frame]
    extra: list[dict[str, list[str]]]  # For each frame and extra column, each person's text.
    timed: bool  # False if the frames were only assumed to be a second apart.


def read_table(source: TableSource, settings: TableSettings | None = None) -> list[Frame]:
    return read_people_table(source, settings).frames


def read_people_table(
    source: TableSource, settings: TableSettings | None = None, extra: Sequence[str] = ()
) -> PeopleTable:
    """`extra` names further columns that the table must have."""
    settings = settings or TableSettings()
    table = open_table(
        source, ("id", "x", "y", *extra), COLUMNS, is_optional=quantities.is_quantity
    )
    if not len(table):
        return PeopleTable([], [], timed=True)
    columns = _PeopleColumns(table, settings)
    texts = {name: table.text(name) for name in extra}
    frames = []
    extra_texts = []
    for frame, rows in columns.frames():
        frames.append(frame)
        extra_texts.append({name: [cells[row] for row in rows] for name, cells in texts.items()})
    check_frame_ids(table.name, frames)
    check_times(table.name, frames, columns.time_column)
    check_positions(table.name, frames, in_metres=settings.scale > 0)
    is_one_moment_each = len({frame.sequence for frame in frames}) == len(frames)
    timed = bool(columns.time_column or settings.fps or is_one_moment_each)
    return PeopleTable(frames, extra_texts, timed)


def untimed_error(name: str, purpose: str) -> InputError:
    return InputError(f"{name} has no column t, and {purpose} need times: give its rate by --fps")


def people_rows(frames: Iterable[Frame], rounded: bool = True) -> Iterator[tuple[Any, ...]]:
    """Rows under `COLUMNS`. A frame with nobody in it is one row with no id and no position."""
    for frame in frames:
        prefix = frame.row_prefix
        people = frame.people
        stddev = np.where(people.facing_known, people.yaw_stddev, np.nan)
        if rounded:
            stddev = np.maximum(stddev, 10**-_DECIMALS)  # 0 would be read back as "not stated".
        values = np.column_stack([people.xy, people.yaw, stddev])
        if rounded:
            values = values.round(_DECIMALS)
        for name, numbers in zip(people.ids, values.tolist(), strict=True):
            yield (*prefix, name, *numbers, people.frame_id)
        if not people.ids:
            yield (*prefix, None, np.nan, np.nan, np.nan, np.nan, people.frame_id)


def natural_order(text: str) -> tuple[list[Any], str]:
    """A sort key under which 'p2' comes before 'p10'."""
    parts = re.split(r"(\d{1,18})", text)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def _ranks(texts: list[str]) -> Ints:
    rank = {text: i for i, text in enumerate(sorted(set(texts), key=natural_order))}
    return np.array([rank[text] for text in texts], np.intp)


class _PeopleColumns:
    """A table's columns in metres, radians and seconds, and their division into frames."""

    def __init__(self, table: Table, settings: TableSettings) -> None:
        self._table = table
        self._ids = table.ids("id")
        self._sequences = table.text("sequence")
        self._frame_ids = [name.lstrip("/") for name in table.text("frame_id")]
        self._xy = np.column_stack([table.numbers("x"), table.numbers("y")]) * (settings.scale or 1)
        self._yaw = self._read_yaw()
        self._yaw_stddev = self._read_yaw_stddev()
        self._numbers = np.array(table.whole_numbers("frame")) if table.has("frame") else None
        self.time_column = quantities.time_column(table, has_fps=settings.fps is not None)
        self._t = self._read_times(settings.fps or 1.0)

    def frames(self) -> Iterator[tuple[Frame, list[int]]]:
        """Each frame, with the table's row for each of its people."""
        has_position = self._rows_with_position()
        sequence = _ranks(self._sequences)
        frame_key = self._t if self._numbers is None else self._numbers
        order = np.lexsort((_ranks(self._ids), frame_key, sequence))
        is_new_frame = (np.diff(sequence[order]) != 0) | (np.diff(frame_key[order]) != 0)
        frames_before = Counter[str]()
        for rows in np.split(order, np.flatnonzero(is_new_frame) + 1):
            name = self._sequences[rows[0]]
            number = frames_before[name] if self._numbers is None else int(self._numbers[rows[0]])
            frames_before[name] += 1
            person_rows = rows[has_position[rows]]
            yield Frame(name, number, self._people(rows, person_rows)), person_rows.tolist()

    def _people(self, rows: Ints, person_rows: Ints) -> People:
        """From all the `rows` of a frame, of which `person_rows` have a position."""
        ids = [self._ids[row] for row in person_rows.tolist()]
        if len(set(ids)) < len(ids):
            repeat = next(i for i in range(1, len(ids)) if ids[i] == ids[i - 1])
            first = self._table.location(person_rows[repeat - 1])
            raise self._table.error(
                person_rows[repeat],
                f"id '{ids[repeat]}' is in this frame already, on {first}: separate recordings "
                "by a 'sequence' column",
            )
        frame_ids = {self._frame_ids[row] for row in rows.tolist()} - {""}
        if len(frame_ids) > 1:
            raise self._table.error(rows[0], f"one moment is in the frames {sorted(frame_ids)}")
        return People.of(
            self._t[rows].min(),
            ids,
            self._xy[person_rows],
            self._yaw[person_rows],
            yaw_stddev=self._yaw_stddev[person_rows],
            frame_id=min(frame_ids, default=""),
        )

    def _rows_with_position(self) -> Bools:
        """Which rows have a position. Each of those needs an id."""
        has_position = np.isfinite(self._xy[:, 0]) & np.isfinite(self._xy[:, 1])
        has_id = np.array([bool(name) for name in self._ids])
        unnamed = np.flatnonzero(has_position & ~has_id)
        if len(unnamed):
            raise self._table.error(unnamed[0], "the id is empty")
        left_out = np.flatnonzero(has_id & ~has_position)
        if len(left_out):
            if not has_position.any():
                raise InputError(f"{self._table.name} has no row with both x and y")
            problem = f"no finite position; {len(left_out)} such row(s) left out"
            _log.warning("%s", self._table.error(left_out[0], problem))
        return has_position

    def _read_yaw(self) -> Floats:
        yaw = np.full(len(self._table), np.nan)
        for column in quantities.yaw_columns(self._table):
            values = quantities.YAW.read(self._table, column)
            if quantities.YAW.scale(column) == 1:
                check_radians(self._table, column, values)
            yaw = np.where(np.isnan(yaw), values, yaw)
        return yaw

    def _read_yaw_stddev(self) -> Floats:
        """0, which means not stated, where it is empty."""
        column, *_ = quantities.YAW_STDDEV.columns(self._table) or ["yaw_stddev"]
        stddev = quantities.YAW_STDDEV.read(self._table, column)
        return np.where(np.isnan(stddev), 0.0, stddev)

    def _read_times(self, fps: float) -> Floats:
        if self.time_column:
            t = quantities.TIME.read(self._table, self.time_column)
            check_seconds(self._table, self.time_column, t)
            return t
        if self._numbers is None:
            raise InputError(f"{self._table.name} needs a column t (seconds) or frame, or both")
        return self._numbers / fps
