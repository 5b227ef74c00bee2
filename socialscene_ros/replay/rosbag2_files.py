"""Reads ROS 2 bags with rosbag2.

The core's reader needs rosbags, which rosdep does not install on every distribution. rosbag2 is
imported only when a bag is read, since ROS from wheels has none.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from socialscene_core.errors import InputError

_STORAGE_BY_SUFFIX = {".mcap": "mcap", ".db3": "sqlite3"}


def is_bag(path: Path) -> bool:
    """Whether rosbag2 reads the recording. scene_node plays any other."""
    if not path.exists():
        raise InputError(f"input: there is no file or folder {path}")
    if path.suffix == ".bag":
        raise InputError(f"{path} is a ROS 1 bag: make a table of it with `socialscene track`")
    return (path / "metadata.yaml").is_file() or path.suffix in _STORAGE_BY_SUFFIX


def read_topic_types(path: Path) -> dict[str, str]:
    """The type of each topic that has any message, by its name as recorded."""
    return {
        topic.topic_metadata.name: topic.topic_metadata.type
        for topic in _read_metadata(path).topics_with_message_count
        if topic.message_count
    }


def read_messages(path: Path, topics: Collection[str]) -> Iterator[tuple[str, bytes, int]]:
    """Each message on the topics: its topic, its bytes, and its time of recording in ns."""
    import rosbag2_py as rosbag2

    metadata = _read_metadata(path)
    is_compressed = bool(metadata.compression_format)
    reader = rosbag2.SequentialCompressionReader() if is_compressed else rosbag2.SequentialReader()
    storage = rosbag2.StorageOptions(uri=str(path), storage_id=metadata.storage_identifier)
    try:
        reader.open(storage, rosbag2.ConverterOptions("", ""))
        reader.set_filter(rosbag2.StorageFilter(topics=list(topics)))
        while reader.has_next():
            topic, data, time_ns = reader.read_next()
            if topic in topics:  # The filter lets service events through.
                yield topic, data, time_ns
    except RuntimeError as error:
        raise InputError(f"cannot read the bag {path}: {error}") from error


def _read_metadata(path: Path) -> Any:
    import rosbag2_py as rosbag2

    try:
        return rosbag2.Info().read_metadata(str(path), _STORAGE_BY_SUFFIX.get(path.suffix, ""))
    except RuntimeError as error:
        raise InputError(f"cannot read the bag {path}: {error}") from error
