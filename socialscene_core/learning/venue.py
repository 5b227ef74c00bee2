"""Trains a group model for one venue."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.common.model_io import ModelFile
from socialscene_core.errors import InputError
from socialscene_core.groups.associates.classifier import load_associate_classifier
from socialscene_core.groups.associates.features import ASSOCIATE_FEATURES
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.finetune import finetune
from socialscene_core.learning.fit_frustum import fit_frustum


def train_venue(
    datasets: Sequence[Dataset], method: str, frame_id: str = "", seed: int = 0
) -> ModelFile:
    """A venue's model. It has its own associate classifier if any associate is labelled."""
    if not any(labels.groups for dataset in datasets for labels in _all_labels(dataset)):
        raise InputError(f"the frames to train on in {datasets[0].name} have no labelled group")
    arrays = finetune(datasets, seed) if method == "learned" else fit_frustum(datasets).to_arrays()
    with_associates = [dataset for dataset in datasets if labels_associates(dataset)]
    if with_associates:
        # Imported here because it loads scikit-learn, which is slow to import.
        from socialscene_core.learning.fit_associates import associate_examples, tune_parzen

        classifier = tune_parzen(load_associate_classifier(), associate_examples(with_associates))
        arrays |= classifier.to_arrays(ASSOCIATE_FEATURES)
    return model_from_arrays(method, arrays, frame_id)


def model_from_arrays(method: str, arrays: dict[str, Any], frame_id: str = "") -> ModelFile:
    """A model that has no file yet."""
    arrays = arrays | {"kind": method, "frame_id": frame_id}
    return ModelFile(Path(method), {name: np.asarray(array) for name, array in arrays.items()})


def labels_associates(dataset: Dataset) -> bool:
    """Whether anyone in the data set is labelled as an associate."""
    return any(labels.associates for labels in _all_labels(dataset))


def _all_labels(dataset: Dataset) -> Iterator[Labels]:
    for labels_by_frame in dataset.labels.values():
        yield from labels_by_frame.values()
