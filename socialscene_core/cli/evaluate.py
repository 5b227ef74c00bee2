"""`socialscene evaluate`: scores groups against data sets, or roles against labelled tables."""

import argparse

from socialscene_core.api.evaluation import RoleScoreSettings, evaluate
from socialscene_core.cli.options import add_file, add_inputs, add_output, add_settings, keywords
from socialscene_core.groups.stage import GroupSettings
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.play.settings import GameSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(
        parser, "DATASET", "A folder with people.csv and groups.csv, or a table with a role column"
    )
    add_output(parser, "Where to write the scores; standard output by default")
    parser.add_argument(
        "--method", help="learned or spatial-f for groups; filter or pairwise for roles"
    )
    parser.add_argument(
        "--folds",
        type=int,
        metavar="N",
        help="Score each of N contiguous blocks of a data set with a model trained on the rest",
    )
    add_file(parser, "detections", "Score this output of another detector")
    add_settings(parser, "scoring groups", GroupSettings, skip="method")
    add_settings(parser, "scoring roles", GameSettings, RoleScoreSettings)
    add_settings(parser, "reading the input", TableSettings)


def run(args: argparse.Namespace) -> None:
    evaluate(args.input, **keywords(args))
