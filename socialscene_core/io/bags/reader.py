"""ROS 1 and ROS 2 bags as a stream of messages, with no ROS installed."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from tqdm import tqdm

from socialscene_core.errors import InputError
from socialscene_core.io.bags.files import BagFile, open_files
from socialscene_core.io.bags.recovery import DAMAGE, ZSTD_MAGIC, Channel, Record, zstd
from socialscene_core.io.bags.typestore import decoder

_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A message, its `number` on its topic from 0, and when it was `recorded`, in seconds."""

    topic: str
    number: int
    recorded: float
    message: Any


class Bag:
    """`types` and `counts` are by topic. Every topic's name starts with a slash."""

    def __init__(self, path: Path, files: list[BagFile]) -> None:
        self.path, self._files = path, files
        self.types: dict[str, str] = {}
        self.counts = Counter[str]()
        for file in files:
            for channel, count in file.counts.items():
                self.types.setdefault(absolute(channel.topic), channel.typename)
                self.counts[absolute(channel.topic)] += count

    @property
    def contents(self) -> str:
        """What it holds, in words."""
        topics = [f"{t} ({self.types[t]}, {self.counts[t]} messages)" for t in sorted(self.types)]
        return ", ".join(topics) or "no topics"

    def read(self, topics: Collection[str], progress: bool = False) -> Iterator[Entry]:
        """The topics' messages as they were recorded. A `progress` bar needs a terminal."""
        numbers, lost = Counter[str](), Counter[str]()
        total = sum(self.counts[topic] for topic in topics)
        hidden = None if progress else True
        with tqdm(desc=self.path.name, total=total, unit="msg", leave=False, disable=hidden) as bar:
            for channel, ros1, record in self._records(topics):
                topic, decode = absolute(channel.topic), decoder(*channel[2:], ros1)
                numbers[topic] += 1
                bar.update()
                try:
                    packed = not ros1 and record.data[:4] == ZSTD_MAGIC
                    message = decode(zstd.decompress(record.data) if packed else record.data)
                except (SerdeError, *DAMAGE):
                    lost[topic] += 1
                else:
                    yield Entry(topic, numbers[topic] - 1, record.nanoseconds / 1e9, message)
        for topic, count in lost.items():
            problem = (
                f"{self.path}: {count} messages on {topic} are not a valid {self.types[topic]}"
            )
            if count == numbers[topic]:
                raise InputError(f"{problem}: is it another version of that type?")
            _log.warning("%s, and were left out", problem)

    def _records(self, topics: Collection[str]) -> Iterator[tuple[Channel, bool, Record]]:
        for file in self._files:
            channels = {c.id: c for c in file.counts if absolute(c.topic) in topics}
            try:
                for record in file.records(channels):
                    yield channels[record.channel], file.ros1, record
            except DAMAGE as error:
                _log.warning("%s is damaged (%s): using what came before", self.path, error)


def absolute(topic: str) -> str:
    """ROS 1 bags keep a topic's name as it was typed, with or without its slash."""
    return "/" + topic.strip("/")


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """A bag's folder or one of its files. Nothing is written there."""
    with ExitStack() as stack:
        yield Bag(path, open_files(path, stack))
