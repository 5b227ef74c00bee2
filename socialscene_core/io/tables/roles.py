"""The tables in which roles are reported."""

from collections import Counter, defaultdict

from socialscene_core.io.tables.results import ResultTable, Rows
from socialscene_core.play.roles import ROLE_NAMES, Role, Roles
from socialscene_core.scene import Frame


class RoleTable(ResultTable[Roles]):
    """A row for each person in each frame."""

    COLUMNS = ("sequence", "frame", "t", "id", "role", "tagger_probability")

    def add(self, frame: Frame, roles: Roles, duration: float) -> Rows:
        prefix = frame.row_prefix
        columns = (roles.role.tolist(), roles.tagger_probability.round(3).tolist())
        return [
            (*prefix, person, ROLE_NAMES[role], probability)
            for person, role, probability in zip(roles.people.ids, *columns, strict=True)
        ]


class TagTable(ResultTable[Roles]):
    """A row for each tag. It was confirmed at `t`, and happened at `touch_t`."""

    COLUMNS = ("sequence", "frame", "t", "touch_t", "tagger", "tagged", "x", "y")

    def add(self, frame: Frame, roles: Roles, duration: float) -> Rows:
        return [
            (*frame.row_prefix, round(t, 9), tagger, tagged, round(x, 3), round(y, 3))
            for t, tagger, tagged, x, y in roles.tags
        ]


class InteractionTable(ResultTable[Roles]):
    """A row for each interaction that is recognized in each frame."""

    COLUMNS = ("sequence", "frame", "t", "actor", "target", "kind", "probability")

    def add(self, frame: Frame, roles: Roles, duration: float) -> Rows:
        return [
            (*frame.row_prefix, actor, target, kind, round(probability, 3))
            for actor, target, kind, probability in roles.interactions
        ]


class RoleSummary(ResultTable[Roles]):
    """Each player's seconds in each role, and how often they tagged and were tagged."""

    COLUMNS = (
        *("sequence", "id"),
        *(f"{name}_seconds" for name in ROLE_NAMES),
        *("tags", "times_tagged"),
    )

    def __init__(self) -> None:
        # Each is by sequence and id.
        self._seconds: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0] * len(Role))
        self._tags = Counter[tuple[str, str]]()
        self._times_tagged = Counter[tuple[str, str]]()

    def add(self, frame: Frame, roles: Roles, duration: float) -> Rows:
        for person, role in zip(roles.people.ids, roles.role.tolist(), strict=True):
            self._seconds[frame.sequence, person][role] += duration
        for tag in roles.tags:
            self._tags[frame.sequence, tag.tagger_id] += 1
            self._times_tagged[frame.sequence, tag.tagged_id] += 1
        return []

    def finish(self) -> Rows:
        rows: Rows = []
        for player, seconds in self._seconds.items():
            rounded = [round(value, 3) for value in seconds]
            rows.append((*player, *rounded, self._tags[player], self._times_tagged[player]))
        return rows
