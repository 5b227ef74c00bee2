"""A floor seen from above, with people on it, and the files that it is saved to."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle
from matplotlib.ticker import MaxNLocator

from socialscene_core.common.files import atomic_write
from socialscene_core.common.geometry import Floats, unit
from socialscene_core.errors import InputError
from socialscene_core.scene import People
from socialscene_core.visualization.colors import GREY, INK, Color

if TYPE_CHECKING:
    from socialscene_core.simulation.room import Room

Shown = TypeVar("Shown")

STILLS = (".png", ".svg", ".pdf", ".jpg")
ANIMATIONS = (".gif", ".mp4")
WHITE: Color = (1.0, 1.0, 1.0)

_FLOOR = "#f8f7f4"
_GRID = "#e9e7e1"
_FURNITURE = "#d9d4c9"
_MARGIN = 1.0  # m, round the people.
_ROOM_MARGIN = 0.15  # m, round a room's walls.
_MIN_SIDES = np.array([0.8, 0.4])  # Width and height, as fractions of the longer side.
_LONG_SIDE_INCHES = 8.0
_CAPTION_INCHES = 0.45
_MAX_LABELLED_PEOPLE = 80
_MIN_FONT_SIZE = 6.0  # points
_MAX_FONT_SIZE = 11.0  # points
_MAX_LEGEND_COLUMNS = 6
_LEGEND_POINTS_PER_INCH = 1.08  # The font size at which that many columns fit the width.
_LABEL_LOCATOR = MaxNLocator(nbins=12, steps=[1, 2, 5, 10], integer=True)
_CIRCLE = unit(np.linspace(0, 2 * np.pi, 28))
# Outlines of someone at the origin who faces +x, in metres.
_HEAD_RADIUS = 0.12
_SHOULDERS = _CIRCLE * (0.14, 0.26)
_HEAD = _CIRCLE * _HEAD_RADIUS
_GAZE = np.vstack([(0, 0), 0.5 * unit(np.linspace(-0.5, 0.5, 8))])
_BODY_WITHOUT_YAW = _CIRCLE * 0.19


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
    """A view that holds all of `points`, (n, 2), or the `room`. Draw on `axes`, in metres.

    It makes its own figure, unless it is given `axes`. What is on those already stays.
    """

    def __init__(self, points: Floats, room: "Room | None" = None, axes: Any = None) -> None:
        if room is not None:
            low = np.full(2, -_ROOM_MARGIN)
            high = np.array([room.width, room.depth]) + _ROOM_MARGIN
        else:
            points = points if len(points) else np.zeros((1, 2))
            low = points.min(axis=0) - _MARGIN
            high = points.max(axis=0) + _MARGIN
        self._size = np.maximum(high - low, (high - low).max() * _MIN_SIDES)
        self._low = (low + high - self._size) / 2
        self._room = room
        self._legend: dict[str, Line2D] = {}
        self._owns_figure = axes is None
        self.axes = self._new_axes() if axes is None else axes
        self.figure = self.axes.figure
        if self._owns_figure:
            self.clear()
        else:
            self.axes.update_datalim([self._low, self._low + self._size])
            self.axes.autoscale_view()
            self.axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")

    def _new_axes(self) -> Any:
        width, height = self._size / self._size.max() * _LONG_SIDE_INCHES
        figure = Figure(figsize=(width, height + 2 * _CAPTION_INCHES))
        FigureCanvasAgg(figure)
        edge = _CAPTION_INCHES / figure.get_figheight()
        return figure.add_axes((0.0, edge, 1.0, 1 - 2 * edge))

    @property
    def corners(self) -> Floats:
        """The (4, 2) corners of the view."""
        return self._low + self._size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])

    def center_on(self, xy: Floats) -> None:
        """Move the view of the canvas's own figure, and clear it."""
        self._low = xy - self._size / 2
        self.clear()

    def clear(self) -> None:
        """Remove all but the floor."""
        axes = self.axes
        for artist in [*axes.collections, *axes.patches, *axes.lines, *axes.texts, *axes.images]:
            artist.remove()
        self._legend = {}
        left, bottom = self._low
        right, top = self._low + self._size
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
        self._legend[label] = Line2D([], [], **({"linestyle": "", "markersize": 10} | style))

    def people(
        self, people: People, colors: Sequence[Color], fills: Sequence[Color] | None = None
    ) -> None:
        """Shoulders, a head and a wedge that shows the facing; a plain disc where it is unknown."""
        known = people.facing_known
        edges = np.reshape(colors, (-1, 3))
        faces = edges if fills is None else np.reshape(fills, (-1, 3))
        with_yaw = people.take(known)
        self._shapes(_at_each_pose(_GAZE, with_yaw), edges[known], "none", zorder=3, alpha=0.25)
        self._shapes(_at_each_pose(_SHOULDERS, with_yaw), faces[known], edges[known], zorder=5)
        self._shapes(
            people.xy[~known, None] + _BODY_WITHOUT_YAW, faces[~known], edges[~known], zorder=5
        )
        self._shapes(people.xy[:, None] + _HEAD, [INK], [WHITE], zorder=6, linewidths=0.6)
        if len(people) <= _MAX_LABELLED_PEOPLE:
            self._label_people(people)

    def label(self, xy: Any, text: str, color: Any = INK, size: float = 8, **style: Any) -> None:
        style = {"ha": "center", "va": "center_baseline", "zorder": 8, "clip_on": True} | style
        self.axes.text(xy[0], xy[1], _literal(text), color=color, fontsize=size, **style)

    def dots(self, xy: Floats, color: Color, size: float, zorder: float, marker: str = "o") -> None:
        """A marker of `size` points at each of (n, 2) positions. They do not widen the view."""
        line = Line2D(*xy.T, ls="", marker=marker, ms=size, mew=0, color=color, zorder=zorder)
        self.axes.add_artist(line)

    def label_coordinates(self, frame_id: str) -> None:
        """Name the frame, and number the grid, so that positions can be read from the picture."""
        if not self._owns_figure:
            return  # The user's axes have their own ticks.
        low = self._low
        high = self._low + self._size
        x, y = (_LABEL_LOCATOR.tick_values(low[i], high[i]) for i in (0, 1))
        inner = low + 0.04 * self._size.max()  # Labels nearer to the corner would overlap.
        for at in x[(x > inner[0]) & (x < high[0])]:
            self.label((at, low[1]), f"{at:.10g}", GREY, va="bottom")
        for at in y[(y > inner[1]) & (y < high[1])]:
            self.label((low[0], at), f" {at:.10g}", GREY, ha="left")
        self._grid_caption.set_text(_literal(f"{frame_id}, {self._grid_caption.get_text()}"))

    def save(self, path: Path) -> None:
        self.draw_legend()
        with atomic_write(path) as draft:
            self.figure.savefig(draft, dpi=150)

    def animate(
        self, path: Path, frames: Iterable[Shown], draw: Callable[[Shown], None], fps: int
    ) -> None:
        writer = (PillowWriter if path.suffix.lower() == ".gif" else FFMpegWriter)(fps=fps)
        with atomic_write(path) as draft, writer.saving(self.figure, str(draft), dpi=90):
            for shown in frames:
                self.clear()
                draw(shown)
                self.draw_legend()
                writer.grab_frame()

    def _label_people(self, people: People) -> None:
        """An id goes on the head where it fits, since in a crowd one beside it is ambiguous."""
        inches = self.axes.get_position().size * self.figure.get_size_inches()
        head = 2 * _HEAD_RADIUS * 72 * (inches / self._size).min()  # Its diameter, in points.
        behind = people.xy - 0.36 * unit(np.where(people.facing_known, people.yaw, np.pi / 2))
        for name, on, beside in zip(people.ids, people.xy, behind, strict=True):
            size = min(1.25 * head / max(len(name), 2), _MAX_FONT_SIZE)
            if size >= _MIN_FONT_SIZE:
                self.label(on, name, WHITE, size)
            else:
                self.label(beside, name)

    def _shapes(self, outlines: Any, faces: Any, edges: Any, **style: Any) -> None:
        style = {"facecolors": faces, "edgecolors": edges, "linewidths": 1.3} | style
        self.axes.add_collection(PolyCollection(outlines, **style), autolim=False)

    def draw_legend(self) -> None:
        """Under the floor in the canvas's own figure, and otherwise inside the axes."""
        entries = list(self._legend.values()), list(self._legend)
        if not self._owns_figure:
            self.axes.legend(*entries, fontsize="x-small", markerscale=0.6)
            return
        self.figure.legends.clear()
        if self._legend:
            style = {"frameon": False, "fontsize": 9, "handletextpad": 0.4, "columnspacing": 1.2}
            columns = min(len(self._legend), _MAX_LEGEND_COLUMNS)
            if len(self._legend) > columns:
                style |= {
                    "fontsize": min(8, _LEGEND_POINTS_PER_INCH * self.figure.get_figwidth()),
                    "borderpad": 0,
                    "labelspacing": 0.35,
                    "borderaxespad": 0.35,
                }
            self.figure.legend(*entries, loc="lower center", ncol=columns, **style)

    def _draw_grid(self) -> None:
        step = 10 ** max(0.0, np.ceil(np.log10(self._size.max() / 40)))
        low = self._low
        high = self._low + self._size
        x, y = (np.arange(np.ceil(low[i] / step) * step, high[i], step) for i in (0, 1))
        lines = [[(at, low[1]), (at, high[1])] for at in x]
        lines += [[(low[0], at), (high[0], at)] for at in y]
        self.axes.add_collection(LineCollection(lines, colors=_GRID, linewidths=0.7, zorder=1))
        style = {"transform": self.axes.transAxes, "ha": "right", "va": "bottom"}
        caption = f"grid {step:g} m"
        self._grid_caption = self.axes.text(0.985, 1.012, caption, color=GREY, fontsize=9, **style)

    def _draw_room(self, room: "Room") -> None:
        add = self.axes.add_patch
        add(Rectangle((0, 0), room.width, room.depth, fill=False, ec=_FURNITURE, lw=4, zorder=2))
        for x, y, radius in room.tables:
            add(Circle((x, y), radius, color=_FURNITURE, zorder=2))
        for left, bottom, right, top in room.boxes:
            add(Rectangle((left, bottom), right - left, top - bottom, color=_FURNITURE, zorder=2))
        along = 0.5 * unit(room.posters[:, 2] + np.pi / 2)
        for ends in zip(room.posters[:, :2] - along, room.posters[:, :2] + along, strict=True):
            self.axes.plot(*np.transpose(ends), color=GREY, lw=5, zorder=2)


def _at_each_pose(outline: Floats, people: People) -> Floats:
    front = unit(people.yaw)[:, None]
    left = unit(people.yaw + np.pi / 2)[:, None]
    return people.xy[:, None] + outline[:, :1] * front + outline[:, 1:] * left


def _literal(text: str) -> str:
    """Users' text as it is. Matplotlib reads mathematics between dollar signs, and a control
    character is not valid in SVG, so it is shown as an escape such as \\x01."""
    printable = (char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return "".join(printable).replace("$", r"\$")
