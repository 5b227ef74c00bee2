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
    also: ColumnFilter | None = None,
) -> Table:
    """The `required` and `optional` columns can then be read, and those that `also` accepts."""

    def is_wanted(column: str) -> bool:
        return column in required or column in optional or bool(also and also(column))

    if isinstance(source, Path):
        return CsvTable(source, required, is_wanted)
    from socialscene_core.io.tables.data_frames import DataFrameTable

    return DataFrameTable(source, required, is_wanted)


def source_name(source: TableSource) -> str:
    """What stands for a table or a bag in a message."""
    return str(source) if isinstance(source, Path) else "the DataFrame"
