"""Converts roles to `socialscene/Roles`, `socialscene/Tag` and their markers."""

from typing import Any

from socialscene_core.common.geometry import heading, length
from socialscene_core.io.messages.common import MessageFactory, header_message, set_xy
from socialscene_core.io.messages.markers import Markers
from socialscene_core.play.roles import Role, Roles, Tag
from socialscene_core.visualization.role_style import RING_RADIUS, ROLE_COLORS, arrows

_RING_LINE_WIDTH = 0.08  # m


def roles_message(make_message: MessageFactory, header: Any, roles: Roles) -> Any:
    ids = roles.people.ids
    rows = zip(
        ids,
        roles.role.tolist(),
        roles.tagger_probability.tolist(),
        roles.target.tolist(),
        roles.time_in_role.tolist(),
        strict=True,
    )
    players = [
        make_message(
            "socialscene/msg/Role",
            person_id=person_id,
            role=role,
            tagger_probability=tagger_probability,
            target_id=ids[target] if target >= 0 else "",
            time_in_role=time_in_role,
        )
        for person_id, role, tagger_probability, target, time_in_role in rows
    ]
    interactions = [
        make_message("socialscene/msg/Interaction", **interaction._asdict())
        for interaction in roles.interactions
    ]
    return make_message(
        "socialscene/msg/Roles",
        header=header,
        game_on=roles.game_on,
        players=players,
        interactions=interactions,
    )


def tag_message(make_message: MessageFactory, frame_id: str, tag: Tag) -> Any:
    """A `socialscene/Tag`, stamped with the time of the touch."""
    message = make_message(
        "socialscene/msg/Tag",
        header=header_message(make_message, tag.t, frame_id),
        tagger_id=tag.tagger_id,
        tagged_id=tag.tagged_id,
    )
    set_xy(message.position, (tag.x, tag.y))
    return message


def draw_roles(markers: Markers, roles: Roles) -> None:
    """Add a ring around each player in the color of their role, and each tagger's arrow."""
    for xy, role in zip(roles.people.xy, roles.role, strict=True):
        if role != Role.NONE:
            markers.ring(xy, RING_RADIUS, ROLE_COLORS[role], width=_RING_LINE_WIDTH)
    for start, vector in arrows(roles):
        markers.arrow(
            start, float(heading(vector)), float(length(vector)), ROLE_COLORS[Role.TAGGER]
        )
