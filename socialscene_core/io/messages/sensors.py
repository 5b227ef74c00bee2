"""Conversions of `sensor_msgs/LaserScan` and `nav_msgs/OccupancyGrid`, in both directions."""

from array import array
from typing import Any

import numpy as np

from socialscene_core.common.geometry import Floats, unit
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import MessageFactory, read_pose, seconds, set_pose
from socialscene_core.scene import OccupancyGrid, Scan


def read_scan(message: Any) -> Scan:
    return Scan(
        t=seconds(message.header.stamp),
        frame_id=message.header.frame_id.lstrip("/"),
        angle_min=float(message.angle_min),
        angle_increment=float(message.angle_increment),
        range_min=float(message.range_min),
        range_max=float(message.range_max),
        ranges=message.ranges,
    )


def scan_message(make_message: MessageFactory, header: Any, scan: Scan) -> Any:
    return make_message(
        "sensor_msgs/msg/LaserScan",
        header=header,
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)),
        angle_increment=float(scan.angle_increment),
        range_min=float(scan.range_min),
        range_max=float(scan.range_max),
        ranges=array("f", scan.ranges.astype(np.float32).tobytes()),
    )


def scan_points(scan: Scan) -> Floats:
    """The (n, 2) positions of the returns, in the laser's frame."""
    points = scan.ranges[scan.hits, None] * unit(scan.angles[scan.hits])
    return points[np.isfinite(points).all(axis=1)]


def read_map(message: Any) -> OccupancyGrid:
    info = message.info
    cells = np.asarray(message.data, dtype=np.int8)
    if cells.size != info.width * info.height or not cells.size:
        raise InputError(f"a map of {info.width} by {info.height} has {cells.size} cells")
    return OccupancyGrid(
        frame_id=message.header.frame_id.lstrip("/"),
        resolution=float(info.resolution),
        origin=read_pose(info.origin),
        cells=cells.reshape(info.height, info.width),
    )


def map_message(make_message: MessageFactory, header: Any, grid: OccupancyGrid) -> Any:
    cells = array("b", grid.cells.astype(np.int8).tobytes())
    message = make_message("nav_msgs/msg/OccupancyGrid", header=header, data=cells)
    message.info.resolution = float(grid.resolution)
    message.info.height, message.info.width = grid.cells.shape
    set_pose(message.info.origin, grid.origin)
    return message
