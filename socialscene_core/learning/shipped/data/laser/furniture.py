"""Random furniture as a laser cuts it, at the height of ankles, knees or hips.

Each function gives the polylines of one piece around the origin, in metres.
"""

from collections.abc import Callable

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_points, as_xy
from socialscene_core.learning.shipped.data.laser.outlines import circle, irregular_rings, rectangle
from socialscene_core.simulation.crowd.style import log_uniform

Piece = list[Points]
Rng = np.random.Generator


def _offset(rng: Rng, stddev: float) -> complex:
    return complex(*rng.normal(0, stddev, 2))


def _turn(rng: Rng) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def _post(rng: Rng, radius: float) -> Points:
    """The section of a post or of a piece's leg: round, square or flat."""
    if rng.random() < 0.55:
        return circle(radius)
    return rectangle(2 * radius, radius * rng.choice([2, 2, 1, 0.5]))


def box(rng: Rng) -> Piece:
    return [rectangle(log_uniform(rng, 0.2, 2.0), log_uniform(rng, 0.1, 0.9))]


def small_boxes(rng: Rng) -> Piece:
    """Cartons, computers, binders or square bins, alone or side by side."""
    size = log_uniform(rng, 0.06, 0.4)
    spacing = size + log_uniform(rng, 0.02, 0.4)
    yaw_stddev = rng.choice([0, 0.1, 0.7])
    return [
        rectangle(size * rng.uniform(0.6, 1.2), log_uniform(rng, 0.08, 0.5))
        * np.exp(1j * rng.normal(0, yaw_stddev))
        + number * spacing
        + _offset(rng, 0.04)
        for number in range(rng.integers(1, 5))
    ]


def panel(rng: Rng) -> Piece:
    """A partition, an open door or a board."""
    return [rectangle(log_uniform(rng, 0.1, 3.0), rng.uniform(0.01, 0.06))]


def side_panels(rng: Rng) -> Piece:
    """A desk, a shelf or a bench that stands on parallel boards or on skids."""
    board = rectangle(log_uniform(rng, 0.015, 0.1), log_uniform(rng, 0.08, 0.8))
    spacing = log_uniform(rng, 0.3, 1.6)
    return [board + number * spacing for number in range(rng.integers(2, 5))]


def chair(rng: Rng) -> Piece:
    leg = _post(rng, log_uniform(rng, 0.006, 0.028))
    corners = rectangle(*rng.uniform(0.3, 0.55, 2))
    piece = [leg + corner for corner in corners[:4]]
    if rng.random() < 0.2:
        piece.append(corners[: rng.integers(2, 5)])  # Crossbars, or the edge of the seat.
    return piece


def sturdy_seat(rng: Rng) -> Piece:
    """A wooden chair, a stool or a low table, whose legs are nearly as thick as ankles."""
    leg = _post(rng, rng.uniform(0.018, 0.046))
    corners = rectangle(*rng.uniform(0.36, 0.46) * rng.uniform(0.9, 1.15, 2))
    return [leg + corner for corner in corners[:4]]


def chair_back(rng: Rng) -> Piece:
    """The curved back of a chair, with or without its armrests."""
    half_width = rng.uniform(0.15, 0.26)
    across = np.linspace(-1, 1, 7)
    front = half_width * across + 1j * rng.uniform(0, 0.1) * across**2
    back = front[::-1] - 1j * rng.uniform(0.01, 0.07)
    armrest = rectangle(rng.uniform(0.02, 0.06), log_uniform(rng, 0.03, 0.3))
    armrests = [armrest + side * (half_width + 0.05) + 0.25j for side in (-1, 1)]
    return [np.concatenate([front, back, front[:1]]), *armrests[: rng.choice([0, 2])]]


def swivel_chair(rng: Rng) -> Piece:
    """Its column, or its star base with or without the casters."""
    column = circle(rng.uniform(0.018, 0.045))
    spokes = np.exp(2j * np.pi * np.arange(5) / 5)
    reach = rng.uniform(0.08, 0.33)
    arms = [(rectangle(reach, 0.04) + reach / 2) * spoke for spoke in spokes]
    casters = [rectangle(0.06, 0.045) * _turn(rng) + 0.3 * spoke for spoke in spokes]
    return [[column], arms, [column, *casters]][rng.integers(3)]


def table(rng: Rng) -> Piece:
    leg = _post(rng, log_uniform(rng, 0.012, 0.045))
    corners = rectangle(rng.uniform(0.5, 1.8), rng.uniform(0.5, 0.9))
    piece = [leg + corner for corner in corners[:4]]
    if rng.random() < 0.3:
        piece += [line + 2 * corners[0].real + rng.uniform(0.05, 0.25) for line in piece]
    for _ in range(rng.integers(4)):
        offset = _offset(rng, 0.5)
        turn = _turn(rng)
        piece += [line * turn + offset for line in (chair, swivel_chair)[rng.integers(2)](rng)]
    return piece


def railing(rng: Rng) -> Piece:
    """A railing, a radiator or a row of bollards."""
    radius = log_uniform(rng, 0.008, 0.07)
    spacing = radius * log_uniform(rng, 3, 30)
    post = _post(rng, radius)
    return [post + number * spacing for number in range(rng.integers(4, 12))]


def post(rng: Rng) -> Piece:
    return [_post(rng, log_uniform(rng, 0.015, 0.11))]


def pillar(rng: Rng) -> Piece:
    """A pillar, a bin or a pot."""
    return [circle(log_uniform(rng, 0.1, 0.45))]


def bag(rng: Rng) -> Piece:
    """A bag, a cushion or a coat."""
    ring = irregular_rings(np.array(rng.uniform(0.08, 0.3)), 16, rng)
    half_axes = (log_uniform(rng, 0.09, 0.35), log_uniform(rng, 0.05, 0.2))
    return [as_points(as_xy(ring) * half_axes)]


def lumps(rng: Rng) -> Piece:
    """Wheels, feet, pipes or bottles in a row, which may be joined by a bar."""
    count = rng.choice([2, 2, 2, 3, 4])
    size = log_uniform(rng, 0.015, 0.06)
    spacing = rng.uniform(2 * size, 0.45)
    shape = _post(rng, size) * _turn(rng) if rng.random() < 0.6 else rectangle(2 * size, 0.2)
    bar = rectangle(spacing * (count - 1), log_uniform(rng, 0.01, 0.1)) + _offset(rng, 0.02)
    row = [shape + spacing * (number - (count - 1) / 2) for number in range(count)]
    return [*row, bar] if rng.random() < 0.6 else row


def rough_box(rng: Rng) -> Piece:
    """A crate, a machine or a stack of things, whose sides have steps and grooves."""
    corners = rectangle(log_uniform(rng, 0.15, 0.9), log_uniform(rng, 0.05, 0.5))
    along: Floats = np.sort(np.append(rng.uniform(0, 4, rng.integers(6, 24)), np.arange(4.0)))
    points = np.interp(along, np.arange(5.0), corners).astype(complex)
    points += rng.normal(0, log_uniform(rng, 0.008, 0.04), (len(points), 2)) @ (1, 1j)
    return [np.append(points, points[0])]


def pile(rng: Rng) -> Piece:
    """Plants, cables and wheels: a few small objects, each outlined by a random walk."""
    spread = log_uniform(rng, 0.1, 0.4)
    piece = []
    for _ in range(rng.integers(1, 9)):
        steps = rng.normal(0, log_uniform(rng, 0.012, 0.15), (rng.integers(2, 7), 2)) @ (1, 1j)
        piece.append(steps.cumsum() + _offset(rng, spread))
    return piece


def heap(rng: Rng) -> Piece:
    """Several things that stand close together, as under a desk."""
    kinds = (small_boxes, bag, post, pile, panel, chair, lumps, rough_box)
    piece = []
    for kind in rng.integers(len(kinds), size=rng.integers(2, 4)):
        offset = _offset(rng, 0.25)
        turn = _turn(rng)
        piece += [line * turn + offset for line in kinds[kind](rng)]
    return piece


# How common each kind is. A building draws its own mix, with these as Dirichlet weights.
KINDS: dict[Callable[[Rng], Piece], float] = {
    box: 2.0,
    small_boxes: 1.5,
    panel: 1.0,
    side_panels: 0.8,
    chair: 1.5,
    chair_back: 0.5,
    swivel_chair: 0.8,
    table: 1.2,
    railing: 0.4,
    post: 0.9,
    pillar: 1.0,
    bag: 0.8,
    lumps: 1.2,
    rough_box: 1.2,
    pile: 1.5,
    heap: 1.2,
}
# The same, for a room that has been set out for an event.
SEATING: dict[Callable[[Rng], Piece], float] = {
    sturdy_seat: 3.0,
    chair: 1.0,
    table: 0.4,
    pillar: 0.3,
}
