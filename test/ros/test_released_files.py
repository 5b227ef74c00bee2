"""What users wrote and stored with version 0.1.0 still works with the nodes."""

import signal
import sys

import pytest
import yaml

pytest.importorskip("socialscene.msg")

from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from socialscene_ros.common.interfaces import interface
from socialscene_ros.common.process import node_class
from support.examples import RELEASED, ROOT, python_blocks, released_example
from support.pipes import GroupPipe, members
from support.ros import as_message
from support.scenes import PARTY, people_of

PARAMETERS = RELEASED / "socialscene.yaml"
SUBSCRIBERS = {released_example("subscriber"), python_blocks(ROOT / "docs" / "subscribing.md")[0]}


@pytest.mark.parametrize("program", SUBSCRIBERS, ids=lambda _: "subscriber")
def test_the_subscriber_in_the_docs_hears_of_conversations(ros, program):
    pipe = GroupPipe(ros)
    greeter = ros.spawn([sys.executable, "-c", program])
    ros.wait_for(lambda: "d and e are" in greeter.output, lambda: pipe.send(people_of(PARTY)))
    greeter.stop(signal.SIGKILL)
    assert greeter.output.count("d and e are together") == 1


def test_every_stored_parameter_is_still_declared_and_takes_its_value():
    sections = yaml.safe_load(PARAMETERS.read_text())
    assert len(sections) > 5
    for pattern, section in sections.items():
        declared = {d.name: d for d in node_class(pattern.removeprefix("/**/")).declarations()}
        for name, value in section["ros__parameters"].items():
            expected = tuple(value) if isinstance(value, list) else value
            assert declared[name].checked(value) == expected


def test_the_nodes_start_on_the_stored_parameters_and_find_groups(ros):
    heard = ros.listen("socialscene/msg/Groups", "socialscene/groups")
    publisher = ros.publisher("socialscene/msg/People", "socialscene/people")
    nodes = ["laser_node", "group_node", "play_node", "approach_node", "tracker_node"]
    ros.start("bringup", "--params-file", PARAMETERS, nodes=nodes)
    ros.wait_for(lambda: heard, lambda: publisher.publish(as_message(people_of(PARTY))))
    assert members(heard[0]) == {frozenset("abc"), frozenset("de")}


def test_the_stored_messages_are_those_of_todays_types():
    with Reader(RELEASED / "groups.mcap") as bag:
        messages = [
            deserialize_message(bytes(data), interface(connection.msgtype))
            for connection, _, data in bag.messages()
        ]
    with_groups = [message for message in messages if getattr(message, "groups", None)]
    assert with_groups
    assert all(len(group.members) > 1 for message in with_groups for group in message.groups)
