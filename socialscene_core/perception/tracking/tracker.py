"""Turns detections from any number of sources into people with ids, velocities and yaws."""

from dataclasses import dataclass, replace
from itertools import compress, count, islice

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.common.named_arrays import concatenate, rows_of
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import check_type
from socialscene_core.perception.tracking import orientation_filter, track_state
from socialscene_core.perception.tracking.association import (
    Association,
    associate_by_id,
    associate_by_position,
)
from socialscene_core.perception.tracking.source_history import SourceHistory
from socialscene_core.perception.tracking.track_state import Tracks
from socialscene_core.scene import MAX_PEOPLE, People
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class _Parameters:
    default_position_stddev: float = 0.07  # m, for a detection that states none.
    min_position_stddev: float = 0.01  # m. Added in quadrature to that of every detection.
    velocity_stddev: float = 1.0  # m/s. Its effect during the latency is added too.
    default_confidence: float = 0.98  # For a detection that states none.
    max_confidence: float = 0.999  # Keeps the log-odds finite.
    tentative_max_age: float = 0.6  # s unseen, after which a track that is not confirmed ends.
    duplicate_max_age: float = 0.3  # s unseen, after which a duplicate of another track ends.
    recovery_time: float = 1.5  # s. A track that is no longer reported keeps its id this long.
    slow_interval: float = 0.6  # s between messages. A slower source's ids are used for matching.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class TrackerSettings(Settings):
    min_confidence: float = setting(
        0.3,
        "Detections whose confidence stays above this become a person. A lower value finds more "
        "people who stand still, and mistakes more furniture for people",
        bounds=(0.05, 0.85),
    )
    max_unseen: float = setting(
        1.2,
        "How long a walking person is reported after the last detection",
        unit="s",
        bounds=(0, 60),
    )
    max_unseen_standing: float = setting(
        10.0,
        "How long a standing person is reported after the last detection, at most. It is also "
        "limited to the time for which they had stood",
        unit="s",
        bounds=(0, 600),
    )


class Tracker:
    """A multi-target tracker: Kalman filters with gated global nearest neighbor association.

    A missed detection is no evidence against a track, which only gets older. So a source with a
    narrow field of view does not harm the tracks of other sources, and nor does a fast source
    harm those of a slow one. While there is only one source and it has ids, its people are
    reported as it gives them, with velocities and missing yaws added.
    """

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        check_type("settings", self.settings, TrackerSettings)
        self._timeline = Timeline()
        self._id_counter = count(1)
        self._clear()

    def reset(self) -> None:
        """Delete all tracks. Their ids are not used again."""
        self._timeline.reset()
        self._clear()

    def update(self, detections: People, source: str = "") -> People:
        """All tracked people, at the newest stamp so far. `detections` are in the fixed frame."""
        check_type("a stage's input", detections, People)
        dt = self._advance_time(detections)
        interval = self._sources.begin_message(source, self._timeline.clock)
        self._check_for_ids(detections)
        detections, _ = detections.usable()

        # Predict: x = F x and P = F P Fᵀ + Q.
        if dt:
            track_state.predict(self._tracks, dt)
        # Associate: minimize the sum of d² / (2 S) + log S over the pairs within the gate.
        association = self._associate(detections, source, interval)
        # Update: x = x + K (z - H x) and P = (I - K H) P. Yaw and existence are updated too.
        self._update_matched(detections, source, association)
        # Initiate: an unmatched detection starts a track, which is not yet confirmed.
        self._initiate(detections, source, association.new_detections)
        # Delete: a track ends when it has been missed for longer than its maximum age.
        timeout = self._report_timeout()
        alive = self._alive(timeout, association)
        missed_for = self._sources.missed_for(self._tracks.unseen_for, self._timeline.clock)
        people = self._report(detections, alive & (missed_for <= timeout))
        self._delete(alive)
        return people

    @property
    def _now(self) -> float:
        """The newest stamp so far, which is the time of the tracks."""
        return self._timeline.t or 0.0

    def _clear(self) -> None:
        self._tracks = track_state.initiate(np.zeros((0, 2)))
        self._ids: list[str] = []
        self._sources = SourceHistory()
        self._has_ids = False  # Whether the newest detections came with ids.
        self._use_source_ids = False

    def _advance_time(self, detections: People) -> float:
        """The seconds since the newest stamp. A stream that has restarted loses all its tracks."""
        dt = self._timeline.advance(detections.t, detections.frame_id)
        if dt is None:
            self._clear()
        return dt or 0.0

    def _check_for_ids(self, detections: People) -> None:
        """Decide whether to use the source's ids. An empty frame does not show if it has any."""
        self._has_ids = any(detections.ids) if len(detections) else self._use_source_ids
        self._use_source_ids = self._has_ids and len(self._sources) == 1

    def _associate(self, detections: People, source: str, interval: float) -> Association:
        if self._use_source_ids:
            return associate_by_id(self._ids, detections)
        confidence = _bounded_confidence(detections.confidence)
        latency = self._now - detections.t
        # Between the messages of a slow source, a walker can go further than any gate.
        match_ids = self._has_ids and interval > _PARAMS.slow_interval
        source_ids = self._sources.exclusive_ids(source) if match_ids else []
        return associate_by_position(
            self._tracks, detections, confidence, interval, latency, source_ids
        )

    def _update_matched(self, detections: People, source: str, association: Association) -> None:
        if len(association.matched_tracks):
            tracks = self._tracks[association.matched_tracks]
            self._apply_detections(tracks, detections, association.matched_detections)
            self._tracks[association.matched_tracks] = tracks
            source_ids = self._source_ids(detections, association.matched_detections)
            self._sources.record(source, association.matched_tracks, source_ids)

    def _initiate(self, detections: People, source: str, rows: Ints) -> None:
        """Start a track from each of these rows of the detections."""
        if not len(rows):
            return
        tracks = track_state.initiate(detections.xy[rows])
        self._apply_detections(tracks, detections, rows)
        self._tracks = concatenate(self._tracks, tracks)
        source_ids = self._source_ids(detections, rows)
        self._sources.add(len(rows))
        self._sources.record(source, len(self._ids) + np.arange(len(rows)), source_ids)
        self._ids += source_ids if self._use_source_ids else self._new_ids(len(rows))

    def _source_ids(self, detections: People, rows: Ints) -> list[str]:
        """The ids that the source gave to these rows of the detections, or "" for each."""
        return [detections.ids[row] for row in rows.tolist()] if self._has_ids else [""] * len(rows)

    def _apply_detections(self, tracks: Tracks, detections: People, rows: Ints) -> None:
        """In place: update `tracks` with one of these rows of the detections each."""
        if self._use_source_ids:
            track_state.confirm(tracks)
        else:
            confidence = _bounded_confidence(detections.confidence[rows])
            neutral_confidence = self.settings.min_confidence
            track_state.update_existence(tracks, confidence, neutral_confidence, self._has_ids)

        # A late detection is moved forward to the tracks' time, which makes it less certain.
        latency = self._now - detections.t
        xy = detections.xy[rows] + latency * tracks.motion.velocity
        stddev = detections.position_stddev[rows]
        stddev[stddev <= 0] = _PARAMS.default_position_stddev
        latency_variance = (latency * _PARAMS.velocity_stddev) ** 2
        variance = stddev**2 + latency_variance + _PARAMS.min_position_stddev**2
        track_state.update_position(tracks, xy, variance)
        track_state.update_yaw(tracks, detections.yaw[rows], detections.yaw_stddev[rows])

    def _new_ids(self, number: int) -> list[str]:
        """Ids from the counter, skipping any that a source has given to a track."""
        used = set(self._ids)
        unused = (name for name in map(str, self._id_counter) if name not in used)
        return list(islice(unused, number))

    def _report_timeout(self) -> Floats:
        return track_state.report_timeout(
            self._tracks, self.settings.max_unseen, self.settings.max_unseen_standing
        )

    def _alive(self, report_timeout: Floats, association: Association) -> Bools:
        """Which tracks continue. Above the limit on people, only the most recently seen do."""
        tracks = self._tracks
        max_age = report_timeout + _PARAMS.recovery_time
        if not self._use_source_ids:
            max_age[~tracks.confirmed] = _PARAMS.tentative_max_age
        now = self._timeline.clock
        alive = self._sources.missed_for(tracks.unseen_for, now, wait_for_new=True) <= max_age
        duplicates = association.tracks_at_detections
        alive[duplicates] = tracks.unseen_for[duplicates] <= _PARAMS.duplicate_max_age
        if len(alive) > MAX_PEOPLE:
            alive[tracks.unseen_for.argsort()[MAX_PEOPLE:]] = False
        return alive

    def _delete(self, alive: Bools) -> None:
        """Delete the tracks that are not `alive`."""
        if not alive.all():
            rows = alive.nonzero()[0]
            self._tracks = self._tracks[rows]
            self._sources.keep(rows)
            self._ids = list(compress(self._ids, alive))

    def _report(self, detections: People, recent: Bools) -> People:
        """The confirmed tracks among the `recent` ones, or else the people of the only source."""
        if self._use_source_ids:
            return self._complete_detections(detections)
        tracks = self._tracks
        rows = (recent & tracks.confirmed).nonzero()[0]
        xy = tracks.motion.position[rows]
        yaw, yaw_stddev = orientation_filter.estimate(tracks.orientation[rows], xy)
        return People(
            t=self._now,
            frame_id=detections.frame_id,
            ids=tuple([self._ids[row] for row in rows.tolist()]),
            xy=xy,
            yaw=yaw,
            yaw_stddev=yaw_stddev,
            velocity=tracks.motion.velocity[rows],
            position_stddev=np.sqrt(tracks.motion.position_variance[rows]),
            confidence=tracks.confidence[rows],
            unseen_for=tracks.unseen_for[rows],
        )

    def _complete_detections(self, detections: People) -> People:
        """The source's own people, with their tracks' velocities, and yaws where it has none."""
        rows = rows_of(detections.ids, self._ids)
        yaw, yaw_stddev = orientation_filter.estimate(self._tracks.orientation[rows], detections.xy)
        measured = detections.yaw_stddev < orientation_filter.MAX_YAW_STDDEV
        return replace(
            detections,
            t=self._now,
            yaw=np.where(measured, detections.yaw, yaw),
            yaw_stddev=np.where(measured, detections.yaw_stddev, yaw_stddev),
            velocity=self._tracks.motion.velocity[rows],
        )


def _bounded_confidence(confidence: Floats) -> Floats:
    """Confidences strictly between 0 and 1. A 0 means that the source states none."""
    bounded = np.minimum(confidence, _PARAMS.max_confidence)
    bounded[bounded == 0] = _PARAMS.default_confidence
    return bounded
