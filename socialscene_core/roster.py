"""Keeps a stage's arrays lined up with people who come, go and are briefly hidden."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Ints


class Roster:
    """Gives each id a slot that lasts until the id has been absent for `patience` seconds.

    Slots are reused, so memory follows the size of the crowd and not the length of the day.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self.reset()

    def reset(self) -> None:
        self.slot_of: dict[str, int] = {}
        self._free: list[int] = []
        self._last_seen = np.zeros(0)
        self._ids: tuple[str, ...] = ()
        self._slots: Ints = np.zeros(0, np.intp)

    @property
    def capacity(self) -> int:
        """Every slot is below this. It only grows."""
        return len(self._last_seen)

    def update(self, ids: tuple[str, ...], t: float) -> tuple[Ints, NDArray[np.float64]]:
        """Each id's slot, and the seconds since it was last seen: inf for a newcomer.

        The caller must start a newcomer's slot afresh, since someone else may have held it.
        """
        if ids != self._ids:
            self._release(t)
            self._ids, self._slots = ids, np.array([self._slot(i) for i in ids], np.intp)
        last_seen = self._last_seen[self._slots]
        self._last_seen[self._slots] = np.maximum(last_seen, t)
        return self._slots, np.maximum(t - last_seen, 0.0)

    def fitted(self, array: NDArray[Any], fill: float = 0) -> NDArray[Any]:
        """`array`, lengthened if need be so that it has a row for every slot."""
        missing = self.capacity - len(array)
        if missing <= 0:
            return array
        return np.concatenate([array, np.full((missing, *array.shape[1:]), fill, array.dtype)])

    def _release(self, t: float) -> None:
        overdue = t - self._last_seen > self._patience
        overdue[self._slots] = False
        for name in [name for name, slot in self.slot_of.items() if overdue[slot]]:
            self._free.append(self.slot_of.pop(name))

    def _slot(self, name: str) -> int:
        if name not in self.slot_of:
            if not self._free:
                old, new = self.capacity, max(16, 2 * self.capacity)
                self._free = list(range(new - 1, old - 1, -1))
                self._last_seen = np.resize(self._last_seen, new)
            self.slot_of[name] = self._free.pop()
            self._last_seen[self.slot_of[name]] = -np.inf
        return self.slot_of[name]
