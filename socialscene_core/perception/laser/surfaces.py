"""Thins a scan to evenly spaced samples of its surfaces, with their normals, for scan matching."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Ints, Points, direction
from socialscene_core.common.named_arrays import NamedArrays


@dataclass(frozen=True)
class _Parameters:
    min_spacing: float = 0.1  # m, between samples.
    max_samples: int = 130  # On a larger scan the spacing grows, to bound the time.
    range_noise: float = 0.02  # m. This much of the gap between two points is not surface.
    max_bend: float = 0.6  # rad. A sample at a sharper corner is not on a line.
    max_gap_bend: float = 0.15  # rad. The same, where the next sample is in another segment.


_PARAMS = _Parameters()
_MIN_COSINE = np.cos(_PARAMS.max_bend)
_MIN_GAP_COSINE = np.cos(_PARAMS.max_gap_bend)


@dataclass
class Surfaces(NamedArrays):
    """A row for each sample."""

    point: Points
    normal: Points  # Of length 1. It is the beam's direction for a sample that is not on a line.
    is_on_line: Bools


def sample_surfaces(points: Points, edges: Ints, angle_step: float) -> Surfaces:
    """Segment k of the scan is `points[edges[k] : edges[k + 1]]`."""
    if not len(points):
        return Surfaces(points, points, np.zeros(0, bool))
    ranges = np.abs(points)
    steps = np.zeros(len(points))
    beam_spacing = (ranges[1:] + ranges[:-1]) * (angle_step / 2)
    steps[1:] = np.maximum(np.abs(points[1:] - points[:-1]) - _PARAMS.range_noise, beam_spacing)
    starts = edges[:-1]
    steps[starts] = 0.0
    along = steps.cumsum()

    # Bins are counted from the middle of each segment, so that a mirrored scan has the same ones.
    middles = ((along[starts] + along[edges[1:] - 1]) / 2).repeat(edges[1:] - starts)
    spacing = max(_PARAMS.min_spacing, along[-1] / _PARAMS.max_samples)
    bins = np.rint((along - middles) / spacing)
    starts_segment = np.zeros(len(points) + 1, bool)
    starts_segment[edges] = True
    starts_bin = starts_segment.copy()
    starts_bin[1:-1] |= bins[1:] != bins[:-1]
    bin_edges = starts_bin.nonzero()[0]
    samples = np.add.reduceat(points, bin_edges[:-1]) / (bin_edges[1:] - bin_edges[:-1])

    surfaces = _with_normals(samples, starts_segment[bin_edges])
    if len(samples) > 2 * _PARAMS.max_samples:
        return surfaces[np.abs(samples).argsort()[: 2 * _PARAMS.max_samples]]
    return surfaces


def _with_normals(samples: Points, is_gap: Bools) -> Surfaces:
    """`is_gap` says for each link, before the first sample to after the last, if a segment ends.

    The sparse points of a wall that is seen at a grazing angle, and the place where a wall goes out
    of view, both travel with the laser. So they must count as lines, and not as landmarks.
    """
    links = np.zeros(len(samples) + 1, complex)
    links[1:-1] = samples[1:] - samples[:-1]
    bends = links[1:] * links[:-1].conj()
    min_cosine = np.where(is_gap[1:] | is_gap[:-1], _MIN_GAP_COSINE, _MIN_COSINE)
    is_inner = bends.real > min_cosine * np.abs(bends)

    # A line runs along the links on both sides of its inner samples, so it includes its two ends.
    is_along_line = np.zeros(len(links), bool)
    is_along_line[1:] = is_inner
    is_along_line[:-1] |= is_inner
    links *= is_along_line
    tangents = links[1:] + links[:-1]
    is_on_line = tangents != 0
    return Surfaces(samples, direction(np.where(is_on_line, 1j * tangents, samples)), is_on_line)
