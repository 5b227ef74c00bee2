"""A stage's state for each person, kept in step with ids that come, go and are briefly hidden."""

import math
from collections.abc import Callable, Hashable
from typing import Generic

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.named_arrays import Table, concatenate

_MIN_STORE_SIZE = 16


class PersonState(Generic[Table]):
    """`rows` has a row for each id of the current frame, in that order. Change it or replace it.

    `new_rows(count)` gives the initial state of newcomers. The row of someone hidden is put aside
    for `max_age` seconds, so memory follows the size of the crowd and not the length of the day.
    """

    def __init__(self, new_rows: Callable[[int], Table], max_age: float) -> None:
        self._new_rows: Callable[[int], Table] = new_rows
        self._max_age = max_age
        self.reset()

    def reset(self) -> None:
        self.rows: Table = self._new_rows(0)
        self._ids: tuple[Hashable, ...] = ()
        self._last_seen = np.zeros(0)
        self._slots: Ints = np.zeros(0, np.intp)  # Where `rows` go in the store.
        # The store has a slot for each known id. Slot 0 holds the state of every newcomer.
        self._stored_rows: Table = self._new_rows(1)
        self._stored_last_seen = np.full(1, -np.inf)  # -inf in a slot that no id has.
        self._slot_of: dict[Hashable, int] = {}
        self._id_in_slot: dict[int, Hashable] = {}
        self._free_slots: list[int] = []

    def begin_frame(self, ids: tuple[Hashable, ...], t: float) -> Floats:
        """Arrange `rows` for these ids. Returns the seconds since each was seen: inf if new."""
        if ids != self._ids:
            self._stored_rows[self._slots] = self.rows
            self._stored_last_seen[self._slots] = self._last_seen
            self._free_expired_slots(t)
            self._load(ids)
        unseen_for = np.maximum(t - self._last_seen, 0.0)
        self._last_seen = np.maximum(self._last_seen, t)
        return unseen_for

    def _free_expired_slots(self, t: float) -> None:
        """The ids of the previous frame never expire, however long ago that was."""
        age = t - self._stored_last_seen
        expired = (age > self._max_age) & (age < np.inf)
        expired[self._slots] = False
        self._stored_last_seen[expired] = -np.inf
        for slot in expired.nonzero()[0].tolist():
            del self._slot_of[self._id_in_slot.pop(slot)]
            self._free_slots.append(slot)

    def _load(self, ids: tuple[Hashable, ...]) -> None:
        slots = np.array([self._slot_of.get(name, 0) for name in ids], np.intp)
        self.rows = self._stored_rows[slots]
        self._last_seen = self._stored_last_seen[slots]
        for row in (slots == 0).nonzero()[0].tolist():
            if not self._free_slots:
                self._double_store()
            slot = self._free_slots.pop()
            self._slot_of[ids[row]] = slot
            self._id_in_slot[slot] = ids[row]
            slots[row] = slot
        self._ids = ids
        self._slots = slots

    def _double_store(self) -> None:
        size = len(self._stored_last_seen)
        added = max(size, _MIN_STORE_SIZE)
        self._stored_rows = concatenate(self._stored_rows, self._new_rows(added))
        self._stored_last_seen = np.append(self._stored_last_seen, np.full(added, -np.inf))
        self._free_slots = list(range(size, size + added))


class IntervalState(PersonState[Table]):
    """A `PersonState` for any keys, such as pairs of people, that is timed by frame intervals.

    A key gets its row back if it had been absent for under `max_age` seconds in the previous
    frame. So rows last one frame longer than in `PersonState`, which matters at low frame rates.
    """

    def __init__(self, new_rows: Callable[[int], Table], max_age: float) -> None:
        super().__init__(new_rows, math.nextafter(max_age, 0))  # Under `max_age`, and not equal.

    def advance(self, keys: tuple[Hashable, ...], dt: float) -> None:
        """Arrange `rows` for the keys of a frame that comes `dt` seconds after the previous one."""
        # Times are kept relative to the newest frame, which is at t = 0.
        self.begin_frame(keys, 0.0)
        self._stored_last_seen -= dt
