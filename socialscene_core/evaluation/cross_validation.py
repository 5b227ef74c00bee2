"""How well a venue's model does on frames that it was not trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from socialscene_core.errors import InputError
from socialscene_core.evaluation.groups import Detections, detect
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Dataset, FrameKey
from socialscene_core.learning.venue import train_venue
from socialscene_core.scene import Frame

# Seconds of the stream that a detector is fed before a held-out block, to fill its memory.
_LEAD_IN = 60.0


def detect_all(
    datasets: Sequence[Dataset], settings: GroupSettings, blocks: int | None
) -> list[Detections]:
    """What is found in each data set; with `blocks`, by models trained on its other blocks."""
    from joblib import Parallel, cpu_count, delayed

    jobs = [
        (number, delayed(_detect)(settings, *split))
        for number, dataset in enumerate(datasets)
        for split in (folds(dataset, blocks) if blocks else [(None, dataset)])
    ]
    results = Parallel(n_jobs=min(len(jobs), cpu_count()))(job for _, job in jobs)
    found: list[Any] = [{} for _ in datasets]
    for (number, _), result in zip(jobs, results, strict=True):
        found[number] |= result
    return found


def _detect(settings: GroupSettings, training: Dataset | None, scored: Dataset) -> Detections:
    finder = GroupFinder(settings)
    if training:
        finder = GroupFinder(settings, venue=train_venue([training], finder.method))
    return detect(finder, scored)


def folds(dataset: Dataset, count: int) -> Iterator[tuple[Dataset, Dataset]]:
    """(training, held out) for each of `count` contiguous blocks of the labelled frames.

    The training set has neither the labels nor the people of the held-out block. Groups recur for
    minutes, so a split by random frame would score a model on what it has already seen.
    """
    frames, keys = dataset.frames, set[FrameKey]().union(*dataset.labels.values())
    labelled = [i for i, frame in enumerate(frames) if (frame.sequence, frame.number) in keys]
    if len(labelled) < count:
        raise InputError(f"{dataset.name} has {len(labelled)} labelled frames, for {count} folds")
    for block in np.array_split(labelled, count):
        start, stop = block[0], block[-1] + 1
        sequence, since = frames[start].sequence, frames[start].people.t - _LEAD_IN
        lead_in = [f for f in frames[:start] if f.sequence == sequence and f.people.t >= since]
        held_out = _part(dataset, frames[start:stop])
        yield (
            _part(dataset, frames[:start] + frames[stop:]),
            replace(held_out, frames=lead_in + held_out.frames),
        )


def _part(dataset: Dataset, frames: list[Frame]) -> Dataset:
    keys = {(frame.sequence, frame.number) for frame in frames}
    labels = {
        annotator: {key: labels for key, labels in by_frame.items() if key in keys}
        for annotator, by_frame in dataset.labels.items()
    }
    return Dataset(dataset.name, frames, labels)
