"""`socialscene simulate mingle`: a labelled party, as a table or as a data set."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import atomic_write, check_outputs
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.dataset import Dataset, write_dataset
from socialscene_core.io.tables.people import COLUMNS, people_rows
from socialscene_core.scene import InvolvementLevel, check_limit
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import mingling_dataset
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise

_MAX_ROWS = 10_000_000


@dataclass(frozen=True)
class MingleSettings(Settings):
    seed: int = setting(0, "The same seed gives the same scene", bounds=(0, 2**63))
    duration: float = setting(120.0, "Length of the scene", unit="s", bounds=(0, 86_400))
    rate: float = setting(5.0, "Frames a second", unit="Hz", bounds=(0.01, 1000))
    people: int = setting(Style.people, "How many people are in the room", bounds=(1, 1000))
    style: str = setting(
        "tidy",
        "A tidy party, or anything from a packed reception to a street, drawn from the seed",
        choices=("tidy", "random"),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "A table (FILE.csv), or a new folder for a data set (no suffix)")
    add_settings(parser, "the scene", MingleSettings)
    add_settings(parser, "the tracker's errors", TrackerNoise)


def run(args: argparse.Namespace) -> None:
    scene = MingleSettings.from_dict(vars(args))
    noise = TrackerNoise.from_dict(vars(args))
    check_outputs([args.output], [])
    check_limit(round(scene.duration * scene.rate * scene.people), _MAX_ROWS, "rows")
    style = Style() if scene.style == "tidy" else Style.random(np.random.default_rng(scene.seed))
    style = replace(style, people=scene.people)
    dataset = mingling_dataset(scene.seed, scene.duration, scene.rate, style=style, noise=noise)
    if isinstance(args.output, Path) and _is_folder(args.output):
        with atomic_write(args.output) as draft:
            write_dataset(draft, dataset)
    else:
        with csv_writer(args.output, (*COLUMNS, "group", "involvement")) as write:
            write(_labelled_rows(dataset))


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not (path.suffix or path.exists())


def _labelled_rows(dataset: Dataset) -> Iterator[tuple[Any, ...]]:
    for frame in dataset.frames:
        labels = dataset.labels[""][frame.sequence, frame.number]
        roles = {
            name: (InvolvementLevel.MEMBER, g) for g, ids in labels.members.items() for name in ids
        }
        roles |= labels.associates
        for row in people_rows([frame]):
            name = row[COLUMNS.index("id")]
            level, group = roles.get(name, (InvolvementLevel.SINGLETON, ""))
            yield (*row, group, level.name.lower() if name else "")
