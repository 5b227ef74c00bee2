"""`socialscene simulate tag` and `simulate run`: a table of people with their true roles."""

import argparse
from dataclasses import dataclass

from socialscene_core.cli.options import add_output, add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.errors import InputError
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.role_labels import LABELLED_COLUMNS, labelled_rows
from socialscene_core.play.roles import RULES
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.play.joggers import Joggers
from socialscene_core.simulation.play.moreno_poppe import FIELD, PaperRun, PaperTag
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.play.record import PlayScene, record
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise
from socialscene_core.simulation.tag import TagGame


@dataclass(frozen=True)
class PlaySceneSettings(Settings):
    seed: int = setting(0, "The same seed gives the same scene", bounds=(0, 2**62))
    sequences: int = setting(1, "How many scenes, from that seed on", bounds=(1, 100_000))
    duration: float = setting(60.0, "Length of each scene", unit="s", bounds=(0, 86_400))
    rate: float = setting(10.0, "Frames a second", unit="Hz", bounds=(0.01, 1000))
    style: str = setting(
        "usual",
        "Of tag: lifelike (usual) or paper. Of run: paper (usual) or joggers",
        choices=("usual", "lifelike", "paper", "joggers"),
    )
    players: int = setting(TagStyle.players, "How many people there are", bounds=(2, 200))
    taggers: int = setting(TagStyle.taggers, "How many of them start as taggers", bounds=(1, 199))
    rule: str = setting("classic", "What a touch does in lifelike tag", choices=tuple(RULES))
    field: float = setting(FIELD.width, "The side of the square field", unit="m", bounds=(3, 1000))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "Where to write the table; standard output by default")
    add_settings(parser, "the scene", PlaySceneSettings)
    add_settings(parser, "the tracker's errors", TrackerNoise)


def run(args: argparse.Namespace) -> None:
    game = PlaySceneSettings.from_dict(vars(args))
    noise = TrackerNoise.from_dict(vars(args))
    check_outputs([args.output], [])
    with csv_writer(args.output, LABELLED_COLUMNS) as write:
        for seed in range(game.seed, game.seed + game.sequences):
            scene = _tag(game, seed) if args.scene == "tag" else _run(game, seed)
            write(labelled_rows(record(scene, seed, game.duration, game.rate, noise)))


def _tag(game: PlaySceneSettings, seed: int) -> PlayScene:
    room = Room(game.field, game.field)
    if game.taggers >= game.players:
        raise InputError(f"{game.taggers} taggers among {game.players} players leave no runner")
    if game.style == "joggers":
        raise InputError("joggers play no tag: use simulate run")
    if game.style != "paper":
        return TagGame(seed, room, TagStyle(game.players, game.taggers, game.rule))
    if game.rule != "classic":
        raise InputError(f"the paper's game is classic: the rule {game.rule} needs a lifelike one")
    return PaperTag(seed, game.taggers, game.players - game.taggers, room)


def _run(game: PlaySceneSettings, seed: int) -> PlayScene:
    if game.style == "lifelike":
        raise InputError("lifelike is a style of tag: run takes paper or joggers")
    if game.style == "joggers":
        return Joggers(seed, game.players)
    return PaperRun(seed, game.players, Room(game.field, game.field))
