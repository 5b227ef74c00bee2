"""How a simulated crowd behaves, and random rooms to put it in."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.simulation.room import Room


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


@dataclass(frozen=True)
class Style:
    """The defaults are a tidy party whose groups last. Lengths are metres and times seconds."""

    people: int = 14
    group_size: float = 3.5  # The mean size that a group fills up to.
    spacing: float = 0.9  # Between neighbours in a group.
    gap: float = 1.3  # Kept, where there is room, from people of other groups.
    huddle: float = 0.0  # 0 to 1: how much groups settle right beside each other.
    untidiness: float = 0.06  # How far people stand from their ideal place.
    openness: float = 0.25  # The share of groups that are L-shapes, arcs or side by side.
    glance: float = 0.15  # Radians by which bodies turn from the middle of their group.
    sway: float = 0.025  # How far people shift on their feet.
    stay: float = 240.0  # The mean time for which someone stays with a group.
    loners: float = 0.2  # The share of moves that lead to being alone.
    associates: float = 0.2  # The share of moves that lead to the edge of a group.
    queuing: float = 0.0  # The share of moves that lead to the queue.
    pace: float = 0.9  # The mean walking speed, in m/s.
    passing: float = 0.0  # The share of people who only pass through, each time with a new id.
    company: float = 0.4  # The share of passing parties that are of two or more.
    area_each: float = 7.0  # Square metres for each person, in a random room.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Style":
        """Anything from a few friends to a packed reception, a lobby or a street."""
        passing = rng.choice([0.0, rng.uniform(0.1, 0.5), rng.uniform(0.7, 1)], p=[0.7, 0.1, 0.2])
        spacing = log_uniform(rng, 0.6, 1.15)
        return cls(
            people=round(log_uniform(rng, 5, 30)),
            group_size=log_uniform(rng, 2.1, 6.5),
            spacing=spacing,
            gap=spacing * log_uniform(rng, 0.85, 1.9),
            huddle=rng.random(),
            untidiness=log_uniform(rng, 0.04, 0.2),
            openness=rng.uniform(0.1, 0.7),
            glance=log_uniform(rng, 0.1, 0.5),
            sway=log_uniform(rng, 0.015, 0.1),
            stay=log_uniform(rng, 40, 500),
            loners=rng.uniform(0.03, 0.4),
            associates=rng.uniform(0, 0.25),
            queuing=rng.choice([0.0, 0.2], p=[0.85, 0.15]),
            pace=rng.uniform(0.7, 1.5) if passing else rng.uniform(0.5, 1.1),
            passing=passing,
            company=rng.uniform(0.2, 0.65),
            area_each=log_uniform(rng, 2.5, 9) * (1 + 1.5 * passing),
        )


def random_room(rng: np.random.Generator, style: Style) -> Room:
    """A room that suits the crowd, with some tables, a counter and posters on its walls."""
    area = max(style.people * style.area_each, 20 + 100 * style.passing)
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
