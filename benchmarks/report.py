"""What every benchmark shares: its one argument, and its Markdown tables."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="The folder of public recordings")
    return parser


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Floats get three decimals; format a cell yourself for anything else."""
    print(f"\n## {title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
