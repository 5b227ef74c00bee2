"""Scans the sqlite3 storage of rosbag2."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from socialscene_core.io.bags.records import (
    Channel,
    DamagedBagError,
    Record,
    call_library,
    iterate_library,
)
from socialscene_core.io.bags.recovery.stream import Item

_MIN_PAGE_SIZE = 512  # bytes. Every page size is a multiple of it.
_MAX_ID = 2**32  # No file has more messages.
_SKIP_GROWTH = 0.01  # A search for the next readable id steps by this fraction of the ids skipped.


def scan(path: Path) -> Iterator[Item]:
    """The channels, the messages and the damage in a file."""
    # A write-ahead log holds the newest messages. With no log, the file needs no lock.
    access = "mode=ro" if _has_write_ahead_log(path) else "immutable=1"
    connect = partial(sqlite3.connect, f"{path.resolve().as_uri()}?{access}", uri=True)
    is_truncated = _ends_within_page(path)
    if is_truncated:
        yield DamagedBagError("it ends within a page")
    try:
        with closing(call_library(connect)) as database:
            _query(database, "PRAGMA writable_schema = ON")  # Or SQLite refuses a truncated file.
            yield from _scan_channels(database)
            messages = _scan_messages(database)
            if is_truncated:  # The rows after the first invalid one may be cut too.
                messages = takewhile(lambda item: isinstance(item, Record), messages)
            yield from messages
    except DamagedBagError as error:
        yield error


def is_incomplete(path: Path) -> bool:
    """Whether the file has a write-ahead log, which rosbags ignores, or ends within a page.

    SQLite fills the rest of such a page with zeros.
    """
    return _has_write_ahead_log(path) or _ends_within_page(path)


def _scan_channels(database: sqlite3.Connection) -> Iterator[Channel]:
    definitions = {}
    with suppress(DamagedBagError):  # Bags from before Iron have no such table.
        statement = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(_query(database, statement))
    for channel_id, topic, typename in _query(database, "SELECT id, name, type FROM topics"):
        if not (isinstance(topic, str) and isinstance(typename, str)):
            raise DamagedBagError("its table of topics is invalid")
        yield Channel(channel_id, topic, typename, definitions.get(typename, ""))


def _scan_messages(database: sqlite3.Connection) -> Iterator[Record | DamagedBagError]:
    """After a damaged page, the scan continues at the next id that can be read."""
    statement = "SELECT id, timestamp, topic_id, data FROM messages WHERE id > ? ORDER BY id"
    last_read_id = 0
    skipped_id = 0  # The next query starts after this one.
    while skipped_id < _MAX_ID:
        try:
            for message_id, time, channel_id, data in _query(database, statement, skipped_id):
                if isinstance(time, int) and isinstance(data, bytes) and message_id > skipped_id:
                    last_read_id = message_id
                    yield Record(time, channel_id, data)
                else:
                    yield DamagedBagError(f"a message after number {last_read_id} is invalid")
            return
        except DamagedBagError:
            if last_read_id >= skipped_id:
                yield DamagedBagError(f"the page after message {last_read_id} is invalid")
            skipped_id = max(skipped_id, last_read_id)
            skipped_id += 1 + int(_SKIP_GROWTH * (skipped_id - last_read_id))


def _query(database: sqlite3.Connection, statement: str, *values: int) -> Iterator[Any]:
    return iterate_library(call_library(database.execute, statement, values))


def _ends_within_page(database: Path) -> bool:
    return database.stat().st_size % _MIN_PAGE_SIZE > 0


def _has_write_ahead_log(database: Path) -> bool:
    log = database.with_name(database.name + "-wal")
    return log.exists() and log.stat().st_size > 0
