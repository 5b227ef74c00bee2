"""The default method: roles that last and change by a touch, or no game at all."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from socialscene_core.model_files import SHIPPED, load_model
from socialscene_core.perceptron import Perceptron
from socialscene_core.play.chases import CUES, Chases
from socialscene_core.play.pairs import Pairs, sigmoid
from socialscene_core.play.players import Field
from socialscene_core.play.roles import RULES, Role, Rule, Verdict

MODEL_KIND = "game"
STARTS_ABOVE, ENDS_BELOW = 1.0, -2.0  # Log-odds of a game. The gap keeps it from flickering.
NAMED_FOR = 10.0  # Seconds for which a game is on once its tagger has been named.


@cache
def _game_network() -> Perceptron:
    return Perceptron.read(load_model(SHIPPED / "game.npz", MODEL_KIND), "game", CUES)


class RoleFilter:
    def __init__(self) -> None:
        self._chases, self._network = Chases(), _game_network()
        self._game_on, self._assured_for = False, 0.0

    def update(
        self, field: Field, pairs: Pairs, rule: Rule, game_on: bool, named: Sequence[int]
    ) -> Verdict:
        """`game_on` says that a game is known to be, and `named` who its taggers are."""
        self._assured_for = NAMED_FOR if named else self._assured_for - field.dt
        known = game_on or self._assured_for > 0
        # Between games a touch freezes nobody, and those who were out are in again.
        rule = rule if known or self._game_on else RULES["classic"]
        shares, target, cues = self._chases.update(field, pairs, rule, named)
        odds = self._network(cues[None])[0].astype(float)
        self._game_on = known or bool(odds[0] > (ENDS_BELOW if self._game_on else STARTS_ABOVE))
        if not self._game_on:
            nobody = np.full(len(field), -1)
            probability = shares[Role.TAGGER] * sigmoid(odds - STARTS_ABOVE)
            return Verdict(False, np.full(len(field), Role.NONE), probability, nobody)
        role = shares.argmax(axis=0)
        probability = shares[Role.TAGGER].clip(0, 1)
        return Verdict(True, role, probability, np.where(role == Role.TAGGER, target, -1))
