"""Detections from any number of sources to people with lasting ids, velocities and facings."""

from dataclasses import dataclass, replace
from itertools import compress, count, islice

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.common.timeline import Timeline
from socialscene_core.kalman import POSITION, PP, VELOCITY
from socialscene_core.perception.tracking import orientation_filter, track_state
from socialscene_core.perception.tracking.track_state import CONFIRMED, EVIDENCE, FACING, UNSEEN
from socialscene_core.scene import MAX_PEOPLE, People
from socialscene_core.settings import Settings, setting

_UNSTATED_STDDEV, _LEAST_STDDEV = 0.07, 0.01
_UNSTATED_CONFIDENCE, _MOST_CONFIDENCE = 0.98, 0.999

_SLIP = 0.15  # m by which detections of one person differ, as from one leg to the other
_WIDEST_SPREAD = 0.25  # m², however long someone was hidden
_SETTING_OFF = 1.5  # m/s, by which anyone may have surprised us since the last frame
_GATE, _SENIORITY = 2.0, 2.0  # the cost that a match may have, and more for a confirmed track

_SAME_SPOT, _DOUBLE_LASTS = 0.18, 0.3  # a track this near to another's detection ends this soon
_UNCONFIRMED_LASTS = 0.6  # s unseen
_MEMORY = 1.5  # s for which someone who is no longer reported can still get their id back


@dataclass(frozen=True)
class TrackerSettings(Settings):
    min_confidence: float = setting(
        0.3,
        "Detections that stay above this confidence become a person. Lower finds more people who "
        "stand still, and more furniture",
        bounds=(0.05, 0.85),
    )
    max_unseen: float = setting(
        1.2, "How long a walker whom no sensor sees is still reported", unit="s", bounds=(0, 60)
    )
    max_unseen_standing: float = setting(
        10.0,
        "How long someone who stood still is, though never for longer than they had stood",
        unit="s",
        bounds=(0, 600),
    )


class Tracker:
    """Kalman tracks with gated assignment.

    A track is never marked down for being missed, only aged, so a source with a narrow view
    takes nothing from the others. While there is one source and it has ids, its people are
    reported as it gives them, with velocities and missing facings added.
    """

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        # SciPy's solver takes a while to load: not on import, and not at the first frame either.
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        self._assign, self._distances = linear_sum_assignment, cdist
        self.settings = settings or TrackerSettings()
        self._timeline, self._numbers = Timeline(), count(1)
        self._named: bool
        self.reset()

    def reset(self) -> None:
        """Forget everyone. The ids that were given out are not used again."""
        self._timeline.reset()
        self._forget()

    def update(self, detections: People, source: str = "") -> People:
        """Everyone, at the newest stamp so far. `detections` are in the fixed frame."""
        elapsed = self._timeline.advance(detections.t, detections.frame_id)
        if elapsed is None:
            self._forget()
        elif elapsed:
            track_state.age(self._tracks, elapsed)
        self._sources.add(source)
        has_ids = any(detections.ids) if len(detections) else self._named
        self._named = has_ids and len(self._sources) == 1
        found = detections.usable()[0]
        return self._follow(found) if self._named else self._fuse(found, elapsed or 0.0)

    @property
    def _now(self) -> float:
        return self._timeline.t or 0.0

    def _forget(self) -> None:
        self._tracks = track_state.start(np.zeros((0, 2)))
        self._ids: list[str] = []
        self._sources: set[str] = set()
        self._named = False

    def _follow(self, found: People) -> People:
        """Take the word of the one source for who is who, and where."""
        row_of = {name: row for row, name in enumerate(self._ids)}
        rows = np.array([row_of.get(name, -1) for name in found.ids], np.intp)
        new = rows < 0
        rows[new] = self._start(found.xy[new], list(compress(found.ids, new)))
        seen = self._tracks[rows]
        track_state.vouch_for(seen)
        self._observe(seen, found, np.arange(len(found)))
        self._tracks[rows] = seen
        self._keep(self._tracks[:, UNSEEN] <= self._patience() + _MEMORY)
        yaw, stddev = orientation_filter.reported(seen[:, FACING], found.xy)
        told = found.yaw_stddev < orientation_filter.VAGUEST
        return replace(
            found,
            t=self._now,
            yaw=np.where(told, found.yaw, yaw),
            yaw_stddev=np.where(told, found.yaw_stddev, stddev),
            velocity=seen[:, VELOCITY],
        )

    def _fuse(self, found: People, elapsed: float) -> People:
        """Match detections to tracks by position, and start and end tracks."""
        confidence = np.minimum(found.confidence, _MOST_CONFIDENCE)
        confidence[confidence == 0] = _UNSTATED_CONFIDENCE
        then = self._tracks[:, POSITION] - (self._now - found.t) * self._tracks[:, VELOCITY]
        squared = self._distances(then, found.xy, "sqeuclidean")
        rows, columns = self._match(squared, confidence, elapsed)
        if len(columns) < len(found):
            # A vague detection beside someone who was just seen is more of that same person.
            new = squared[rows].min(axis=0, initial=np.inf) >= (3 * found.position_stddev) ** 2
            new[columns] = False
            born = self._start(found.xy[new], self._new_ids(int(new.sum())))
            rows, columns = np.append(rows, born), np.append(columns, new.nonzero())
        if len(rows):
            seen = self._tracks[rows]
            track_state.weigh(seen, confidence[columns], self.settings.min_confidence)
            self._observe(seen, found, columns)
            self._tracks[rows] = seen

        patience, unseen = self._patience(), self._tracks[:, UNSEEN]
        confirmed = self._tracks[:, CONFIRMED] > 0
        lasts = np.where(confirmed, patience + _MEMORY, _UNCONFIRMED_LASTS)
        lasts[(squared.min(axis=1, initial=np.inf) < _SAME_SPOT**2).nonzero()] = _DOUBLE_LASTS
        shown = confirmed & (unseen <= patience)
        everyone, ids = self._tracks, self._ids
        shown &= self._keep(unseen <= lasts)
        return _people(self._now, found.frame_id, list(compress(ids, shown)), everyone[shown])

    def _match(self, squared: Floats, confidence: Floats, elapsed: float) -> tuple[Ints, Ints]:
        """The likeliest pairs of a track and a detection, from their squared distances."""
        spread = np.minimum(self._tracks[:, PP, None] + _SLIP**2, _WIDEST_SPREAD)
        spread += (_SETTING_OFF * min(elapsed, 1.0)) ** 2
        cost = squared / (2 * spread)
        cost += np.log(spread) - _GATE - _SENIORITY * self._tracks[:, CONFIRMED, None]
        cost -= np.log(confidence)
        rows, columns = self._assign(np.minimum(cost, 0.0, out=cost))
        within_gate = cost[rows, columns] < 0
        return rows[within_gate], columns[within_gate]

    def _observe(self, seen: Floats, found: People, columns: Ints) -> None:
        """Update the tracks `seen`, in place, by the detections in `columns`, which may be late."""
        late, stddev = self._now - found.t, found.position_stddev[columns]
        variance = np.where(stddev > 0, stddev, _UNSTATED_STDDEV) ** 2 + late**2 + _LEAST_STDDEV**2
        track_state.place(seen, found.xy[columns] + late * seen[:, VELOCITY], variance)
        track_state.turn(seen, found.yaw[columns], found.yaw_stddev[columns])

    def _new_ids(self, wanted: int) -> list[str]:
        used = set(self._ids)
        return list(islice((name for name in map(str, self._numbers) if name not in used), wanted))

    def _start(self, xy: Floats, ids: list[str]) -> Ints:
        """The rows of new tracks."""
        if ids:
            self._tracks = np.concatenate([self._tracks, track_state.start(xy)])
            self._ids += ids
        return np.arange(len(self._ids) - len(ids), len(self._ids))

    def _patience(self) -> Floats:
        settings = self.settings
        return track_state.patience(self._tracks, settings.max_unseen, settings.max_unseen_standing)

    def _keep(self, wanted: Bools) -> Bools:
        """The tracks that stay: the `wanted`, but over the limit only the most recently seen."""
        if len(wanted) > MAX_PEOPLE:
            wanted[self._tracks[:, UNSEEN].argsort()[MAX_PEOPLE:]] = False
        if not wanted.all():
            self._tracks, self._ids = self._tracks[wanted], list(compress(self._ids, wanted))
        return wanted


def _people(t: float, frame_id: str, ids: list[str], shown: Floats) -> People:
    yaw, yaw_stddev = orientation_filter.reported(shown[:, FACING], shown[:, POSITION])
    return People(
        t,
        frame_id,
        tuple(ids),
        shown[:, POSITION],
        yaw,
        yaw_stddev,
        velocity=shown[:, VELOCITY],
        position_stddev=np.sqrt(shown[:, PP]),
        confidence=1 / (1 + np.exp(-shown[:, EVIDENCE])),
        unseen_for=shown[:, UNSEEN],
    )
