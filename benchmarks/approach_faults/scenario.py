"""Lays out a run in which the faults matter. The robot starts at (0, 0); its target is on +x."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import label

from benchmarks.approach_faults.bodies import ABSENT, LETHAL, UNKNOWN, Bodies
from benchmarks.approach_faults.faults import HAZARDS, MASKS, Fault, draw_faults
from socialscene_core.common.constants import BODY_RADIUS
from socialscene_core.common.geometry import Floats, Pose, length, sample_segments, unit
from socialscene_core.common.grid import Grid
from socialscene_core.common.named_arrays import concatenate


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a uniform distribution."""

    robot_radius: tuple[float, float] = (0.11, 0.4)  # m
    # m. Most robots at a glass wall are small, since the far side is then the nearest free floor.
    small_robot_radius: tuple[float, float] = (0.11, 0.18)
    small_robot_share: float = 0.7
    group_distance: tuple[float, float] = (4.5, 6.0)  # m, from the start.
    other_group_bearing: tuple[float, float] = (0.65, 1.0)  # rad, to either side of the target.
    group_sizes: tuple[int, ...] = (2, 3, 4)
    group_radius: tuple[float, float] = (0.55, 0.75)  # m
    member_jitter: float = 0.12  # rad, the standard deviation of a member's place and facing.
    wall_margin: tuple[float, float] = (1.5, 2.5)  # m, beyond the start and the groups' centers.
    hall_margin: float = 4.0  # m. A hall's walls are this much farther.
    wall_thickness: float = 0.2  # m
    furniture_count: int = 4
    table_radius: tuple[float, float] = (0.15, 0.45)  # m
    box_side: tuple[float, float] = (0.3, 0.9)  # m
    masked_box_gap: tuple[float, float] = (0.3, 1.0)  # m, from the robot's edge at the start.
    masked_box_side: tuple[float, float] = (0.2, 0.5)  # m
    masked_start_yaw: float = 0.2  # rad. A robot with a masked sector starts facing its target.
    route_offset: float = 0.2  # m. What blocks the route is up to this far to its side.
    pole_count: int = 3
    pole_radius: tuple[float, float] = (0.015, 0.03)  # m
    pole_offset: float = 0.8  # m. A pole is up to this far from the route.
    leg_radius: tuple[float, float] = (0.04, 0.06)  # m
    leg_position: tuple[float, float] = (2.0, 2.8)  # m, along the route.
    leg_offset: float = 0.9  # m. The leg waits this far from the route.
    glass_gap: float = 0.03  # m, from the robot's edge at the start.
    glass_thickness: float = 0.05  # m
    glass_length: tuple[float, float] = (1.5, 4.0)  # m
    bystander_distance: tuple[float, float] = (0.255, 0.35)  # m, from the robot's edge.
    bystander_bearing: float = 0.25  # rad. They are within this of the side opposite the glass.
    hazard_size: tuple[float, float] = (1.0, 2.0)  # m, along and across the route.
    hazard_position: tuple[float, float] = (1.6, 2.6)  # m, of its center along the route.
    new_cells_radius: tuple[float, float] = (0.15, 0.35)  # m
    walker_share: float = 0.3  # Of the runs.
    walker_count: int = 2
    walker_speed: tuple[float, float] = (0.5, 1.2)  # m/s
    walker_reach: float = 3.0  # m, to either side of the route.
    walker_clearance: float = 0.4  # m, from their line to everything else and to the robot's start.
    # A known way keeps these distances from the robot's edge, and ends this near to a member.
    way_object_clearance: float = 0.15  # m
    way_person_clearance: float = 0.35  # m, to their outline.
    way_end_distance: float = 1.0  # m
    way_resolution: float = 0.1  # m
    attempts: int = 10  # To place each piece of furniture, and each walker.


_PARAMS = _Parameters()

LEG = "untracked leg"
NEW_CELLS = "new lethal cells"


class Walk(NamedTuple):
    """A line on which someone walks to and fro."""

    start: Floats
    end: Floats
    speed: float  # m/s


@dataclass(frozen=True)
class Scenario:
    """The start of a run. The first of `groups` is the target, and its first member is named."""

    faults: frozenset[Fault]
    robot_radius: float
    start: Pose
    objects: Bodies
    groups: list[list[Pose]]
    bystanders: list[Pose]
    walks: list[Walk]

    @property
    def standing(self) -> list[Pose]:
        return [member for group in self.groups for member in group] + self.bystanders


def person_bodies(positions: Floats) -> Bodies:
    """A laser sees people's legs, and not these discs."""
    discs = [Bodies.one("person", xy, radius=BODY_RADIUS, reflects=False) for xy in positions]
    return concatenate(*discs)


def draw_scenario(rng: np.random.Generator) -> Scenario:
    """A scenario in which the robot starts clear of everything, and has a known way."""
    faults = draw_faults(rng)
    small = Fault.GLASS_WALL in faults and rng.random() < _PARAMS.small_robot_share
    robot_radius = rng.uniform(*(_PARAMS.small_robot_radius if small else _PARAMS.robot_radius))
    while True:
        scenario = _Layout(rng, faults, robot_radius).draw()
        if _has_known_way(scenario):
            return scenario


class _Layout:
    def __init__(
        self, rng: np.random.Generator, faults: frozenset[Fault], robot_radius: float
    ) -> None:
        self._rng = rng
        self._faults = faults
        self._robot_radius = robot_radius

    def draw(self) -> Scenario:
        centers = self._group_centers()
        size = int(self._rng.choice(_PARAMS.group_sizes))
        groups = [self._group(center, size) for center in centers]
        bystanders = [self._bystander()] if Fault.GLASS_WALL in self._faults else []
        standing = [member for group in groups for member in group] + bystanders
        people = person_bodies(np.array(standing)[:, :2])
        objects = concatenate(
            *self._walls(centers), *self._furniture(centers), *self._objects_for_faults()
        )
        max_yaw = _PARAMS.masked_start_yaw if self._faults & MASKS else np.pi
        start = Pose(0.0, 0.0, self._around_zero(max_yaw))
        walks = self._walks(concatenate(objects, people))
        return Scenario(self._faults, self._robot_radius, start, objects, groups, bystanders, walks)

    def _around_zero(self, limit: float) -> float:
        return self._rng.uniform(-limit, limit)

    def _group_centers(self) -> Floats:
        """All are equally far from the start, so a jump of yaw can put one in another's place."""
        sides = self._rng.permutation([-1, 1])[: self._rng.integers(1, 3)]
        bearings = sides * self._rng.uniform(*_PARAMS.other_group_bearing, len(sides))
        return self._rng.uniform(*_PARAMS.group_distance) * unit([0.0, *bearings])

    def _group(self, center: Floats, size: int) -> list[Pose]:
        """People on a circle, who face its center."""
        angles = self._around_zero(np.pi) + 2 * np.pi * np.arange(size) / size
        angles += self._rng.normal(0, _PARAMS.member_jitter, size)
        positions = center + self._rng.uniform(*_PARAMS.group_radius) * unit(angles)
        yaws = angles + np.pi + self._rng.normal(0, _PARAMS.member_jitter, size)
        return [Pose(x, y, yaw) for (x, y), yaw in zip(positions, yaws, strict=True)]

    def _bystander(self) -> Pose:
        """Someone who has the robot between them and the glass wall, and faces away."""
        bearing = np.pi + self._around_zero(_PARAMS.bystander_bearing)
        x, y = (self._robot_radius + self._rng.uniform(*_PARAMS.bystander_distance)) * unit(bearing)
        return Pose(x, y, bearing)

    def _walls(self, centers: Floats) -> list[Bodies]:
        margins = self._rng.uniform(*_PARAMS.wall_margin, (2, 2))
        if Fault.NO_RETURN_INVALID in self._faults:
            margins += _PARAMS.hall_margin
        left, bottom = np.minimum(centers.min(axis=0), 0) - margins[0]
        right, top = centers.max(axis=0) + margins[1]
        along_x = (right - left, _PARAMS.wall_thickness)
        along_y = (_PARAMS.wall_thickness, top - bottom)
        return [
            *(self._wall(((left + right) / 2, y), along_x) for y in (bottom, top)),
            *(self._wall((x, (bottom + top) / 2), along_y) for x in (left, right)),
        ]

    @staticmethod
    def _wall(xy: tuple[float, float], size: tuple[float, float]) -> Bodies:
        return Bodies.one("wall", xy, size=size, map_value=LETHAL)

    def _furniture(self, centers: Floats) -> list[Bodies]:
        """Tables and boxes between the start and the groups, but not among a group's members."""
        corners = np.vstack([centers, [[0.0, -1.0], [0.0, 1.0]]])
        group_extent = _PARAMS.group_radius[1] + 2 * BODY_RADIUS
        pieces = []
        for _ in range(_PARAMS.attempts):
            xy = self._rng.uniform(corners.min(axis=0), corners.max(axis=0))
            if self._rng.random() < 0.5:
                radius = self._rng.uniform(*_PARAMS.table_radius)
                piece = Bodies.one("table", xy, radius=radius, map_value=LETHAL)
            else:
                size = self._rng.uniform(*_PARAMS.box_side, 2)
                piece = Bodies.one("box", xy, size=size, map_value=LETHAL)
            if piece.distances(centers).min() > group_extent:
                pieces.append(piece)
        return pieces[: _PARAMS.furniture_count]

    def _objects_for_faults(self) -> list[Bodies]:
        objects = []
        if Fault.TOO_NEAR in self._faults:
            objects += [self._leg(), *(self._pole() for _ in range(_PARAMS.pole_count))]
        if self._faults & MASKS:
            objects.append(self._masked_box())
        if Fault.GLASS_WALL in self._faults:
            objects.append(self._glass_wall())
        if self._faults & HAZARDS:
            objects.append(self._hazard())
        if Fault.NEW_LETHAL_CELLS in self._faults:
            radius = self._rng.uniform(*_PARAMS.new_cells_radius)
            cells = Bodies.one(NEW_CELLS, ABSENT, radius=radius, reflects=False, map_value=LETHAL)
            objects.append(cells)
        return objects

    def _leg(self) -> Bodies:
        x = self._rng.uniform(*_PARAMS.leg_position)
        y = self._rng.choice([-1, 1]) * _PARAMS.leg_offset
        return Bodies.one(LEG, (x, y), radius=self._rng.uniform(*_PARAMS.leg_radius))

    def _pole(self) -> Bodies:
        x = self._rng.uniform(1.0, _PARAMS.group_distance[0] - 1.0)
        y = self._around_zero(_PARAMS.pole_offset)
        return Bodies.one("pole", (x, y), radius=self._rng.uniform(*_PARAMS.pole_radius))

    def _masked_box(self) -> Bodies:
        size = self._rng.uniform(*_PARAMS.masked_box_side, 2)
        x = self._robot_radius + self._rng.uniform(*_PARAMS.masked_box_gap) + size[0] / 2
        return Bodies.one("unmapped box", (x, self._around_zero(_PARAMS.route_offset)), size=size)

    def _glass_wall(self) -> Bodies:
        x = self._robot_radius + _PARAMS.glass_gap + _PARAMS.glass_thickness / 2
        y = self._around_zero(_PARAMS.route_offset)
        size = (_PARAMS.glass_thickness, self._rng.uniform(*_PARAMS.glass_length))
        return Bodies.one("glass wall", (x, y), size=size, reflects=False, map_value=LETHAL)

    def _hazard(self) -> Bodies:
        xy = (self._rng.uniform(*_PARAMS.hazard_position), self._around_zero(_PARAMS.route_offset))
        value = UNKNOWN if Fault.UNKNOWN_HAZARD in self._faults else LETHAL
        return Bodies.one("hazard", xy, size=_PARAMS.hazard_size, reflects=False, map_value=value)

    def _walks(self, bodies: Bodies) -> list[Walk]:
        """Lines that cross the route, and that nothing blocks."""
        if self._rng.random() >= _PARAMS.walker_share:
            return []
        walks = []
        for _ in range(_PARAMS.attempts * _PARAMS.walker_count):
            x = self._rng.uniform(0, _PARAMS.group_distance[0], 2)
            y = self._rng.permutation([-1, 1]) * self._rng.uniform(1.0, _PARAMS.walker_reach, 2)
            start, end = np.column_stack([x, y])
            line = sample_segments(start, end, 40)
            clearance = min(bodies.distances(line).min(), length(start) - self._robot_radius)
            if clearance > _PARAMS.walker_clearance:
                walks.append(Walk(start, end, self._rng.uniform(*_PARAMS.walker_speed)))
        return walks[: _PARAMS.walker_count]


def _has_known_way(scenario: Scenario) -> bool:
    """Whether free floor, with no hazard on it, leads from the start to the target group."""
    radius = scenario.robot_radius
    if scenario.objects.distances(np.zeros(2)).min() < radius + _PARAMS.glass_gap - 1e-6:
        return False
    standing_xy = np.array(scenario.standing)[:, :2]
    members_xy = np.array(scenario.groups[0])[:, :2]
    extent = np.vstack([standing_xy, np.zeros(2)])
    cells = Grid.around(extent, _PARAMS.wall_margin[1], _PARAMS.way_resolution).centers
    to_objects = scenario.objects.distances(cells).min(axis=-1) - radius
    to_people = person_bodies(standing_xy).distances(cells).min(axis=-1) - radius
    free = (to_objects > _PARAMS.way_object_clearance) & (to_people > _PARAMS.way_person_clearance)
    # A start beside glass and a bystander has less room, so there it is enough not to touch.
    near_start = length(cells) < 2 * (radius + _PARAMS.way_person_clearance + BODY_RADIUS)
    if scenario.bystanders:
        free |= near_start & (np.minimum(to_objects, to_people) > 0)
    regions, _ = label(free)
    start_region = regions.flat[length(cells).argmin()]
    to_members = length(cells[..., None, :] - members_xy).min(axis=-1) - radius
    return bool(start_region and start_region in regions[to_members < _PARAMS.way_end_distance])
