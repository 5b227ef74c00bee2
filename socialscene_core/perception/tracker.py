"""Detections from any number of sources to people with lasting ids, velocities and facings."""

from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from socialscene_core import kalman
from socialscene_core.geometry import heading, length
from socialscene_core.kalman import POSITION, PP, VELOCITY
from socialscene_core.perception import facing
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting
from socialscene_core.timeline import Timeline

# A track is a row: its Kalman state, its facing, and then these.
_MOTION = slice(0, kalman.STATE_SIZE)
_FACING = slice(kalman.STATE_SIZE, kalman.STATE_SIZE + 3)
_UNSEEN, _BELIEF, _CONFIRMED, _COLUMNS = range(_FACING.stop, _FACING.stop + 4)


@dataclass(frozen=True)
class TrackerSettings(Settings):
    max_unseen: float = setting(
        1.5, "How long someone whom no sensor sees is still reported", unit="s", bounds=(0, 60)
    )


class Tracker:
    """Kalman tracks with gated assignment."""

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        self._timeline, self._numbers = Timeline(), count(1)
        self.reset()

    def reset(self) -> None:
        self._timeline.reset()
        self._forget()

    def update(self, detections: People, source: str = "") -> People:
        """Everyone, at the newest stamp so far. `detections` are in the fixed frame."""
        from scipy.optimize import linear_sum_assignment

        elapsed = self._timeline.advance(detections.t, detections.frame_id)
        if elapsed is None:
            self._forget()
        now = self._timeline.t or 0.0
        self._sources.add(source)
        named = len(self._sources) == 1 and any(detections.ids)
        found = detections.usable()[0]
        tracks = self._tracks
        tracks[:, _MOTION] = kalman.predict(tracks[:, _MOTION], elapsed or 0.0, 2.0)
        tracks[:, _UNSEEN] += elapsed or 0.0
        facing.age(tracks[:, _FACING], elapsed or 0.0)
        late = now - detections.t
        if named:
            row_of = {name: row for row, name in enumerate(self._ids)}
            cols = np.array([i for i, name in enumerate(found.ids) if name in row_of], np.intp)
            rows = np.array([row_of[found.ids[i]] for i in cols], np.intp)
        else:
            then = tracks[:, POSITION] - late * tracks[:, VELOCITY]
            cost = np.minimum(length(then[:, None] - found.xy), 0.8)
            rows, cols = linear_sum_assignment(cost)
            near = cost[rows, cols] < 0.8
            rows, cols = rows[near], cols[near]
        xy = found.xy[cols] + late * tracks[rows, VELOCITY]
        tracks[rows, _MOTION] = kalman.correct(tracks[rows, _MOTION], xy, 0.01)
        tracks[rows, _UNSEEN], tracks[rows, _CONFIRMED] = 0, 1
        new = np.setdiff1d(np.arange(len(found)), cols)
        born = np.zeros((len(new), _COLUMNS))
        born[:, _MOTION], born[:, _FACING] = kalman.start(found.xy[new], 0.01, 1.0), facing.UNKNOWN
        born[:, _CONFIRMED] = named
        rows, cols = np.r_[rows, len(tracks) + np.arange(len(new))], np.r_[cols, new]
        tracks = np.vstack([tracks, born])
        self._ids += [found.ids[i] if named else str(next(self._numbers)) for i in new]
        rows, cols = rows[found.facing_known[cols]], cols[found.facing_known[cols]]
        tracks[rows, _FACING] = facing.observe(
            tracks[rows, _FACING], found.yaw[cols], found.yaw_stddev[cols]
        )
        walk = length(tracks[:, VELOCITY]) > 0.5
        tracks[walk, _FACING] = facing.observe(
            tracks[walk, _FACING], heading(tracks[walk, VELOCITY]), np.full(walk.sum(), 0.3)
        )
        keep = tracks[:, _UNSEEN] <= (0 if named else self.settings.max_unseen)
        self._tracks, self._ids = tracks[keep], list(compress(self._ids, keep))
        shown = self._tracks[:, _CONFIRMED] > 0
        tracks = self._tracks[shown]
        stddev = facing.stddev(tracks[:, _FACING])
        return People.of(
            now,
            compress(self._ids, shown),
            tracks[:, POSITION],
            tracks[:, _FACING.start],
            frame_id=detections.frame_id,
            yaw_stddev=np.where(stddev < 1.5, stddev, np.inf),
            velocity=tracks[:, VELOCITY],
            position_stddev=np.sqrt(tracks[:, PP]),
            unseen_for=tracks[:, _UNSEEN],
        )

    def _forget(self) -> None:
        self._tracks = np.zeros((0, _COLUMNS))
        self._ids: list[str] = []
        self._sources: set[str] = set()
