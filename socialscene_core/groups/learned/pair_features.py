"""What the learned detector's networks see of each pair of people.

Every cue is a length, a speed or a component along the pair's own axis, so none changes when the
scene is moved or turned. Each pair is seen twice, once from each end.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Ints, Points
from socialscene_core.groups.learned.graph import NeighborGraph
from socialscene_core.groups.learned.person_features import (
    PersonFeatureExtractor,
    PersonFeatures,
    saturating,
)
from socialscene_core.groups.learned.running_means import RunningMeans, SceneStatistics
from socialscene_core.scene import People

Cues = NDArray[np.float32]  # (cues, 2 ends, pairs)

FIRST_CUES, LATER_CUES = 70, 41
_STRIDE = 0.7  # Metres ahead of someone to the middle of the space that they attend to.
_NEAR = 1.0  # The width, in metres, of the kernel that measures crowding.
_FASTEST = 2.5  # m/s. Runners look like fast walkers.
_SOFT = 0.1  # Added to a length or a weight before dividing by it.
_JUMPY = 0.03  # The jitter of a facing that is surely not posed.
_UNTIMED_FRAME = 0.1  # Seconds taken to pass in a frame that is the first, late or unstamped.
_TELLING_GAPS = (0.2, 5.0)  # Seconds between frames. Beyond these, one rate is like another.
_KEY_BITS = 31

# Forgetting rates (1/s): of a pair's distance and relative speed, each at two; and of its earlier
# verdicts, of which the last two also fade as either person moves.
_COURSE_RATES = 1 / np.array([[3.0], [15.0], [2.0], [10.0]])
_VERDICT_RATES = 1 / np.array([[1.5], [20.0], [8.0], [60.0]])
_VERDICT_UNREST = np.array([[0.0], [0.0], [1.0], [0.3]])


class FrameFeatures(NamedTuple):
    """One frame, ready to be judged."""

    persons: PersonFeatures
    graph: NeighborGraph
    cues: Cues
    verdict_rates: Floats
    dt: float


class PairFeatureExtractor:
    """Turns a stream into cues. `pairs` has a column for each pair of the last frame."""

    def __init__(self, training: bool = False) -> None:
        self._training = training
        self._habits, self._customs, self.pairs = (
            PersonFeatureExtractor(),
            SceneStatistics(),
            RunningMeans(),
        )

    def observe(
        self, people: People, elapsed: float, venue_of: Ints | None = None
    ) -> FrameFeatures:
        """The cues that come from geometry and motion alone.

        Training puts many venues on one floor, and says in `venue_of` who is in which.
        """
        dt = elapsed or _UNTIMED_FRAME
        persons = self._habits.update(people, dt)
        graph = NeighborGraph(persons.at)
        first, second = persons.serial[graph.ends] % (1 << _KEY_BITS)
        self.pairs.turn_to(np.minimum(first, second) << _KEY_BITS | np.maximum(first, second), dt)
        self._customs.turn_to(np.zeros(len(people), np.intp) if venue_of is None else venue_of, dt)
        rates = _VERDICT_RATES + _VERDICT_UNREST * persons.unrest[graph.ends].sum(axis=0)
        return FrameFeatures(persons, graph, self._first_cues(persons, graph, dt), rates, dt)

    def _first_cues(self, persons: PersonFeatures, graph: NeighborGraph, dt: float) -> Cues:
        ends, kernel = graph.ends, np.exp(-((graph.distance / _NEAR) ** 2))
        near = graph.matrix(kernel)
        crowding = near @ np.ones(graph.count)
        to_crowd = (near @ persons.at - crowding * persons.at) / (crowding + 3 * _SOFT)
        motion = np.array([persons.velocity, persons.recent_velocity])
        motion *= _FASTEST / np.maximum(np.abs(motion), _FASTEST)
        vectors = np.array([persons.facing, persons.usual_facing, to_crowd, *motion])
        seen = vectors.take(ends, axis=1) * graph.along.conj()
        lengths = np.abs(vectors[1:])
        traits = np.array(
            [persons.trust, *persons.traits, *persons.noise, crowding, graph.nearest, *lengths]
        )
        closeness = np.minimum(graph.nearest[ends] / (graph.distance + _SOFT), 1)
        of_ends = [seen.real, seen.imag, traits.take(ends, axis=1), [closeness]]
        # Because the kernel is Gaussian, this is the crowd's density midway between the two.
        between = np.minimum(graph.shared(near) / np.sqrt(kernel), 3.0)
        turn = -seen[0, 0] * seen[0, 1].conj()
        # Exact right angles are common where a tracker tells few facings apart.
        squareness = graph.mean((turn.imag / (np.abs(turn) + 1e-3)) ** 32)
        if not self._training:
            # They are in posed scenes too, which training hardly has. Those facings never jump.
            squareness *= np.minimum(persons.noise[1] / _JUMPY, 1)
        # Near 0 where facings say nothing, since people who stand together face each other.
        sociable = (persons.usual_facing * to_crowd.conj()).real
        manners = [*persons.noise, persons.trust, lengths[2], crowding, squareness, sociable]
        usual = self._customs.usual("first", manners, ends[0])
        gap = np.full(len(kernel), np.log(np.clip(dt, *_TELLING_GAPS)))
        return _stacked(of_ends, [between, turn.real, gap, *usual, *self._course(graph, seen)])

    def _course(self, graph: NeighborGraph, seen: Points) -> list[Floats]:
        """How the two stand and move relative to each other, now and lately."""
        distance = graph.distance
        # The ends' axes are opposed, so adding their vectors takes a difference.
        differences = seen[:, 0] + seen[:, 1]
        focus_gaps = np.abs(_STRIDE * differences[:2] - distance)
        crowd_gap, *speeds = np.abs(differences[2:])
        values = np.array([distance, distance, speeds[0], speeds[0]])
        means, weights = self.pairs.mean("course", values, _COURSE_RATES)
        drift = distance - means[:2]
        now = [distance, np.log(distance + _SOFT), *focus_gaps, crowd_gap, *np.sqrt(speeds)]
        return [*now, *drift, *np.abs(drift), *np.sqrt(means[2:]), saturating(weights[1])]

    def reconsider(self, moment: FrameFeatures, verdict: Floats, name: str) -> Cues:
        """The cues that come from a round's `verdict`: the chance that each pair is together.

        It gives everyone a soft group, whose size, centre and common focus can be compared.
        """
        persons, graph = moment.persons, moment.graph
        ends, ties = graph.ends, graph.matrix(verdict)
        own = np.array([np.ones(graph.count), persons.at, persons.at]).T
        own[:, 2] += _STRIDE * persons.usual_facing
        sums = (ties @ own + own).T
        size = sums[0].real
        middles = sums[1:] / size  # Of the group's places, and of the points that it faces.
        inward = middles[0] - persons.at
        radius = np.abs(inward)
        attention = (persons.usual_facing * inward.conj()).real / (radius + _SOFT)
        firmest = np.minimum(graph.total(np.array([verdict, verdict]) ** 4) ** 0.25, 1)
        standing = np.array([np.log(size), radius, attention, firmest])
        shared, others = graph.shared(ties), size[ends] - verdict
        centers, foci = middles.take(ends, axis=1)
        to_theirs, inward_seen = centers[::-1] - persons.at[ends], inward[ends] * graph.along.conj()
        reach = np.abs(to_theirs)
        facings = np.array([persons.usual_facing, persons.facing]).take(ends, axis=1)
        of_ends = [
            standing.take(ends, axis=1),
            (facings * to_theirs.conj()).real / (reach + _SOFT),
            [reach, np.abs(foci[::-1] - persons.at[ends]), inward_seen.real, inward_seen.imag],
            [(shared + verdict) / others, others - 1 - shared],
        ]
        means, weights = self.pairs.mean(name, verdict, moment.verdict_rates)
        spacing = firmest * np.minimum(graph.nearest, 1.5)
        usual = self._customs.usual(name, [*standing, spacing, firmest**3], ends[0])
        now = [verdict, np.log((verdict + 0.01) / (1.01 - verdict)), np.log1p(shared)]
        apart = [np.abs(centers[0] - centers[1]), np.abs(foci[0] - foci[1])]
        return _stacked(of_ends, [*now, *apart, *means, *saturating(weights[2:]), *usual])


def _stacked(of_ends: Sequence[Any], of_pair: Sequence[Floats]) -> Cues:
    """Each end's own cues, then the other end's, then those that they share."""
    own = np.concatenate(of_ends, dtype=np.float32)
    count = len(own)
    cues = np.empty((2 * count + len(of_pair), *own.shape[1:]), np.float32)
    cues[:count], cues[count : 2 * count] = own, own[:, ::-1]
    cues[2 * count :] = np.array(of_pair)[:, None]
    return cues
