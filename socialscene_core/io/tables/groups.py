"""The tables in which groups are reported."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from socialscene_core.io.tables.people import natural_order
from socialscene_core.io.tables.results import ResultTable, Rows
from socialscene_core.scene import Frame, Groups, InvolvementLevel

_LEVEL_NAMES = [level.name.lower() for level in InvolvementLevel]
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


@dataclass
class _Episode:
    sequence: str
    group: int
    start: float
    end: float
    detected_for: float = 0.0  # s, without the gaps in which the group was missed.
    member_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))


class EpisodeTable(ResultTable[Groups]):
    """A row for each group that was detected for at least `min_duration` seconds.

    Its members are those who were in it for that long, or for half of its time.
    """

    COLUMNS = ("sequence", "group", "start", "end", "members")
    IN_SECONDS = True

    def __init__(self, min_duration: float) -> None:
        self._min_duration = min_duration
        self._episodes: list[_Episode] = []
        self._latest: dict[int, _Episode] = {}  # By the group's id.

    def add(self, frame: Frame, groups: Groups, duration: float) -> Rows:
        sequence, _, t = frame.row_prefix
        for row, group_id in enumerate(groups.ids):
            episode = self._latest.get(group_id)
            if episode is None or t - duration - episode.end > _MAX_EPISODE_GAP:
                episode = _Episode(sequence, group_id, start=t, end=t)
                self._latest[group_id] = episode
                self._episodes.append(episode)
            counted = min(
                duration, max(t - episode.end, 0.0)
            )  # Nothing for the group's first frame.
            episode.end = max(episode.end, t)
            episode.detected_for += counted
            for person in groups.member_ids(row):
                episode.member_seconds[person] += counted
        return []

    def finish(self) -> Rows:
        return [
            (episode.sequence, episode.group, episode.start, episode.end, self._members(episode))
            for episode in self._episodes
            if round(episode.detected_for, 3) >= self._min_duration
        ]

    def _members(self, episode: _Episode) -> tuple[str, ...]:
        needed = min(self._min_duration, episode.detected_for / 2)
        members = [name for name, seconds in episode.member_seconds.items() if seconds >= needed]
        return tuple(sorted(members, key=natural_order))
