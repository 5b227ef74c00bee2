"""The settings of the play stage."""

from dataclasses import dataclass

from socialscene_core.common.area import AREA_FORMAT, check_area
from socialscene_core.common.geometry import Bools, Floats, inside_polygon
from socialscene_core.common.polygons import polygon_corners
from socialscene_core.errors import InputError
from socialscene_core.play.interactions import parse_kinds
from socialscene_core.play.roles import RULES
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class GameSettings(Settings):
    """The settings that both methods share: facts about the game, and choices of output."""

    game_on: bool = setting(False, "Assume that a game is on, and do not try to detect it")
    rule: str = setting(
        "classic", "The variant of tag, which decides the roles after a touch", choices=tuple(RULES)
    )
    first_taggers: tuple[str, ...] = setting(
        (), "Ids of the players who are taggers when first seen"
    )
    play_area: tuple[float, ...] = setting(
        (), f"{AREA_FORMAT}. People outside it are spectators", unit="m"
    )
    own_interactions: tuple[str, ...] = setting(
        (), "Extra interactions to detect, each like 'shadow: aim_deg<30 * distance<2 * speed>0.5'"
    )
    interaction_threshold: float = setting(
        0.8, "The probability above which an interaction is reported", bounds=(0.01, 0.99)
    )
    arrows: str = setting(
        "target",
        "Whether a tagger's arrow points to their target or to the runner longest untagged",
        choices=("target", "longest_untagged"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_kinds(self.own_interactions)
        check_area("play_area", self.play_area)

    def in_play_area(self, xy: Floats) -> Bools:
        """Whether each of (n, 2) points is inside the play area."""
        return inside_polygon(xy, polygon_corners(self.play_area))


@dataclass(frozen=True)
class PlaySettings(GameSettings):
    """All settings of `RoleFinder`."""

    method: str = setting(
        "filter",
        "filter uses history, and also detects whether a game is on; "
        "pairwise is Moreno and Poppe's method",
        choices=("filter", "pairwise"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "pairwise" and (self.rule in ("freeze", "out") or self.first_taggers):
            raise InputError(
                "first_taggers and the rules freeze and out need filter: pairwise stores no roles"
            )
