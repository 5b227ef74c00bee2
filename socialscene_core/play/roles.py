"""The results of the play stage, and the rules by which a touch changes roles."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.scene import People


class Role(IntEnum):
    """A person's role in a game of tag. The values are those of the `Role` message."""

    NONE = 0
    RUNNER = 1
    TAGGER = 2
    FROZEN = 3
    OUT = 4


ROLE_NAMES = tuple(role.name.lower() for role in Role)

RolePair = tuple[Role, Role]  # The roles of the player who touches and of the one who is touched.
Rule = dict[RolePair, RolePair]  # A variant of tag: from the roles before a touch to those after.

RULES: dict[str, Rule] = {
    "classic": {(Role.TAGGER, Role.RUNNER): (Role.RUNNER, Role.TAGGER)},
    "infection": {(Role.TAGGER, Role.RUNNER): (Role.TAGGER, Role.TAGGER)},
    "freeze": {
        (Role.TAGGER, Role.RUNNER): (Role.TAGGER, Role.FROZEN),
        (Role.RUNNER, Role.FROZEN): (Role.RUNNER, Role.RUNNER),
    },
    "out": {(Role.TAGGER, Role.RUNNER): (Role.TAGGER, Role.OUT)},
}


class Interaction(NamedTuple):
    """The actor does something to the target. `kind` is its name, such as "chase"."""

    actor_id: str
    target_id: str
    kind: str
    probability: float


class Tag(NamedTuple):
    """A tagger touched a runner, at `t` and at (`x`, `y`)."""

    t: float
    tagger_id: str
    tagged_id: str
    x: float
    y: float


class RoleEstimate(NamedTuple):
    """The result of a method for one frame. Each array has a row for each player."""

    game_on: bool
    role: Ints
    tagger_probability: Floats
    target: Ints  # The row of the player whom a tagger chases, or -1.


@dataclass(frozen=True)
class Roles:
    """The roles in one frame. Each array has a row for each of `people`."""

    people: People
    game_on: bool
    role: Ints  # Values of `Role`.
    tagger_probability: Floats
    time_in_role: Floats  # s
    target: Ints  # The row of the person whom a tagger chases, or -1.
    arrow_to: Ints  # The row of the person to whom a tagger's arrow points, or -1.
    interactions: tuple[Interaction, ...]
    tags: tuple[Tag, ...]  # Those that this frame confirms, shortly after the touch.

    @property
    def taggers(self) -> list[str]:
        """The ids of the taggers."""
        roles = zip(self.people.ids, self.role, strict=True)
        return [person_id for person_id, role in roles if role == Role.TAGGER]
