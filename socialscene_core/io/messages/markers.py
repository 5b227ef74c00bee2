"""Shapes for RViz and Foxglove, in the words of a floor plan."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Floats, unit
from socialscene_core.io.messages.common import MessageFactory, set_seconds, set_xy, set_yaw
from socialscene_core.scene import People
from socialscene_core.visualization.colors import GREY, Color

_ARROW, _CYLINDER, _LINE_STRIP, _TEXT = 0, 3, 4, 9
_DELETE = 2
_LIFETIME = 6.0
_CIRCLE = unit(np.linspace(0, 2 * np.pi, 21))


class Markers:
    """Draws one namespace, frame after frame, and deletes what the last frame left over.

    Several nodes share the topic, so none may use DELETEALL. `message` is the last MarkerArray.
    """

    def __init__(self, new: MessageFactory, namespace: str) -> None:
        self._new, self._namespace = new, namespace
        self._drawn: list[Any] = []
        self._header: Any = None
        self.message: Any = None

    @contextmanager
    def frame(self, header: Any) -> Iterator["Markers"]:
        before, self._drawn, self._header = len(self._drawn), [], header
        yield self
        gone = [self._marker(i, action=_DELETE) for i in range(len(self._drawn), before)]
        self.message = self._new("visualization_msgs/msg/MarkerArray", markers=self._drawn + gone)

    def disc(
        self, xy: Any, radius: float, color: Color, alpha: float = 1.0, height: float = 0.02
    ) -> None:
        self._add(_CYLINDER, xy, height / 2, (2 * radius, 2 * radius, height), color, alpha)

    def ring(self, xy: Any, radius: float, color: Color, width: float = 0.05) -> None:
        self.line(np.asarray(xy) + radius * _CIRCLE, color, width)

    def line(self, points: Floats, color: Color, width: float = 0.03) -> None:
        # Points are drawn in float32, so they are given relative to the first.
        marker = self._add(_LINE_STRIP, points[0], 0.03, (width, 0.0, 0.0), color)
        offsets = (points - points[0]).astype(float).tolist()
        marker.points = [self._new("geometry_msgs/msg/Point", x=x, y=y) for x, y in offsets]

    def arrow(self, xy: Any, yaw: float, length: float, color: Color, z: float = 0.1) -> None:
        marker = self._add(_ARROW, xy, z, (max(length, 0.01), 0.06, 0.06), color)
        set_yaw(marker.pose.orientation, yaw)

    def pose(self, pose: Any, length: float, color: Color) -> None:
        """An arrow at a Pose message, for a frame whose xy plane is not the floor."""
        self._add(_ARROW, (0, 0), 0, (length, 0.06, 0.06), color).pose = pose

    def text(self, xy: Any, text: str, color: Color, z: float = 1.9) -> None:
        self._add(_TEXT, xy, z, (0.0, 0.0, 0.22), color).text = text

    def person(self, people: People, row: int, color: Color = GREY, alpha: float = 0.9) -> None:
        """A body, and its facing if that is known."""
        self.disc(people.xy[row], 0.18, color, alpha, height=1.6)
        if np.isfinite(people.yaw[row]):
            self.arrow(people.xy[row], people.yaw[row], 0.5, color, z=1.4)

    def _add(
        self, shape: int, xy: Any, z: float, size: tuple[float, ...], color: Color, alpha: float = 1
    ) -> Any:
        marker = self._marker(len(self._drawn), type=shape)
        set_xy(marker.pose.position, xy)
        marker.pose.position.z, marker.pose.orientation.w = float(z), 1.0
        marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = map(float, (*color, alpha))
        set_seconds(marker.lifetime, _LIFETIME)
        self._drawn.append(marker)
        return marker

    def _marker(self, number: int, **fields: Any) -> Any:
        fields |= {"header": self._header, "ns": self._namespace, "id": number}
        return self._new("visualization_msgs/msg/Marker", **fields)
