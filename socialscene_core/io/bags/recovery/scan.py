"""The readable part of a damaged file. `storage` is its suffix: "bag", "mcap" or "db3"."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from socialscene_core.io.bags.records import BagFile, Channel, DamagedBagError, Record
from socialscene_core.io.bags.recovery import mcap, ros1, sqlite
from socialscene_core.io.bags.recovery.stream import Item


def open_file(path: Path, storage: str) -> tuple[BagFile, DamagedBagError | None]:
    """The readable part of a file, and its first damage, if there is any.

    Raises `DamagedBagError` if no channel can be read.
    """
    channels: dict[int, Channel] = {}
    counts_by_id = Counter[int]()
    damage = None
    for item in _scan(path, storage):
        if isinstance(item, DamagedBagError):
            damage = damage or item
        elif isinstance(item, Channel):
            channels.setdefault(item.id, item)
        else:
            counts_by_id[item.channel_id] += 1
    if damage and not channels:
        raise damage
    if counts_by_id.keys() - channels.keys():
        damage = damage or DamagedBagError("a message belongs to no topic")
    message_counts = {channel: counts_by_id[channel.id] for channel in channels.values()}
    return BagFile(storage == "bag", message_counts, partial(scan_records, path, storage)), damage


def scan_records(path: Path, storage: str, channel_ids: Collection[int]) -> Iterator[Record]:
    """The readable messages of some channels, in the order of the file."""
    if not channel_ids:
        return
    for item in _scan(path, storage):
        if isinstance(item, Record) and item.channel_id in channel_ids:
            yield item


def has_silent_damage(path: Path, storage: str) -> bool:
    """Whether rosbags would lose or corrupt messages of this file, and raise no error."""
    if storage == "db3":
        return sqlite.is_incomplete(path)
    return storage == "mcap" and mcap.has_invalid_record(path)


def _scan(path: Path, storage: str) -> Iterator[Item]:
    scanners = {"bag": ros1.scan, "mcap": mcap.scan, "db3": sqlite.scan}
    return scanners[storage](path)
