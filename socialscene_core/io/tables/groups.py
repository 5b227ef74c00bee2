"""The tables in which groups, engagement and events are reported."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from socialscene_core.io.tables.people import natural_order
from socialscene_core.io.tables.results import ResultTable, Rows
from socialscene_core.scene import EngagementLevel, EventKind, Frame, Groups, InvolvementLevel

_LEVEL_NAMES = [level.name.lower() for level in InvolvementLevel]
_ENGAGEMENT_NAMES = [level.name.lower() for level in EngagementLevel]
_MAX_EPISODE_GAP = 5.0  # s. An episode ends at a longer gap in the recording.


class InvolvementTable(ResultTable[Groups]):
    """A row for each person in each frame."""

    COLUMNS = ("sequence", "frame", "t", "id", "group", "involvement", "score")

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        prefix = frame.row_prefix
        group_ids = [*groups.ids, None]  # A singleton's group is in row -1.
        columns = (groups.group_of.tolist(), groups.level.tolist(), groups.score.tolist())
        return [
            (*prefix, person, group_ids[group], _LEVEL_NAMES[level], round(score, 3))
            for person, group, level, score in zip(groups.people.ids, *columns, strict=True)
        ]


class GroupTable(ResultTable[Groups]):
    """A row for each group in each frame. `members` and `associates` are counts."""

    COLUMNS = (
        *("sequence", "frame", "t", "group", "members", "associates"),
        *("x", "y", "radius", "vx", "vy", "confidence"),
    )

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        values = np.column_stack([groups.center, groups.radius, groups.velocity, groups.confidence])
        rows: Rows = []
        for row, numbers in enumerate(values.round(3).tolist()):
            counts = len(groups.members(row)), len(groups.associates(row))
            rows.append((*frame.row_prefix, groups.ids[row], *counts, *numbers))
        return rows


@dataclass
class _PersonTotals:
    frames: int = 0
    seconds: list[float] = field(default_factory=lambda: [0.0] * len(InvolvementLevel))
    groups: set[int] = field(default_factory=set)
    partners: set[str] = field(default_factory=set)


class GroupSummary(ResultTable[Groups]):
    """Each person's seconds at each level, and how many groups and partners they had."""

    COLUMNS = (
        *("sequence", "id", "frames"),
        *(f"{name}_seconds" for name in reversed(_LEVEL_NAMES)),
        *("groups", "partners"),
    )
    IN_SECONDS = True

    def __init__(self) -> None:
        self._totals: dict[tuple[str, str], _PersonTotals] = defaultdict(_PersonTotals)

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        members = [groups.member_ids(group) for group in range(len(groups))]
        columns = (groups.people.ids, groups.group_of.tolist(), groups.level.tolist())
        for person, group, level in zip(*columns, strict=True):
            totals = self._totals[frame.sequence, person]
            totals.frames += 1
            totals.seconds[level] += duration
            if level == InvolvementLevel.MEMBER:
                totals.groups.add(groups.ids[group])
                totals.partners.update(members[group])
        return []

    def finish(self) -> Rows:
        rows: Rows = []
        for (sequence, person), totals in self._totals.items():
            seconds = [round(value, 3) for value in reversed(totals.seconds)]
            counts = len(totals.groups), len(totals.partners - {person})
            rows.append((sequence, person, totals.frames, *seconds, *counts))
        return rows


class EngagementTable(ResultTable[Groups]):
    """A row for each person in each frame that has the robot."""

    COLUMNS = ("sequence", "frame", "t", "id", "engagement", "probability")

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        if groups.engagement is None:
            return []
        prefix = frame.row_prefix
        columns = (groups.engagement.level.tolist(), groups.engagement.probability.tolist())
        return [
            (*prefix, person, _ENGAGEMENT_NAMES[level], round(probability, 3))
            for person, level, probability in zip(groups.people.ids, *columns, strict=True)
        ]


class EventTable(ResultTable[Groups]):
    """A row for each event."""

    COLUMNS = ("sequence", "frame", "t", "event", "group", "people")
    IN_SECONDS = True

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        return [
            (*frame.row_prefix, kind.name.lower(), group_id or None, _in_order(people))
            for kind, group_id, people in groups.events
        ]


@dataclass
class _Episode:
    sequence: str
    group: int
    start: float
    end: float
    member_seconds: dict[str, float] = field(default_factory=dict)


class EpisodeTable(ResultTable[Groups]):
    """A row for each group that formed, by the events, and lasted `min_duration` seconds.

    It runs from the first frame that has the group to the last. Its members are those who were in
    it for `min_duration`, or for half of its time.
    """

    COLUMNS = ("sequence", "group", "start", "end", "members")
    IN_SECONDS = True

    def __init__(self, min_duration: float) -> None:
        self._min_duration = min_duration
        self._episodes: list[_Episode] = []
        self._latest: dict[int, _Episode] = {}  # By the group's id.
        self._members: dict[int, set[str]] = {}  # Of each group that has formed and not ended.
        self._t = 0.0

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        sequence, _, t = frame.row_prefix
        if t - duration - self._t > _MAX_EPISODE_GAP:
            self._latest.clear()
        self._t = t
        for kind, group_id, people in groups.events:
            if kind in (EventKind.GROUP_FORMED, EventKind.PERSON_JOINED):
                self._members.setdefault(group_id, set()).update(people)
            elif kind == EventKind.PERSON_LEFT:
                self._members[group_id].difference_update(people)
            elif kind == EventKind.GROUP_ENDED:
                del self._members[group_id]
        for group_id in groups.ids:
            if group_id not in self._latest:
                self._latest[group_id] = _Episode(sequence, group_id, start=t, end=t)
                self._episodes.append(self._latest[group_id])
            episode = self._latest[group_id]
            # The first members count from the episode's start.
            since = episode.end if episode.member_seconds else episode.start
            episode.end = max(episode.end, t)
            for person in self._members.get(group_id, ()):
                seconds = episode.member_seconds.get(person, 0.0)
                episode.member_seconds[person] = seconds + episode.end - since
        return []

    def finish(self) -> Rows:
        rows: Rows = []
        for episode in self._episodes:
            length = round(episode.end - episode.start, 3)
            if episode.member_seconds and length >= self._min_duration:
                needed = min(self._min_duration, length / 2)
                members = [name for name, time in episode.member_seconds.items() if time >= needed]
                span = (episode.start, episode.end)
                rows.append((episode.sequence, episode.group, *span, _in_order(members)))
        return rows


def _in_order(people: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(people, key=natural_order))
