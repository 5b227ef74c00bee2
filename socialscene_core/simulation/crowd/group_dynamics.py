"""Who goes with whom in a simulated crowd: parties form, shift, split, walk off and break up."""

from itertools import count

import numpy as np

from socialscene_core.common.geometry import direction
from socialscene_core.scene import InvolvementLevel
from socialscene_core.simulation.crowd.formations import (
    MAX_GROUP,
    Shape,
    SimGroup,
    draw_capacity,
    draw_outline,
)
from socialscene_core.simulation.crowd.placement import Placement
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import Pedestrians

_BRIEF_STAY = 25.0  # Mean seconds between a group's shifts.
_QUEUE_TURN = 15.0  # Mean seconds for which the head of a queue is served.
_SOON = 4.0  # Mean seconds until a ring closes up, a group scatters or passers-by stop.
_NEXT_DOOR = 2.5  # Metres between the centres of groups that may merge.
_ARRIVED = 0.6  # Metres from the end of a walk.
_MOVES = ("hang back", "look on", "queue", "be alone", "join")
_ONE_COMPANION = 0.65  # The share of passers-by in company who are only two.
# A group's changes share out one draw, on a scale where 1 is once in the mean time of a stay.
_WALKS_OFF, _BREAKS_UP = 0.15, 0.25
# Of those who go off alone, these stand with their back to a group; up to these stroll.
_TURNS_BACK, _STROLLS = 0.2, 0.55


class GroupDynamics:
    """Everyone is in one party, if only their own. `level` is what they will be once `arrived`."""

    def __init__(
        self, floor: Placement, bodies: Pedestrians, style: Style, rng: np.random.Generator
    ) -> None:
        self._floor, self._bodies, self._style, self._rng = floor, bodies, style, rng
        self._party_names, self._person_names = count(1), count(style.people + 1)
        self.ids = [str(row + 1) for row in range(style.people)]
        self.parties: list[SimGroup] = []
        self.party_of: dict[int, SimGroup] = {}
        self.level = np.full(style.people, InvolvementLevel.MEMBER)
        self.arrived = np.ones(style.people, bool)
        self._moves_at = np.full(style.people, np.inf)
        self._t = 0.0
        self._populate()
        self._stir()

    def advance(self, t: float) -> None:
        """Make the decisions that have fallen due."""
        self._t = t
        for row in np.flatnonzero(self._moves_at < t).tolist():
            self._move(row)
        for party in list(self.parties):
            if party.rows and not party.hosts_robot and self._is_due(party):
                self._change(party)

    def rearrange(self, party: SimGroup, in_place: bool = False) -> None:
        """Close the ring or open it, with everyone keeping their place in its order."""
        if party.converses and len(party.rows) > 1:
            bearings = np.angle((self._bodies.at[party.rows] - party.center) / -party.axis)
            party.rows = [party.rows[i] for i in np.argsort(bearings)]
        self._floor.arrange(party, in_place=in_place)
        for row in party.rows:
            if self.level[row] == InvolvementLevel.ASSOCIATE_IN:
                self._floor.hang_back(row, party)

    def _populate(self) -> None:
        style, rng = self._style, self._rng
        rows = rng.permutation(style.people).tolist()
        residents = style.people - round(style.people * style.passing)
        while rows:
            passing = len(rows) > residents
            if passing:
                size = 1 + int(rng.geometric(_ONE_COMPANION)) if rng.random() < style.company else 1
            else:
                size = 1 if rng.random() < style.loners else draw_capacity(rng, style)
            party, rows = self._found(rows[:size], passing), rows[size:]
            if passing:
                self._enter(party, progress=rng.random())
            else:
                self._floor.settle(party, self.parties)
                self._bodies.at[party.rows] = self._floor.goal[party.rows]

    def _stir(self) -> None:
        """Start in mid-party, with some associates, a queue and some groups newly split."""
        style, rng = self._style, self._rng
        for row, chance in enumerate(rng.random(style.people)):
            if self.party_of[row].passing:
                continue
            if chance < 0.3 * style.associates:
                self._move(row)
            elif chance > 1 - style.queuing:
                self._queue(row)
        for party in list(self.parties):
            if party.converses and len(party.rows) > 3 and rng.random() < 0.2 * style.schisms:
                self._split(party)
        standing = self._floor.standing
        self._bodies.at[standing] = self._floor.goal[standing]
        self._bodies.yaw[standing] = self._floor.facing[standing]
        self._bodies.separate()

    def _found(self, rows: list[int], passing: bool = False) -> SimGroup:
        """A new party of people who are in none."""
        style, rng = self._style, self._rng
        capacity = max(len(rows), draw_capacity(rng, style))
        spacing = style.spacing * rng.lognormal(0, style.variety)
        party = SimGroup(str(next(self._party_names)), rows, capacity, spacing, passing=passing)
        party.changes_at = self._after(_BRIEF_STAY)
        draw_outline(party, rng, style)
        self.parties.append(party)
        for row in rows:
            self._assign(row, party, InvolvementLevel.MEMBER)
        return party

    def _assign(self, row: int, party: SimGroup, level: InvolvementLevel) -> None:
        self.party_of[row], self.level[row] = party, level
        settled = level == InvolvementLevel.MEMBER and len(party.rows) > 1
        stay = self._style.stay if settled else self._style.lingering
        self._moves_at[row] = (
            np.inf if party.passing or party.shape == Shape.QUEUE else self._after(stay)
        )

    def _after(self, mean: float) -> float:
        """A random later time, which is never at once."""
        return self._t + 0.15 * mean + self._rng.exponential(0.85 * mean)

    def _move(self, row: int) -> None:
        """Someone's next step: into a group, to its edge, to the queue, or off alone."""
        style, rng, own = self._style, self._rng, self.party_of[row]
        if own.hosts_robot or own.shape == Shape.WALK:
            self._moves_at[row] = self._after(_BRIEF_STAY)
            return
        chances = [style.associates / 2, style.associates / 2, style.queuing, style.loners]
        choice = _MOVES[np.searchsorted(np.cumsum(chances), rng.random())]
        members = np.count_nonzero(self.level[own.rows] == InvolvementLevel.MEMBER)
        dispensable = members > 2 and self.level[row] == InvolvementLevel.MEMBER and own.converses
        if (
            self.level[row] != InvolvementLevel.MEMBER
            and rng.random() < 0.5
            and len(own.rows) < MAX_GROUP
        ):
            self._join(row, own)
        elif choice == "hang back" and dispensable:
            self._assign(row, own, InvolvementLevel.ASSOCIATE_IN)
            self._floor.hang_back(row, own)
        elif choice == "look on" and (host := self._pick(row, 2, vacant=False)):
            self._leave(row)
            host.onlookers.append(row)
            self._assign(row, host, InvolvementLevel.ASSOCIATE_OUT)
            self._floor.place_behind(row, host, self._bodies.at[row])
        elif choice == "queue" and own.shape != Shape.QUEUE:
            self._queue(row)
        elif choice != "be alone" and (host := self._pick(row, 1, vacant=True)):
            self._join(row, host)
        else:
            self._go_alone(row)

    def _pick(self, row: int, least: int, vacant: bool) -> SimGroup | None:
        """Another party with at least so many people, more likely a near one."""
        hosts = [
            party
            for party in self.parties
            if party.converses
            and not (party.passing or party.hosts_robot or party is self.party_of[row])
            and least <= len(party.rows) < (party.capacity if vacant else np.inf)
        ]
        if not hosts:
            return None
        distances = np.abs(np.array([party.center for party in hosts]) - self._bodies.at[row])
        return hosts[np.argmin(distances * self._rng.exponential(size=len(hosts)))]

    def _leave(self, row: int) -> None:
        party = self.party_of[row]
        (party.onlookers if row in party.onlookers else party.rows).remove(row)
        self.arrived[row] = self._floor.standing[row] = False
        self._floor.quirk[row] = self._floor.draw_quirks(1)[0]
        if not party.rows:
            self.parties.remove(party)
            for onlooker in party.onlookers:
                self._stand_here(self._found([onlooker]))
        elif party.shape == Shape.QUEUE:
            self.rearrange(party)
        else:
            party.changes_at = min(party.changes_at, self._after(_SOON))
            if len(party.rows) == 1:
                self._assign(party.rows[0], party, InvolvementLevel.MEMBER)

    def _join(self, row: int, party: SimGroup) -> None:
        if row in party.onlookers or party is not self.party_of[row]:
            self._leave(row)
            party.rows.append(row)
        self._assign(row, party, InvolvementLevel.MEMBER)
        if len(party.rows) == 2 and party.converses:
            self._assign(party.rows[0], party, InvolvementLevel.MEMBER)
        if party.shape in (Shape.RING, Shape.TABLE):
            self._turn_to_suit(party)
        self.rearrange(party)

    def _turn_to_suit(self, party: SimGroup) -> None:
        """Put the ring's opening where its widest gap already is."""
        bearings = np.sort(np.angle(self._bodies.at[party.rows] - party.center))
        gaps = np.diff(bearings, append=bearings[0] + 2 * np.pi)
        party.axis = complex(np.exp(1j * (bearings + gaps / 2)[np.argmax(gaps)]))

    def _go_alone(self, row: int) -> None:
        host = self._pick(row, 2, vacant=False)
        self._leave(row)
        party, chance = self._found([row]), self._rng.random()
        if chance < _TURNS_BACK and host and host.rows:
            self._floor.place_behind(row, host, self._bodies.at[row])
            self._floor.facing[row] += np.pi + self._rng.uniform(-1, 1)
            party.axis = complex(np.exp(1j * self._floor.facing[row]))
            party.center = complex(self._floor.goal[row]) + party.axis * party.spacing / 2
            party.capacity, party.changes_at = 1, np.inf
        elif chance < _STROLLS:
            self._walk(party, complex(self._floor.spots(1)[0]))
        else:
            self._floor.settle(party, self.parties)

    def _queue(self, row: int) -> None:
        queue = next((party for party in self.parties if party.shape == Shape.QUEUE), None)
        if queue:
            self._join(row, queue)
            return
        self._leave(row)
        queue = self._found([row])
        queue.shape, queue.changes_at = Shape.QUEUE, self._after(3 * _QUEUE_TURN)
        self._floor.arrange(queue, self._floor.spots())
        queue.axis = complex(direction(queue.center - self._floor.spots().mean()))
        self._assign(row, queue, InvolvementLevel.MEMBER)
        self.rearrange(queue)

    def _is_due(self, party: SimGroup) -> bool:
        walks = party.shape == Shape.WALK
        there = walks and abs(self._bodies.at[party.rows[0]] - party.center) < _ARRIVED
        return there or party.changes_at < self._t

    def _change(self, party: SimGroup) -> None:
        """A party's next step. Most often it only shifts a little."""
        party.changes_at = self._after(_QUEUE_TURN if party.shape == Shape.QUEUE else _BRIEF_STAY)
        chance = self._rng.random() * self._style.stay / _BRIEF_STAY
        if party.shape == Shape.QUEUE:
            self._move(party.rows[0])
        elif party.passing:
            self._pass_on(party)
        elif party.shape == Shape.WALK:
            self._stand_here(party)
        elif chance < _WALKS_OFF and len(party.rows) < 5 and not party.onlookers:
            self._walk(party, complex(self._floor.spots(1)[0]))
        elif _WALKS_OFF <= chance < _BREAKS_UP:
            self._moves_at[party.rows] = self._t + self._rng.uniform(0, _SOON, len(party.rows))
        elif _BREAKS_UP <= chance < _BREAKS_UP + self._style.schisms:
            (self._split if len(party.rows) > 3 else self._merge)(party)
        else:
            if self._rng.random() < 0.25:
                draw_outline(party, self._rng, self._style)
            self.rearrange(party)

    def _split(self, party: SimGroup) -> None:
        """Two arcs of a ring each turn in on themselves, and become groups side by side."""
        rows = np.roll(party.rows, self._rng.integers(len(party.rows))).tolist()
        cut, middle = int(self._rng.integers(2, len(rows) - 1)), party.center
        party.rows = rows[cut:]
        for half in (party, self._found(rows[:cut])):
            half.shape, half.table_radius = Shape.RING, 0.0
            half.opening = self._rng.uniform(0, 0.3)
            half.center = complex(self._floor.goal[half.rows].mean())
            half.axis = direction(middle - half.center)
            half.center -= half.axis * self._rng.uniform(0, 0.3)
            self.rearrange(half, in_place=True)

    def _merge(self, party: SimGroup) -> None:
        """Join the group next door, if there is one."""
        host = self._pick(party.rows[0], 2, vacant=False)
        if host and abs(host.center - party.center) < _NEXT_DOOR:
            if host.shape == Shape.RING:
                host.center += (party.center - host.center) / 3
            for row in party.rows[: MAX_GROUP - len(host.rows)]:
                self._join(row, host)

    def _stand_here(self, party: SimGroup) -> None:
        party.shape, party.center = Shape.RING, complex(self._bodies.at[party.rows].mean())
        self._turn_to_suit(party)
        self.rearrange(party)

    def _walk(self, party: SimGroup, to: complex) -> None:
        party.shape, party.center, party.table_radius = Shape.WALK, to, 0.0
        distance = abs(to - self._bodies.at[party.rows[0]])
        party.changes_at = self._t + 5 + 2 * distance / self._style.pace
        self.level[party.rows] = InvolvementLevel.MEMBER
        self._floor.arrange(party)

    def _pass_on(self, party: SimGroup) -> None:
        """Passers-by leave and come back as other people. Some stop for a while on their way."""
        at = complex(self._bodies.at[party.rows[0]])
        if party.shape != Shape.WALK:
            self._walk(party, self._floor.gate(far_from=at))
        elif abs(at - party.center) > 2 * _ARRIVED:
            self._stand_here(party)
        else:
            for row in party.rows:
                self.ids[row] = str(next(self._person_names))
            party.name = str(next(self._party_names))
            self._enter(party, progress=0.0)

    def _enter(self, party: SimGroup, progress: float) -> None:
        start = self._floor.gate(far_from=complex(self._floor.spots(1)[0]))
        end, rows = self._floor.gate(far_from=start), party.rows
        ahead = direction(end - start)
        self._bodies.at[rows] = start + progress * (end - start)
        self._walk(party, end)
        self._bodies.at[rows[1:]] += ahead * self._floor.goal[rows[1:]]
        self._floor.pace[rows] = self._floor.draw_pace(1)[0]
        self._bodies.velocity[rows] = ahead * self._floor.pace[rows]
        self._bodies.yaw[rows] = np.angle(ahead)
        if self._rng.random() < 0.15 * self._style.company:
            party.changes_at = self._after(_SOON)
