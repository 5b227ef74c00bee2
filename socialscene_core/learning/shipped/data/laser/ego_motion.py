"""A random drive of a robot, and the errors with which its poses are known."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.learning.shipped.data.laser.buildings import Building
from socialscene_core.learning.shipped.data.laser.scanners import draw
from socialscene_core.perception.laser.history import Rigid
from socialscene_core.simulation.crowd.style import log_uniform


@dataclass(frozen=True)
class _Parameters:
    """A drive draws one of each tuple's values, or a value between two "bounds"."""

    beside_furniture_probability: float = 0.6  # That the robot is a metre from a piece.
    driving_probability: float = 0.62
    max_speeds: tuple[float, ...] = (0.0, 0.4, 0.8, 1.2, 1.7)  # m/s
    course_stddevs: tuple[float, ...] = (0.05, 0.3, 2.0)  # rad, from the building's long axis.
    turn_rate_stddevs: tuple[float, ...] = (0.03, 0.15, 0.4, 0.8)  # rad/s
    mount_yaws: tuple[float, ...] = (0, 0, 0, 0.8, np.pi)  # rad
    stopped_probability: float = 0.25  # That a robot which stands has driven there.
    odometry_probability: float = 0.6
    # The errors of a pose. All are multiplied by one factor, which is log-uniform.
    error_factor: tuple[float, float] = (0.15, 5.0)  # Bounds.
    position_jitter: float = 0.006  # m
    yaw_jitter: float = 0.003  # rad
    position_drift: float = 0.02  # m for each metre driven.
    yaw_drift: float = 0.004  # rad for each metre driven.
    turn_error: float = 0.02  # rad for each radian turned, up to one.
    # With no odometry, scan matching may fail: altogether, or only along the course.
    lost_probability: float = 0.12
    sliding_probability: float = 0.15


_PARAMS = _Parameters()


class Drive:
    """The laser's true `poses` at `ages` seconds before time 0, and its `believed_poses`."""

    def __init__(self, building: Building, ages: Floats, rng: np.random.Generator) -> None:
        driving = rng.random() < _PARAMS.driving_probability
        self.course = rng.choice([0, np.pi]) + rng.normal(0, draw(rng, _PARAMS.course_stddevs))
        self.turn_rate = rng.normal(0, draw(rng, _PARAMS.turn_rate_stddevs))
        speed = rng.uniform(0.3, 1) * draw(rng, _PARAMS.max_speeds)
        self.is_moving = driving
        self.speed = speed * driving
        driven = ages * driving
        if not driving and rng.random() < _PARAMS.stopped_probability:
            driven = np.maximum(ages - log_uniform(rng, 0.3, 20.0), 0.0)

        turned = -self.turn_rate * driven
        chords = speed * driven * np.sinc(turned / (2 * np.pi))
        paths = -chords * np.exp(1j * (self.course + turned / 2))
        start = building.random_position(rng)
        if len(building.furniture) and rng.random() < _PARAMS.beside_furniture_probability:
            start = rng.choice(building.furniture) + 1.0 * np.exp(2j * np.pi * rng.random())
        # The robot stays in the building, which shortens the older part of its path.
        x = (start + paths).real.clip(-0.45 * building.length, 0.45 * building.length)
        y = (start + paths).imag.clip(-0.45 * building.width, 0.45 * building.width)
        self.positions = x + 1j * y
        yaws = self.course + turned + draw(rng, _PARAMS.mount_yaws)
        self.poses = list(map(Rigid, self.positions.tolist(), np.exp(1j * yaws).tolist()))

        self.has_odometry = rng.random() < _PARAMS.odometry_probability
        start = self.positions[0]
        paths = self.positions - start
        distance = np.abs(paths)
        factor = log_uniform(rng, *_PARAMS.error_factor)
        jitter = factor * np.where(driven > 0, 1.0, 0.1 * (rng.random() < 0.5)) * (ages > 0)
        noise = rng.normal(size=(3, len(ages))) * jitter
        drift = rng.normal(size=4) * factor
        if not self.has_odometry and rng.random() < _PARAMS.sliding_probability:
            paths *= rng.random()
        paths += _PARAMS.position_jitter * (noise[0] + 1j * noise[1])
        paths += _PARAMS.position_drift * distance * complex(*drift[:2])
        yaws += _PARAMS.yaw_jitter * noise[2] + _PARAMS.yaw_drift * distance * drift[2]
        yaws += _PARAMS.turn_error * turned.clip(-1, 1) * drift[3]
        self.believed_poses = list(map(Rigid, (start + paths).tolist(), np.exp(1j * yaws).tolist()))
        if not self.has_odometry and rng.random() < _PARAMS.lost_probability:
            self.believed_poses = [self.poses[0]] * len(ages)
