"""Builds `visualization_msgs/MarkerArray` messages, for RViz and Foxglove, from 2D shapes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Floats, unit
from socialscene_core.io.messages.common import MessageFactory, set_seconds, set_xy, set_yaw
from socialscene_core.scene import People
from socialscene_core.visualization.colors import GREY, Color

# Constants of visualization_msgs/Marker.
_ARROW = 0
_CYLINDER = 3
_LINE_STRIP = 4
_POINTS = 8
_TEXT_VIEW_FACING = 9
_DELETE = 2


@dataclass(frozen=True)
class _Style:
    lifetime: float = 6.0  # s. The markers of a node that has stopped disappear after this.
    ring_segments: int = 20
    line_z: float = 0.03  # m above the floor.
    arrow_width: float = 0.06  # m
    min_arrow_length: float = 0.01  # m
    text_height: float = 0.22  # m
    person_radius: float = 0.18  # m
    person_height: float = 1.6  # m
    facing_arrow_length: float = 0.5  # m
    facing_arrow_z: float = 1.4  # m above the floor.


_STYLE = _Style()
_UNIT_CIRCLE = unit(np.linspace(0, 2 * np.pi, _STYLE.ring_segments + 1))


class Markers:
    """Draws the markers of one namespace, frame after frame. Lengths are in metres.

    Draw inside `with markers.frame(header)`. After the block, `message` is the MarkerArray.
    """

    def __init__(self, make_message: MessageFactory, namespace: str) -> None:
        self.message: Any = None
        self._make_message = make_message
        self._namespace = namespace
        self._markers: list[Any] = []
        self._header: Any = None

    @contextmanager
    def frame(self, header: Any) -> Iterator["Markers"]:
        """Replace the markers of the previous frame.

        Those left over are deleted one by one: several nodes share the topic, so DELETEALL would
        delete theirs too.
        """
        previous_count = len(self._markers)
        self._markers = []
        self._header = header
        yield self
        unused_ids = range(len(self._markers), previous_count)
        deletions = [self._make_marker(marker_id, action=_DELETE) for marker_id in unused_ids]
        self.message = self._make_message(
            "visualization_msgs/msg/MarkerArray", markers=self._markers + deletions
        )

    def disc(
        self, xy: Any, radius: float, color: Color, alpha: float = 1.0, height: float = 0.02
    ) -> None:
        """A cylinder that stands on the floor."""
        self._add(_CYLINDER, xy, height / 2, (2 * radius, 2 * radius, height), color, alpha)

    def ring(self, xy: Any, radius: float, color: Color, width: float = 0.05) -> None:
        self.line(np.asarray(xy) + radius * _UNIT_CIRCLE, color, width)

    def line(self, points: Floats, color: Color, width: float = 0.03) -> None:
        """A line through (n, 2) points."""
        self._add_points(_LINE_STRIP, points, (width, 0.0, 0.0), color)

    def points(self, points: Floats, color: Color, size: float) -> None:
        """A square at each of (n, 2) points."""
        if len(points):
            self._add_points(_POINTS, points, (size, size, 0.0), color)

    def arrow(self, xy: Any, yaw: float, length: float, color: Color, z: float = 0.1) -> None:
        """A horizontal arrow that starts at `xy`."""
        scale = (max(length, _STYLE.min_arrow_length), _STYLE.arrow_width, _STYLE.arrow_width)
        marker = self._add(_ARROW, xy, z, scale, color)
        set_yaw(marker.pose.orientation, yaw)

    def pose(self, pose: Any, length: float, color: Color) -> None:
        """An arrow at a Pose message, for a frame whose xy plane is not the floor."""
        scale = (length, _STYLE.arrow_width, _STYLE.arrow_width)
        marker = self._add(_ARROW, (0, 0), 0, scale, color)
        marker.pose = pose

    def text(self, xy: Any, text: str, color: Color, z: float = 1.9) -> None:
        """A label, by default above a person's head."""
        marker = self._add(_TEXT_VIEW_FACING, xy, z, (0.0, 0.0, _STYLE.text_height), color)
        marker.text = text

    def person(self, people: People, row: int, color: Color = GREY, alpha: float = 0.9) -> None:
        """A cylinder for the body, and an arrow for the facing if that is known."""
        xy = people.xy[row]
        yaw = people.yaw[row]
        self.disc(xy, _STYLE.person_radius, color, alpha, _STYLE.person_height)
        if np.isfinite(yaw):
            self.arrow(xy, yaw, _STYLE.facing_arrow_length, color, _STYLE.facing_arrow_z)

    def _add_points(
        self, marker_type: int, points: Floats, scale: tuple[float, float, float], color: Color
    ) -> None:
        # Viewers draw points in float32, so for precision they are given relative to the first.
        marker = self._add(marker_type, points[0], _STYLE.line_z, scale, color)
        offsets = (points - points[0]).astype(float).tolist()
        marker.points = [
            self._make_message("geometry_msgs/msg/Point", x=x, y=y) for x, y in offsets
        ]

    def _add(
        self,
        marker_type: int,
        xy: Any,
        z: float,
        scale: tuple[float, float, float],
        color: Color,
        alpha: float = 1.0,
    ) -> Any:
        marker = self._make_marker(len(self._markers), type=marker_type)
        set_xy(marker.pose.position, xy)
        marker.pose.position.z = float(z)
        marker.pose.orientation.w = 1.0
        marker.scale.x, marker.scale.y, marker.scale.z = map(float, scale)
        marker.color.r, marker.color.g, marker.color.b = map(float, color)
        marker.color.a = float(alpha)
        set_seconds(marker.lifetime, _STYLE.lifetime)
        self._markers.append(marker)
        return marker

    def _make_marker(self, marker_id: int, **fields: Any) -> Any:
        return self._make_message(
            "visualization_msgs/msg/Marker",
            header=self._header,
            ns=self._namespace,
            id=marker_id,
            **fields,
        )
