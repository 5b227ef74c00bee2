"""Writes an MCAP file, which Foxglove and `ros2 bag` open."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from socialscene_core.common.files import atomic_write
from socialscene_core.errors import InputError
from socialscene_core.io.bags.typestore import known_types
from socialscene_core.io.messages.common import LAST_STAMP

MessageWriter = Callable[[str, float, Any], None]

_METADATA_VERSION: Final = 8  # Of the rosbag2 format.


@contextmanager
def mcap_writer(path: Path) -> Iterator[MessageWriter]:
    """Gives `write(topic, t, message)`, for messages made by `typestore.make_message`.

    `t` is in seconds. The file appears only when the block has succeeded.
    """
    store = known_types()
    connections: dict[str, Any] = {}

    def write(topic: str, t: float, message: Any) -> None:
        if not 0 <= t < LAST_STAMP:
            raise InputError(f"a bag's times are seconds since 1970, so it cannot hold t = {t:g}")
        typename = message.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, typename, typestore=store)
        writer.write(connections[topic], round(t * 1e9), store.serialize_cdr(message, typename))

    # rosbags writes a folder with a metadata.yaml, of which only the MCAP file is kept.
    with atomic_write(path) as draft, TemporaryDirectory(dir=draft.parent) as scratch:
        folder = Path(scratch, "bag")
        writer = Writer(folder, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            yield write
        shutil.move(folder / "bag.mcap", draft)
