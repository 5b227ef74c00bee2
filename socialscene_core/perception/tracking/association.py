"""Data association: which detection belongs to which track."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.named_arrays import rows_of
from socialscene_core.perception.tracking.track_state import Tracks
from socialscene_core.scene import People


@dataclass(frozen=True)
class _Parameters:
    detection_stddev: float = 0.15  # m, between detections of one person, as from leg to leg.
    max_variance: float = 0.25  # m². Limits the gate, however long someone was hidden.
    max_speed_jump: float = 1.5  # m/s. Anyone's velocity may have changed by this in one frame.
    max_dt: float = 1.0  # s. A longer time between frames does not widen the gate further.
    gate: float = 2.0  # The highest negative log-likelihood of a match.
    confirmed_bonus: float = 2.0  # Added to the gate of a confirmed track, which also favors it.
    established_bonus: float = 0.7  # Added too, so that a doubtful track does not take its person.
    same_id_cost: float = -100.0  # Of a match by id. It is below that of any match by position.
    min_new_track_distance: float = 3.0  # standard deviations of a detection, from matched tracks.
    duplicate_distance: float = 0.18  # m. A track this near to another's detection is a duplicate.


_PARAMS = _Parameters()
_NO_ROWS = np.zeros(0, np.intp)


class Association(NamedTuple):
    """Rows of the tracks and of the detections. The first two arrays are the matched pairs."""

    matched_tracks: Ints
    matched_detections: Ints
    new_detections: Ints  # Each starts a track.
    tracks_at_detections: Ints  # Any of these that is not matched duplicates another track.


def associate_by_id(track_ids: Sequence[str], detections: People) -> Association:
    """For detections from another tracker, whose ids are trusted."""
    track_rows = rows_of(detections.ids, track_ids)
    known = track_rows >= 0
    return Association(track_rows[known], known.nonzero()[0], (~known).nonzero()[0], _NO_ROWS)


def associate_by_position(
    tracks: Tracks,
    detections: People,
    confidence: Floats,
    interval: float,
    latency: float,
    source_ids: Sequence[str] = (),
) -> Association:
    """Global nearest neighbor association.

    `interval` is the time since this source's last message. The detections are `latency` seconds
    older than the tracks, so they are compared with where the tracks were at that time. A track
    that has an entry in `source_ids` matches the detection with that id, at any distance.
    """
    track_xy = tracks.motion.position - latency * tracks.motion.velocity
    squared_distances = cdist(track_xy, detections.xy, "sqeuclidean")
    cost = _costs(tracks, squared_distances, confidence, interval)
    if any(source_ids):
        rows_by_id = rows_of(detections.ids, source_ids)
        known = (rows_by_id >= 0).nonzero()[0]
        cost[rows_by_id[known], known] = _PARAMS.same_id_cost
    track_rows, detection_rows = _assign(cost)

    new_detections = _NO_ROWS
    if len(detection_rows) < len(detections):
        # An imprecise detection beside a matched track is another part of the same person.
        to_matched_track = squared_distances[track_rows].min(axis=0, initial=np.inf)
        min_distance = _PARAMS.min_new_track_distance * detections.position_stddev
        is_new = to_matched_track >= min_distance**2
        is_new[detection_rows] = False
        new_detections = is_new.nonzero()[0]

    to_detection = squared_distances.min(axis=1, initial=np.inf)
    at_detection = to_detection < _PARAMS.duplicate_distance**2
    return Association(track_rows, detection_rows, new_detections, at_detection.nonzero()[0])


def _costs(
    tracks: Tracks, squared_distances: Floats, confidence: Floats, interval: float
) -> Floats:
    """The (tracks, detections) costs of matching.

    For a distance d and an innovation variance S, the cost is the negative log-likelihood of a 2D
    Gaussian, less the gate. Only a pair with a negative cost can match:

        cost = d² / (2 S) + log S - log confidence - gate
    """
    variance = tracks.motion.position_variance + _PARAMS.detection_stddev**2
    variance = np.minimum(variance, _PARAMS.max_variance)
    dt = np.minimum(tracks.unseen_for, min(interval, _PARAMS.max_dt))
    variance += (_PARAMS.max_speed_jump * dt) ** 2
    track_cost = np.log(variance) - _PARAMS.gate - _PARAMS.confirmed_bonus * tracks.confirmed
    track_cost -= _PARAMS.established_bonus * tracks.established
    cost = squared_distances / (2 * variance[:, None])
    cost += track_cost[:, None]
    cost -= np.log(confidence)
    return cost


def _assign(cost: Floats) -> tuple[Ints, Ints]:
    """The rows of the tracks and of the detections that match, at the lowest total cost."""
    track_rows, detection_rows = linear_sum_assignment(np.minimum(cost, 0.0, out=cost))
    within_gate = cost[track_rows, detection_rows] < 0
    return track_rows[within_gate], detection_rows[within_gate]
