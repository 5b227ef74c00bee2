"""The files of a bag, each as channels and records: by its index if it has one, or by a walk."""

import heapq
import logging
import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from ruamel.yaml import YAML, YAMLError

from socialscene_core.errors import InputError
from socialscene_core.io.bags import recovery
from socialscene_core.io.bags.recovery import DAMAGE, Channel, Record, Walk, zstd

_NAME = re.compile(r"(.*?)(?:_(\d+))?\.(bag|mcap|db3)(?:\.active|\.zstd)?")
_WALKS = {
    "bag": recovery.walk_ros1,
    "mcap": recovery.walk_mcap,
    "db3": recovery.walk_sqlite,
}
_TIME = attrgetter("nanoseconds")

_log = logging.getLogger(__name__)


class BagFile(NamedTuple):
    """`counts` has the messages on each channel; `records` reads those of some channel ids."""

    ros1: bool
    counts: dict[Channel, int]
    records: Callable[[Collection[int]], Iterator[Record]]


def open_files(path: Path, stack: ExitStack) -> list[BagFile]:
    """The files of the bag at `path`, in order. They stay open until the `stack` is closed."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    paths = _parts(path) if path.is_dir() else [path]
    files = [file for part in paths if (file := _open(part, stack, alone=len(paths) == 1))]
    if not files:
        raise InputError(f"{path} is not a bag: it has no .bag, .mcap or .db3 that can be read")
    return files


def _parts(folder: Path) -> list[Path]:
    try:
        metadata = YAML(typ="safe").load(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        return [folder / Path(name).name for name in metadata["relative_file_paths"]]
    except (FileNotFoundError, YAMLError, LookupError, TypeError):
        pass  # The recorder writes this file last, so a killed one leaves none.
    names = [name for file in sorted(folder.iterdir()) if (name := _NAME.fullmatch(file.name))]
    if len({name[1] for name in names}) > 1:
        listed = ", ".join(name[0] for name in names)
        raise InputError(f"{folder} holds several bags: name one of {listed}")
    by_number = {int(name[2] or 0): folder / name[0] for name in names}
    return [by_number[number] for number in sorted(by_number)]


def _open(path: Path, stack: ExitStack, alone: bool) -> BagFile | None:
    if not (name := _NAME.fullmatch(path.name)):
        raise InputError(f"{path} is not a bag: give a .bag, .mcap or .db3 file, or a bag's folder")
    counts: dict[Channel, int] = {}
    try:
        path.open("rb").close()
        source = _decompressed(path, stack) if path.suffix == ".zstd" else path
        with suppress(*DAMAGE):
            if indexed := _indexed(source, name[3], stack):
                return indexed
        _count(_WALKS[name[3]](source), counts)
    except DAMAGE as error:
        if not counts and alone:
            raise InputError(f"cannot read the bag {path}: {error}") from error
        held = sum(counts.values())
        _log.warning("%s is truncated or damaged (%s): %d messages can be read", path, error, held)
        if not counts:
            return None

    def records(ids: Collection[int]) -> Iterator[Record]:
        with suppress(*DAMAGE):
            yield from _only(_WALKS[name[3]](source), ids)

    return BagFile(name[3] == "bag", counts, records)


def _decompressed(path: Path, stack: ExitStack) -> Path:
    copy = Path(stack.enter_context(TemporaryDirectory()), path.stem)
    with zstd.open(path) as packed, copy.open("wb") as unpacked, suppress(EOFError):
        shutil.copyfileobj(packed, unpacked)
    return copy


def _count(walk: Walk, counts: dict[Channel, int]) -> None:
    """Fill `counts` as far as the walk goes."""
    channels: dict[int, Channel] = {}
    for item in walk:
        if isinstance(item, Channel):
            counts.setdefault(channels.setdefault(item.id, item), 0)
        else:
            counts[channels[item.channel]] += 1


def _only(walk: Walk, ids: Collection[int]) -> Iterator[Record]:
    return (item for item in walk if isinstance(item, Record) and item.channel in ids)


def _channel(connection: Any) -> Channel:
    return Channel(connection.id, connection.topic, connection.msgtype, connection.msgdef.data)


def _indexed(path: Path, kind: str, stack: ExitStack) -> BagFile | None:
    if kind == "bag":
        return stack.enter_context(_Ros1Reader(path)).as_file()
    reader = McapReader(path) if kind == "mcap" else Sqlite3Reader(path)
    reader.open()
    stack.callback(reader.close)
    if isinstance(reader, McapReader):
        if not any(chunk.channel_count for chunk in reader.chunks):
            return None
    elif recovery.has_log(path) or recovery.ends_within_page(path):
        return None

    def records(ids: Collection[int]) -> Iterator[Record]:
        wanted = [connection for connection in reader.connections if connection.id in ids]
        return (Record(t, connection.id, data) for connection, t, data in reader.messages(wanted))

    return BagFile(False, {_channel(c): c.msgcount for c in reader.connections}, records)


class _Ros1Reader(rosbag1.Reader):
    """Reads by the index of chunks. The base class keeps an entry for each message in memory."""

    def read_index_data(self, pos: int, indexes: Any) -> None:
        """Skip the index of messages."""

    def as_file(self) -> BagFile:
        counts = Counter[int]()
        for chunk in self.chunk_infos:
            counts.update(chunk.connection_counts)
        return BagFile(True, {_channel(c): counts[c.id] for c in self.connections}, self._records)

    def _records(self, ids: Collection[int]) -> Iterator[Record]:
        # A stand-in at each chunk's first stamp keeps the chunk unread until its turn.
        chunks: list[Iterable[Record]] = [
            chain([Record(chunk.start_time, -1, b"")], self._chunk(chunk.pos, ids))
            for chunk in self.chunk_infos
            if any(channel in ids for channel in chunk.connection_counts)
        ]
        return (record for record in heapq.merge(*chunks, key=_TIME) if record.channel >= 0)

    def _chunk(self, position: int, ids: Collection[int]) -> Iterator[Record]:
        assert self.bio
        self.bio.seek(position)
        yield from sorted(_only(recovery.ros1_record(self.bio), ids), key=_TIME)
