"""`socialscene simulate`: a labelled scene of each kind."""

import argparse

from socialscene_core.cli import simulate_mingle, simulate_play

_SCENES = {
    "mingle": (simulate_mingle, "A party at which groups form, shift and break up"),
    "tag": (simulate_play, "A game of tag"),
    "run": (simulate_play, "People who run about and play no game"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    scenes = parser.add_subparsers(dest="scene", required=True, metavar="SCENE")
    for name, (module, summary) in _SCENES.items():
        module.add_arguments(scenes.add_parser(name, help=summary, description=summary + "."))


def run(args: argparse.Namespace) -> None:
    _SCENES[args.scene][0].run(args)
