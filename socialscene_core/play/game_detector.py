"""The default method: roles that last and change by a touch, or no game at all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.play.game_features import CUES, GameFeatures
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion, sigmoid
from socialscene_core.play.roles import RULES, Role, RoleEstimate, Rule

MODEL_KIND = "game"
# Log-odds of a game. The network was fitted on as many games as other scenes, which is fair at
# first sight; but in a scene that has been calm for some seconds, the start of a game is rare.
STARTS_ABOVE, STARTS_ABOVE_IF_CALM, CALM_AFTER = 0.0, 3.0, 5.0
ENDS_BELOW = -3.0
LONGEST_BREAK = 60.0  # Seconds. A game may resume for as long as it was played, up to this.
# So that it does not flicker, a game starts only with a clear tagger, and then lasts some seconds.
CLEAR_TAGGER, SHORTEST_GAME = 0.8, 1.0
NAMED_FOR = 10.0  # Seconds for which a game is on once its tagger has been named.


@cache
def _game_network() -> MLP:
    return MLP.read(load_model(MODEL_DIR / "game.npz", MODEL_KIND), "game", CUES)


class RoleFilter:
    def __init__(self) -> None:
        self._chases, self._network = GameFeatures(), _game_network()
        self._game_on, self._assured_for, self._calm_for = False, 0.0, 0.0
        self._fresh = True  # To a new filter, everyone is a newcomer.

    def update(
        self,
        field: PlayerStates,
        pairs: RelativeMotion,
        rule: Rule,
        game_on: bool,
        named: Sequence[int],
    ) -> RoleEstimate:
        """`game_on` says that a game is known to be, and `named` who its taggers are."""
        if self._fresh:
            field, self._fresh = replace(field, came_from=np.full(len(field), -1)), False
        self._assured_for = NAMED_FOR if named else self._assured_for - field.dt
        known = game_on or self._assured_for > 0
        # Between games a touch freezes nobody, and those who were out are in again.
        rule = rule if known or self._game_on else RULES["classic"]
        shares, target, cues = self._chases.update(field, pairs, rule, named)
        odds = self._network(cues[None])[0].astype(float)
        self._decide(known, float(odds[0]), shares[Role.TAGGER].max(), field.dt)
        if not self._game_on:
            nobody = np.full(len(field), -1)
            probability = np.minimum(shares[Role.TAGGER] * sigmoid(odds), 0.5)
            return RoleEstimate(False, np.full(len(field), Role.NONE), probability, nobody)
        role = shares.argmax(axis=0)
        probability = shares[Role.TAGGER].clip(0, 1)
        return RoleEstimate(True, role, probability, np.where(role == Role.TAGGER, target, -1))

    def _decide(self, known: bool, odds: float, clearest_tagger: float, dt: float) -> None:
        needed = np.interp(self._calm_for, (0, CALM_AFTER), (STARTS_ABOVE, STARTS_ABOVE_IF_CALM))
        if known or self._game_on:
            self._game_on = known or odds > ENDS_BELOW
        elif odds > needed and clearest_tagger > CLEAR_TAGGER:
            self._game_on, self._assured_for = True, SHORTEST_GAME
        if self._game_on:
            self._calm_for = max(min(self._calm_for, 0.0) - dt, -LONGEST_BREAK)
        else:
            self._calm_for += dt
