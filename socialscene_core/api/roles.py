"""Roles in whole recordings of tag."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from socialscene_core.api.arguments import Output, Recordings, as_sources, check_options
from socialscene_core.api.outputs import table_rows, tabulate, wanted_outputs
from socialscene_core.common.files import check_outputs
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.io.recording import SOURCE_SETTINGS, open_recording
from socialscene_core.io.tables.results import ResultTable, Rows
from socialscene_core.io.tables.roles import InteractionTable, RoleSummary, RoleTable, TagTable
from socialscene_core.io.tables.sources import TableSource
from socialscene_core.play.roles import Roles
from socialscene_core.play.stage import MAX_PLAYERS, PlaySettings, RoleFinder
from socialscene_core.scene import Frame

if TYPE_CHECKING:
    from pandas import DataFrame

_TABLES: dict[str, type[ResultTable[Roles]]] = {
    "people": RoleTable,
    "tags": TagTable,
    "interactions": InteractionTable,
    "summary": RoleSummary,
}

_log = logging.getLogger(__name__)


def find_roles(
    table: Recordings,
    *,
    result: str = "people",
    output: Output = None,
    tags: Output = None,
    interactions: Output = None,
    summary: Output = None,
    **options: Any,
) -> "DataFrame | None":
    """Who is a tagger and who is a runner: what `socialscene roles` writes.

    `table` is a DataFrame, the path of a table or bag, or a list of these. `options` are the
    command's: `method`, `game_on`, `rule`, `fps` and so on.

    `result` chooses the table: "people" (a row for each person in each frame), "tags",
    "interactions" or "summary". It is returned, unless `output` names a file or a stream to write
    it to. `tags`, `interactions` and `summary` name files to which those are written as well.
    """
    check_options(options, PlaySettings, *SOURCE_SETTINGS)
    sources = as_sources(table)
    outputs = wanted_outputs(result, output, tags=tags, interactions=interactions, summary=summary)
    check_outputs(outputs.values(), sources)
    return tabulate(partial(_analyze, list(outputs), options), sources, _TABLES, outputs)


def _analyze(
    names: Collection[str], options: Mapping[str, Any], source: TableSource
) -> Iterator[tuple[str, Rows]]:
    recording = open_recording(source, options)
    results = run_roles(recording.name, recording.timed_frames("roles"), options)
    return table_rows(results, {name: _TABLES[name]() for name in names})


def run_roles(
    name: str, frames: Iterable[Frame], options: Mapping[str, Any]
) -> Iterator[tuple[Frame, Roles]]:
    """Each frame's roles. At the end it refuses options that did not fit the recording `name`."""
    settings = PlaySettings.from_dict(options)
    finder = RoleFinder(settings)
    never_taggers = set(settings.first_taggers)
    crowded = False
    area_unused = bool(settings.play_area)
    for frame, roles in run_stage(finder, frames):
        crowded |= finder.crowded
        area_unused = area_unused and not settings.in_play_area(roles.people.xy).any()
        if never_taggers:
            never_taggers.difference_update(roles.taggers)
        yield frame, roles
    if area_unused:
        raise InputError(
            f"nobody in {name} is ever in --play-area, whose corners are in metres, after --scale"
        )
    if crowded:
        _log.warning("%s: in a crowd, only the %d fastest people got roles", name, MAX_PLAYERS)
    if never_taggers:
        raise InputError(f"--first-taggers names '{min(never_taggers)}', who never plays in {name}")
