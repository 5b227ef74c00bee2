"""Builds the crowd of a live simulation from its settings: a party or a game of tag."""

from dataclasses import dataclass

from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.tag import TagGame


@dataclass(frozen=True)
class CrowdSettings(Settings):
    """Which simulator runs, and with how many people."""

    scene: str = setting("mingle", "A party (mingle) or a game (tag)", choices=("mingle", "tag"))
    seed: int = setting(0, "Random seed of the simulated scene", bounds=(0, 1e9))
    guests: int = setting(14, "Number of people at the party", bounds=(2, 40))
    players: int = setting(5, "Number of people in the game of tag", bounds=(2, 30))

    def crowd(self, room: Room, frame_id: str) -> Mingling | TagGame:
        """A new simulator, at time 0."""
        if self.scene == "mingle":
            return Mingling(self.seed, room, Style(people=self.guests), frame_id)
        return TagGame(self.seed, room, TagStyle(players=self.players), frame_id)
