"""The state of each track, and how time and a detection change it.

A track has three filters: a Kalman filter for its motion, an orientation filter for its yaw, and a
sequential test of its existence, which decides whether it is reported as a person at all.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common import kalman
from socialscene_core.common.geometry import Bools, Floats, heading, length
from socialscene_core.common.kalman import KalmanState
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.perception.tracking import orientation_filter
from socialscene_core.perception.tracking.orientation_filter import MAX_YAW_STDDEV, OrientationState


@dataclass(frozen=True)
class _MotionParameters:
    initial_position_variance: float = 1.0  # m², before the first detection is applied.
    initial_velocity_variance: float = 2.0  # m²/s², also after a sudden start.
    rest_noise: float = 0.02  # m²/s³. The process noise of someone at rest.
    moving_noise: float = 1.0  # m²/s³. Added for someone who is not at rest.
    speed_noise: float = 0.5  # 1/s. Times speed², also added for someone who is not at rest.
    max_speed: float = 4.0  # m/s. A higher speed adds no more process noise.
    settling_time: float = 1.0  # s. Someone who has stood for this long is fully at rest.
    damping_rate: float = 2.0  # 1/s. The velocity of someone at rest decays at this rate.
    sway_stddev: float = 0.06  # m. How much the position of someone who stands varies.
    maneuver_gate: float = 20.0  # variances. A larger squared innovation is a sudden start.
    smoothing_time: float = 0.6  # s. The time constant of `smoothed_position`.
    min_moving_speed: float = 0.25  # m/s, of `smoothed_position`. Anyone slower is standing.


@dataclass(frozen=True)
class _YawParameters:
    min_course_speed: float = 0.3  # m/s. The course of someone slower is not used as their yaw.
    # People take a short step in any direction, but walk forwards over longer distances. So the
    # error of the course, as a measurement of yaw, is interpolated between these two distances.
    course_distances: tuple[float, float] = (0.3, 1.2)  # m walked
    course_stddevs: tuple[float, float] = (1.3, 0.25)  # rad
    measured_yaw_timeout: float = 1.0  # s. After a measured yaw, course and stance are ignored.
    measured_front_timeout: float = 30.0  # s. After a measured yaw, a stop keeps the front certain.


@dataclass(frozen=True)
class _ExistenceParameters:
    detection_period: float = 0.1  # s. Detections closer in time share the weight of one.
    max_increment: float = 3.8  # log-odds, of one detection. One alone never confirms a track.
    min_log_odds: float = -10.0
    unconfirm_log_odds: float = 1.0  # Below this, a track is neither confirmed nor established.
    confirm_log_odds: float = 4.0  # From this, a track is confirmed.
    max_log_odds: float = 15.0
    decay_rate: float = 0.5  # 1/s, of the log-odds of a track that is not established.
    establish_confidence: float = 0.85  # A detection above this establishes a track at the maximum.
    established_weight: float = 0.15  # The weight of evidence against an established track.


@dataclass(frozen=True)
class _ConfidenceParameters:
    # s. The time constants with which a track's confidence follows that of its detections.
    rise_time: float = 0.2
    fall_time: float = 0.4
    established_fall_time: float = 20.0  # Someone who walked here is a person, however they stand.
    # A track is reported while it is unseen for none of its time at the first of these confidences,
    # and for all of it from the second.
    coasting_confidences: tuple[float, float] = (0.4, 0.97)


_MOTION = _MotionParameters()
_YAW = _YawParameters()
_EXISTENCE = _ExistenceParameters()
_CONFIDENCE = _ConfidenceParameters()


@dataclass
class Tracks(NamedArrays):
    """A row for each track."""

    motion: KalmanState
    orientation: OrientationState
    smoothed_position: Floats  # (n, 2), m. Low-pass filtered, so that swaying is not walking.
    distance_walked: Floats  # m, since the person last stood.
    unseen_for: Floats  # s, since the last detection.
    time_since_moved: Floats  # s
    time_since_yaw: Floats  # s, since a source measured the yaw, front included.
    log_odds: Floats  # that its detections stay above the neutral confidence.
    confidence: Floats  # That it is a person. It is 0 before the first detection.
    confirmed: Bools  # Only confirmed tracks are reported.
    established: Bools  # Has been a person beyond doubt, so its log-odds fall slowly.

    @property
    def standing_time(self) -> Floats:
        """The seconds for which each person had stood, when they were last seen."""
        return self.time_since_moved - self.unseen_for


def initiate(xy: Floats) -> Tracks:
    """New tracks at (n, 2) positions: a wide prior, to be updated with the first detection."""
    count = len(xy)
    return Tracks(
        motion=kalman.initiate(
            xy, _MOTION.initial_position_variance, _MOTION.initial_velocity_variance
        ),
        orientation=orientation_filter.initiate(count),
        smoothed_position=xy.copy(),
        distance_walked=np.zeros(count),
        unseen_for=np.full(count, _EXISTENCE.detection_period),
        time_since_moved=np.zeros(count),
        time_since_yaw=np.full(count, np.inf),
        log_odds=np.zeros(count),
        confidence=np.zeros(count),
        confirmed=np.zeros(count, bool),
        established=np.zeros(count, bool),
    )


def predict(tracks: Tracks, dt: float) -> None:
    """In place: advance by `dt` seconds. Someone at rest stays in place, also while hidden.

    `rest` rises from 0 to 1 as a person stands. It damps the velocity v before the Kalman
    prediction, and lowers the process noise q:

        v = v exp(-rest damping_rate dt)
        q = rest_noise + (1 - rest) (moving_noise + speed_noise |v|²)
    """
    motion = tracks.motion
    rest = np.minimum(np.maximum(tracks.standing_time / _MOTION.settling_time, 0.0), 1.0)
    speed = np.minimum(length(motion.velocity), _MOTION.max_speed)
    moving_noise = _MOTION.moving_noise + _MOTION.speed_noise * speed**2
    process_noise = _MOTION.rest_noise + (1 - rest) * moving_noise

    log_damping = rest * (-dt * _MOTION.damping_rate)
    damping = np.exp(log_damping)
    motion.velocity *= damping[:, None]
    motion.covariance *= damping
    motion.velocity_variance *= np.exp(2 * log_damping)

    tracks.motion = kalman.predict(motion, dt, process_noise)
    orientation_filter.predict(tracks.orientation, dt)
    tracks.unseen_for += dt
    tracks.time_since_moved += dt
    tracks.time_since_yaw += dt


def update_existence(
    tracks: Tracks, confidence: Floats, neutral_confidence: float, is_tracked: bool
) -> None:
    """In place: add the evidence of one detection each. Call this before `update_position`.

        log_odds = log_odds exp(-decay_rate dt) + logit(confidence) - logit(neutral_confidence)

    where dt is the time since the last detection. If the source `is_tracked`, it has followed the
    person between its messages, so dt is at most one detection period.
    """
    dt = tracks.unseen_for
    if is_tracked:
        dt = np.minimum(dt, _EXISTENCE.detection_period)
    prior = tracks.log_odds * np.exp(-_EXISTENCE.decay_rate * dt * ~tracks.established)
    odds_ratio = confidence / (1 - confidence) * ((1 - neutral_confidence) / neutral_confidence)
    increment = np.minimum(np.log(odds_ratio), _EXISTENCE.max_increment)
    increment *= np.minimum(dt / _EXISTENCE.detection_period, 1.0)
    increment[(increment < 0) & tracks.established] *= _EXISTENCE.established_weight
    log_odds = np.minimum(prior + increment, _EXISTENCE.max_log_odds)
    tracks.log_odds = np.maximum(log_odds, _EXISTENCE.min_log_odds)

    certain = (log_odds == _EXISTENCE.max_log_odds) & (confidence > _EXISTENCE.establish_confidence)
    plausible = log_odds >= _EXISTENCE.unconfirm_log_odds
    tracks.confirmed = plausible & (tracks.confirmed | (log_odds >= _EXISTENCE.confirm_log_odds))
    tracks.established = plausible & (tracks.established | certain)
    _update_confidence(tracks, confidence, dt)


def _update_confidence(tracks: Tracks, confidence: Floats, dt: Floats) -> None:
    """In place: a running mean. A detector that mistakes a chair does so in every scan, so many
    doubtful detections do not add up to a certain one.
    """
    fall_time = np.where(
        tracks.established, _CONFIDENCE.established_fall_time, _CONFIDENCE.fall_time
    )
    time_constant = np.where(confidence > tracks.confidence, _CONFIDENCE.rise_time, fall_time)
    kept = np.exp(-dt / time_constant) * (tracks.confidence > 0)
    tracks.confidence = confidence + kept * (tracks.confidence - confidence)


def confirm(tracks: Tracks) -> None:
    """In place: accept the tracks as people, because another tracker reports them."""
    tracks.log_odds.fill(_EXISTENCE.max_log_odds)
    tracks.confidence.fill(1.0)
    tracks.confirmed.fill(True)
    tracks.established.fill(True)


def update_position(tracks: Tracks, xy: Floats, variance: Floats) -> None:
    """In place: the Kalman update with (n, 2) measured positions, and whether each person moves.

    The velocity of someone at rest is almost certain, so the filter would not follow a sudden
    start. A large innovation therefore resets the velocity's variance.
    """
    motion = tracks.motion
    gate = _MOTION.maneuver_gate * (variance + _MOTION.sway_stddev**2)
    sudden_start = length(xy - motion.position) ** 2 > gate
    reset_variance = _MOTION.initial_velocity_variance * sudden_start
    motion.velocity_variance = np.maximum(motion.velocity_variance, reset_variance)
    tracks.motion = kalman.update(motion, xy, variance)

    # A backward Euler step of d(smoothed_position)/dt = lag / smoothing_time.
    dt = tracks.unseen_for
    lag = tracks.motion.position - tracks.smoothed_position
    smoothed_velocity = lag / (dt + _MOTION.smoothing_time)[:, None]
    tracks.smoothed_position += smoothed_velocity * dt[:, None]

    speed = length(smoothed_velocity)
    moving = speed > _MOTION.min_moving_speed
    tracks.distance_walked = moving * (tracks.distance_walked + speed * dt)
    tracks.time_since_moved[moving | sudden_start] = 0.0
    tracks.unseen_for.fill(0.0)


def update_yaw(tracks: Tracks, yaw: Floats, yaw_stddev: Floats) -> None:
    """In place: update the orientation filter. Call this after `update_position`.

    Each track uses the first of these that it has: a measured yaw, the course (the direction of
    walking), or the axis of a stance, which is a `yaw` whose front is unknown.
    """
    measured = yaw_stddev < MAX_YAW_STDDEV
    tracks.time_since_yaw[measured] = 0.0
    unmeasured = tracks.time_since_yaw >= _YAW.measured_yaw_timeout
    walked_far = tracks.distance_walked > _YAW.course_distances[0]
    walking = unmeasured & walked_far & (length(tracks.motion.velocity) > _YAW.min_course_speed)
    standing = unmeasured & (tracks.distance_walked == 0) & (yaw_stddev < np.inf)
    rows = (measured | walking | standing).nonzero()[0]
    if not len(rows):
        return
    if walking.any():
        course, course_stddev = _course(tracks)
        yaw = np.where(walking, course, yaw)
        yaw_stddev = np.where(walking, course_stddev, yaw_stddev)
    orientation = tracks.orientation
    orientation[rows] = orientation_filter.update(orientation[rows], yaw[rows], yaw_stddev[rows])
    front_is_old = tracks.time_since_yaw > _YAW.measured_front_timeout
    orientation_filter.limit_front_confidence(orientation, standing & front_is_old)


def report_timeout(tracks: Tracks, walking_timeout: float, standing_timeout: float) -> Floats:
    """The seconds for which each track is reported after its last detection.

    It is the time that the person had stood, up to `standing_timeout` and at least
    `walking_timeout`. It shrinks in proportion where the log-odds are below their maximum, and
    where the confidence is low.
    """
    timeout = np.maximum(np.minimum(tracks.standing_time, standing_timeout), walking_timeout)
    timeout *= np.interp(tracks.confidence, _CONFIDENCE.coasting_confidences, (0.0, 1.0))
    return timeout * np.maximum(tracks.log_odds / _EXISTENCE.max_log_odds, 0.0)


def _course(tracks: Tracks) -> tuple[Floats, Floats]:
    """The direction of walking, and its standard deviation as a measurement of yaw."""
    lag = tracks.motion.position - tracks.smoothed_position
    course = heading(tracks.motion.velocity + lag / _MOTION.smoothing_time)
    return course, np.interp(tracks.distance_walked, _YAW.course_distances, _YAW.course_stddevs)
