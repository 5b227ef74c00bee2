"""Adapts the shipped group model to a labelled venue.

The last round's network is trained further on the venue's pairs, and is also told where in the
room each pair stands.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans

from socialscene_core.common.geometry import Points, as_points, as_xy
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import MODEL_DIR, load_model
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import InputError
from socialscene_core.groups.learned.detector import (
    ROUNDS,
    as_rows,
    cues_after,
    read_rounds,
    together,
    verdict,
)
from socialscene_core.groups.learned.location_features import LocationFeatures
from socialscene_core.groups.learned.pair_features import Cues, FrameFeatures, PairFeatureExtractor
from socialscene_core.io.tables.dataset import Dataset
from socialscene_core.learning.labelled import evenly, labelled_frames, member_rows
from socialscene_core.learning.mlp import train_mlp
from socialscene_core.scene import People

_MOST_FRAMES, _MOST_POINTS = 3000, 2000
_SPOTS, _SPOT_WIDTH = 24, 0.8  # The width, in metres, grows where the spots lie far apart.
_STEPS, _RATE = 250, 1.5e-3
_PRIOR = 0.1  # The share of each target that is the shipped model's own verdict.


class _LastRound:
    """A stage that gives what the last round sees of each frame."""

    def __init__(self, rounds: Sequence[MLP]) -> None:
        self._rounds, self._timeline, self._observer = rounds, Timeline(), PairFeatureExtractor()

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, people: People) -> tuple[FrameFeatures, Cues]:
        elapsed = self._timeline.advance(people.t, people.frame_id)
        if elapsed is None:
            self._observer = PairFeatureExtractor()
        moment = self._observer.observe(people, elapsed or 0.0)
        return moment, cues_after(self._rounds[:-1], self._observer, moment)


def finetune(datasets: Sequence[Dataset], seed: int) -> dict[str, Any]:
    """The arrays of a whole model. The data sets must be in one frame, which the caller records."""
    shipped, rng = load_model(MODEL_DIR / "groups.npz", "learned"), np.random.default_rng(seed)
    rounds = read_rounds(shipped)
    seen = evenly(list(labelled_frames(datasets, _LastRound(rounds))), _MOST_FRAMES)
    if not any(cues.size for _, (_, cues), _ in seen):
        raise InputError(f"no labelled frame of {datasets[0].name} has two people near each other")
    places = _places(np.concatenate([moment.persons.at for _, (moment, _), _ in seen]), seed)
    rows, targets = [], []
    for people, (moment, cues), labels in seen:
        truth = together(member_rows(people, labels), moment.graph.ends)
        targets.append(np.tile(truth + _PRIOR * (verdict(rounds[-1], cues) - truth), 2))
        rows.append(as_rows(np.concatenate([cues, places.cues(moment)])))
    last = train_mlp(
        rounds[-1], np.concatenate(rows), np.concatenate(targets), rng, steps=_STEPS, rate=_RATE
    )
    return shipped | places.arrays() | last.arrays(f"round{ROUNDS - 1}")


def _places(stood_at: Points, seed: int) -> LocationFeatures:
    middle = stood_at.mean()
    xy = as_xy(np.array(evenly(list(stood_at - middle), _MOST_POINTS)))
    spots, spread = kmeans(xy, xy[np.random.default_rng(seed).permutation(len(xy))[:_SPOTS]])
    return LocationFeatures(middle + as_points(spots), max(_SPOT_WIDTH, 1.5 * spread))
