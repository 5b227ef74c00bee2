"""Scans MCAP (mcap.dev/spec). A record is an opcode, a size and a body."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from socialscene_core.io.bags.records import Channel, DamagedBagError, Record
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

_MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEADER = "<BQ"  # The opcode, and the size of the body.
_MAX_COMPRESSION_NAME = 16  # bytes

# The opcodes of records. None has the opcode 0.
_FOOTER = 2
_SCHEMA = 3
_CHANNEL = 4
_MESSAGE = 5
_CHUNK = 6
_MESSAGE_INDEX = 7
_CHUNK_INDEX = 8

# The opcode of a schema, a channel, a message or a chunk, and a size that is under 4 GB.
_RECORD_START = re.compile(rb"[\x03-\x06](?=....\x00{4})", re.DOTALL)


class _Chunk(NamedTuple):
    """The fields of a chunk's header."""

    compression: str
    uncompressed_size: int  # bytes
    crc: int  # Of the uncompressed records. 0 if it was not computed.


def scan(path: Path) -> Iterator[Item]:
    """The channels, the messages and the damage in a file."""
    reader = _BodyReader()
    with path.open("rb") as file:
        yield from scan_file(file, _MAGIC, reader.format)
    if not reader.has_footer:
        yield DamagedBagError("it has no footer")


def has_index(path: Path) -> bool:
    """Whether a file indexes both its chunks and the messages in them."""
    with suppress(DamagedBagError):
        return {_MESSAGE_INDEX, _CHUNK_INDEX} <= _opcodes(path)
    return False


def has_invalid_record(path: Path) -> bool:
    """Whether any header outside the compressed chunks is invalid. Bodies are not read.

    Recorders compute no checksum by default. rosbags takes zeros for records of an unknown kind,
    and then skips the rest of their chunk.
    """
    try:
        _opcodes(path)
    except DamagedBagError:
        return True
    return False


def _opcodes(path: Path) -> set[int]:
    opcodes = set()
    with path.open("rb") as file:
        stream = Stream(file)
        stream.skip(len(_MAGIC))
        while stream.remaining:
            header = _read_header(stream)
            opcodes.add(header.opcode)
            stream.skip(header.body_size)
    return opcodes


def _read_header(stream: Stream) -> Header:
    opcode, size = stream.numbers(_RECORD_HEADER)
    if not opcode:
        raise DamagedBagError("a record has no opcode")
    if opcode == _FOOTER:
        return Header(opcode, size + len(_MAGIC))  # The magic ends the file too.
    if opcode != _CHUNK:
        return Header(opcode, size)
    _start_time, _end_time, uncompressed_size, crc, name_size = stream.numbers("<QQQII")
    compression = stream.read(min(name_size, _MAX_COMPRESSION_NAME)).decode("latin-1")
    (compressed_size,) = stream.numbers("<Q")
    if not compression:
        return Header(opcode, 0)
    check_compression(compression)
    chunk = _Chunk(compression, uncompressed_size, crc)
    return Header(opcode, min(compressed_size, stream.remaining), chunk)


class _BodyReader:
    """Reads the bodies of one file's records."""

    def __init__(self) -> None:
        self.format = Format(_RECORD_START, _read_header, self._read_body)
        self.has_footer = False
        self._schemas = {0: ("", "")}  # The type's name and definition by id. 0 means no schema.

    def _read_body(self, header: Header, data: bytes) -> Iterator[Item]:
        body = Stream(data)
        if header.opcode == _MESSAGE:
            channel_id, _sequence, log_time, _publish_time = body.numbers("<HIQQ")
            yield Record(log_time, channel_id, body.read(body.remaining))
        elif header.opcode == _SCHEMA:
            (schema_id,) = body.numbers("<H")
            typename = body.text()
            _encoding = body.text()
            definition = body.text()
            self._schemas[schema_id] = (typename, definition)
        elif header.opcode == _CHANNEL:
            channel_id, schema_id = body.numbers("<HH")
            if schema_id not in self._schemas:
                raise DamagedBagError("a topic has no schema")
            yield Channel(channel_id, body.text(), *self._schemas[schema_id])
        elif header.opcode == _FOOTER:
            self.has_footer = True
        elif header.fields:
            yield from self._read_chunk(header.fields, data)

    def _read_chunk(self, chunk: _Chunk, data: bytes) -> Iterator[Item]:
        records = decompress(data, chunk.compression)
        if len(records) != chunk.uncompressed_size:
            yield DamagedBagError("a compressed chunk is incomplete")
        elif chunk.crc and chunk.crc != zlib.crc32(records):
            raise DamagedBagError("its checksum is wrong")
        yield from scan_chunk(records, self.format)
