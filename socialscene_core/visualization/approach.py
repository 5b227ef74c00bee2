"""A robot and the path that it drove, on a canvas."""

from typing import Any

import numpy as np
from matplotlib.patches import Circle

from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
from socialscene_core.common.geometry import Floats, Pose, unit
from socialscene_core.visualization.canvas import WHITE, Canvas
from socialscene_core.visualization.colors import INK

_DOT_INTERVAL = 1.0  # s
# The triangle that shows the robot's heading: each corner's angle, and its distance in radii.
_ARROW_ANGLES = np.array([0, 2.4, -2.4])
_ARROW_DISTANCES = np.array([[0.8], [0.6], [0.6]])


def plot_path(canvas: Canvas, rows: Floats, radius: float = DEFAULT_ROBOT_RADIUS) -> None:
    """Rows are t, x, y and yaw. The robot stands at the last; dots are a second apart."""
    if not len(rows):
        return
    _, x, y, yaw = np.transpose(rows)
    plot_trail(canvas, rows)
    canvas.axes.add_patch(Circle((x[0], y[0]), radius, fill=False, ec=INK, ls=":", zorder=4))
    plot_robot(canvas, Pose(x[-1], y[-1], yaw[-1]), radius)


def plot_trail(canvas: Canvas, rows: Floats) -> None:
    """The line of `plot_path`, without the robot."""
    if not len(rows):
        return
    t, x, y, _ = np.transpose(rows)
    _, dots = np.unique((t - t[0]) // _DOT_INTERVAL, return_index=True)
    trail: dict[str, Any] = {
        "color": INK,
        "lw": 1.2,
        "linestyle": "-",
        "marker": "o",
        "markersize": 3,
    }
    canvas.axes.plot(x, y, markevery=dots.tolist(), zorder=4, **trail)
    canvas.key("robot, each second", **trail)


def plot_robot(canvas: Canvas, pose: Pose, radius: float = DEFAULT_ROBOT_RADIUS) -> None:
    center = (pose.x, pose.y)
    canvas.axes.add_patch(Circle(center, radius, color=INK, zorder=7))
    arrow = center + radius * unit(pose.yaw + _ARROW_ANGLES) * _ARROW_DISTANCES
    canvas.axes.fill(*arrow.T, color=WHITE, lw=0, zorder=7)
