"""The default group detector: small networks, fitted on the simulator, that judge pairs in rounds.

The first round sees a pair's geometry and motion. Each later one also sees what the round before
made of the pair, of its neighbours and of its past. Average linkage then forms the groups.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Bools, Floats, Ints, as_xy
from socialscene_core.common.mlp import MLP
from socialscene_core.common.model_io import ModelFile
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.learned.clustering import GROUP_CUES, group_cues, link
from socialscene_core.groups.learned.location_features import LocationFeatures
from socialscene_core.groups.learned.pair_features import (
    FIRST_CUES,
    LATER_CUES,
    Cues,
    FrameFeatures,
    PairFeatureExtractor,
)
from socialscene_core.scene import People

ROUNDS = 3
_HYSTERESIS = 0.15  # How far beyond even odds a pair must go for the last frame to be overruled.
_HYSTERESIS_TIME = 3.0  # Seconds over which that margin fades.
# With no facing, a ring can be the likeliest reading although none of its pairs reaches even odds.
_BENEFIT_OF_DOUBT = 0.08
# Taken off the log odds that a group is right: people's labels are less sure than a simulator's.
_MODESTY = 0.6
# Two people stand in file if both usually face along the line between them, the same way.
_IN_FILE, _STANDING = 0.85, 0.4  # The least component of their facings, and the most m/s.


class LearnedDetector:
    def __init__(self, model: ModelFile) -> None:
        self._places = LocationFeatures.read(model)
        self._rounds = read_rounds(model, self._places.cue_count if self._places else 0)
        self._confidence = MLP.read(model, "confidence", GROUP_CUES)
        self.frame_id = str(model.get("frame_id", ""))
        self.reset()

    def reset(self) -> None:
        self._observer = PairFeatureExtractor()

    def update(self, people: People, elapsed: float) -> Partition:
        moment = self._observer.observe(people, elapsed)
        cues = cues_after(self._rounds[:-1], self._observer, moment)
        if self._places:
            cues = np.concatenate([cues, self._places.cues(moment)])
        chances = verdict(self._rounds[-1], cues)
        group_of = _without_files(settle(self._observer, moment, chances), moment)
        evidence, strength = group_cues(moment.graph, chances, group_of)
        confidence = logistic(self._confidence(evidence)[:, 0] - _MODESTY)
        return Partition(group_of, strength, as_xy(moment.persons.velocity), confidence)


def read_rounds(model: ModelFile, place_cues: int = 0) -> list[MLP]:
    inputs = [FIRST_CUES] + [FIRST_CUES + LATER_CUES] * (ROUNDS - 1)
    inputs[-1] += place_cues
    return [MLP.read(model, f"round{k}", count) for k, count in enumerate(inputs)]


def cues_after(
    rounds: Sequence[MLP], observer: PairFeatureExtractor, moment: FrameFeatures
) -> Cues:
    """What the round that follows `rounds` sees."""
    cues = moment.cues
    for number, network in enumerate(rounds):
        later = observer.reconsider(moment, verdict(network, cues), f"round{number}")
        cues = np.concatenate([moment.cues, later])
    return cues


def as_rows(cues: Cues) -> Cues:
    """A row for the first end of each pair, then one for the second."""
    return cues.reshape(len(cues), -1).T


def verdict(network: MLP, cues: Cues) -> Floats:
    """The chance that each pair is together, from the mean of its two ends' logits."""
    logits = network(as_rows(cues)).reshape(2, -1)
    return logistic((logits[0] + logits[1]) / 2)


def settle(observer: PairFeatureExtractor, moment: FrameFeatures, chances: Floats) -> Ints:
    """Each person's group, or -1, with doubtful pairs left as they were in the last frame."""
    before = observer.pairs.rows("together", 1)[0]
    inertia = _HYSTERESIS * np.exp(-moment.dt / _HYSTERESIS_TIME)
    blind = 1 - moment.persons.trust[moment.graph.ends].sum(axis=0) / 2
    group_of = link(moment.graph, chances - 0.5 + inertia * before + _BENEFIT_OF_DOUBT * blind)
    before[:] = np.where(together(group_of, moment.graph.ends), 1.0, -1.0)
    return group_of


def _without_files(group_of: Ints, moment: FrameFeatures) -> Ints:
    """Parts the pairs who stand one behind the other: a queue too short to look like one."""
    graph, persons = moment.graph, moment.persons
    ahead = (persons.usual_facing[graph.ends] * graph.along[0].conj()).real
    ends = graph.ends[:, (ahead.min(axis=0) > _IN_FILE) | (ahead.max(axis=0) < -_IN_FILE)]
    ends = ends[:, together(group_of, ends)]
    if not ends.size:
        return group_of
    size = np.bincount(group_of + 1)
    files = group_of[ends[0, (np.abs(persons.velocity[ends]) < _STANDING).all(axis=0)]] + 1
    kept = np.ones(len(size), bool)
    kept[0], kept[files] = False, size[files] > 2
    return np.where(kept, kept.cumsum() - 1, -1)[group_of + 1]


def together(group_of: Ints, ends: Ints) -> Bools:
    first, second = group_of[ends]
    return (first == second) & (first >= 0)


def logistic(logits: NDArray[Any]) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2, dtype=float)
