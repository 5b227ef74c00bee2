"""What the launch files work out from their arguments. These tests need no `launch`."""

from pathlib import Path

import pytest

pytest.importorskip("socialscene.msg")

from rclpy.node import Node

from socialscene_core.errors import InputError
from socialscene_ros.approach import actions
from socialscene_ros.launching import robot
from socialscene_ros.launching.parameter_files import parameter_file_text
from socialscene_ros.replay.bag_topics import BagTopics
from socialscene_ros.replay.topics import node_remappings
from support.robot_bags import ROBOT_TOPICS

PEOPLE = "socialscene/msg/People"


def arguments(**given):
    defaults = {name: default for name, (default, _) in robot.ARGUMENTS.items()}
    flags = {name: defaults[name] == "true" for name in robot.FLAGS if defaults[name]}
    return defaults | flags | given


@pytest.mark.parametrize(
    ("image", "camera_info"),
    [
        ("/camera/color/image_raw", "/camera/color/camera_info"),
        ("/camera/color/image_raw/compressed", "/camera/color/camera_info"),
        ("image_raw/compressed", "camera_info"),
        ("/image", "/camera_info"),
    ],
)
def test_camera_info_is_beside_the_raw_images(image, camera_info):
    assert robot.remappings(arguments(image=image))["camera_info"] == camera_info


def section(name, values):
    return f"{name}:\n  ros__parameters: {{{values}}}\n"


ROBOT = section("/**/approach_node", "robot_radius: 0.4, base_frame: base")
SMALL_ROBOT = section("/**/approach_node", "robot_radius: 0.11")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (section("/**/group_node", "feedback: false"), [0.25, "base_link"]),
        (ROBOT, [0.4, "base"]),
        (SMALL_ROBOT + section("/**/laser_node", "robot_radius: 0.25"), [0.11, "base_link"]),
        (section("/**", "robot_radius: 17e-2"), [0.17, "base_link"]),
        ("a:\n  approach_node:\n    ros__parameters: {robot_radius: 0.3}", [0.3, "base_link"]),
        (ROBOT + section("/b/approach_node", "robot_radius: 0.6"), [0.4, "base"]),
        (ROBOT + section("/*/approach_node", "robot_radius: 0.6"), [0.6, "base"]),
        (ROBOT + section("/**/approach_node", "max_speed: 0.3"), [0.4, "base"]),
        (ROBOT + section("/a/laser_node", "robot_radius: 0.5, base_frame: mast"), [0.5, "mast"]),
        (
            ROBOT + section("/**/laser_node", "robot_radius: 0, base_frame: base_link"),
            [0.4, "base"],
        ),
    ],
)
def test_laser_node_gets_the_footprint_of_approach_node(ros, tmp_path, text, expected):
    user_file = tmp_path / "robot.yaml"
    user_file.write_text(text)
    overrides = robot.parameter_overrides(arguments(params_file=user_file, namespace="a"))
    override_file = tmp_path / "overrides.yaml"
    override_file.write_text(parameter_file_text(overrides))
    node = Node(
        "laser_node",
        namespace="a",
        context=ros.context,
        cli_args=[
            "--ros-args",
            *(f"--params-file {user_file} --params-file {override_file}").split(),
        ],
        automatically_declare_parameters_from_overrides=True,
    )
    values = [node.get_parameter(name).value for name in ("robot_radius", "base_frame")]
    node.destroy_node()
    assert values == expected


@pytest.mark.parametrize(
    ("text", "problem"),
    [("a: [", "not valid YAML"), (section("/**", "robot_radius: wide"), "must be a number")],
)
def test_a_bad_parameter_file_is_named(tmp_path, text, problem):
    (tmp_path / "robot.yaml").write_text(text)
    with pytest.raises(InputError, match=f"robot.yaml.*{problem}"):
        robot.parameter_overrides(arguments(params_file=tmp_path / "robot.yaml"))


def bag_topics(types, **given):
    return BagTopics(Path("run"), types, arguments(**given))


def test_only_the_topics_that_the_nodes_read_are_played():
    bag = bag_topics(ROBOT_TOPICS)
    assert bag.track
    inputs = ("/scan", "/map", "/tf", "/tf_static", "/clock")
    assert bag.played == {topic: f"/replay{topic}" for topic in inputs}


def test_recorded_tracks_are_used_unless_a_source_is_named():
    types = ROBOT_TOPICS | {"/socialscene/people": PEOPLE, "/socialscene/detections/laser": PEOPLE}
    bag = bag_topics(types)
    assert not bag.track
    assert bag.played["/socialscene/people"] == "/replay/socialscene/people"
    bag = bag_topics(types, scan="scan", people="/people")
    assert bag.track
    assert bag.node_parameters["awaited"] == ["/replay/scan", "/replay/people"]
    for topic in ("/socialscene/people", "/socialscene/detections/laser"):
        assert bag.played[topic] == f"/recorded{topic}"


def test_a_robots_namespace_chooses_its_topics():
    types = {f"/{name}{topic}": kind for name in "ab" for topic, kind in ROBOT_TOPICS.items()}
    bag = bag_topics(types, namespace="a", namespace_tf=True)
    names = ("scan", "map", "tf", "tf_static")
    assert bag.played == {f"/a/{name}": f"/a/replay/{name}" for name in names}


def test_the_parts_of_ros4hri_persons_are_played_beside_their_list():
    types = {
        "/humans/persons/tracked": "hri_msgs/msg/IdsList",
        "/humans/persons/ann/body_id": "std_msgs/msg/String",
    }
    bag = bag_topics(types | {"/speech": "std_msgs/msg/String"}, people="/humans/persons/tracked")
    assert bag.played == {topic: f"/replay{topic}" for topic in types}


@pytest.mark.parametrize(
    ("given", "problem"),
    [({}, "name its topics with scan:="), ({"scan": "/front"}, "no messages on /front")],
)
def test_a_bag_without_the_source_is_refused_with_its_topics(given, problem):
    with pytest.raises(InputError, match=f"{problem}.*It holds /base_scan"):
        bag_topics({"/base_scan": "sensor_msgs/msg/LaserScan"}, **given)


def test_a_replay_serves_no_action_under_the_name_of_a_live_robot():
    names = [value.name for value in vars(actions).values() if isinstance(value, actions.Action)]
    remappings = node_remappings(arguments())
    assert len(names) >= 2
    for name in names:
        assert remappings[f"{name}/_action/send_goal"].startswith("/replay/")
