"""What the sensors showed, under the people: the map, the zones, the scans and the detections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Circle, Polygon
from matplotlib.transforms import Affine2D

from socialscene_core.common.geometry import Floats, length
from socialscene_core.io.sensor_view import ScanView, SensorView
from socialscene_core.io.sources.zones import Zone
from socialscene_core.scene import OccupancyGrid, People
from socialscene_core.visualization.approach import plot_robot
from socialscene_core.visualization.canvas import Canvas
from socialscene_core.visualization.colors import BROWN, INK, RED, TEAL


@dataclass(frozen=True)
class _Style:
    near_range: float = 5.0  # m. The returns within this distance of their laser are in view.
    detection_radius: float = 0.3  # m, so that the ring shows around a person.
    min_alpha: float = 0.3  # Of the ring of a detection whose confidence is near 0.
    max_labelled_detections: int = 60
    occupied_alpha: float = 0.45
    unknown_alpha: float = 0.08


_STYLE = _Style()


def points_to_show(view: SensorView) -> Floats:
    """The (n, 2) points that a picture of this view should hold, apart from the people."""
    near = [
        scan.points[length(scan.points - scan.laser[:2]) < _STYLE.near_range] for scan in view.scans
    ]
    if view.center is None:
        return np.concatenate([np.zeros((0, 2)), *(zone.corners for zone in view.zones)])
    return np.vstack([view.center, *near])


def plot_sensors(canvas: Canvas, view: SensorView) -> None:
    if view.map is not None:
        _plot_map(canvas, view.map)
    for zone in view.zones:
        _plot_zone(canvas, zone)
    if view.scans:
        _plot_scans(canvas, view.scans)
    for detections in view.detections:
        _plot_detections(canvas, detections)
    if view.robot is not None:
        plot_robot(canvas, view.robot, view.robot_radius)
        canvas.key("robot", marker="o", color=INK)


def _plot_map(canvas: Canvas, grid: OccupancyGrid) -> None:
    """Only the part in view, since a large map takes long to draw."""
    rows, columns = np.clip(grid.geometry.coordinates(canvas.corners), 0, None).astype(int)
    cells = grid.cells[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    if not cells.size:
        return
    pixels = np.empty((*cells.shape, 4), np.float32)
    pixels[..., :3] = INK
    occupancy = np.minimum(cells, 100) / 100
    pixels[..., 3] = np.where(cells < 0, _STYLE.unknown_alpha, _STYLE.occupied_alpha * occupancy)
    floor_from_cells = (
        Affine2D()
        .translate(columns.min(), rows.min())
        .scale(grid.resolution)
        .rotate(grid.origin.yaw)
        .translate(grid.origin.x, grid.origin.y)
    )
    height, width = cells.shape
    image = AxesImage(canvas.axes, origin="lower", extent=(0, width, 0, height), zorder=1.2)
    image.set_data(pixels)
    image.set_transform(floor_from_cells + canvas.axes.transData)
    canvas.axes.add_image(image)
    image.set_clip_path(canvas.axes.patch)
    canvas.key("map", marker="s", mfc=(*INK, _STYLE.occupied_alpha), mec="none")


def _plot_zone(canvas: Canvas, zone: Zone) -> None:
    outline = Polygon(zone.corners, fc=(*BROWN, 0.14), ec=BROWN, ls="--", zorder=1.4)
    canvas.axes.add_artist(outline)  # Unlike `add_patch`, this does not widen the view.
    top = zone.corners[:, 1].max()
    canvas.label((zone.corners[:, 0].mean(), top), zone.name, BROWN, va="bottom")
    canvas.key("excluded", marker="s", mfc=(*BROWN, 0.14), mec=BROWN)


def _plot_scans(canvas: Canvas, scans: Sequence[ScanView]) -> None:
    for laser, points in scans:
        canvas.dots(points, TEAL, size=2.2, zorder=6.5)
        canvas.dots(np.array([laser[:2]]), TEAL, size=6, zorder=7.5, marker="D")
    canvas.key("scan", marker=".", color=TEAL, markersize=6)
    canvas.key("laser", marker="D", color=TEAL, markersize=6)


def _plot_detections(canvas: Canvas, detections: People) -> None:
    """A ring for each, which is stronger for a higher confidence, and the confidence above it."""
    detections, _ = detections.usable()
    stated = detections.confidence > 0
    alpha = np.interp(np.where(stated, detections.confidence, 1), (0, 1), (_STYLE.min_alpha, 1))
    colors = [(*RED, value) for value in alpha.tolist()]
    rings = [Circle(tuple(xy), _STYLE.detection_radius) for xy in detections.xy]
    collection = PatchCollection(rings, facecolors="none", edgecolors=colors, zorder=1.8)
    canvas.axes.add_collection(collection, autolim=False)
    strongest = np.argsort(-detections.confidence)[: _STYLE.max_labelled_detections]
    for row in strongest[stated[strongest]]:
        top = detections.xy[row] + (0, _STYLE.detection_radius)
        canvas.label(top, f"{detections.confidence[row]:.2f}", RED, size=7, va="bottom")
    canvas.key("detection", marker="o", mfc="none", mec=RED)
