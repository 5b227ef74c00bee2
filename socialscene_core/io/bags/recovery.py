"""Walks the records of a bag file without its index, which a killed recorder never wrote.

Each walk gives a `Channel` before its first `Record`, and raises one of `DAMAGE` where the file
stops making sense. A chunk that was cut gives the messages before the cut.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import apsw
from lz4.frame import LZ4FrameDecompressor
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1.reader import Header, RecordType
from rosbags.rosbag2.storage_mcap import read_string
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# What the readers and the decompressors raise on bytes that are not what they should be.
DAMAGE = (
    *(rosbag1.ReaderError, rosbag2.ReaderError, sqlite3.Error, apsw.Error, zstd.ZstdError),
    *(EOFError, OSError, RuntimeError, struct.error, MemoryError, OverflowError),
    *(AssertionError, LookupError, TypeError, ValueError),
)
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_ROS1_MAGIC, _MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"
_SQLITE_PAGE = 512  # Every page size is a multiple of it.
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = range(2, 7)
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}


class Channel(NamedTuple):
    """What the messages with one id in one file are. `definition` may be empty."""

    id: int
    topic: str
    typename: str
    definition: str


class Record(NamedTuple):
    """A serialised message, and when it was recorded."""

    nanoseconds: int
    channel: int
    data: bytes


Walk = Iterator[Channel | Record]


def walk_ros1(path: Path) -> Walk:
    with path.open("rb") as file:
        _expect(file, _ROS1_MAGIC)
        while file.peek(1):
            yield from ros1_record(file)
    raise EOFError("it has no index")


def ros1_record(file: BinaryIO) -> Walk:
    """What the record at the file's position holds."""
    header = Header.read(file)
    kind, (size,) = header.get_uint8("op"), struct.unpack("<I", file.read(4))
    if kind == RecordType.CHUNK:
        # The recorder fills in a chunk's size only when it closes the chunk.
        body = _unpacked(file.read(size or -1), header.get_string("compression"))
        chunk = BytesIO(body)
        while chunk.tell() < len(body):
            yield from ros1_record(chunk)
        return
    body = _exactly(file, size)
    if kind == RecordType.MSGDATA:
        yield Record(header.get_time("time"), header.get_uint32("conn"), body)
    elif kind == RecordType.CONNECTION:
        about = Header.read(BytesIO(struct.pack("<I", size) + body))
        yield Channel(
            header.get_uint32("conn"),
            header.get_string("topic"),
            normalize_msgtype(about.get_string("type")),
            about.get_string("message_definition"),
        )


def walk_mcap(path: Path) -> Walk:
    with path.open("rb") as file:
        _expect(file, _MCAP_MAGIC)
        yield from _mcap_records(file, {0: ("", "")}, end=None)


def _mcap_records(file: BinaryIO, schemas: dict[int, tuple[str, str]], end: int | None) -> Walk:
    """The records up to `end`, or up to the footer."""
    while file.tell() != end:
        kind, size = struct.unpack("<BQ", _exactly(file, 9))
        if kind == _FOOTER:
            return
        body = BytesIO(file.read(size) if kind == _CHUNK else _exactly(file, size))
        if kind == _MESSAGE:
            channel, _, nanoseconds, _ = struct.unpack("<HIQQ", body.read(22))
            yield Record(nanoseconds, channel, body.read())
        elif kind == _SCHEMA:
            (schema,) = struct.unpack("<H", body.read(2))
            typename, _, definition = (read_string(body) for _ in range(3))
            schemas[schema] = typename, definition
        elif kind == _CHANNEL:
            channel, schema = struct.unpack("<HH", body.read(4))
            yield Channel(channel, read_string(body), *schemas[schema])
        elif kind == _CHUNK:
            _, _, unpacked_size, _ = struct.unpack("<QQQI", body.read(28))
            compression, (size,) = read_string(body), struct.unpack("<Q", body.read(8))
            chunk = BytesIO(_unpacked(body.read(size), compression))
            yield from _mcap_records(chunk, schemas, unpacked_size)


def walk_sqlite(path: Path) -> Walk:
    # A write-ahead log holds the newest messages; without one, nothing need be locked.
    access = "mode=ro" if has_log(path) else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{access}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Or a short file is refused outright.
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        for channel, topic, typename in database.execute("SELECT id, name, type FROM topics"):
            yield Channel(channel, topic, typename, definitions.get(typename, ""))
        for row in database.execute("SELECT timestamp, topic_id, data FROM messages ORDER BY id"):
            if None in row:
                raise EOFError("it ends within a message")
            yield Record(*row)
    if ends_within_page(path):
        raise EOFError("it ends within a page")


def ends_within_page(database: Path) -> bool:
    """SQLite fills such a page with zeros, and says nothing."""
    return database.stat().st_size % _SQLITE_PAGE > 0


def has_log(database: Path) -> bool:
    log = database.with_name(database.name + "-wal")
    return log.exists() and log.stat().st_size > 0


def _unpacked(data: bytes, compression: str) -> bytes:
    return data if compression in ("", "none") else _DECOMPRESSORS[compression]().decompress(data)


def _exactly(file: BinaryIO, size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise EOFError("it ends within a record")
    return data


def _expect(file: BinaryIO, magic: bytes) -> None:
    if file.read(len(magic)) != magic:
        raise ValueError("it does not start as a bag does")
