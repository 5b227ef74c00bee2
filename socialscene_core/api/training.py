"""Fits a group model to a labelled venue."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from socialscene_core.api.arguments import PathLike, as_path, as_sources, check_options
from socialscene_core.common.files import check_outputs, check_suffix
from socialscene_core.common.model_io import ModelFile, save_model
from socialscene_core.errors import InputError
from socialscene_core.evaluation.cross_validation import held_out_scores
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.groups.stage import METHODS
from socialscene_core.io.tables.dataset import Dataset, dataset_files, read_dataset
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.learning.venue import train_venue
from socialscene_core.settings import Settings, setting

_DEFAULT_FRAME = "map"
_FOLDS = 5

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainSettings(Settings):
    method: str = setting(
        "learned",
        "The detector to train. spatial-f also draws its frustum, as room.frustum.png",
        choices=METHODS,
    )
    frame: str = setting(
        "", f"The TF frame of data that has no frame_id column; {_DEFAULT_FRAME} by default"
    )


def train(
    datasets: "PathLike | Sequence[PathLike]", *, output: "PathLike | None" = None, **options: Any
) -> ModelFile:
    """A group model for one venue, as `socialscene train` fits it.

    `datasets` is the folder of a data set, or a list of folders of the same floor. `options` are
    `method`, `frame`, `fps` and `scale`. The model is saved to `output`, if that is given. Other
    functions take the file, or the returned model, as `model`. The held-out F1 with and without
    the model is logged.
    """
    check_options(options, TrainSettings, TableSettings)
    settings = TrainSettings.from_dict(options)
    folders = as_sources(datasets)
    if not all(isinstance(folder, Path) for folder in folders):
        raise InputError("a data set is the path of a folder with people.csv and groups.csv")
    path: Path | None = as_path(output)
    if path and path.is_dir():
        raise InputError(f"{path} is a folder: name a model file, such as room.npz")
    picture = path.with_suffix(".frustum.png") if path and settings.method == "spatial-f" else None
    check_outputs([path, picture], dataset_files(folders))
    check_suffix(path, ".npz")

    labelled = [read_dataset(folder, TableSettings.from_dict(options)) for folder in folders]
    frame_id = _frame_of(labelled, settings.frame.lstrip("/"))
    model = train_venue(labelled, settings.method, frame_id)
    if path:
        save_model(path, model.kind, model)
        _log.info("wrote %s: a %s model in the frame '%s'", path, model.kind, frame_id)
    if picture:
        from socialscene_core.visualization.frustum import plot_frustum

        plot_frustum(Frustum.from_model(model), frame_id).save(picture)
        _log.info("wrote %s", picture)
    _report_held_out_scores(labelled, settings.method)
    return model


def _report_held_out_scores(datasets: Sequence[Dataset], method: str) -> None:
    """Log whether training helps, on frames that the scored models were not trained on."""
    count = min(_FOLDS, *(len(dataset.labelled_frames) for dataset in datasets))
    try:
        trained, untrained = held_out_scores(datasets, method, max(count, 2))
    except InputError as error:
        _log.warning("there are too few labels for a held-out score: %s", error)
        return
    worse = trained.f1 < untrained.f1
    _log.log(
        logging.WARNING if worse else logging.INFO,
        "held-out F1 (T = 1, %d folds): %.3f with the model, and %.3f without it%s",
        count,
        trained.f1,
        untrained.f1,
        ". The default detector does better here, so use no model" if worse else "",
    )


def _frame_of(datasets: Sequence[Dataset], requested: str) -> str:
    """The one TF frame that the data and the `requested` name agree on."""
    named = {frame.people.frame_id for dataset in datasets for frame in dataset.frames}
    frames = sorted({*named, requested} - {""}) or [_DEFAULT_FRAME]
    if len(frames) > 1:
        sources = "the data and --frame name" if requested else "the data is in"
        raise InputError(f"a model has one frame, but {sources} {' and '.join(frames)}")
    if frames[0].endswith("odom"):
        _log.warning("'%s' moves when the robot restarts: label in 'map' if there is one", *frames)
    return frames[0]
