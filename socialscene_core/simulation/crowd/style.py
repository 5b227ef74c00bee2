"""The parameters of a simulated crowd's behavior, and random rooms that suit a crowd."""

from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.simulation.room import Room


@dataclass(frozen=True)
class _RoomParameters:
    min_area: float = 20.0  # m²
    street_area: float = 130.0  # m². Added to `min_area`, times the passers-by's fraction squared.
    max_aspect_ratio: float = 1.8  # Width over depth.
    area_per_table: float = 25.0  # m²
    table_radius: tuple[float, float] = (0.2, 0.5)  # m, min and max.
    table_margin: float = 1.4  # m, from a table's center to the walls.
    table_counter_margin: float = 1.5  # m, the same for the wall that has the counter.
    counter_length: float = 2.0  # m
    counter_depth: float = 0.6  # m
    first_poster_x: float = 1.3  # m
    poster_margin: float = 1.0  # m, from the last poster to the corner.
    poster_spacing: tuple[float, float] = (2.0, 3.2)  # m, min and max.
    tables_probability: float = 0.4  # That a room has tables.
    counter_probability: float = 0.3  # That it has a counter.
    posters_probability: float = 0.35  # That it has posters.


_ROOM = _RoomParameters()

# The cumulative probabilities of the kinds of random style. The rest are streets.
_UP_TO_INFORMAL = 0.58
_UP_TO_FORMAL = 0.68
_UP_TO_LOBBY = 0.74


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A random number between `low` and `high` whose logarithm is uniformly distributed."""
    return float(low * (high / low) ** rng.random())


@dataclass(frozen=True)
class Style:
    """How a crowd behaves. The defaults are a party with regular rings and long-lived groups.

    A decision is a person's choice of what to do next; see `person_behavior`.
    """

    people: int = 14
    group_size: float = 3.5  # The mean size up to which a group accepts new members.
    spacing: float = 1.0  # m, between two people who talk.
    radius_per_member: float = 0.1  # m, added to a ring's radius by each member after the second.
    spacing_unevenness: float = 0.2  # Log-normal sigma of the gaps in a ring. 0 is even.
    group_variation: float = 0.1  # Log-normal sigma of spacing between groups. Sizes vary with it.
    group_gap: float = 1.3  # m, kept from the people of other groups where there is room.
    clustering: float = 0.0  # 0 to 1: how strongly groups prefer to stand next to other groups.
    offset_stddev: float = 0.06  # m, of people's offsets from their ideal positions.
    step_back_fraction: float = 0.0  # Of members, who stand a step behind the ring.
    split_rate: float = 0.2  # Splits and merges of a group during the mean stay of a member.
    open_fraction: float = 0.25  # Of groups, which are L-shapes, arcs or side by side.
    yaw_jitter: float = 0.1  # rad, by which bodies turn away from their group's center.
    standing_jitter: float = 0.015  # m, by which standing people shift about.
    walking_jitter: float = 0.15  # m, by which walkers drift from their position in the group.
    stay_duration: float = 240.0  # s, the mean time that a member stays with a group.
    alone_duration: float = 25.0  # s, the mean time that someone stays alone or an associate.
    alone_fraction: float = 0.2  # Of decisions, which are to be alone.
    associate_fraction: float = 0.2  # Of decisions, which are to become an associate.
    queue_fraction: float = 0.0  # Of decisions, which are to join the queue.
    walking_speed: float = 0.9  # m/s, the mean.
    passerby_fraction: float = 0.0  # Of people, who only pass through, each time with a new id.
    accompanied_fraction: float = 0.4  # Of passing groups, which have two or more people.
    area_per_person: float = 7.0  # m², in a random room.
    visit_interval: float = 0.0  # s, the mean wait of a parked robot for a visit. 0 is for none.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Style":
        """A random style: an informal party of any density, a formal one, a lobby or a street."""
        style = cls._random_informal(rng)
        kind = rng.random()
        if kind < _UP_TO_INFORMAL:
            return style
        if kind < _UP_TO_FORMAL:
            return style._made_formal(rng)
        if kind < _UP_TO_LOBBY:
            return style._with_passersby(rng, rng.uniform(0.1, 0.5))
        return style._with_passersby(rng, min(rng.uniform(0.75, 1.25), 1))

    @classmethod
    def _random_informal(cls, rng: np.random.Generator) -> "Style":
        spacing = 0.64 + 0.2 * rng.lognormal(0, 0.5)
        return cls(
            people=round(log_uniform(rng, 4, 26)),
            group_size=2 + 6.5 * rng.random() ** 2.6,
            spacing=spacing,
            radius_per_member=0.075 * rng.lognormal(0, 0.2),
            group_variation=rng.uniform(0.04, 0.16),
            spacing_unevenness=rng.uniform(0.2, 1.2),
            group_gap=spacing * log_uniform(rng, 0.8, 1.8),
            clustering=rng.random(),
            offset_stddev=log_uniform(rng, 0.04, 0.17),
            step_back_fraction=rng.uniform(0, 0.4) ** 2,
            split_rate=log_uniform(rng, 0.12, 1.2),
            open_fraction=rng.uniform(0.05, 0.6),
            yaw_jitter=log_uniform(rng, 0.08, 0.4),
            standing_jitter=log_uniform(rng, 0.015, 0.12),
            stay_duration=log_uniform(rng, 40, 500),
            alone_duration=log_uniform(rng, 12, 120),
            alone_fraction=log_uniform(rng, 0.02, 0.6),
            associate_fraction=rng.uniform(0, 0.5) ** 2,
            queue_fraction=rng.choice([0.0, 0.3], p=[0.8, 0.2]),
            walking_speed=rng.uniform(0.5, 1.1),
            area_per_person=log_uniform(rng, 2.5, 9),
        )

    def _made_formal(self, rng: np.random.Generator) -> "Style":
        """This style with evenly spaced rings, of any radius, that stand well apart."""
        spacing = 0.75 + 0.9 * rng.random() ** 2
        return replace(
            self,
            people=round(log_uniform(rng, 2, 26)),
            group_size=log_uniform(rng, 2, 11),
            spacing=spacing,
            radius_per_member=rng.uniform(0.04, 0.14),
            spacing_unevenness=rng.uniform(0, 0.3),
            group_gap=spacing * rng.uniform(1.3, 2),
            offset_stddev=rng.uniform(0, 0.06),
            step_back_fraction=0.0,
            queue_fraction=rng.choice([0.0, 0.4, 0.9], p=[0.6, 0.2, 0.2]),
            split_rate=0.0,
            yaw_jitter=0.12 * rng.random() ** 2,
            standing_jitter=rng.uniform(0, 0.03),
            area_per_person=self.area_per_person * (1 + spacing),
        )

    def _with_passersby(self, rng: np.random.Generator, fraction: float) -> "Style":
        """This style with more people and more space, where `fraction` of them pass through."""
        return replace(
            self,
            people=round(self.people * (1 + 0.6 * fraction)),
            clustering=self.clustering * (1 - fraction),
            walking_speed=rng.uniform(0.8, 1.6),
            passerby_fraction=fraction,
            walking_jitter=rng.uniform(0.08, 0.28),
            accompanied_fraction=rng.uniform(0.15, 0.65),
            area_per_person=self.area_per_person * (1 + fraction**2 * log_uniform(rng, 0.5, 12)),
        )


def random_room(rng: np.random.Generator, style: Style) -> Room:
    """A room of a size that suits the crowd. It may have tables, a counter and posters."""
    min_area = _ROOM.min_area + _ROOM.street_area * style.passerby_fraction**2
    area = max(style.people * style.area_per_person, min_area)
    width = float(np.sqrt(area * rng.uniform(1, _ROOM.max_aspect_ratio)))
    depth = area / width

    table_count = 1 + int(area / _ROOM.area_per_table * (1 - style.passerby_fraction))
    min_radius, max_radius = _ROOM.table_radius
    low = (_ROOM.table_margin, _ROOM.table_counter_margin, min_radius)
    high = (width - _ROOM.table_margin, depth - _ROOM.table_margin, max_radius)
    tables = rng.uniform(low, high, (table_count, 3))

    counter_x = rng.uniform(0, width - _ROOM.counter_length)
    counter = np.array([[counter_x, 0, counter_x + _ROOM.counter_length, _ROOM.counter_depth]])

    poster_spacing = rng.uniform(*_ROOM.poster_spacing)
    poster_x = np.arange(_ROOM.first_poster_x, width - _ROOM.poster_margin, poster_spacing)
    posters = np.column_stack(np.broadcast_arrays(poster_x, depth, -np.pi / 2))

    return Room(
        width,
        depth,
        tables=tables if rng.random() < _ROOM.tables_probability else tables[:0],
        boxes=counter if rng.random() < _ROOM.counter_probability else counter[:0],
        posters=posters if rng.random() < _ROOM.posters_probability else posters[:0],
    )
