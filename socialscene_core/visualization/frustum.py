"""The frustum of attention that spatial-F learned, drawn across its floor."""

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize

from socialscene_core.common.geometry import Points, as_xy
from socialscene_core.groups.spatial_f.frustum import Frustum
from socialscene_core.visualization.canvas import Canvas
from socialscene_core.visualization.colors import GREY, INK

_SQUARE = np.array([0, 1, 1 + 1j, 1j])
_BEARINGS = np.linspace(-np.pi, np.pi, 61)
# The colours span at least this share of the reach either way, so that noise stays pale.
_LEAST_SPAN = 0.1


def plot_frustum(frustum: Frustum, frame_id: str) -> Canvas:
    """Each cell's colour is its reach, and its outline the frustum of someone who faces +x."""
    size, (reach, width) = frustum.cell_size, frustum.elsewhere
    squares = as_xy((frustum.cells[:, None] + _SQUARE) * size)
    canvas = Canvas(squares.reshape(-1, 2))
    span = max(abs(frustum.sigmas[:, 0] - reach).max(), _LEAST_SPAN * reach)
    shade = Normalize(reach - 1.5 * span, reach + 1.5 * span)
    colors = colormaps["RdBu"](shade(frustum.sigmas[:, 0]))
    canvas.axes.add_collection(PolyCollection([*squares], facecolors=colors, edgecolors="white"))

    outlines = np.array([_outline(*sigmas) for sigmas in (*frustum.sigmas, frustum.elsewhere)])
    outlines *= 0.42 * size / abs(outlines).max()
    people = (frustum.cells + 0.5 + 0.5j) * size
    for shapes, color in ((outlines[-1], GREY), (outlines[:-1], INK)):
        drawn = list(as_xy(people[:, None] + shapes))
        canvas.axes.add_collection(PolyCollection(drawn, facecolors="none", edgecolors=color, lw=1))
    canvas.axes.plot(people.real, people.imag, ".", color=INK, markersize=3)

    canvas.title(f"Frustum of attention in '{frame_id}'")
    for value in (reach - span, reach + span):
        canvas.key(f"reach {value:.1f} m", marker="s", color=colormaps["RdBu"](shade(value)))
    canvas.key("facing +x (shrunk)", linestyle="-", color=INK)
    canvas.key(f"elsewhere: {reach:.1f} m, {width:.1f} rad", linestyle="-", color=GREY)
    return canvas


def _outline(reach: float, width: float) -> Points:
    """Where the affinity to someone who faces back has fallen to 1/e."""
    left = np.maximum(1 - (_BEARINGS / width) ** 2, 0)
    return reach * np.sqrt(left) * np.exp(1j * _BEARINGS)
