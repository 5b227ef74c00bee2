"""Scores groups against data sets, or roles against labelled tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from socialscene_core.api.arguments import (
    Model,
    Output,
    Recording,
    Recordings,
    as_path,
    as_sources,
    check_options,
    load_venue,
)
from socialscene_core.api.outputs import write_or_return
from socialscene_core.api.roles import run_roles
from socialscene_core.common.files import check_outputs, check_suffix
from socialscene_core.common.model_io import ModelFile
from socialscene_core.common.parallel import parallel_map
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
from socialscene_core.evaluation.roles import RoleScore, score_roles
from socialscene_core.groups.stage import GroupSettings
from socialscene_core.io.tables.csv_files import SUFFIXES
from socialscene_core.io.tables.dataset import (
    Dataset,
    dataset_files,
    read_dataset,
    read_detected_groups,
)
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.io.tables.role_labels import read_detected_roles, read_labelled
from socialscene_core.io.tables.sources import TableSource, source_name
from socialscene_core.learning.venue import labels_associates
from socialscene_core.play.settings import GameSettings
from socialscene_core.settings import Settings, setting

if TYPE_CHECKING:
    from pandas import DataFrame

_GROUP_COLUMNS = ("dataset", "scored", "T", "precision", "recall", "f1")
_ROLE_MEASURES = ("accuracy", "precision", "recall", "f1", "false_taggers", "swap_delay")
_DECIMALS = 4


@dataclass(frozen=True)
class RoleScoreSettings(Settings):
    wait: float = setting(
        1.0,
        "How long a new tagger is not scored. Moreno and Poppe use 1",
        unit="s",
        bounds=(0, 86_400),
    )


def evaluate(
    datasets: Recordings,
    *,
    method: str | None = None,
    model: Model = None,
    folds: int | None = None,
    detections: "Recording | None" = None,
    output: Output = None,
    **options: Any,
) -> "DataFrame | None":
    """Precision, recall and F1 against labels: what `socialscene evaluate` writes.

    `datasets` is the folder of a data set of groups, a table or DataFrame with a `role` column,
    or a list of one of these kinds. It scores a `method` with no training, or a venue's `model`,
    or models trained and scored on so many contiguous `folds`, or another detector's table of
    `detections`. The scores are returned, unless `output` names a file or a stream.
    """
    check_options(options, GroupSettings, GameSettings, RoleScoreSettings, TableSettings)
    if method:
        options["method"] = method
    check_suffix(as_path(output), *SUFFIXES)
    sources = as_sources(datasets)
    detected = as_path(detections)
    if folds and model:
        raise InputError("--folds trains its own models: leave out --model, or --folds")
    if detected is not None and (method or model or folds):
        raise InputError("--detections are scored as they are: no --method, --model or --folds")
    if detected is not None and len(sources) > 1:
        raise InputError("--detections belong to one data set: name only that one")

    role_tables = [table for table in map(_role_table, sources) if table is not None]
    if not role_tables:
        venue = load_venue(model)
        inputs = [*dataset_files(sources), venue and venue.path, detected]
        check_outputs([as_path(output)], inputs)
        rows = _score_groups(sources, venue, folds, detected, options)
        return write_or_return(rows, _GROUP_COLUMNS, output)
    if len(role_tables) < len(sources):
        raise InputError("score data sets of groups and tables of roles in separate commands")
    if folds is not None or model:
        raise InputError("--folds and --model are for groups: roles are not trained for a venue")
    check_outputs([as_path(output)], [*role_tables, detected])
    rows = _score_roles(role_tables, detected, options)
    return write_or_return(rows, ("dataset", "scored", *_ROLE_MEASURES), output)


def _role_table(source: TableSource) -> "TableSource | None":
    """The table of roles that a source is, or that a folder holds alone. None for a data set."""
    if not isinstance(source, Path):
        return source
    if not source.exists():
        raise InputError(f"there is no file or folder {source}")
    if not source.is_dir():
        return source
    tables = list(source.glob("*.csv"))
    return tables[0] if len(tables) == 1 and tables[0].stem not in ("people", "groups") else None


def _score_groups(
    folders: Sequence[Path],
    venue: ModelFile | None,
    folds: int | None,
    detected: "TableSource | None",
    options: Mapping[str, Any],
) -> list[tuple[Any, ...]]:
    if folds is not None and not (isinstance(folds, int) and folds >= 2):
        raise InputError(f"--folds must be 2 or more, not {folds!r}")
    settings = GroupSettings.from_dict(options)
    datasets = [read_dataset(folder, TableSettings.from_dict(options)) for folder in folders]
    found: Sequence[Detections]
    if detected is not None:
        found = [read_detected_groups(detected, datasets[0])]
    else:
        found = detect_all(datasets, settings, folds, venue)
    return list(_group_rows(datasets, found))


def _group_rows(
    datasets: Sequence[Dataset], found: Sequence[Detections]
) -> Iterator[tuple[Any, ...]]:
    """Rows for each data set, and their means if there are several. T is NaN for associates."""
    by_measure: dict[tuple[str, float], list[Score]] = defaultdict(list)
    for dataset, detections in zip(datasets, found, strict=True):
        scores = {
            ("groups", round(tolerance, 3)): score_groups(dataset, detections, tolerance)
            for tolerance in TOLERANCES
        }
        if labels_associates(dataset):
            scores["associates", math.nan] = score_associates(dataset, detections)
        for measure, score in scores.items():
            by_measure[measure].append(score)
            yield (dataset.name, *measure, *(round(value, _DECIMALS) for value in score))
    if len(datasets) > 1:
        for measure, each in by_measure.items():
            yield ("mean", *measure, *(round(value, _DECIMALS) for value in mean_score(each)))


def _score_roles(
    tables: Sequence[TableSource], detected: "TableSource | None", options: Mapping[str, Any]
) -> list[tuple[Any, ...]]:
    scores = parallel_map(_score_role_table, [(table, detected, options) for table in tables])
    names = [source_name(table) for table in tables]
    if len(tables) > 1:
        names.append("all")
        scores.append(sum(scores, RoleScore()))
    rows = []
    for name, score in zip(names, scores, strict=True):
        measures = [round(getattr(score, measure), _DECIMALS) for measure in _ROLE_MEASURES]
        rows.append((name, score.counts.sum(), *measures))
    return rows


def _score_role_table(
    table: TableSource, detected: "TableSource | None", options: Mapping[str, Any]
) -> RoleScore:
    wait = RoleScoreSettings.from_dict(options).wait
    truth = read_labelled(table, TableSettings.from_dict(options))
    frames = [frame for frame, _ in truth]
    if detected is None:
        found = [roles.role for _, roles in run_roles(source_name(table), frames, options)]
    else:
        found = read_detected_roles(detected, frames)
    score = score_roles(truth, found, wait)
    if not score.counts.any():
        raise InputError(
            f"{source_name(table)} has no role to score after the first frame of a sequence"
        )
    return score
