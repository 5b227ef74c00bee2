import pytest

launch_pytest = pytest.importorskip("launch_pytest", reason="launch_pytest needs a full ROS 2")

from socialscene_core.io.messages.common import seconds
from support.launching import include
from support.pipes import members
from support.robot_bags import ROBOT_TOPICS, SCAN_STAMPS, write_robot_bag
from support.scenes import PARTY, PARTY_GROUPS

STAMPS = [100 + step / 4 for step in range(20)]
DRIVING_PARAMETERS = """
/**/approach_node:
  ros__parameters: {drive: nav2}
/**/tracker_node:
  ros__parameters: {people_msgs_topic: /people}
/**/group_node:
  ros__parameters: {hri_groups: true}
"""
RESULTS = """
    people detections/laser detections/camera groups involvement engagement events
    roles tags markers
"""
USUAL_TOPICS = {
    *(f"/socialscene/{name}" for name in RESULTS.split()),
    *("/diagnostics", "/rosout", "/parameter_events"),
}


def needs_rosbag2():
    pytest.importorskip("rosbag2_py", reason="rosbag2 needs a full ROS 2")


@pytest.fixture
def table(tmp_path):
    rows = [f"{t},{i},{x},{y},{yaw},map" for t in STAMPS for i, x, y, yaw in PARTY]
    (tmp_path / "party.csv").write_text("\n".join(["t,id,x,y,yaw,frame_id", *rows]))
    return tmp_path / "party.csv"


@pytest.fixture
def groups(ros):
    return ros.listen("socialscene/msg/Groups", "socialscene/groups")


@pytest.fixture
def recorded_groups(ros):
    return ros.listen("socialscene/msg/Groups", "/recorded/socialscene/groups")


@launch_pytest.fixture
def table_replay(launched, groups, table):
    return launched.description(include("replay.launch.py", input=table, speed=5, play=True))


@launch_pytest.fixture
def bag_replay(launched, groups, recorded_groups, table, cli):
    """The bag holds its own groups too, which must not be mixed with the new ones."""
    needs_rosbag2()
    assert cli("groups", table, "-o", table.with_suffix(".mcap")).code == 0
    return launched.description(
        include("replay.launch.py", input=table.with_suffix(".mcap"), speed=5)
    )


def assert_every_frame_is_processed_once(ros, groups):
    ros.wait_for(lambda: groups and seconds(groups[-1].header.stamp) == STAMPS[-1])
    assert [seconds(message.header.stamp) for message in groups] == STAMPS
    assert all(members(message) == PARTY_GROUPS for message in groups)


@pytest.mark.launch(fixture=table_replay)
def test_a_table_is_replayed(ros, launched, groups):
    assert_every_frame_is_processed_once(ros, groups)
    yield
    launched.assert_all_exited_cleanly()
    launched.assert_no_temporary_file_is_left()


@pytest.mark.launch(fixture=bag_replay)
def test_a_bag_is_replayed_on_its_own_clock(ros, launched, groups, recorded_groups):
    assert_every_frame_is_processed_once(ros, groups)
    assert_every_frame_is_processed_once(ros, recorded_groups)
    stamps = (seconds(message.header.stamp) for message in ros.diagnostics)
    assert max(stamps) < 2 * STAMPS[-1]
    ros.wait_for(lambda: 0 in launched.exit_codes.values())
    yield
    launched.assert_all_exited_cleanly()


@pytest.fixture
def robot(ros):
    """What arrives on each topic that a live robot listens to."""
    return {
        topic: ros.listen(typename, topic, reliable=False)
        for topic, typename in ROBOT_TOPICS.items()
    }


@pytest.fixture
def people(ros):
    return ros.listen("socialscene/msg/People", "socialscene/people")


@launch_pytest.fixture
def nav2_replay(launched, robot, people, tmp_path):
    """Every node runs, and the parameter file is that of a robot that drives."""
    needs_rosbag2()
    file = tmp_path / "robot.yaml"
    file.write_text(DRIVING_PARAMETERS)
    arguments = {"approach": True, "play": True, "params_file": file, "speed": 2}
    bag = write_robot_bag(tmp_path)
    return launched.description(include("replay.launch.py", input=bag, **arguments))


@pytest.mark.launch(fixture=nav2_replay)
def test_a_recording_of_everything_reaches_nothing_of_a_live_robot(ros, launched, robot, people):
    ros.wait_for(lambda: people)
    topics = dict(ros.node.get_topic_names_and_types()).keys() | ROBOT_TOPICS.keys()
    published = {
        topic
        for topic in topics
        for publisher in ros.node.get_publishers_info_by_topic(topic)
        if publisher.node_name != ros.node.get_name()
    }
    assert {topic for topic in published if not topic.startswith("/replay/")} == USUAL_TOPICS
    assert not [topic for topic in published if "cmd_vel" in topic or "goal_pose" in topic]
    ros.wait_for(lambda: 0 in launched.exit_codes.values())
    assert [topic for topic, messages in robot.items() if messages] == []
    yield
    launched.assert_all_exited_cleanly()
    launched.assert_no_temporary_file_is_left()


SCAN_BAGS = {
    "bare mcap": {"storage": "mcap", "bare": True},
    "bare db3": {"storage": "sqlite3", "bare": True},
    "best-effort laser": {"best_effort": True},
    "simulator": {"clock": True},
    "names from ROS 1": {"slash": False},
}


@pytest.fixture(params=SCAN_BAGS)
def scan_bag(request, tmp_path):
    needs_rosbag2()
    return write_robot_bag(tmp_path, **SCAN_BAGS[request.param])


@pytest.fixture
def tracked_rows(cli, scan_bag):
    return cli("track", scan_bag).rows


@launch_pytest.fixture
def scan_replay(launched, people, scan_bag):
    return launched.description(include("replay.launch.py", input=scan_bag, speed=2))


@pytest.mark.launch(fixture=scan_replay)
def test_scans_are_tracked_as_on_the_command_line(ros, launched, people, tracked_rows):
    ros.wait_for(lambda: people and seconds(people[-1].header.stamp) == SCAN_STAMPS[-1])
    assert [seconds(message.header.stamp) for message in people] == SCAN_STAMPS
    assert {message.header.frame_id for message in people} == {"odom"}
    found = [person.pose.position.x for message in people for person in message.people]
    assert found
    assert found == pytest.approx([float(row["x"]) for row in tracked_rows], abs=0.002)
    assert max(seconds(status.header.stamp) for status in ros.diagnostics) < 2 * SCAN_STAMPS[-1]
    ros.wait_for(lambda: 0 in launched.exit_codes.values())
    yield
    launched.assert_all_exited_cleanly()


@launch_pytest.fixture
def replay_beside_a_robot(ros, launched, groups, people, table):
    ros.start("approach_node", drive="cmd_vel")
    ros.wait_for_diagnostic()
    return launched.description(include("replay.launch.py", input=table, speed=5))


@pytest.mark.launch(fixture=replay_beside_a_robot)
def test_a_live_approach_node_hears_no_replayed_people_or_groups(ros, launched, groups, people):
    replayed = ros.listen("socialscene/msg/Groups", "replay/socialscene/groups")
    ros.wait_for(lambda: 0 in launched.exit_codes.values())
    assert not groups
    assert not people
    assert_every_frame_is_processed_once(ros, replayed)
    yield
    launched.assert_all_exited_cleanly()
