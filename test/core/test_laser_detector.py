from dataclasses import replace

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose, length, unit, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import InputError
from socialscene_core.perception.laser.detector import LaserDetector, LaserSettings
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import MAX_BEAMS, People, Scan
from socialscene_core.simulation.room import Room, reception_hall
from socialscene_core.simulation.sensors.laser import Legs, Scanner, SimulatedLaser
from support.lasers import with_chairs

ROOM = Room(14.0, 10.0)
LASER_POSE = Pose(4.0, 5.0, 0.0)
SCANNERS = {
    "all round": Scanner(),
    "coarse": Scanner(beams=360, noise=0.015),
    "fine": Scanner(np.radians(270), beams=2160, range_max=30.0),
    "narrow": Scanner(np.radians(70), beams=200, range_max=5.6),
    "noiseless": Scanner(np.radians(180), beams=540, noise=0.0),
}


def standing(xy, yaw=np.pi):
    return lambda t: People.of(t, map(str, range(len(xy))), xy, yaw)


def track_scans(
    people_at, seconds=2.0, room=ROOM, scanner=None, pose_at=lambda t: LASER_POSE, **options
):
    """What is tracked in the room's frame after each scan, at 10 Hz."""
    laser = SimulatedLaser(room, scanner, options.get("seed", 0))
    detector = LaserDetector()
    tracker = Tracker()
    tracked = []
    detector.map = options.get("grid")
    for t in np.arange(0, seconds, 0.1):
        scan = options.get("corrupt", lambda scan: scan)(laser.scan(people_at(t), pose_at(t)))
        room_from_laser = Transform.of_pose(pose_at(t))
        found = detector.update(scan, options.get("map_from_laser", room_from_laser))
        tracked.append(tracker.update(room_from_laser.people(found, "room")))
    return tracked


def assert_at(people, xy, within=0.12):
    assert len(people) == len(xy)
    assert (length(people.xy[:, None] - xy).min(axis=0, initial=np.inf) < within).all()


def random_scenes(count):
    """Half a second each, of a robot that drives among people who stand and walk."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        laser = SimulatedLaser(reception_hall(), Scanner(np.radians(270), beams=600), seed)
        xy = rng.uniform((2, 2), (9, 7), (6, 2))
        velocity = rng.normal(0, 0.7, (6, 2)) * rng.integers(2, size=(6, 1))
        yield [
            laser.scan(People.of(t, "abcdef", xy + t * velocity, 1.0), Pose(1.5 + t / 2, 1.5, t))
            for t in np.arange(0, 0.5, 0.1)
        ]


def detect(scans):
    detector = LaserDetector()
    return [detector.update(scan) for scan in scans][-1]


@pytest.mark.parametrize("scanner", SCANNERS)
@pytest.mark.parametrize("seed", range(3))
def test_someone_who_stands_from_the_first_scan_is_found_by_any_scanner(scanner, seed):
    tracked = track_scans(standing([[6.5, 5.4]]), 1.0, scanner=SCANNERS[scanner], seed=seed)
    assert_at(tracked[-1], [[6.5, 5.4]])


def test_someone_7_m_away_with_both_legs_in_view_is_found():
    person = standing([[11.0, 5.2]])
    builds = {seed: Legs(seed).update(person(0.0)) for seed in range(16)}
    apart = [seed for seed, (a, b) in builds.items() if length(a - b) - a[2] - b[2] > 0.07]
    assert len(apart) >= 8
    for seed in apart:
        assert_at(track_scans(person, seed=seed)[-1], [[11.0, 5.2]])


@pytest.mark.parametrize("aside", [-0.12, -0.05, 0.0, 0.08, 0.15])
def test_someone_on_the_seam_of_a_full_scan_is_one_person(aside):
    assert_at(track_scans(standing([[2.0, 5.0 + aside]]), 1.0)[-1], [[2.0, 5.0 + aside]])


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan, 0.0, 0.01, -1.0])
def test_ranges_that_measure_nothing_leave_one_person(bad):
    rng = np.random.default_rng(0)

    def corrupt(scan):
        lost = (rng.random(len(scan.ranges)) < 0.1) | (np.abs(scan.angles - 2.0) < 0.5)
        return replace(scan, ranges=np.where(lost, bad, scan.ranges))

    assert_at(track_scans(standing([[6.0, 5.0]]), corrupt=corrupt)[-1], [[6.0, 5.0]])


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_someone_who_walks_along_a_wall_is_one_track(mapped, seed):
    tracked = track_scans(
        lambda t: People.of(t, ["a"], [1.0 + t, 0.3], 0.0),
        6.0,
        pose_at=lambda t: Pose(4.0, 2.0, 0.0),
        grid=ROOM.grid() if mapped else None,
        seed=seed,
    )
    assert len({people.ids for people in tracked[10:]}) == 1
    assert_at(tracked[-1], [[6.9, 0.3]], within=0.25)
    assert abs(tracked[-1].yaw[0]) < 0.4


def test_a_reversed_scan_and_a_laser_upside_down_give_the_same_people():
    seen = 0
    for scans in random_scenes(25):
        found = detect(scans)
        seen += len(found)
        flipped = [replace(scan, ranges=scan.ranges[::-1]) for scan in scans]
        backwards = [
            replace(s, angle_min=s.angles[-1], angle_increment=-s.angle_increment) for s in flipped
        ]
        upside_down = [replace(s, angle_min=-s.angles[-1]) for s in flipped]
        upright = Transform(rotation=(1.0, 0.0, 0.0, 0.0)).people(detect(upside_down), "laser")
        for same in (detect(backwards), upright):
            np.testing.assert_allclose(same.xy, found.xy, atol=1e-4)
            np.testing.assert_allclose(same.confidence, found.confidence, atol=0.01)
            np.testing.assert_allclose(unit(same.yaw), unit(found.yaw), atol=1e-4)
    assert seen > 25


def test_a_scan_that_starts_at_zero_gives_the_same_people():
    scan = SimulatedLaser(ROOM).scan(standing([[6.0, 5.1], [3.0, 3.0]])(0.0), LASER_POSE)
    turned = replace(scan, angle_min=0.0, ranges=np.roll(scan.ranges, 360))
    assert_at(detect([turned]), detect([scan]).xy, within=1e-6)


def test_a_map_discards_posts_that_look_like_legs():
    room = replace(ROOM, tables=np.array([[6.0, 5.9, 0.06], [6.0, 6.15, 0.06]]))
    person = standing([[6.0, 4.0]])
    assert len(track_scans(person, room=room)[-1]) == 2
    assert_at(track_scans(person, room=room, grid=room.grid())[-1], [[6.0, 4.0]])


def test_a_map_that_the_scan_does_not_fit_makes_no_people_of_furniture():
    room = replace(ROOM, tables=np.array([[6.0, 6.0, 0.04], [3.0, 3.0, 0.035]]))
    lost = Transform.of_pose(Pose(4.6, 5.5, 0.2))
    assert not track_scans(standing([]), room=room, grid=room.grid(), map_from_laser=lost)[-1].ids


def test_a_map_may_be_rotated_and_may_cover_only_part_of_the_room():
    room = replace(ROOM, tables=np.array([[6.0, 5.9, 0.06], [6.0, 6.15, 0.06]]))
    grid = room.grid()
    cells = np.rot90(grid.cells[:, :160])
    rotated = replace(grid, origin=Pose(7.8, -0.2, np.pi / 2), cells=cells)
    assert_at(track_scans(standing([[9.0, 4.0]]), room=room, grid=rotated)[-1], [[9.0, 4.0]])


def test_a_robot_that_drives_through_an_empty_hall_sees_nobody():
    def pose_at(t):
        return Pose(2.0 + 0.8 * t, 4.0, 0.6 * t)

    assert not any(p.ids for p in track_scans(standing([]), 8.0, reception_hall(), pose_at=pose_at))


def test_a_stance_gives_an_axis_with_an_unknown_front():
    errors = []
    stddevs = []
    for seed, yaw in enumerate(np.linspace(-np.pi, np.pi, 60)):
        laser = SimulatedLaser(ROOM, seed=seed)
        # One scan cannot show that someone stands, and a walker's legs give no axis.
        found = detect([laser.scan(standing([[6.0, 5.0]], yaw)(t), LASER_POSE) for t in (0, 0.2)])
        errors += wrap(found.yaw - yaw)[found.facing_known].tolist()
        stddevs += found.yaw_stddev[found.facing_known].tolist()
    assert len(errors) > 35
    assert np.std(wrap(2 * np.array(errors)) / 2) < 0.4
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(np.mean(stddevs), rel=0.25)


def test_people_who_stand_in_a_ring_are_taken_to_face_it():
    around = np.array([0.3, 2.3, 4.2])
    xy = (7.0, 5.0) + 0.75 * unit(around)
    people = track_scans(standing(xy, around + np.pi))[-1]
    assert_at(people, xy)
    inwards = (unit(people.yaw) * ((7.0, 5.0) - people.xy)).sum(axis=1)[people.facing_known]
    assert len(inwards) >= 2
    assert (inwards > 0.5).all()


@pytest.mark.parametrize("pattern", ["random", "every third"])
def test_nearly_everyone_is_found_when_a_third_of_the_beams_read_zero(pattern):
    rng = np.random.default_rng(0)

    def corrupt(scan):
        count = len(scan.ranges)
        lost = rng.random(count) < 0.3 if pattern == "random" else np.arange(count) % 3 == 0
        return replace(scan, ranges=np.where(lost, 0.0, scan.ranges))

    xy = np.array([[5.5, 5.0], [3.0, 6.5]])
    found = [
        track_scans(standing(xy, [np.pi, -1.0]), 1.0, corrupt=corrupt, seed=seed)[-1].xy
        for seed in range(15)
    ]
    errors = length(np.vstack(found)[:, None] - xy).min(axis=1)
    assert errors.max() < 0.12
    assert len(errors) >= 0.9 * 2 * len(found)


def test_a_torso_that_walks_past_is_one_person():
    laser = SimulatedLaser(ROOM)
    detector = LaserDetector()
    tracker = Tracker()
    ids = set()
    for t in np.arange(0, 3, 0.1):
        # Overlapping circles make a chest that is 0.42 m wide and 0.24 m deep.
        chest = [[6.0 + across, 3.5 + t, 0.12] for across in np.linspace(-0.09, 0.09, 5)]
        laser.room = replace(ROOM, tables=np.array(chest))
        people = tracker.update(detector.update(laser.scan(standing([])(t), LASER_POSE)))
        ids.update(people.ids)
    assert len(ids) == 1
    assert_at(people, [[2.0, 1.4]])


@pytest.mark.parametrize("seed", range(4))
def test_chairs_that_the_map_lacks_are_not_people(seed):
    hall = reception_hall()
    room = with_chairs(hall, np.random.default_rng(seed))
    tracked = track_scans(
        standing([]), 4.0, room, pose_at=lambda t: Pose(3 + t / 2, 2.2, 0.0), grid=hall.grid()
    )
    assert not any(people.ids for people in tracked)


def test_a_map_adds_no_detection_and_raises_no_confidence():
    for scans in random_scenes(5):
        mapped = LaserDetector()
        mapped.map = ROOM.grid()
        with_map = [mapped.update(scan, Transform.of_pose(LASER_POSE)) for scan in scans][-1]
        without = detect(scans)
        assert 0 < len(with_map) <= len(without)
        assert set(with_map.confidence) <= set(without.confidence)


def test_nobody_is_detected_beyond_the_detection_range():
    scan = SimulatedLaser(ROOM).scan(standing([[6.0, 5.0], [4.0, 9.0]])(0.0), LASER_POSE)
    assert_at(LaserDetector(LaserSettings(detection_range=3.0)).update(scan), [[2.0, 0.0]])


@pytest.mark.parametrize("beams", [0, 1, 2, 7, 720, MAX_BEAMS])
def test_any_ranges_give_finite_detections(beams):
    rng = np.random.default_rng(beams)
    detector = LaserDetector()
    detector.map = ROOM.grid()
    for t, ranges in enumerate(
        [rng.uniform(0, 9, beams), *(np.full(beams, same) for same in (0.25, 3.0, 1e30, np.nan))]
    ):
        scan = Scan(t / 10, "/laser", -np.pi, 2 * np.pi / max(beams, 4), 0.0, np.inf, ranges)
        found = detector.update(scan, Transform.of_pose(LASER_POSE))
        assert found.frame_id == "laser"
        assert np.isfinite(found.xy).all()
        assert ((found.confidence > 0) & (found.confidence <= 1)).all()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("angle_increment", 0.0),
        ("angle_increment", np.nan),
        ("angle_min", np.inf),
        ("range_max", 0),
    ],
)
def test_an_invalid_scan_is_refused_with_the_name_of_the_field(field, value):
    scan = SimulatedLaser(ROOM).scan(standing([])(0.0), LASER_POSE)
    with pytest.raises(InputError, match=field):
        LaserDetector().update(replace(scan, **{field: value}))


def test_the_simulated_laser_measures_walls_and_what_hides_them():
    room = replace(ROOM, tables=np.array([[7.0, 5.0, 0.5]]), boxes=np.array([[3.0, 7.0, 5.0, 8.0]]))
    scan = SimulatedLaser(room, Scanner(beams=4, noise=0.0)).scan(standing([])(0.0), LASER_POSE)
    np.testing.assert_allclose(scan.ranges, [4.0, 5.0, 2.5, 2.0])


def test_simulated_legs_swing_only_while_their_owner_walks():
    legs = Legs()
    circles = np.array(
        [legs.update(People.of(t, "ab", [[t, 0], [0, 5]], 0.0)) for t in np.arange(0, 3, 0.1)]
    )
    walker, stander = (circles[10:, row, 0] - circles[10:, row + 1, 0] for row in (0, 2))
    assert walker.min() < -0.25 < 0.25 < walker.max()
    assert np.ptp(stander) < 0.05
