"""Scans a file that is a sequence of records, as those of ROS 1 and MCAP are."""

import bz2
import os
import re
import struct
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

from lz4.frame import LZ4FrameDecompressor

from socialscene_core.io.bags.records import Channel, DamagedBagError, Record, call_library, zstd

Item = Channel | Record | DamagedBagError  # What a scan finds.

_SEARCH_BLOCK_SIZE = 1 << 20  # bytes
_MAX_PATTERN_SIZE = 32  # bytes that a `record_start` matches.
_CONFIRMING_RECORDS = 3  # After damage, this many valid headers in a row show where records start.
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}


class TruncatedError(DamagedBagError):
    """A record is longer than the rest of its file."""

    def __init__(self) -> None:
        super().__init__("it ends within a record")


class Header(NamedTuple):
    """The start of a record.

    An uncompressed chunk has a `body_size` of 0, so its records are read like those outside it.
    """

    opcode: int
    body_size: int  # bytes
    fields: Any = None  # What else the format has in this kind of header.


class Format(NamedTuple):
    """How the records of one kind of file are read. Both functions raise `DamagedBagError`."""

    record_start: re.Pattern[bytes]  # Matches where a record may start.
    read_header: Callable[["Stream"], Header]
    read_body: Callable[[Header, bytes], Iterator[Item]]


class Stream:
    """A file or some bytes, from which reading too much is a `TruncatedError`."""

    def __init__(self, source: BinaryIO | bytes) -> None:
        self.file = BytesIO(source) if isinstance(source, bytes) else source
        self.size = self.file.seek(0, os.SEEK_END)
        self.file.seek(0)

    @property
    def remaining(self) -> int:
        return self.size - self.file.tell()

    def read(self, size: int) -> bytes:
        if size > self.remaining:
            raise TruncatedError
        return call_library(self.file.read, size)

    def skip(self, size: int) -> None:
        if size > self.remaining:
            raise TruncatedError
        self.file.seek(size, os.SEEK_CUR)

    def numbers(self, layout: str) -> tuple[int, ...]:
        """The next numbers, by a format string of `struct`."""
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def text(self) -> str:
        """Text that has its length in front, as a uint32."""
        (size,) = self.numbers("<I")
        return call_library(self.read(size).decode)


def scan_file(file: BinaryIO, magic: bytes, record_format: Format) -> Iterator[Item]:
    """What a file that should start with `magic` holds."""
    stream = Stream(file)
    if file.read(len(magic)) != magic:
        yield DamagedBagError("it does not start as a bag does")
    yield from _scan_stream(stream, record_format)


def scan_chunk(records: bytes, record_format: Format) -> Iterator[Item]:
    """What a decompressed chunk holds, up to its first damage.

    A decompressor copies earlier bytes, so any later record may hold a copy of the damage.
    """
    for item in _scan_stream(Stream(records), record_format):
        if isinstance(item, DamagedBagError):
            yield DamagedBagError("a compressed chunk is incomplete")
            return
        yield item


def _scan_stream(stream: Stream, record_format: Format) -> Iterator[Item]:
    """What the records from the stream's position on hold, and each damage between them.

    Invalid bytes usually begin within the record before the first invalid header. So that record
    is left out too, unless the file merely ends after it.
    """
    previous_items: list[Item] = []
    while stream.remaining:
        start = stream.file.tell()
        try:
            header = record_format.read_header(stream)
            body = stream.read(header.body_size)
        except DamagedBagError as error:
            next_start = _find_record(stream, start + 1, record_format)
            if isinstance(error, TruncatedError) and next_start == stream.size:
                yield from previous_items
                yield error
            else:
                is_chunk = len(previous_items) > 1  # `scan_chunk` has checked those.
                yield from previous_items if is_chunk else []
                yield DamagedBagError(f"bytes {start} to {next_start} are invalid")
            previous_items = []
            stream.file.seek(next_start)
            continue
        yield from previous_items
        try:
            previous_items = list(record_format.read_body(header, body))
        except DamagedBagError as error:
            previous_items = [DamagedBagError(f"the record at byte {start} is invalid: {error}")]
    yield from previous_items


def check_compression(compression: str) -> None:
    if compression not in _DECOMPRESSORS:
        raise DamagedBagError("a chunk has an unknown compression")


def decompress(data: bytes, compression: str) -> bytes:
    """A chunk's records. Truncated data gives its complete blocks, and no error."""
    return call_library(_DECOMPRESSORS[compression]().decompress, data)


def _find_record(stream: Stream, start: int, record_format: Format) -> int:
    """The position of the first record from `start` on, or else the stream's size."""
    for block_start in range(start, stream.size, _SEARCH_BLOCK_SIZE):
        stream.file.seek(block_start)
        block = stream.file.read(_SEARCH_BLOCK_SIZE + _MAX_PATTERN_SIZE)
        for match in record_format.record_start.finditer(block):
            if _is_record_at(stream, block_start + match.start(), record_format):
                return block_start + match.start()
    return stream.size


def _is_record_at(stream: Stream, position: int, record_format: Format) -> bool:
    stream.file.seek(position)
    try:
        for _ in range(_CONFIRMING_RECORDS):
            if stream.remaining:
                stream.skip(record_format.read_header(stream).body_size)
    except DamagedBagError:
        return False
    return True
