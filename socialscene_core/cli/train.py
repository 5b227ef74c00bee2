"""`socialscene train`: fits a group model to a labelled venue."""

import argparse

from socialscene_core.api.training import TrainSettings, train
from socialscene_core.cli.options import add_inputs, add_output, add_settings, keywords
from socialscene_core.io.tables.people import TableSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(
        parser,
        "DATASET",
        "A folder with people.csv and groups.csv. Several must be of the same floor",
    )
    add_output(parser, "The model file, such as room.npz", required=True)
    add_settings(parser, "training", TrainSettings)
    add_settings(parser, "reading the input", TableSettings)


def run(args: argparse.Namespace) -> None:
    train(args.input, **keywords(args))
