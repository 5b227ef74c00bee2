"""What a bag file holds, whichever way it is read, and the one error for a damaged file."""

import sqlite3
import struct
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeVar

import apsw
from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

# What rosbags, SQLite and the decompressors raise on invalid bytes. A programming error raises
# many of these too, so they are caught in `call_library` and nowhere else.
_LIBRARY_ERRORS = (
    rosbag1.ReaderError,
    rosbag2.ReaderError,
    SerdeError,
    apsw.Error,
    sqlite3.Error,
    struct.error,
    zstd.ZstdError,
    AssertionError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


class DamagedBagError(Exception):
    """The bytes of a bag file are invalid, or they end too early."""


class Channel(NamedTuple):
    """A topic and its message type in one file. ROS 1 and rosbags call it a connection."""

    id: int
    topic: str
    typename: str
    definition: str  # The text that defines the type. Empty if the file has none.


class Record(NamedTuple):
    """A serialized message."""

    receive_time_ns: int
    channel_id: int
    data: bytes


class BagFile(NamedTuple):
    """One open file of a bag.

    `read_records(channel_ids)` gives the readable messages of those channels. It then raises
    `DamagedBagError` if it met damage that was not reported when the file was opened.
    """

    is_ros1: bool
    message_counts: dict[Channel, int]
    read_records: Callable[[Collection[int]], Iterator[Record]]


def call_library(function: Callable[..., T], *arguments: Any) -> T:
    """Make one call into a library that parses a file's bytes. A failure is a `DamagedBagError`.

    Never pass a function of this project: its bugs would be reported as a damaged bag.
    """
    try:
        return function(*arguments)
    except _LIBRARY_ERRORS as error:
        raise DamagedBagError(f"{type(error).__name__}: {error}") from error


def iterate_library(items: Iterator[T]) -> Iterator[T]:
    """The items of a library's iterator, each one fetched through `call_library`."""
    while (item := call_library(next, items, None)) is not None:
        yield item
