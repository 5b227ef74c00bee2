"""`socialscene label`: a data set of your own venue, with our groups filled in to be corrected."""

import argparse
import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import atomic_write, check_outputs
from socialscene_core.common.stage import run_stage
from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.recording import SOURCE_SETTINGS, open_recording
from socialscene_core.io.tables.dataset import Dataset, Labels, write_dataset
from socialscene_core.scene import Frame, Groups
from socialscene_core.settings import Settings, setting
from socialscene_core.visualization.canvas import Canvas
from socialscene_core.visualization.groups import plot_groups

_INSTRUCTIONS = """\
The groups here are model-labelled: they are what socialscene found, mistakes included.

1. Look at each picture in pictures/. Its name gives the frame; people and groups are numbered.
2. Correct that frame's rows in groups.csv: one row for each person who is in a group, and none
   for someone alone. involvement is member, associate_in or associate_out.
3. If you cannot judge a frame, delete its rows and its line in labelled_frames.txt.
4. Run: socialscene train THIS_FOLDER -o venue.npz
"""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelSettings(Settings):
    count: int = setting(30, "How many frames to label", bounds=(1, 10_000))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="A table or a bag")
    add_output(parser, "The data set's folder, which must be new", required=True)
    add_settings(parser, "labelling", LabelSettings, GroupSettings)
    add_settings(parser, "reading the input", *SOURCE_SETTINGS)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.input, Path(args.model) if args.model else None])
    if args.output.is_file():
        raise InputError(f"{args.output} is a file: a data set needs a new folder")
    values = vars(args)
    count = LabelSettings.from_dict(values).count
    finder = GroupFinder(GroupSettings.from_dict(values))
    with atomic_write(args.output) as folder:
        # A venue's model is tied to the floor, and of a robot's frames only `map` is fixed to it.
        frames = open_recording(args.input, values, finder.frame_id, preferred="map").frames
        found = [
            (frame._replace(people=groups.people), groups)
            for frame, groups in run_stage(finder, frames)
        ]
        chosen = _well_spaced(found, count)
        if not chosen:
            raise InputError(
                f"{args.input} never has two people at once: there is nothing to label"
            )
        labels = {(frame.sequence, frame.number): Labels.found(groups) for frame, groups in chosen}
        write_dataset(folder, Dataset(folder.name, [frame for frame, _ in found], {"": labels}))
        (folder / "README.txt").write_text(_INSTRUCTIONS, encoding="utf-8")
        _draw(folder / "pictures", chosen)
    _log.info("%d model-labelled frames to correct: see %s/README.txt", len(chosen), args.output)


def _well_spaced(found: list[tuple[Frame, Groups]], count: int) -> list[tuple[Frame, Groups]]:
    """Evenly spaced frames, from those that have two people or more."""
    candidates = [(frame, groups) for frame, groups in found if len(frame.people) > 1]
    count = min(count, len(candidates))
    middles = (np.arange(count) + 0.5) * len(candidates) // max(count, 1)
    return [candidates[int(middle)] for middle in middles]


def _draw(folder: Path, chosen: list[tuple[Frame, Groups]]) -> None:
    folder.mkdir()
    for number, (frame, groups) in enumerate(tqdm(chosen, leave=False, disable=None), 1):
        canvas = Canvas(frame.people.xy)
        # Labels name a group by its row.
        plot_groups(canvas, replace(groups, ids=tuple(range(len(groups)))), numbered=True)
        sequence = f"sequence {frame.sequence}, " if frame.sequence else ""
        canvas.title(f"{sequence}frame {frame.number}")
        canvas.save(folder / f"{number:03d}_frame_{frame.number}.png")
