"""The settings of the play stage."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats
from socialscene_core.errors import InputError
from socialscene_core.play.interactions import declare
from socialscene_core.play.roles import RULES
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class GameSettings(Settings):
    """What the user knows of the game, and wants of the output."""

    game_on: bool = setting(False, "A game is known to be on, so never decide that none is")
    rule: str = setting("classic", "What a touch does", choices=tuple(RULES))
    first_taggers: tuple[str, ...] = setting((), "Ids of those who are 'it' when first seen")
    play_area: tuple[float, ...] = setting(
        (),
        "x y of a rectangle's opposite corners, or of a polygon's. Outside it people only watch",
        unit="m",
    )
    own_interactions: tuple[str, ...] = setting(
        (), "Interactions of your own, each like 'shadow: aim_deg<30 * distance<2 * speed>0.5'"
    )
    interaction_threshold: float = setting(
        0.8, "The probability above which an interaction is recognised", bounds=(0.01, 0.99)
    )
    arrows: str = setting(
        "target", "Whom a tagger's arrow points to", choices=("target", "longest_untagged")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        declare(self.own_interactions)
        if self.play_area and (len(self.play_area) % 2 or not self._has_area()):
            raise InputError(
                "play_area must be x y of two opposite corners, or of three or more round an area, "
                f"not {list(self.play_area)}"
            )

    def in_play_area(self, xy: Floats) -> Bools:
        """Whether each of (n, 2) points is inside: a ray from it crosses an odd number of sides."""
        corners = self._corners()
        x, y = corners[:, 0] - xy[:, :1], corners[:, 1] - xy[:, 1:]
        next_x, next_y = np.roll(x, -1, axis=1), np.roll(y, -1, axis=1)
        crosses = ((y > 0) != (next_y > 0)) & ((x * next_y > next_x * y) == (next_y > y))
        return crosses.sum(axis=1) % 2 == 1

    def _corners(self) -> Floats:
        if len(self.play_area) == 4:
            return np.take(self.play_area, [[0, 1], [2, 1], [2, 3], [0, 3]])
        return np.reshape(self.play_area, (-1, 2))

    def _has_area(self) -> bool:
        corners = self._corners()
        return bool(np.linalg.matrix_rank(corners - corners[0]) == 2)


@dataclass(frozen=True)
class PlaySettings(GameSettings):
    method: str = setting(
        "filter",
        "filter has memory and can find no game; pairwise is Moreno and Poppe's",
        choices=("filter", "pairwise"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "pairwise" and (self.rule in ("freeze", "out") or self.first_taggers):
            raise InputError(
                "pairwise has no memory: first_taggers and the rules freeze and out need filter"
            )
