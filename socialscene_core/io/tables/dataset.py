"""Data sets: a folder with a table of people and the groups that someone labelled in it."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from socialscene_core.errors import InputError
from socialscene_core.io.facing_check import with_facing_check
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.people import (
    COLUMNS,
    TableSettings,
    natural_order,
    people_rows,
    read_table,
)
from socialscene_core.io.tables.sources import TableSource, open_table
from socialscene_core.io.tables.table import MISSING, Table
from socialscene_core.scene import Frame, Groups, InvolvementLevel

FrameKey = tuple[str, int]

# What clustering programs, R and spreadsheets write as the group of someone alone.
_MINUS_ONE = r"[-\N{MINUS SIGN}]1([.,]0+(e\+0+)?)?|\(1\)|1-"
_NO_GROUP = re.compile(
    "|".join([_MINUS_ONE, "nan", "<na>", "alone", "singleton", "noise", *MISSING]), re.IGNORECASE
)
_LEVELS = {"": InvolvementLevel.MEMBER} | {level.name.lower(): level for level in InvolvementLevel}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """One frame's groups, by name, and each associate's level and group. The rest are alone."""

    members: dict[str, frozenset[str]] = field(default_factory=dict)
    associates: dict[str, tuple[InvolvementLevel, str]] = field(default_factory=dict)

    @property
    def groups(self) -> list[frozenset[str]]:
        """The groups that count: those of two or more full members."""
        return [ids for ids in self.members.values() if len(ids) > 1]

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str, InvolvementLevel]]) -> "Labels":
        """From (group, person, level) rows."""
        members = defaultdict(set)
        associates = {}
        for group, person, level in rows:
            if level == InvolvementLevel.MEMBER:
                members[group].add(person)
            elif level != InvolvementLevel.SINGLETON:
                associates[person] = (InvolvementLevel(level), group)
        return cls({group: frozenset(ids) for group, ids in members.items()}, associates)

    @classmethod
    def found(cls, groups: Groups) -> "Labels":
        """What a detector found, in the form in which it is scored."""
        rows = zip(groups.group_of.tolist(), groups.people.ids, groups.level.tolist(), strict=True)
        return cls.of((str(group), person, level) for group, person, level in rows)


@dataclass(frozen=True)
class Dataset:
    """Every frame, and `labels[annotator][sequence, frame]` for the labelled ones."""

    name: str
    frames: list[Frame]
    labels: dict[str, dict[FrameKey, Labels]]

    @property
    def labelled_frames(self) -> set[FrameKey]:
        """The frames that any annotator labelled."""
        return set[FrameKey]().union(*self.labels.values())


def dataset_files(folders: Iterable[Path]) -> list[Path]:
    """The files of these data sets, which no output may replace."""
    names = ("people.csv", "groups.csv", "labelled_frames.txt")
    return [folder / name for folder in folders for name in names]


def read_dataset(folder: Path, settings: TableSettings | None = None) -> Dataset:
    for name in ("people.csv", "groups.csv"):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a data set: it has no {name}")
    frames = list(with_facing_check(str(folder), read_table(folder / "people.csv", settings)))
    labels = read_labels(folder / "groups.csv") or {"": {}}
    if (listing := folder / "labelled_frames.txt").is_file():
        listed = _read_listing(listing, {frame.sequence for frame in frames})
        unlabelled = listed.difference(*labels.values())
        for by_frame in labels.values():
            by_frame.update({key: Labels() for key in sorted(unlabelled)})
    _check_labels_match(folder, frames, labels)
    return Dataset(folder.resolve().name, frames, labels)


def read_labels(source: TableSource) -> dict[str, dict[FrameKey, Labels]]:
    """A `groups.csv`, or a detector's output in the same columns, by annotator and by frame."""
    return _labels(_open_labels(source))


def _open_labels(source: TableSource) -> Table:
    return open_table(source, ("frame", "group", "id"), ("sequence", "involvement", "annotator"))


def _labels(table: Table) -> dict[str, dict[FrameKey, Labels]]:
    keys = zip(table.text("sequence"), table.whole_numbers("frame"), strict=True)
    groups = ["" if _NO_GROUP.fullmatch(name) else name for name in table.text("group")]
    texts = [table.text("annotator"), groups, table.ids("id"), table.text("involvement")]
    rows: dict[str, dict[FrameKey, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row, (key, annotator, group, person, word) in enumerate(zip(keys, *texts, strict=True)):
        level = _LEVELS.get(word.lower().replace(" ", "_").replace("-", "_"))
        if level is None:
            known = ", ".join(filter(None, _LEVELS))
            raise table.error(row, f"involvement must be one of {known}, not '{word}'")
        if group and not person:
            raise table.error(row, "the id is empty")
        rows[annotator][key].append((group, person, level if group else InvolvementLevel.SINGLETON))
    return {
        annotator: {key: Labels.of(by_frame[key]) for key in sorted(by_frame)}
        for annotator, by_frame in sorted(rows.items())
    }


def read_detected_groups(source: TableSource, dataset: Dataset) -> dict[FrameKey, Labels]:
    """Another detector's output for a data set, in the columns of `groups.csv`."""
    table = _open_labels(source)
    name = table.name
    detected, *others = _labels(table).values() or [{}]
    if others:
        raise InputError(f"{name} has several annotators, but detections have one source")
    present = {(frame.sequence, frame.number): frame.people.ids for frame in dataset.frames}
    matches = [
        not group.isdisjoint(present.get(key, ()))
        for key, labels in detected.items()
        for group in labels.groups
    ]
    if matches and not any(matches):
        raise InputError(f"{name} does not use the sequences, frames and ids of {dataset.name}")
    check_known_ids(name, filter(None, table.ids("id")), dataset.frames)
    return detected


def check_known_ids(name: str, ids: Iterable[str], frames: Iterable[Frame]) -> None:
    """Refuse detections of people who are in none of the labelled recording's frames."""
    unknown = set(ids).difference(*(frame.people.ids for frame in frames))
    if unknown:
        listed = ", ".join(map(repr, sorted(unknown, key=natural_order)[:5]))
        raise InputError(
            f"{name} has the ids {listed}, which the labelled recording does not: are they "
            "numbered in another way?"
        )


def write_dataset(folder: Path, dataset: Dataset) -> None:
    """Write into `folder`, which is usually the draft of `atomic_write`."""
    folder.mkdir(exist_ok=True)
    with csv_writer(folder / "people.csv", COLUMNS) as write:
        write(people_rows(dataset.frames))
    columns = ("sequence", "frame", "group", "id", "involvement", "annotator")
    with csv_writer(folder / "groups.csv", columns) as write:
        write(_label_rows(dataset))
    keys = sorted(dataset.labelled_frames)
    lines = (f"{sequence},{number}\n" if sequence else f"{number}\n" for sequence, number in keys)
    (folder / "labelled_frames.txt").write_text("".join(lines), encoding="utf-8")


def _label_rows(dataset: Dataset) -> Iterator[tuple[Any, ...]]:
    for annotator, by_frame in dataset.labels.items():
        for key, labels in by_frame.items():
            for group, ids in labels.members.items():
                for person in sorted(ids, key=natural_order):
                    yield (*key, group, person, "member", annotator)
            for person, (level, group) in labels.associates.items():
                yield (*key, group, person, level.name.lower(), annotator)
            if not labels.members and len(dataset.labels) > 1:
                yield (*key, "", "", "singleton", annotator)


def _read_listing(path: Path, sequences: set[str]) -> set[FrameKey]:
    """Lines of `frame`, which stands for that frame of every sequence, or of `sequence,frame`."""
    listed = set()
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        sequence, _, frame = line.rpartition(",")
        if not line or line.startswith("#") or frame.strip().lower() == "frame":
            continue
        if not frame.strip().removeprefix("-").isdecimal() or sequence not in {"", *sequences}:
            raise InputError(f"{path}, line {number}: '{line}' is not a frame or sequence,frame")
        listed |= {(name, int(frame)) for name in ([sequence] if sequence else sequences)}
    return listed


def _check_labels_match(
    folder: Path, frames: list[Frame], labels: dict[str, dict[FrameKey, Labels]]
) -> None:
    present = {(frame.sequence, frame.number): frame.people.ids for frame in frames}
    groups = [
        (key, ids)
        for by_frame in labels.values()
        for key, labelled in by_frame.items()
        for ids in labelled.members.values()
    ]
    if not any(labels.values()):
        raise InputError(f"{folder} has no labelled frame")
    if 2 * sum(ids.isdisjoint(present.get(key, ())) for key, ids in groups) > len(groups):
        raise InputError(
            f"{folder}: most groups in groups.csv name people who are not in that frame of "
            "people.csv: do both use the same sequences, frame numbers and ids?"
        )
    if unknown := {name for _, ids in groups for name in ids}.difference(*present.values()):
        names = ", ".join(map(repr, sorted(unknown)[:5]))
        _log.warning("%s: groups.csv names %s, who are nowhere in people.csv", folder, names)
