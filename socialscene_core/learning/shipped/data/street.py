"""Simulates pedestrians who cross a sensor's view, alone or in groups, and play no game."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Ints, as_points, as_xy
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import log_uniform


@dataclass(frozen=True)
class _Parameters:
    """A pair of numbers is the range of a random value."""

    # For the street.
    group_count: int = 60
    view_radius: tuple[float, float] = (5, 12)  # m
    mean_interval: tuple[float, float] = (1, 8)  # s between two groups.
    median_speed: tuple[float, float] = (1, 1.7)  # m/s
    lane_stddev: tuple[float, float] = (0.7, 3)  # m from the center line of the street.
    bend_stddev: tuple[float, float] = (0.005, 0.06)  # 1/m. A path is y = bend * x².
    nominal_speed: float = 1.0  # m/s. Converts the view's radius to a time to cross it.

    # For each group.
    group_sizes: tuple[int, ...] = (1, 1, 1, 2, 2, 3)  # Each entry is equally likely.
    log_speed_stddev: float = 0.2
    hurrying_fraction: float = 0.05
    hurrying_speed_factor: float = 2.2
    standing_fraction: float = 0.06
    crossing_fraction: float = 0.15  # These walk in any direction, and not along the street.
    course_stddev: float = 0.2  # rad

    # For each person.
    member_log_speed_stddev: float = 0.02
    member_spacing: float = 0.7  # m between members, who walk side by side.
    member_lead_stddev: float = 0.4  # m by which a member is ahead of the group.
    sway_stddev: float = 0.2  # m. The amplitude of a slow oscillation around the path.
    sway_frequency: tuple[float, float] = (0.3, 1.2)  # rad/s


_PARAMS = _Parameters()


class Street:
    """People who walk along x in both directions, seen within a circle around the origin."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.t = 0.0
        self.role: Ints = np.zeros(0, np.intp)
        self._view_radius = log_uniform(rng, *_PARAMS.view_radius)
        self._time_to_center = self._view_radius / _PARAMS.nominal_speed

        # A row for each group. Some pass the center before t = 0, so the view starts with people.
        groups = _PARAMS.group_count
        intervals = rng.exponential(log_uniform(rng, *_PARAMS.mean_interval), groups)
        passing_time = np.cumsum(intervals) - self._time_to_center
        speed_draw = rng.random(groups)
        is_crossing = rng.random(groups) < _PARAMS.crossing_fraction
        median_speed = rng.uniform(*_PARAMS.median_speed)
        speed = median_speed * rng.lognormal(0, _PARAMS.log_speed_stddev, groups)
        speed[speed_draw < _PARAMS.hurrying_fraction] *= _PARAMS.hurrying_speed_factor
        speed[speed_draw > 1 - _PARAMS.standing_fraction] = 0.0
        course = np.pi * rng.integers(2, size=groups) + rng.normal(0, _PARAMS.course_stddev, groups)
        course += is_crossing * rng.uniform(-np.pi, np.pi, groups)
        lane = rng.normal(0, rng.uniform(*_PARAMS.lane_stddev), groups)
        bend = rng.normal(0, log_uniform(rng, *_PARAMS.bend_stddev), groups)

        # A row for each person. Offsets are complex: real is ahead, and imaginary is to the left.
        group_of = np.repeat(np.arange(groups), rng.choice(_PARAMS.group_sizes, groups))
        count = len(group_of)
        index_in_group = np.arange(count) - np.searchsorted(group_of, group_of)
        self._passing_time = passing_time[group_of]
        self._bend = bend[group_of]
        self._speed = speed[group_of] * rng.lognormal(0, _PARAMS.member_log_speed_stddev, count)
        self._direction = np.exp(1j * course[group_of])
        ahead = rng.normal(0, _PARAMS.member_lead_stddev, count)
        left = lane[group_of] + _PARAMS.member_spacing * index_in_group
        self._offset = ahead + 1j * left
        self._sway = as_points(rng.normal(0, _PARAMS.sway_stddev, (count, 2)))
        self._sway_frequency = rng.uniform(*_PARAMS.sway_frequency, count)

    def step(self, dt: float) -> People:
        self.t += dt
        since_passing = self.t - self._passing_time
        along = self._speed * since_passing
        sway = self._sway * np.sin(self._sway_frequency * since_passing) * (self._speed > 0)
        position = self._direction * (self._offset + along + 1j * self._bend * along**2 + sway)
        # The limit in time makes people who stand appear and disappear too.
        is_present = np.abs(since_passing) < 2 * self._time_to_center
        rows = np.flatnonzero(is_present & (np.abs(position) < self._view_radius))
        self.role = np.full(len(rows), Role.NONE, np.intp)
        return People.of(self.t, map(str, rows), as_xy(position[rows]))
