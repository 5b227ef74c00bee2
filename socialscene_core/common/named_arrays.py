"""Tables whose columns are named arrays, with a row for each person, track or pair."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Ints

Table = TypeVar("Table", bound=Any)  # A NumPy array, or a subclass of `NamedArrays`.
_Self = TypeVar("_Self", bound="NamedArrays")


@dataclass
class NamedArrays:
    """Base of dataclasses whose fields are arrays, or other `NamedArrays`, of the same length.

    Indexing reads or writes the same rows of every field, by NumPy's rules.
    """

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: _Self, rows: Any) -> _Self:
        return type(self)(*[column[rows] for column in vars(self).values()])

    def __setitem__(self: _Self, rows: Any, values: _Self) -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(values, name)


def concatenate(*tables: Table) -> Table:
    """The rows of several arrays, or of several `NamedArrays` of one type, one after another."""
    if not isinstance(tables[0], NamedArrays):
        return cast(Table, np.concatenate(tables))
    columns = zip(*[vars(table).values() for table in tables], strict=True)
    return type(tables[0])(*[concatenate(*parts) for parts in columns])


def rows_of(ids: Sequence[Hashable], known_ids: Sequence[Hashable]) -> Ints:
    """The row of each of `ids` in `known_ids`, or -1."""
    row_by_id = {name: row for row, name in enumerate(known_ids)}
    return np.array([row_by_id.get(name, -1) for name in ids], np.intp)


def remap(
    array: NDArray[Any], previous_rows: Ints, fill: Any, axes: tuple[int, ...] = (0,)
) -> NDArray[Any]:
    """`array` with its `axes` rearranged for a new list of people.

    `previous_rows` gives each person's index before, or -1 for a newcomer, who gets `fill`.
    """
    for axis in axes:
        shape = (*array.shape[:axis], 1, *array.shape[axis + 1 :])
        padded = np.concatenate([array, np.full(shape, fill, array.dtype)], axis)
        array = padded.take(previous_rows, axis)
    return array
