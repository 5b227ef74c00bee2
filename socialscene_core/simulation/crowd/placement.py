"""Chooses where in the room each group of a simulated crowd stands, and so each person's goal."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Points, as_points, as_xy, direction
from socialscene_core.simulation.crowd.formations import (
    FURNITURE_GAP,
    Formation,
    SimGroup,
    sample_poster_opening,
    standing_layout,
    walking_layout,
)
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import TORSO_RADIUS
from socialscene_core.simulation.room import Room


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a uniform distribution."""

    candidates: int = 24  # How many random poses or positions are compared.
    oversampling: int = 4  # Random points that are drawn for each free one that is needed.
    free_clearance: float = 2 * TORSO_RADIUS  # m. A point this far from furniture is free.
    speed_sigma: float = 0.16  # Log-normal sigma of walking speed between people.
    step_back: tuple[float, float] = (0.2, 0.7)  # m, for members who stand behind the ring.
    full_offset_size: int = 4  # In smaller groups, the members' offsets shrink in proportion.
    exit_spread: tuple[float, float] = (0.06, 0.25)  # Stddev about an exit, per m of room depth.
    exit_bearing_stddev: float = 0.3  # rad, about the middle of a wall.
    exit_inset: float = 1.0  # m, from the wall to an exit.
    exit_clearance: float = 3 * TORSO_RADIUS  # m, from an exit to the walls and furniture.
    open_floor_probability: float = 0.5  # That a group ignores the free posters and tables.
    poster_distance: float = 0.6  # m, from a poster to the center of its audience's o-space.
    occupied_distance: float = 1.2  # m. A poster or table this near a group's center is occupied.
    onlooker_distance: tuple[float, float] = (0.5, 1.2)  # m, behind a member.
    onlooker_bearing_stddev: float = 0.12  # rad, from that member, as seen from the center.
    onlooker_gap: float = 0.6  # m, that an onlooker keeps from others.
    turned_away_probability: float = 0.6  # That an in-group associate turns away, not steps back.
    turned_away_step: tuple[float, float] = (0.0, 0.25)  # m, outwards.
    turned_away_angle: tuple[float, float] = (1.4, 2.4)  # rad, from facing the center.
    stepped_back_step: tuple[float, float] = (0.45, 0.7)  # m, outwards.
    stepped_back_angle: tuple[float, float] = (0.5, 1.2)  # rad, from facing the center.
    furniture_cost: float = 20.0  # 1/m, for standing too near furniture.
    intrusion_cost: float = 4.0  # For standing too near others, or for having them in the ring.
    step_cost: float = 0.25  # 1/m, for the distance that a member must step.
    onlooker_step_cost: float = 0.02  # 1/m, the same for an onlooker.
    isolation_cost: float = 0.2  # 1/m, for the distance to others, times `Style.clustering`.


_PARAMS = _Parameters()

# The stddevs of the shift (m) and the turn (rad) that a group tries in order to make room.
_ADJUSTMENT_STDDEVS = {
    Formation.RING: (0.45, 0.5),
    Formation.POSTER: (0.3, 0.2),
    Formation.TABLE: (0.0, 1.0),
    Formation.QUEUE: (0.0, 0.0),
}


class Placement:
    """Each person's goal pose and speed, as arrays with a row for each person.

    `leader` is a person's own row, unless they walk with a group. Then it is the row of the
    group's first member, and `goal` is relative to that member's position and heading.
    """

    def __init__(self, room: Room, style: Style, rng: np.random.Generator) -> None:
        self._room = room
        self._style = style
        self._rng = rng
        self.goal: Points = np.zeros(style.people, complex)
        self.goal_yaw = np.zeros(style.people)
        self.leader: Ints = np.arange(style.people)
        self.stands = np.zeros(style.people, bool)  # Whether they will stand at the goal.
        self.offset = self.sample_offsets(style.people)
        self._yaw_bias = rng.normal(0, style.yaw_jitter, style.people)
        self._spacing_weights = rng.lognormal(0, style.spacing_unevenness, style.people)
        self.speed = self.sample_speeds(style.people)
        self._exit_stddev = room.depth * rng.uniform(*_PARAMS.exit_spread)
        self._exits = self._sample_exits()

    def sample_speeds(self, count: int) -> Floats:
        """Preferred walking speeds, in m/s."""
        return self._style.walking_speed * self._rng.lognormal(0, _PARAMS.speed_sigma, count)

    def sample_offsets(self, count: int) -> Points:
        """Offsets from the ideal position in a ring, in m: +x is outwards, and +y along it."""
        steps_back = self._rng.random(count) < self._style.step_back_fraction
        outwards = steps_back * self._rng.uniform(*_PARAMS.step_back, count)
        return outwards + self._sample_gaussian(count, self._style.offset_stddev)

    def sample_free_points(self, count: int = _PARAMS.candidates) -> Points:
        """Random points in the room, clear of the furniture if possible."""
        samples = _PARAMS.oversampling * count
        return self._room.sample_points(self._rng, count, _PARAMS.free_clearance, samples)

    def sample_free_point(self) -> complex:
        return complex(self.sample_free_points(1)[0])

    def sample_exit(self, far_from: complex) -> complex:
        """A point at one of the room's exits, other than the exit nearest to `far_from`."""
        exits = self._exits[np.argsort(np.abs(self._exits - far_from))[1:]]
        chosen = self._rng.choice(exits)
        candidates = chosen + self._sample_gaussian(_PARAMS.candidates, self._exit_stddev)
        is_clear = self._room.clearance(as_xy(candidates)) > _PARAMS.exit_clearance
        return complex(candidates[np.argmax(is_clear)])

    def choose_site(self, group: SimGroup, all_groups: list[SimGroup]) -> None:
        """Send a group to a new site: a free poster, a free table, or open floor."""
        posters = self._room.posters
        tables = self._room.tables
        poster_normals = np.exp(1j * posters[:, 2])
        poster_sites = as_points(posters) + _PARAMS.poster_distance * poster_normals
        sites = np.concatenate([poster_sites, as_points(tables)])
        others = [other for other in all_groups if other is not group and other.is_standing]
        distances = np.abs(sites[:, None] - np.array([other.center for other in others]))
        free = np.flatnonzero((distances > _PARAMS.occupied_distance).all(axis=1))

        group.formation = Formation.RING
        group.table_radius = 0.0
        if not len(free) or group.is_passing or self._rng.random() < _PARAMS.open_floor_probability:
            self.arrange(group, self.sample_free_points(), self._style.clustering)
            return
        site = self._rng.choice(free)
        group.center = complex(sites[site])
        if site < len(posters):
            group.formation = Formation.POSTER
            group.axis = -complex(poster_normals[site])
            group.opening = sample_poster_opening(self._rng)
        else:
            group.formation = Formation.TABLE
            group.table_radius = tables[site - len(posters), 2]
        self.arrange(group)

    def arrange(
        self,
        group: SimGroup,
        centers: Points | None = None,
        clustering: float = 0.0,
        keep_pose: bool = False,
    ) -> None:
        """Set the goals of a group's people, at the best of `centers` or else near where it is."""
        rows = group.rows
        self.stands[rows] = False
        if group.formation == Formation.WALK:
            self.goal[rows] = walking_layout(group, self._rng)
            self.goal[rows[0]] = group.center
            self.leader[rows] = rows[0]
            return
        self.leader[rows] = rows
        weights = self._spacing_weights[rows]
        layout, yaws = standing_layout(group, self._style.radius_per_member, weights)
        group.radius = float(np.abs(layout).mean())
        offset_scale = min(len(rows) / _PARAMS.full_offset_size, 1)
        layout += direction(layout) * self.offset[rows] * offset_scale
        if not (group.has_robot or keep_pose):
            self._choose_pose(group, layout, centers, clustering)
        self.goal[rows] = group.center + group.axis * layout
        self.goal_yaw[rows] = yaws + np.angle(group.axis) + self._yaw_bias[rows]
        self.stands[rows] = True
        for row in group.onlookers:
            self.place_onlooker(row, group, self.goal[row])

    def place_onlooker(self, row: int, group: SimGroup, near: complex) -> None:
        """Set someone's goal behind one of the group's members, facing the center."""
        rng = self._rng
        count = _PARAMS.candidates
        radial = rng.choice(self.goal[group.rows] - group.center, count)
        radial = radial * np.exp(1j * rng.normal(0, _PARAMS.onlooker_bearing_stddev, count))
        behind = direction(radial) * rng.uniform(*_PARAMS.onlooker_distance, count)
        candidates = group.center + radial + behind
        self.stands[row] = False  # Their old goal is not an obstacle to their new one.
        cost = self._crowding_cost(candidates[:, None], _PARAMS.onlooker_gap)
        cost += _PARAMS.onlooker_step_cost * np.abs(candidates - near)
        self.goal[row] = candidates[np.argmin(cost)]
        self.goal_yaw[row] = np.angle(group.center - self.goal[row])
        self.stands[row] = True
        self.leader[row] = row

    def disengage(self, row: int, group: SimGroup) -> None:
        """Change a member's goal to an in-group associate's: turned away, or a step back."""
        rng = self._rng
        if rng.random() < _PARAMS.turned_away_probability:
            step = rng.uniform(*_PARAMS.turned_away_step)
            angle = rng.uniform(*_PARAMS.turned_away_angle)
        else:
            step = rng.uniform(*_PARAMS.stepped_back_step)
            angle = rng.uniform(*_PARAMS.stepped_back_angle)
        outwards = direction(self.goal[row] - group.center)
        self.goal[row] += outwards * step
        self.goal_yaw[row] = np.angle(-outwards) + rng.choice([-angle, angle])

    def _choose_pose(
        self, group: SimGroup, layout: Points, centers: Points | None, clustering: float
    ) -> None:
        """Set the group's center and axis to the cheapest of some random poses of its `layout`."""
        relocates = centers is not None
        # The first candidate is unchanged, and each later one is changed more.
        scale = np.linspace(0, 1, _PARAMS.candidates)
        turn_stddev = np.pi
        if centers is None:
            shift_stddev, turn_stddev = _ADJUSTMENT_STDDEVS[group.formation]
            centers = group.center + scale * self._sample_gaussian(len(scale), shift_stddev)
        axes = group.axis * np.exp(1j * scale * self._rng.normal(0, turn_stddev, len(scale)))
        candidates = centers[:, None] + axes[:, None] * layout

        self.stands[group.onlookers] = False  # They are placed again afterwards.
        cost = self._crowding_cost(candidates, self._style.group_gap)
        others = self.goal[self.stands]
        if group.is_conversation:
            depth_in_ring = group.radius + TORSO_RADIUS - np.abs(centers[:, None] - others)
            cost += _PARAMS.intrusion_cost * np.maximum(depth_in_ring, 0).sum(axis=1)
        if not relocates:
            cost += _PARAMS.step_cost * np.abs(candidates - candidates[0]).sum(axis=1)
        elif len(others):
            distance_to_others = np.abs(candidates[..., None] - others).min(axis=(1, 2))
            cost += _PARAMS.isolation_cost * clustering * distance_to_others
        best = np.argmin(cost)
        group.center = complex(centers[best])
        group.axis = complex(axes[best])

    def _crowding_cost(self, candidates: Points, gap: float) -> Floats:
        """For (candidates, people) positions, each candidate's cost for others and furniture."""
        distances = np.abs(candidates[..., None] - self.goal[self.stands])
        intrusion = (np.maximum(1 - distances / gap, 0) ** 2).sum(axis=2)
        clearance = self._room.clearance(as_xy(candidates))
        overlap = np.maximum(TORSO_RADIUS + FURNITURE_GAP - clearance, 0)
        return (_PARAMS.intrusion_cost * intrusion + _PARAMS.furniture_cost * overlap).sum(axis=1)

    def _sample_gaussian(self, count: int, stddev: float) -> Points:
        return as_points(self._rng.normal(0, stddev, (count, 2)))

    def _sample_exits(self) -> Points:
        """Exits in two to four of the walls. The first two are opposite each other."""
        quarter_turns = np.array([0, 2, 1, 3])[: self._rng.integers(2, 5)]
        bearings = self._rng.normal(0, _PARAMS.exit_bearing_stddev) + np.pi / 2 * quarter_turns
        rays = as_xy(np.exp(1j * bearings))
        half_size = np.array([self._room.width, self._room.depth]) / 2
        inverse_lengths = np.abs(rays / (half_size - _PARAMS.exit_inset)).max(axis=1, keepdims=True)
        return as_points(half_size + rays / inverse_lengths)
