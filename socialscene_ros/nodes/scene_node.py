"""Publishes people without sensors: it replays a table, or simulates a party or a game."""

from dataclasses import dataclass
from typing import Any

from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.tables.people import TableSettings
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.scene_factory import CrowdSettings
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.sim.simulated_scene import SimulatedScene, SimulationSettings
from socialscene_ros.sim.table_player import PlayerSettings, TablePlayer


@dataclass(frozen=True)
class SceneSettings(Settings):
    """Chooses between replay and simulation."""

    table: str = setting(
        "", "Path of a table or a data set to replay. If empty, simulate a scene", read_only=True
    )


class SceneNode(SocialNode):
    """Publishes the people of a `TablePlayer` or of a `SimulatedScene`."""

    SETTINGS = (SceneSettings, CrowdSettings, SimulationSettings, PlayerSettings, TableSettings)

    def __init__(self) -> None:
        super().__init__("scene_node")
        self._publisher = self.output("socialscene/msg/People", "socialscene/people")
        self._source: SimulatedScene | TablePlayer
        if self.values["table"]:
            self._source = TablePlayer(self, self._publisher, self._publish)
        else:
            self._source = SimulatedScene(self, self._publish)

    def configure(self, values: dict[str, Any]) -> None:
        self._source.configure(values)

    def _publish(self, people: People) -> None:
        header = header_message(make_message, people.t, people.frame_id)
        self._publisher.publish(people_message(make_message, header, people, source="scene"))
        self.diagnostics.values["people"] = len(people)
