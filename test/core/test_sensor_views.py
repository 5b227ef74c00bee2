"""The scans, the map, the robot and the detections that are drawn under the people of a bag."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from socialscene_core import plot
from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import Transform
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import map_message, scan_message
from socialscene_core.io.recording import open_recording
from socialscene_core.io.sensor_view import SensorView
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from support.bags import people_entry, tf_entry, write_bag
from support.scenes import people_of, ring

ROOM = Room(16.0, 5.0, boxes=np.array([[1.0, 3.5, 2.5, 4.5]]))
MAP_FROM_ODOM = Transform.of_pose(Pose(3.0, -1.0, 0.5))
ODOM_FROM_MAP = MAP_FROM_ODOM.inverse()
PAIR = ring("ab", (4.0, 3.5), 0.5)
ZONE = {"exclusion_zones": ["rack: 1 0.5 2 1.2"]}


def write_drive(folder, speed=0.5, also=lambda t: []):
    """A robot drives along y = 2 of the map for 3 s. Its laser is 0.1 m ahead of its center."""
    laser = SimulatedLaser(ROOM, Scanner(frame_id="laser"), 1)
    header = header_message(make_message, 99.0, "map")
    entries = [
        tf_entry("base_link", "laser", (0.1, 0, 0), 99.0, "/tf_static"),
        tf_entry("map", "odom", MAP_FROM_ODOM.pose, 99.0, "/tf_static"),
        ("/map", 99.0, map_message(make_message, header, ROOM.grid("map"))),
    ]
    for step in range(30):
        t = 100 + step / 10
        x = 1.0 + speed * step / 10
        odom_from_base = ODOM_FROM_MAP @ Transform.of_pose(Pose(x, 2.0, 0.0))
        scan = laser.scan(people_of(PAIR, t), Pose(x + 0.1, 2.0, 0.0))
        header = header_message(make_message, t, "laser")
        entries.append(tf_entry("odom", "base_link", odom_from_base.pose, t))
        entries.append(("/scan", t + 0.01, scan_message(make_message, header, scan)))
        entries += also(t)
    return write_bag(folder, entries)


def view_at(bag, number, **options):
    recording = open_recording(bag, options, with_sensors=True)
    frame = list(recording.frames)[number]
    return recording.sensor_views([frame])[0]


@pytest.mark.parametrize("frame", ["odom", "map"])
def test_all_of_a_view_is_in_the_frame_of_the_people(tmp_path, frame):
    view = view_at(write_drive(tmp_path), 20, frame=frame, **ZONE)
    on_map = MAP_FROM_ODOM if frame == "odom" else Transform()
    assert (on_map @ Transform.of_pose(view.robot)).pose == pytest.approx((2, 2, 0), abs=1e-6)
    assert on_map.points(view.zones[0].corners)[2] == pytest.approx((2, 1.2))
    (scan,) = view.scans
    assert (on_map @ Transform.of_pose(scan.laser)).pose == pytest.approx((2.1, 2, 0), abs=1e-6)
    walls = view.map.geometry.centers_where(view.map.cells > 50)
    to_wall = np.linalg.norm(scan.points[:, None] - walls, axis=2).min(axis=1)
    assert np.mean(to_wall < 0.1) > 0.9
    detected = on_map.points(view.detections[0].xy)
    assert np.linalg.norm(detected - PAIR[1][1:3], axis=1).min() < 0.2


def test_a_view_moves_with_the_people_into_the_frame_of_a_model(tmp_path):
    recording = open_recording(write_drive(tmp_path), ZONE, "map", with_sensors=True)
    (view,) = recording.sensor_views(list(recording.frames)[20:21])
    assert view.robot == pytest.approx((2, 2, 0), abs=1e-6)
    assert view.zones[0].corners[2] == pytest.approx((2, 1.2))
    assert np.linalg.norm(view.detections[0].xy - PAIR[1][1:3], axis=1).min() < 0.2


def test_recorded_tracks_are_shown_with_the_scan_of_their_time(tmp_path):
    bag = write_drive(
        tmp_path,
        also=lambda t: [people_entry("/socialscene/people", people_of(PAIR, t, "map"), 0.25)],
    )
    assert view_at(bag, 10).scans[0].laser == pytest.approx((1.6, 2, 0), abs=1e-6)


def test_nothing_is_kept_unless_it_is_asked_for(tmp_path):
    recording = open_recording(write_drive(tmp_path), {})
    assert recording.sensor_views(list(recording.frames)[:1]) == [SensorView()]


def test_plot_draws_the_map_in_its_place_and_labels_weak_and_excluded_detections(tmp_path):
    def detections(t):
        found = People.of(t, None, [(5, 1), (1.5, 1)], frame_id="map", confidence=[0.06, 0.9])
        return [people_entry("/socialscene/detections/laser", found, 0.02)]

    figure = Figure(figsize=(8, 8))
    canvas = FigureCanvasAgg(figure)
    axes = plot(write_drive(tmp_path, also=detections), ax=figure.add_subplot(), at=102, **ZONE)
    assert {text.get_text() for text in axes.texts} == {"0.06", "0.90", "rack"}
    axes.get_legend().remove()
    canvas.draw()
    brightness = np.asarray(canvas.buffer_rgba())[::-1, :, :3].mean(axis=2)
    in_box_and_beside = ODOM_FROM_MAP.points(np.array([(1.8, 4.0), (3.0, 4.0)]))
    columns, rows = axes.transData.transform(in_box_and_beside).astype(int).T
    in_box, beside = brightness[rows, columns]
    assert in_box < 200 < beside


def test_an_animation_follows_a_robot_that_travels_far(tmp_path):
    output = tmp_path / "drive.gif"
    axes = plot(write_drive(tmp_path, speed=4.0), output=output, frame="map", pictures=4)
    assert (np.mean(axes.get_xlim()), np.mean(axes.get_ylim())) == pytest.approx((12.6, 2.0))
    with Image.open(output) as animation:
        assert animation.n_frames == 4


def test_the_scan_of_a_turning_laser_is_drawn_as_the_detector_corrected_it(tmp_path):
    laser = SimulatedLaser(Room(6.0, 6.0), Scanner(sweep_time=0.2))
    entries = []
    for t in np.arange(10, 11, 0.2):
        pose = Pose(3.0, 3.0, t - 10)
        scan = laser.scan(People.of(t, [], []), pose, turn_rate=1.0)
        message = scan_message(make_message, header_message(make_message, t, "laser"), scan)
        entries += [tf_entry("odom", "laser", pose, t), ("/scan", t + 0.01, message)]
    recording = open_recording(write_bag(tmp_path, entries), {}, with_sensors=True)
    (view,) = recording.sensor_views(list(recording.frames)[-1:])
    to_wall = np.abs(view.scans[0].points - 3).max(axis=1) - 3
    assert np.abs(to_wall).max() < 0.05
