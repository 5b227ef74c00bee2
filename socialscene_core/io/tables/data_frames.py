"""Reads and makes pandas DataFrames. No other module imports pandas when it runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError
from socialscene_core.io.tables.quantities import TIME
from socialscene_core.io.tables.table import ColumnFilter, Table, column_name


class DataFrameTable(Table):
    """A DataFrame, read by the same rules as a file. Named levels of its index are columns too."""

    def __init__(self, data: Any, required: Sequence[str], is_wanted: ColumnFilter) -> None:
        super().__init__("the DataFrame")
        if not isinstance(data, pd.DataFrame):
            raise InputError(f"a table is a path or a pandas DataFrame, not {type(data).__name__}")
        self._index = data.index
        levels = [name for name in data.index.names if name is not None and name not in data]
        if levels:
            data = data.reset_index(levels)
        columns = [column_name(str(heading)) for heading in data.columns]
        missing = [column for column in required if column not in columns]
        if missing:
            raise InputError(
                f"{self.name} lacks the columns {', '.join(missing)}; it has {', '.join(columns)}"
            )
        self._set_columns(columns, is_wanted)
        self._columns = {
            column: data.iloc[:, index] for index, column in enumerate(columns) if is_wanted(column)
        }
        for column in self._columns.keys() & TIME.names:
            self._columns[column] = _as_seconds(self._columns[column])

    def __len__(self) -> int:
        return len(self._index)

    def location(self, row: int) -> str:
        return f"row {self._index[row]}"

    def has(self, column: str) -> bool:
        if self._is_numeric(column):
            return bool(self._columns[column].notna().any())
        return super().has(column)

    def numbers(self, column: str) -> Floats:
        if self._is_numeric(column):
            return self._columns[column].to_numpy(float, copy=True, na_value=np.nan)
        return super().numbers(column)

    def _is_numeric(self, column: str) -> bool:
        return column in self._columns and pd.api.types.is_numeric_dtype(self._columns[column])

    def _cells(self, column: str) -> list[str]:
        if column not in self._columns:
            return [""] * len(self)
        codes, values = pd.factorize(self._columns[column])
        texts = [*map(_as_text, values), ""]  # A missing value has the code -1.
        return [texts[code] for code in codes.tolist()]


def _as_seconds(times: pd.Series) -> pd.Series:
    """Durations, and dates counted from 1970, as numbers. Any other column stays as it is."""
    if pd.api.types.is_datetime64_any_dtype(times):
        times = pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
    if pd.api.types.is_timedelta64_dtype(times):
        return times.dt.total_seconds()
    return times


def _as_text(value: Any) -> str:
    """pandas turns whole numbers into floats where one is missing, so 7.0 is the text 7."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def data_frame(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
    """The rows of one of our tables. `group` is a nullable integer, since a singleton has none."""
    data = pd.DataFrame(rows, columns=list(columns))
    return data.astype({"group": "Int64"}) if "group" in columns else data
