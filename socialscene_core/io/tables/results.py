"""The interface of the tables in which a stage's results are reported."""

from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

from socialscene_core.scene import Frame

Result = TypeVar("Result")
Rows = list[Sequence[Any]]


class ResultTable(Generic[Result]):
    """Turns the results for one recording into rows, whose first cell is the sequence."""

    COLUMNS: ClassVar[tuple[str, ...]]
    IN_SECONDS: ClassVar[bool] = False  # Whether it means nothing without the frames' real times.

    def add(self, frame: Frame, result: Result, duration: float) -> Rows:
        """Take the result of a frame that stands for `duration` seconds. Returns complete rows."""
        raise NotImplementedError

    def finish(self) -> Rows:
        """The rows that only the end of the recording completes."""
        return []
