"""Draws the frustum of attention that spatial-F learned for each cell of a floor."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from socialscene_core.common.geometry import Points, as_xy
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.visualization.canvas import Canvas
from socialscene_core.visualization.colors import GREY, INK


@dataclass(frozen=True)
class _Parameters:
    # The legend spans at least this fraction of the default reach each way, so noise stays pale.
    min_span: float = 0.1
    color_range: float = 1.5  # spans each way. The darkest colors are left unused.
    outline_radius: float = 0.42  # cells, of the largest outline.
    outline_points: int = 61


_PARAMS = _Parameters()

_CELL_CORNERS = np.array([0, 1, 1 + 1j, 1j])
_CELL_CENTER = 0.5 + 0.5j


def plot_frustum(frustum: Frustum, frame_id: str) -> Canvas:
    """Each cell's color is its reach, and its outline is the frustum of someone who faces +x."""
    default_reach, default_width = frustum.default_sigmas
    reaches = frustum.sigmas[:, 0]
    span = max(abs(reaches - default_reach).max(), _PARAMS.min_span * default_reach)
    color_span = _PARAMS.color_range * span
    normalize = Normalize(default_reach - color_span, default_reach + color_span)
    colormap = colormaps["RdBu"]

    squares = as_xy((frustum.cells[:, None] + _CELL_CORNERS) * frustum.cell_size)
    canvas = Canvas(squares.reshape(-1, 2))
    colors = colormap(normalize(reaches))
    canvas.axes.add_collection(PolyCollection([*squares], facecolors=colors, edgecolors="white"))
    _draw_outlines(canvas, frustum)

    canvas.title(f"Frustum of attention in '{frame_id}'")
    for reach in (default_reach - span, default_reach + span):
        canvas.key(f"reach {reach:.1f} m", marker="s", color=colormap(normalize(reach)))
    canvas.key("facing +x (shrunk)", linestyle="-", color=INK)
    label = f"elsewhere: {default_reach:.1f} m, {default_width:.1f} rad"
    canvas.key(label, linestyle="-", color=GREY)
    return canvas


def _draw_outlines(canvas: Canvas, frustum: Frustum) -> None:
    """In each cell, the default outline and the cell's own, both scaled down to fit."""
    default_outline = _outline(*frustum.default_sigmas)
    cell_outlines = np.array([_outline(*sigmas) for sigmas in frustum.sigmas])
    max_radius = max(abs(default_outline).max(), abs(cell_outlines).max())
    scale = _PARAMS.outline_radius * frustum.cell_size / max_radius
    centers = (frustum.cells + _CELL_CENTER) * frustum.cell_size
    for outlines, color in ((default_outline, GREY), (cell_outlines, INK)):
        polygons = list(as_xy(centers[:, None] + outlines * scale))
        collection = PolyCollection(polygons, facecolors="none", edgecolors=color, lw=1)
        canvas.axes.add_collection(collection)
    canvas.axes.plot(centers.real, centers.imag, ".", color=INK, markersize=3)


def _outline(reach: float, width: float) -> Points:
    """Where the affinity to someone who faces back is 1/e: (d / reach)² + (θ / width)² = 1."""
    bearings = np.linspace(-np.pi, np.pi, _PARAMS.outline_points)
    distances = reach * np.sqrt(np.maximum(1 - (bearings / width) ** 2, 0))
    return distances * np.exp(1j * bearings)
