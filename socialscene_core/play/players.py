"""Tracks the players through noise, dropouts and changes of id, from their positions alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common import kalman
from socialscene_core.common.geometry import Bools, Floats, Ints, length
from socialscene_core.common.named_arrays import NamedArrays, concatenate, remap, rows_of
from socialscene_core.common.reidentification import reidentify


@dataclass(frozen=True)
class _Parameters:
    process_noise: float = 35.0  # m²/s³. High, because players dodge within tenths of a second.
    initial_velocity_variance: float = 9.0  # m²/s², of a player who was measured once.
    coasting_time: float = 0.7  # s. The time constant with which a hidden player slows down.
    max_age: float = 5.0  # s. A player who is hidden for longer is deleted, and loses their role.
    max_hidden: int = 30  # players. Above this, those who are hidden for longest are deleted.

    gate: float = 1.0  # m. A position this near to a player always matches them.
    max_speed: float = 12.0  # m/s. After a faster step, the id may belong to somebody else.
    reidentification_time: float = 2.0  # s. A new id may be a player who was lost this recently.
    reidentification_speed: float = 2.0  # m/s at which the gate of a lost player grows.

    initial_position_stddev: float = 0.05  # m. The input's noise, until it has been estimated.
    min_position_stddev: float = 0.02  # m
    max_position_stddev: float = 0.3  # m
    residual_window: int = 400  # residuals of earlier frames from which the noise is estimated.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class PlayerStates:
    """The n players in one frame, including those who are briefly hidden. A row is a player."""

    t: float  # s
    dt: float  # s since the previous frame. It is 0 for a first, repeated or late frame.
    ids: tuple[str, ...]
    measured_rows: Ints  # For each position of the input, its player's row.
    # Each player's row in the previous frame, or -1 if new. None if no row has changed.
    previous_rows: Ints | None
    xy: Floats  # (n, 2), m, filtered
    previous_xy: Floats  # (n, 2), m. `xy` in the previous frame.
    velocity: Floats  # (n, 2), m/s, filtered
    velocity_variance: Floats  # m²/s²
    raw_velocity: Floats  # (n, 2), m/s. The finite difference of the last two measurements.
    unseen_for: Floats  # s
    position_stddev: float  # m. The estimated noise of the input.

    def __len__(self) -> int:
        return len(self.ids)

    def remap(self, array: NDArray[Any], fill: Any, axes: tuple[int, ...] = (0,)) -> NDArray[Any]:
        """An array over the previous frame's players, rearranged for these. New ones get `fill`."""
        if self.previous_rows is None:
            return array
        return remap(array, self.previous_rows, fill, axes)


@dataclass
class _Tracks(NamedArrays):
    """What the tracker stores of each player."""

    state: kalman.KalmanState
    measured_xy: Floats  # (n, 2), m. The last measurement.
    raw_velocity: Floats  # (n, 2), m/s
    raw_velocity_dt: Floats  # s between the last two measurements, or 0 if there was only one.
    unseen_for: Floats  # s


class PlayerTracker:
    """A Kalman filter for each player, whose measurement noise is estimated from the input.

    Unlike `VelocityEstimator`, it predicts hidden players, and recognizes them under a new id.
    """

    def __init__(self) -> None:
        self._position_stddev = _PARAMS.initial_position_stddev
        self._residuals = np.zeros(0)
        self._newest_stamp = -np.inf
        self._ids: tuple[str, ...] = ()
        self._tracks = self._initiate(np.zeros((0, 2)))

    def update(self, t: float, dt: float, ids: tuple[str, ...], xy: Floats) -> PlayerStates:
        """Process the ids and (m, 2) positions of one frame, `dt` seconds after the last."""
        previous_xy = self._tracks.state.position
        self._predict(dt)
        rows = self._associate(ids, xy, is_late=t < self._newest_stamp)
        self._newest_stamp = max(t, self._newest_stamp)
        previous_rows = None
        if len(rows) < len(self._ids) or (rows < 0).any() or self._ids_changed(rows, ids):
            rows, previous_rows = self._delete_and_initiate(rows, ids, xy)
        self._update_measured(rows, xy)
        self._slow_hidden(dt)

        tracks = self._tracks
        if previous_rows is not None:
            is_new = previous_rows < 0
            previous_xy = remap(previous_xy, previous_rows, 0.0)
            previous_xy[is_new] = tracks.state.position[is_new]
        return PlayerStates(
            t=t,
            dt=dt,
            ids=self._ids,
            measured_rows=rows,
            previous_rows=previous_rows,
            xy=tracks.state.position,
            previous_xy=previous_xy,
            velocity=tracks.state.velocity,
            velocity_variance=tracks.state.velocity_variance,
            raw_velocity=tracks.raw_velocity.copy(),
            unseen_for=tracks.unseen_for,
            position_stddev=self._position_stddev,
        )

    def _predict(self, dt: float) -> None:
        tracks = self._tracks
        tracks.state = kalman.predict(tracks.state, dt, _PARAMS.process_noise)
        tracks.unseen_for = tracks.unseen_for + dt

    def _associate(self, ids: tuple[str, ...], xy: Floats, is_late: bool) -> Ints:
        """The track of each position, or -1: by id if the step is possible, or else by distance."""
        rows_by_id = rows_of(ids, self._ids)
        if not self._ids or is_late:  # The positions of a late frame are too old to be gated.
            return rows_by_id
        tracks = self._tracks
        step = length(xy - tracks.measured_xy[rows_by_id])
        max_step = _PARAMS.gate + _PARAMS.max_speed * tracks.unseen_for[rows_by_id]
        rows = np.where(step > max_step, -1, rows_by_id)
        unmatched = np.flatnonzero(rows < 0)
        if len(unmatched):
            rows[unmatched] = self._reidentify(xy[unmatched], self._is_hidden(rows))
        # An id that jumped to where nobody was lost is still the same player. Restart their track.
        for index in unmatched:
            row = rows_by_id[index]
            if rows[index] < 0 and row >= 0 and row not in rows:
                rows[index] = row
                tracks[[row]] = self._initiate(xy[[index]])
        return rows

    def _reidentify(self, xy: Floats, is_hidden: Bools) -> Ints:
        """For each position, the track of a recently lost player near it, or -1."""
        tracks = self._tracks
        lost = np.flatnonzero(is_hidden & (tracks.unseen_for <= _PARAMS.reidentification_time))
        max_distance = _PARAMS.gate + _PARAMS.reidentification_speed * tracks.unseen_for[lost]
        matches = reidentify(xy, tracks.state.position[lost], max_distance)
        return remap(lost, matches, -1)

    def _ids_changed(self, rows: Ints, ids: tuple[str, ...]) -> bool:
        """Whether any of the associated tracks has another id now, as when two ids are swapped."""
        return tuple(self._ids[row] for row in rows.tolist()) != ids

    def _is_hidden(self, rows: Ints) -> Bools:
        """For each track, whether it is absent from the associated `rows`."""
        is_hidden = np.ones(len(self._ids), bool)
        is_hidden[rows[rows >= 0]] = False
        return is_hidden

    def _delete_and_initiate(
        self, rows: Ints, ids: tuple[str, ...], xy: Floats
    ) -> tuple[Ints, Ints]:
        """Delete old tracks, start one for each unmatched position, and take over the given ids.

        Returns the `measured_rows` and the `previous_rows` of `PlayerStates`.
        """
        kept = self._rows_to_keep(rows, ids)
        new = np.flatnonzero(rows < 0)
        new = new[np.lexsort(xy[new].T)]  # By position, so that the input's order has no effect.
        self._tracks = concatenate(self._tracks[kept], self._initiate(xy[new]))

        previous_rows = np.concatenate([kept, np.full(len(new), -1)])
        measured_rows = np.searchsorted(kept, rows)
        measured_rows[new] = len(kept) + np.arange(len(new))
        given_ids = dict(zip(measured_rows.tolist(), ids, strict=True))
        self._ids = tuple(
            given_ids[row] if row in given_ids else self._ids[previous_row]
            for row, previous_row in enumerate(previous_rows.tolist())
        )
        return measured_rows, previous_rows

    def _rows_to_keep(self, rows: Ints, ids: tuple[str, ...]) -> Ints:
        """The tracks, in order, that were measured, or are recent and whose id nobody else has."""
        unseen_for = self._tracks.unseen_for
        is_hidden = self._is_hidden(rows)
        ids_in_use = set(ids)
        recent = np.flatnonzero(is_hidden & (unseen_for <= _PARAMS.max_age))
        hidden = [row for row in recent if self._ids[row] not in ids_in_use]
        hidden.sort(key=lambda row: unseen_for[row])
        keep = ~is_hidden
        keep[hidden[: _PARAMS.max_hidden]] = True
        return np.flatnonzero(keep)

    def _initiate(self, xy: Floats) -> _Tracks:
        return _Tracks(
            state=kalman.initiate(xy, self._position_stddev**2, _PARAMS.initial_velocity_variance),
            measured_xy=xy.copy(),
            raw_velocity=np.zeros((len(xy), 2)),
            raw_velocity_dt=np.zeros(len(xy)),
            unseen_for=np.zeros(len(xy)),
        )

    def _update_measured(self, rows: Ints, xy: Floats) -> None:
        """The Kalman update. It skips new tracks, and those already measured at this time."""
        is_due = self._tracks.unseen_for[rows] > 0
        rows = rows[is_due]
        xy = xy[is_due]
        before = self._tracks[rows]
        raw_velocity = (xy - before.measured_xy) / before.unseen_for[:, None]
        self._estimate_noise(before, raw_velocity)
        self._tracks[rows] = _Tracks(
            state=kalman.update(before.state, xy, self._position_stddev**2),
            measured_xy=xy,
            raw_velocity=raw_velocity,
            raw_velocity_dt=before.unseen_for,
            unseen_for=np.zeros(len(rows)),
        )

    def _estimate_noise(self, before: _Tracks, raw_velocity: Floats) -> None:
        """Estimate the noise as the lower quartile of the recent residuals.

        A residual is the distance from a measurement to the interpolation of the ones before and
        after it. With raw velocities v1 and v2 over dt1 and dt2, it is

            |v2 - v1| dt1 dt2 / (dt1 + dt2)

        Noise affects every residual and a sharp turn only a few, so the lower quartile measures
        the noise alone. For white noise it is within 10 % of the standard deviation.
        """
        dt1 = before.raw_velocity_dt
        dt2 = before.unseen_for
        residuals = length(raw_velocity - before.raw_velocity) * dt2 * dt1 / (dt2 + dt1)
        residuals = residuals[dt1 > 0]
        if not len(residuals):
            return
        self._residuals = np.concatenate([self._residuals[-_PARAMS.residual_window :], residuals])
        rank = len(self._residuals) // 4
        quartile = float(np.partition(self._residuals, rank)[rank])
        quartile = max(quartile, _PARAMS.min_position_stddev)
        self._position_stddev = min(quartile, _PARAMS.max_position_stddev)

    def _slow_hidden(self, dt: float) -> None:
        is_hidden = self._tracks.unseen_for > 0
        if is_hidden.any():
            self._tracks.state.velocity[is_hidden] *= np.exp(-dt / _PARAMS.coasting_time)
