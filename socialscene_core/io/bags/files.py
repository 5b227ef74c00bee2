"""Finds the files of a bag, and opens each with rosbags or, if that fails, with `recovery`."""

import logging
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2
from ruamel.yaml import YAML, YAMLError

from socialscene_core.errors import InputError
from socialscene_core.io.bags.records import (
    BagFile,
    Channel,
    DamagedBagError,
    Record,
    call_library,
    iterate_library,
    zstd,
)
from socialscene_core.io.bags.recovery import mcap, ros1, scan

# For example "run.bag.active", or "run_3.mcap.zstd", which is part 3 of a split bag.
_FILE_NAME = re.compile(
    r"(?P<stem>.*?)(?:_(?P<part>\d+))?\.(?P<storage>bag|mcap|db3)(?:\.active|\.zstd)?"
)

_log = logging.getLogger(__name__)


def open_files(path: Path, stack: ExitStack) -> list[BagFile]:
    """The readable files of the bag at `path`, in order. They stay open until `stack` closes."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    file_paths = _list_files(path) if path.is_dir() else [path]
    files = []
    for file_path in file_paths:
        try:
            files.append(_open_file(file_path, stack))
        except (DamagedBagError, OSError) as error:
            if len(file_paths) == 1:
                raise InputError(f"cannot read the bag {file_path}: {error}") from error
            _warn_of_damage(file_path, error, message_count=0)
    if not files:
        raise InputError(f"{path} is not a bag: it has no .bag, .mcap or .db3 that can be read")
    return files


def _list_files(folder: Path) -> list[Path]:
    """The files that metadata.yaml lists, or else those whose names make them parts of one bag."""
    try:
        metadata = YAML(typ="safe").load(folder / "metadata.yaml")
    except (FileNotFoundError, YAMLError):
        metadata = None  # The recorder writes this file last, so a killed recorder leaves none.
    match metadata:
        case {"rosbag2_bagfile_information": {"relative_file_paths": list(listed)}}:
            if all(isinstance(name, str) for name in listed):
                return [folder / Path(name).name for name in listed]

    matches = [_FILE_NAME.fullmatch(file.name) for file in sorted(folder.iterdir())]
    names = [name for name in matches if name]
    if len({name["stem"] for name in names}) > 1:
        choices = ", ".join(name.string for name in names)
        raise InputError(f"{folder} holds several bags: name one of {choices}")
    path_by_part = {int(name["part"] or 0): folder / name.string for name in names}
    return [path_by_part[part] for part in sorted(path_by_part)]


def _open_file(path: Path, stack: ExitStack) -> BagFile:
    """Open one file. Raises `DamagedBagError` or `OSError` if nothing in it can be read."""
    name = _FILE_NAME.fullmatch(path.name)
    if name is None:
        raise InputError(f"{path} is not a bag: give a .bag, .mcap or .db3 file, or a bag's folder")
    storage = name["storage"]
    path.open("rb").close()  # A missing or forbidden file is reported as that, and not as damage.
    uncompressed = _decompress(path, stack) if path.suffix == ".zstd" else path
    if storage == "bag":
        ros1.check_version(uncompressed)

    if not scan.has_silent_damage(uncompressed, storage):
        with suppress(DamagedBagError):
            return _open_with_rosbags(uncompressed, storage, stack)
    file, damage = scan.open_file(uncompressed, storage)
    if damage:
        _warn_of_damage(path, damage, sum(file.message_counts.values()))
    return file


def _decompress(path: Path, stack: ExitStack) -> Path:
    """A temporary, uncompressed copy of a .zstd file, up to where it is truncated or damaged."""
    copy = Path(stack.enter_context(TemporaryDirectory()), path.stem)
    with zstd.open(path) as source, copy.open("wb") as destination:
        try:
            shutil.copyfileobj(source, destination)
        except (EOFError, zstd.ZstdError) as error:
            if not destination.tell():
                raise DamagedBagError(str(error)) from error
            _log.warning("%s can be unpacked only up to some damage (%s)", path, error)
    return copy


def _open_with_rosbags(path: Path, storage: str, stack: ExitStack) -> BagFile:
    reader: Any = call_library(rosbag1.Reader if storage == "bag" else rosbag2.Reader, path)
    call_library(reader.open)
    stack.callback(reader.close)
    message_counts = {}
    for connection in reader.connections:
        definition = connection.msgdef.data
        channel = Channel(connection.id, connection.topic, connection.msgtype, definition)
        message_counts[channel] = connection.msgcount
    if storage == "bag":
        # rosbags takes a chunk's index of zeros for an empty one.
        stated_count = sum(sum(chunk.connection_counts.values()) for chunk in reader.chunk_infos)
        if sum(message_counts.values()) < stated_count:
            raise DamagedBagError("its index lacks messages")
    # Counts are optional in MCAP.
    if storage == "mcap" and not any(message_counts.values()) and not mcap.has_index(path):
        raise DamagedBagError("its summary counts no messages")
    return BagFile(storage == "bag", message_counts, partial(_read_records, path, storage, reader))


def _read_records(
    path: Path, storage: str, reader: Any, channel_ids: Collection[int]
) -> Iterator[Record]:
    """The messages of some channels, from rosbags and, where that stops early, from a scan.

    MCAP's index is optional. If a file has none, rosbags raises an error at the first message that
    is out of time order. If it indexes only its chunks, rosbags gives no messages and no error.
    """
    connections = [connection for connection in reader.connections if connection.id in channel_ids]
    if not connections:
        return  # To rosbags, an empty list means every connection.
    expected_count = sum(connection.msgcount for connection in connections)
    read_count = 0
    newest: list[Record] = []  # The records that were given with the newest time.
    try:
        for record in _read_with_rosbags(reader, connections):
            if newest and newest[0].receive_time_ns != record.receive_time_ns:
                newest.clear()
            newest.append(record)
            read_count += 1
            yield record
        if read_count >= expected_count:
            return
        damage = DamagedBagError("its index lists messages that are missing")
    except DamagedBagError as error:
        damage = error
        # After an error, the ROS 1 reader cannot read its cached chunk again in a later pass.
        reader.close()
        call_library(reader.open)

    records = scan.scan_records(path, storage, channel_ids)
    if storage == "mcap" and not mcap.has_index(path):
        # With no index, both read in the order of the file.
        for record in islice(records, read_count, None):
            read_count += 1
            yield record
        if read_count >= expected_count:
            return
    else:
        yield from (record for record in records if _comes_after(record, newest))
    raise damage


def _read_with_rosbags(reader: Any, connections: list[Any]) -> Iterator[Record]:
    """A record is given only once the next has been read, since damage may begin within it."""
    channel_ids = {connection.id for connection in connections}
    previous = None
    for connection, receive_time_ns, data in iterate_library(reader.messages(connections)):
        if not (isinstance(data, bytes) and isinstance(receive_time_ns, int)):
            raise DamagedBagError("a row of the database holds values of the wrong type")
        if connection.id not in channel_ids:
            raise DamagedBagError("its index gives a message of another topic")
        if previous:
            yield previous
        previous = Record(receive_time_ns, connection.id, data)
    if previous:
        yield previous


def _comes_after(record: Record, newest: list[Record]) -> bool:
    """Whether a reader that goes by time, and has stopped at `newest`, has yet to give `record`."""
    if not newest:
        return True
    return record.receive_time_ns >= newest[0].receive_time_ns and record not in newest


def _warn_of_damage(path: Path, error: Exception, message_count: int) -> None:
    _log.warning(
        "%s is truncated or damaged (%s): %d messages can be read", path, error, message_count
    )
