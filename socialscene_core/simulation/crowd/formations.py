"""The positions of one group's members relative to each other, when they stand or walk."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from socialscene_core.common.geometry import Floats, Points
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import TORSO_RADIUS

MAX_GROUP_SIZE = 12
FURNITURE_GAP = 0.1  # m, that standing people keep between themselves and furniture.


@dataclass(frozen=True)
class _Parameters:
    """An opening is the fraction of a ring's circle that is empty. A pair is (min, max)."""

    size_variation: float = 3.0  # Log-normal sigma of group sizes, per `Style.group_variation`.
    ellipticity_stddev: float = 0.8  # Per metre of `Style.offset_stddev`.
    closed_opening: tuple[float, float] = (0.0, 0.1)  # Of a closed ring.
    arc_opening: tuple[float, float] = (0.1, 0.35)  # Of an open ring of three or more.
    pair_opening: tuple[float, float] = (0.1, 0.85)  # Of a pair that is not face to face.
    poster_opening: tuple[float, float] = (0.15, 0.45)  # Of a poster's audience.
    max_ring_opening: float = 0.4  # Of any ring of three or more.
    min_spacing: float = 0.5  # m, between the centers of people who stand shoulder to shoulder.
    max_filled_angle: float = 5.5  # rad. A ring grows if its members' shoulders would fill more.
    poster_yaw_scale: float = 0.75  # Turns an audience from its center towards its poster.
    side_by_side_spacing: float = 0.75  # Of a pair, in units of the group's spacing.
    face_to_face_extra: float = 0.3  # Added to that for a pair that is face to face.
    max_center_distance: float = 0.6  # m, from a pair's midpoint to the center of its o-space.
    row_sizes: tuple[int, ...] = (1, 2, 3, 4)  # How many people walk side by side.
    row_size_probabilities: tuple[float, ...] = (0.04, 0.26, 0.45, 0.25)
    lateral_spacing: tuple[float, float] = (0.65, 1.05)  # Of walkers, in units of the spacing.
    lateral_spacing_sigma: float = 0.2  # Log-normal sigma of that between walkers.
    row_spacing: float = 1.2  # Between rows of walkers, in units of the spacing.
    row_offset_scale: float = 0.25  # How far a walker is ahead of their row, in the same units.


_PARAMS = _Parameters()


class Formation(Enum):
    """How a group is arranged."""

    RING = auto()  # With a wide opening, it is an L-shape, an arc or side by side.
    POSTER = auto()  # An arc that opens towards a poster.
    TABLE = auto()  # A ring around a table.
    QUEUE = auto()
    WALK = auto()


@dataclass(eq=False)
class SimGroup:
    """People who are together, one person alone, or a queue. People are rows of the crowd."""

    name: str
    rows: list[int]  # The people in the formation, in their order around it.
    capacity: int  # It accepts new members up to this size.
    spacing: float  # m
    formation: Formation = Formation.RING
    center: complex = 0j  # The o-space's center, the head of a queue, or the goal of a walk.
    axis: complex = 1 + 0j  # The unit vector from the center to the opening.
    opening: float = 0.0  # The fraction of the circle that is empty.
    ellipticity: complex = 0j  # e in z + e conj(z), which maps the circle to an ellipse.
    radius: float = 0.0  # m, the members' mean distance from the center.
    table_radius: float = 0.0  # m, 0 with no table.
    is_passing: bool = False  # Whether its members are passers-by.
    has_robot: bool = False  # Whether it has opened its ring for the robot.
    next_change_time: float = 0.0  # s
    onlookers: list[int] = field(default_factory=list)  # Associates who stand outside the ring.

    @property
    def is_standing(self) -> bool:
        """Whether it is a conversation or one standing person, and not a queue or a walk."""
        return self.formation not in (Formation.QUEUE, Formation.WALK)

    @property
    def is_conversation(self) -> bool:
        return self.is_standing and len(self.rows) > 1


def sample_heavy_tailed(rng: np.random.Generator, shape: int | tuple[int, ...]) -> Floats:
    """Student's t with 3 degrees of freedom, clipped to ±5: mostly small, and sometimes large."""
    return rng.standard_t(3, shape).clip(-5, 5)


def sample_capacity(rng: np.random.Generator, style: Style) -> int:
    """A log-normal group size, rounded up or down at random."""
    size = style.group_size * rng.lognormal(0, _PARAMS.size_variation * style.group_variation)
    return min(max(int(size + rng.random()), 2), MAX_GROUP_SIZE)


def sample_poster_opening(rng: np.random.Generator) -> float:
    return rng.uniform(*_PARAMS.poster_opening)


def randomize_ring(group: SimGroup, rng: np.random.Generator, style: Style) -> None:
    """Give the group's ring a new ellipticity and a new opening."""
    stddev = _PARAMS.ellipticity_stddev * style.offset_stddev
    group.ellipticity = complex(*rng.normal(0, stddev, 2))
    if group.formation == Formation.POSTER:
        group.opening = sample_poster_opening(rng)
    elif rng.random() >= style.open_fraction:
        group.opening = rng.uniform(*_PARAMS.closed_opening)
    elif len(group.rows) <= 2:
        group.opening = rng.uniform(*_PARAMS.pair_opening)
    else:
        group.opening = rng.uniform(*_PARAMS.arc_opening)


def standing_layout(
    group: SimGroup, radius_per_member: float, spacing_weights: Floats
) -> tuple[Points, Floats]:
    """The members' positions and yaws, relative to the center, with the opening towards +x.

    Each member of a ring gets the angle that their shoulders need. The rest of the circle, less
    the opening, is divided in proportion to `spacing_weights`.
    """
    count = len(group.rows)
    if group.formation == Formation.QUEUE:
        return np.arange(count, dtype=complex) * complex(-group.spacing), np.zeros(count)
    opening = 1 / (count + 1) if group.has_robot else group.opening
    if count <= 2 and not group.table_radius:
        return _pair_layout(count, group.spacing, np.pi * (1 - opening))
    opening = min(opening, _PARAMS.max_ring_opening)
    radius = max(
        (group.spacing / 2 + radius_per_member * max(count - 2, 0)) * (1 + opening / 2),
        group.table_radius + TORSO_RADIUS + FURNITURE_GAP,
        count * _PARAMS.min_spacing / _PARAMS.max_filled_angle,
    )
    shoulder_angle = 2 * np.arcsin(min(_PARAMS.min_spacing / (2 * radius), 1))
    spare_angle = max(2 * np.pi * (1 - opening) - count * shoulder_angle, 0)
    angles = np.cumsum(shoulder_angle + spare_angle * spacing_weights / spacing_weights.sum())
    angles -= (angles[0] + angles[-1]) / 2
    positions = -radius * np.exp(1j * angles)
    yaws = angles * (_PARAMS.poster_yaw_scale if group.formation == Formation.POSTER else 1)
    return positions + group.ellipticity * positions.conj(), yaws


def _pair_layout(count: int, spacing: float, angle: float) -> tuple[Points, Floats]:
    """One or two people whose yaws differ by `angle`: pi is face to face, and pi/2 an L-shape."""
    sides = np.array([0.5, -0.5])[:count] * (count - 1)
    scale = _PARAMS.side_by_side_spacing + _PARAMS.face_to_face_extra * np.sin(angle / 2) ** 2
    distance = max(spacing * scale, _PARAMS.min_spacing)
    center_distance = min(distance / 2 / np.tan(angle / 2), _PARAMS.max_center_distance)
    return -center_distance + 1j * distance * sides, -angle * sides


def walking_layout(group: SimGroup, rng: np.random.Generator) -> Points:
    """Positions relative to the first member, who walks along +x: side by side, in rows."""
    count = len(group.rows)
    row_size = rng.choice(_PARAMS.row_sizes, p=_PARAMS.row_size_probabilities)
    row, column = np.divmod(np.arange(count), row_size)
    lateral = np.cumsum(rng.lognormal(0, _PARAMS.lateral_spacing_sigma, count))
    lateral *= rng.uniform(*_PARAMS.lateral_spacing)
    # Each row starts at 0, and every second row is shifted sideways.
    first_in_row = np.arange(count) - column
    lateral += row % 2 * rng.random() - lateral[first_in_row]
    ahead = _PARAMS.row_offset_scale * sample_heavy_tailed(rng, count)
    side = rng.choice([-1j, 1j])
    positions = group.spacing * (side * lateral - _PARAMS.row_spacing * row + ahead)
    return positions - positions[0]
