"""Reads a bag file that rosbags cannot read, by scanning it from start to end with no index.

A recorder writes the index last, so a killed recorder leaves none. Each scan gives a `Channel`
before that channel's first `Record`, and raises `DamagedBagError` at the first invalid or missing
bytes. A truncated chunk gives the messages before the cut.

The formats are ROS 1 bag 2.0 (wiki.ros.org/Bags/Format/2.0), MCAP (mcap.dev/spec) and the sqlite3
storage of rosbag2. `storage` names one by its file suffix: "bag", "mcap" or "db3".
"""

import bz2
import os
import sqlite3
import struct
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor

from socialscene_core.io.bags.records import (
    BagFile,
    Channel,
    DamagedBagError,
    Record,
    call_library,
    iterate_library,
    zstd,
)

_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_ROS1_INDEX_ENTRY_SIZE = 12  # bytes: a time and an offset.
_ROS1_MISSTATED_INDEX_ENTRY_SIZE = 20  # bytes. Bags of 2010 state this, so rosbags refuses them.
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_RECORD_HEADER = "<BQ"  # The opcode, and the size of the body.
_SQLITE_MIN_PAGE_SIZE = 512  # bytes. Every page size is a multiple of it.
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}

# The opcodes of records.
_ROS1_MESSAGE = 2
_ROS1_MESSAGE_INDEX = 4
_ROS1_CHUNK = 5
_ROS1_CONNECTION = 7
_MCAP_FOOTER = 2
_MCAP_SCHEMA = 3
_MCAP_CHANNEL = 4
_MCAP_MESSAGE = 5
_MCAP_CHUNK = 6
_MCAP_MESSAGE_INDEX = 7
_MCAP_CHUNK_INDEX = 8


def open_file(path: Path, storage: str) -> tuple[BagFile, DamagedBagError | None]:
    """The readable part of a file, and the damage that ends it, if there is any.

    Raises `DamagedBagError` if the damage comes before the first channel.
    """
    channels: dict[int, Channel] = {}
    message_counts: dict[Channel, int] = {}
    damage = None
    try:
        for item in _scan(path, storage):
            if isinstance(item, Channel):
                channel = channels.setdefault(item.id, item)
                message_counts.setdefault(channel, 0)
            elif item.channel_id in channels:
                message_counts[channels[item.channel_id]] += 1
            else:
                raise DamagedBagError("a message belongs to no topic")
    except DamagedBagError as error:
        if not channels:
            raise
        damage = error

    def read_records(channel_ids: Collection[int]) -> Iterator[Record]:
        with suppress(DamagedBagError):  # The caller already has it as `damage`.
            yield from scan_records(path, storage, channel_ids)

    return BagFile(storage == "bag", message_counts, read_records), damage


def scan_records(path: Path, storage: str, channel_ids: Collection[int]) -> Iterator[Record]:
    """The messages of some channels, in the order of the file."""
    for item in _scan(path, storage):
        if isinstance(item, Record) and item.channel_id in channel_ids:
            yield item


def is_incomplete_database(path: Path) -> bool:
    """Whether rosbags would lose or corrupt messages of a .db3 file, and raise no error.

    It ignores a write-ahead log, and SQLite fills a truncated page with zeros.
    """
    return _has_write_ahead_log(path) or _ends_within_page(path)


def has_mcap_index(path: Path) -> bool:
    """Whether an MCAP file indexes both its chunks and the messages in them."""
    file_size = path.stat().st_size
    opcodes = set()
    with path.open("rb") as file, suppress(DamagedBagError):
        _check_magic(file, _MCAP_MAGIC)
        while _MCAP_FOOTER not in opcodes:
            opcode, size = _read_struct(file, _MCAP_RECORD_HEADER)
            opcodes.add(opcode)
            file.seek(min(size, file_size), os.SEEK_CUR)
    return {_MCAP_MESSAGE_INDEX, _MCAP_CHUNK_INDEX} <= opcodes


def _scan(path: Path, storage: str) -> Iterator[Channel | Record]:
    scanners = {"bag": _scan_ros1, "mcap": _scan_mcap, "db3": _scan_sqlite}
    return scanners[storage](path)


# ROS 1. A record is a header of name=value fields and a body. Each has its size in front.


def _scan_ros1(path: Path) -> Iterator[Channel | Record]:
    with path.open("rb") as file:
        _check_magic(file, _ROS1_MAGIC)
        while file.peek(1):
            yield from _scan_ros1_record(file, in_chunk=False)
    raise DamagedBagError("it has no valid index")  # Or rosbags would have read it.


def _scan_ros1_record(file: BinaryIO, in_chunk: bool) -> Iterator[Channel | Record]:
    """What the record at the file's position holds."""
    header = _Ros1Fields(_read_sized(file))
    (opcode,) = header.numbers("op", "<B")
    (size,) = _read_struct(file, "<I")
    if opcode == _ROS1_CHUNK and not in_chunk:
        # The recorder fills in the size when it closes the chunk. Until then it is 0.
        compressed = _read_at_most(file, size) if size else file.read()
        records = _decompress(compressed, header.text("compression"))
        chunk = BytesIO(records)
        while chunk.tell() < len(records):
            yield from _scan_ros1_record(chunk, in_chunk=True)
        return
    if opcode == _ROS1_MESSAGE_INDEX:
        (entry_count,) = header.numbers("count", "<I")
        if size == entry_count * _ROS1_MISSTATED_INDEX_ENTRY_SIZE:
            size = entry_count * _ROS1_INDEX_ENTRY_SIZE
    body = _read_exactly(file, size)
    if opcode == _ROS1_MESSAGE:
        (channel_id,) = header.numbers("conn", "<I")
        seconds, nanoseconds = header.numbers("time", "<II")
        yield Record(seconds * 10**9 + nanoseconds, channel_id, body)
    elif opcode == _ROS1_CONNECTION:
        (channel_id,) = header.numbers("conn", "<I")
        connection = _Ros1Fields(body)
        typename = _ros2_typename(connection.text("type"))
        definition = connection.text("message_definition")
        yield Channel(channel_id, header.text("topic"), typename, definition)


class _Ros1Fields:
    """The name=value fields of a record's header, or of a connection record's body."""

    def __init__(self, data: bytes) -> None:
        self._values: dict[bytes, bytes] = {}
        end = 0
        while end < len(data):
            start = end + 4  # Each field has its length in front, as a uint32.
            end = start + int.from_bytes(data[end:start], "little")
            name, separator, value = data[start:end].partition(b"=")
            if not separator or end > len(data):
                raise DamagedBagError("a record's header is invalid")
            self._values[name] = value

    def numbers(self, name: str, layout: str) -> tuple[int, ...]:
        """A field, unpacked by a format string of `struct`."""
        try:
            return struct.unpack_from(layout, self._value(name))
        except struct.error as error:
            raise DamagedBagError(f"a record's field '{name}' is too short") from error

    def text(self, name: str) -> str:
        return call_library(self._value(name).decode)

    def _value(self, name: str) -> bytes:
        value = self._values.get(name.encode())
        if value is None:
            raise DamagedBagError(f"a record has no field '{name}'")
        return value


def _ros2_typename(typename: str) -> str:
    """Turn "sensor_msgs/LaserScan" into "sensor_msgs/msg/LaserScan", as rosbags does."""
    package, _, name = typename.rpartition("/")
    return typename if package.endswith(("/msg", "/action")) else f"{package}/msg/{name}"


# MCAP. A record is an opcode, a size and a body.


def _scan_mcap(path: Path) -> Iterator[Channel | Record]:
    schemas = {0: ("", "")}  # The type's name and definition by schema id. 0 means no schema.
    with path.open("rb") as file:
        _check_magic(file, _MCAP_MAGIC)
        yield from _scan_mcap_records(file, schemas, chunk_size=None)


def _scan_mcap_records(
    file: BinaryIO, schemas: dict[int, tuple[str, str]], chunk_size: int | None
) -> Iterator[Channel | Record]:
    """What a chunk of `chunk_size` bytes holds or, for None, what the file holds."""
    while file.tell() != chunk_size:
        opcode, size = _read_struct(file, _MCAP_RECORD_HEADER)
        if opcode == _MCAP_FOOTER:
            return
        if opcode == _MCAP_CHUNK and chunk_size is None:
            body = BytesIO(_read_at_most(file, size))
            _start_time, _end_time, uncompressed_size, _crc = _read_struct(body, "<QQQI")
            compression = _read_text(body)
            (compressed_size,) = _read_struct(body, "<Q")
            records = _decompress(_read_at_most(body, compressed_size), compression)
            yield from _scan_mcap_records(BytesIO(records), schemas, uncompressed_size)
            continue
        body = BytesIO(_read_exactly(file, size))
        if opcode == _MCAP_MESSAGE:
            channel_id, _sequence, log_time, _publish_time = _read_struct(body, "<HIQQ")
            yield Record(log_time, channel_id, body.read())
        elif opcode == _MCAP_SCHEMA:
            (schema_id,) = _read_struct(body, "<H")
            typename = _read_text(body)
            _encoding = _read_text(body)
            definition = _read_text(body)
            schemas[schema_id] = (typename, definition)
        elif opcode == _MCAP_CHANNEL:
            channel_id, schema_id = _read_struct(body, "<HH")
            if schema_id not in schemas:
                raise DamagedBagError("a topic has no schema")
            yield Channel(channel_id, _read_text(body), *schemas[schema_id])


# sqlite3


def _scan_sqlite(path: Path) -> Iterator[Channel | Record]:
    # A write-ahead log holds the newest messages. With no log, the file needs no lock.
    access = "mode=ro" if _has_write_ahead_log(path) else "immutable=1"
    try:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?{access}", uri=True)
    except sqlite3.OperationalError as error:
        raise DamagedBagError(str(error)) from error

    def query(statement: str) -> Iterator[Any]:
        return iterate_library(call_library(connection.execute, statement))

    with closing(connection):
        query("PRAGMA writable_schema = ON")  # Without it, SQLite refuses a truncated file.
        definitions = {}
        if list(query("PRAGMA table_info(message_definitions)")):
            rows = query("SELECT topic_type, encoded_message_definition FROM message_definitions")
            definitions = dict(rows)
        for channel_id, topic, typename in query("SELECT id, name, type FROM topics"):
            yield Channel(channel_id, topic, typename, definitions.get(typename, ""))
        for row in query("SELECT timestamp, topic_id, data FROM messages ORDER BY id"):
            if None in row:
                raise DamagedBagError("it ends within a message")
            yield Record(*row)
    if _ends_within_page(path):
        raise DamagedBagError("it ends within a page")


def _ends_within_page(database: Path) -> bool:
    return database.stat().st_size % _SQLITE_MIN_PAGE_SIZE > 0


def _has_write_ahead_log(database: Path) -> bool:
    log = database.with_name(database.name + "-wal")
    return log.exists() and log.stat().st_size > 0


# Bytes


def _check_magic(file: BinaryIO, magic: bytes) -> None:
    if file.read(len(magic)) != magic:
        raise DamagedBagError("it does not start as a bag does")


def _read_at_most(file: BinaryIO, size: int) -> bytes:
    try:
        return file.read(size)
    except (MemoryError, OverflowError) as error:
        raise DamagedBagError("a record states an impossible size") from error
    except OSError as error:
        raise DamagedBagError(str(error)) from error


def _read_exactly(file: BinaryIO, size: int) -> bytes:
    data = _read_at_most(file, size)
    if len(data) < size:
        raise DamagedBagError("it ends within a record")
    return data


def _read_struct(file: BinaryIO, layout: str) -> tuple[int, ...]:
    """The next numbers, by a format string of `struct`."""
    return struct.unpack(layout, _read_exactly(file, struct.calcsize(layout)))


def _read_sized(file: BinaryIO) -> bytes:
    """Bytes that have their length in front, as a uint32."""
    size = int.from_bytes(_read_exactly(file, 4), "little")
    return _read_exactly(file, size)


def _read_text(file: BinaryIO) -> str:
    return call_library(_read_sized(file).decode)


def _decompress(data: bytes, compression: str) -> bytes:
    """A chunk's records. Truncated data gives its complete blocks, and no error."""
    if compression in ("", "none"):
        return data
    if compression not in _DECOMPRESSORS:
        raise DamagedBagError(f"a chunk has the unknown compression {compression!r}")
    return call_library(_DECOMPRESSORS[compression]().decompress, data)
