"""Running means for people, or for pairs, who come and go."""

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Ints

PATIENCE = 4.0  # Seconds for which someone hidden is remembered.
_CUSTOM_TIME = 60.0  # Seconds over which the ways of a venue are averaged.
_FRAME_WORTH = 1.0  # A frame is evidence for the time since the last one, up to so many seconds.


class RunningMeans:
    """Named rows of numbers with a column for each key. A new key's column starts at zero."""

    def __init__(self) -> None:
        self._rows: dict[str, slice] = {}
        self._keys: NDArray[np.int64] = np.zeros(0, np.int64)
        # The first row is how long each key has been absent. Present keys come first.
        self._table = np.zeros((1, 0))
        self._present, self._dt = 0, 0.0

    def turn_to(self, keys: NDArray[np.int64], dt: float) -> None:
        """Start a frame, `dt` seconds after the last, in which these keys are present."""
        self._dt = dt
        if len(keys) == self._present == len(self._keys) and (keys == self._keys).all():
            return
        self._table[0] += dt
        table = np.zeros((len(self._table), len(keys)))
        kept = self._table[0] < PATIENCE
        if len(self._keys):
            order = self._keys.argsort()
            columns = order.take(self._keys.searchsorted(keys, sorter=order), mode="clip")
            known = self._keys[columns] == keys
            np.multiply(self._table.take(columns, axis=1), known, out=table)
            table[0], kept[columns[known]] = 0.0, False
        self._table = np.concatenate([table, self._table.compress(kept, axis=1)], axis=1)
        self._keys, self._present = np.concatenate([keys, self._keys[kept]]), len(keys)

    def rows(self, name: str, count: int) -> Floats:
        """A (count, present keys) view to read and to write."""
        if name not in self._rows:
            self._rows[name] = slice(len(self._table), len(self._table) + count)
            self._table = np.vstack([self._table, np.zeros((count, len(self._keys)))])
        return self._table[self._rows[name], : self._present]

    def mean(self, name: str, values: Floats, rates: Floats) -> tuple[Floats, Floats]:
        """Add this frame's values to running means, which forget at `rates` (1/s).

        `rates` is (means, keys) or (means, 1), and `values` broadcasts to (means, keys). Gives
        the means, and the seconds of evidence behind each. Neither depends on the frame rate.
        """
        count, worth = len(rates), min(self._dt, _FRAME_WORTH)
        rows = self.rows(name, 2 * count)
        means, weights = rows[:count], rows[count:]
        weights *= np.exp(rates * -self._dt)
        weights += worth
        means += (values - means) * (worth / weights)
        return means, weights


class SceneStatistics:
    """What is usual at a venue: running means over everyone in it, learned without labels."""

    def __init__(self) -> None:
        self._memory = RunningMeans()

    def turn_to(self, venue_of: Ints, dt: float) -> None:
        """Start a frame. Venues are numbered from 0; outside training there is only one."""
        venues = np.arange(venue_of.max(initial=0) + 1, dtype=np.int64)
        self._memory.turn_to(venues, dt)
        self._venue_of, self._guests = venue_of, (venue_of[:, None] == venues).astype(float)

    def usual(self, name: str, values: list[Floats], rows: Ints) -> Floats:
        """Add values of each person. Gives their means at the venues of the people in `rows`."""
        totals = np.array([np.ones(len(self._guests)), *values]) @ self._guests
        means, _ = self._memory.mean(name, totals, np.full((len(totals), 1), 1 / _CUSTOM_TIME))
        return (means[1:] / (means[0] + 1e-9)).take(self._venue_of[rows], axis=1)
