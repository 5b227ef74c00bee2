"""Fits the shipped group model, one round after another, on simulated streams alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Bools, Ints
from socialscene_core.common.mlp import MLP, Weights
from socialscene_core.common.model_io import save_model
from socialscene_core.groups.detector import same_group
from socialscene_core.groups.learned.clustering import cluster_with_hysteresis
from socialscene_core.groups.learned.confidence_features import (
    CONFIDENCE_FEATURES,
    confidence_features,
)
from socialscene_core.groups.learned.frame import FrameGraph
from socialscene_core.groups.learned.layout import PairFeatures
from socialscene_core.groups.learned.rounds import (
    ROUND_FEATURES,
    FeatureExtractor,
    pair_probability,
)
from socialscene_core.learning.mlp import random_mlp, train_mlp
from socialscene_core.learning.shipped.data.groups import SCHEDULES, TrainingFrame, training_stream


@dataclass(frozen=True)
class _Parameters:
    streams_per_schedule: int = 16  # With fewer, scores on real data vary much with the seed.
    round_hidden_sizes: tuple[int, ...] = (64, 32)
    confidence_hidden_sizes: tuple[int, ...] = (12,)
    steps: int = 12_000  # For each network.
    learning_rate: float = 4e-3
    batch_size: int = 512
    # 1/s. About how many training rows each person gives. Consecutive frames are much alike.
    sample_rate: float = 1.0
    min_sample_interval: float = 0.2  # s. In sampling, a frame counts for at least this long.
    max_sample_interval: float = 1.0  # s. It counts for at most this, and a first frame does.
    confidence_frames: int = 1400  # The confidence network is fitted on this many frames.
    seed_stream: int = 3  # Combined with the seed, for random numbers that nothing else uses.


_PARAMS = _Parameters()


def rebuild(path: Path, seed: int) -> None:
    """Simulate the training data, fit the model, and save it."""
    rng = np.random.default_rng([seed, _PARAMS.seed_stream])
    examples = []
    for schedule in SCHEDULES * _PARAMS.streams_per_schedule:
        examples += training_stream(rng, schedule)
    save_model(path, "learned", fit_groups(examples, rng, _PARAMS.steps))


def fit_groups(
    examples: list[TrainingFrame], rng: np.random.Generator, steps: int
) -> dict[str, NDArray[Any]]:
    """The arrays of a model whose networks are each trained for `steps` steps."""
    rounds: list[MLP] = []
    arrays: dict[str, NDArray[Any]] = {}
    for name, features in ROUND_FEATURES.items():
        network = _fit_round(rounds, examples, rng, steps)
        rounds.append(network)
        arrays |= network.to_arrays(name, features)
    confidence = _fit_confidence(rounds, examples, rng, steps)
    return arrays | confidence.to_arrays("confidence", CONFIDENCE_FEATURES)


def exactly_right(group_of: Ints, true_group_of: Ints) -> Bools:
    """For each detected group, whether it has exactly the members of a true group."""
    members = np.flatnonzero(group_of >= 0)
    detected = group_of[members]
    labelled = true_group_of[members]
    sizes = np.bincount(group_of + 1)[1:]
    # The only possible match of a detected group is the true group of any one of its members.
    match = np.empty(len(sizes), np.intp)
    match[detected] = labelled
    shared_count = np.bincount(detected, labelled == match[detected], len(sizes))
    match_sizes = np.bincount(true_group_of + 1)[match + 1]
    return (match >= 0) & (shared_count == sizes) & (match_sizes == sizes)


def _extract(
    extractor: FeatureExtractor, examples: Iterable[TrainingFrame]
) -> Iterator[tuple[TrainingFrame, FrameGraph, PairFeatures]]:
    """Each example, with the extractor's results for it."""
    for example in examples:
        if example.elapsed is None:
            extractor.reset()
        frame, features = extractor.update(example.people, example.elapsed or 0.0, example.scene_of)
        yield example, frame, features


def _fit_round(
    earlier_rounds: list[MLP], examples: list[TrainingFrame], rng: np.random.Generator, steps: int
) -> MLP:
    """The next round's network. It starts from the weights of the previous round."""
    rows = []
    labels = []
    extractor = FeatureExtractor(earlier_rounds, training=True)
    for example, frame, features in _extract(extractor, examples):
        graph = frame.graph
        # Rows are sampled for each person and not each pair, or dense crowds would dominate.
        mean_degree = graph.sum_by_person(np.ones(len(graph.distance)))[graph.edges].mean(axis=0)
        interval = example.elapsed or _PARAMS.max_sample_interval
        interval = np.clip(interval, _PARAMS.min_sample_interval, _PARAMS.max_sample_interval)
        sample_probability = _PARAMS.sample_rate * interval / (mean_degree + 1)
        end, pair = np.nonzero(rng.random(graph.edges.shape) < sample_probability)
        rows.append(features[:, end, pair].T)
        labels.append(same_group(example.group_of, graph.edges)[pair])
    inputs = np.concatenate(rows)
    if earlier_rounds:
        initial = earlier_rounds[-1]
    else:
        initial = random_mlp(inputs, _PARAMS.round_hidden_sizes, rng)
    return _train(initial, inputs, np.concatenate(labels), rng, steps)


def _fit_confidence(
    rounds: list[MLP], examples: list[TrainingFrame], rng: np.random.Generator, steps: int
) -> MLP:
    """The network that gives the probability that a detected group is exactly right."""
    rows = []
    labels = []
    extractor = FeatureExtractor(rounds[:-1], training=True)
    for example, frame, features in _extract(extractor, examples[: _PARAMS.confidence_frames]):
        probability = pair_probability(rounds[-1], features)
        group_of = cluster_with_hysteresis(frame, probability, extractor.pair_history)
        group_features, _ = confidence_features(frame.graph, probability, group_of)
        rows.append(group_features)
        labels.append(exactly_right(group_of, example.group_of))
    inputs = np.concatenate(rows, dtype=np.float32)
    initial = random_mlp(inputs, _PARAMS.confidence_hidden_sizes, rng)
    return _train(initial, inputs, np.concatenate(labels), rng, steps)


def _train(
    initial: MLP, inputs: Weights, labels: Bools, rng: np.random.Generator, steps: int
) -> MLP:
    rate = _PARAMS.learning_rate
    return train_mlp(initial, inputs, labels, rng, steps=steps, rate=rate, batch=_PARAMS.batch_size)
