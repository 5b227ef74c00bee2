"""Runs an analysis over recordings, and sends its rows to files or into a DataFrame."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from socialscene_core.api.arguments import Output, as_path
from socialscene_core.common.durations import with_durations
from socialscene_core.common.parallel import parallel_map
from socialscene_core.errors import InputError
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.results import ResultTable, Rows
from socialscene_core.io.tables.sources import TableSource
from socialscene_core.scene import Frame

if TYPE_CHECKING:
    from pandas import DataFrame

Result = TypeVar("Result")
# For one recording: pairs of a table's name and some of its rows.
Analysis = Callable[[TableSource], Iterable[tuple[str, Rows]]]


def write_or_return(
    rows: Iterable[Sequence[Any]], columns: Sequence[str], output: Output
) -> "DataFrame | None":
    """Write the rows to `output` as CSV, or return them if it is None."""
    if output is None:
        from socialscene_core.io.tables.data_frames import data_frame

        return data_frame(list(rows), columns)
    with csv_writer(as_path(output), columns) as write:
        write(rows)
    return None


def wanted_outputs(result: str, output: Output, **further: Output) -> dict[str, Output]:
    """Where each table that is asked for goes. The table `result` goes to `output`."""
    names = ["people", *further]
    if result not in names:
        raise InputError(f"result must be one of {', '.join(names)}, not {result!r}")
    if further.get(result) is not None:
        raise InputError(f"{result} is the result: name its file by output")
    outputs = {name: as_path(file) for name, file in further.items() if file is not None}
    return {result: as_path(output), **outputs}


def table_rows(
    results: Iterable[tuple[Frame, Result]], tables: Mapping[str, ResultTable[Result]]
) -> Iterator[tuple[str, Rows]]:
    """The rows of each table for one recording's results, as soon as they are complete."""
    for frame, result, duration in with_durations(results):
        for name, table in tables.items():
            if rows := table.add(frame, result, duration):
                yield name, rows
    for name, table in tables.items():
        yield name, table.finish()


def tabulate(
    analysis: Analysis,
    sources: Sequence[TableSource],
    tables: Mapping[str, type[ResultTable[Any]]],
    outputs: Mapping[str, Output],
) -> "DataFrame | None":
    """Write the tables that `outputs` names. The one whose output is None is returned instead.

    One recording is streamed. Several are spread over the cores, so `analysis` must pickle.
    """
    results = analysis(sources[0]) if len(sources) == 1 else _in_parallel(analysis, sources)
    returned_rows: Rows = []
    returned_columns: Sequence[str] = ()
    with ExitStack() as stack:
        writers = {}
        for name, output in outputs.items():
            columns = tables[name].COLUMNS
            if output is None:
                returned_columns = columns
                writers[name] = returned_rows.extend
            else:
                writers[name] = stack.enter_context(csv_writer(as_path(output), columns))
        for name, rows in results:
            writers[name](rows)
    return write_or_return(returned_rows, returned_columns, None) if returned_columns else None


def _in_parallel(analysis: Analysis, sources: Sequence[TableSource]) -> Iterator[tuple[str, Rows]]:
    """Each recording's sequences are named after its path, or a DataFrame's place in the list."""
    jobs = [
        (analysis, source, str(source if isinstance(source, Path) else index))
        for index, source in enumerate(sources)
    ]
    for results in parallel_map(_renamed_rows, jobs):
        yield from results


def _renamed_rows(analysis: Analysis, source: TableSource, prefix: str) -> list[tuple[str, Rows]]:
    return [
        (
            name,
            [(f"{prefix}:{sequence}" if sequence else prefix, *rest) for sequence, *rest in rows],
        )
        for name, rows in analysis(source)
    ]
