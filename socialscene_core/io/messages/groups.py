"""Conversions of the messages of groups, involvement, engagement and events, and their markers."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from socialscene_core.common.timeline import Timeline
from socialscene_core.io.messages.common import MessageFactory, set_xy
from socialscene_core.io.messages.markers import Markers
from socialscene_core.scene import Engagements, Event, Groups, InvolvementLevel, People
from socialscene_core.visualization.colors import ENGAGEMENT_COLORS, GREY, INK, group_colors

_NO_GROUP_ID = 0  # A singleton's `group_id` in an Involvement message.
_PERSON_ALPHA = {
    InvolvementLevel.MEMBER: 0.95,
    InvolvementLevel.ASSOCIATE_IN: 0.55,
    InvolvementLevel.ASSOCIATE_OUT: 0.35,
    InvolvementLevel.SINGLETON: 0.7,
}


@dataclass(frozen=True)
class _Style:
    o_space_alpha: float = 0.4
    min_o_space_radius: float = 0.1  # m. A smaller o-space is drawn at this size.
    engagement_width: float = 0.08  # m, of the line from the robot to a person.
    trail_step: float = 0.2  # m between the points of the robot's trail.
    trail_points: int = 100


_STYLE = _Style()


def groups_message(make_message: MessageFactory, header: Any, groups: Groups) -> Any:
    """A `socialscene/Groups`."""
    members: list[list[str]] = [[] for _ in groups.ids]
    associates: list[list[str]] = [[] for _ in groups.ids]
    for person_id, group_row, level in zip(
        groups.people.ids, groups.group_of.tolist(), groups.level.tolist(), strict=True
    ):
        if group_row < 0:
            continue
        if level == InvolvementLevel.MEMBER:
            members[group_row].append(person_id)
        else:
            associates[group_row].append(person_id)
    entries = []
    for row, group_id in enumerate(groups.ids):
        entry = make_message(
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
    return make_message("socialscene/msg/Groups", header=header, groups=entries)


def involvements_message(make_message: MessageFactory, header: Any, groups: Groups) -> Any:
    """A `socialscene/Involvements`."""
    entries = [
        make_message(
            "socialscene/msg/Involvement",
            person_id=person_id,
            level=level,
            group_id=int(groups.ids[group_row]) if group_row >= 0 else _NO_GROUP_ID,
            score=score,
        )
        for person_id, group_row, level, score in zip(
            groups.people.ids,
            groups.group_of.tolist(),
            groups.level.tolist(),
            groups.score.tolist(),
            strict=True,
        )
    ]
    return make_message("socialscene/msg/Involvements", header=header, people=entries)


def engagements_message(
    make_message: MessageFactory, header: Any, people: People, engagement: Engagements
) -> Any:
    """A `socialscene/Engagements`."""
    entries = [
        make_message(
            "socialscene/msg/Engagement",
            person_id=person_id,
            level=level,
            probability=probability,
            distance=distance,
            time_in_level=time_in_level,
        )
        for person_id, level, probability, distance, time_in_level in zip(
            people.ids,
            engagement.level.tolist(),
            engagement.probability.tolist(),
            engagement.distance.tolist(),
            engagement.time_in_level.tolist(),
            strict=True,
        )
    ]
    return make_message(
        "socialscene/msg/Engagements", header=header, people=entries, group_id=engagement.group_id
    )


def event_message(make_message: MessageFactory, header: Any, event: Event) -> Any:
    """A `socialscene/Event`."""
    return make_message(
        "socialscene/msg/Event",
        header=header,
        kind=event.kind.value,
        group_id=event.group_id,
        people=list(event.people),
    )


def read_groups(message: Any, people: People) -> Groups:
    """The groups of a `socialscene/Groups` among `people`. Other ids are ignored.

    The message does not say which kind an associate is, so each is `ASSOCIATE_OUT`.
    """
    row_by_id = {person_id: row for row, person_id in enumerate(people.ids)}
    group_of = np.full(len(people), -1, np.intp)
    levels = np.full(len(people), InvolvementLevel.SINGLETON, np.intp)
    entries = message.groups
    for group_row, entry in enumerate(entries):
        for person_ids, level in (
            (entry.associates, InvolvementLevel.ASSOCIATE_OUT),
            (entry.members, InvolvementLevel.MEMBER),
        ):
            rows = [row_by_id[person_id] for person_id in person_ids if person_id in row_by_id]
            group_of[rows] = group_row
            levels[rows] = level
    centers = [(entry.center.x, entry.center.y) for entry in entries]
    velocities = [(entry.velocity.x, entry.velocity.y) for entry in entries]
    return Groups(
        people=people,
        group_of=group_of,
        level=levels,
        score=levels / InvolvementLevel.MEMBER,
        ids=tuple(int(entry.id) for entry in entries),
        center=np.array(centers).reshape(-1, 2),
        radius=np.array([entry.radius for entry in entries], dtype=float),
        velocity=np.array(velocities).reshape(-1, 2),
        confidence=np.array([entry.confidence for entry in entries], dtype=float),
    )


class GroupMarkers:
    """Draws the groups of a stream, each person's engagement, and the way that the robot came."""

    def __init__(self) -> None:
        self._trail: deque[tuple[float, float]] = deque(maxlen=_STYLE.trail_points)
        self._timeline = Timeline()

    def draw(self, markers: Markers, groups: Groups) -> None:
        people = groups.people
        _draw_groups(markers, groups)
        if self._timeline.advance(people.t, people.frame_id) is None:
            self._trail.clear()
        if groups.engagement is None:
            return
        robot = groups.engagement.robot[:2]
        for xy, level in zip(people.xy, groups.engagement.level.tolist(), strict=True):
            if level in ENGAGEMENT_COLORS:
                line = np.array([robot, xy])
                markers.line(line, ENGAGEMENT_COLORS[level], _STYLE.engagement_width)
        if not self._trail or math.dist(robot, self._trail[-1]) > _STYLE.trail_step:
            self._trail.append(robot)
        if len(self._trail) > 1:
            markers.line(np.array([*self._trail, robot]), INK)


def _draw_groups(markers: Markers, groups: Groups) -> None:
    """O-spaces, and people in their group's color. An associate is fainter than a member."""
    people = groups.people
    colors = group_colors(groups.ids)
    for center, radius, color in zip(groups.center, groups.radius, colors, strict=True):
        markers.disc(center, max(radius, _STYLE.min_o_space_radius), color, _STYLE.o_space_alpha)
    for row, (group_row, level) in enumerate(zip(groups.group_of, groups.level, strict=True)):
        color = colors[group_row] if group_row >= 0 else GREY
        markers.person(people, row, color, _PERSON_ALPHA[InvolvementLevel(level)])
        markers.text(people.xy[row], people.ids[row], color)
        if level in (InvolvementLevel.ASSOCIATE_IN, InvolvementLevel.ASSOCIATE_OUT):
            markers.line(np.array([people.xy[row], groups.center[group_row]]), color)
