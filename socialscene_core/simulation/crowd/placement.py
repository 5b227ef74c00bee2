"""Finds room on the floor for the parties of a simulated crowd."""

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Points, as_points, as_xy, direction
from socialscene_core.simulation.crowd.formations import Shape, SimGroup, marching_order, ring
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import BODY_RADIUS
from socialscene_core.simulation.room import Room

_TRIES = 24  # Poses or spots that are compared.
_POSTER_DISTANCE = 0.6  # From a poster to the middle of its audience's o-space, in metres.
_SITE_TAKEN = 1.2  # A poster or a table is taken by a group whose centre is this near.
# How far (m) and by how much (rad) a party of each shape may shift to make room.
_LEEWAY = {Shape.RING: (0.45, 0.5), Shape.POSTER: (0.3, 0.2), Shape.TABLE: (0.0, 1.0)}
# What a pose costs: for each metre inside furniture, for intruding on others, for each metre that
# someone must step, and for each metre from company where groups huddle.
_FURNITURE_COST, _INTRUSION_COST, _STEP_COST, _LONELY_COST = 20.0, 4.0, 0.25, 0.2


class Placement:
    """Where each person means to be, and how they mean to face there.

    Someone who follows a `leader` has a `goal` relative to that leader's place and heading.
    """

    def __init__(self, room: Room, style: Style, rng: np.random.Generator) -> None:
        self._room, self._style, self._rng = room, style, rng
        self.goal: Points = np.zeros(style.people, complex)
        self.facing = np.zeros(style.people)
        self.leader: Ints = np.arange(style.people)
        self.standing = np.zeros(style.people, bool)
        self.quirk = self.draw_quirks(style.people)
        self.slant = rng.normal(0, style.glance, style.people)  # Each stands a little askew.
        self.elbows = rng.lognormal(0, style.clumping, style.people)
        self.pace = self.draw_pace(style.people)
        self._gate_width = room.depth * rng.uniform(0.06, 0.25)
        sides = np.array([0, 2, 1, 3])[: rng.integers(2, 5)]
        self._gates = self._on_walls(rng.normal(0, 0.3) + np.pi / 2 * sides)

    def draw_pace(self, count: int) -> Floats:
        return self._style.pace * self._rng.lognormal(0, 0.16, count)

    def draw_quirks(self, count: int) -> Points:
        """How far from their ideal place people stand: +x is back from the ring, +y along it."""
        back = (self._rng.random(count) < self._style.sprawl) * self._rng.uniform(0.2, 0.7, count)
        return back + self.scatter(count, self._style.untidiness)

    def scatter(self, count: int, stddev: float) -> Points:
        return as_points(self._rng.normal(0, stddev, (count, 2)))

    def spots(self, count: int = _TRIES) -> Points:
        """Random points, clear of the furniture where they can be."""
        xy = self._rng.uniform(0, (self._room.width, self._room.depth), (4 * count, 2))
        cramped = self._room.clearance(xy) < 2 * BODY_RADIUS
        return as_points(xy[np.argsort(cramped, kind="stable")[:count]])

    def gate(self, far_from: complex) -> complex:
        """A point in one of the ways in and out, but not in the nearest."""
        gates = self._gates[np.argsort(np.abs(self._gates - far_from))[1:]]
        near = self._rng.choice(gates) + self.scatter(_TRIES, self._gate_width)
        return complex(near[np.argmax(self._room.clearance(as_xy(near)) > 3 * BODY_RADIUS)])

    def settle(self, party: SimGroup, others: list[SimGroup]) -> None:
        """Give a party a new site: a free poster, a free table, or open floor."""
        posters, tables = self._room.posters, self._room.tables
        outward = np.exp(1j * posters[:, 2])
        sites = np.concatenate([as_points(posters) + _POSTER_DISTANCE * outward, as_points(tables)])
        taken = np.array(
            [other.center for other in others if other is not party and other.converses]
        )
        free = np.flatnonzero((np.abs(sites[:, None] - taken) > _SITE_TAKEN).all(axis=1))
        party.shape, party.table_radius = Shape.RING, 0.0
        if not len(free) or party.passing or self._rng.random() < 0.5:
            self.arrange(party, self.spots(), huddle=self._style.huddle)
            return
        site = self._rng.choice(free)
        party.center = complex(sites[site])
        if site < len(posters):
            party.shape, party.axis = Shape.POSTER, -complex(outward[site])
            party.opening = self._rng.uniform(0.15, 0.45)
        else:
            party.shape, party.table_radius = Shape.TABLE, tables[site - len(posters), 2]
        self.arrange(party)

    def arrange(
        self,
        party: SimGroup,
        centers: Points | None = None,
        huddle: float = 0.0,
        in_place: bool = False,
    ) -> None:
        """Set the goals of a party's people: at the best of `centers`, or about where it is."""
        rows = party.rows
        self.standing[rows], self.leader[rows] = False, rows
        if party.shape == Shape.WALK:
            self.goal[rows] = marching_order(party, self._rng)
            self.goal[rows[0]], self.leader[rows] = party.center, rows[0]
            return
        places, facings = ring(party, self._style.widening, self.elbows[rows])
        party.radius = float(np.abs(places).mean())
        places += direction(places) * self.quirk[rows] * min(len(rows) / 4, 1)
        if not (party.hosts_robot or in_place):
            self._choose_pose(party, places, centers, huddle)
        self.goal[rows] = party.center + party.axis * places
        self.facing[rows] = facings + np.angle(party.axis) + self.slant[rows]
        self.standing[rows] = True
        for row in party.onlookers:
            self.place_behind(row, party, self.goal[row])

    def place_behind(self, row: int, party: SimGroup, near: complex) -> None:
        """Stand someone behind one of the members, facing the middle."""
        outward = self.goal[party.rows] - party.center
        outward = self._rng.choice(outward, _TRIES) * np.exp(1j * self._rng.normal(0, 0.12, _TRIES))
        spots = party.center + outward + direction(outward) * self._rng.uniform(0.5, 1.2, _TRIES)
        self.standing[row] = False
        cost = self._crowding(spots[:, None], 0.6) + 0.02 * np.abs(spots - near)
        self.goal[row] = spots[np.argmin(cost)]
        self.facing[row] = np.angle(party.center - self.goal[row])
        self.standing[row], self.leader[row] = True, row

    def hang_back(self, row: int, party: SimGroup) -> None:
        """Keep a place in the ring, but turned away from it or a step behind it."""
        rng = self._rng
        outward = direction(self.goal[row] - party.center)
        turned = rng.random() < 0.6
        self.goal[row] += outward * (rng.uniform(0, 0.25) if turned else rng.uniform(0.45, 0.7))
        turn = rng.uniform(1.4, 2.4) if turned else rng.uniform(0.5, 1.2)
        self.facing[row] = np.angle(-outward) + rng.choice([-turn, turn])

    def _choose_pose(
        self, party: SimGroup, places: Points, centers: Points | None, huddle: float
    ) -> None:
        """Try random shifts and turns of the party's `places`, and keep the least costly."""
        moves = centers is not None
        boldness = np.linspace(0, 1, _TRIES)
        free, turning = (0.0, np.pi) if moves else _LEEWAY.get(party.shape, (0.0, 0.0))
        if centers is None:
            centers = party.center + boldness * self.scatter(_TRIES, free)
        axes = party.axis * np.exp(1j * boldness * self._rng.normal(0, turning, _TRIES))
        trials = centers[:, None] + axes[:, None] * places
        self.standing[party.onlookers] = False
        cost = self._crowding(trials, self._style.gap)
        strangers = self.goal[self.standing]
        if party.converses and len(party.rows) > 1:
            inside = party.radius + BODY_RADIUS - np.abs(centers[:, None] - strangers)
            cost += _INTRUSION_COST * np.maximum(inside, 0).sum(axis=1)
        if not moves:
            cost += _STEP_COST * np.abs(trials - trials[0]).sum(axis=1)
        elif len(strangers):
            cost += _LONELY_COST * huddle * np.abs(trials[..., None] - strangers).min(axis=(1, 2))
        best = np.argmin(cost)
        party.center, party.axis = complex(centers[best]), complex(axes[best])

    def _crowding(self, trials: Points, gap: float) -> Floats:
        """The cost of each row of places: too near other people, or in the furniture."""
        near = np.maximum(1 - np.abs(trials[..., None] - self.goal[self.standing]) / gap, 0)
        blocked = np.maximum(BODY_RADIUS + 0.1 - self._room.clearance(as_xy(trials)), 0)
        return (_INTRUSION_COST * (near**2).sum(axis=2) + _FURNITURE_COST * blocked).sum(axis=1)

    def _on_walls(self, angles: Floats) -> Points:
        half = np.array([self._room.width, self._room.depth]) / 2
        rays = as_xy(np.exp(1j * angles))
        return as_points(half + rays / np.abs(rays / (half - 1)).max(axis=1, keepdims=True))
