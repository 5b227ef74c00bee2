"""`socialscene/Groups`, `socialscene/Involvements` and their markers."""

from typing import Any

import numpy as np

from socialscene_core.io.messages.common import MessageFactory, set_xy
from socialscene_core.io.messages.markers import Markers
from socialscene_core.scene import Groups, InvolvementLevel, People
from socialscene_core.visualization.colors import GREY, group_colors

_OPACITY = {
    InvolvementLevel.MEMBER: 0.95,
    InvolvementLevel.ASSOCIATE_IN: 0.55,
    InvolvementLevel.ASSOCIATE_OUT: 0.35,
}


def groups_message(new: MessageFactory, header: Any, groups: Groups) -> Any:
    members: list[list[str]] = [[] for _ in groups.ids]
    associates: list[list[str]] = [[] for _ in groups.ids]
    rows = zip(groups.people.ids, groups.group_of.tolist(), groups.level.tolist(), strict=True)
    for person, group, level in rows:
        if group >= 0:
            (members if level == InvolvementLevel.MEMBER else associates)[group].append(person)
    entries = []
    for row, group_id in enumerate(groups.ids):
        entry = new(
            "socialscene/msg/Group",
            id=int(group_id),
            members=members[row],
            associates=associates[row],
            radius=float(groups.radius[row]),
            confidence=float(groups.confidence[row]),
        )
        set_xy(entry.center, groups.center[row])
        set_xy(entry.velocity, groups.velocity[row])
        entries.append(entry)
    return new("socialscene/msg/Groups", header=header, groups=entries)


def involvements_message(new: MessageFactory, header: Any, groups: Groups) -> Any:
    ids = [*map(int, groups.ids), 0]
    columns = (groups.group_of.tolist(), groups.level.tolist(), groups.score.tolist())
    entries = [
        new(
            "socialscene/msg/Involvement",
            person_id=who,
            level=level,
            group_id=ids[row],
            score=score,
        )
        for who, row, level, score in zip(groups.people.ids, *columns, strict=True)
    ]
    return new("socialscene/msg/Involvements", header=header, people=entries)


def read_groups(message: Any, people: People) -> Groups:
    """The groups of a message among `people`. It does not say which kind an associate is."""
    row_of = {name: row for row, name in enumerate(people.ids)}
    group_of, level = np.full(len(people), -1, np.intp), np.zeros(len(people), np.intp)
    entries = message.groups
    for group, entry in enumerate(entries):
        for ids, kind in (
            (entry.associates, InvolvementLevel.ASSOCIATE_OUT),
            (entry.members, InvolvementLevel.MEMBER),
        ):
            rows = [row_of[name] for name in ids if name in row_of]
            group_of[rows], level[rows] = group, kind
    return Groups(
        people=people,
        group_of=group_of,
        level=level,
        score=level / InvolvementLevel.MEMBER,
        ids=tuple(int(entry.id) for entry in entries),
        center=np.array([(e.center.x, e.center.y) for e in entries]).reshape(-1, 2),
        radius=np.array([e.radius for e in entries], dtype=float),
        velocity=np.array([(e.velocity.x, e.velocity.y) for e in entries]).reshape(-1, 2),
        confidence=np.array([e.confidence for e in entries], dtype=float),
    )


def draw_groups(markers: Markers, groups: Groups) -> None:
    """O-spaces, and people in their group's colour: the less involved, the fainter."""
    people = groups.people
    colors = [*group_colors(groups.ids), GREY]
    for center, radius, color in zip(groups.center, groups.radius, colors, strict=False):
        markers.disc(center, max(radius, 0.1), color, alpha=0.4)
    for row, (group, level) in enumerate(zip(groups.group_of, groups.level, strict=True)):
        markers.person(people, row, colors[group], _OPACITY.get(InvolvementLevel(level), 0.7))
        markers.text(people.xy[row], people.ids[row], colors[group])
        if level in (InvolvementLevel.ASSOCIATE_IN, InvolvementLevel.ASSOCIATE_OUT):
            markers.line(np.array([people.xy[row], groups.center[group]]), colors[group])
