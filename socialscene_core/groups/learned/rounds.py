"""The rounds of pair classification. The detector and its training both run them from here.

A round is a network that gives the probability that two people are together. Round 0 reads a pair's
geometry and motion. Each later round also reads features of the previous round's probabilities.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import ModelFile
from socialscene_core.common.person_state import IntervalState
from socialscene_core.groups.learned.context_features import (
    CONTEXT_FEATURES,
    ContextFeatureExtractor,
)
from socialscene_core.groups.learned.frame import FrameGraph
from socialscene_core.groups.learned.graph import NeighborGraph
from socialscene_core.groups.learned.history import FIRST_INTERVAL, MAX_AGE, PairHistory, Scenes
from socialscene_core.groups.learned.layout import PairFeatures, as_rows
from socialscene_core.groups.learned.pair_features import PAIR_FEATURES, PairFeatureExtractor
from socialscene_core.groups.learned.person_features import PersonFeatureExtractor
from socialscene_core.scene import People

# For each round in order: its name in a model file, and its inputs.
ROUND_FEATURES = {
    "round0": PAIR_FEATURES,
    "round1": PAIR_FEATURES + CONTEXT_FEATURES,
    "round2": PAIR_FEATURES + CONTEXT_FEATURES,
}
LAST_ROUND = "round2"


def load_rounds(model: ModelFile, location_features: tuple[str, ...] = ()) -> list[MLP]:
    """The network of each round. The last one also reads a venue's `location_features`."""
    inputs = ROUND_FEATURES | {LAST_ROUND: ROUND_FEATURES[LAST_ROUND] + location_features}
    return [MLP.from_model(model, name, features) for name, features in inputs.items()]


def pair_probability(network: MLP, features: PairFeatures) -> Floats:
    """The (pairs,) probabilities of being together, from the mean of the two ends' logits."""
    logits = network(as_rows(features)).reshape(2, -1)
    return expit((logits[0] + logits[1]) / 2, dtype=float)


class FeatureExtractor:
    """Runs `earlier_rounds` on a stream, and gives the inputs of the round that follows them."""

    def __init__(self, earlier_rounds: Sequence[MLP], training: bool = False) -> None:
        self._earlier_rounds = earlier_rounds
        self._training = training
        self.reset()

    def reset(self) -> None:
        self._person_features = PersonFeatureExtractor()
        self._pair_features = PairFeatureExtractor(self._training)
        self._context_features = [ContextFeatureExtractor() for _ in self._earlier_rounds]
        self._pair_history = IntervalState(PairHistory.zeros, MAX_AGE)
        self._interval = 0.0  # s. The last time between frames that was not 0.

    @property
    def pair_history(self) -> PairHistory:
        """A row for each pair of the newest frame."""
        return self._pair_history.rows

    def update(
        self, people: People, elapsed: float, scene_of: Ints | None = None
    ) -> tuple[FrameGraph, PairFeatures]:
        """The graph and the features of a frame, `elapsed` seconds after the previous one.

        Training puts many scenes in one frame. `scene_of` is then each person's scene, from 0.
        """
        is_first = not self._interval
        dt = FIRST_INTERVAL if is_first and not elapsed else elapsed
        self._interval = dt or self._interval
        frame = self._begin_frame(people, dt, scene_of)
        pair_features = self._pair_features.update(frame, self.pair_history)
        features = pair_features
        for index, network in enumerate(self._earlier_rounds):
            context_features = self._context_features[index].update(
                frame, pair_probability(network, features), self.pair_history.probability(index)
            )
            features = np.concatenate([pair_features, context_features])
        return frame, features

    def _begin_frame(self, people: People, dt: float, scene_of: Ints | None) -> FrameGraph:
        """Update the people, find their pairs, and arrange the history for those pairs."""
        person_features = self._person_features.update(people, dt)
        graph = NeighborGraph(person_features.position)
        track_ids = person_features.track_id[graph.edges]
        lower_ids = np.minimum(track_ids[0], track_ids[1]).tolist()
        higher_ids = np.maximum(track_ids[0], track_ids[1]).tolist()
        self._pair_history.advance(tuple(zip(lower_ids, higher_ids, strict=True)), dt)
        if scene_of is None:
            scene_of = np.zeros(len(people), np.intp)
        return FrameGraph(person_features, graph, Scenes(scene_of, graph.edges), dt, self._interval)
