"""What is known of each track, and how time and a sighting change it.

A track is a row: a Kalman state, a belief about facing, an anchor that trails the position, and
then single numbers. Three are clocks: the seconds since the track was seen, since a source stated
its facing, and since it last moved. Then come the metres that it has walked since it stood.
Evidence is the log-odds that it is a person. A confirmed track is reported. A proven one has been
a person beyond doubt, and is given up slowly.
"""

import numpy as np

from socialscene_core import kalman
from socialscene_core.common.geometry import Floats, heading, length
from socialscene_core.kalman import POSITION, VELOCITY, VV
from socialscene_core.perception.tracking import orientation_filter

_MOTION = slice(0, kalman.STATE_SIZE)
FACING = slice(_MOTION.stop, _MOTION.stop + len(orientation_filter.UNKNOWN))
_ANCHOR = slice(FACING.stop, FACING.stop + 2)
UNSEEN, _UNTOLD, _STOOD, _WALKED, EVIDENCE, CONFIRMED, _PROVEN, _COLUMNS = range(
    _ANCHOR.stop, _ANCHOR.stop + 8
)
_CLOCKS = slice(UNSEEN, _STOOD + 1)

_AGILITY_AT_REST, _AGILITY, _AGILITY_BY_SPEED = 0.02, 1.0, 0.5  # m²/s³; the last at 1 m/s
_SPEED_VARIANCE = 2.0  # of someone seen once
_BRAKING = 2.0  # 1/s, at which the velocity of someone at rest dies away
_BRAKED = np.array([0, 0, 1, 1, 0, 1, 2])  # the power of velocity in each part of a Kalman state
_SWAY, _BOLTING = 0.06, 20.0  # m; and the squared jump, in variances, that shows a sudden start
_SETTLING = 1.0  # s of standing after which someone is at rest
_ANCHOR_LAG = 0.6  # s
_MOVING, _WALKING, _SPRINTING = 0.25, 0.3, 4.0  # m/s
# People shuffle in any direction, so a course shows their facing better as the metres add up.
_WALKS, _COURSE_STDDEVS = (0.3, 1.2), (1.3, 0.25)
_TOLD_FOR = 1.0  # s for which a stated facing outranks the direction of walking
_TOLD_LATELY = 30.0  # s for which it also outranks the chance of an unseen about-turn

_SIGHTING = 0.1  # s: sightings closer together than this share one sighting's evidence
_LEAST_EVIDENCE, _DOUBTED, _CONFIRMING, _MOST_EVIDENCE = -10.0, 1.0, 4.0, 15.0
_MOST_GAINED = 3.8  # from one sighting, which is thus never enough
_FADING = 0.5  # 1/s, at which the evidence of a track that is not proven fades
_PROOF = 0.97  # the confidence that proves a track whose evidence is full
_LOYALTY = 0.15  # the weight of evidence against a proven track


def start(xy: Floats) -> Floats:
    """New tracks, which know next to nothing until they are observed."""
    tracks = np.zeros((len(xy), _COLUMNS))
    tracks[:, _MOTION] = kalman.start(xy, 1.0, _SPEED_VARIANCE)
    tracks[:, FACING], tracks[:, _ANCHOR] = orientation_filter.UNKNOWN, xy
    tracks[:, UNSEEN], tracks[:, _UNTOLD] = _SIGHTING, np.inf
    return tracks


def age(tracks: Floats, elapsed: float) -> None:
    """Move tracks on in time, in place. Someone at rest stays put, also while hidden."""
    rest = np.clip((tracks[:, _STOOD] - tracks[:, UNSEEN]) / _SETTLING, 0.0, 1.0)
    motion = tracks[:, _MOTION] * np.exp(rest[:, None] * (-elapsed * _BRAKING * _BRAKED))
    speed = np.minimum(length(tracks[:, VELOCITY]), _SPRINTING)
    on_the_move = _AGILITY + _AGILITY_BY_SPEED * speed**2
    agility = _AGILITY_AT_REST + (1 - rest) * on_the_move
    tracks[:, _MOTION] = kalman.predict(motion, elapsed, agility)
    tracks[:, _CLOCKS] += elapsed
    orientation_filter.age(tracks[:, FACING], elapsed)


def weigh(tracks: Floats, confidence: Floats, neutral: float) -> None:
    """Add the evidence of one detection each, in place. Call this before `place`."""
    since, proven = tracks[:, UNSEEN], tracks[:, _PROVEN] > 0
    kept = tracks[:, EVIDENCE] * np.exp(-_FADING * since * ~proven)
    gained = np.log(confidence / (1 - confidence) * ((1 - neutral) / neutral))
    gained = np.minimum(gained, _MOST_GAINED) * np.minimum(since / _SIGHTING, 1.0)
    gained[(gained < 0) & proven] *= _LOYALTY
    evidence = np.maximum(np.minimum(kept + gained, _MOST_EVIDENCE), _LEAST_EVIDENCE)
    tracks[:, EVIDENCE] = evidence
    tracks[evidence >= _CONFIRMING, CONFIRMED] = True
    tracks[(evidence == _MOST_EVIDENCE) & (confidence > _PROOF), _PROVEN] = True
    tracks[evidence < _DOUBTED, CONFIRMED:] = False


def vouch_for(tracks: Floats) -> None:
    """Take tracks to be people, in place, on the word of another tracker."""
    tracks[:, EVIDENCE], tracks[:, CONFIRMED:] = _MOST_EVIDENCE, True


def place(tracks: Floats, xy: Floats, variance: Floats) -> None:
    """Correct tracks, in place, by one measured position each."""
    bolted = length(xy - tracks[:, POSITION]) ** 2 > _BOLTING * (variance + _SWAY**2)
    tracks[bolted, VV] = np.maximum(tracks[bolted, VV], _SPEED_VARIANCE)
    tracks[:, _MOTION] = kalman.correct(tracks[:, _MOTION], xy, variance)
    since = tracks[:, UNSEEN]
    pull = (tracks[:, POSITION] - tracks[:, _ANCHOR]) / (since + _ANCHOR_LAG)[:, None]
    tracks[:, _ANCHOR] += pull * since[:, None]
    speed = length(pull)
    moving = speed > _MOVING
    tracks[:, _WALKED] = moving * (tracks[:, _WALKED] + speed * since)
    tracks[moving | bolted, _STOOD], tracks[:, UNSEEN] = 0.0, 0.0


def turn(tracks: Floats, yaw: Floats, stddev: Floats) -> None:
    """Update facings in place, after `place`.

    A stated facing comes first, then the direction of walking, then the axis of a stance.
    """
    told, walked = stddev < orientation_filter.VAGUEST, tracks[:, _WALKED]
    tracks[told, _UNTOLD] = 0.0
    untold = tracks[:, _UNTOLD] >= _TOLD_FOR
    walking = untold & (walked > _WALKS[0]) & (length(tracks[:, VELOCITY]) > _WALKING)
    standing = untold & (walked == 0) & (stddev < np.inf)
    rows = (told | walking | standing).nonzero()[0]
    if len(rows):
        course = tracks[:, VELOCITY] + (tracks[:, POSITION] - tracks[:, _ANCHOR]) / _ANCHOR_LAG
        yaw = np.where(walking, heading(course), yaw)
        stddev = np.where(walking, np.interp(walked, _WALKS, _COURSE_STDDEVS), stddev)
        tracks[rows, FACING] = orientation_filter.observe(
            tracks[rows, FACING], yaw[rows], stddev[rows]
        )
        orientation_filter.doubt(tracks[:, FACING], standing & (tracks[:, _UNTOLD] > _TOLD_LATELY))


def patience(tracks: Floats, walking: float, standing: float) -> Floats:
    """The seconds for which each track may go unseen: fewer, where the evidence is thin."""
    stood = np.minimum(tracks[:, _STOOD] - tracks[:, UNSEEN], standing)
    return np.maximum(stood, walking) * np.maximum(tracks[:, EVIDENCE] / _MOST_EVIDENCE, 0.0)
