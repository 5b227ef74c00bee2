"""`socialscene track`: a bag to a table of tracked people."""

import argparse
from pathlib import Path

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.io.bags.tracking import read_bag
from socialscene_core.io.recording import BAG_SETTINGS
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.people import COLUMNS, people_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="A bag's folder, or its file")
    add_output(parser, "Where to write a row for each person; standard output by default")
    add_settings(parser, "reading the bag", *BAG_SETTINGS)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.bag])
    with csv_writer(args.output, COLUMNS[1:]) as write:  # A bag is one sequence.
        for frame in read_bag(args.bag, vars(args)):
            if frame.people.ids:
                write(row[1:] for row in people_rows([frame]))
