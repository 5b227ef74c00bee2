"""The crowd of a live simulation: a party or a game of tag."""

from dataclasses import dataclass

from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.tag import TagGame


@dataclass(frozen=True)
class CrowdSettings(Settings):
    scene: str = setting("mingle", "What is simulated", choices=("mingle", "tag"))
    seed: int = setting(0, "Picks the simulated scene", bounds=(0, 1e9))
    guests: int = setting(14, "People at the party", bounds=(2, 40))
    players: int = setting(5, "People in the game of tag", bounds=(2, 30))

    def crowd(self, room: Room, frame_id: str) -> Mingling | TagGame:
        if self.scene == "mingle":
            return Mingling(self.seed, room, Style(people=self.guests), frame_id)
        return TagGame(self.seed, room, TagStyle(players=self.players), frame_id)
