"""leg_detector, HuNavSim and the older ZED wrapper as sources of tracker_node."""

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.converters import HUNAV_TYPE, MEASUREMENTS_TYPE, OLD_ZED_TYPE
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import People
from socialscene_ros.common.interfaces import make_message
from support.other_trackers import agents_message, measurements_message, old_zed_message


def pair(t):
    return People.of(t, "ab", [(2, 0), (3, 1)], [1.0, -2.0], frame_id="sensor")


@pytest.mark.parametrize(
    ("typename", "build", "ids", "yaw"),
    [
        (MEASUREMENTS_TYPE, measurements_message, "ab", [np.nan, np.nan]),
        (HUNAV_TYPE, agents_message, "ab", [1.0, -2.0]),
        (OLD_ZED_TYPE, old_zed_message, "01", [1.0, -2.0]),
    ],
)
def test_their_people_are_tracked_in_odom(ros, typename, build, ids, yaw):
    received = ros.listen("socialscene/msg/People", "socialscene/people")
    publisher = ros.publisher(typename, "found")
    ros.send_transform("odom", "sensor", Pose(1.0, 0.0, 0.0))
    ros.start("tracker_node", sources=["found"])
    ros.wait_for(lambda: received, lambda: publisher.publish(build(make_message, pair(ros.now()))))
    people = read_people(received[-1])
    assert (people.frame_id, people.ids) == ("odom", tuple(ids))
    assert people.xy == pytest.approx(np.array([(3, 0), (4, 1)]), abs=0.01)
    assert people.yaw == pytest.approx(yaw, abs=0.02, nan_ok=True)


def test_single_legs_are_refused_with_the_topic_to_use(ros):
    received = ros.listen("socialscene/msg/People", "socialscene/people")
    publisher = ros.publisher(MEASUREMENTS_TYPE, "legs")
    ros.start("tracker_node", sources=["legs"], fixed_frame="sensor")

    def send():
        publisher.publish(measurements_message(make_message, pair(ros.now()), legs=True))

    ros.wait_for_diagnostic("single legs", "people_tracker_measurements", meanwhile=send)
    assert not received
