"""Reads CSV files as people and spreadsheets save them, and writes ones that are safe to open."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from socialscene_core.common.files import atomic_write, check_suffix
from socialscene_core.errors import InputError
from socialscene_core.io.tables.table import ColumnFilter, Table, column_name

RowWriter = Callable[[Iterable[Sequence[Any]]], None]

SUFFIXES = (".csv", ".tsv")

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_SEPARATORS = ",;\t| "
_MAX_LINES_ABOVE_HEADER = 100
_MAY_BE_LEFT_OFF = {"yaw", "yaw_deg", "yaw_stddev"}  # Columns that a row may end before.
# Text that a spreadsheet would run as a formula, with any apostrophes that already escape it.
_FORMULA = re.compile(r"'*([=+@\t\r]|-(?!\d+$))")


class _Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]  # As they are written.
    columns: list[str]  # As `column_name` gives them.


class CsvTable(Table):
    """A CSV file, whatever its separator, letter case, title and empty rows."""

    def __init__(self, path: Path, required: Sequence[str], is_wanted: ColumnFilter) -> None:
        super().__init__(str(path))
        self._lines: list[int] = []
        self._columns: dict[str, list[str]] = {}
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                header = self._find_header(file, required)
                self._read_rows(file, header, is_wanted)
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
        except csv.Error as error:
            raise InputError(f"{path} is not a CSV file: {error}") from error

    def __len__(self) -> int:
        return len(self._lines)

    def location(self, row: int) -> str:
        return f"line {self._lines[row]}"

    def _cells(self, column: str) -> list[str]:
        return self._columns.get(column) or [""] * len(self)

    def _text(self, cell: str) -> str:
        text = super()._text(cell)
        is_escaped = text.startswith("'") and _FORMULA.match(text)
        return text[1:] if is_escaped else text

    def _find_header(self, file: TextIO, required: Sequence[str]) -> _Header:
        """The first line that has all the required columns under one of the separators."""
        best_count = 0
        best_columns: list[str] = []
        for number, line in enumerate(islice(file, _MAX_LINES_ABOVE_HEADER), 1):
            for separator in _SEPARATORS:
                headings: list[str] = next(_reader([line], separator), [])
                columns = [column_name(heading) for heading in headings]
                count = len(set(required).intersection(columns))
                if count == len(required):
                    return _Header(number, separator, headings, columns)
                if count > best_count:
                    best_count = count
                    best_columns = columns
        missing = ", ".join(column for column in required if column not in best_columns)
        found = f"; its header has {', '.join(best_columns)}" if best_columns else ""
        raise InputError(f"{self.name} has no header with the columns {missing}{found}")

    def _read_rows(self, file: TextIO, header: _Header, is_wanted: ColumnFilter) -> None:
        self._set_columns(header.columns, is_wanted)
        wanted = set(filter(is_wanted, header.columns))
        cells: list[str] = []
        width = len(header.columns)
        for line, row in self._rows(file, header):
            if row == header.headings or not "".join(row).strip() or _is_comment(row, width):
                continue
            self._lines.append(line)
            cells += row if len(row) == width else self._resized(row, header, wanted)
        for index, column in enumerate(header.columns):
            if column in wanted:
                self._columns[column] = cells[index::width]

    def _rows(self, file: TextIO, header: _Header) -> Iterator[tuple[int, list[str]]]:
        """Each row with its first line. A stray quote would hide the rows after it in one cell."""
        reader = _reader(file, header.separator)
        line = header.line + 1
        with suppress(csv.Error):  # Its one cause here is a cell of over 128 kB.
            for row in reader:
                next_line = header.line + reader.line_num + 1
                if next_line > line + 1 and any(_holds_a_row(cell, header) for cell in row):
                    break
                yield line, row
                line = next_line
            else:
                return
        raise InputError(
            f"{self.name}, line {line}: a quote is not closed, or a cell is too long, so the rows "
            "after it would be lost"
        )

    def _resized(self, row: list[str], header: _Header, wanted: set[str]) -> list[str]:
        """The last row that was read, at the header's width, if that loses nothing."""
        width = len(header.columns)
        problem = f"{len(row)} values under {width} headings"
        if "".join(row[width:]).strip():
            by_commas = header.separator == ","
            fix = "decimal commas need another separator" if by_commas else "remove the rest"
            raise self.error(-1, f"{problem}: {fix}")
        if wanted.intersection(header.columns[len(row) :]) - _MAY_BE_LEFT_OFF:
            raise self.error(-1, f"{problem}: is it cut short?")
        return (row + [""] * width)[:width]


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _holds_a_row(cell: str, header: _Header) -> bool:
    """Whether a cell has the separators of a row, with numbers between some of them."""
    parts = re.split(f"[\r\n{re.escape(header.separator)}]", cell)
    numbers = [part for part in parts if _NUMBER.fullmatch(part.strip())]
    return cell.count(header.separator) >= len(header.columns) - 1 and len(numbers) >= 2


def _is_comment(row: list[str], width: int) -> bool:
    return len(row) != width and row[0].startswith("#")


@contextmanager
def csv_writer(output: Path | TextIO, columns: Sequence[str]) -> Iterator[RowWriter]:
    """Gives a function that writes rows to a file or a stream. NaN is written as an empty cell.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `CsvTable`
    removes. The header waits for the first rows, so that a refused input prints nothing.
    """
    with ExitStack() as stack:
        separator = ","
        if isinstance(output, Path):
            check_suffix(output, *SUFFIXES)
            separator = "\t" if output.suffix.lower() == ".tsv" else ","
            draft = stack.enter_context(atomic_write(output))
            output = stack.enter_context(draft.open("w", encoding="utf-8", newline=""))
        writer = csv.writer(_UnixLines(output), delimiter=separator)
        unwritten_header = [columns]

        def write(rows: Iterable[Sequence[Any]]) -> None:
            writer.writerows(unwritten_header)
            unwritten_header.clear()
            writer.writerows(map(_cell, row) for row in rows)

        yield write
        write([])


class _UnixLines:
    """`csv.writer` quotes a carriage return only if its lines end in one, so that is cut after."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, line: str) -> None:
        self._stream.write(line.removesuffix("\r\n") + "\n")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if isinstance(value, tuple):
        return _joined(value)
    is_nan = value != value
    return "" if is_nan else value


def _joined(ids: Sequence[str]) -> str:
    """Several ids for one cell, between semicolons. One that holds a semicolon is quoted."""
    cell = StringIO()
    csv.writer(cell, delimiter=";").writerow(map(_cell, ids))
    return cell.getvalue().removesuffix("\r\n")
