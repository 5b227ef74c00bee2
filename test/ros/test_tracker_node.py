import math

import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from rclpy.serialization import deserialize_message

from socialscene_core.common.geometry import Pose
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.bags.typestore import known_types
from socialscene_core.io.messages.common import header_message, seconds, set_xy
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import People
from socialscene_ros.common.interfaces import interface, make_message
from support.bags import people_entry, pose_array, tf_entry, write_bag
from support.pipes import GroupPipe, members
from support.ros import as_message
from support.scenes import PARTY, PARTY_GROUPS, people_of

PEOPLE = "socialscene/msg/People"
LASER = "socialscene/detections/laser"


def positions(received):
    return {tuple(xy) for m in received[-1:] for xy in read_people(m).xy.round(2).tolist()}


def connect(ros, *publishers):
    """Wait until the tracker has subscribed to these publishers, and its diagnostics arrive."""
    ros.wait_for(lambda: all(one.get_subscription_count() for one in publishers))
    ros.wait_for_diagnostic("")


def as_live(message):
    data = known_types().serialize_cdr(message, message.__msgtype__)
    return deserialize_message(bytes(data), interface(message.__msgtype__))


def test_late_publishers_of_three_types_are_fused_and_a_silent_source_is_named(ros):
    received = ros.listen(PEOPLE, "socialscene/people")
    costmap = ros.listen("people_msgs/msg/People", "costmap_people")
    sources = ["poses", "hunav", "boxes", "absent", "chatter"]
    ros.start("tracker_node", sources=sources, people_msgs_topic="costmap_people")
    ros.wait_for_diagnostic("no publisher on /poses")
    poses = ros.publisher("geometry_msgs/msg/PoseArray", "poses", reliable=False)
    hunav = ros.publisher("people_msgs/msg/People", "hunav")
    boxes = ros.publisher("vision_msgs/msg/Detection3DArray", "boxes")
    ros.publisher("std_msgs/msg/String", "chatter")
    ros.send_transform("odom", "laser", Pose(1.0, 0.0, math.pi / 2))
    agent = make_message(
        "people_msgs/msg/Person", name="agent", tagnames=["id", "group_id", "behavior"]
    )
    agent.position.x = 5.0
    agent.position.z = 2.0
    box = make_message("vision_msgs/msg/Detection3D")
    box.results = [make_message("vision_msgs/msg/ObjectHypothesisWithPose")]
    box.results[0].hypothesis.class_id = "person"
    box.results[0].hypothesis.score = 0.9
    set_xy(box.bbox.center.position, (-4, 0))

    def send():
        header = header_message(make_message, ros.now(), "odom")
        poses.publish(pose_array(ros.now(), "/laser", [(2, 0, 0)], make_message))
        hunav.publish(make_message("people_msgs/msg/People", header=header, people=[agent]))
        boxes.publish(
            make_message("vision_msgs/msg/Detection3DArray", header=header, detections=[box])
        )

    ros.wait_for(lambda: positions(received) == {(1, 2), (5, 0), (-4, 0)}, send)
    people = read_people(received[-1])
    assert people.yaw[np.argsort(people.xy[:, 0])] == pytest.approx(
        [np.nan, np.nan, 2.0], abs=0.05, nan_ok=True
    )
    words = ("no publisher on /absent", "/chatter has the type std_msgs/msg/String")
    ros.wait_for_diagnostic(*words, meanwhile=send)
    ros.wait_for(lambda: costmap and len(costmap[-1].people) == 3, send)


def test_by_default_one_sensor_is_enough_and_a_frame_with_no_transform_gives_nobody(ros):
    received = ros.listen(PEOPLE, "socialscene/people")
    laser = ros.publisher(PEOPLE, LASER)
    ros.send_transform("odom", "base_link", Pose(0.0, 0.0, 0.0))
    ros.start("tracker_node")
    ros.wait_for_diagnostic("laser has a publisher, but it is silent")

    def send():
        laser.publish(as_message(People.of(ros.now(), None, [(2, 0)], frame_id="laser")))

    status = ros.wait_for_diagnostic("no transform from 'laser' to 'odom'", meanwhile=send)
    assert "camera" not in status.message
    assert not received
    ros.send_transform("base_link", "laser", Pose(1.0, 1.0, 0.0))
    ros.wait_for(lambda: positions(received) == {(3, 1)}, send)
    ros.wait_for(lambda: ros.diagnostics[-1].status[0].message == "ok", send)


def test_zones_come_from_a_file_change_while_it_runs_and_are_drawn_and_reported(ros, tmp_path):
    received = ros.listen(PEOPLE, "socialscene/people")
    drawn = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    poses = ros.publisher("geometry_msgs/msg/PoseArray", "poses")
    ros.send_transform("map", "odom", Pose(10.0, 0.0, 0.0))
    file = tmp_path / "zones.yaml"
    file.write_text(
        "/**/tracker_node:\n  ros__parameters:\n    sources: [poses]\n"
        '    exclusion_zones: ["rack: 11.5 -0.5 12.5 0.5"]\n'
    )
    ros.start("tracker_node", "--params-file", file)

    def send():
        poses.publish(pose_array(ros.now(), "odom", [(2, 0, 0), (5, 0, 0)], make_message))

    def zones_in_diagnostics():
        statuses = [message.status[0] for message in ros.diagnostics[-1:]]
        return [pair.value for status in statuses for pair in status.values if pair.key == "zones"]

    def set_parameter(name, value):
        return ros.set_parameter("tracker_node", name, value)

    ros.wait_for(lambda: positions(received) == {(5, 0)}, send)
    ros.wait_for(lambda: zones_in_diagnostics() == ["1 in map"], send)
    (label,) = [marker for marker in drawn[-1].markers if marker.text]
    assert (label.text, label.header.frame_id, label.pose.position.x) == ("rack", "odom", 2.0)

    assert "has no area" in set_parameter("exclusion_zones", ["0 0 0 1"]).reason
    assert set_parameter("exclusion_zones", ["14 -1 16 1"]).successful
    ros.wait_for(lambda: positions(received) == {(2, 0)}, send)
    assert set_parameter("zone_frame", "hall").successful
    ros.wait_for_diagnostic("zones are not applied", "'hall'", meanwhile=send)
    assert set_parameter("zone_frame", "").successful
    ros.wait_for(lambda: positions(received) == {(2, 0)}, send)
    assert set_parameter("exclusion_zones", [""]).successful
    ros.wait_for(lambda: positions(received) == {(2, 0), (5, 0)}, send)


def test_with_no_tf_it_tracks_in_the_sensors_frame_and_keeps_the_stamp(ros):
    received = ros.listen(PEOPLE, "socialscene/people")
    laser = ros.publisher(PEOPLE, LASER)
    ros.start("tracker_node")
    message = as_message(people_of(PARTY, 1.7e9, "laser"))
    message.header.stamp.nanosec = 123_456_789
    ros.wait_for_diagnostic("tracked in 'laser'", meanwhile=lambda: laser.publish(message))
    ros.wait_for(lambda: received)
    assert received[-1].header == message.header
    assert read_people(received[-1]).ids == tuple("abcdef")


@pytest.mark.parametrize(
    ("parameters", "why"),
    [
        ({"sources": ["/people"], "people_msgs_topic": "people"}, "/people is named twice"),
        ({"fixed_frame": "camera_optical_frame"}, "its z axis points ahead"),
        ({"sources": ["not a topic"]}, "not a valid name"),
    ],
)
def test_settings_that_cannot_work_are_refused(ros, parameters, why):
    assert why in ros.start("tracker_node", **parameters).refusal()


def test_a_bag_gives_the_same_tracks_live_and_offline(ros, cli, tmp_path):
    rng = np.random.default_rng(3)
    entries = []
    for step in range(40):
        t = 10 + step / 10
        xy = rng.normal([(2, step / 10), (4, -1)], 0.03)
        entries.append(people_entry(f"/{LASER}", People.of(t, None, xy, frame_id="base_link")))
        entries.append(tf_entry("odom", "base_link", (step / 20, 0, step / 100), t))
    rows = cli("track", write_bag(tmp_path, entries)).rows
    received = ros.listen(PEOPLE, "socialscene/people")
    outputs = {
        topic: ros.publisher(message.__msgtype__, topic) for topic, _, message in entries[:2]
    }
    ros.start("tracker_node", lossless=True)
    connect(ros, *outputs.values())
    for topic, _, message in entries:
        outputs[topic].publish(as_live(message))
    ros.wait_for(lambda: len(received) == 40)
    live = [read_people(message) for message in received]
    assert [name for people in live for name in people.ids] == [row["id"] for row in rows]
    offline = np.array([(row["x"], row["y"]) for row in rows], dtype=float)
    assert len(offline) > 60
    assert np.vstack([people.xy for people in live]) == pytest.approx(offline, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "ids"), [("1p_GA_dis_1", {"dndaq"}), ("2p_AA_FV_eng_1", {"eloek", "ghfbv"})]
)
def test_the_ros4hri_bags_give_their_people_live(ros, data, name, ids):
    with open_bag(data / "bags" / "ros4hri" / name) as bag:
        entries = list(bag.read(bag.types))
    outputs = {t: ros.publisher(kind, t, latched=t != "/tf") for t, kind in bag.types.items()}
    for entry in {entry.topic: entry for entry in entries if entry.topic != "/tf"}.values():
        outputs[entry.topic].publish(as_live(entry.message))
    received = ros.listen(PEOPLE, "socialscene/people")
    ros.start("tracker_node", sources=["/humans/persons/tracked"])
    connect(ros, outputs["/tf"], *(outputs[f"/humans/persons/{one}/face_id"] for one in ids))
    transforms = (as_live(entry.message) for entry in entries if entry.topic == "/tf")

    def seen():
        return [read_people(m) for m in received if {person.id for person in m.people} == ids]

    ros.wait_for(lambda: len(seen()) > 20, lambda: outputs["/tf"].publish(next(transforms)), 0.01)
    assert {person.id for message in received for person in message.people} == ids
    assert ((seen()[-1].xy[:, 0] > 0.5) & (np.cos(seen()[-1].yaw) < 0)).all()
    ros.wait_for(lambda: not received[-1].people)
    assert seconds(received[-1].header.stamp) == pytest.approx(seen()[-1].t, abs=60)


def test_rep_155_groups_reach_a_late_listener_and_then_disperse(ros):
    pipe = GroupPipe(ros, hri_groups=True)
    party = [("1" if name == "a" else name, *rest) for name, *rest in PARTY]
    pipe.request(people_of(party, 1.0))
    received = ros.listen("hri_msgs/msg/Group", "/humans/interactions/groups", latched=True)
    ros.wait_for(lambda: len(received) == 2)
    assert sorted(group.members for group in received) == [["d", "e"], ["p1", "b", "c"]]
    assert all(group.group_id[0].isalpha() for group in received)
    pipe.request(people_of(party, 1.1))
    pipe.request(people_of([], 1.2))
    ros.wait_for(lambda: len(received) == 4)
    assert {g.group_id for g in received[2:] if not g.members} == {g.group_id for g in received[:2]}


def test_the_whole_way_from_a_bag_to_a_live_model_of_the_venue(ros, cli, tmp_path):
    localized = Pose(30.0, -7.0, 1.0)
    times = 100 + np.arange(20) / 2
    entries = [tf_entry("map", "odom", localized, t) for t in times]
    entries += [people_entry("/tracker/people", people_of(PARTY, t)) for t in times]
    venue = tmp_path / "venue"
    model = tmp_path / "venue.npz"
    assert cli("label", write_bag(tmp_path, entries), "-o", venue, "--count", 3).code == 0
    trained = cli("train", venue, "--method", "spatial-f", "-o", model)
    assert trained.code == 0, trained.err

    pipe = GroupPipe(ros, model=model)
    party = people_of(PARTY, 500.0)
    ros.wait_for_diagnostic("from 'odom' to 'map'", meanwhile=lambda: pipe.send(party))
    ros.send_transform("map", "odom", localized)
    answer = pipe.request(party)
    assert (members(answer), answer.header.frame_id) == (PARTY_GROUPS, "odom")
