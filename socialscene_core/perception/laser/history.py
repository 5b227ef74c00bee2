"""The earlier scans of one laser, which show what has moved and what has always been there."""

import cmath
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from socialscene_core.common.geometry import Points
from socialscene_core.perception.laser.segmentation import SegmentedScan

# s. A scan is compared with those of about these ages. The network was trained with them.
AGES = (0.125, 0.25, 0.5, 1.0, 2.0, 6.0, 20.0)

_MAX_SPACING = 0.3  # Of the scans that are kept, as a fraction of their age.


class Rigid(NamedTuple):
    """A rigid motion of the plane, which takes a complex point p to `rotation` p + `position`."""

    position: complex = 0j
    rotation: complex = 1 + 0j

    @classmethod
    def of(cls, x: float, y: float, yaw: float) -> "Rigid":
        return cls(complex(x, y), cmath.rect(1, yaw))

    @property
    def yaw(self) -> float:
        return cmath.phase(self.rotation)

    def __matmul__(self, inner: "Rigid") -> "Rigid":
        """`a_from_b @ b_from_c` is `a_from_c`."""
        rotation = self.rotation * inner.rotation
        return Rigid(self.rotation * inner.position + self.position, rotation / abs(rotation))

    def inverse(self) -> "Rigid":
        rotation = self.rotation.conjugate()
        return Rigid(-rotation * self.position, rotation)

    def points(self, points: Points) -> Points:
        return points * self.rotation + self.position


class PosedScan(NamedTuple):
    t: float  # s
    scan: SegmentedScan
    pose: Rigid  # Of the laser, in a frame that is fixed to the floor.


class ScanWindow(NamedTuple):
    """A scan, and what is known of the time before it."""

    now: PosedScan
    earlier: Sequence[PosedScan]  # One for each of `AGES`.
    has_odometry: bool  # Without it, the poses may be far off.

    @property
    def is_first(self) -> bool:
        """Whether the scan starts a stream. It is then its own earlier scan."""
        return self.earlier[0] is self.now


class ScanHistory:
    """Keeps all recent scans and ever fewer of the older ones: about 35 at any rate of scans."""

    def __init__(self) -> None:
        self._scans: list[PosedScan] = []  # The oldest first.

    def add(self, scan: PosedScan) -> None:
        """Add the newest scan, and drop those whose neighbors are close enough to each other."""
        scans = self._scans
        scans.append(scan)
        for row in range(len(scans) - 2, 0, -1):
            age = max(scan.t - scans[row].t, AGES[0])
            if scans[row + 1].t - scans[row - 1].t < _MAX_SPACING * age:
                del scans[row]
        while len(scans) > 1 and scan.t - scans[1].t > AGES[-1]:
            del scans[0]

    def at_ages(self, now: float) -> list[PosedScan]:
        """The scan nearest to each of `AGES`."""
        times = [scan.t for scan in self._scans]
        midpoints = [(before + after) / 2 for before, after in pairwise(times)]
        return [self._scans[bisect(midpoints, now - age)] for age in AGES]
