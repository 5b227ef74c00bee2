"""Markers that show why someone is found or not: a scan with its detections, and the zones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.sensors import scan_points
from socialscene_core.io.sources.zones import Zone
from socialscene_core.scene import People, Scan
from socialscene_core.visualization.colors import BROWN, RED, TEAL


@dataclass(frozen=True)
class _Style:
    point_size: float = 0.03  # m
    detection_radius: float = 0.2  # m
    min_alpha: float = 0.15  # Of the disc of a detection whose confidence is near 0.
    text_z: float = 0.4  # m above the floor, or above the laser.


_STYLE = _Style()


def draw_scan(markers: Markers, scan: Scan, detections: People) -> None:
    """The returns, and for each detection its confidence, as a number and as a disc's opacity."""
    points = scan_points(scan)
    # A Point message is slow to build, so of the returns that overlap only one is drawn.
    _, distinct = np.unique(np.round(points / _STYLE.point_size), axis=0, return_index=True)
    markers.points(points[distinct], TEAL, _STYLE.point_size)
    for xy, confidence in zip(detections.xy, detections.confidence.tolist(), strict=True):
        markers.disc(xy, _STYLE.detection_radius, RED, alpha=max(confidence, _STYLE.min_alpha))
        markers.text(xy, f"{confidence:.2f}", RED, _STYLE.text_z)


def draw_zones(markers: Markers, zones: Iterable[Zone]) -> None:
    for name, corners in zones:
        markers.line(np.vstack([corners, corners[:1]]), BROWN)
        markers.text(corners.mean(axis=0), name, BROWN, _STYLE.text_z)
