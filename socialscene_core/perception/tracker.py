"""Detections from any number of sources to people with lasting ids, velocities and facings."""

from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from socialscene_core import kalman
from socialscene_core.geometry import Bools, Floats, Ints, heading, length
from socialscene_core.kalman import POSITION, PP, VELOCITY
from socialscene_core.perception import facing
from socialscene_core.scene import MAX_PEOPLE, People
from socialscene_core.settings import Settings, setting
from socialscene_core.timeline import MAX_LATENESS, Timeline

# A track is a row: a Kalman state, a belief about facing, a smoothed velocity, and then single
# numbers. Three are clocks: the seconds since it was seen, since a source stated its facing, and
# since it last walked. Evidence is the log-odds that it is a person.
_MOTION = slice(0, kalman.STATE_SIZE)
_FACING = slice(_MOTION.stop, _MOTION.stop + len(facing.UNKNOWN))
_COURSE = slice(_FACING.stop, _FACING.stop + 2)
_UNSEEN, _UNTOLD, _STOOD, _EVIDENCE, _CONFIRMED, _COLUMNS = range(_COURSE.stop, _COURSE.stop + 6)
_CLOCKS = slice(_UNSEEN, _STOOD + 1)

_AGILITY = 1.5  # m²/s³
_SPEED_VARIANCE = 2.0  # of someone seen once
_UNSTATED_STDDEV, _UNSTATED_CONFIDENCE = 0.08, 0.9
_SLIP = 0.17  # m by which detections of one person differ, as from one leg to the other
_WIDEST_SEARCH = 0.25  # m², the most variance that a gate allows for, at a high frame rate
_GATE, _GATE_IF_CONFIRMED = 1.5, 1.5
_SAME_SPOT = 0.25

_SIGHTING = 0.1  # s: sightings closer together than this share one sighting's evidence
_CONFIRMING, _MOST_EVIDENCE, _LEAST_EVIDENCE = 5.0, 20.0, -2.0
_LOYALTY = 0.15  # the weight of evidence against a confirmed track
_UNCONFIRMED_PATIENCE, _MEMORY = 0.6, 1.5  # s; memory is how long an id outlasts its report

_STANDING, _WALKING = 0.3, 0.4  # m/s
_COURSE_TIME = 0.4  # s
_COURSE_ERROR = 0.2  # m/s
_TOLD_FOR = 1.0  # s for which a stated facing outranks the direction of walking
_VAGUEST_FACING = 1.4  # rad; anything vaguer is reported as unknown


@dataclass(frozen=True)
class TrackerSettings(Settings):
    min_confidence: float = setting(
        0.3,
        "Detections that stay above this confidence become a person; lower finds more, and more "
        "false ones",
        bounds=(0.05, 0.85),
    )
    max_unseen: float = setting(
        1.2, "How long a walker whom no sensor sees is still reported", unit="s", bounds=(0, 60)
    )
    max_unseen_standing: float = setting(
        10.0,
        "The same for someone who stood still, but never for longer than they had stood",
        unit="s",
        bounds=(0, 600),
    )


class Tracker:
    """Kalman tracks with gated assignment.

    A track is never marked down for being missed, only aged, so a source with a narrow view
    takes nothing from the others. While there is one source and it has ids, its people are
    reported as it gives them, with velocities and facings added.
    """

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        self._timeline, self._numbers = Timeline(), count(1)
        self.reset()

    def reset(self) -> None:
        """Forget everyone. The ids that were given out are not used again."""
        self._timeline.reset()
        self._forget()

    def update(self, detections: People, source: str = "") -> People:
        """Everyone, at the newest stamp so far. `detections` are in the fixed frame."""
        if self._out_of_step(detections.t, source):
            return self._report(detections.frame_id)
        elapsed = self._timeline.advance(detections.t, detections.frame_id)
        if elapsed is None:
            self._forget()
        elif elapsed:
            self._age(elapsed)
        self._heard[source] = detections.t
        has_ids = any(detections.ids) if len(detections) else self._named
        self._named = has_ids and len(self._heard) == 1
        found = detections.usable()[0]
        if self._named:
            return self._follow(found)
        self._fuse(found, elapsed or 0.0)
        return self._report(found.frame_id)

    @property
    def _now(self) -> float:
        return self._timeline.t or 0.0

    def _forget(self) -> None:
        self._tracks = np.zeros((0, _COLUMNS))
        self._ids: list[str] = []
        self._named = False
        self._heard: dict[str, float] = {}
        self._behind_since: dict[str, float] = {}

    def _out_of_step(self, t: float, source: str) -> bool:
        """Whether a source runs too far behind the others to be used.

        That is no jump in time, unless its own stamps go back or the others have stopped.
        """
        steady = self._heard.get(source, t) - t <= MAX_LATENESS
        if not (self._heard and steady and self._now - t > MAX_LATENESS):
            return False
        return abs(t - self._behind_since.setdefault(source, t)) <= MAX_LATENESS

    def _age(self, elapsed: float) -> None:
        self._behind_since.clear()
        tracks = self._tracks
        hidden_standing = tracks[:, _STOOD] > np.maximum(2 * tracks[:, _UNSEEN], 0.5)
        resting = (tracks[:, _UNSEEN] > _SIGHTING) & (tracks[:, _STOOD] > tracks[:, _UNSEEN] + 0.5)
        tracks[resting, VELOCITY] = 0.0
        tracks[:, _MOTION] = kalman.predict(
            tracks[:, _MOTION], elapsed, _AGILITY * (1 - 0.999 * resting)
        )
        tracks[:, _CLOCKS] += elapsed
        facing.age(tracks[:, _FACING], elapsed)

    def _follow(self, found: People) -> People:
        """Take the word of the one source for who is who, and where."""
        row_of = {name: row for row, name in enumerate(self._ids)}
        rows = np.array([row_of.get(name, -1) for name in found.ids], np.intp)
        new = rows < 0
        rows[new] = self._start(found.xy[new], list(compress(found.ids, new)))
        self._observe(rows, found, np.arange(len(found)), _confidence(found))
        self._tracks[rows, _EVIDENCE] = _MOST_EVIDENCE
        self._tracks[rows, _CONFIRMED] = True
        tracks = self._tracks[rows]
        self._keep(self._tracks[:, _UNSEEN] <= self._patience() + _MEMORY)
        yaw, yaw_stddev = _facings(tracks)
        return People.of(
            self._now,
            found.ids,
            found.xy,
            np.where(found.yaw_stddev < _VAGUEST_FACING, found.yaw, yaw),
            frame_id=found.frame_id,
            yaw_stddev=np.where(found.yaw_stddev < _VAGUEST_FACING, found.yaw_stddev, yaw_stddev),
            velocity=tracks[:, VELOCITY],
            position_stddev=found.position_stddev,
            confidence=found.confidence,
            unseen_for=found.unseen_for,
        )

    def _fuse(self, found: People, elapsed: float) -> None:
        """Match detections to tracks by position, and start and end tracks."""
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        tracks, confidence = self._tracks, _confidence(found)
        then = tracks[:, POSITION] - (self._now - found.t) * tracks[:, VELOCITY]
        squared = cdist(then, found.xy, "sqeuclidean")
        spread = np.minimum(tracks[:, PP] + _SLIP**2, _WIDEST_SEARCH + 2 * elapsed**2)[:, None]
        cost = squared / (2 * spread)
        cost += np.log(spread) - (_GATE + _GATE_IF_CONFIRMED * tracks[:, _CONFIRMED, None])
        cost -= np.log(confidence)
        rows, columns = linear_sum_assignment(np.minimum(cost, 0.0, out=cost))
        gated = cost[rows, columns] < 0
        rows, columns = rows[gated], columns[gated]

        doubled = squared.min(axis=1, initial=np.inf) < _SAME_SPOT**2
        new = confidence > self.settings.min_confidence
        new[columns] = False
        if new.any():
            new &= squared[rows].min(axis=0, initial=np.inf) > (3 * found.position_stddev) ** 2
            fresh = new.nonzero()[0]
            rows = np.concatenate([rows, self._start(found.xy[fresh], self._new_ids(len(fresh)))])
            columns = np.concatenate([columns, fresh])
        if len(rows):
            self._observe(rows, found, columns, confidence[columns])

        tracks = self._tracks
        confirmed = tracks[:, _CONFIRMED] > 0
        limit = np.where(confirmed, self._patience() + _MEMORY, _UNCONFIRMED_PATIENCE)
        limit[: len(doubled)][doubled] = 3 * _SIGHTING
        self._keep((tracks[:, _UNSEEN] <= limit) & (tracks[:, _EVIDENCE] > _LEAST_EVIDENCE))

    def _new_ids(self, wanted: int) -> list[str]:
        used = set(self._ids)
        free = (name for name in map(str, self._numbers) if name not in used)
        return [next(free) for _ in range(wanted)]

    def _start(self, xy: Floats, ids: list[str]) -> Ints:
        """The rows of new tracks, which know nothing until they are observed."""
        born = np.zeros((len(xy), _COLUMNS))
        born[:, _MOTION] = kalman.start(xy, 1.0, _SPEED_VARIANCE)
        born[:, _FACING], born[:, _UNSEEN], born[:, _UNTOLD] = facing.UNKNOWN, _SIGHTING, _TOLD_FOR
        self._tracks = np.concatenate([self._tracks, born])
        self._ids += ids
        return np.arange(len(self._ids) - len(ids), len(self._ids))

    def _observe(self, rows: Ints, found: People, columns: Ints, confidence: Floats) -> None:
        """Tell the tracks in `rows` of the detections in `columns`, which may be late."""
        tracks, late = self._tracks[rows], self._now - found.t
        stddev = found.position_stddev[columns]
        variance = np.where(stddev > 0, stddev, _UNSTATED_STDDEV) ** 2 + late**2
        xy = found.xy[columns] + late * tracks[:, VELOCITY]
        tracks[:, _MOTION] = kalman.correct(tracks[:, _MOTION], xy, variance)
        since = np.maximum(tracks[:, _UNSEEN], 0.0)
        tracks[:, _UNSEEN] = 0.0

        least = self.settings.min_confidence
        evidence = np.log(confidence / (1 - confidence) * ((1 - least) / least))
        evidence *= np.minimum(since / _SIGHTING, 1.0)
        evidence = np.maximum(
            evidence, evidence * (1 - (1 - _LOYALTY) * tracks[:, _CONFIRMED]) - 1e9 * (evidence > 0)
        )
        tracks[:, _EVIDENCE] = np.minimum(tracks[:, _EVIDENCE] + evidence, _MOST_EVIDENCE)
        tracks[tracks[:, _EVIDENCE] >= _CONFIRMING, _CONFIRMED] = True

        share = since / (since + _COURSE_TIME)
        tracks[:, _COURSE] += share[:, None] * (tracks[:, VELOCITY] - tracks[:, _COURSE])
        _face(tracks, found.yaw[columns], found.yaw_stddev[columns])
        self._tracks[rows] = tracks

    def _patience(self) -> Floats:
        """How long each track is reported unseen: less, where the evidence is thin."""
        tracks, settings = self._tracks, self.settings
        stood = np.minimum(tracks[:, _STOOD] - tracks[:, _UNSEEN], settings.max_unseen_standing)
        return np.maximum(stood, settings.max_unseen) * tracks[:, _EVIDENCE] / _MOST_EVIDENCE

    def _keep(self, kept: Bools) -> None:
        """End the other tracks, and beyond the limit on people, those unseen for longest."""
        if len(kept) > MAX_PEOPLE:
            kept[self._tracks[:, _UNSEEN].argsort()[MAX_PEOPLE:]] = False
        if not kept.all():
            self._tracks, self._ids = self._tracks[kept], list(compress(self._ids, kept))

    def _report(self, frame_id: str) -> People:
        shown = (self._tracks[:, _CONFIRMED] > 0) & (self._tracks[:, _UNSEEN] <= self._patience())
        tracks = self._tracks[shown]
        yaw, yaw_stddev = _facings(tracks)
        return People.of(
            self._now,
            compress(self._ids, shown),
            tracks[:, POSITION],
            yaw,
            frame_id=frame_id,
            yaw_stddev=yaw_stddev,
            velocity=tracks[:, VELOCITY],
            position_stddev=np.sqrt(tracks[:, PP]),
            confidence=1 / (1 + np.exp(-tracks[:, _EVIDENCE])),
            unseen_for=tracks[:, _UNSEEN],
        )


def _confidence(found: People) -> Floats:
    return np.where(found.confidence > 0, np.minimum(found.confidence, 0.999), _UNSTATED_CONFIDENCE)


def _face(tracks: Floats, yaw: Floats, stddev: Floats) -> None:
    """Update facings in place: from a detection, or else from the direction of walking."""
    speed = length(tracks[:, _COURSE])
    moving = speed > _STANDING
    tracks[moving, _STOOD] = 0.0
    told = stddev < _VAGUEST_FACING
    tracks[told, _UNTOLD] = 0.0
    untold = tracks[:, _UNTOLD] >= _TOLD_FOR
    walking = untold & (speed > _WALKING)
    rows = (told | walking | (untold & ~moving & (stddev < np.inf))).nonzero()[0]
    if len(rows):
        yaw = np.where(walking, heading(tracks[:, VELOCITY] + tracks[:, _COURSE]), yaw)
        stddev = np.where(walking, 0.1 + _COURSE_ERROR / np.maximum(speed, _WALKING), stddev)
        tracks[rows, _FACING] = facing.observe(tracks[rows, _FACING], yaw[rows], stddev[rows])


def _facings(tracks: Floats) -> tuple[Floats, Floats]:
    beliefs = tracks[:, _FACING]
    if len(tracks) > 1:
        beliefs = facing.with_company(beliefs, tracks[:, POSITION])
    stddev = facing.stddev(beliefs)
    return beliefs[:, facing.YAW], np.where(stddev < _VAGUEST_FACING, stddev, np.inf)
