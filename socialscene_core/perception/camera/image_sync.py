"""Matches each colour image with the depth image of the same moment."""

from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")

MAX_OFFSET = 0.06  # seconds: half a frame at 10 Hz, and a little
_SAME_FRAME = 0.015  # under half a frame at 30 Hz
_KEPT, _KEPT_LOSSLESS = 10, 300  # of one stream, while the other is on its way


class ApproximateTimeSync(Generic[T]):
    """Gives the newest pair and forgets those before it, or every pair in order if `lossless`."""

    def __init__(self, lossless: bool = False) -> None:
        self._lossless = lossless
        self.colours: deque[tuple[float, T]] = deque(maxlen=_KEPT_LOSSLESS if lossless else _KEPT)
        self.depths: deque[tuple[float, T]] = deque(maxlen=self.colours.maxlen)

    def take(self) -> tuple[T, T] | None:
        """A colour image and its depth. Each colour image is given once at most."""
        rows = range(len(self.colours) if self.depths else 0)
        for row in rows if self._lossless else reversed(rows):
            t, colour = self.colours[row]
            offset, nearest = min((abs(s - t), -i) for i, (s, _) in enumerate(self.depths))
            nearer_may_come = self.depths[-1][0] < t - _SAME_FRAME
            if offset <= MAX_OFFSET and not nearer_may_come:
                _drop(self.colours, row + 1)
                _drop(self.depths, -nearest)
                return colour, self.depths[0][1]
        return None


def _drop(waiting: deque[tuple[float, T]], count: int) -> None:
    for _ in range(count):
        waiting.popleft()
