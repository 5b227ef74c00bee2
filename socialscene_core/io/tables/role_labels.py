"""Tables that hold true roles, and tables of the roles that another detector found."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Ints
from socialscene_core.errors import InputError
from socialscene_core.io.tables.dataset import check_known_ids
from socialscene_core.io.tables.people import (
    COLUMNS,
    TableSettings,
    people_rows,
    read_people_table,
    untimed_error,
)
from socialscene_core.io.tables.sources import TableSource, open_table, source_name
from socialscene_core.play.roles import ROLE_NAMES, Role
from socialscene_core.scene import Frame

LABELLED_COLUMNS = (*COLUMNS, "role")
UNLABELLED = -1

_TIME_DECIMALS = 3  # Rows without frame numbers are matched by their times, rounded to this.


class LabelledRoles(NamedTuple):
    """A frame, and the true `Role` of each of its people, or `UNLABELLED`."""

    frame: Frame
    role: Ints


def labelled_rows(recording: Iterable[LabelledRoles]) -> Iterator[tuple[Any, ...]]:
    """Rows under `LABELLED_COLUMNS`."""
    for frame, roles in recording:
        names = [ROLE_NAMES[role] for role in roles] or [""]
        for row, name in zip(people_rows([frame]), names, strict=True):
            yield (*row, name)


def read_labelled(
    source: TableSource, settings: TableSettings | None = None
) -> list[LabelledRoles]:
    """A table of people with a `role` column, in which an empty cell is `UNLABELLED`."""
    name = source_name(source)
    table = read_people_table(source, settings, extra=["role"])
    if not table.timed:
        raise untimed_error(name, "roles")
    return [
        LabelledRoles(frame, np.array([_parse_role(name, text) for text in cells["role"]], np.intp))
        for frame, cells in zip(table.frames, table.extra, strict=True)
    ]


def read_detected_roles(source: TableSource, frames: Sequence[Frame]) -> list[Ints]:
    """The roles in a detector's table, for each of `frames`. A missing row is NONE."""
    table = open_table(source, ("id", "role"), ("sequence", "frame", "t", "t_s"))
    has_numbers = table.has("frame")
    time_column = "t_s" if table.has("t_s") else "t"
    if not (has_numbers or table.has(time_column)):
        raise InputError(f"{table.name} needs a column frame or t")
    frame_keys = (
        table.whole_numbers("frame")
        if has_numbers
        else table.numbers(time_column).round(_TIME_DECIMALS).tolist()
    )
    detected: dict[tuple[str, float, str], int] = {}
    keys = zip(table.text("sequence"), frame_keys, table.ids("id"), strict=True)
    for row, (key, text) in enumerate(zip(keys, table.text("role"), strict=True)):
        if key in detected:
            raise table.error(row, f"id '{key[2]}' is in this frame already")
        detected[key] = _parse_role(table.name, text)

    wanted = []
    for sequence, number, people, _ in frames:
        frame_key = number if has_numbers else np.round(people.t, _TIME_DECIMALS)
        wanted.append([(sequence, frame_key, person) for person in people.ids])
    if detected.keys().isdisjoint(key for keys in wanted for key in keys):
        raise InputError(
            f"{table.name} does not use the sequences, frames and ids of the labelled table"
        )
    check_known_ids(table.name, [person for _, _, person in detected if person], frames)
    return [np.array([detected.get(key, Role.NONE) for key in keys], np.intp) for keys in wanted]


def _parse_role(table_name: str, text: str) -> int:
    if not text:
        return UNLABELLED
    if text.lower() not in ROLE_NAMES:
        raise InputError(f"{table_name}: a role is one of {', '.join(ROLE_NAMES)}, not {text!r}")
    return ROLE_NAMES.index(text.lower())
