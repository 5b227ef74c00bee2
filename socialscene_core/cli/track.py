"""`socialscene track`: a bag to a table of tracked people."""

import argparse
from pathlib import Path

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.files import check_outputs
from socialscene_core.recordings.bag_people import read_bag
from socialscene_core.recordings.sheets import sheet_writer
from socialscene_core.recordings.sources import BAG_SETTINGS
from socialscene_core.recordings.tables import COLUMNS, people_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="A bag's folder, or its file")
    add_output(parser, "Where to write a row for each person; standard output by default")
    add_settings(parser, "reading the bag", *BAG_SETTINGS)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.bag])
    with sheet_writer(args.output, COLUMNS[1:]) as write:  # A bag is one sequence.
        for frame in read_bag(args.bag, vars(args)):
            if frame.people.ids:
                write(row[1:] for row in people_rows([frame]))
