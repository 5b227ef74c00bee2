"""A camera's yaw is added to a laser's tracks."""

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from support.simulated_camera import SimulatedCamera

ROBOT = Pose(3.0, 5.0, 0.0)
TURNED_AWAY = ROBOT._replace(yaw=np.pi)


def track(yaw_at, camera_pose_at, seconds, seed=0, latency=0.0):
    """The tracker's people, ten times a second, of one person who stands 2 m from the robot."""
    laser = SimulatedLaser(Room(10, 10), seed=seed)
    camera = SimulatedCamera(seed=seed)
    detector = LaserDetector()
    tracker = Tracker()
    tracked = []
    for t in np.arange(1, 1 + seconds, 0.1):
        now, then = (
            People.of(s, ["a"], [(5.0, 5.2)], yaw_at(s), frame_id="odom") for s in (t, t - latency)
        )
        found = detector.update(laser.scan(now, ROBOT))
        tracker.update(Transform.of_pose(ROBOT).people(found, "odom"), "laser")
        tracked.append(tracker.update(camera.detections(then, camera_pose_at(t)), "camera"))
    return tracked


@pytest.mark.parametrize("latency", [0.0, 0.3])
@pytest.mark.parametrize(("seed", "yaw"), enumerate([0.0, 0.7, 2.5, -2.8]))
def test_facing_attaches_to_the_laser_track_and_outlasts_the_view(seed, yaw, latency):
    tracked = track(lambda t: yaw, lambda t: ROBOT if 3 < t < 5 else TURNED_AWAY, 24, seed, latency)
    before = tracked[15]
    during = tracked[35]
    after = tracked[-1]
    assert len(before) == 1
    assert before.ids == during.ids == after.ids
    assert abs(wrap(during.yaw[0] - yaw)) < 0.3
    assert during.yaw_stddev[0] < 0.3
    assert abs(wrap(after.yaw[0] - yaw)) < 0.7
    assert during.yaw_stddev[0] < after.yaw_stddev[0] < np.inf


def test_the_camera_corrects_someone_who_turned_round_unseen():
    tracked = track(lambda t: np.pi * (t > 5), lambda t: TURNED_AWAY if 4 < t < 7 else ROBOT, 6.6)
    assert abs(wrap(tracked[-1].yaw[0] - np.pi)) < 0.3
