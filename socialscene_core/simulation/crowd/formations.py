"""Where the people of one party stand or walk, relative to each other."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import BODY_RADIUS

MAX_GROUP = 12
_SHOULDERS = 0.5  # Metres between the centres of people who stand shoulder to shoulder.
_FARTHEST_FOCUS = 0.6  # Metres from a pair to the centre of its o-space.
_FULLEST = 5.5  # Radians of a ring that shoulders may fill before it must grow.
_WIDEST_OPENING = 0.4  # Of a ring of three or more, as a share of the circle.
_ABREAST, _ABREAST_CHANCES = (1, 2, 3, 4), (0.04, 0.26, 0.45, 0.25)  # Walkers in a row.


class Shape(Enum):
    RING = auto()  # With an opening, also an L-shape, an arc or side by side.
    POSTER = auto()
    TABLE = auto()
    QUEUE = auto()
    WALK = auto()


@dataclass(eq=False)
class SimGroup:
    """People who are together, someone alone, or a queue. `rows` are in their order of standing."""

    name: str
    rows: list[int]
    capacity: int
    spacing: float
    shape: Shape = Shape.RING
    center: complex = 0j  # Of the o-space; the head of a queue; where a walk leads.
    axis: complex = 1 + 0j  # Unit vector from the centre to the opening.
    opening: float = 0.0  # The share of the circle that is left empty.
    squash: complex = 0j  # Makes the circle an ellipse.
    radius: float = 0.0
    table_radius: float = 0.0
    passing: bool = False
    hosts_robot: bool = False
    changes_at: float = 0.0
    onlookers: list[int] = field(default_factory=list)

    @property
    def converses(self) -> bool:
        return self.shape not in (Shape.QUEUE, Shape.WALK)


def draw_capacity(rng: np.random.Generator, style: Style) -> int:
    size = style.group_size * rng.lognormal(0, 3 * style.variety)
    return min(max(int(size + rng.random()), 2), MAX_GROUP)


def draw_outline(party: SimGroup, rng: np.random.Generator, style: Style) -> None:
    """Choose how open and how oval the party's ring is."""
    party.squash = complex(*rng.normal(0, 0.8 * style.untidiness, 2))
    if party.shape == Shape.POSTER:
        party.opening = rng.uniform(0.15, 0.45)
    elif rng.random() < style.openness:
        party.opening = rng.uniform(0.1, 0.85 if len(party.rows) <= 2 else 0.35)
    else:
        party.opening = rng.uniform(0, 0.1)


def ring(party: SimGroup, widening: float, elbows: Floats) -> tuple[Points, Floats]:
    """Places about the centre, with the opening towards +x, and the facing at each.

    The room that is left once all stand shoulder to shoulder is shared out by their `elbows`.
    """
    count = len(party.rows)
    if party.shape == Shape.QUEUE:
        return np.arange(count, dtype=complex) * complex(-party.spacing), np.zeros(count)
    opening = 1 / (count + 1) if party.hosts_robot else party.opening
    if count <= 2 and not party.table_radius:
        return _pair(count, party.spacing, np.pi * (1 - opening))
    opening = min(opening, _WIDEST_OPENING)
    radius = (party.spacing / 2 + widening * max(count - 2, 0)) * (1 + opening / 2)
    radius = max(radius, party.table_radius + BODY_RADIUS + 0.1, count * _SHOULDERS / _FULLEST)
    least = 2 * np.arcsin(min(_SHOULDERS / (2 * radius), 1))
    spare = max(2 * np.pi * (1 - opening) - count * least, 0)
    angles = np.cumsum(least + spare * elbows / elbows.sum())
    angles -= (angles[0] + angles[-1]) / 2
    places = -radius * np.exp(1j * angles)
    # An audience looks at its poster, and not only at each other.
    facings = angles * (0.75 if party.shape == Shape.POSTER else 1)
    return places + party.squash * places.conj(), facings


def _pair(count: int, spacing: float, angle: float) -> tuple[Points, Floats]:
    """Face to face at an `angle` of pi, an L at half that, and side by side near zero."""
    sides = np.array([0.5, -0.5])[:count] * (count - 1)
    apart = max(spacing * (0.75 + 0.3 * np.sin(angle / 2) ** 2), _SHOULDERS)
    behind = min(apart / 2 / np.tan(angle / 2), _FARTHEST_FOCUS)
    return -behind + 1j * apart * sides, -angle * sides


def marching_order(party: SimGroup, rng: np.random.Generator) -> Points:
    """Places relative to the first walker, who heads along +x: abreast, in rows if many."""
    count = len(party.rows)
    abreast = rng.choice(_ABREAST, p=_ABREAST_CHANCES)
    row, column = np.divmod(np.arange(count), abreast)
    across = np.cumsum(rng.lognormal(0, 0.2, count)) * rng.uniform(0.65, 1.05)
    across += row % 2 * rng.random() - across[np.arange(count) - column]
    straggling = 0.25 * rng.standard_t(3, count).clip(-5, 5)
    places = party.spacing * (rng.choice([-1j, 1j]) * across - 1.2 * row + straggling)
    return places - places[0]
