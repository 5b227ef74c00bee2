"""`socialscene train`: fits a group model to a labelled venue."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.common.model_io import save_model
from socialscene_core.errors import InputError
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.groups.stage import METHODS
from socialscene_core.io.tables.dataset import Dataset, read_dataset
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.learning.venue import train_venue

_USUAL_FRAME = "map"

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="DATASET",
        help="A folder with people.csv and groups.csv. Several must be of the same floor",
    )
    add_output(parser, "The model file, such as room.npz", required=True)
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="spatial-f",
        help="spatial-f (the default) also draws its frustum, as room.frustum.png",
    )
    parser.add_argument(
        "--frame",
        default="",
        help=f"The TF frame of data that has no frame_id column (default {_USUAL_FRAME})",
    )
    add_settings(parser, "reading the input", TableSettings)


def run(args: argparse.Namespace) -> None:
    if args.output.is_dir():
        raise InputError(f"{args.output} is a folder: name a model file, such as room.npz")
    picture = args.output.with_suffix(".frustum.png") if args.method == "spatial-f" else None
    check_outputs([args.output, picture], dataset_files(args.inputs))
    datasets = [read_dataset(folder, TableSettings.from_dict(vars(args))) for folder in args.inputs]
    frame_id = _frame_of(datasets, args.frame.lstrip("/"))
    model = train_venue(datasets, args.method, frame_id)
    save_model(args.output, model.kind, model)
    _log.info("wrote %s: a %s model in the frame '%s'", args.output, model.kind, frame_id)
    if picture:
        from socialscene_core.visualization.frustum import plot_frustum

        plot_frustum(Frustum.read(model), frame_id).save(picture)
        _log.info("wrote %s", picture)


def dataset_files(folders: Sequence[Path]) -> list[Path]:
    """What no output may replace."""
    names = ("people.csv", "groups.csv", "labelled_frames.txt")
    return [folder / name for folder in folders for name in names]


def _frame_of(datasets: Sequence[Dataset], asked: str) -> str:
    named = {frame.people.frame_id for dataset in datasets for frame in dataset.frames}
    frames = sorted({*named, asked} - {""}) or [_USUAL_FRAME]
    if len(frames) > 1:
        sources = "the data and --frame name" if asked else "the data is in"
        raise InputError(f"a model has one frame, but {sources} {' and '.join(frames)}")
    if frames[0].endswith("odom"):
        _log.warning("'%s' moves when the robot restarts: label in 'map' if there is one", *frames)
    return frames[0]
