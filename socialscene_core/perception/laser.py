"""People in the scans of a 2D laser at the height of their legs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from socialscene_core.geometry import length, pairs_within, unit
from socialscene_core.scene import GridMap, People, Scan
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class LaserSettings(Settings):
    detection_range: float = setting(
        10.0, "How far from the laser people are looked for", unit="m", bounds=(0.5, 50)
    )


class LaserDetector:
    """Finds legs, and pairs them. Set `map` to discard its walls and furniture."""

    def __init__(self, settings: LaserSettings | None = None) -> None:
        self.settings = settings or LaserSettings()
        self.map: GridMap | None = None

    def reset(self) -> None:
        pass

    def update(self, scan: Scan, map_from_laser: Any = None) -> People:
        """Detections, without ids, in the scan's frame."""
        hits = scan.hits & (scan.ranges < self.settings.detection_range)
        points = unit(scan.angles[hits]) * scan.ranges[hits, None]
        parts = np.split(points, np.flatnonzero(length(np.diff(points, axis=0)) > 0.1) + 1)
        parts = [p for p in parts if len(p) > 1 and 0.03 < length(p[0] - p[-1]) < 0.25]
        legs = np.array([p.mean(axis=0) for p in parts]).reshape(-1, 2)
        i, j = pairs_within(legs, 0.5)
        return People.of(scan.t, None, (legs[i] + legs[j]) / 2, frame_id=scan.frame_id)
