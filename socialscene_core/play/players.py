"""Follows the players through noise, dropouts and changes of id, from their positions alone."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core import kalman
from socialscene_core.common.geometry import Bools, Floats, Ints, length

AGILITY = 35.0  # m²/s³: players dodge within a few tenths of a second.
PATIENCE = 5.0  # Seconds for which a hidden player keeps their role.
MOST_HIDDEN = 30

_SPEED_VARIANCE = 9.0  # (m/s)², of someone seen once.
_COASTING = 0.7  # Seconds in which a hidden player is taken to slow down.
_RENAMING_TIME = 2.0  # A new id may be that of a player lost at most this many seconds ago,
_RENAMING_REACH = 1.0  # and this many metres from where they were expected,
_RENAMING_DRIFT = 2.0  # plus this many for each second since.
_TOP_SPEED = 12.0  # m/s. A faster step means that the id has passed to somebody else.

_LEAST_NOISE, _USUAL_NOISE, _MOST_NOISE = 0.02, 0.05, 0.3
_KINKS_KEPT = 400

# A player's row is a Kalman state, and then these.
_FIX = slice(kalman.STATE_SIZE, kalman.STATE_SIZE + 2)
_STRIDE = slice(_FIX.stop, _FIX.stop + 2)
_STRIDE_TIME, _UNSEEN = _STRIDE.stop, _STRIDE.stop + 1


@dataclass(frozen=True)
class PlayerStates:
    """The players at one moment, with those who were hidden lately. An array row is a player.

    `seen` has the row of each position that was given. `came_from` has each player's row in the
    last field, -1 for a newcomer, and is None when no row has changed. `velocity` is filtered and
    has the variance `blur`; `stride` is the bare difference of the last two positions, in m/s.
    """

    t: float
    dt: float
    ids: tuple[str, ...]
    seen: Ints
    came_from: Ints | None
    xy: Floats
    last_xy: Floats
    velocity: Floats
    blur: Floats
    stride: Floats
    unseen_for: Floats
    noise: float

    def __len__(self) -> int:
        return len(self.ids)

    def share_of(self, span: float) -> float:
        """The weight of this frame in a running average over `span` seconds."""
        return -math.expm1(-self.dt / span)

    def carried(self, array: NDArray[Any], fill: Any, axes: tuple[int, ...] = (0,)) -> NDArray[Any]:
        """An array over the last field's players, laid out for this one's."""
        if self.came_from is None:
            return array
        for axis in axes:
            blank = np.full((*array.shape[:axis], 1, *array.shape[axis + 1 :]), fill, array.dtype)
            array = np.concatenate([array, blank], axis).take(self.came_from, axis)
        return array


class PlayerTracker:
    """Unlike a `Roster`, it moves hidden players on, and knows them again under another id."""

    def __init__(self) -> None:
        self._ids: tuple[str, ...] = ()
        self._rows = np.zeros((0, _UNSEEN + 1))
        self._kinks = np.zeros(0)
        self._noise = _USUAL_NOISE

    def update(self, t: float, dt: float, ids: tuple[str, ...], xy: Floats) -> PlayerStates:
        last_xy = self._rows[:, kalman.POSITION]
        self._rows = kalman.predict(self._rows, dt, AGILITY)
        self._rows[:, _UNSEEN] += dt
        seen, came_from = self._recognise(ids, xy, dt), None
        if len(seen) < len(self._ids) or (seen < 0).any() or set(ids) != set(self._ids):
            seen, came_from = self._recast(seen, ids, xy)
        self._measure(seen, xy)
        rows = self._rows
        rows[:, kalman.VELOCITY] *= np.exp((rows[:, _UNSEEN:] > 0) * (-dt / _COASTING))
        now = rows[:, kalman.POSITION]
        if came_from is not None:
            known, before = came_from >= 0, last_xy
            last_xy = now.copy()
            last_xy[known] = before[came_from[known]]
        return PlayerStates(
            t=t,
            dt=dt,
            ids=self._ids,
            seen=seen,
            came_from=came_from,
            xy=now,
            last_xy=last_xy,
            velocity=rows[:, kalman.VELOCITY],
            blur=rows[:, kalman.VV],
            stride=rows[:, _STRIDE],
            unseen_for=rows[:, _UNSEEN],
            noise=self._noise,
        )

    def _recognise(self, ids: tuple[str, ...], xy: Floats, dt: float) -> Ints:
        """The row of each position, or -1: by its id if that is plausible, or else by place."""
        row_of = {name: row for row, name in enumerate(self._ids)}
        seen = np.array([row_of.get(name, -1) for name in ids], np.intp)
        if not self._ids or not dt:  # A late frame's positions are stale, and prove nothing.
            return seen
        rows = self._rows[seen]
        furthest = _RENAMING_REACH + _TOP_SPEED * rows[:, _UNSEEN]
        seen[length(xy - rows[:, _FIX]) > furthest] = -1
        strangers = np.flatnonzero(seen < 0)
        if len(strangers):
            lost = np.flatnonzero(self._missing(seen) & (self._rows[:, _UNSEEN] <= _RENAMING_TIME))
            gaps = length(xy[strangers, None] - self._rows[lost, kalman.POSITION])
            gaps[gaps > _RENAMING_REACH + _RENAMING_DRIFT * self._rows[lost, _UNSEEN]] = np.inf
            while np.isfinite(gaps).any():
                i, j = divmod(int(gaps.argmin()), len(lost))
                seen[strangers[i]] = lost[j]
                gaps[i], gaps[:, j] = np.inf, np.inf
        # An id that leapt to where nobody was lost still names the same player.
        for i in np.flatnonzero(seen < 0).tolist():
            if ids[i] in row_of and row_of[ids[i]] not in seen:
                seen[i] = row_of[ids[i]]
                self._rows[seen[i]] = self._started(xy[i : i + 1])
        return seen

    def _missing(self, seen: Ints) -> Bools:
        missing = np.ones(len(self._ids), bool)
        missing[seen[seen >= 0]] = False
        return missing

    def _recast(self, seen: Ints, ids: tuple[str, ...], xy: Floats) -> tuple[Ints, Ints]:
        """Drop the long gone and add the newcomers. Returns the field's `seen` and `came_from`."""
        unseen, kept = self._rows[:, _UNSEEN], ~self._missing(seen)
        given = set(ids)
        hidden = [
            r for r in np.flatnonzero(~kept & (unseen <= PATIENCE)) if self._ids[r] not in given
        ]
        kept[sorted(hidden, key=unseen.__getitem__)[:MOST_HIDDEN]] = True
        new = np.flatnonzero(seen < 0)
        new = new[np.lexsort(xy[new].T)]  # By place, so that the order of people means nothing.
        came_from = np.concatenate([np.flatnonzero(kept), np.full(len(new), -1)])
        seen[seen >= 0] = np.cumsum(kept)[seen[seen >= 0]] - 1
        seen[new] = kept.sum() + np.arange(len(new))
        names = dict(zip(seen.tolist(), ids, strict=True))
        self._ids = tuple(names.get(row) or self._ids[old] for row, old in enumerate(came_from))
        self._rows = np.concatenate([self._rows[kept], self._started(xy[new])])
        return seen, came_from

    def _started(self, xy: Floats) -> Floats:
        states = kalman.start(xy, self._noise**2, _SPEED_VARIANCE)
        return np.column_stack([states, xy, np.zeros((len(xy), 4))])

    def _measure(self, seen: Ints, xy: Floats) -> None:
        later = self._rows[seen, _UNSEEN] > 0
        seen, xy = seen[later], xy[later]
        rows = self._rows[seen]
        elapsed = rows[:, _UNSEEN]
        stride = (xy - rows[:, _FIX]) / elapsed[:, None]
        before = rows[:, _STRIDE_TIME]
        kinks = length(stride - rows[:, _STRIDE]) * elapsed * before / (elapsed + before)
        self._gauge_noise(kinks[before > 0])
        rows = kalman.correct(rows, xy, self._noise**2)
        rows[:, _FIX], rows[:, _STRIDE] = xy, stride
        rows[:, _STRIDE_TIME], rows[:, _UNSEEN] = elapsed, 0.0
        self._rows[seen] = rows

    def _gauge_noise(self, kinks: Floats) -> None:
        """A kink is how far a position lies off the line between the ones before and after it.

        Noise makes them all the time and dodging only now and then, so the lower quartile shows
        the noise alone. For white noise it is within a tenth of the standard deviation.
        """
        if len(kinks):
            self._kinks = np.concatenate([self._kinks[-_KINKS_KEPT:], kinks])
            rank = len(self._kinks) // 4
            quartile = float(np.partition(self._kinks, rank)[rank])
            self._noise = min(max(quartile, _LEAST_NOISE), _MOST_NOISE)
