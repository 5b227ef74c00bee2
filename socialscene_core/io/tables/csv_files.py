"""CSV files as people and spreadsheets save them, and as spreadsheets can safely open them."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO
from unicodedata import normalize

import numpy as np

from socialscene_core.common.files import atomic_write
from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError

RowWriter = Callable[[Iterable[Sequence[Any]]], None]

_SEPARATORS = ",;\t| "
_LINES_ABOVE_HEADER = 100
_OWN_UNIT = re.compile(r"\s*[(\[](m|s|rad)[)\]]$")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LARGEST_WHOLE = 2**53
_FORMULA = re.compile(r"'*([=+@\t\r]|-(?!\d+$))")


class CsvTable:
    """The wanted columns of a CSV file, whatever its separator, letter case, title and gaps."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        self.path = path
        self.lines: list[int] = []
        self._cells: dict[str, list[str]] = {}
        self._decimal_marks: dict[str, str] = {}
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                self._read(file, required, {*required, *optional})
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
        except csv.Error as error:
            raise InputError(f"{path} is not a CSV file: {error}") from error

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, name: str) -> bool:
        """Whether the column is there with anything in it."""
        return any(cell.strip() for cell in self._cells.get(name, ()))

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def text(self, name: str) -> list[str]:
        """A column's text; all empty if there is no such column."""
        cells = self._cells.get(name, [""] * len(self))
        plain = {cell: _unguarded(normalize("NFC", cell.strip())) for cell in set(cells)}
        return [plain[cell] for cell in cells]

    def numbers(self, name: str) -> Floats:
        """A column's numbers, with NaN for empty cells. The decimal mark is a point or a comma."""
        cells = self._cells.get(name, [""] * len(self))
        for mark in ".,":
            row = next((row for row, cell in enumerate(cells) if mark in cell), None)
            if row is not None:
                where = f"'{cells[row]}' in {name} on line {self.lines[row]}"
                self._decimal_marks.setdefault(mark, where)
        try:
            values = np.array(cells, dtype=float)
        except ValueError:
            values = np.array([self._number(name, row, cell) for row, cell in enumerate(cells)])
        if len(self._decimal_marks) > 1:
            raise InputError(
                f"{self.path} has numbers with points ({self._decimal_marks['.']}) and with commas "
                f"({self._decimal_marks[',']}): use one decimal mark and no thousands separator"
            )
        return values

    def whole_numbers(self, name: str) -> list[int]:
        cells = self._cells[name]
        parsed = {}
        for cell in dict.fromkeys(cells):
            if (value := _whole_number(cell.strip())) is None:
                problem = f"{name} must be a whole number with no separator, not '{cell}'"
                raise self.error(cells.index(cell), problem)
            parsed[cell] = value
        return [parsed[cell] for cell in cells]

    def _number(self, name: str, row: int, cell: str) -> float:
        if cell.strip().lower() in _MISSING:
            return np.nan
        try:
            return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise self.error(row, f"{name} must be a number, not '{cell}'") from None

    def _read(self, file: TextIO, required: Sequence[str], wanted: set[str]) -> None:
        above, separator, header = self._find_header(file, required)
        names = [_column_name(cell) for cell in header]
        for name in sorted(wanted):
            if names.count(name) > 1:
                raise InputError(f"{self.path} has two columns named '{name}'")
        cells: list[str] = []
        width = len(header)
        reader = _reader(file, separator)
        for row in reader:
            if row == header or not "".join(row).strip() or _is_comment(row, width):
                continue
            self.lines.append(above + reader.line_num)
            cells += row if len(row) == width else self._fitted(row, names, wanted, separator)
        self._cells = {name: cells[i::width] for i, name in enumerate(names) if name in wanted}

    def _fitted(self, row: list[str], names: list[str], wanted: set[str], gap: str) -> list[str]:
        width = len(names)
        if "".join(row[width:]).strip():
            cause = "decimal commas need another separator" if gap == "," else "remove the rest"
            raise self.error(-1, f"{len(row)} values under {width} headings: {cause}")
        if wanted.intersection(names[len(row) :]) - {"yaw", "yaw_deg", "yaw_stddev"}:
            raise self.error(-1, f"{len(row)} values under {width} headings: is it cut short?")
        return (row + [""] * width)[:width]

    def _find_header(self, file: TextIO, required: Sequence[str]) -> tuple[int, str, list[str]]:
        nearest: tuple[int, list[str]] = (0, [])
        for number, line in enumerate(islice(file, _LINES_ABOVE_HEADER), 1):
            for separator in _SEPARATORS:
                header: list[str] = next(_reader([line], separator), [])
                names = [_column_name(cell) for cell in header]
                found = len(set(required).intersection(names))
                if found == len(required):
                    return number, separator, header
                if found > nearest[0]:
                    nearest = found, names
        missing = ", ".join(name for name in required if name not in nearest[1])
        seen = f"; its header has {', '.join(nearest[1])}" if nearest[1] else ""
        raise InputError(f"{self.path} has no header with the columns {missing}{seen}")


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", _OWN_UNIT.sub("", heading.strip().lstrip("# ").lower()))


def _whole_number(cell: str) -> int | None:
    """Floats such as 12.0 and 1.2e+01 count, but 1.000 may be one or a thousand."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    exact = value.is_integer() and abs(value) <= _LARGEST_WHOLE
    return int(value) if exact and not _MAYBE_THOUSANDS.fullmatch(cell) else None


def _is_comment(row: list[str], width: int) -> bool:
    return len(row) != width and row[0].startswith("#")


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return "" if value != value else value


@contextmanager
def csv_writer(path: Path | None, columns: Sequence[str]) -> Iterator[RowWriter]:
    """Writes rows to a file, or to standard output for None. NaN is written as an empty cell.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `CsvTable`
    removes. The header waits for the first rows, so that a refused input prints nothing.
    """
    with ExitStack() as stack:
        file: TextIO = sys.stdout
        if path:
            draft = stack.enter_context(atomic_write(path))
            file = stack.enter_context(draft.open("w", encoding="utf-8", newline=""))
        writer = csv.writer(file, lineterminator="\n")
        header = [columns]

        def write(rows: Iterable[Sequence[Any]]) -> None:
            writer.writerows(header)
            header.clear()
            writer.writerows(map(_cell, row) for row in rows)

        yield write
        write([])
