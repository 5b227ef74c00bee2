"""A hall with chairs, and a slow laser that turns. Neither is from the training simulator."""

from dataclasses import replace

import numpy as np

from socialscene_core.common.geometry import Pose, length, rotate
from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.io.sources.laser import LaserSource
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import OccupancyGrid, People, Scan
from socialscene_core.simulation.room import Room, reception_hall
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser

CHAIRS = 6
CHAIR_LEG_RADII = (0.012, 0.03)  # m. Bounds, for a hall.
CHAIR_SIDES = (0.38, 0.48)  # m
TURN_RATE = 1.0  # rad/s
TURN_START = 2.0  # s
TURN_SECONDS = 13.0  # Two full turns.


class Pipeline:
    """The detector and the tracker, on a robot whose TF is exact."""

    def __init__(self, grid: OccupancyGrid | None = None) -> None:
        self.tf = TransformBuffer()
        self.tf.add("map", "odom", None, Transform())
        self._laser = LaserSource(LaserDetector(), self.tf, report=print)
        self._laser.detector.map = grid
        self._tracker = Tracker()

    def move(self, t: float, pose: Pose) -> None:
        self.tf.add("odom", "laser", t, Transform.of_pose(pose))

    def track(self, scan: Scan) -> People:
        odom_from_laser = self.tf.lookup("odom", "laser", scan.t)
        return self._tracker.update(odom_from_laser.people(self._laser.detect(scan), "odom"))


def with_chairs(hall: Room, rng: np.random.Generator) -> Room:
    """Chairs in two loose rings of three, as people leave them."""
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * rng.uniform(*CHAIR_SIDES) / 2
    radius = rng.uniform(*CHAIR_LEG_RADII)
    legs = []
    for number in range(CHAIRS):
        ring_center = np.array([4.5 + 3.5 * (number % 2), 4.5])
        angle = 2 * np.pi * number / CHAIRS + rng.normal(0, 0.2)
        center = ring_center + rotate(np.array([rng.uniform(0.6, 0.9), 0.0]), angle)
        legs += [(*xy, radius) for xy in center + rotate(corners, angle + rng.normal(0, 0.3))]
    return replace(hall, tables=np.vstack([hall.tables, legs]))


def turning_laser(seed: int, spins_clockwise: bool) -> np.ndarray:
    """The position's error and the speed of someone who stands, in each scan of the turn.

    The laser is a 5 Hz one with 1° between beams. Both are inf where nobody is reported.
    """
    scanner = Scanner(beams=360, sweep_time=0.2, spins_clockwise=spins_clockwise)
    laser = SimulatedLaser(reception_hall(), scanner, seed)
    person = np.array([6.0, 4.0]) + rotate(np.array([2.5, 0.0]), seed)
    pipeline = Pipeline()
    results = []

    def pose_at(t: float) -> Pose:
        return Pose(6.0, 4.0, TURN_RATE * max(t - TURN_START, 0.0))

    pipeline.move(0.2, pose_at(0.2))
    for step in range(1, round((TURN_START + TURN_SECONDS) / scanner.sweep_time)):
        t = step * scanner.sweep_time
        pipeline.move(t + scanner.sweep_time, pose_at(t + scanner.sweep_time))
        is_turning = t >= TURN_START
        scan = laser.scan(
            People.of(t, ["a"], person, seed + np.pi), pose_at(t), TURN_RATE * is_turning
        )
        people = pipeline.track(scan)
        if is_turning:
            errors = np.column_stack([length(people.xy - person), length(people.velocity)])
            results.append(errors[errors[:, 0].argmin()] if len(people) else (np.inf, np.inf))
    return np.array(results)
