"""What the play stage finds, and the rules by which a touch changes it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.scene import People


class Role(IntEnum):
    """A part in a game of tag. The values are those of the `Role` message."""

    NONE = 0
    RUNNER = 1
    TAGGER = 2
    FROZEN = 3
    OUT = 4


ROLE_NAMES = tuple(role.name.lower() for role in Role)

# For each variant, the roles of one who touches and one who is touched: before, and after.
Rule = dict[tuple[Role, Role], tuple[Role, Role]]
CATCH = (Role.TAGGER, Role.RUNNER)
RULES: dict[str, Rule] = {
    "classic": {CATCH: (Role.RUNNER, Role.TAGGER)},
    "infection": {CATCH: (Role.TAGGER, Role.TAGGER)},
    "freeze": {
        CATCH: (Role.TAGGER, Role.FROZEN),
        (Role.RUNNER, Role.FROZEN): (Role.RUNNER, Role.RUNNER),
    },
    "out": {CATCH: (Role.TAGGER, Role.OUT)},
}


class Interaction(NamedTuple):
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
    """What a method makes of a frame: a role, a probability and a target (or -1) a player."""

    game_on: bool
    role: Ints
    tagger_probability: Floats
    target: Ints


@dataclass(frozen=True)
class Roles:
    """Who is "it" among `people`.

    For each person: `role`, `tagger_probability`, `time_in_role` (s), and two rows of `people`, -1
    for nobody: the `target` whom a tagger is after, and whom their arrow points to (`arrow_to`).
    `tags` are those confirmed in this frame, a moment after the touch.
    """

    people: People
    game_on: bool
    role: Ints
    tagger_probability: Floats
    time_in_role: Floats
    target: Ints
    arrow_to: Ints
    interactions: tuple[Interaction, ...]
    tags: tuple[Tag, ...]

    @property
    def taggers(self) -> list[str]:
        roles = zip(self.people.ids, self.role, strict=True)
        return [name for name, role in roles if role == Role.TAGGER]
