"""Decides whether a game is on: a network gives a logit, and a state machine adds hysteresis."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from socialscene_core.common.geometry import Floats
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.play.game_features import FEATURES

MODEL_KIND = "game"
NETWORK_NAME = "game"


@dataclass(frozen=True)
class _Parameters:
    # The network was trained on as many games as other scenes. That prior suits a scene that has
    # only just been seen, but after some seconds with no game, the start of one is rare.
    start_logit: float = 0.0  # A game starts above this, in a new scene or during a break.
    idle_start_logit: float = 3.0  # The threshold rises linearly to this while the scene is idle.
    idle_rise_time: float = 5.0  # s that this rise takes.
    end_logit: float = -3.0  # A game ends below this.
    max_break: float = 60.0  # s. A break may last as long as the game was played, up to this.
    min_tagger_probability: float = 0.8  # A game starts only if someone is this likely a tagger.
    min_game_time: float = 1.0  # s for which a game stays on after it was detected.
    min_named_game_time: float = 10.0  # s for which a game stays on after its taggers were named.


_PARAMS = _Parameters()


@cache
def _shipped_network() -> MLP:
    return MLP.from_model(load_model(MODEL_DIR / "game.npz", MODEL_KIND), NETWORK_NAME, FEATURES)


def game_logit(features: Floats) -> float:
    """The log-odds that a game is on, given the values of `FEATURES` in one frame."""
    return float(_shipped_network()(features[None])[0, 0])


class GameState(Enum):
    IDLE = auto()  # No game. The longer this lasts, the more evidence a start needs.
    PLAYING = auto()
    BREAK = auto()  # No game, but there was one recently, and it resumes easily.


class GameDetector:
    """A state machine that starts in IDLE.

    From            To        When
    IDLE or BREAK   PLAYING   a game is known to be on, or taggers are named, or the logit is above
                              the start threshold and one player is very likely a tagger
    PLAYING         BREAK     the logit is below `end_logit`, the minimum time has passed, and the
                              game is not known to be on
    BREAK           IDLE      the time allowed for the break has passed
    """

    def __init__(self) -> None:
        self.state = GameState.IDLE
        self._min_time_left = 0.0  # s for which the game must stay on.
        self._break_time_left = 0.0  # s. It grows in PLAYING, and shrinks in BREAK.
        self._idle_for = 0.0  # s in IDLE, and 0 in the other states.

    @property
    def game_on(self) -> bool:
        return self.state is GameState.PLAYING

    def update(
        self,
        dt: float,
        logit: float,
        max_tagger_probability: float,
        *,
        known_on: bool = False,
        taggers_named: bool = False,
    ) -> None:
        """Process one frame, `dt` seconds after the last. `logit` is that of `game_logit`."""
        self._min_time_left = max(self._min_time_left - dt, 0.0)
        if taggers_named:
            self._min_time_left = _PARAMS.min_named_game_time

        if known_on or self._min_time_left > 0:
            self.state = GameState.PLAYING
        elif self.state is GameState.PLAYING:
            if logit <= _PARAMS.end_logit:
                self.state = GameState.BREAK
        elif (
            logit > self._start_logit() and max_tagger_probability > _PARAMS.min_tagger_probability
        ):
            self.state = GameState.PLAYING
            self._min_time_left = _PARAMS.min_game_time
        self._advance_timers(dt)

    def _start_logit(self) -> float:
        rise = min(self._idle_for / _PARAMS.idle_rise_time, 1.0)
        return _PARAMS.start_logit + rise * (_PARAMS.idle_start_logit - _PARAMS.start_logit)

    def _advance_timers(self, dt: float) -> None:
        if self.state is GameState.PLAYING:
            self._break_time_left = min(self._break_time_left + dt, _PARAMS.max_break)
            self._idle_for = 0.0
        elif self.state is GameState.IDLE:
            self._idle_for += dt
        elif dt < self._break_time_left:
            self._break_time_left -= dt
        else:
            self.state = GameState.IDLE
            self._idle_for = dt - self._break_time_left
            self._break_time_left = 0.0
