"""A simulated room: the obstacles that a laser hits, and that people and robots avoid."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from socialscene_core.common.geometry import Floats, Points, Pose, as_points, length
from socialscene_core.scene import OccupancyGrid

_MAP_MARGIN = 4  # Cells of a map that lie beyond each wall.


@dataclass(frozen=True)
class Room:
    """Walls around the rectangle from (0, 0) to (width, depth), and furniture inside, in metres.

    Rows of `tables` (round tables and pillars) are x, y, radius. Rows of `boxes` (counters, sofas
    and partitions) are x_min, y_min, x_max, y_max. Rows of `posters` are x, y and the yaw in which
    the poster faces. A poster hangs on a wall or a box, and is not itself an obstacle.
    """

    width: float
    depth: float
    tables: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    posters: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    @cached_property
    def segments(self) -> Floats:
        """The walls and the sides of the boxes: (n, 2 ends, 2)."""
        rectangles = np.vstack([[0.0, 0.0, self.width, self.depth], self.boxes])
        corners = rectangles[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        return np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)

    def clearance(self, xy: Floats) -> Floats:
        """Distance from (..., 2) points to the nearest wall or furniture; negative inside it."""
        walls = np.minimum(xy, (self.width, self.depth) - xy).min(axis=-1)
        points = xy[..., None, :]
        tables = length(points - self.tables[:, :2]) - self.tables[:, 2]
        outside = np.maximum(self.boxes[:, :2] - points, points - self.boxes[:, 2:])  # Per axis.
        boxes = length(np.maximum(outside, 0)) + np.minimum(outside.max(axis=-1), 0)
        return np.concatenate([walls[..., None], tables, boxes], axis=-1).min(axis=-1)

    def sample_points(
        self, rng: np.random.Generator, count: int, min_clearance: float, samples: int
    ) -> Points:
        """`count` of `samples` uniformly random points, preferring those with `min_clearance`."""
        xy = rng.uniform(0, (self.width, self.depth), (samples, 2))
        too_near = self.clearance(xy) < min_clearance
        return as_points(xy[np.argsort(too_near, kind="stable")[:count]])

    def grid(self, frame_id: str = "map", resolution: float = 0.05) -> OccupancyGrid:
        """The map that a robot would have made of the empty room."""
        margin = _MAP_MARGIN * resolution
        first_center = resolution / 2 - margin
        x = np.arange(first_center, self.width + margin, resolution)
        y = np.arange(first_center, self.depth + margin, resolution)
        occupied = self.clearance(np.stack(np.meshgrid(x, y), axis=-1)) < resolution / 2
        cells = np.where(occupied, 100, 0).astype(np.int8)
        return OccupancyGrid(frame_id, resolution, Pose(-margin, -margin, 0.0), cells)


def reception_hall() -> Room:
    """The room of the demo and of the Gazebo world."""
    return Room(
        width=12.0,
        depth=9.0,
        tables=np.array([[9.6, 6.6, 0.35], [2.4, 6.8, 0.35], [10.9, 1.1, 0.25]]),
        boxes=np.array([[4.5, 8.2, 7.5, 9.0], [0.0, 3.0, 0.7, 5.0]]),
        posters=np.array([[12.0, 4.0, np.pi], [6.0, 0.0, np.pi / 2]]),
    )
