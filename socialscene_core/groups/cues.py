"""What the learned detector's networks see of each pair of people.

Every cue is a length, a speed or a component along the pair's own axis, so none changes when the
scene is moved or turned. Each pair gives two rows, one from each end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.geometry import Floats
from socialscene_core.groups.habits import Habits, Persons, saturating
from socialscene_core.groups.memory import Memory
from socialscene_core.groups.neighbours import Neighbours
from socialscene_core.points import Points
from socialscene_core.scene import People

Cues = NDArray[np.float32]  # (cues, 2 ends, pairs)

FIRST_CUES, LATER_CUES = 64, 39
_STRIDE = 0.7  # Metres ahead of someone to the middle of the space that they attend to.
_NEAR = 1.0  # The width, in metres, of the kernel that measures crowding.
_FASTEST = 2.5  # m/s. Runners look like fast walkers.
_SOFT = 0.1  # Metres added to a length before dividing by it.
_UNTIMED_FRAME = 0.1  # Seconds taken to pass in a frame that is the first, late or unstamped.
_KEY_BITS = 31

# Forgetting rates (1/s): of a pair's distance and relative speed; of its earlier verdicts, two of
# which also fade as the two move; and of what is usual in this part of the crowd.
_COURSE_RATES = 1 / np.array([[3.0], [15.0], [2.0], [10.0], [30.0]])
_VERDICT_RATES = 1 / np.array([[1.5], [20.0], [8.0], [60.0]])
_VERDICT_UNREST = np.array([[0.0], [0.0], [1.0], [0.3]])
_CUSTOM_RATES = np.full((4, 1), 1 / 60)


class Moment(NamedTuple):
    """One frame, ready to be judged."""

    persons: Persons
    graph: Neighbours
    cues: Cues
    around: object
    verdict_rates: Floats
    dt: float


class Observer:
    """Turns a stream into cues. `pairs` has a column for each pair of the last frame."""

    def __init__(self) -> None:
        self._habits, self.pairs = Habits(), Memory()

    def observe(self, people: People, elapsed: float) -> Moment:
        """The cues that come from geometry and motion alone."""
        dt = elapsed or _UNTIMED_FRAME
        persons = self._habits.update(people, dt)
        graph = Neighbours(persons.at)
        first, second = persons.serial[graph.ends] % (1 << _KEY_BITS)
        keys = np.minimum(first, second) << _KEY_BITS | np.maximum(first, second)
        self.pairs.turn_to(keys, dt)
        kernel = np.exp(-((graph.distance / _NEAR) ** 2))
        near, around = graph.matrix(kernel), graph.matrix(np.ones(len(keys)))
        crowding = near @ np.ones(graph.count)
        to_crowd = (near @ persons.at - crowding * persons.at) / (crowding + 0.3)
        motion = np.array([persons.velocity, persons.recent_velocity])
        motion *= _FASTEST / np.maximum(np.abs(motion), _FASTEST)
        vectors = np.array([persons.facing, persons.usual_facing, to_crowd, *motion])
        seen = vectors.take(graph.ends, axis=1) * graph.along.conj()
        traits = np.array([*persons.traits, crowding, graph.nearest, *np.abs(vectors[1:])])
        of_ends = [
            seen.real,
            seen.imag,
            traits.take(graph.ends, axis=1),
            [np.minimum(graph.nearest[graph.ends] / (graph.distance + _SOFT), 1)],
        ]
        # Because the kernel is Gaussian, this is the crowd's density midway between the two.
        between = np.minimum(graph.shared(near) / np.sqrt(kernel), 3.0)
        of_pair = [
            between,
            *self._course(graph, seen),
            np.full(len(keys), np.log(min(max(dt, 0.2), 5.0))),
        ]
        unrest = persons.unrest[graph.ends].sum(axis=0)
        rates = _VERDICT_RATES + _VERDICT_UNREST * unrest
        return Moment(persons, graph, _stacked(of_ends, of_pair), around, rates, dt)

    def _course(self, graph: Neighbours, seen: Points) -> list[Floats]:
        """How the two stand and move relative to each other, now and lately."""
        distance = graph.distance
        # The ends' axes are opposed, so adding their vectors takes a difference.
        differences = seen[:, 0] + seen[:, 1]
        focus_gaps = np.abs(_STRIDE * differences[:2] - distance)
        speeds = np.abs(differences[3:])
        turn = -seen[0, 0] * seen[0, 1].conj()
        # Near 1 for good where a tracker tells only four facings apart.
        squareness = ((turn * turn) ** 2).real
        values = np.array([distance, distance, speeds[0], speeds[0], squareness])
        means, weights = self.pairs.mean("course", values, _COURSE_RATES)
        spread = distance - means[:2]
        return [
            distance,
            np.log(distance + _SOFT),
            *focus_gaps,
            *np.sqrt(speeds),
            turn.real,
            *spread,
            *np.sqrt(means[2:4]),
            means[4],
            saturating(weights[1]),
            *np.abs(spread),
            np.abs(differences[2]),
        ]

    def reconsider(self, moment: Moment, verdict: Floats, name: str) -> Cues:
        """The cues that come from a round's `verdict`: the chance that each pair is together."""
        persons, graph = moment.persons, moment.graph
        ends, ties = graph.ends, graph.matrix(verdict)
        focus = persons.at + _STRIDE * persons.usual_facing
        own = np.array([np.ones(graph.count), persons.at, focus]).T
        sums = (ties @ own + own).T
        size = sums[0].real
        center, focus = sums[1:] / size
        inward = center - persons.at
        radius = np.abs(inward)
        attention = (persons.usual_facing * inward.conj()).real / (radius + _SOFT)
        firmest = graph.total(np.broadcast_to(verdict**4, ends.shape)) ** 0.25
        standing = np.array([np.log(size), radius, attention, np.minimum(firmest, 1)])
        local = (moment.around @ np.vstack([standing, own[:, 0].real]).T).T
        custom, _ = self._habits.memory.mean(
            name, (local[:4] + standing) / (local[4] + 1), _CUSTOM_RATES
        )
        shared = graph.shared(ties)
        centers, foci = center[ends], focus[ends]
        to_theirs = centers[::-1] - persons.at[ends]
        reach = np.abs(to_theirs)
        inward_seen = inward[ends] * graph.along.conj()
        of_ends = [
            standing.take(ends, axis=1),
            [
                (shared + verdict) / (size[ends] - verdict),
                reach,
                (persons.usual_facing[ends] * to_theirs.conj()).real / (reach + _SOFT),
                (persons.facing[ends] * to_theirs.conj()).real / (reach + _SOFT),
                np.abs(foci[::-1] - persons.at[ends]),
                inward_seen.real,
                inward_seen.imag,
                size[ends] - 1 - verdict - shared,
            ],
        ]
        means, weights = self.pairs.mean(name, verdict, moment.verdict_rates)
        of_pair = [
            verdict,
            np.log((verdict + 0.01) / (1.01 - verdict)),
            np.log1p(shared),
            np.abs(centers[0] - centers[1]),
            np.abs(foci[0] - foci[1]),
            *means,
            *saturating(weights[2:]),
            *custom.take(ends, axis=1).sum(axis=1),
        ]
        return _stacked(of_ends, of_pair)


def _stacked(of_ends: list, of_pair: list[Floats]) -> Cues:
    """Each end's own cues, then the other end's, then those that they share."""
    own = np.concatenate(of_ends, dtype=np.float32)
    count = len(own)
    cues = np.empty((2 * count + len(of_pair), *own.shape[1:]), np.float32)
    cues[:count], cues[count : 2 * count] = own, own[:, ::-1]
    cues[2 * count :] = np.array(of_pair)[:, None]
    return cues
