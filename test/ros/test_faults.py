"""No input ends a node, and none gives a wrong answer in silence."""

import signal
import time
from itertools import count

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene.msg import Person
from socialscene_core.io.messages.common import seconds
from socialscene_core.scene import MAX_PEOPLE, People
from socialscene_ros.nodes.bringup import NODES
from support.pipes import GroupPipe, Pipe, members
from support.ros import as_message
from support.scenes import PARTY, PARTY_GROUPS, people_of

EVERYONE = sorted(row[0] for row in PARTY)
NODE_OUTPUTS = {
    "group_node": ("Involvements", "involvement", "people"),
    "play_node": ("Roles", "roles", "players"),
}


@pytest.fixture(params=NODE_OUTPUTS)
def output_ids(ros, request):
    """A function that sends a frame to the node, and gives the ids in its answer."""
    kind, topic, field = NODE_OUTPUTS[request.param]
    pipe = Pipe(ros, request.param, f"socialscene/msg/{kind}", f"socialscene/{topic}")

    def send(people):
        return sorted(entry.person_id for entry in getattr(pipe.request(people), field))

    send.pipe = pipe
    return send


def test_odd_frames_are_processed_and_reported(ros, output_ids):
    non_finite = people_of([*PARTY, ("nan", np.nan, 0, 0), ("inf", 0, np.inf, 0)], 1.0)
    assert output_ids(non_finite) == EVERYONE
    ros.wait_for_diagnostic(
        "'nan'", "not finite", meanwhile=lambda: output_ids.pipe.send(non_finite)
    )

    misnamed = people_of([("a", 0, 0, 0), ("a", 1, 0, 3), ("", 5, 0, 0), ("", 6, 0, 3)], 1.1)
    assert len(set(output_ids(misnamed))) == 4
    ros.wait_for_diagnostic("empty or repeated", meanwhile=lambda: output_ids.pipe.send(misnamed))

    assert output_ids(people_of([("a", 1, 1, 0), ("b", 1, 1, 0)], 1.2)) == ["a", "b"]
    assert output_ids(people_of([], 1.3)) == []
    assert output_ids(people_of([*PARTY, ("z", 1e6, 0, 0)], 1.4)) == [*EVERYONE, "z"]
    for t, frame in ((0.0, "odom"), (1.5, "map"), (1.6, ""), (2e9, "odom"), (3.0, "odom")):
        assert output_ids(people_of(PARTY, t, frame)) == EVERYONE


def test_a_packed_room_is_processed_and_more_than_the_limit_is_refused(ros, output_ids):
    xy = np.random.default_rng(0).uniform(0, 20, (2000, 2))
    assert len(output_ids(People.of(1.0, map(str, range(2000)), xy, 1.0, frame_id="odom"))) == 2000
    too_many = as_message(people_of([], 2.0))
    too_many.people = [Person()] * (MAX_PEOPLE + 1)
    ros.wait_for_diagnostic(
        "limit of 5,000", meanwhile=lambda: output_ids.pipe.send(too_many), every=1
    )
    assert output_ids(people_of(PARTY, 3.0)) == EVERYONE


def test_a_jump_in_time_resets_the_groups_and_a_late_message_does_not(ros):
    pipe = GroupPipe(ros)
    answers = [pipe.request(people_of(PARTY, t)) for t in (100.0, 99.8, 100.1, 5.0, 9000.0)]
    assert all(members(answer) == PARTY_GROUPS for answer in answers)
    first, late, on_time, back, forward = ({g.id for g in answer.groups} for answer in answers)
    assert first == late == on_time
    assert len(first | back | forward) == 6


def test_a_backlog_is_skipped_for_the_newest_message(ros):
    pipe = GroupPipe(ros)
    pipe.request(people_of(PARTY, 1.0))
    pipe.process.popen.send_signal(signal.SIGSTOP)
    for step in range(200):
        pipe.send(people_of(PARTY, 2 + step / 100))
    pipe.process.popen.send_signal(signal.SIGCONT)
    pipe.request(people_of(PARTY, 5.0))
    assert sum(2 <= seconds(answer.header.stamp) < 4 for answer in pipe.answers) < 100


def test_output_resumes_when_a_killed_publisher_is_restarted(ros):
    groups = ros.listen("socialscene/msg/Groups", "socialscene/groups")
    ros.start("group_node")
    scene = ros.start("scene_node")
    ros.wait_for(lambda: groups)
    scene.stop(signal.SIGKILL)
    killed = time.time()
    ros.start("scene_node")
    assert ros.wait_for(lambda: seconds(groups[-1].header.stamp) > killed and groups[-1].groups)


SILENCES = {
    "no publisher on /socialscene/people": (None, {}),
    "has the type std_msgs/msg/String": ("std_msgs/msg/String", {}),
    "its publisher is best-effort": ("socialscene/msg/People", {"lossless": True}),
    "has a publisher, but it is silent": ("socialscene/msg/People", {}),
    "nothing has come on /clock": (None, {"use_sim_time": True}),
}


@pytest.mark.parametrize("why", SILENCES)
def test_a_node_with_no_output_says_why(ros, why):
    typename, parameters = SILENCES[why]
    if typename:
        ros.publisher(typename, "socialscene/people", reliable=False)
    node = ros.start("group_node", **parameters)
    assert ros.wait_for_diagnostic(why).name == "/group_node"
    assert why in node.output


def test_a_best_effort_publisher_is_received(ros):
    groups = ros.listen("socialscene/msg/Groups", "socialscene/groups")
    publisher = ros.publisher("socialscene/msg/People", "socialscene/people", reliable=False)
    ros.start("group_node")
    stamps = count(1.0, 0.05)
    ros.wait_for(
        lambda: groups, lambda: publisher.publish(as_message(people_of(PARTY, next(stamps))))
    )
    assert members(groups[0]) == PARTY_GROUPS


def test_a_parameter_out_of_bounds_is_refused_with_its_bounds(ros):
    (line,) = ros.start("scene_node", guests=1000).refusal().splitlines()
    assert "guests must be from 2 to 40" in line
    people = ros.listen("socialscene/msg/People", "socialscene/people")
    ros.start("scene_node")
    refused = ros.set_parameter("scene_node", "guests", 1000)
    assert (refused.successful, "from 2 to 40" in refused.reason) == (False, True)
    assert not ros.set_parameter("scene_node", "robot", True).successful
    assert ros.set_parameter("scene_node", "guests", 3).successful
    ros.wait_for(lambda: people and len(people[-1].people) == 3)


def test_a_damaged_model_is_refused_in_one_line(ros, tmp_path):
    (tmp_path / "room.npz").write_text("not a model")
    (line,) = ros.start("group_node", model=tmp_path / "room.npz").refusal().splitlines()
    assert "room.npz is damaged" in line


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_every_node_reports_and_ends_cleanly_on_a_signal(ros, how):
    names = [name for name in NODES if name not in ("camera_node", "gazebo_node")]
    processes = [ros.start(name) for name in names]

    def reporting():
        return {status.name for message in ros.diagnostics for status in message.status}

    ros.wait_for(lambda: reporting() >= {f"/{name}" for name in names})
    assert [process.stop(how) for process in processes] == [0] * len(names)
