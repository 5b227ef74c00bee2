"""`socialscene evaluate` on tables with a `role` column."""

import argparse
from pathlib import Path
from typing import Any

from socialscene_core.cli.options import add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.errors import InputError
from socialscene_core.evaluation.roles import RoleScore, score_finder, score_roles
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.io.tables.roles import read_found, read_labelled
from socialscene_core.play.settings import GameSettings, PlaySettings

_MEASURES = ("accuracy", "precision", "recall", "f1", "false_taggers", "swap_delay")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "scoring roles", GameSettings)
    parser.add_argument(
        "--wait",
        type=float,
        default=1.0,
        metavar="N",
        help="Seconds for which a new tagger is not scored (default 1, as in the paper)",
    )


def run(args: argparse.Namespace) -> None:
    from joblib import Parallel, cpu_count, delayed

    settings = _checked_settings(args)
    check_outputs([args.output], [*args.inputs, args.detections])
    jobs = [delayed(_score)(path, settings, args) for path in args.inputs]
    scores = Parallel(n_jobs=min(len(jobs), cpu_count()))(jobs)
    rows = [_row(str(path), score) for path, score in zip(args.inputs, scores, strict=True)]
    if len(rows) > 1:
        rows.append(_row("all", sum(scores, RoleScore())))
    with csv_writer(args.output, ("dataset", "scored", *_MEASURES)) as write:
        write(rows)


def _checked_settings(args: argparse.Namespace) -> PlaySettings:
    if args.folds is not None or args.model:
        raise InputError("--folds and --model are for groups: roles are not trained for a venue")
    if args.detections and (args.method or len(args.inputs) > 1):
        raise InputError("--detections are scored as they are, against one table: no --method")
    if not args.wait >= 0:
        raise InputError(f"--wait must be 0 or more seconds, not {args.wait}")
    return PlaySettings.from_dict(vars(args) | {"method": args.method or PlaySettings.method})


def _score(path: Path, settings: PlaySettings, args: argparse.Namespace) -> RoleScore:
    truth = read_labelled(path, TableSettings.from_dict(vars(args)))
    if args.detections:
        found = read_found(args.detections, [frame for frame, _ in truth])
        score = score_roles(truth, found, args.wait)
    else:
        score = score_finder(truth, settings, args.wait)
    if not score.counts.any():
        raise InputError(f"{path} has no role to score after the first frame of a sequence")
    return score


def _row(name: str, score: RoleScore) -> tuple[Any, ...]:
    return (name, score.counts.sum(), *(round(getattr(score, m), 4) for m in _MEASURES))
