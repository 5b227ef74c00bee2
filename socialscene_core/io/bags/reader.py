"""ROS 1 and ROS 2 bags as a stream of messages, with no ROS installed."""

import logging
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from socialscene_core.errors import InputError
from socialscene_core.io.bags.files import open_files
from socialscene_core.io.bags.records import (
    BagFile,
    Channel,
    DamagedBagError,
    Record,
    call_library,
    zstd,
)
from socialscene_core.io.bags.typestore import deserializer

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_log = logging.getLogger(__name__)


class BagEntry(NamedTuple):
    """One message of a bag."""

    topic: str
    number: int  # Counts the messages on the topic, from 0.
    receive_time: float  # s. When it was recorded, which is not its header's stamp.
    message: Any


class Bag:
    """An open bag. `types` and `counts` give each topic's message type and number of messages.

    Every topic's name starts with a slash.
    """

    def __init__(self, path: Path, files: list[BagFile]) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.counts = Counter[str]()
        self._files = files
        for file in files:
            for channel, count in file.message_counts.items():
                topic = absolute_topic(channel.topic)
                self.types.setdefault(topic, channel.typename)
                self.counts[topic] += count

    def describe_topics(self) -> str:
        """The topics with their types and counts, for an error message."""
        descriptions = [
            f"{topic} ({self.types[topic]}, {self.counts[topic]} messages)"
            for topic in sorted(self.types)
        ]
        return ", ".join(descriptions) or "no topics"

    def read(
        self, topics: Collection[str], progress: bool = False
    ) -> Generator[BagEntry, None, None]:
        """The messages on `topics`, in the order of recording.

        Invalid messages are skipped with a warning, and a topic that has no valid one is an
        `InputError`. With `progress`, a progress bar is shown if there is a terminal.
        """
        read_counts = Counter[str]()
        invalid_counts = Counter[str]()
        with tqdm(
            desc=self.path.name,
            total=sum(self.counts[topic] for topic in topics),
            unit="msg",
            leave=False,
            disable=None if progress else True,  # None means: unless there is a terminal.
        ) as progress_bar:
            for file, channel, record in self._read_records(topics):
                topic = absolute_topic(channel.topic)
                number = read_counts[topic]
                read_counts[topic] += 1
                progress_bar.update()
                try:
                    message = _deserialize(record, channel, file.is_ros1)
                except DamagedBagError:
                    invalid_counts[topic] += 1
                else:
                    yield BagEntry(topic, number, record.receive_time_ns / 1e9, message)
        for topic, count in invalid_counts.items():
            typename = self.types[topic]
            problem = f"{self.path}: {count} messages on {topic} are not a valid {typename}"
            if count == read_counts[topic]:
                raise InputError(f"{problem}: is it another version of that type?")
            _log.warning("%s, and were left out", problem)

    def _read_records(self, topics: Collection[str]) -> Iterator[tuple[BagFile, Channel, Record]]:
        for file in self._files:
            channels = {
                channel.id: channel
                for channel in file.message_counts
                if absolute_topic(channel.topic) in topics
            }
            read_count = 0
            try:
                for record in file.read_records(channels):
                    read_count += 1
                    yield file, channels[record.channel_id], record
            except DamagedBagError as error:
                total = sum(file.message_counts[channel] for channel in channels.values())
                names = ", ".join(sorted({channel.topic for channel in channels.values()}))
                readable = f"{read_count} of {total} messages on {names} can be read"
                _log.warning("%s is damaged (%s): %s", self.path, error, readable)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a bag's folder, or one of its files. Nothing is written there."""
    with ExitStack() as stack:
        yield Bag(path, open_files(path, stack))


def absolute_topic(topic: str) -> str:
    """The name with a leading slash. ROS 1 bags keep a name as it was typed, with or without."""
    return "/" + topic.strip("/")


def _deserialize(record: Record, channel: Channel, is_ros1: bool) -> Any:
    """The message in a record. Raises `DamagedBagError` if it is not valid."""
    deserialize = deserializer(channel.typename, channel.definition, is_ros1)
    data = record.data
    # rosbag2 can compress each message. Only metadata.yaml says so, and it may be missing.
    if not is_ros1 and data.startswith(_ZSTD_MAGIC):
        data = call_library(zstd.decompress, data)
    return call_library(deserialize, data, channel.typename)
