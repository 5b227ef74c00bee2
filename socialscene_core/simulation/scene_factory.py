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
    visit_interval: float = setting(
        25.0,
        "How long a parked robot waits until guests visit it, on average. With 0, none do",
        unit="s",
        bounds=(0, 3600),
    )
    players: int = setting(5, "Number of people in the game of tag", bounds=(2, 30))

    def crowd(self, room: Room, frame_id: str) -> Mingling | TagGame:
        """A new simulator, at time 0."""
        if self.scene == "mingle":
            style = Style(people=self.guests, visit_interval=self.visit_interval)
            return Mingling(self.seed, room, style, frame_id)
        return TagGame(self.seed, room, TagStyle(players=self.players), frame_id)
