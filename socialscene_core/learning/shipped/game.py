"""Builds the shipped network that tells a game of tag from other motion, from the simulators."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.common.model_io import save_model
from socialscene_core.io.tables.roles import LabelledRoles
from socialscene_core.learning.shipped.data.tag import varied_play
from socialscene_core.learning.shipped.sklearn_mlp import fit_mlp
from socialscene_core.play.game_detector import MODEL_KIND
from socialscene_core.play.game_features import GameFeatures
from socialscene_core.play.players import PlayerTracker
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.roles import RULES

# For each kind of scene, how many long recordings, and how many that show only the first moments.
SCENES = {
    "lifelike": (450, 700),
    "paper": (60, 900),
    "run": (130, 900),
    "joggers": (130, 250),
    "crowd": (90, 200),
    "street": (220, 300),
    "frantic": (70, 100),
    "watched": (110, 150),
    "patchy": (170, 50),
    "plaza": (130, 60),
}
LONG, SHORT = 20.0, 1.6  # Seconds.
_SEEDS = 1_000_000  # Each build has this many of its own, and none that a benchmark uses.
_EXAMPLE_EVERY = 0.1  # Seconds, so that a slow tracker counts for as much as a fast one.


def rebuild(path: Path, seed: int) -> None:
    seeds = iter(range((seed + 1) * _SEEDS, (seed + 2) * _SEEDS))
    rows = [
        row
        for kind, counts in SCENES.items()
        for duration in np.repeat([LONG, SHORT], counts)
        for row in examples(varied_play(next(seeds), kind, duration))
    ]
    cues, games = map(np.array, zip(*rows, strict=True))
    network = fit_mlp(cues, games, (32, 16), seed, epochs=18, penalty=0.05)
    save_model(path, MODEL_KIND, network.arrays("game"))


def examples(recording: list[LabelledRoles]) -> Iterator[tuple[Floats, bool]]:
    """The cues at moments of a recording, and whether a game is on."""
    players, chases, last_t, due = PlayerTracker(), GameFeatures(), 0.0, 0.0
    for (_, _, people), role in recording:
        field = players.update(people.t, people.t - last_t, people.ids, people.xy)
        last_t = people.t
        if not len(field):
            chases = GameFeatures()
            continue
        cues = chases.update(field, RelativeMotion(field.xy, field.velocity), RULES["classic"]).cues
        due = max(due, people.t - field.dt)
        while due <= people.t:
            due += _EXAMPLE_EVERY
            yield cues, bool(role.any())
