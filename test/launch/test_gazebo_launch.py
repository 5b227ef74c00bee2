import uuid

import pytest

launch_pytest = pytest.importorskip("launch_pytest", reason="launch_pytest needs a full ROS 2")

from socialscene_core.approach.types import ResultCode
from support.gazebo import needs_gazebo
from support.launching import include

pytestmark = needs_gazebo


@launch_pytest.fixture
def hall(launched, monkeypatch):
    monkeypatch.setenv("GZ_PARTITION", uuid.uuid4().hex)
    arguments = {"window": False, "people": "truth", "guests": 8, "start": [2.0, 1.0, 1.5]}
    return launched.description(include("gazebo.launch.py", **arguments))


@pytest.mark.launch(fixture=hall)
def test_the_robot_joins_true_people_and_stays_off_a_real_robots_topics(ros, launched):
    people = ros.listen("socialscene/msg/People", "socialscene/people")
    groups = ros.listen("socialscene/msg/Groups", "socialscene/groups")
    ros.wait_for(lambda: people and groups and groups[-1].groups)
    assert len(people[-1].people) == 8
    assert people[-1].header.frame_id == "odom"

    future = ros.join(any_group=True)
    ros.wait_for(future.done, timeout=300)
    assert future.result().result.code == ResultCode.JOINED, future.result().result.message
    assert ros.node.count_publishers("/gazebo/cmd_vel") == 1
    for topic in ("/cmd_vel", "/scan", "/odom", "/map", "/tf", "/tf_static"):
        assert ros.node.count_publishers(topic) + ros.node.count_subscribers(topic) == 0, topic
    yield
    launched.assert_all_exited_cleanly()
