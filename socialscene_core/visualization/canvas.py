"""A floor seen from above, with people on it, and the files that it is saved to."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from socialscene_core.common.files import atomic_write
from socialscene_core.common.geometry import Floats, unit
from socialscene_core.errors import InputError
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room
from socialscene_core.visualization.colors import GREY, INK, Color

Shown = TypeVar("Shown")

STILLS = (".png", ".svg", ".pdf", ".jpg")
ANIMATIONS = (".gif", ".mp4")
WHITE: Color = (1.0, 1.0, 1.0)

_FLOOR, _GRID, _FURNITURE = "#f8f7f4", "#e9e7e1", "#d9d4c9"
_MARGIN = 1.0
_LONG_SIDE_INCHES, _CAPTION_INCHES = 8.0, 0.45
_MOST_NAMED = 80
_SMALLEST_TYPE, _LARGEST_TYPE = 6.0, 11.0  # points
_CIRCLE = unit(np.linspace(0, 2 * np.pi, 28))
# Outlines of someone at the origin who faces +x, in metres.
_HEAD_RADIUS = 0.12
_SHOULDERS, _HEAD = _CIRCLE * (0.14, 0.26), _CIRCLE * _HEAD_RADIUS
_GAZE = np.vstack([(0, 0), 0.5 * unit(np.linspace(-0.5, 0.5, 8))])
_UNTURNED = _CIRCLE * 0.19


def tint(color: Color, strength: float) -> Color:
    """The colour mixed with white."""
    r, g, b = (1 - strength * (1 - part) for part in color)
    return r, g, b


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in STILLS + ANIMATIONS:
        raise InputError(f"{path} must end in one of {', '.join(STILLS + ANIMATIONS)}")
    if path.suffix.lower() == ".mp4" and not FFMpegWriter.isAvailable():
        raise InputError("an .mp4 needs ffmpeg: install it, or write a .gif")


class Canvas:
    """A view that holds all of `points`, (n, 2), or the `room`. Draw on `axes`, in metres."""

    def __init__(self, points: Floats, room: Room | None = None) -> None:
        if room is not None:
            low, high = np.full(2, -0.15), np.array([room.width, room.depth]) + 0.15
        else:
            points = points if len(points) else np.zeros((1, 2))
            low, high = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
        size = np.maximum(high - low, (high - low).max() * np.array([0.8, 0.4]))
        self._low, self._size, self._room = (low + high - size) / 2, size, room
        width, height = size / size.max() * _LONG_SIDE_INCHES
        self.figure = Figure(figsize=(width, height + 2 * _CAPTION_INCHES))
        FigureCanvasAgg(self.figure)
        edge = _CAPTION_INCHES / self.figure.get_figheight()
        self.axes = self.figure.add_axes((0.0, edge, 1.0, 1 - 2 * edge))
        self.clear()

    def clear(self) -> None:
        """Back to the bare floor."""
        axes = self.axes
        for artist in [*axes.collections, *axes.patches, *axes.lines, *axes.texts, *axes.images]:
            artist.remove()
        self._keys: dict[str, Line2D] = {}
        (left, bottom), (right, top) = self._low, self._low + self._size
        axes.set(xlim=(left, right), ylim=(bottom, top), autoscale_on=False)
        axes.set_axis_off()
        axes.add_patch(Rectangle((left, bottom), *self._size, color=_FLOOR, zorder=0))
        self._draw_grid()
        if self._room is not None:
            self._draw_room(self._room)

    def title(self, text: str) -> None:
        self.axes.set_title(_literal(text), loc="left", x=0.015, color=INK, fontsize=12)

    def key(self, label: str, **style: Any) -> None:
        """Add an entry, drawn as a `Line2D` of this style, to the legend under the floor."""
        self._keys[label] = Line2D([], [], **({"linestyle": "", "markersize": 10} | style))

    def people(
        self, people: People, colors: Sequence[Color], fills: Sequence[Color] | None = None
    ) -> None:
        """Shoulders, a head and a wedge that shows the facing; a plain disc where it is unknown."""
        known = people.facing_known
        edges = np.reshape(colors, (-1, 3))
        faces = edges if fills is None else np.reshape(fills, (-1, 3))
        turned = people.take(known)
        self._shapes(_placed(_GAZE, turned), edges[known], "none", zorder=3, alpha=0.25)
        self._shapes(_placed(_SHOULDERS, turned), faces[known], edges[known], zorder=5)
        self._shapes(people.xy[~known, None] + _UNTURNED, faces[~known], edges[~known], zorder=5)
        self._shapes(people.xy[:, None] + _HEAD, [INK], [WHITE], zorder=6, linewidths=0.6)
        if len(people) <= _MOST_NAMED:
            self._name(people)

    def label(self, xy: Any, text: str, color: Any = INK, size: float = 8) -> None:
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center_baseline",
            "zorder": 8,
            "clip_on": True,
        }
        self.axes.text(xy[0], xy[1], _literal(text), color=color, fontsize=size, **style)

    def save(self, path: Path) -> None:
        self._draw_legend()
        with atomic_write(path) as draft:
            self.figure.savefig(draft, dpi=150)

    def animate(
        self, path: Path, frames: Iterable[Shown], draw: Callable[[Shown], None], fps: float
    ) -> None:
        writer = (PillowWriter if path.suffix.lower() == ".gif" else FFMpegWriter)(fps=round(fps))
        with atomic_write(path) as draft, writer.saving(self.figure, str(draft), dpi=90):
            for shown in frames:
                self.clear()
                draw(shown)
                self._draw_legend()
                writer.grab_frame()

    def _name(self, people: People) -> None:
        """An id goes on the head where it fits, since in a crowd one beside it is ambiguous."""
        head = 2 * _HEAD_RADIUS * 72 * _LONG_SIDE_INCHES / self._size.max()
        behind = people.xy - 0.36 * unit(np.where(people.facing_known, people.yaw, np.pi / 2))
        for name, on, beside in zip(people.ids, people.xy, behind, strict=True):
            size = min(1.25 * head / max(len(name), 2), _LARGEST_TYPE)
            if size >= _SMALLEST_TYPE:
                self.label(on, name, WHITE, size)
            else:
                self.label(beside, name)

    def _shapes(self, outlines: Any, faces: Any, edges: Any, **style: Any) -> None:
        style = {"facecolors": faces, "edgecolors": edges, "linewidths": 1.3} | style
        self.axes.add_collection(PolyCollection(outlines, **style), autolim=False)

    def _draw_legend(self) -> None:
        self.figure.legends.clear()
        if self._keys:
            entries = list(self._keys.values()), list(self._keys)
            style = {"frameon": False, "fontsize": 9, "handletextpad": 0.4, "columnspacing": 1.2}
            self.figure.legend(*entries, loc="lower center", ncol=len(self._keys), **style)

    def _draw_grid(self) -> None:
        step = 10 ** max(0.0, np.ceil(np.log10(self._size.max() / 40)))
        low, high = self._low, self._low + self._size
        x, y = (np.arange(np.ceil(low[i] / step) * step, high[i], step) for i in (0, 1))
        lines = [[(at, low[1]), (at, high[1])] for at in x]
        lines += [[(low[0], at), (high[0], at)] for at in y]
        self.axes.add_collection(LineCollection(lines, colors=_GRID, linewidths=0.7, zorder=1))
        place = {"transform": self.axes.transAxes, "ha": "right", "va": "bottom"}
        self.axes.text(0.985, 1.012, f"grid {step:g} m", color=GREY, fontsize=9, **place)

    def _draw_room(self, room: Room) -> None:
        add = self.axes.add_patch
        add(Rectangle((0, 0), room.width, room.depth, fill=False, ec=_FURNITURE, lw=4, zorder=2))
        for x, y, radius in room.tables:
            add(Circle((x, y), radius, color=_FURNITURE, zorder=2))
        for left, bottom, right, top in room.boxes:
            add(Rectangle((left, bottom), right - left, top - bottom, color=_FURNITURE, zorder=2))
        along = 0.5 * unit(room.posters[:, 2] + np.pi / 2)
        for ends in zip(room.posters[:, :2] - along, room.posters[:, :2] + along, strict=True):
            self.axes.plot(*np.transpose(ends), color=GREY, lw=5, zorder=2)


def _placed(outline: Floats, people: People) -> Floats:
    front, left = unit(people.yaw)[:, None], unit(people.yaw + np.pi / 2)[:, None]
    return people.xy[:, None] + outline[:, :1] * front + outline[:, 1:] * left


def _literal(text: str) -> str:
    """Users' text, which Matplotlib would read as mathematics between dollar signs."""
    return text.replace("$", r"\$")
