"""The inputs of the network that tells a game of tag from other motion.

The role filter finds taggers and targets in any scene. These features describe their motion, so
that the network can tell whether they are real chases.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import EPSILON, Floats, Ints, length
from socialscene_core.common.running_mean import running_mean, sample_weight, weighted_running_mean
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion


@dataclass(frozen=True)
class _Parameters:
    """The shipped network was trained with these values. After a change, train it again."""

    time_constants: tuple[float, ...] = (0.3, 1.2, 4.0, 15.0)  # s, of the features' running means.
    velocity_time: float = 0.6  # s. Turns are measured from a mean velocity over this time.
    min_running_weight: float = 0.02  # The weight of a tagger who stands; a running one has 1 more.
    hidden_decay_rate: float = 3.0  # 1/s at which the weight of a chase with a hidden target falls.
    max_observed_time: float = 10.0  # s. A longer time gives the same feature.
    max_player_count: int = 12  # More players give the same feature.

    # Each is added to a quantity that may be zero, before a logarithm or a division.
    speed_offset: float = 0.2  # m/s
    pair_speed_offset: float = 0.3  # m/s
    squared_speed_offset: float = 0.1  # m²/s²
    distance_offset: float = 0.2  # m
    time_offset: float = 0.1  # s
    weight_offset: float = 0.01


_PARAMS = _Parameters()


class _ChaseFeatures(NamedTuple):
    """A value for each player, taken as a tagger who chases their likeliest target.

    `RelativeMotion` defines the aim. "Relative" means divided by the sum of the pair's speeds.
    """

    tagger_aim_cosine: Floats
    tagger_abs_aim_sine: Floats
    target_aim_cosine: Floats
    tagger_log_speed: Floats
    target_log_speed: Floats
    tagger_relative_velocity_change: Floats
    target_relative_velocity_change: Floats
    tagger_turn: Floats  # Its mean is large for people who run laps, and so always turn one way.
    tagger_abs_turn: Floats
    target_abs_turn: Floats
    log_distance: Floats
    relative_closing_speed: Floats
    relative_abs_closing_speed: Floats
    relative_abs_tangential_speed: Floats
    turn_away_from_target: Floats  # Negative if the tagger steers towards the target.
    turn_against_bearing_rate: Floats  # Negative if the tagger turns as the target's bearing does.
    tagger_probability: Floats


class _SceneFeatures(NamedTuple):
    """One value for the whole frame. The network gets the tanh of each."""

    total_chase_weight: float
    log_evidence_per_player: float
    tagger_fraction: float
    running_fraction: float


class _ContextFeatures(NamedTuple):
    """What the other features' reliability depends on. These are not averaged over time."""

    log_observed_time: float
    log_player_count: float
    log_position_stddev: float


_AVERAGED_FEATURES = (*_ChaseFeatures._fields, *_SceneFeatures._fields)
_TIME_CONSTANTS = np.array(_PARAMS.time_constants)[:, None]

# The network's inputs, in order. "log_distance_1.2s" is the running mean over 1.2 s.
FEATURES = (
    *(f"{name}_{time:g}s" for time in _PARAMS.time_constants for name in _AVERAGED_FEATURES),
    *_ContextFeatures._fields,
)


class GameFeatureExtractor:
    """Computes `FEATURES` in each frame."""

    def __init__(self) -> None:
        self._mean_velocity = np.zeros((0, 2))  # m/s, for each player
        self._means = np.zeros((len(_TIME_CONSTANTS), len(_AVERAGED_FEATURES)))
        self._mean_weights = np.full_like(_TIME_CONSTANTS, EPSILON)
        self._observed_time = 0.0  # s

    def update(
        self,
        players: PlayerStates,
        motion: RelativeMotion,
        running: Floats,
        tagger_probability: Floats,
        targets: Ints,
        log_evidence: float,
    ) -> Floats:
        """The values of `FEATURES`, given the role filter's results for this frame.

        For each player, `running` is the probability that they run, and `targets` is the row of
        their likeliest target. `log_evidence` is that of `RoleHypotheses`.
        """
        count = len(players)
        chases = self._chase_features(players, motion, running, tagger_probability, targets)
        weights = _chase_weights(players, running, tagger_probability, targets)
        total_weight = weights.sum()
        mean_chase = np.array(chases) @ weights / (total_weight + _PARAMS.weight_offset)
        scene = _SceneFeatures(
            total_chase_weight=total_weight,
            log_evidence_per_player=log_evidence / count,
            tagger_fraction=tagger_probability.sum() / count,
            running_fraction=running.sum() / count,
        )
        self._means, self._mean_weights = weighted_running_mean(
            mean=self._means,
            total_weight=self._mean_weights,
            sample=np.concatenate([mean_chase, np.tanh(scene)]),
            weight=sample_weight(players.dt, _TIME_CONSTANTS),
            dt=players.dt,
            decay_rate=1 / _TIME_CONSTANTS,
        )

        self._observed_time = min(self._observed_time + players.dt, _PARAMS.max_observed_time)
        context = _ContextFeatures(
            log_observed_time=math.log(self._observed_time + _PARAMS.time_offset),
            log_player_count=math.log(min(count, _PARAMS.max_player_count)),
            log_position_stddev=math.log(players.position_stddev),
        )
        return np.concatenate([self._means.ravel(), context])

    def _chase_features(
        self,
        players: PlayerStates,
        motion: RelativeMotion,
        running: Floats,
        tagger_probability: Floats,
        targets: Ints,
    ) -> _ChaseFeatures:
        rows = np.arange(len(players))
        to_target = (rows, targets)
        from_target = (targets, rows)
        velocity_change, turn = self._velocity_changes(players)
        aim_sine = motion.aim_sine[to_target]
        closing_speed = motion.radial_velocity[to_target] + motion.radial_velocity[from_target]
        tangential_speed = (
            motion.tangential_velocity[to_target] + motion.tangential_velocity[from_target]
        )
        pair_speed = motion.speed + motion.speed[targets] + _PARAMS.pair_speed_offset
        log_speed = np.log(motion.speed + _PARAMS.speed_offset)
        abs_turn = np.abs(turn)
        return _ChaseFeatures(
            tagger_aim_cosine=motion.aim_cosine[to_target] * running,
            tagger_abs_aim_sine=np.abs(aim_sine) * running,
            target_aim_cosine=motion.aim_cosine[from_target] * running[targets],
            tagger_log_speed=log_speed,
            target_log_speed=log_speed[targets],
            tagger_relative_velocity_change=velocity_change / pair_speed,
            target_relative_velocity_change=velocity_change[targets] / pair_speed,
            tagger_turn=turn,
            tagger_abs_turn=abs_turn,
            target_abs_turn=abs_turn[targets],
            log_distance=np.log(motion.distance[to_target] + _PARAMS.distance_offset),
            relative_closing_speed=closing_speed / pair_speed,
            relative_abs_closing_speed=np.abs(closing_speed) / pair_speed,
            relative_abs_tangential_speed=np.abs(tangential_speed) / pair_speed,
            turn_away_from_target=turn * aim_sine,
            turn_against_bearing_rate=turn * tangential_speed / pair_speed,
            tagger_probability=tagger_probability,
        )

    def _velocity_changes(self, players: PlayerStates) -> tuple[Floats, Floats]:
        """From each player's mean velocity to their present one: the change, and the turn.

        The change is in m/s. The turn is about the sine of the angle, positive to the left.
        """
        velocity = players.velocity
        mean = players.remap(self._mean_velocity, 0.0)
        # A new track's velocity is exactly zero, so the mean starts at the first one that is not.
        mean = np.where(mean == 0, velocity, mean)
        self._mean_velocity = running_mean(mean, velocity, players.dt, _PARAMS.velocity_time)
        cross_product = mean[:, 0] * velocity[:, 1] - mean[:, 1] * velocity[:, 0]
        turn = cross_product / (length(mean) * length(velocity) + _PARAMS.squared_speed_offset)
        return length(velocity - mean), turn


def _chase_weights(
    players: PlayerStates, running: Floats, tagger_probability: Floats, targets: Ints
) -> Floats:
    """Each player's weight in the mean chase: high for a running tagger with a visible target."""
    has_target = targets != np.arange(len(players))
    visibility = np.exp(-_PARAMS.hidden_decay_rate * players.unseen_for[targets])
    return tagger_probability * (_PARAMS.min_running_weight + running) * has_target * visibility
