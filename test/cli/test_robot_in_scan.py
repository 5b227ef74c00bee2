"""A laser that sees the posts of its own robot."""

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import scan_message
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from support.bags import tf_entry, write_bag

ROBOT = np.array([4.0, 5.0])


def people_found(cli, folder, mount, post, *options, tf_topic=None):
    """In the last scan, of one person and of two posts at (x, ±y) in the robot's frame."""
    x, y = post
    room = Room(
        10.0, 8.0, tables=np.array([[*np.add(ROBOT, (x, side * y)), 0.04] for side in (1, -1)])
    )
    laser = SimulatedLaser(room)
    entries = [tf_entry("base_link", "laser", mount, 50.0, tf_topic)] if tf_topic else []
    for t in (50 + np.arange(20) / 10).tolist():
        person = People.of(t, ["a"], np.add(ROBOT, (2.0, 0.0)), np.pi)
        scan = laser.scan(person, Pose(*ROBOT + mount[:2], mount[2]))
        header = header_message(make_message, t, "laser")
        entries.append(("/scan", t, scan_message(make_message, header, scan)))
        if tf_topic == "/tf":
            entries.append(tf_entry("base_link", "laser", mount, t + 0.1))
    rows = cli("track", write_bag(folder, entries), *options).rows
    return [(float(row["x"]), float(row["y"])) for row in rows if row["frame"] == "19"]


@pytest.mark.parametrize("tf_topic", ["/tf_static", "/tf"])
def test_posts_within_the_default_radius_of_the_base_are_no_person(cli, tmp_path, tf_topic):
    found = people_found(cli, tmp_path, (0.6, 0, 0), (0.0, 0.12), tf_topic=tf_topic)
    np.testing.assert_allclose(found, [(2, 0)], atol=0.1)


@pytest.mark.parametrize(("radius", "count"), [(0.25, 2), (0.7, 1)])
def test_without_tf_the_circle_is_around_the_laser(cli, tmp_path, radius, count):
    found = people_found(cli, tmp_path, (0, 0, 0), (-0.6, 0.12), "--robot-radius", radius)
    assert len(found) == count
