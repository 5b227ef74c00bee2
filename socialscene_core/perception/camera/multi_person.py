"""Finds everyone in a stream of images, with a pose model that fits one person at a time."""

import math
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, length, segment_distance
from socialscene_core.common.named_arrays import concatenate
from socialscene_core.common.timeline import Timeline
from socialscene_core.perception.camera.pose_estimator import (
    PoseEstimator,
    PoseLandmarks,
    Region,
    Tile,
)

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class _Parameters:
    search_period: float = 1.0  # s, in which every tile is searched once.
    tile_sides: tuple[float, ...] = (1.0, 0.6)  # of the image's shorter side.
    min_tile_side: float = 0.1  # of its longer side, so that a very narrow image has few tiles.
    max_tile_steps: tuple[float, float] = (0.5, 0.7)  # tile sides, horizontally and vertically.
    same_person_distance: float = 0.25  # region radii. Anything nearer is the same person.
    neighbor_distance: float = 1.5  # region radii. Another person who is nearer is masked out.
    max_part_size: float = 0.6  # of a person's radius. A smaller pose on their body is false.
    min_radius: float = 16.0  # pixels. A smaller region cannot be fitted again.
    max_people: int = 20  # Each costs a run of the network, so this bounds the time for a frame.


_PARAMS = _Parameters()


class MultiPoseEstimator:
    """Fits each person where they were in the last image, and then searches for new people.

    Near people are searched for in the whole of each image, and far people in a few of its tiles.
    """

    def __init__(self, estimator: PoseEstimator) -> None:
        self._estimator = estimator
        self._timeline = Timeline()
        self.reset()

    def reset(self) -> None:
        self._timeline.reset()
        self._last_regions: list[Region] = []
        self._tiles: deque[Tile] = deque()

    def update(self, t: float, image: "Image", min_score: float) -> list[PoseLandmarks]:
        """The people in an image who score at least `min_score`."""
        dt = self._timeline.advance(t, f"{image.size}")  # A new size restarts the stream too.
        if dt is None:
            self._last_regions = []
            self._tiles = deque(_make_tiles(np.array(image.size)))

        poses: list[PoseLandmarks] = []
        for region in self._last_regions:
            pose = self._fit_new_person(image, region, poses, min_score)
            if pose is not None:
                poses.append(pose)

        someone_lost = len(poses) < len(self._last_regions)
        tile_fraction = dt / _PARAMS.search_period if dt and not someone_lost else 1.0
        self._add_new_people(image, self._propose(image, tile_fraction), poses, min_score)
        self._last_regions = [pose.region for pose in poses]
        return poses

    def _propose(self, image: "Image", tile_fraction: float) -> Region:
        """Regions, the best first, from the whole image and the next fraction of its tiles."""
        tiles = list(self._tiles)[: math.ceil(tile_fraction * len(self._tiles))]
        self._tiles.rotate(-len(tiles))
        whole_image = Tile(np.array(image.size) / 2, float(max(image.size)))
        proposals = [self._estimator.propose(image, tile) for tile in (whole_image, *tiles)]
        regions, logits = zip(*proposals, strict=True)
        return concatenate(*regions)[np.argsort(-np.concatenate(logits))]

    def _add_new_people(
        self, image: "Image", proposals: Region, poses: list[PoseLandmarks], min_score: float
    ) -> None:
        """Append to `poses` the new people among `proposals`, with non-maximum suppression."""
        for _ in range(_PARAMS.max_people - len(poses)):
            for known in poses:
                proposals = proposals[~_on_body(proposals.center, known.region)]
            if not len(proposals):
                return
            best = proposals[0]
            others = proposals[1:]
            distances = length(others.center - best.center)
            proposals = others[distances > _PARAMS.same_person_distance * best.radius]

            # A proposal is rough, and furniture may pass one fit but seldom two.
            pose = self._fit_new_person(image, best, poses, min_score)
            if pose is not None:
                pose = self._fit_new_person(image, pose.region, poses, min_score)
            if pose is not None:
                poses.append(pose)

    def _fit_new_person(
        self, image: "Image", region: Region, poses: list[PoseLandmarks], min_score: float
    ) -> PoseLandmarks | None:
        """The person in a region, or None if there is nobody, or if they are among `poses`."""
        other_regions = [*self._last_regions, *(pose.region for pose in poses)]
        pose = self._estimator.fit(image, region, mask_sides=_has_neighbor(region, other_regions))
        valid = pose.score >= min_score and pose.region.radius >= _PARAMS.min_radius
        if valid and not any(_is_duplicate(pose, other) for other in poses):
            return pose
        return None


def _is_duplicate(pose: PoseLandmarks, other: PoseLandmarks) -> bool:
    """Whether `pose` has the other's torso, or is a small false person in their feet or hair."""
    torso_center = pose.pixels.mean(axis=0)
    distance = length(other.pixels.mean(axis=0) - torso_center)
    if distance < _PARAMS.same_person_distance * pose.region.radius:
        return True
    small = pose.region.radius < _PARAMS.max_part_size * other.region.radius
    return bool(small and _on_body(torso_center, other.region))


def _on_body(pixels: Floats, region: Region) -> Bools:
    """Which of the (..., 2) pixels are near the line from a person's head to their feet."""
    bottom = 2 * region.center - region.top
    distances = segment_distance(pixels, bottom, region.top)
    return distances < _PARAMS.same_person_distance * region.radius


def _has_neighbor(region: Region, others: list[Region]) -> bool:
    distances = (length(other.center - region.center) / region.radius for other in others)
    return any(_PARAMS.same_person_distance < d < _PARAMS.neighbor_distance for d in distances)


def _make_tiles(image_size: Floats) -> list[Tile]:
    """Overlapping tiles of each size. A detector finds mainly the people who fill its input."""
    tiles = []
    for relative_side in _PARAMS.tile_sides:
        side = max(image_size.min() * relative_side, image_size.max() * _PARAMS.min_tile_side)
        spans = np.maximum(image_size - side, 0)  # Between the first tile's center and the last's.
        x_offsets, y_offsets = (
            np.linspace(-span / 2, span / 2, math.ceil(span / side / step) + 1)
            for span, step in zip(spans, _PARAMS.max_tile_steps, strict=True)
        )
        tiles += [Tile(image_size / 2 + (x, y), side) for x in x_offsets for y in y_offsets]
    return tiles
