"""Small textbook scenes."""

import numpy as np

from socialscene_core.common.geometry import unit
from socialscene_core.scene import People


def ring(ids, center=(0.0, 0.0), radius=0.65):
    """Rows of (id, x, y, yaw): people evenly round a circle, facing in. The first is on +x."""
    angles = np.linspace(0, 2 * np.pi, len(ids), endpoint=False)
    xy = center + radius * unit(angles)
    return [(i, *map(float, (*p, a - np.pi))) for i, p, a in zip(ids, xy, angles, strict=True)]


def people_of(rows, t=0.0, frame_id="odom"):
    ids, xy, yaw = [r[0] for r in rows], [r[1:3] for r in rows], [r[3] for r in rows]
    return People.of(t, ids, xy, yaw, frame_id=frame_id)


PARTY = [*ring("abc", (2.0, 2.0)), *ring("de", (6.0, 2.0), 0.5), ("f", 4.0, 7.0, 1.0)]
PARTY_GROUPS = {frozenset("abc"), frozenset("de")}


def visitor(t):
    """A row for v, who walks up to the origin, stands 1 m from it from 4 s to 15 s, and leaves."""
    return ("v", max(5 - t, 1.0, t - 14), 0.0, np.pi if t < 15 else 0.0)
