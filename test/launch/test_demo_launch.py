import pytest

launch_pytest = pytest.importorskip("launch_pytest", reason="launch_pytest needs a full ROS 2")

from tf_transformations import euler_from_quaternion

from socialscene_core.io.messages.people import read_people
from support.launching import include


@launch_pytest.fixture
def demo(launched):
    return launched.description(include("demo.launch.py", rviz=False))


@pytest.mark.launch(fixture=demo)
def test_the_demo_finds_groups_and_stays_off_a_real_robots_topics(ros, launched):
    people = ros.listen("socialscene/msg/People", "socialscene/people")
    groups = ros.listen("socialscene/msg/Groups", "socialscene/groups")
    roles = ros.listen("socialscene/msg/Roles", "socialscene/roles")
    ros.wait_for(lambda: people and roles and groups and len(groups[-1].groups) >= 2)
    ids = {person.id for person in people[-1].people}
    assert all(set(group.members) <= ids for group in groups[-1].groups)

    orientations = [person.pose.orientation for person in people[-1].people]
    yaws = [euler_from_quaternion([q.x, q.y, q.z, q.w])[2] for q in orientations]
    assert read_people(people[-1]).yaw.tolist() == pytest.approx(yaws)

    ros.wait_for(lambda: ros.node.count_publishers("/demo/scan"))
    assert [ros.node.count_publishers(topic) for topic in ("/cmd_vel", "/scan", "/tf")] == [0, 0, 0]
    yield
    launched.assert_all_exited_cleanly()
    launched.assert_no_temporary_file_is_left()
