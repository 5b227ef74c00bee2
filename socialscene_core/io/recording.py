"""Reads the people in any kind of recording: a table, a data set or a bag."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from socialscene_core.errors import InputError
from socialscene_core.io.messages.converters import ConverterSettings
from socialscene_core.io.tables.people import TableSettings, read_table
from socialscene_core.io.tables.sources import TableSource, source_name
from socialscene_core.perception.laser.detector import LaserSettings
from socialscene_core.perception.tracking.tracker import TrackerSettings
from socialscene_core.scene import Frame
from socialscene_core.settings import Settings, setting

_BAG_SUFFIXES = (".bag", ".active", ".mcap", ".db3", ".zstd")


@dataclass(frozen=True)
class BagSettings(Settings):
    topic: str = setting(
        "",
        "A bag's topic of people or of laser scans, or several to fuse, separated by commas. "
        "Needed only if the bag has several",
        read_only=True,
    )
    frame: str = setting(
        "",
        "The frame to track a bag's people in. By default odom, or the sensor's frame where the "
        "bag has no odometry",
        read_only=True,
    )


BAG_SETTINGS = (BagSettings, ConverterSettings, LaserSettings, TrackerSettings)
SOURCE_SETTINGS: tuple[type[Settings], ...] = (TableSettings, *BAG_SETTINGS)


def read_frames(
    source: TableSource, values: Mapping[str, Any], frame_id: str = "", preferred: str = ""
) -> Iterator[Frame]:
    """The people in a table, a data set or a bag. `values` holds any of the `SOURCE_SETTINGS`.

    With a `frame_id` they come in that frame, or the recording is refused. Without one, a bag
    gives them in the `preferred` frame if it has it and `values` name no other.
    """
    if not isinstance(source, Path):
        return _table_frames(source, values, frame_id)
    if not source.exists():
        raise InputError(f"there is no file or folder {source}")
    table = source / "people.csv" if source.is_dir() else source
    if table.exists() and table.suffix not in _BAG_SUFFIXES:
        return _table_frames(table, values, frame_id)
    from socialscene_core.io.bags.tracking import read_bag

    return read_bag(source, values, frame_id, preferred)


def _table_frames(source: TableSource, values: Mapping[str, Any], frame_id: str) -> Iterator[Frame]:
    frame_id = frame_id or BagSettings.from_dict(values).frame.lstrip("/")
    for frame in read_table(source, TableSettings.from_dict(values)):
        if frame_id and frame.people.frame_id not in ("", frame_id):
            raise InputError(
                f"{source_name(source)} is in the frame '{frame.people.frame_id}', but the model "
                f"or --frame needs '{frame_id}', and a table holds no transforms"
            )
        yield frame
