"""How a simulated crowd behaves, and random rooms to put it in."""

from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.simulation.room import Room


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


@dataclass(frozen=True)
class Style:
    """The defaults are a tidy party whose groups last. Lengths are metres and times seconds."""

    people: int = 14
    group_size: float = 3.5  # The mean size that a group fills up to.
    spacing: float = 1.0  # Between two who talk.
    widening: float = 0.1  # What each further member adds to the radius of a ring.
    clumping: float = 0.2  # How unevenly people spread round a ring; 0 is evenly.
    variety: float = 0.1  # How much groups differ in spacing and size, as a share.
    gap: float = 1.3  # Kept, where there is room, from people of other groups.
    huddle: float = 0.0  # 0 to 1: how much groups settle right beside each other.
    untidiness: float = 0.06  # How far people stand from their ideal place.
    sprawl: float = 0.0  # The share of members who stand a step back from the ring.
    schisms: float = 0.2  # How often a group splits or merges, in the mean time of a stay.
    openness: float = 0.25  # The share of groups that are L-shapes, arcs or side by side.
    glance: float = 0.1  # Radians by which bodies turn from the middle of their group.
    sway: float = 0.015  # How far people shift on their feet.
    straying: float = 0.15  # How far those who walk together drift from their places.
    stay: float = 240.0  # The mean time for which someone stays with a group.
    lingering: float = 25.0  # The mean time for which someone stays alone, or at a group's edge.
    loners: float = 0.2  # The share of moves that lead to being alone.
    associates: float = 0.2  # The share of moves that lead to the edge of a group.
    queuing: float = 0.0  # The share of moves that lead to the queue.
    pace: float = 0.9  # The mean walking speed, in m/s.
    passing: float = 0.0  # The share of people who only pass through, each time with a new id.
    company: float = 0.4  # The share of passing parties that are of two or more.
    area_each: float = 7.0  # Square metres for each person, in a random room.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Style":
        """Anything from a few friends to a packed reception, a ceremony, a lobby or a street."""
        party, kind = cls._random_party(rng), rng.random()
        if kind < 0.58:
            return party
        if kind < 0.68:
            return party._formal(rng)
        passing = rng.uniform(0.1, 0.5) if kind < 0.74 else min(rng.uniform(0.75, 1.25), 1)
        return replace(
            party,
            people=round(party.people * (1 + 0.6 * passing)),
            huddle=party.huddle * (1 - passing),
            pace=rng.uniform(0.8, 1.6),
            passing=passing,
            straying=rng.uniform(0.08, 0.28),
            company=rng.uniform(0.15, 0.65),
            area_each=party.area_each * (1 + passing**2 * log_uniform(rng, 0.5, 12)),
        )

    @classmethod
    def _random_party(cls, rng: np.random.Generator) -> "Style":
        spacing = 0.64 + 0.2 * rng.lognormal(0, 0.5)
        return cls(
            people=round(log_uniform(rng, 4, 26)),
            group_size=2 + 6.5 * rng.random() ** 2.6,
            spacing=spacing,
            widening=0.075 * rng.lognormal(0, 0.2),
            variety=rng.uniform(0.04, 0.16),
            clumping=rng.uniform(0.2, 1.2),
            gap=spacing * log_uniform(rng, 0.8, 1.8),
            huddle=rng.random(),
            untidiness=log_uniform(rng, 0.04, 0.17),
            sprawl=rng.uniform(0, 0.4) ** 2,
            schisms=log_uniform(rng, 0.12, 1.2),
            openness=rng.uniform(0.05, 0.6),
            glance=log_uniform(rng, 0.08, 0.4),
            sway=log_uniform(rng, 0.015, 0.12),
            stay=log_uniform(rng, 40, 500),
            lingering=log_uniform(rng, 12, 120),
            loners=log_uniform(rng, 0.02, 0.6),
            associates=rng.uniform(0, 0.5) ** 2,
            queuing=rng.choice([0.0, 0.3], p=[0.8, 0.2]),
            pace=rng.uniform(0.5, 1.1),
            area_each=log_uniform(rng, 2.5, 9),
        )

    def _formal(self, rng: np.random.Generator) -> "Style":
        """Even rings, of any width, that stand well apart."""
        spacing = 0.75 + 0.9 * rng.random() ** 2
        return replace(
            self,
            people=round(log_uniform(rng, 2, 26)),
            group_size=log_uniform(rng, 2, 11),
            spacing=spacing,
            widening=rng.uniform(0.04, 0.14),
            clumping=rng.uniform(0, 0.3),
            gap=spacing * rng.uniform(1.3, 2),
            untidiness=rng.uniform(0, 0.06),
            sprawl=0.0,
            queuing=rng.choice([0.0, 0.4, 0.9], p=[0.6, 0.2, 0.2]),
            schisms=0.0,
            glance=0.12 * rng.random() ** 2,
            sway=rng.uniform(0, 0.03),
            area_each=self.area_each * (1 + spacing),
        )


def random_room(rng: np.random.Generator, style: Style) -> Room:
    """A room that suits the crowd, with some tables, a counter and posters on its walls."""
    area = max(style.people * style.area_each, 20 + 130 * style.passing**2)
    width = float(np.sqrt(area * rng.uniform(1, 1.8)))
    depth = area / width
    furniture = 1 + int(area / 25 * (1 - style.passing))
    tables = rng.uniform((1.4, 1.5, 0.2), (width - 1.4, depth - 1.4, 0.5), (furniture, 3))
    start = rng.uniform(0, width - 2)
    counter = np.array([[start, 0, start + 2, 0.6]])
    along = np.arange(1.3, width - 1, rng.uniform(2, 3.2))
    posters = np.column_stack(np.broadcast_arrays(along, depth, -np.pi / 2))
    wanted = rng.random(3) < (0.4, 0.3, 0.35)
    return Room(
        width,
        depth,
        *(
            rows if kept else rows[:0]
            for rows, kept in zip((tables, counter, posters), wanted, strict=True)
        ),
    )
