"""Fits the shipped group model, one round after another, on simulated streams alone."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from socialscene_core.geometry import Bools, Ints
from socialscene_core.groups.cues import Cues, Moment, Observer
from socialscene_core.groups.learned import ROUNDS, cues_after, settle, verdict
from socialscene_core.groups.linkage import group_cues
from socialscene_core.learning.group_lessons import SCHEDULES, Example, lesson
from socialscene_core.learning.perceptrons import fit_perceptron
from socialscene_core.model_files import save_model
from socialscene_core.perceptron import Perceptron

_REPEATS = 6  # Lessons on each schedule.
_HIDDEN = (64, 32)
_EPOCHS = 6
_ROWS_A_SECOND = 0.2  # The share of a frame's rows that are kept, for each second that it lasts.


def rebuild(path: Path, seed: int) -> None:
    rng = np.random.default_rng([seed, 3])
    examples = [e for schedule in SCHEDULES * _REPEATS for e in lesson(rng, schedule)]
    save_model(path, "learned", fit_groups(examples, rng))


def fit_groups(examples: list[Example], rng: np.random.Generator) -> dict[str, NDArray[np.float32]]:
    rounds: list[Perceptron] = []
    arrays = {}
    for number in range(ROUNDS):
        rounds.append(_fit_round(rounds, examples, rng))
        arrays |= rounds[-1].arrays(f"round{number}")
    return arrays | _fit_confidence(rounds, examples, rng).arrays("confidence")


def replay(
    rounds: Sequence[Perceptron], examples: Iterable[Example]
) -> Iterator[tuple[Example, Observer, Moment, Cues]]:
    """Each example, with what the round that follows `rounds` sees of it."""
    for example in examples:
        if example.elapsed is None:
            observer = Observer()
        moment = observer.observe(example.people, example.elapsed or 0.0)
        yield example, observer, moment, cues_after(rounds, observer, moment)


def together(group_of: Ints, ends: Ints) -> Bools:
    first, second = group_of[ends]
    return (first == second) & (first >= 0)


def exactly_right(found: Ints, truth: Ints) -> Bools:
    """For each group found, whether it is one of the true groups."""
    members, sizes = np.flatnonzero(found >= 0), np.bincount(found + 1)[1:]
    guess = np.empty(len(sizes), np.intp)
    guess[found[members]] = truth[members]
    agreeing = np.bincount(found[members], truth[members] == guess[found[members]], len(sizes))
    return (guess >= 0) & (agreeing == sizes) & (np.bincount(truth + 1)[guess + 1] == sizes)


def _fit_round(
    rounds: list[Perceptron], examples: list[Example], rng: np.random.Generator
) -> Perceptron:
    rows, labels = [], []
    for example, _, moment, cues in replay(rounds, examples):
        share = _ROWS_A_SECOND * np.clip(example.elapsed or 1.0, 0.2, 1.0)
        end, pair = np.nonzero(rng.random(cues.shape[1:]) < share)
        rows.append(cues[:, end, pair].T)
        labels.append(together(example.group_of, moment.graph.ends)[pair])
    seed = int(rng.integers(2**31))
    return fit_perceptron(
        np.concatenate(rows), np.concatenate(labels), _HIDDEN, seed, epochs=_EPOCHS, batch=1024
    )


def _fit_confidence(
    rounds: list[Perceptron], examples: list[Example], rng: np.random.Generator
) -> Perceptron:
    rows, labels = [], []
    for example, observer, moment, cues in replay(rounds[:-1], examples):
        chances = verdict(rounds[-1], cues)
        found = settle(observer, moment, chances)
        rows.append(group_cues(moment.graph, chances, found)[0])
        labels.append(exactly_right(found, example.group_of))
    seed = int(rng.integers(2**31))
    return fit_perceptron(np.concatenate(rows), np.concatenate(labels), (12,), seed, epochs=_EPOCHS)
