"""A model for one venue, and how well such a model does on frames that it has not seen."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.common.model_io import ModelFile
from socialscene_core.errors import InputError
from socialscene_core.groups.associates.classifier import associate_classifier
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.fit_frustum import fit_frustum


def train_venue(
    datasets: Sequence[Dataset], method: str, frame_id: str = "", seed: int = 0
) -> ModelFile:
    """A venue's model. It has its own associate classifier if any associate is labelled."""
    if not any(labels.groups for dataset in datasets for labels in _all_labels(dataset)):
        raise InputError(f"the frames to train on in {datasets[0].name} have no labelled group")
    arrays: dict[str, Any]
    if method == "learned":
        from socialscene_core.learning.finetune import finetune

        arrays = dict(finetune(datasets, seed))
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


def _all_labels(dataset: Dataset) -> Iterator[Labels]:
    for by_frame in dataset.labels.values():
        yield from by_frame.values()
