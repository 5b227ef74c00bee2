"""A laser that moves: its pose, its sweep and its earlier scans."""

from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.io.sources.laser import LaserSource
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.laser.history import AGES, PosedScan, Rigid, ScanHistory
from socialscene_core.perception.laser.preprocessing import Odometry, ScanPreprocessor
from socialscene_core.perception.laser.scan_matching import Twist
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room, reception_hall
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from support.lasers import turning_laser, with_chairs

HALL = reception_hall()


def nobody(t):
    return People.of(t, [], [])


def pose_errors(room, scanner, pose_at, odometry_at=lambda t: None):
    """The position's and the yaw's error after two seconds."""
    laser = SimulatedLaser(room, scanner)
    preprocessor = ScanPreprocessor()
    for t in np.arange(0, 2.05, 0.1):
        odom = odometry_at(t)
        scan = laser.scan(People.of(t, ["a"], [7.0, 2.0 + t]), pose_at(t))
        window, _ = preprocessor.update(scan, 15, None, odom and Odometry(Transform.of_pose(odom)))
    error = (Rigid.of(*pose_at(0)) @ window.now.pose).inverse() @ Rigid.of(*pose_at(t))
    return abs(error.position), abs(error.yaw)


@pytest.mark.parametrize("turn_rate", [0.0, 0.8, 1.5])
def test_the_lasers_own_motion_is_recovered_from_the_walls(turn_rate):
    position, yaw = pose_errors(HALL, Scanner(), lambda t: Pose(3.0 + t, 4.0, turn_rate * t))
    assert position < 0.03
    assert yaw < 0.005


def test_chair_legs_correct_poor_odometry_where_no_wall_is_in_range():
    room = with_chairs(Room(40.0, 40.0), np.random.default_rng(0))
    room = replace(room, tables=np.add(room.tables, (10, 10, 0)))
    position, yaw = pose_errors(
        room,
        Scanner(range_max=5.6),
        lambda t: Pose(15.0 + t / 2, 12.5, 0.5 * t),
        lambda t: Pose(15.0 + 0.6 * t, 12.5, 0.7 * t),
    )
    assert position < 0.08
    assert yaw < 0.03


def test_odometry_gives_the_motion_along_a_corridor():
    def along(t):
        return Pose(30.0 + t, 1.0, 0.0)

    position, _ = pose_errors(Room(60.0, 2.0), Scanner(), along, along)
    assert position < 0.1


def test_a_fixed_laser_does_not_follow_people_who_walk_along_its_only_wall():
    laser = SimulatedLaser(Room(60.0, 30.0), Scanner(range_max=5.6))
    detector = LaserDetector()
    for t in np.arange(0, 5, 0.1):
        walkers = People.of(t, "ab", [[28.0 + 0.6 * t, 3.0], [28.0 + 0.6 * t, 3.8]], 0.0)
        detector.update(laser.scan(walkers, Pose(30.0, 2.0, 0.0)))
    window, _ = detector._preprocessor.update(laser.scan(nobody(5.0), Pose(30.0, 2.0, 0.0)), 15)
    assert abs(window.now.pose.position) < 0.5


@pytest.mark.parametrize("spins_clockwise", [False, True])
def test_a_slow_laser_that_turns_sees_someone_stand_still_in_either_order_of_beams(spins_clockwise):
    after_two_seconds = turning_laser(0, spins_clockwise)[10:]
    error, speed = after_two_seconds.max(axis=0)
    assert error < 0.1
    assert speed < 0.3


@pytest.mark.parametrize("time_increment", [0.125, -3.0, np.nan, np.inf])
def test_an_absurd_time_increment_is_ignored(time_increment):
    scan = SimulatedLaser(HALL).scan(People.of(0, ["a"], [6.0, 4.0], 3.0), Pose(4.0, 4.0, 0.0))
    turning = Odometry(Transform(), Twist(1.0, 1.0))
    found = LaserDetector().update(replace(scan, time_increment=time_increment), odometry=turning)
    assert len(found)
    np.testing.assert_array_equal(found.xy, LaserDetector().update(scan, odometry=turning).xy)


def test_driving_during_the_sweep_moves_a_detection_by_the_time_of_its_beams():
    scanner = Scanner(sweep_time=0.2)
    scan = SimulatedLaser(HALL, scanner).scan(People.of(0, ["a"], [6, 4], 3.0), Pose(4, 4, 0))
    still, driving = (
        LaserDetector().update(scan, odometry=Odometry(Transform(), Twist(speed))).xy[0]
        for speed in (0.0, 1.0)
    )
    np.testing.assert_allclose(driving - still, [0.1, 0.0], atol=0.005)


@pytest.mark.parametrize("rate", [5, 10, 40])
def test_the_history_is_small_and_has_a_scan_near_each_age(rate):
    history = ScanHistory()
    for step in range(60 * rate):
        history.add(PosedScan(step / rate, None, Rigid()))
    ages = [60 - scan.t for scan in history.at_ages(60.0)]
    assert (np.abs(np.subtract(ages, AGES)) <= np.maximum(0.2 * np.array(AGES), 0.51 / rate)).all()
    assert len(history._scans) < 50


def test_a_scan_awaits_only_odometry_that_is_a_little_late():
    tf = TransformBuffer()
    source = LaserSource(LaserDetector(), tf, report=pytest.fail)
    scan = SimulatedLaser(HALL).scan(nobody(10.0), Pose(4.0, 4.0, 0.0))
    assert not source.awaits_odometry(scan, scan)
    tf.add("robot1/odom", "laser", 9.9, Transform())
    assert source.awaits_odometry(scan, scan)
    assert not source.awaits_odometry(scan, replace(scan, t=10.6))
    source.detect(scan)
    assert not source.found_odometry
    tf.add("robot1/odom", "laser", 10.1, Transform())
    assert not source.awaits_odometry(scan, scan)
    source.detect(scan)
    assert source.found_odometry
