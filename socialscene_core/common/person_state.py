"""A stage's state for each person, kept in step with ids that come, go and are briefly hidden."""

import math
from collections.abc import Callable, Hashable
from itertools import compress
from typing import Generic

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.common.named_arrays import Table, concatenate, rows_of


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
        self._hidden_rows: Table = self._new_rows(0)
        self._hidden_ids: tuple[Hashable, ...] = ()
        self._hidden_last_seen = np.zeros(0)

    def begin_frame(self, ids: tuple[Hashable, ...], t: float) -> Floats:
        """Arrange `rows` for these ids. Returns the seconds since each was seen: inf if new."""
        if ids != self._ids:
            self._rearrange(ids, t)
        unseen_for = np.maximum(t - self._last_seen, 0.0)
        self._last_seen = np.maximum(self._last_seen, t)
        return unseen_for

    def _rearrange(self, ids: tuple[Hashable, ...], t: float) -> None:
        recent = t - self._hidden_last_seen <= self._max_age
        if not recent.all():
            self._hidden_rows = self._hidden_rows[recent]
            self._hidden_ids = tuple(compress(self._hidden_ids, recent.tolist()))
            self._hidden_last_seen = self._hidden_last_seen[recent]
        known_ids = (*self._ids, *self._hidden_ids)
        # One more row at the end, at index -1, is the state of every newcomer.
        rows = concatenate(self.rows, self._hidden_rows, self._new_rows(1))
        last_seen = np.concatenate([self._last_seen, self._hidden_last_seen, [-np.inf]])

        present = rows_of(ids, known_ids)
        self.rows = rows[present]
        self._ids = ids
        self._last_seen = last_seen[present]

        hidden = np.ones(len(last_seen), bool)
        hidden[present] = False
        hidden[-1] = False
        self._hidden_rows = rows[hidden.nonzero()[0]]
        self._hidden_ids = tuple(compress(known_ids, hidden.tolist()))
        self._hidden_last_seen = last_seen[hidden]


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
        self._hidden_last_seen -= dt
