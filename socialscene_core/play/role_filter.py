"""The method "filter": roles persist until a touch changes them, and there may be no game."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from socialscene_core.common.geometry import Floats
from socialscene_core.play.game_detector import GameDetector, game_logit
from socialscene_core.play.game_features import GameFeatureExtractor
from socialscene_core.play.likelihood import MotionLikelihood
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.role_hypotheses import RoleHypotheses
from socialscene_core.play.roles import RULES, Role, RoleEstimate, Rule
from socialscene_core.play.targets import TargetEstimator

_MAX_TAGGER_PROBABILITY_WITHOUT_GAME = 0.5  # So that the probability agrees with the role NONE.


class RoleFilter:
    """Estimates roles as if a game were on, and then decides separately whether one is."""

    def __init__(self) -> None:
        self._likelihood = MotionLikelihood()
        self._hypotheses = RoleHypotheses()
        self._targets = TargetEstimator()
        self._feature_extractor = GameFeatureExtractor()
        self._game_detector = GameDetector()
        self._is_first_frame = True
        self.game_features: Floats | None = None  # The game network's inputs in the last frame.

    def update(
        self,
        players: PlayerStates,
        motion: RelativeMotion,
        rule: Rule,
        known_on: bool,
        named_taggers: Sequence[int],
    ) -> RoleEstimate:
        """Process a frame with at least one player.

        `known_on` says that a game is known to be on. `named_taggers`, if there are any, are the
        rows of the players who start a new round as its only taggers.
        """
        if self._is_first_frame:
            # The tracker may be older than this filter, to which every player is new.
            players = replace(players, previous_rows=np.full(len(players), -1))
            self._is_first_frame = False
        if not (known_on or named_taggers or self._game_detector.game_on):
            # Between games a touch freezes nobody, and players who were out are runners again.
            rule = RULES["classic"]

        evidence = self._likelihood.update(players, motion)
        role_probabilities = self._hypotheses.update(
            players, motion.distance, evidence, rule, named_taggers
        )
        tagger_probability = role_probabilities[Role.TAGGER]
        targets, is_chasing = self._targets.update(
            players, evidence, role_probabilities[Role.RUNNER]
        )
        self.game_features = self._feature_extractor.update(
            players,
            motion,
            evidence.running,
            tagger_probability,
            targets,
            self._hypotheses.log_evidence,
        )
        logit = np.inf if known_on else game_logit(self.game_features)
        self._game_detector.update(
            players.dt,
            logit,
            tagger_probability.max(),
            known_on=known_on,
            taggers_named=bool(named_taggers),
        )

        if not self._game_detector.game_on:
            return _estimate_without_game(tagger_probability * expit(logit))
        role = role_probabilities.argmax(axis=0)
        return RoleEstimate(
            game_on=True,
            role=role,
            tagger_probability=tagger_probability.clip(0, 1),
            target=np.where((role == Role.TAGGER.value) & is_chasing, targets, -1),
        )


def _estimate_without_game(tagger_probability: Floats) -> RoleEstimate:
    return RoleEstimate(
        game_on=False,
        role=np.full(len(tagger_probability), Role.NONE.value),
        tagger_probability=np.minimum(tagger_probability, _MAX_TAGGER_PROBABILITY_WITHOUT_GAME),
        target=np.full(len(tagger_probability), -1),
    )
