"""Tables of people: a row for each person in each frame."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.errors import InputError
from socialscene_core.io.tables.csv_files import CsvTable
from socialscene_core.io.tables.unit_checks import check_frames, check_radians
from socialscene_core.scene import Frame, People
from socialscene_core.settings import Settings, setting

COLUMNS = ("sequence", "frame", "t", "id", "x", "y", "yaw", "yaw_stddev", "frame_id")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableSettings(Settings):
    fps: float = setting(
        1.0, "Frames a second, for a table with no t", unit="Hz", bounds=(1e-3, 1e4), read_only=True
    )
    scale: float = setting(
        0.0,
        "Metres in one unit of a table's x and y. 0 takes metres, and checks that they are",
        unit="m",
        bounds=(0, 1e6),
        read_only=True,
    )


def read_table(path: Path, settings: TableSettings | None = None) -> list[Frame]:
    """The frames of a table, in order, with the people of each in the order of their ids."""
    return [frame for frame, _ in read_annotated_table(path, (), settings)]


def read_annotated_table(
    path: Path, extra: Sequence[str], settings: TableSettings | None = None
) -> list[tuple[Frame, dict[str, list[str]]]]:
    """As `read_table`, with each frame's text in the `extra` columns, an item for each person."""
    settings = settings or TableSettings()
    sheet = CsvTable(path, ("id", "x", "y", *extra), (*COLUMNS, "yaw_deg"))
    columns = _Columns(sheet, settings)
    texts = {name: sheet.text(name) for name in extra}
    table = [
        (frame, {name: [cells[row] for row in rows] for name, cells in texts.items()})
        for frame, rows in columns.frames()
    ]
    check_frames(path, [frame for frame, _ in table], in_metres=settings.scale > 0)
    return table


def people_rows(frames: Iterable[Frame]) -> Iterator[tuple[Any, ...]]:
    """Rows under `COLUMNS`. A frame with nobody in it is one row with no id and no position."""
    for frame in frames:
        start, people = frame.row_prefix, frame.people
        stddev = np.where(people.facing_known, np.maximum(people.yaw_stddev, 1e-4), np.nan)
        values = np.column_stack([people.xy, people.yaw, stddev]).round(4).tolist()
        for name, numbers in zip(people.ids, values, strict=True):
            yield (*start, name, *numbers, people.frame_id)
        if not people.ids:
            yield (*start, "", "", "", "", "", people.frame_id)


def natural_order(text: str) -> tuple[list[Any], str]:
    """A sort key under which 'p2' comes before 'p10'."""
    parts = re.split(r"(\d{1,18})", text)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], text


def _ranks(texts: list[str]) -> Ints:
    rank = {text: i for i, text in enumerate(sorted(set(texts), key=natural_order))}
    return np.array([rank[text] for text in texts], np.intp)


class _Columns:
    """A sheet's columns in our units, and their division into frames."""

    def __init__(self, sheet: CsvTable, settings: TableSettings) -> None:
        if not len(sheet):
            raise InputError(f"{sheet.path} has a header but no rows")
        self.sheet = sheet
        self.ids, self.sequences = sheet.text("id"), sheet.text("sequence")
        self.frame_ids = [name.lstrip("/") for name in sheet.text("frame_id")]
        self.xy = np.column_stack([sheet.numbers("x"), sheet.numbers("y")]) * (settings.scale or 1)
        self.yaw, self.yaw_stddev = self._yaw(), sheet.numbers("yaw_stddev")
        self.yaw_stddev[np.isnan(self.yaw_stddev)] = 0.0
        self.numbers = np.array(sheet.whole_numbers("frame")) if sheet.has("frame") else None
        self.t = self._times(settings.fps)

    def frames(self) -> Iterator[tuple[Frame, list[int]]]:
        """Each frame, with the sheet's row for each of its people."""
        sequence, placed = _ranks(self.sequences), self._placed()
        moment = self.t if self.numbers is None else self.numbers
        order = np.lexsort((_ranks(self.ids), moment, sequence))
        starts = (np.diff(sequence[order]) != 0) | (np.diff(moment[order]) != 0)
        counts: dict[str, int] = {}
        for rows in np.split(order, np.flatnonzero(starts) + 1):
            name = self.sequences[rows[0]]
            counts[name] = counts.get(name, -1) + 1
            number = counts[name] if self.numbers is None else int(self.numbers[rows[0]])
            kept = rows[placed[rows]]
            yield Frame(name, number, self._people(rows, kept)), kept.tolist()

    def _people(self, rows: Ints, kept: Ints) -> People:
        ids = [self.ids[row] for row in kept.tolist()]
        if len(set(ids)) < len(ids):
            again = next(i for i in range(1, len(ids)) if ids[i] == ids[i - 1])
            raise self.sheet.error(
                kept[again],
                f"id '{ids[again]}' is in this frame already, on line "
                f"{self.sheet.lines[kept[again - 1]]}: separate recordings by a 'sequence' column",
            )
        frame_ids = {self.frame_ids[row] for row in rows.tolist()} - {""}
        if len(frame_ids) > 1:
            raise self.sheet.error(rows[0], f"one moment is in the frames {sorted(frame_ids)}")
        return People.of(
            self.t[rows].min(),
            ids,
            self.xy[kept],
            self.yaw[kept],
            yaw_stddev=self.yaw_stddev[kept],
            frame_id=min(frame_ids, default=""),
        )

    def _placed(self) -> Any:
        placed = np.isfinite(self.xy).all(axis=1)
        named = np.array([bool(name) for name in self.ids])
        if (placed & ~named).any():
            raise self.sheet.error(int(np.argmax(placed & ~named)), "the id is empty")
        if len(lost := np.flatnonzero(named & ~placed)):
            if not placed.any():
                raise InputError(f"{self.sheet.path} has no row with both x and y")
            count = f"{len(lost)} such row(s) left out"
            _log.warning("%s", self.sheet.error(lost[0], f"no finite position; {count}"))
        return placed

    def _yaw(self) -> Floats:
        yaw, degrees = self.sheet.numbers("yaw"), np.radians(self.sheet.numbers("yaw_deg"))
        check_radians(self.sheet, yaw)
        return np.where(np.isnan(yaw), degrees, yaw)

    def _times(self, fps: float) -> Floats:
        if self.sheet.has("t"):
            t = self.sheet.numbers("t")
            if not np.isfinite(t).all():
                raise self.sheet.error(int(np.argmin(np.isfinite(t))), "t is empty or not finite")
            return t
        if self.numbers is None:
            raise InputError(f"{self.sheet.path} needs a column t (seconds) or frame, or both")
        return self.numbers / fps
