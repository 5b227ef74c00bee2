"""Runs a detector on data sets, with models that were not trained on the frames that they see."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from socialscene_core.common.model_io import ModelFile
from socialscene_core.common.parallel import parallel_map
from socialscene_core.errors import InputError
from socialscene_core.evaluation.groups import Score, detect, mean_score, score_groups
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Dataset, FrameKey, Labels
from socialscene_core.learning.venue import train_venue
from socialscene_core.scene import Frame

_WARM_UP = 60.0  # s of the recording that a detector is fed before a held-out block.


def detect_all(
    datasets: Sequence[Dataset],
    settings: GroupSettings,
    fold_count: int | None,
    venue: ModelFile | None = None,
) -> list[dict[FrameKey, Labels]]:
    """What is found in each data set; with folds, by models trained on its other blocks."""
    jobs = []
    dataset_of_job = []
    for index, dataset in enumerate(datasets):
        for training, scored in folds(dataset, fold_count) if fold_count else [(None, dataset)]:
            jobs.append((settings, venue, training, scored))
            dataset_of_job.append(index)
    found: list[dict[FrameKey, Labels]] = [{} for _ in datasets]
    for index, detections in zip(dataset_of_job, parallel_map(_detect, jobs), strict=True):
        found[index] |= detections
    return found


def _detect(
    settings: GroupSettings, venue: ModelFile | None, training: Dataset | None, scored: Dataset
) -> dict[FrameKey, Labels]:
    finder = GroupFinder(settings, venue=venue)
    if training:
        finder = GroupFinder(settings, venue=train_venue([training], finder.method))
    return detect(finder, scored)


def held_out_scores(datasets: Sequence[Dataset], method: str, count: int) -> tuple[Score, Score]:
    """The mean scores at T = 1 of models trained on all of `datasets`, and of the default detector.

    In each of `count` folds, one block of every data set is held out. Both detectors get the same
    frames.
    """
    splits = zip(*[folds(dataset, count) for dataset in datasets], strict=True)
    results = parallel_map(_detect_with_and_without, [(method, split) for split in splits])
    scores = []
    for by_fold in zip(*results, strict=True):  # With the model, and then without it.
        by_dataset = zip(datasets, *by_fold, strict=True)
        each = [score_groups(dataset, ChainMap(*found)) for dataset, *found in by_dataset]
        scores.append(mean_score(each))
    return scores[0], scores[1]


def _detect_with_and_without(
    method: str, split: Sequence[tuple[Dataset, Dataset]]
) -> list[list[dict[FrameKey, Labels]]]:
    venue = train_venue([training for training, _ in split], method)
    return [
        [detect(GroupFinder(venue=model), held_out) for _, held_out in split]
        for model in (venue, None)
    ]


def folds(dataset: Dataset, count: int) -> Iterator[tuple[Dataset, Dataset]]:
    """(training, held out) for each of `count` contiguous blocks of the labelled frames.

    The training set has neither the labels nor the people of the held-out block. Groups last for
    minutes, so a split by random frame would score a model on what it has already seen.
    """
    frames = dataset.frames
    keys = dataset.labelled_frames
    labelled = [i for i, frame in enumerate(frames) if (frame.sequence, frame.number) in keys]
    if len(labelled) < count:
        raise InputError(f"{dataset.name} has {len(labelled)} labelled frames, for {count} folds")
    for block in np.array_split(labelled, count):
        start = block[0]
        stop = block[-1] + 1
        first = frames[start]
        warm_up = [
            frame
            for frame in frames[:start]
            if frame.sequence == first.sequence and frame.people.t >= first.people.t - _WARM_UP
        ]
        training = _subset(dataset, frames[:start] + frames[stop:])
        held_out = _subset(dataset, frames[start:stop])
        yield training, replace(held_out, frames=warm_up + held_out.frames)


def _subset(dataset: Dataset, frames: list[Frame]) -> Dataset:
    keys = {(frame.sequence, frame.number) for frame in frames}
    labels = {
        annotator: {key: labels for key, labels in by_frame.items() if key in keys}
        for annotator, by_frame in dataset.labels.items()
    }
    return Dataset(dataset.name, frames, labels)
