"""`socialscene evaluate` on data sets of groups."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from socialscene_core.cli.train import dataset_files
from socialscene_core.errors import InputError
from socialscene_core.files import check_outputs
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.learning.group_scores import (
    TOLERANCES,
    Detections,
    Score,
    detect,
    mean_score,
    score_associates,
    score_groups,
)
from socialscene_core.learning.venues import folds, labels_associates, train_venue
from socialscene_core.recordings.datasets import Dataset, read_dataset, read_labels
from socialscene_core.recordings.sheets import sheet_writer
from socialscene_core.recordings.tables import TableSettings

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
    settings = GroupSettings.pick(vars(args) | {"method": args.method or "auto"})
    datasets = [read_dataset(folder, TableSettings.pick(vars(args))) for folder in args.inputs]
    if args.detections:
        found = [_read_detections(args.detections, datasets[0])]
    else:
        found = detect_all(datasets, settings, args.folds)
    with sheet_writer(args.output, COLUMNS) as write:
        write(_rows(datasets, found))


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
