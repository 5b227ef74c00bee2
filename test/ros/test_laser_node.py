from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import map_message, scan_message
from socialscene_core.scene import People
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from socialscene_ros.common.interfaces import make_message
from support.pipes import Pipe

ROOM = Room(10.0, 8.0, tables=np.array([[6.0, 5.9, 0.06], [6.0, 6.15, 0.06]]))
LASER_POSE = Pose(4.0, 5.0, 0.0)
PERSON = (2.0, -1.0)
POSTS = (2.0, 1.0)


class LaserPipe(Pipe):
    def __init__(self, ros, **parameters):
        self._ros = ros
        self.answers = ros.listen("socialscene/msg/People", "socialscene/detections/laser")
        self.publisher = ros.publisher("sensor_msgs/msg/LaserScan", "scan", reliable=False)
        self.process = ros.start("laser_node", **parameters)
        self._laser = SimulatedLaser(ROOM)
        self._t = 100.0

    def scan(self, **changes):
        """The next scan of one person and two posts."""
        self._t += 0.1
        scan = self._laser.scan(People.of(self._t, ["a"], [6.0, 4.0], np.pi), LASER_POSE)
        return scan_message(
            make_message, header_message(make_message, self._t, "/laser"), replace(scan, **changes)
        )

    def detects(self, *positions):
        found = read_people(self.request(self.scan()))
        xy = found.xy[found.xy[:, 1].argsort()]
        return len(xy) == len(positions) and np.allclose(
            xy, np.reshape(positions, (-1, 2)), atol=0.1
        )


def test_every_scan_is_answered_with_its_header_and_a_bad_one_is_named(ros):
    drawn = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    pipe = LaserPipe(ros)
    scan = pipe.scan()
    answer = pipe.request(scan)
    assert (answer.header, answer.source) == (scan.header, "laser")
    assert {person.id for person in answer.people} == {""}
    assert not pipe.request(pipe.scan(ranges=np.full(720, np.nan))).people
    ros.wait_for_diagnostic(
        "angle_increment 0", meanwhile=lambda: pipe.send(pipe.scan(angle_increment=0.0))
    )
    ros.wait_for(lambda: pipe.detects(PERSON, POSTS) and drawn and len(drawn[-1].markers) == 5)


def test_the_markers_show_the_scan_and_each_confidence(ros):
    drawn = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    pipe = LaserPipe(ros)
    ros.wait_for(lambda: pipe.request(pipe.scan()) and drawn)
    scan = pipe.scan()
    answer = pipe.request(scan)
    ros.wait_for(lambda: drawn[-1].markers[0].header == scan.header)
    returns, *others = drawn[-1].markers
    first = returns.pose.position
    xy = np.array([(first.x + point.x, first.y + point.y) for point in returns.points])
    in_room = xy + LASER_POSE[:2]
    assert [*in_room.min(axis=0), *in_room.max(axis=0)] == pytest.approx([0, 0, 10, 8], abs=0.15)
    labels = [marker.text for marker in others if marker.text]
    assert labels
    assert labels == [f"{person.confidence:.2f}" for person in answer.people]


def test_a_latched_map_discards_furniture_once_tf_reaches_it(ros):
    maps = ros.publisher("nav_msgs/msg/OccupancyGrid", "map", latched=True)
    maps.publish(map_message(make_message, header_message(make_message, 0.0, "map"), ROOM.grid()))
    pipe = LaserPipe(ros)
    ros.wait_for_diagnostic("map is not used", "'laser'", meanwhile=lambda: pipe.send(pipe.scan()))
    ros.wait_for(lambda: pipe.detects(PERSON, POSTS))
    ros.send_transform("map", "laser", LASER_POSE)
    ros.wait_for(lambda: pipe.detects(PERSON))


def test_the_range_changes_while_it_runs_within_its_bounds(ros):
    pipe = LaserPipe(ros, detection_range=1.0)
    assert pipe.detects()
    assert "from 0.5 to 50" in ros.set_parameter("laser_node", "detection_range", 0.0).reason
    assert ros.set_parameter("laser_node", "detection_range", 5.0).successful
    ros.wait_for(lambda: pipe.detects(PERSON, POSTS))


@pytest.mark.parametrize("t", [None, 100.0], ids=["tf_static", "tf"])
def test_returns_within_the_robots_circle_are_left_out_and_tf_is_not_followed(ros, t):
    pipe = LaserPipe(ros, base_frame="chassis")
    ros.wait_for(lambda: pipe.detects(PERSON, POSTS))
    mount = Pose(-POSTS[0], -POSTS[1], 0.0)
    ros.wait_for(
        lambda: pipe.detects(PERSON), lambda: ros.send_transform("chassis", "laser", mount, t)
    )
    ros.wait_for(lambda: not ros.node.count_subscribers("/tf"))
    assert ros.set_parameter("laser_node", "robot_radius", 0.0).successful
    ros.wait_for(lambda: pipe.detects(PERSON, POSTS))
