"""`socialscene roles`: a row for each person in each frame."""

import argparse

from socialscene_core.api.roles import find_roles
from socialscene_core.cli.options import add_file, add_inputs, add_output, add_settings, keywords
from socialscene_core.io.recording import SOURCE_SETTINGS
from socialscene_core.play.stage import PlaySettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "INPUT", "A table or a bag")
    add_output(parser, "Where to write a row for each person; standard output by default")
    add_file(parser, "tags", "Also write who tagged whom, when and where")
    add_file(parser, "interactions", "Also write who approaches, chases and avoids whom")
    add_file(parser, "summary", "Also write each player's time in each role, and tags")
    add_settings(parser, "finding roles", PlaySettings)
    add_settings(parser, "reading the input", *SOURCE_SETTINGS)


def run(args: argparse.Namespace) -> None:
    find_roles(args.input, **keywords(args))
