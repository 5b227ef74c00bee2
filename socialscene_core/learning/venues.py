"""A model for one venue, and how well such a model does on frames that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.errors import InputError
from socialscene_core.groups.associates import associate_classifier
from socialscene_core.learning.fit_frustum import fit_frustum
from socialscene_core.model_files import ModelFile
from socialscene_core.recordings.datasets import Dataset, FrameKey, Labels
from socialscene_core.scene import Frame

# Seconds of the stream that a detector is fed before a held-out block, to fill its memory.
_LEAD_IN = 60.0


def train_venue(
    datasets: Sequence[Dataset], method: str, frame_id: str = "", seed: int = 0
) -> ModelFile:
    """A venue's model. It has its own associate classifier if any associate is labelled."""
    if not any(labels.groups for dataset in datasets for labels in _all_labels(dataset)):
        raise InputError(f"the frames to train on in {datasets[0].name} have no labelled group")
    arrays: dict[str, Any]
    if method == "learned":
        from socialscene_core.learning.adapt_groups import adapt

        arrays = dict(adapt(datasets, seed))
    else:
        arrays = fit_frustum(datasets).arrays()
    if with_associates := list(filter(labels_associates, datasets)):
        from socialscene_core.learning.fit_associates import examples_of, tuned

        arrays |= tuned(associate_classifier(), examples_of(with_associates)).arrays()
    return model_of(method, arrays, frame_id)


def model_of(method: str, arrays: dict[str, Any], frame_id: str = "") -> ModelFile:
    """A model that has no file yet."""
    arrays = arrays | {"kind": method, "frame_id": frame_id}
    return ModelFile(Path(method), {name: np.asarray(array) for name, array in arrays.items()})


def labels_associates(dataset: Dataset) -> bool:
    return any(labels.associates for labels in _all_labels(dataset))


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


def _all_labels(dataset: Dataset) -> Iterator[Labels]:
    for by_frame in dataset.labels.values():
        yield from by_frame.values()
