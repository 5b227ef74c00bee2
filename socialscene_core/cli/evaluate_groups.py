"""`socialscene evaluate` on data sets of groups."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from socialscene_core.cli.train import dataset_files
from socialscene_core.common.files import check_outputs
from socialscene_core.errors import InputError
from socialscene_core.evaluation.cross_validation import detect_all
from socialscene_core.evaluation.groups import (
    TOLERANCES,
    Detections,
    Score,
    mean_score,
    score_associates,
    score_groups,
)
from socialscene_core.groups.stage import GroupSettings
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.dataset import Dataset, read_dataset, read_labels
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.learning.venue import labels_associates

COLUMNS = ("dataset", "scored", "T", "precision", "recall", "f1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options = parser.add_argument_group("scoring groups")
    options.add_argument("--model", default="", metavar="FILE", help="A venue's model to score")
    options.add_argument(
        "--no-feedback",
        dest="feedback",
        action="store_false",
        help="Leave associates in the groups that they were detected in",
    )
    options.add_argument(
        "--folds",
        type=int,
        metavar="N",
        help="Score each of N contiguous blocks of a data set with a model trained on the rest",
    )


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    check_outputs([args.output], [*dataset_files(args.inputs), args.model, args.detections])
    settings = GroupSettings.from_dict(vars(args) | {"method": args.method or "auto"})
    datasets = [read_dataset(folder, TableSettings.from_dict(vars(args))) for folder in args.inputs]
    if args.detections:
        found = [_read_detections(args.detections, datasets[0])]
    else:
        found = detect_all(datasets, settings, args.folds)
    with csv_writer(args.output, COLUMNS) as write:
        write(_rows(datasets, found))


def _check_options(args: argparse.Namespace) -> None:
    if args.folds is not None and args.folds < 2:
        raise InputError(f"--folds must be 2 or more, not {args.folds}")
    if args.folds and args.model:
        raise InputError("--folds trains its own models: leave out --model, or --folds")
    if args.detections and (args.folds or args.model or args.method):
        raise InputError("--detections are scored as they are: no --method, --model or --folds")
    if args.detections and len(args.inputs) > 1:
        raise InputError("--detections belong to one data set: name only that one")


def _read_detections(path: Path, dataset: Dataset) -> Detections:
    found, *others = read_labels(path).values() or [{}]
    if others:
        raise InputError(f"{path} has several annotators, but detections have one source")
    present = {(frame.sequence, frame.number): frame.people.ids for frame in dataset.frames}
    fits = [
        not group.isdisjoint(present.get(key, ()))
        for key, labels in found.items()
        for group in labels.groups
    ]
    if fits and not any(fits):
        raise InputError(f"{path} does not use the sequences, frames and ids of {dataset.name}")
    return found


def _rows(datasets: Sequence[Dataset], found: Sequence[Detections]) -> Iterator[tuple[Any, ...]]:
    by_measure: dict[tuple[str, str], list[Score]] = defaultdict(list)
    for dataset, detections in zip(datasets, found, strict=True):
        scores = {("groups", f"{t:.3g}"): score_groups(dataset, detections, t) for t in TOLERANCES}
        if labels_associates(dataset):
            scores["associates", ""] = score_associates(dataset, detections)
        for measure, score in scores.items():
            by_measure[measure].append(score)
            yield (dataset.name, *measure, *(round(value, 4) for value in score))
    if len(datasets) > 1:
        for measure, each in by_measure.items():
            yield ("mean", *measure, *(round(value, 4) for value in mean_score(each)))
