"""Turns the robot in place to test silent beams ahead, which may be open or masked."""

import math
from dataclasses import dataclass

import numpy as np

from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Bools, Floats, heading, unit, wrap


@dataclass(frozen=True)
class _Parameters:
    doubtful_angle: float = math.pi  # rad. The most that the robot turns to test doubtful beams.
    doubtful_sector: float = 0.8  # rad, on each side of its heading. It tests the beams in there.
    doubtful_spacing: float = 0.5  # m. It tests them only once within this distance.

    untested_angle: float = 1.3  # rad. With no hit to turn to, it turns by this and the overshoot.
    overshoot: float = 0.6  # rad, past the hit that it turns to.
    untested_sector: float = 0.35  # rad, on each side. One return in there ends the test.
    untested_spacing: float = 2.0  # m, between two tests.


_PARAMS = _Parameters()


class BeamTester:
    """Beams that work return when they are turned to a surface, and masked ones do not.

    Meanwhile, other beams show what stands ahead.
    """

    def __init__(self, turn_rate: float) -> None:
        self._turn_rate = turn_rate
        self._doubtful_xy = np.full(2, np.inf)  # Where doubtful beams were last tested.
        self._doubtful_remaining = 0.0  # rad
        self._untested_xy: Floats | None = None
        self._untested_remaining = 0.0  # rad
        self._untested_side = 1.0  # 1 is to the left.

    def for_doubtful(self, world: WorldState, held: bool, is_blind: bool, dt: float) -> float:
        """The turn rate, or 0, for a robot that may be `held` because it `is_blind` ahead.

        Beams are also doubtful if they point through a doorway.
        """
        laser = world.laser
        if laser is None or not _is_doubtful_ahead(world, laser):
            self._doubtful_remaining = 0.0
        elif held and math.dist(world.robot_xy, self._doubtful_xy) > _PARAMS.doubtful_spacing:
            if is_blind:
                self._doubtful_xy = world.robot_xy
                self._doubtful_remaining = _PARAMS.doubtful_angle
        else:
            self._doubtful_remaining -= self._turn_rate * dt
        return self._turn_rate if self._doubtful_remaining > 0 else 0.0

    def for_untested(self, world: WorldState, dt: float) -> float:
        """The turn rate, or 0, for a robot whose beams straight ahead may never have returned.

        It turns before it first drives, and later only where there is a hit to turn to.
        """
        laser = world.laser
        if laser is None or not _is_untested_ahead(world, laser):
            self._untested_remaining = 0.0
        elif self._untested_remaining > 0:
            self._untested_remaining -= self._turn_rate * dt
        elif self._is_test_due(world, laser):
            bearings = wrap(heading(laser.hit_xy - world.robot_xy) - world.robot.yaw)
            angle = min(bearings, key=abs, default=_PARAMS.untested_angle)
            self._untested_xy = world.robot_xy
            self._untested_remaining = abs(angle) + _PARAMS.overshoot
            self._untested_side = math.copysign(1.0, angle)
        return self._untested_side * self._turn_rate if self._untested_remaining > 0 else 0.0

    def _is_test_due(self, world: WorldState, laser: PosedScan) -> bool:
        if self._untested_xy is None:
            return True
        has_moved = math.dist(world.robot_xy, self._untested_xy) > _PARAMS.untested_spacing
        return has_moved and bool(laser.hits.any())


def _is_doubtful_ahead(world: WorldState, laser: PosedScan) -> bool:
    doubtful = laser.beams.doubtful
    return bool(doubtful.any() and doubtful[_ahead(world, laser, _PARAMS.doubtful_sector)].any())


def _is_untested_ahead(world: WorldState, laser: PosedScan) -> bool:
    untested = laser.beams.untested
    return bool(untested.any() and untested[_ahead(world, laser, _PARAMS.untested_sector)].all())


def _ahead(world: WorldState, laser: PosedScan, half_angle: float) -> Bools:
    """The beams within an angle of the robot's heading."""
    forward = laser.bearings(laser.origin + unit([world.robot.yaw]))
    return np.abs(wrap(laser.scan.angles - forward)) < half_angle
