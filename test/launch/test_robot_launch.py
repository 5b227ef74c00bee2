import pytest

launch_pytest = pytest.importorskip("launch_pytest", reason="launch_pytest needs a full ROS 2")

from launch.actions import GroupAction
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from tf_transformations import euler_from_quaternion

from socialscene_core.common.geometry import Pose
from socialscene_core.io.messages.common import header_message, transform_message
from socialscene_core.io.messages.sensors import scan_message
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from socialscene_ros.common.interfaces import make_message
from support.bags import pose_array
from support.launching import include
from support.scenes import people_of

PARAMETERS = """
/**:
  ros__parameters: {lossless: true}
/**/tracker_node:
  ros__parameters: {fixed_frame: from_the_file, max_unseen: 2.5}
/**/group_node:
  ros__parameters: {method: spatial-f}
"""


def parameters_of(ros, node, *names):
    reply = ros.call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=names))
    return [parameter_value_to_python(value) for value in reply.values]


@launch_pytest.fixture
def two_robots(launched):
    robots = [
        {"namespace": "a", "people": "poses"},
        {"namespace": "b", "scan": "front/scan", "one_process": False},
    ]
    included = (include("robot.launch.py", namespace_tf=True, **robot) for robot in robots)
    return launched.description(*(GroupAction([robot]) for robot in included))


@pytest.mark.launch(fixture=two_robots)
def test_two_robots_in_two_namespaces_do_not_mix(ros, launched):
    people = {}
    groups = {}
    tf_publishers = []
    for robot, pose in (("a", Pose(10.0, 0.0, 1.0)), ("b", Pose(-10.0, 0.0, 0.0))):
        people[robot] = ros.listen("socialscene/msg/People", f"/{robot}/socialscene/people")
        groups[robot] = ros.listen("socialscene/msg/Groups", f"/{robot}/socialscene/groups")
        tf_publishers.append(
            ros.publisher("tf2_msgs/msg/TFMessage", f"/{robot}/tf_static", latched=True)
        )
        header = header_message(make_message, 0.0, "odom")
        tf_publishers[-1].publish(transform_message(make_message, header, "laser", pose))
    poses = ros.publisher("geometry_msgs/msg/PoseArray", "/a/poses")
    scans = ros.publisher("sensor_msgs/msg/LaserScan", "/b/front/scan")
    laser = SimulatedLaser(Room(5.0, 5.0), Scanner(frame_id="laser"), 1)

    def send():
        t = ros.now()
        poses.publish(pose_array(t, "laser", [(0, 0, 0.5)], make_message))
        scan = laser.scan(people_of([("p", 3.0, 2.5, 3.0)], t), Pose(1.0, 2.5, 0.0))
        scans.publish(scan_message(make_message, header_message(make_message, t, "laser"), scan))

    def tracking(messages):
        """Until it has discovered TF, a tracker works in the sensor's frame."""
        return messages and messages[-1].people and messages[-1].header.frame_id == "odom"

    ros.wait_for(lambda: all(groups[robot] and tracking(people[robot]) for robot in "ab"), send)
    for robot, x in (("a", 10.0), ("b", -8.0)):
        found = [person.pose.position.x for person in people[robot][-1].people]
        assert found == pytest.approx([x], abs=0.3)
    q = people["a"][-1].people[0].pose.orientation
    assert euler_from_quaternion([q.x, q.y, q.z, q.w])[2] == pytest.approx(1.5, abs=0.05)
    assert not any(map(ros.node.count_subscribers, ("/tf", "/tf_static", "/scan")))
    assert not any(map(ros.node.count_publishers, ("/socialscene/people", "/a/cmd_vel")))
    yield
    launched.assert_all_exited_cleanly()
    assert len(launched.exit_codes) == 4
    launched.assert_no_temporary_file_is_left()


@launch_pytest.fixture
def configured(launched, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(PARAMETERS)
    arguments = {"people": "/one, /two", "fixed_frame": 7, "use_sim_time": True, "play": True}
    return launched.description(include("robot.launch.py", params_file=file, **arguments))


@pytest.mark.launch(fixture=configured)
def test_only_the_arguments_that_were_given_override_the_parameter_file(ros, launched):
    names = ("fixed_frame", "max_unseen", "sources", "lossless", "use_sim_time")
    assert parameters_of(ros, "tracker_node", *names) == ["7", 2.5, ["/one", "/two"], True, True]
    assert parameters_of(ros, "group_node", "method") == ["spatial-f"]
    assert parameters_of(ros, "bringup", "nodes") == [["tracker_node", "group_node", "play_node"]]
    yield
    launched.assert_all_exited_cleanly()


@launch_pytest.fixture
def with_spatial_f(launched):
    arguments = {"method": "spatial-f", "play": True, "namespace": "r"}
    return launched.description(include("robot.launch.py", **arguments))


@pytest.mark.launch(fixture=with_spatial_f)
def test_the_method_is_that_of_the_groups_and_not_of_the_roles(ros, launched):
    methods = [parameters_of(ros, f"/r/{node}", "method") for node in ("group_node", "play_node")]
    assert methods == [["spatial-f"], ["filter"]]
    yield
    launched.assert_all_exited_cleanly()


@launch_pytest.fixture
def wide_robot(launched, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("/**/approach_node:\n  ros__parameters: {robot_radius: 0.4, base_frame: base}")
    return launched.description(include("robot.launch.py", params_file=file))


@pytest.mark.launch(fixture=wide_robot)
def test_laser_node_has_the_footprint_that_the_file_gives_approach_node(ros, launched):
    assert parameters_of(ros, "laser_node", "robot_radius", "base_frame") == [0.4, "base"]
    yield
    launched.assert_all_exited_cleanly()
