"""Reads the people in any kind of recording: a table, a data set or a bag."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from socialscene_core.errors import InputError
from socialscene_core.io.facing_check import with_facing_check
from socialscene_core.io.messages.converters import ConverterSettings
from socialscene_core.io.sensor_view import SensorView
from socialscene_core.io.sources.zones import ZoneSettings
from socialscene_core.io.tables.people import TableSettings, read_people_table, untimed_error
from socialscene_core.io.tables.sources import TableSource, source_name
from socialscene_core.perception.laser.detector import LaserSettings
from socialscene_core.perception.tracking.tracker import TrackerSettings
from socialscene_core.scene import Frame
from socialscene_core.settings import Settings, setting

if TYPE_CHECKING:
    from socialscene_core.io.bags.sensor_log import SensorLog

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


BAG_SETTINGS = (BagSettings, ConverterSettings, LaserSettings, TrackerSettings, ZoneSettings)
SOURCE_SETTINGS: tuple[type[Settings], ...] = (TableSettings, *BAG_SETTINGS)


class Recording(NamedTuple):
    name: str
    frames: Iterator[Frame]
    timed: bool  # False for a table whose frames are only assumed to be a second apart.
    sensor_log: "SensorLog | None" = None

    def timed_frames(self, purpose: str) -> Iterator[Frame]:
        """The frames, for a `purpose` (in the plural) that needs their real times."""
        if not self.timed:
            raise untimed_error(self.name, purpose)
        return self.frames

    def sensor_views(self, frames: Sequence[Frame]) -> list[SensorView]:
        """What the sensors showed in some of the frames that have been read.

        The views are empty unless this is a bag that was opened `with_sensors`. Each call reads
        the bag again, so ask for all frames at once.
        """
        return self.sensor_log.views(frames) if self.sensor_log else [SensorView()] * len(frames)


def open_recording(
    source: TableSource,
    values: Mapping[str, Any],
    frame_id: str = "",
    preferred: str = "",
    with_sensors: bool = False,
) -> Recording:
    """The people in a table, a data set or a bag. `values` holds any of the `SOURCE_SETTINGS`.

    With a `frame_id` they come in that frame, or the recording is refused. Without one, a bag
    gives them in the `preferred` frame if it has it and `values` name no other. `with_sensors`
    prepares `Recording.sensor_views`, which costs time and memory.
    """
    name = source_name(source)
    table_source = _table_in(source)
    if table_source is None:
        from socialscene_core.io.bags.sensor_log import SensorLog
        from socialscene_core.io.bags.tracking import read_bag

        laser = LaserSettings.from_dict(values)
        sensor_log = (
            SensorLog(source, laser.base_frame, laser.robot_radius) if with_sensors else None
        )
        frames = read_bag(source, values, frame_id, preferred, sensor_log)
        return Recording(name, with_facing_check(name, frames), timed=True, sensor_log=sensor_log)
    if ZoneSettings.from_dict(values).exclusion_zones:
        raise InputError(f"{name} is a table, and exclusion zones apply only to bags")
    table = read_people_table(table_source, TableSettings.from_dict(values))
    needed = frame_id or BagSettings.from_dict(values).frame.lstrip("/")
    others = {frame.people.frame_id for frame in table.frames} - {"", needed}
    if needed and others:
        raise InputError(
            f"{name} is in the frame '{min(others)}', but the model or --frame needs '{needed}', "
            "and a table holds no transforms"
        )
    return Recording(name, with_facing_check(name, table.frames), table.timed)


def _table_in(source: TableSource) -> "TableSource | None":
    """The table that a source is, or that a data set's folder holds. None for a bag."""
    if not isinstance(source, Path):
        return source
    if not source.exists():
        raise InputError(f"there is no file or folder {source}")
    table = source / "people.csv" if source.is_dir() else source
    return table if table.exists() and table.suffix not in _BAG_SUFFIXES else None
