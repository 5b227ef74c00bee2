"""People without sensors: a table replayed, or a simulated party or game."""

from dataclasses import dataclass
from typing import Any

from socialscene_core.messages.common import header_message
from socialscene_core.messages.people import people_message
from socialscene_core.recordings.tables import TableSettings
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.crowds import CrowdSettings
from socialscene_ros.interfaces import new
from socialscene_ros.node import SocialNode
from socialscene_ros.simulated_scene import SimulatedScene, SimulationSettings
from socialscene_ros.table_player import PlayerSettings, TablePlayer


@dataclass(frozen=True)
class SceneSettings(Settings):
    table: str = setting("", "A table or a data set to replay; empty simulates", fixed=True)


class SceneNode(SocialNode):
    SETTINGS = (SceneSettings, CrowdSettings, SimulationSettings, PlayerSettings, TableSettings)

    def __init__(self) -> None:
        super().__init__("scene_node")
        self._people = self.output("socialscene/msg/People", "socialscene/people")
        self._source: SimulatedScene | TablePlayer = (
            TablePlayer(self, self._people, self._publish)
            if self.values["table"]
            else SimulatedScene(self, self._publish)
        )

    def configure(self, values: dict[str, Any]) -> None:
        self._source.configure(values)

    def _publish(self, people: People) -> None:
        header = header_message(new, people.t, people.frame_id)
        self._people.publish(people_message(new, header, people, source="scene"))
        self.health.figures["people"] = len(people)
