"""How well each player's motion fits each role.

A chaser heads for a runner and a runner heads away from the taggers. Both terms are broad, so that
they hold for those who intercept, flank or dodge, and neither has a speed in it: running is judged
against the pace of the scene. The constants are tuned on the simulators of this package.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion, sigmoid
from socialscene_core.play.roles import Role

LineUps = NDArray[np.int8]  # (line-up, player): a row gives every player a role.

_PACE_TIME = 3.0  # Seconds over which the fastest player's speed makes the pace of the scene.
_EFFORT = 0.56  # The share of that pace from which someone counts as running.
_CREEP = 0.2  # m/s. Slower motion is never running.
_BLUR_SHARE = 0.06  # Of a velocity's variance, which running must also exceed.

_FOCUS = 1.35  # The concentration of a chaser's course round the bearing of their target.
_FLIGHT_COSINE, _FLIGHT_SLOPE, _FLIGHT_FLOOR = -0.48, 5.0, 0.03
_FLIGHT_WEIGHT = 0.55  # Flight says less than pursuit does: walls and feints get in its way.
_WARINESS, _FAR_ALARM = 6.4, 0.6  # Beyond so many metres, flight counts for only this share.
_FLOCKING = 0.15  # The share of the time for which a runner follows another runner.
_BODY = 0.2  # Metres. Nobody is nearer than this, however near they seem.

WAIT = 1.15  # Seconds after a tag in which the tagged may stand, and cannot tag.
_STOPPING = 0.55  # The share of the tagged who are seen to stand.
_HABIT_TIME = 2.0  # Seconds. Standing says little of someone who has been standing for this long.
_SLIP = 0.05  # The chance of mistaking standing for running.
_RESTRAINT = {Role.FROZEN: 0.85, Role.OUT: 0.5}  # How surely they do not run.

_RATE = 6.2  # Independent looks that a second of motion is worth.
_MOST_LOOKS = 2.1  # What one frame is worth at most.
# Log-likelihood lost a second, so that the fewest taggers who explain a scene are preferred.
_TAGGER_COST, _IDLING_COST, _ONE_SIDED_COST = 0.55, 0.7, 3.0
_TINY = 1e-30


def _pursuit(aim: Floats) -> Floats:
    return np.exp(_FOCUS * aim)


def _flight(aim: Floats) -> Floats:
    return _FLIGHT_FLOOR + sigmoid(_FLIGHT_SLOPE * (_FLIGHT_COSINE - aim))


_ANY_AIM = np.cos(np.linspace(0, 2 * np.pi, 64, endpoint=False))
_MEAN_PURSUIT, _MEAN_FLIGHT = _pursuit(_ANY_AIM).mean(), _flight(_ANY_AIM).mean()


class Evidence(NamedTuple):
    """One frame's likelihood ratios, against a course drawn at random.

    `running` (0 to 1) and `stopping` are by player. `chase`, `log_flight` and the `heed` that a
    player pays to another are (actor, other).
    """

    dt: float
    running: Floats
    stopping: Floats
    chase: Floats
    log_flight: Floats
    heed: Floats

    @property
    def looks(self) -> float:
        return min(_RATE * self.dt, _MOST_LOOKS)

    def log_likelihoods(self, line_ups: LineUps, waiting: NDArray[np.bool_]) -> Floats:
        """One for each line-up, in which some are `waiting` after a tag."""
        tagger, runner = line_ups == Role.TAGGER.value, line_ups == Role.RUNNER.value
        taggers, runners, heed = tagger.astype(float), runner.astype(float), self.heed
        chase = (runners @ (heed * self.chase).T + _TINY) / (runners @ heed.T + _TINY)
        flight = (taggers @ (heed * self.log_flight).T) / (taggers @ heed.T + _TINY)
        ratio = np.where(runner, 1 - _FLOCKING + _FLOCKING * chase, chase)
        if line_ups.max() > Role.TAGGER:
            for role, restraint in _RESTRAINT.items():
                ratio = np.where(line_ups == role, 1 - restraint * self.running, ratio)
        ratio = np.where(waiting, _STOPPING * self.stopping + (1 - _STOPPING) * ratio, ratio)
        fit = (np.log(ratio) + _FLIGHT_WEIGHT * runners * flight).sum(axis=1)
        cost = (taggers * (_TAGGER_COST + ~waiting * (_IDLING_COST * (1 - self.running)))).sum(
            axis=1
        )
        return self.looks * fit - min(self.dt, 1.0) * (cost + _ONE_SIDED_COST * one_sided(line_ups))


def one_sided(line_ups: LineUps) -> NDArray[np.bool_]:
    """The line-ups that have no tagger or no runner."""
    return ~(
        (line_ups == Role.TAGGER.value).any(axis=1) & (line_ups == Role.RUNNER.value).any(axis=1)
    )


class MotionLikelihood:
    """Turns motion into `Evidence`. It remembers the pace of the scene, and who tends to stand."""

    def __init__(self) -> None:
        self._pace, self._watched = 0.0, _TINY
        self._habit: Floats = np.zeros(0)

    def update(self, field: PlayerStates, pairs: RelativeMotion) -> Evidence:
        seen = field.unseen_for == 0
        running = self._running(field, pairs.speed) * seen
        squared = pairs.distance**2
        alarm = _FAR_ALARM + (1 - _FAR_ALARM) / (1 + (squared / _WARINESS**2) ** 2)
        nearness = 1 / (squared + _BODY**2)
        heed = nearness * np.sqrt(nearness) * np.exp(-field.unseen_for)
        heed.flat[:: len(field) + 1] = 0.0
        effort = running[:, None]
        return Evidence(
            dt=field.dt,
            running=running,
            stopping=np.where(seen, self._stopping(field, 1 - running), 1.0),
            chase=1 + effort * (_pursuit(pairs.aim) / _MEAN_PURSUIT - 1),
            log_flight=np.log1p(effort * alarm * (_flight(pairs.aim) / _MEAN_FLIGHT - 1)),
            heed=heed,
        )

    def _running(self, field: PlayerStates, speed: Floats) -> Floats:
        share = field.share_of(_PACE_TIME)
        self._watched += share * (1 - self._watched)
        self._pace += share / self._watched * (float(speed.max()) - self._pace)
        least = _CREEP**2 + (_EFFORT * self._pace) ** 2 + _BLUR_SHARE * field.blur
        odds = (speed**2 / least) ** 2
        return odds / (1 + odds)

    def _stopping(self, field: PlayerStates, standing: Floats) -> Floats:
        """How much likelier this is of someone just tagged than of the same player as before."""
        habit = field.carried(self._habit, 0.3)
        self._habit = habit + field.share_of(_HABIT_TIME) * (standing - habit)
        usual = 0.2 + 0.7 * habit
        return standing * (1 - _SLIP) / usual + (1 - standing) * _SLIP / (1 - usual)
