"""Runs one analysis over the recordings on a command line, and writes its tables."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.io.recording import SOURCE_SETTINGS
from socialscene_core.io.tables.csv_files import csv_writer

# Rows for the table of that name. The first cell of each row is its sequence.
Rows = tuple[str, list[Sequence[Any]]]
Analysis = Callable[[Path], Iterable[Rows]]


def add_inputs(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="A table or a bag")
    add_output(parser, output)
    add_settings(parser, "reading the input", *SOURCE_SETTINGS)


def tabulate(
    analyse: Analysis,
    inputs: Sequence[Path],
    tables: Mapping[str, tuple[Path | None, Sequence[str]]],
) -> None:
    """Write the `tables`, each a path (None for standard output) and its columns.

    One recording streams. Several are spread over the cores, so `analyse` must pickle, and their
    sequences are named after their paths.
    """
    with ExitStack() as stack:
        writers = {name: stack.enter_context(csv_writer(*to)) for name, to in tables.items()}
        for name, rows in analyse(inputs[0]) if len(inputs) == 1 else _spread(analyse, inputs):
            writers[name](rows)


def _spread(analyse: Analysis, inputs: Sequence[Path]) -> Iterator[Rows]:
    from joblib import Parallel, cpu_count, delayed

    jobs = (delayed(_named_rows)(analyse, path) for path in inputs)
    for results in Parallel(n_jobs=min(len(inputs), cpu_count()))(jobs):
        yield from results


def _named_rows(analyse: Analysis, path: Path) -> list[Rows]:
    return [
        (name, [(f"{path}:{row[0]}" if row[0] else str(path), *row[1:]) for row in rows])
        for name, rows in analyse(path)
    ]
