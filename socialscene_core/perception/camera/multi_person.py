"""Everyone in a stream of images, from a pose model that fits one person at a time."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np
from PIL.Image import Image

from socialscene_core.common.geometry import Bools, Floats, length
from socialscene_core.common.timeline import Timeline
from socialscene_core.perception.camera.blazepose import BlazePose, PoseLandmarks, radius

_SEARCH_PERIOD = 1.0  # seconds in which every tile is searched
_TILE_SIDES = np.array([1.0, 0.6])  # of the image's shorter side
_LEAST_TILE = 0.1  # of its longer side, so that a strip of an image has few tiles
_TILE_STEPS = (0.5, 0.7)  # across and down, at most, in sides
_SAME_PLACE, _NEIGHBOURS = 0.25, 1.5  # in a region's radii
_PART = 0.6  # of a body's size
_LEAST_RADIUS = 16.0  # pixels
_MOST_PEOPLE = 20  # Each costs a run of the network, so this bounds the time for a frame.


class MultiPoseEstimator:
    """Fits people where they were last, and searches for more: near ones in the whole image
    each time, far ones in a few of its tiles.
    """

    def __init__(self, model: BlazePose) -> None:
        self._model, self._timeline = model, Timeline()
        self.reset()

    def reset(self) -> None:
        self._timeline.reset()
        self._regions: list[Floats] = []
        self._tiles: deque[tuple[Floats, float]] = deque()

    def update(self, t: float, image: Image, least_score: float) -> list[PoseLandmarks]:
        elapsed = self._timeline.advance(t, f"{image.size}")
        if elapsed is None:
            self._regions, self._tiles = [], deque(_tiles(np.array(image.size)))
        figures: list[PoseLandmarks] = []

        def fit(region: Floats) -> PoseLandmarks:
            others = [*self._regions, *(figure.region for figure in figures)]
            return self._model.fit(image, region, blinkered=_has_neighbour(region, others))

        def admit(region: Floats) -> None:
            figure = fit(region)
            if figure.score >= least_score and _is_new(figure, figures):
                figures.append(figure)

        for region in self._regions:
            admit(region)
        lost = len(figures) < len(self._regions)
        regions = self._proposals(image, elapsed / _SEARCH_PERIOD if elapsed and not lost else 1.0)
        for region in islice(_distinct(regions, figures), _MOST_PEOPLE - len(figures)):
            # A proposal is rough, and furniture may pass one fit but seldom two.
            first = fit(region)
            if first.score >= least_score and _is_new(first, figures):
                admit(first.region)
        self._regions = [figure.region for figure in figures]
        return figures

    def _proposals(self, image: Image, share: float) -> Floats:
        """Regions, the best first, from the whole image and the next `share` of its tiles."""
        tiles = list(islice(self._tiles, math.ceil(share * len(self._tiles))))
        self._tiles.rotate(-len(tiles))
        squares = [(np.array(image.size) / 2, float(max(image.size))), *tiles]
        proposed = [self._model.propose(image, *square) for square in squares]
        regions, logits = map(np.concatenate, zip(*proposed, strict=True))
        return regions[np.argsort(-logits)]


def _distinct(regions: Floats, figures: list[PoseLandmarks]) -> Iterator[Floats]:
    """The first region at each place where none of `figures`, which may grow, is."""
    while True:
        for figure in figures:
            regions = regions[~_on_body(regions[:, 0], figure)]
        if not len(regions):
            return
        best, rest = regions[0], regions[1:]
        yield best
        regions = rest[length(rest[:, 0] - best[0]) > _SAME_PLACE * radius(best)]


def _is_new(figure: PoseLandmarks, figures: list[PoseLandmarks]) -> bool:
    """Whether it is large enough to fit again, and is none of `figures`."""
    return figure.radius >= _LEAST_RADIUS and not any(_repeats(figure, one) for one in figures)


def _repeats(figure: PoseLandmarks, other: PoseLandmarks) -> bool:
    """Whether it has the other's torso, or is a small figure in their feet or their hair."""
    middle = figure.pixels.mean(axis=0)
    same_torso = length(other.pixels.mean(axis=0) - middle) < _SAME_PLACE * figure.radius
    return bool(same_torso or (figure.radius < _PART * other.radius and _on_body(middle, other)))


def _on_body(pixels: Floats, figure: PoseLandmarks) -> Bools:
    """Which of the (..., 2) pixels are near the line from the figure's head to its feet."""
    hips, top = figure.region
    along = np.clip((pixels - hips) @ (top - hips) / figure.radius**2, -1.0, 1.0)
    return length(hips + along[..., None] * (top - hips) - pixels) < _SAME_PLACE * figure.radius


def _has_neighbour(region: Floats, others: list[Floats]) -> bool:
    gaps = (length(other[0] - region[0]) / radius(region) for other in others)
    return any(_SAME_PLACE < gap < _NEIGHBOURS for gap in gaps)


def _tiles(size: Floats) -> list[tuple[Floats, float]]:
    """Centres and sides of overlapping squares. The detector favours whoever fills its view."""
    tiles = []
    for side in np.maximum(size.min() * _TILE_SIDES, size.max() * _LEAST_TILE):
        spare = np.maximum(size - side, 0)
        xs, ys = (
            np.linspace(-s / 2, s / 2, math.ceil(s / side / step) + 1)
            for s, step in zip(spare, _TILE_STEPS, strict=True)
        )
        tiles += [(size / 2 + (x, y), side) for x in xs for y in ys]
    return tiles
