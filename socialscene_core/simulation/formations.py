"""Where the people of one party stand or walk, relative to each other."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from socialscene_core.geometry import Floats
from socialscene_core.points import Points
from socialscene_core.simulation.bodies import BODY_RADIUS
from socialscene_core.simulation.styles import Style

MAX_GROUP = 12
_ROW = 3  # More people than this seldom walk abreast.


class Shape(Enum):
    RING = auto()  # With an opening, also an L-shape, an arc or side by side.
    POSTER = auto()
    TABLE = auto()
    QUEUE = auto()
    WALK = auto()


@dataclass(eq=False)
class Party:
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
    spread = 3  # Sizes are negative-binomial: wider than Poisson, with a long tail.
    extra = rng.negative_binomial(spread, spread / (spread + style.group_size - 2))
    return min(2 + int(extra), MAX_GROUP)


def draw_outline(party: Party, rng: np.random.Generator, style: Style) -> None:
    """Choose how open and how oval the party's ring is."""
    party.squash = complex(*rng.normal(0, 0.8 * style.untidiness, 2))
    if party.shape == Shape.POSTER:
        party.opening = rng.uniform(0.15, 0.45)
    elif rng.random() < style.openness:
        party.opening = rng.uniform(0.1, 0.85 if len(party.rows) <= 2 else 0.4)
    else:
        party.opening = rng.uniform(0, 0.1)


def ring(party: Party) -> tuple[Points, Floats]:
    """Places about the centre, with the opening towards +x, and the facing at each."""
    count = len(party.rows)
    if party.shape == Shape.QUEUE:
        return -party.spacing * np.arange(count, dtype=complex), np.zeros(count)
    opening = 1 / (count + 1) if party.hosts_robot else party.opening
    if count > 2:
        opening = min(opening, 0.45)
    step = 2 * np.pi * (1 - opening) / max(count, 2)
    # A pair stands farther apart face to face than shoulder to shoulder, as does a small ring.
    spacing = party.spacing * (0.8 + 0.35 * np.sin(step / 2) ** 2)
    natural = spacing / (2 * np.sin(step / 2))
    radius = natural if count > 2 else min(natural, spacing)
    radius = max(radius, party.table_radius + BODY_RADIUS + 0.1)
    if radius < natural:
        step = 2 * np.arcsin(spacing / (2 * radius))
    angles = np.pi + step * (np.arange(count) - (count - 1) / 2)
    places = radius * np.exp(1j * angles)
    places += party.squash * places.conj()
    # Those who stand side by side look ahead, and not at one point.
    return places, (angles - np.pi) * min(radius / natural, 1) ** 2


def marching_order(party: Party, rng: np.random.Generator) -> Points:
    """Places relative to the first walker, who heads along +x: abreast, in rows if many."""
    count = len(party.rows)
    abreast = _ROW + int(rng.integers(-1, 2)) if count > _ROW else _ROW
    row, column = np.divmod(np.arange(count), abreast)
    side = rng.choice([-1j, 1j]) * rng.uniform(0.75, 1.0)
    places = party.spacing * (side * column - 1.2 * row + rng.normal(0, 0.25, count))
    return places - places[0]
