"""Scans a ROS 1 bag (wiki.ros.org/Bags/Format/2.0).

A record is a header of name=value fields and a body. Each has its size in front.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from socialscene_core.errors import InputError
from socialscene_core.io.bags.records import Channel, DamagedBagError, Record, call_library
from socialscene_core.io.bags.recovery.stream import (
    Format,
    Header,
    Item,
    Stream,
    check_compression,
    decompress,
    scan_chunk,
    scan_file,
)

_MAGIC = b"#ROSBAG V2.0\n"
_OLD_MAGIC = re.compile(rb"#ROS(?:RECORD|LOG) V(1\.\d)\n")
_MAX_HEADER_SIZE = 0xFFFF  # bytes. The only long field is a topic's name.
_INDEX_ENTRY_SIZE = 12  # bytes: a time and an offset.
_MISSTATED_INDEX_ENTRY_SIZE = 20  # bytes. Bags of 2010 state this, so rosbags refuses them.

# The opcodes of records.
_MESSAGE = 2
_BAG_HEADER = 3
_MESSAGE_INDEX = 4
_CHUNK = 5
_CHUNK_INFO = 6
_CONNECTION = 7
_MISSTATED_INDEX = -1  # Our own, for a message index that states a wrong size.

# The size of a header, and the size and the name of its first field.
_RECORD_START = re.compile(
    rb"[^\x00](?=.\x00\x00.\x00{3}(?:op|conn|time|topic|compression|size)=)", re.DOTALL
)


def check_version(path: Path) -> None:
    """Refuse a bag in one of the formats from before 2010."""
    with path.open("rb") as file:
        old = _OLD_MAGIC.match(file.read(32))
    if old:
        raise InputError(
            f"{path} is in the ROS 1 bag format {old[1].decode()}, and only format 2.0 can be "
            "read: convert it with ROS 1's `rosbag fix`"
        )


def scan(path: Path) -> Iterator[Item]:
    """The channels, the messages and the damage in a file that rosbags cannot read."""
    index = _IndexCheck()
    with path.open("rb") as file:
        yield from scan_file(file, _MAGIC, Format(_RECORD_START, _read_header, index.read_body))
    if not index.is_only_misstated:
        yield DamagedBagError("it has no valid index")  # Or rosbags would have read it.


class _IndexCheck:
    """Recognizes a complete bag whose index states a wrong size, which is not damage."""

    def __init__(self) -> None:
        self._is_misstated = False
        self._stated_chunks = 0
        self._indexed_chunks = 0

    @property
    def is_only_misstated(self) -> bool:
        return self._is_misstated and 0 < self._stated_chunks == self._indexed_chunks

    def read_body(self, header: Header, body: bytes) -> Iterator[Item]:
        if header.opcode == _BAG_HEADER:
            (self._stated_chunks,) = header.fields.numbers("chunk_count", "<I")
        self._indexed_chunks += header.opcode == _CHUNK_INFO
        self._is_misstated |= header.opcode == _MISSTATED_INDEX
        return _read_body(header, body)


def _read_header(stream: Stream) -> Header:
    (header_size,) = stream.numbers("<I")
    if header_size > _MAX_HEADER_SIZE:
        raise DamagedBagError("a record's header is invalid")
    fields = _Fields(stream.read(header_size))
    (opcode,) = fields.numbers("op", "<B")
    (size,) = stream.numbers("<I")
    if opcode == _CHUNK and fields.text("compression") == "none":
        size = 0
    elif opcode == _CHUNK:
        check_compression(fields.text("compression"))
        # The recorder fills in the size when it closes the chunk. Until then it is 0.
        size = min(size or stream.remaining, stream.remaining)
    elif opcode == _MESSAGE_INDEX:
        (entry_count,) = fields.numbers("count", "<I")
        if entry_count and size == entry_count * _MISSTATED_INDEX_ENTRY_SIZE:
            opcode = _MISSTATED_INDEX
            size = entry_count * _INDEX_ENTRY_SIZE
    return Header(opcode, size, fields)


def _read_body(header: Header, body: bytes) -> Iterator[Item]:
    fields = header.fields
    if header.opcode == _CHUNK and body:
        records = decompress(body, fields.text("compression"))
        yield from scan_chunk(records, _FORMAT)
    elif header.opcode == _MESSAGE:
        (channel_id,) = fields.numbers("conn", "<I")
        seconds, nanoseconds = fields.numbers("time", "<II")
        yield Record(seconds * 10**9 + nanoseconds, channel_id, body)
    elif header.opcode == _CONNECTION:
        (channel_id,) = fields.numbers("conn", "<I")
        connection = _Fields(body)
        typename = _ros2_typename(connection.text("type"))
        definition = connection.text("message_definition")
        yield Channel(channel_id, fields.text("topic"), typename, definition)


_FORMAT = Format(_RECORD_START, _read_header, _read_body)


class _Fields:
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
