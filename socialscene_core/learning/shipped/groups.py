"""Fits the shipped group model, one round after another, on simulated streams alone."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from socialscene_core.common.geometry import Bools, Ints
from socialscene_core.common.mlp import MLP, Weights
from socialscene_core.common.model_io import save_model
from socialscene_core.groups.learned.clustering import group_cues
from socialscene_core.groups.learned.detector import ROUNDS, cues_after, settle, together, verdict
from socialscene_core.groups.learned.pair_features import Cues, FrameFeatures, PairFeatureExtractor
from socialscene_core.learning.mlp import random_mlp, train_mlp
from socialscene_core.learning.shipped.data.groups import SCHEDULES, Example, training_stream

_REPEATS = 16  # Lessons on each schedule. With fewer, real scores vary much with the seed.
_HIDDEN, _CONFIDENCE_HIDDEN = (64, 32), (12,)
_STEPS, _RATE, _BATCH = 12_000, 4e-3, 512
_ROWS_A_SECOND = 1.0  # About how many rows each person gives. Neighbouring frames are much alike.
_CONFIDENCE_FRAMES = 1400


def rebuild(path: Path, seed: int) -> None:
    rng = np.random.default_rng([seed, 3])
    examples = [e for schedule in SCHEDULES * _REPEATS for e in training_stream(rng, schedule)]
    save_model(path, "learned", fit_groups(examples, rng, _STEPS))


def fit_groups(examples: list[Example], rng: np.random.Generator, steps: int) -> dict[str, Weights]:
    rounds: list[MLP] = []
    arrays: dict[str, Weights] = {}
    for number in range(ROUNDS):
        rounds.append(_fit_round(rounds, examples, rng, steps))
        arrays |= rounds[-1].arrays(f"round{number}")
    return arrays | _fit_confidence(rounds, examples, rng, steps).arrays("confidence")


def replay(
    rounds: Sequence[MLP], examples: Iterable[Example]
) -> Iterator[tuple[Example, PairFeatureExtractor, FrameFeatures, Cues]]:
    """Each example, with what the round that follows `rounds` sees of it."""
    for example in examples:
        if example.elapsed is None:
            observer = PairFeatureExtractor(training=True)
        moment = observer.observe(example.people, example.elapsed or 0.0, example.venue_of)
        yield example, observer, moment, cues_after(rounds, observer, moment)


def exactly_right(found: Ints, truth: Ints) -> Bools:
    """For each group found, whether it is one of the true groups."""
    members, sizes = np.flatnonzero(found >= 0), np.bincount(found + 1)[1:]
    guess = np.empty(len(sizes), np.intp)
    guess[found[members]] = truth[members]
    agreeing = np.bincount(found[members], truth[members] == guess[found[members]], len(sizes))
    return (guess >= 0) & (agreeing == sizes) & (np.bincount(truth + 1)[guess + 1] == sizes)


def _fit_round(
    rounds: list[MLP], examples: list[Example], rng: np.random.Generator, steps: int
) -> MLP:
    """The round that follows `rounds`. It starts from the weights of the one before."""
    rows, labels = [], []
    for example, _, moment, cues in replay(rounds, examples):
        graph = moment.graph
        # Rows are drawn for each person, not each pair, or packed rooms would drown out the rest.
        pairs_each = graph.total(np.ones(graph.ends.shape))[graph.ends].mean(axis=0)
        share = _ROWS_A_SECOND * np.clip(example.elapsed or 1.0, 0.2, 1.0) / (pairs_each + 1)
        end, pair = np.nonzero(rng.random(graph.ends.shape) < share)
        rows.append(cues[:, end, pair].T)
        labels.append(together(example.group_of, graph.ends)[pair])
    features, targets = np.concatenate(rows), np.concatenate(labels)
    start = rounds[-1] if rounds else random_mlp(features, _HIDDEN, rng)
    return train_mlp(start, features, targets, rng, steps=steps, rate=_RATE, batch=_BATCH)


def _fit_confidence(
    rounds: list[MLP], examples: list[Example], rng: np.random.Generator, steps: int
) -> MLP:
    rows, labels = [], []
    for example, observer, moment, cues in replay(rounds[:-1], examples[:_CONFIDENCE_FRAMES]):
        chances = verdict(rounds[-1], cues)
        found = settle(observer, moment, chances)
        rows.append(group_cues(moment.graph, chances, found)[0])
        labels.append(exactly_right(found, example.group_of))
    features, targets = np.concatenate(rows, dtype=np.float32), np.concatenate(labels)
    start = random_mlp(features, _CONFIDENCE_HIDDEN, rng)
    return train_mlp(start, features, targets, rng, steps=steps, rate=_RATE, batch=_BATCH)
