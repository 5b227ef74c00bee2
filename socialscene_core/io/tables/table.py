"""Parses the cells of a table as text and numbers, wherever the table came from."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from unicodedata import normalize

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError

ColumnFilter = Callable[[str], bool]  # Whether a column will be read.

_UNIT = re.compile(r"[\s_]*[(\[]\s*([^()\[\]]*?)\s*[)\]]$")
_WHOLE_FLOAT = re.compile(r"-?(0|[1-9]\d*)(\.0+)?|-?\d(\.\d+)?[eE]\+\d\d?")
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MAX_EXACT_INTEGER = 2**53


class Table(ABC):
    """`name` stands for the table in messages, and `columns` are as `column_name` gives them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns: list[str] = []
        self._decimal_marks: dict[str, str] = {}  # For each mark, where it was first seen.

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def location(self, row: int) -> str:
        """Where a user finds that row, such as "line 7"."""

    @abstractmethod
    def _cells(self, column: str) -> list[str]:
        """A column's cells; all empty if there is no such column."""

    def has(self, column: str) -> bool:
        """Whether the column is there with anything in it."""
        return any(cell.strip() for cell in self._cells(column))

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.location(row)}: {problem}")

    def text(self, column: str) -> list[str]:
        """A column's text; all empty if there is no such column."""
        cells = self._cells(column)
        parsed = {cell: self._text(cell) for cell in set(cells)}
        return [parsed[cell] for cell in cells]

    def ids(self, column: str) -> list[str]:
        """As `text`. A column of whole numbers that were saved as floats gives 7 for 7.0."""
        texts = self.text(column)
        distinct = set(texts) - {""}
        if not all(_WHOLE_FLOAT.fullmatch(text) for text in distinct):
            return texts
        numbers = {text: Decimal(text) for text in distinct}
        if any(number != number.to_integral() for number in numbers.values()):
            return texts
        plain = {text: str(int(number)) for text, number in numbers.items()}
        return [plain.get(text, "") for text in texts]

    def numbers(self, column: str) -> Floats:
        """A column's numbers, with NaN for empty cells. The decimal mark is a point or a comma."""
        cells = self._cells(column)
        try:
            values = np.array(cells, dtype=float)
        except ValueError:
            values = np.array([self._number(column, row, cell) for row, cell in enumerate(cells)])
        self._check_decimal_mark(column, cells)
        return values

    def whole_numbers(self, column: str) -> list[int]:
        cells = self._cells(column)
        parsed = {}
        for cell in dict.fromkeys(cells):
            value = _whole_number(cell.strip())
            if value is None:
                problem = f"{column} must be a whole number with no separator, not '{cell}'"
                raise self.error(cells.index(cell), problem)
            parsed[cell] = value
        return [parsed[cell] for cell in cells]

    def _set_columns(self, columns: list[str], is_wanted: ColumnFilter) -> None:
        self.columns = columns
        for column in filter(is_wanted, columns):
            if columns.count(column) > 1:
                raise InputError(f"{self.name} has two columns named '{column}'")

    def _text(self, cell: str) -> str:
        return normalize("NFC", cell.strip())

    def _number(self, column: str, row: int, cell: str) -> float:
        if cell.strip().lower() in MISSING:
            return np.nan
        try:
            return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise self.error(row, f"{column} must be a number, not '{cell}'") from None

    def _check_decimal_mark(self, column: str, cells: list[str]) -> None:
        """Where a table has both points and commas, one of them separates thousands."""
        marks = self._decimal_marks
        for mark in ".,":
            row = next((row for row, cell in enumerate(cells) if mark in cell), None)
            if row is not None:
                marks.setdefault(mark, f"'{cells[row]}' in {column} on {self.location(row)}")
        if len(marks) > 1:
            raise InputError(
                f"{self.name} has numbers with points ({marks['.']}) and with commas "
                f"({marks[',']}): use one decimal mark and no thousands separator"
            )


def column_name(heading: str) -> str:
    """A heading in lower case, with underscores between words and before a unit: "t_ms".

    Metres are left out, so that "X (m)" is "x".
    """
    name = normalize("NFKC", heading).strip().lstrip("#% ").lower()
    name = _UNIT.sub(lambda unit: "" if unit[1] == "m" else f"_{unit[1]}", name)
    return re.sub(r"[\s-]+", "_", name)


def _whole_number(cell: str) -> int | None:
    """Floats such as 12.0 and 1.2e+01 count, but 1.000 may be one or a thousand."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    exact = value.is_integer() and abs(value) <= _MAX_EXACT_INTEGER
    return int(value) if exact and not _MAYBE_THOUSANDS.fullmatch(cell) else None
