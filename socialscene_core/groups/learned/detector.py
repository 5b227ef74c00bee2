"""The default group detector: small networks classify pairs, and clustering forms the groups."""

import numpy as np
from scipy.special import expit

from socialscene_core.common.geometry import as_xy
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import ModelFile
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.learned.clustering import cluster_with_hysteresis, split_queue_pairs
from socialscene_core.groups.learned.confidence_features import (
    CONFIDENCE_FEATURES,
    confidence_features,
)
from socialscene_core.groups.learned.location_features import LocationFeatures
from socialscene_core.groups.learned.rounds import FeatureExtractor, load_rounds, pair_probability
from socialscene_core.scene import People

# Added to the logit of a group's confidence. The network is fitted on simulator labels, and is
# overconfident on labels that people made.
_CONFIDENCE_LOGIT_OFFSET = -0.6


class LearnedDetector:
    """A `Detector` that runs the shipped model, or one that was fine-tuned for a venue."""

    def __init__(self, model: ModelFile) -> None:
        self.frame_id = str(model.get("frame_id", ""))
        self._location = LocationFeatures.from_model(model)
        rounds = load_rounds(model, self._location.names if self._location else ())
        self._extractor = FeatureExtractor(rounds[:-1])
        self._last_round = rounds[-1]
        self._confidence = MLP.from_model(model, "confidence", CONFIDENCE_FEATURES)

    def reset(self) -> None:
        self._extractor.reset()

    def update(self, people: People, elapsed: float) -> Partition:
        frame, features = self._extractor.update(people, elapsed)
        if self._location:
            features = np.concatenate([features, self._location.extract(frame)])
        probability = pair_probability(self._last_round, features)

        group_of = cluster_with_hysteresis(frame, probability, self._extractor.pair_history)
        group_of = split_queue_pairs(frame, group_of)

        group_features, strength = confidence_features(frame.graph, probability, group_of)
        logits = self._confidence(group_features)[:, 0] + _CONFIDENCE_LOGIT_OFFSET
        confidence = expit(logits, dtype=float)
        return Partition(group_of, strength, as_xy(frame.people.velocity), confidence)
