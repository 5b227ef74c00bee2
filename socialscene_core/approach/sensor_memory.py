"""What the robot knows from all its scans and poses so far, with or without a goal."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.approach.beam_classifier import BeamClassifier, Expectation, distances_to_edge
from socialscene_core.approach.jump_detector import JumpDetector, was_movement
from socialscene_core.approach.obstacle_layer import ObstacleLayer
from socialscene_core.approach.people_predictor import Prediction
from socialscene_core.approach.posed_scan import Beams, PosedScan
from socialscene_core.approach.world_state import MapLayer
from socialscene_core.common.geometry import Floats, Pose
from socialscene_core.common.timeline import MAX_LATENESS
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import People


@dataclass(frozen=True)
class _Parameters:
    max_unseen_for: float = 0.3  # s. The position of someone who is unseen for longer is predicted.
    max_scan_wait: float = 0.3  # s. An abrupt change that no scan explains by then is a jump.


_PARAMS = _Parameters()


class Reading(NamedTuple):
    """The newest inputs, in the people's frame."""

    t: float  # The stamp of `robot`.
    robot: Pose
    prediction: Prediction
    laser: PosedScan | None
    base_from_laser: Transform
    maps: tuple[MapLayer, ...]


class Surroundings(NamedTuple):
    """The fields of a `WorldState` that need memory."""

    laser: PosedScan | None
    remembered: Floats
    jump_time: float


class SensorMemory:
    """Classifies each scan's beams, remembers its hits, and detects jumps of odometry."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._previous: Reading | None = None
        self._laser: PosedScan | None = None  # The newest scan, whose hits are not marked yet.
        self._settled_laser: PosedScan | None = None  # The newest that is no newer than its pose.
        self._cautious_beams: Beams | None = None  # They stand in for those of `_laser`.
        self._classifier = BeamClassifier(0)
        self._obstacles = ObstacleLayer()
        self._abrupt_change: Transform | None = None  # Until a scan explains it.
        self._abrupt_time = -math.inf
        self._jump_time = -math.inf

    def update(self, reading: Reading, robot_radius: float) -> Surroundings | None:
        """Call it for every scan. It may be called again with the same scan and a newer pose.

        Returns None while it waits for the scan that follows an abrupt change of pose.
        """
        if self._previous is None or _has_restarted(self._previous, reading):
            self.reset()
            self._jump_detector = JumpDetector(reading.t, reading.robot)
        self._previous = reading
        if not self._follow_pose(reading):
            return None
        laser = reading.laser
        if laser is None or laser.scan.t < self._abrupt_time:
            laser = self._laser if laser else None
        elif self._laser is not None and laser.scan is self._laser.scan:
            # TF may have come after the scan, so a hit is marked only when the next scan is here.
            laser = self._laser = replace(self._laser, world_from_laser=laser.world_from_laser)
        else:
            laser = self._laser = self._add_scan(laser, reading, robot_radius)
        if laser is not None and laser.scan.t <= reading.t:
            self._settled_laser = laser
        if laser is not None and self._cautious_beams is not None:
            laser = replace(laser, classified=self._cautious_beams)
        return Surroundings(laser, self._obstacles.xy, self._jump_time)

    def _follow_pose(self, reading: Reading) -> bool:
        """Moves the memory with the world frame if that has jumped. False if it cannot tell yet."""
        if change := self._jump_detector.update(reading.t, reading.robot):
            if self._abrupt_change is None:
                self._abrupt_time = reading.t
            self._abrupt_change = change @ (self._abrupt_change or Transform())
        change = self._abrupt_change
        if change is None:
            return True
        before = self._settled_laser or self._laser
        after = reading.laser
        if before is not None and after is not None:
            if after.scan.t >= self._abrupt_time:
                if was_movement(before, after, change):
                    self._abrupt_change = None
                    return True
            elif reading.t - self._abrupt_time < _PARAMS.max_scan_wait:
                return False
        self._abrupt_change = None
        self._jump_time = reading.t
        self._obstacles.move(change)
        self._laser = self._laser and self._laser.moved(change)
        self._settled_laser = None
        return True

    def _add_scan(self, laser: PosedScan, reading: Reading, robot_radius: float) -> PosedScan:
        """The scan with its beams classified."""
        scan = laser.scan
        people = _seen_people(reading.prediction)
        if self._laser is not None:
            self._obstacles.mark(self._laser, people)
        if len(scan.ranges) != len(self._classifier.last_return):
            self._classifier = self._classifier.resampled(len(scan.ranges))
        to_edge = distances_to_edge(scan, reading.base_from_laser, robot_radius)
        laser = replace(laser, classified=self._classifier.without_body(scan, to_edge))
        expected = Expectation(*self._obstacles.surfaces(laser), people.xy, reading.maps)
        laser = replace(laser, classified=self._classifier.with_open_space(laser, expected))
        last_return = self._classifier.last_return
        self._obstacles.clear(laser, people, last_return, to_edge)
        self._cautious_beams = self._obstacles.cautious_beams(laser, last_return, to_edge)
        return laser


def _has_restarted(previous: Reading, reading: Reading) -> bool:
    """Whether the frame has changed or time has gone back. A gap in time forgets nothing."""
    frame_changed = reading.prediction.people.frame_id != previous.prediction.people.frame_id
    return frame_changed or reading.t < previous.t - MAX_LATENESS


def _seen_people(prediction: Prediction) -> People:
    people = prediction.people
    tracked = np.array([name not in prediction.lost_ids for name in people.ids], bool)
    return people.take(tracked & (people.unseen_for <= _PARAMS.max_unseen_for))
