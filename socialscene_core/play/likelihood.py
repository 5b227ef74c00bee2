"""The measurement model of the role filter: how likely each player's motion is in each role.

A tagger runs towards a runner, and a runner runs away from the taggers. Both terms are broad, so
that they also hold for players who intercept, come from the side or dodge. Neither contains a
speed: "running" is relative to the fastest player. The parameters are tuned on this package's
simulators. Every likelihood is a ratio to that of a uniformly random course.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Bools, Floats
from socialscene_core.common.running_mean import running_mean, sample_weight
from socialscene_core.common.sigmoid import sigmoid
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.roles import Role

Hypotheses = NDArray[np.int8]  # (hypothesis, player): a row gives every player a `Role`.


@dataclass(frozen=True)
class _Parameters:
    # Who is running.
    top_speed_time: float = 3.0  # s. The time constant of the mean of the fastest player's speed.
    running_fraction: float = 0.56  # Of that top speed. A faster player is running.
    min_running_speed: float = 0.2  # m/s
    velocity_variance_gain: float = 0.06  # Raises the running speed where a velocity is uncertain.

    # Chasing and fleeing.
    chase_concentration: float = 1.35  # Of the von Mises distribution of a tagger's aim.
    flee_cosine: float = -0.48  # A player whose aim has a lower cosine is fleeing.
    flee_slope: float = 5.0  # Of the sigmoid at that cosine.
    flee_floor: float = 0.03  # Is added to that sigmoid: a runner may run towards a tagger.
    flee_weight: float = 0.55  # Below 1, because walls and feints also decide a runner's course.
    flee_distance: float = 6.4  # m. Runners react less to a tagger who is further away.
    far_flee_fraction: float = 0.6  # The part of that reaction that remains at any distance.
    follow_probability: float = 0.15  # That a runner is following another runner.
    attention_softening: float = 0.2  # m. Keeps the attention weight finite at zero distance.
    attention_decay_rate: float = 1.0  # 1/s at which the attention to a hidden player decays.

    # Standing.
    stop_probability: float = 0.55  # That a player who has just been tagged stands.
    stop_miss_probability: float = 0.05  # That such a player is measured as running.
    standing_time: float = 2.0  # s. The time constant of the mean of a player's standing.
    initial_standing: float = 0.3  # That mean, for a new player.
    base_standing_probability: float = 0.2  # For a player whose mean standing is 0.
    standing_gain: float = 0.7  # What a mean standing of 1 adds to that probability.
    frozen_standing_probability: float = 0.85  # That a frozen player does not run.
    out_standing_probability: float = 0.5  # That a player who is out does not run.

    # Successive frames are correlated, so a frame counts by the time that it covers.
    sample_rate: float = 6.2  # Independent samples in a second of motion.
    max_samples: float = 2.1  # Independent samples in one frame.

    # Log-likelihood that is lost each second, so that the fewest taggers that fit are preferred.
    tagger_cost: float = 0.55  # 1/s, for each tagger.
    idle_tagger_cost: float = 0.7  # 1/s, for each tagger who does not run and need not wait.
    one_sided_cost: float = 3.0  # 1/s, if there is no tagger or no runner.
    max_cost_dt: float = 1.0  # s. A longer time between frames costs no more.


_PARAMS = _Parameters()

# Keeps a sum of weights above zero. It is far below the attention weight of a distant player.
_MIN_WEIGHT = 1e-30


def _chase_density(aim_cosine: Floats) -> Floats:
    return np.exp(_PARAMS.chase_concentration * aim_cosine)


def _flee_density(aim_cosine: Floats) -> Floats:
    return _PARAMS.flee_floor + sigmoid(_PARAMS.flee_slope * (_PARAMS.flee_cosine - aim_cosine))


# The means of the two densities over all courses, which normalize them.
_ALL_COSINES = np.cos(np.linspace(0, 2 * np.pi, 64, endpoint=False))
_MEAN_CHASE_DENSITY = _chase_density(_ALL_COSINES).mean()
_MEAN_FLEE_DENSITY = _flee_density(_ALL_COSINES).mean()


def is_one_sided(hypotheses: Hypotheses) -> Bools:
    """For each hypothesis, whether it has no tagger or no runner."""
    has_tagger = (hypotheses == Role.TAGGER.value).any(axis=1)
    has_runner = (hypotheses == Role.RUNNER.value).any(axis=1)
    return ~(has_tagger & has_runner)


class MotionEvidence(NamedTuple):
    """The likelihood ratios of one frame, for n players. Matrices are indexed [actor, other]."""

    dt: float  # s
    running: Floats  # (n,). The probability that a player is running; 0 if hidden.
    stop_ratio: Floats  # (n,), if the player has stopped after being tagged.
    chase_ratio: Floats  # (n, n), if the actor chases the other.
    log_flee_ratio: Floats  # (n, n), if the actor flees from the other.
    attention_weight: Floats  # (n, n). How much the other matters to the actor; high if near.

    @property
    def effective_samples(self) -> float:
        """The number of independent samples that this frame counts as."""
        return min(_PARAMS.sample_rate * self.dt, _PARAMS.max_samples)

    def log_likelihoods(self, hypotheses: Hypotheses, waiting: Bools) -> Floats:
        """log L of each hypothesis. `waiting` marks its players who have just been tagged.

        With means over the other players j that are weighted by `attention_weight[i, j]`,

            chase[i] = mean of chase_ratio[i, j] over the runners j
            flee[i] = mean of log_flee_ratio[i, j] over the taggers j
            log L = effective_samples * (Σ log ratio[i] + flee_weight * Σ flee[runner]) - dt * cost

        where ratio[i] is chase[i] for a tagger, and `_player_ratios` gives the other cases.
        """
        is_runner = hypotheses == Role.RUNNER.value
        runners = is_runner.astype(float)
        taggers = (hypotheses == Role.TAGGER.value).astype(float)
        weight = self.attention_weight

        chase_sum = runners @ (weight * self.chase_ratio).T + _MIN_WEIGHT
        chase = chase_sum / (runners @ weight.T + _MIN_WEIGHT)
        flee_sum = taggers @ (weight * self.log_flee_ratio).T
        flee = flee_sum / (taggers @ weight.T + _MIN_WEIGHT)
        ratio = self._player_ratios(hypotheses, is_runner, waiting, chase)
        log_ratio = (np.log(ratio) + _PARAMS.flee_weight * runners * flee).sum(axis=1)

        idle_cost = ~waiting * (_PARAMS.idle_tagger_cost * (1 - self.running))
        cost = (taggers * (_PARAMS.tagger_cost + idle_cost)).sum(axis=1)
        cost += _PARAMS.one_sided_cost * is_one_sided(hypotheses)
        return self.effective_samples * log_ratio - min(self.dt, _PARAMS.max_cost_dt) * cost

    def _player_ratios(
        self, hypotheses: Hypotheses, is_runner: Bools, waiting: Bools, chase: Floats
    ) -> Floats:
        """The (hypothesis, player) likelihood ratios, without the term for fleeing."""
        follow = _PARAMS.follow_probability
        ratio = np.where(is_runner, 1 - follow + follow * chase, chase)
        if hypotheses.max() > Role.TAGGER:  # Somebody is frozen or out.
            frozen_ratio = 1 - _PARAMS.frozen_standing_probability * self.running
            out_ratio = 1 - _PARAMS.out_standing_probability * self.running
            ratio = np.where(hypotheses == Role.FROZEN.value, frozen_ratio, ratio)
            ratio = np.where(hypotheses == Role.OUT.value, out_ratio, ratio)
        stop = _PARAMS.stop_probability
        return np.where(waiting, stop * self.stop_ratio + (1 - stop) * ratio, ratio)


class MotionLikelihood:
    """Computes `MotionEvidence`. It stores the scene's top speed, and how much each player stands.

    The course of a player who is not running is uniformly random, so each ratio is a mixture:

        ratio = 1 + P(running) * (density(aim) / mean density - 1)
    """

    def __init__(self) -> None:
        self._top_speed = 0.0  # m/s
        self._top_speed_weight = _MIN_WEIGHT
        self._mean_standing: Floats = np.zeros(0)

    def update(self, players: PlayerStates, motion: RelativeMotion) -> MotionEvidence:
        is_seen = players.unseen_for == 0
        running = self._running_probability(players, motion.speed) * is_seen
        squared_distance = motion.distance**2
        chase_excess = _chase_density(motion.aim_cosine) / _MEAN_CHASE_DENSITY - 1
        flee_excess = _flee_density(motion.aim_cosine) / _MEAN_FLEE_DENSITY - 1
        fleeing = running[:, None] * _flee_reaction(squared_distance)
        return MotionEvidence(
            dt=players.dt,
            running=running,
            stop_ratio=np.where(is_seen, self._stop_ratio(players, 1 - running), 1.0),
            chase_ratio=1 + running[:, None] * chase_excess,
            log_flee_ratio=np.log1p(fleeing * flee_excess),
            attention_weight=_attention_weight(squared_distance, players.unseen_for),
        )

    def _running_probability(self, players: PlayerStates, speed: Floats) -> Floats:
        """odds / (1 + odds), where odds = (speed / threshold)⁴."""
        # Dividing by the total weight so far keeps the first frames from being biased towards 0.
        weight = sample_weight(players.dt, _PARAMS.top_speed_time)
        self._top_speed_weight += weight * (1 - self._top_speed_weight)
        self._top_speed += weight / self._top_speed_weight * (speed.max() - self._top_speed)
        squared_threshold = (
            _PARAMS.min_running_speed**2
            + (_PARAMS.running_fraction * self._top_speed) ** 2
            + _PARAMS.velocity_variance_gain * players.velocity_variance
        )
        odds = (speed**2 / squared_threshold) ** 2
        return odds / (1 + odds)

    def _stop_ratio(self, players: PlayerStates, standing: Floats) -> Floats:
        """P(motion | stopped after a tag) / P(motion | the player's usual behavior).

        Standing is weak evidence of a tag if the player was standing before.
        """
        mean_standing = players.remap(self._mean_standing, _PARAMS.initial_standing)
        self._mean_standing = running_mean(
            mean_standing, standing, players.dt, _PARAMS.standing_time
        )
        usual = _PARAMS.base_standing_probability + _PARAMS.standing_gain * mean_standing
        miss = _PARAMS.stop_miss_probability
        return standing * (1 - miss) / usual + (1 - standing) * miss / (1 - usual)


def _flee_reaction(squared_distance: Floats) -> Floats:
    """How strongly a runner reacts to a tagger: 1 when near, and `far_flee_fraction` when far."""
    far = _PARAMS.far_flee_fraction
    return far + (1 - far) / (1 + (squared_distance / _PARAMS.flee_distance**2) ** 2)


def _attention_weight(squared_distance: Floats, unseen_for: Floats) -> Floats:
    """About 1 / distance³, and less if the other player is hidden. The diagonal is zero."""
    inverse_square = 1 / (squared_distance + _PARAMS.attention_softening**2)
    visibility = np.exp(-_PARAMS.attention_decay_rate * unseen_for)
    weight = inverse_square * np.sqrt(inverse_square) * visibility
    np.fill_diagonal(weight, 0.0)
    return weight
