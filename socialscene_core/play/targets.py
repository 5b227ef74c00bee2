"""Estimates which runner each player is chasing."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import EPSILON, Bools, Floats, Ints
from socialscene_core.common.running_mean import running_mean
from socialscene_core.play.likelihood import MotionEvidence
from socialscene_core.play.players import PlayerStates


@dataclass(frozen=True)
class _Parameters:
    smoothing_time: float = 0.3  # s. The time constant of the scores, so that arrows are steady.
    aim_exponent: int = 3  # On the chase likelihood, to separate runners at similar bearings.
    min_score: float = 0.3  # A player whose best score is lower is chasing nobody.


_PARAMS = _Parameters()


class TargetEstimator:
    """Keeps a running mean of a score for each (actor i, runner j):

    prior[i, j] = ∛attention_weight[i, j] * P(j is a runner), which is about 1 / distance
    score[i, j] = prior[i, j] / Σ_j prior[i, j] * chase_ratio[i, j]³ * P(i is running)
    """

    def __init__(self) -> None:
        self._mean_score = np.zeros((0, 0))

    def update(
        self, players: PlayerStates, evidence: MotionEvidence, runner_probability: Floats
    ) -> tuple[Ints, Bools]:
        """The row of each player's likeliest target, and whether they are chasing that target."""
        prior = np.cbrt(evidence.attention_weight) * runner_probability
        score = prior * evidence.chase_ratio**_PARAMS.aim_exponent * evidence.running[:, None]
        score /= prior.sum(axis=1, keepdims=True) + EPSILON
        mean_score = players.remap(self._mean_score, 0.0, axes=(0, 1))
        self._mean_score = running_mean(mean_score, score, players.dt, _PARAMS.smoothing_time)
        # The prior breaks ties, so the target of a player who has never run is the nearest runner.
        ranking = (self._mean_score + EPSILON * prior) * runner_probability
        return ranking.argmax(axis=1), ranking.max(axis=1) > _PARAMS.min_score
