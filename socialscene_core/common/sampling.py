"""An evenly spaced sample of a stream whose length is not known."""

from typing import Generic, TypeVar

Item = TypeVar("Item")


class EvenSample(Generic[Item]):
    """`items` holds every nth item so far: at most `max_count`, and half of that if it can."""

    def __init__(self, max_count: int) -> None:
        self.items: list[Item] = []
        self._max_count = max_count
        self._stride = 1
        self._seen = 0

    def add(self, item: Item) -> None:
        if self._seen % self._stride == 0:
            self.items.append(item)
        self._seen += 1
        if len(self.items) > self._max_count:
            self.items = self.items[::2]
            self._stride *= 2
