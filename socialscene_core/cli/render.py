"""`socialscene render`: a picture or an animation of a recording, with what was found in it."""

import argparse
from pathlib import Path

from socialscene_core.api.plotting import METHODS, RenderSettings, plot
from socialscene_core.cli.options import add_file, add_output, add_settings, keywords
from socialscene_core.groups.stage import GroupSettings
from socialscene_core.io.recording import SOURCE_SETTINGS
from socialscene_core.io.robot_rows import RobotRowSettings
from socialscene_core.play.stage import PlaySettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="A table or a bag")
    add_output(
        parser, "A picture (.png, .svg, .pdf, .jpg) or an animation (.gif, .mp4)", required=True
    )
    parser.add_argument(
        "--at", type=float, metavar="T", help="A picture's time; by default the busiest moment"
    )
    parser.add_argument(
        "--between", type=float, nargs=2, metavar="T", help="Draw only from and to these times"
    )
    add_file(parser, "path", "Also draw the result of `socialscene approach`")
    parser.add_argument("--method", choices=METHODS, help="How groups, or roles, are found")
    add_settings(parser, "drawing", RenderSettings)
    add_settings(parser, "finding groups and roles", GroupSettings, PlaySettings, skip="method")
    add_settings(parser, "reading the input", RobotRowSettings, *SOURCE_SETTINGS)


def run(args: argparse.Namespace) -> None:
    plot(args.input, **keywords(args))
