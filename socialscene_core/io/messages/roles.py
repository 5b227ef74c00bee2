"""`socialscene/Roles`, `socialscene/Tag` and their markers."""

from typing import Any

from socialscene_core.common.geometry import heading, length
from socialscene_core.io.messages.common import MessageFactory, header_message, set_xy
from socialscene_core.io.messages.markers import Markers
from socialscene_core.play.roles import Role, Roles, Tag
from socialscene_core.visualization.role_style import RING_RADIUS, ROLE_COLORS, arrows


def roles_message(new: MessageFactory, header: Any, roles: Roles) -> Any:
    ids = [*roles.people.ids, ""]
    columns = (roles.role, roles.tagger_probability, roles.target, roles.time_in_role)
    players = [
        new(
            "socialscene/msg/Role",
            person_id=who,
            role=role,
            tagger_probability=probability,
            target_id=ids[target],
            time_in_role=held,
        )
        for who, role, probability, target, held in zip(
            roles.people.ids, *(column.tolist() for column in columns), strict=True
        )
    ]
    interactions = [new("socialscene/msg/Interaction", **i._asdict()) for i in roles.interactions]
    fields = {"game_on": roles.game_on, "players": players, "interactions": interactions}
    return new("socialscene/msg/Roles", header=header, **fields)


def tag_message(new: MessageFactory, frame_id: str, tag: Tag) -> Any:
    """Its stamp is that of the touch."""
    header = header_message(new, tag.t, frame_id)
    names = {"tagger_id": tag.tagger_id, "tagged_id": tag.tagged_id}
    message = new("socialscene/msg/Tag", header=header, **names)
    set_xy(message.position, (tag.x, tag.y))
    return message


def draw_roles(markers: Markers, roles: Roles) -> None:
    """A ring round each player in the colour of their role, and each tagger's arrow."""
    for xy, role in zip(roles.people.xy, roles.role, strict=True):
        if role != Role.NONE:
            markers.ring(xy, RING_RADIUS, ROLE_COLORS[role], width=0.08)
    for tail, span in arrows(roles):
        markers.arrow(tail, float(heading(span)), float(length(span)), ROLE_COLORS[Role.TAGGER])
