"""Opens a table from a file or from a DataFrame."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from socialscene_core.io.tables.csv_files import CsvTable
from socialscene_core.io.tables.table import ColumnFilter, Table

if TYPE_CHECKING:
    from pandas import DataFrame

TableSource: TypeAlias = "Path | DataFrame"


def open_table(
    source: TableSource,
    required: Sequence[str],
    optional: Sequence[str] = (),
    is_optional: ColumnFilter | None = None,
) -> Table:
    """A table of the columns to be read. `is_optional` finds those that have no fixed name."""

    def is_wanted(column: str) -> bool:
        is_named = column in required or column in optional
        return is_named or bool(is_optional and is_optional(column))

    if isinstance(source, Path):
        return CsvTable(source, required, is_wanted)
    from socialscene_core.io.tables.data_frames import DataFrameTable

    return DataFrameTable(source, required, is_wanted)


def source_name(source: TableSource) -> str:
    """What stands for a table or a bag in a message."""
    return str(source) if isinstance(source, Path) else "the DataFrame"
