"""False people in a hall whose chairs were put out after it was mapped."""

import numpy as np

from socialscene_core.common.geometry import Pose
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.scene import People
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from support.lasers import Pipeline, with_chairs

HALL_SECONDS = 20.0


def hall_of_chairs(seed: int, mapped: bool) -> tuple[float, float]:
    """False people a scan, and the fraction of scans with a group. Odd seeds drive past."""
    hall = reception_hall()
    laser = SimulatedLaser(with_chairs(hall, np.random.default_rng(seed)), seed=seed)
    pipeline = Pipeline(hall.grid() if mapped else None)
    finder = GroupFinder()
    counts = []
    for t in np.arange(0, HALL_SECONDS, 0.1) + 1:
        pose = Pose(2.0 + 0.4 * t, 2.2, 0.0) if seed % 2 else Pose(6.0, 2.2, 1.0)
        pipeline.move(t, pose)
        people = pipeline.track(laser.scan(People.of(t, [], []), pose))
        counts.append((len(people), len(finder.update(people)) > 0))
    return tuple(np.mean(counts, axis=0))
