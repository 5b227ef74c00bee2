"""`socialscene groups`: a row for each person in each frame."""

import argparse

from socialscene_core.api.groups import EpisodeSettings, find_groups
from socialscene_core.cli.options import add_file, add_inputs, add_output, add_settings, keywords
from socialscene_core.groups.stage import GroupSettings
from socialscene_core.io.recording import SOURCE_SETTINGS
from socialscene_core.io.robot_rows import RobotRowSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "INPUT", "A table or a bag")
    add_output(
        parser,
        "Where to write a row for each person; standard output by default. FILE.mcap is a bag "
        "with markers, for Foxglove",
    )
    add_file(parser, "groups", "Also write each group's o-space and confidence")
    add_file(parser, "summary", "Also write how each person spent their time")
    add_file(parser, "episodes", "Also write each lasting group's start, end and members")
    add_file(parser, "engagement", "Also write each person's engagement with the robot")
    add_file(parser, "events", "Also write each lasting change in who is with whom")
    add_settings(parser, "finding groups", GroupSettings, EpisodeSettings, RobotRowSettings)
    add_settings(parser, "reading the input", *SOURCE_SETTINGS)


def run(args: argparse.Namespace) -> None:
    find_groups(args.input, **keywords(args))
