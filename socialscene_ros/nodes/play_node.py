"""The node that finds roles and tags in a game of tag."""

from typing import Any

from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.roles import draw_roles, roles_message, tag_message
from socialscene_core.play.stage import MAX_PLAYERS, PlaySettings, RoleFinder
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.common.subscriptions import Input


class PlayNode(SocialNode):
    """Runs a `RoleFinder`, and publishes one `Roles` message for each `People` message."""

    SETTINGS = (PlaySettings,)

    def __init__(self) -> None:
        super().__init__("play_node")
        self._finder = RoleFinder()
        self.configure(self.values)
        self._roles_publisher = self.output("socialscene/msg/Roles", "socialscene/roles")
        self._tags_publisher = self.output("socialscene/msg/Tag", "socialscene/tags")
        self.input("socialscene/msg/People", "socialscene/people", self._on_people)
        # A command is sent once, so unlike a stream it must be reliable.
        self._name_tagger_input = Input(
            self,
            self.diagnostics,
            "std_msgs/msg/String",
            "socialscene/name_tagger",
            self._on_name_tagger,
            QoSProfile(depth=10),
        )
        self.create_service(Trigger, "socialscene/reset_game", self._on_reset)

    def configure(self, values: dict[str, Any]) -> None:
        self._finder.settings = PlaySettings.from_dict(values)
        self.diagnostics.values["method"] = values["method"]

    def _on_people(self, message: Any) -> None:
        roles = self._finder.update(self.usable(read_people(message)))
        self._roles_publisher.publish(roles_message(make_message, message.header, roles))
        for tag in roles.tags:
            self._tags_publisher.publish(tag_message(make_message, message.header.frame_id, tag))
        self.draw(message.header, lambda markers: draw_roles(markers, roles))
        self.diagnostics.values.update(people=len(roles.people), game_on=roles.game_on)
        if self._finder.crowded:
            self.diagnostics.report("crowd", f"only the {MAX_PLAYERS} fastest people get a role")

    def _on_name_tagger(self, message: Any) -> None:
        self._finder.name_taggers(person_id.strip() for person_id in message.data.split(","))

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._finder.reset()
        response.success = True
        response.message = "all roles were reset"
        return response
