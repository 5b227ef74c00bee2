"""The tables in which groups are reported."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import Frame, Groups, InvolvementLevel

PERSON_COLUMNS = ("sequence", "frame", "t", "id", "group", "involvement", "score")
GROUP_COLUMNS = (
    *("sequence", "frame", "t", "group", "members", "associates"),
    *("x", "y", "radius", "vx", "vy", "confidence"),
)

_LEVEL_NAMES = [level.name.lower() for level in InvolvementLevel]


def person_rows(frame: Frame, groups: Groups) -> list[Sequence[Any]]:
    names = [*groups.ids, ""]
    columns = (groups.group_of.tolist(), groups.level.tolist(), groups.score.tolist())
    return [
        (*frame.row_prefix, person, names[group], _LEVEL_NAMES[level], round(score, 3))
        for person, group, level, score in zip(groups.people.ids, *columns, strict=True)
    ]


def group_rows(frame: Frame, groups: Groups) -> list[Sequence[Any]]:
    """`members` and `associates` are counts; the person table says who they are."""
    numbers = np.column_stack([groups.center, groups.radius, groups.velocity, groups.confidence])
    return [
        (*frame.row_prefix, name, len(groups.members(row)), len(groups.associates(row)), *values)
        for row, (name, values) in enumerate(
            zip(groups.ids, numbers.round(3).tolist(), strict=True)
        )
    ]


@dataclass
class _Account:
    frames: int = 0
    seconds: list[float] = field(default_factory=lambda: [0.0] * len(InvolvementLevel))
    groups: set[int] = field(default_factory=set)
    partners: set[str] = field(default_factory=set)


class GroupSummary:
    """Each person's seconds at each level, and how many groups and partners they had.

    A frame stands for the time since the one before it.
    """

    COLUMNS = (
        *("sequence", "id", "frames"),
        *(f"{name}_seconds" for name in reversed(_LEVEL_NAMES)),
        *("groups", "partners"),
    )

    def __init__(self) -> None:
        self._accounts: dict[tuple[str, str], _Account] = defaultdict(_Account)
        self._timeline = Timeline()

    def add(self, frame: Frame, groups: Groups) -> None:
        elapsed = self._timeline.advance(frame.people.t, frame.sequence) or 0.0
        ids = groups.people.ids
        members = [[ids[row] for row in groups.members(group)] for group in range(len(groups))]
        for person, group, level in zip(ids, groups.group_of, groups.level, strict=True):
            account = self._accounts[frame.sequence, person]
            account.frames += 1
            account.seconds[level] += elapsed
            if level == InvolvementLevel.MEMBER:
                account.groups.add(groups.ids[group])
                account.partners.update(members[group])

    def rows(self) -> list[Sequence[Any]]:
        return [
            (
                *(sequence, person, account.frames),
                *(round(seconds, 3) for seconds in reversed(account.seconds)),
                *(len(account.groups), len(account.partners - {person})),
            )
            for (sequence, person), account in self._accounts.items()
        ]
