"""Groups in whole recordings."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from socialscene_core.api.arguments import (
    Model,
    Output,
    Recordings,
    as_sources,
    check_options,
    load_venue,
)
from socialscene_core.api.outputs import table_rows, tabulate, wanted_outputs
from socialscene_core.common.files import check_outputs
from socialscene_core.common.model_io import ModelFile
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings, run_finder
from socialscene_core.io.recording import SOURCE_SETTINGS, open_recording
from socialscene_core.io.robot_rows import RobotRowSettings, with_robot_rows
from socialscene_core.io.tables.groups import (
    EngagementTable,
    EpisodeTable,
    EventTable,
    GroupSummary,
    GroupTable,
    InvolvementTable,
)
from socialscene_core.io.tables.results import ResultTable, Rows
from socialscene_core.io.tables.sources import TableSource
from socialscene_core.perception.laser.detector import LaserSettings
from socialscene_core.scene import Frame, Groups
from socialscene_core.settings import Settings, setting

if TYPE_CHECKING:
    from pandas import DataFrame

_TABLES: dict[str, type[ResultTable[Groups]]] = {
    "people": InvolvementTable,
    "groups": GroupTable,
    "summary": GroupSummary,
    "episodes": EpisodeTable,
    "engagement": EngagementTable,
    "events": EventTable,
}
_Recorder = Callable[[Frame, Groups], None]


@dataclass(frozen=True)
class EpisodeSettings(Settings):
    min_duration: float = setting(
        2.0, "How long a group must last to be an episode", unit="s", bounds=(0, 86_400)
    )


def find_groups(
    table: Recordings,
    *,
    model: Model = None,
    result: str = "people",
    output: Output = None,
    groups: Output = None,
    summary: Output = None,
    episodes: Output = None,
    engagement: Output = None,
    events: Output = None,
    **options: Any,
) -> "DataFrame | None":
    """Who is in a group, at its edge or alone: what `socialscene groups` writes.

    `table` is a DataFrame, the path of a table, data set or bag, or a list of these. `model` is a
    venue's model file, or what `train` returned. `options` are the command's: `method`,
    `feedback`, `robot`, `fps`, `topic` and so on.

    `result` chooses the table: "people" (a row for each person in each frame), "groups", "summary",
    "episodes", "engagement" or "events". It is returned, unless `output` names a file or a stream
    to write it to. The arguments with those names are files to which the tables are written too.
    """
    check_options(options, GroupSettings, EpisodeSettings, RobotRowSettings, *SOURCE_SETTINGS)
    sources = as_sources(table)
    outputs = wanted_outputs(
        result,
        output,
        groups=groups,
        summary=summary,
        episodes=episodes,
        engagement=engagement,
        events=events,
    )
    venue = load_venue(model)
    check_outputs(outputs.values(), [*sources, venue and venue.path])
    with ExitStack() as stack:
        record = None
        bag = outputs.get("people")
        if isinstance(bag, Path) and bag.suffix.lower() == ".mcap":
            if len(sources) > 1:
                raise InputError(f"{bag} can hold one recording, not {len(sources)}")
            record = _open_recorder(bag, LaserSettings.from_dict(options).base_frame, stack)
            del outputs["people"]
        analysis = partial(_analyze, list(outputs), venue, options, record)
        return tabulate(analysis, sources, _TABLES, outputs)


def episodes(table: Recordings, **options: Any) -> "DataFrame | None":
    """A row for each lasting group, with its `start`, `end` and a tuple of its `members`.

    It takes what `find_groups` takes. A group lasts if it has formed, as the events say, and is
    `min_duration` seconds long.
    """
    return find_groups(table, result="episodes", **options)


def _open_recorder(path: Path, base_frame: str, stack: ExitStack) -> _Recorder:
    from socialscene_core.io.bags.group_recorder import GroupRecorder
    from socialscene_core.io.bags.writer import mcap_writer

    return GroupRecorder(stack.enter_context(mcap_writer(path)), base_frame).add


def _analyze(
    names: Collection[str],
    venue: ModelFile | None,
    options: Mapping[str, Any],
    record: _Recorder | None,
    source: TableSource,
) -> Iterator[tuple[str, Rows]]:
    min_duration = EpisodeSettings.from_dict(options).min_duration
    tables = {
        name: EpisodeTable(min_duration) if name == "episodes" else _TABLES[name]()
        for name in names
    }
    finder = GroupFinder(GroupSettings.from_dict(options), venue=venue)
    recording = open_recording(source, options, finder.frame_id)
    in_seconds = record or any(table.IN_SECONDS for table in tables.values())
    frames = recording.timed_frames("results in seconds") if in_seconds else recording.frames
    frames = with_robot_rows(recording.name, frames, RobotRowSettings.from_dict(options).robot)
    if "engagement" in names:
        frames = _requiring_robot(recording.name, frames)
    results = run_finder(finder, frames)
    return table_rows(_recorded(results, record) if record else results, tables)


def _requiring_robot(name: str, frames: Iterable[Frame]) -> Iterator[Frame]:
    has_robot = False
    for frame in frames:
        has_robot |= frame.robot is not None
        yield frame
    if not has_robot:
        raise InputError(
            f"engagement needs the robot, and {name} has none: name its id in a table by --robot, "
            "or its frame in a bag's TF by --base-frame"
        )


def _recorded(
    results: Iterable[tuple[Frame, Groups]], record: _Recorder
) -> Iterator[tuple[Frame, Groups]]:
    for frame, groups in results:
        record(frame, groups)
        yield frame, groups
