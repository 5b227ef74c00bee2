"""Trains the shipped network that tells a game of tag from other motion, on simulated scenes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.common.model_io import save_model
from socialscene_core.io.tables.role_labels import LabelledRoles
from socialscene_core.learning.mlp import fit_mlp
from socialscene_core.learning.shipped.data.tag import varied_play
from socialscene_core.play.game_detector import MODEL_KIND, NETWORK_NAME
from socialscene_core.play.game_features import FEATURES
from socialscene_core.play.stage import PlaySettings, RoleFinder


@dataclass(frozen=True)
class _Parameters:
    long_duration: float = 20.0  # s
    short_duration: float = 1.6  # s. Short recordings teach the network to decide early.
    example_period: float = 0.1  # s, so that a slow tracker gives as many examples as a fast one.
    seeds_per_build: int = 1_000_000  # Each build has its own range, above the benchmarks' seeds.
    hidden: tuple[int, ...] = (32, 16)  # Units in each hidden layer.
    epochs: int = 18
    penalty: float = 0.05  # The L2 penalty of `fit_mlp`.


_PARAMS = _Parameters()


class _RecordingCounts(NamedTuple):
    long: int
    short: int


# `varied_play` describes the kinds of scene.
SCENES = {
    "lifelike": _RecordingCounts(long=450, short=700),
    "paper": _RecordingCounts(long=60, short=900),
    "run": _RecordingCounts(long=130, short=900),
    "joggers": _RecordingCounts(long=130, short=250),
    "crowd": _RecordingCounts(long=90, short=200),
    "street": _RecordingCounts(long=220, short=300),
    "frantic": _RecordingCounts(long=70, short=100),
    "watched": _RecordingCounts(long=110, short=150),
    "patchy": _RecordingCounts(long=170, short=50),
    "plaza": _RecordingCounts(long=130, short=60),
}


def rebuild(path: Path, seed: int) -> None:
    rows = [example for recording in _recordings(seed) for example in examples(recording)]
    features, labels = zip(*rows, strict=True)
    network = fit_mlp(
        np.array(features),
        np.array(labels),
        _PARAMS.hidden,
        seed,
        epochs=_PARAMS.epochs,
        penalty=_PARAMS.penalty,
    )
    save_model(path, MODEL_KIND, network.to_arrays(NETWORK_NAME, FEATURES))


def _recordings(seed: int) -> Iterator[list[LabelledRoles]]:
    scene_seed = (seed + 1) * _PARAMS.seeds_per_build
    for kind, counts in SCENES.items():
        durations = [_PARAMS.long_duration] * counts.long + [_PARAMS.short_duration] * counts.short
        for duration in durations:
            yield varied_play(scene_seed, kind, duration)
            scene_seed += 1


def examples(recording: list[LabelledRoles]) -> Iterator[tuple[Floats, bool]]:
    """The values of `FEATURES` at regular times of a recording, and whether a game is on then."""
    # With `game_on`, the stage computes the same features but does not need the old network.
    finder = RoleFinder(PlaySettings(game_on=True))
    next_example_t = 0.0
    for frame, role in recording:
        finder.update(frame.people)
        features = finder.game_features
        if features is None:
            next_example_t = max(next_example_t, frame.people.t)
            continue
        while next_example_t <= frame.people.t:
            yield features, bool(role.any())
            next_example_t += _PARAMS.example_period
