"""A simulated room: what a laser hits and what people and robots walk round."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from socialscene_core.common.geometry import Floats, Pose, length
from socialscene_core.scene import OccupancyGrid


@dataclass(frozen=True)
class Room:
    """Walls round the rectangle from (0, 0) to (width, depth), and furniture inside.

    Rows of `tables` (round tables and pillars) are x, y, radius. Rows of `boxes` (counters, sofas
    and partitions) are x_min, y_min, x_max, y_max. Rows of `posters` are x, y and the direction in
    which the poster faces; a poster hangs on a wall or a box, and is no obstacle of its own.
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
        beyond = np.maximum(self.boxes[:, :2] - points, points - self.boxes[:, 2:])
        boxes = length(np.maximum(beyond, 0)) + np.minimum(beyond.max(axis=-1), 0)
        return np.concatenate([walls[..., None], tables, boxes], axis=-1).min(axis=-1)

    def grid(self, frame_id: str = "map", resolution: float = 0.05) -> OccupancyGrid:
        """The map that a robot would have made of the empty room."""
        margin = 4 * resolution
        x, y = (
            np.arange(resolution / 2 - margin, side + margin, resolution)
            for side in (self.width, self.depth)
        )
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
