"""The outlines that a laser's plane cuts through things, and the beams that hit them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import EPSILON, Floats, Ints, Points, as_points
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.perception.laser.history import Rigid

_UNIT_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)]) / 2


@dataclass
class Outlines(NamedArrays):
    """A row for each line segment. The segments of one `piece` are of the same material."""

    start: Points
    end: Points
    piece: Ints

    @classmethod
    def of(cls, pieces: Sequence[Sequence[Points]]) -> "Outlines":
        """From the polylines of each piece. The pieces are numbered from 0."""
        lines = [line for piece in pieces for line in piece]
        counts = [sum(len(line) - 1 for line in piece) for piece in pieces]
        nothing = np.zeros(0, complex)
        return cls(
            start=np.concatenate([nothing, *(line[:-1] for line in lines)]),
            end=np.concatenate([nothing, *(line[1:] for line in lines)]),
            piece=np.arange(len(pieces)).repeat(counts),
        )

    def moved(self, motion: Rigid, first_piece: int = 0) -> "Outlines":
        """At another pose, and with the pieces numbered from `first_piece`."""
        return Outlines(
            motion.points(self.start), motion.points(self.end), self.piece + first_piece
        )

    def distances(self, points: Points) -> Floats:
        """(points, segments): from each point to each segment."""
        along = self.end - self.start
        offsets = points[:, None] - self.start
        fractions = (offsets * along.conj()).real / (np.abs(along) ** 2 + EPSILON)
        return np.abs(offsets - fractions.clip(0, 1) * along)


class Crossings(NamedTuple):
    """A row for each beam and segment that meet, also behind other segments."""

    beam: Ints
    piece: Ints
    distance: Floats  # m
    cos_incidence: Floats


def cast_beams(outlines: Outlines, angles: Floats, beam_width: float) -> Crossings:
    """For beams from the origin, at rising `angles` whose step divides the full circle.

    A beam that is `beam_width` radians wide also hits the end of a segment beside its axis.
    """
    step = angles[1] - angles[0]
    swept = np.angle(outlines.end * outlines.start.conj())
    right_edge = np.angle(outlines.start) + np.minimum(swept, 0) - beam_width / 2
    first = (right_edge - angles[0]) / step
    last = first + (np.abs(swept) + beam_width) / step
    first = np.ceil(first).astype(np.intp)
    counts = np.maximum(np.floor(last).astype(np.intp) - first + 1, 0)

    segment = np.arange(len(outlines)).repeat(counts)
    beam = np.arange(len(segment)) + (first - counts.cumsum() + counts)[segment]
    beam %= round(2 * np.pi / step)
    in_view = beam < len(angles)
    segment = segment[in_view]
    beam = beam[in_view]

    # Each segment is rotated so that its beam runs along +x.
    rotation = np.exp(-1j * angles)[beam]
    start = outlines.start[segment] * rotation
    along = outlines.end[segment] * rotation - start
    fraction = (-start.imag / (along.imag + EPSILON)).clip(0, 1)
    cos_incidence = np.abs(along.imag) / (np.abs(along) + EPSILON)
    return Crossings(beam, outlines.piece[segment], np.abs(start + fraction * along), cos_incidence)


def rectangle(length: float, width: float) -> Points:
    """A closed polyline around the origin."""
    return as_points(_UNIT_SQUARE * (length, width))


def circle(radius: float) -> Points:
    """A closed polyline around the origin, within about 2 mm of the circle."""
    sides = int(np.clip(55 * np.sqrt(radius), 4, 32))
    return np.multiply(radius, np.exp(2j * np.pi * np.arange(sides + 1) / sides))


def irregular_rings(roughness: Floats, sides: int, rng: np.random.Generator) -> Points:
    """(..., sides + 1) closed polylines near the unit circle, with folds and corners.

    `roughness` is the standard deviation of each one's radius.
    """
    orders = np.arange(2, 6)
    shape = (*np.shape(roughness), len(orders))
    amplitudes = (rng.normal(size=shape) + 1j * rng.normal(size=shape)) * (1.45 / orders)
    ring = np.exp(2j * np.pi * np.arange(sides + 1) / sides)
    folds = (amplitudes @ ring ** orders[:, None]).real
    return ring * np.exp(np.asarray(roughness)[..., None] * folds)
