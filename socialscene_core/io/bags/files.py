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
from socialscene_core.io.bags import recovery
from socialscene_core.io.bags.records import (
    BagFile,
    Channel,
    DamagedBagError,
    Record,
    call_library,
    iterate_library,
    zstd,
)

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

    if not (storage == "db3" and recovery.is_incomplete_database(uncompressed)):
        with suppress(DamagedBagError):
            return _open_with_rosbags(uncompressed, storage, stack)
    file, damage = recovery.open_file(uncompressed, storage)
    if damage:
        _warn_of_damage(path, damage, sum(file.message_counts.values()))
    return file


def _decompress(path: Path, stack: ExitStack) -> Path:
    """A temporary, uncompressed copy of a .zstd file. A truncated file gives a truncated copy."""
    copy = Path(stack.enter_context(TemporaryDirectory()), path.stem)
    with zstd.open(path) as source, copy.open("wb") as destination:
        try:
            shutil.copyfileobj(source, destination)
        except EOFError:
            pass  # The truncation is found and reported when the copy is opened.
        except zstd.ZstdError as error:
            raise DamagedBagError(str(error)) from error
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
    if storage == "mcap":
        if not any(message_counts.values()) and not recovery.has_mcap_index(path):
            raise DamagedBagError("its summary counts no messages")  # Counts are optional in MCAP.
        return BagFile(False, message_counts, partial(_read_mcap_records, path, reader))
    return BagFile(storage == "bag", message_counts, partial(_read_records, reader))


def _read_records(reader: Any, channel_ids: Collection[int]) -> Iterator[Record]:
    """The messages of some channels, from an open reader of rosbags."""
    connections = [connection for connection in reader.connections if connection.id in channel_ids]
    if not connections:
        return  # To rosbags, an empty list means every connection.
    try:
        for connection, receive_time_ns, data in iterate_library(reader.messages(connections)):
            yield Record(receive_time_ns, connection.id, data)
    except DamagedBagError:
        # After an error, the ROS 1 reader cannot read its cached chunk again in a later pass.
        reader.close()
        call_library(reader.open)
        raise


def _read_mcap_records(path: Path, reader: Any, channel_ids: Collection[int]) -> Iterator[Record]:
    """As `_read_records`, but `recovery` takes over where rosbags stops for lack of an index.

    MCAP's index is optional. If a file has none, rosbags raises an error at the first message that
    is out of time order. If it indexes only its chunks, rosbags gives no messages and no error.
    """
    read_count = 0
    try:
        for record in _read_records(reader, channel_ids):
            read_count += 1
            yield record
    except DamagedBagError:
        if recovery.has_mcap_index(path):
            raise
    else:
        expected_count = sum(c.msgcount for c in reader.connections if c.id in channel_ids)
        if read_count or not expected_count or recovery.has_mcap_index(path):
            return
    # With no index, both read in the order of the file.
    yield from islice(recovery.scan_records(path, "mcap", channel_ids), read_count, None)


def _warn_of_damage(path: Path, error: Exception, message_count: int) -> None:
    _log.warning(
        "%s is truncated or damaged (%s): %d messages can be read", path, error, message_count
    )
