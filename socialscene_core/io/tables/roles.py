"""Tables of roles: those that the play stage writes, and those that hold the truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Ints
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import InputError
from socialscene_core.io.tables.csv_files import CsvTable
from socialscene_core.io.tables.people import (
    COLUMNS,
    TableSettings,
    people_rows,
    read_annotated_table,
)
from socialscene_core.play.roles import ROLE_NAMES, Role, Roles
from socialscene_core.scene import Frame

Rows = list[Sequence[Any]]

ROLE_COLUMNS = ("sequence", "frame", "t", "id", "role", "tagger_probability")
TAG_COLUMNS = ("sequence", "frame", "t", "touch_t", "tagger", "tagged", "x", "y")
INTERACTION_COLUMNS = ("sequence", "frame", "t", "actor", "target", "kind", "probability")
LABELLED_COLUMNS = (*COLUMNS, "role")
UNLABELLED = -1


class LabelledRoles(NamedTuple):
    """A frame, and the true `Role` of each of its people, or `UNLABELLED`."""

    frame: Frame
    role: Ints


def role_rows(frame: Frame, roles: Roles) -> Rows:
    cells = roles.people.ids, roles.role.tolist(), roles.tagger_probability.round(3).tolist()
    heading = frame.row_prefix
    return [(*heading, name, ROLE_NAMES[role], p) for name, role, p in zip(*cells, strict=True)]


def tag_rows(frame: Frame, roles: Roles) -> Rows:
    return [
        (*frame.row_prefix, round(t, 9), tagger, tagged, round(x, 3), round(y, 3))
        for t, tagger, tagged, x, y in roles.tags
    ]


def interaction_rows(frame: Frame, roles: Roles) -> Rows:
    return [(*frame.row_prefix, *names, round(p, 3)) for *names, p in roles.interactions]


class RoleSummary:
    """For each player, the seconds spent in each role, and the tags made and suffered."""

    COLUMNS = (
        "sequence",
        "id",
        *(f"{name}_seconds" for name in ROLE_NAMES),
        "tags",
        "times_tagged",
    )

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._seconds: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0] * len(Role))
        self._tags, self._tagged = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def add(self, frame: Frame, roles: Roles) -> None:
        sequence, people = frame.sequence, roles.people
        dt = self._timeline.advance(people.t, sequence) or 0.0
        for name, role in zip(people.ids, roles.role.tolist(), strict=True):
            self._seconds[sequence, name][role] += dt
        self._tags.update((sequence, tag.tagger_id) for tag in roles.tags)
        self._tagged.update((sequence, tag.tagged_id) for tag in roles.tags)

    def rows(self) -> Rows:
        return [
            (*who, *(round(s, 3) for s in seconds), self._tags[who], self._tagged[who])
            for who, seconds in self._seconds.items()
        ]


def labelled_rows(recording: Iterable[LabelledRoles]) -> Iterator[tuple[Any, ...]]:
    for frame, roles in recording:
        names = [ROLE_NAMES[role] for role in roles] or [""]
        yield from ((*row, name) for row, name in zip(people_rows([frame]), names, strict=True))


def read_labelled(path: Path, settings: TableSettings | None = None) -> list[LabelledRoles]:
    """A table of people with a `role` column, in which an empty cell is `UNLABELLED`."""
    return [
        LabelledRoles(frame, np.array([_role(path, text) for text in cells["role"]], np.intp))
        for frame, cells in read_annotated_table(path, ["role"], settings)
    ]


def read_found(path: Path, frames: Sequence[Frame]) -> list[Ints]:
    """The roles in a detector's table, for each of `frames`. A missing row is NONE."""
    sheet = CsvTable(path, ("id", "role"), ("sequence", "frame", "t"))
    if not (sheet.has("frame") or sheet.has("t")):
        raise InputError(f"{path} needs a column frame or t")
    numbered = sheet.has("frame")
    moments = sheet.whole_numbers("frame") if numbered else sheet.numbers("t").round(3).tolist()
    found: dict[tuple[str, float, str], int] = {}
    keys = zip(sheet.text("sequence"), moments, sheet.text("id"), strict=True)
    for row, (key, text) in enumerate(zip(keys, sheet.text("role"), strict=True)):
        if key in found:
            raise sheet.error(row, f"id '{key[2]}' is in this frame already")
        found[key] = _role(path, text)
    wanted = [
        [(sequence, number if numbered else np.round(people.t, 3), name) for name in people.ids]
        for sequence, number, people in frames
    ]
    if found.keys().isdisjoint(key for keys in wanted for key in keys):
        raise InputError(f"{path} does not use the sequences, frames and ids of the labelled table")
    return [np.array([found.get(key, Role.NONE) for key in keys], np.intp) for keys in wanted]


def _role(path: Path, text: str) -> int:
    if not text:
        return UNLABELLED
    if text.lower() not in ROLE_NAMES:
        raise InputError(f"{path}: a role is one of {', '.join(ROLE_NAMES)}, not {text!r}")
    return ROLE_NAMES.index(text.lower())
