import numpy as np
import pytest

pytest.importorskip("socialscene.msg")

from socialscene.msg import Engagement, Event, Involvement, Person
from socialscene_core.common.geometry import Pose, rotate
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import EngagementLevel, EventKind, InvolvementLevel
from support.pipes import GroupPipe, members
from support.ros import as_message
from support.scenes import PARTY, PARTY_GROUPS, people_of, visitor


def test_groups_and_involvement_carry_the_header_of_their_input(ros):
    involvement = ros.listen("socialscene/msg/Involvements", "socialscene/involvement")
    pipe = GroupPipe(ros)
    message = as_message(people_of(PARTY, 1_700_000_000.0, "floor"))
    message.header.stamp.nanosec = 123_456_789
    found = pipe.request(message)
    assert found.header == message.header
    assert members(found) == PARTY_GROUPS
    trio = next(group for group in found.groups if "a" in group.members)
    assert (trio.center.x, trio.center.y) == pytest.approx((2, 2), abs=0.1)
    assert 0.2 < trio.radius < 0.8
    assert 0.5 < trio.confidence <= 1
    ros.wait_for(lambda: involvement, lambda: pipe.publisher.publish(message))
    levels = {p.person_id: (p.level, p.group_id) for p in involvement[-1].people}
    assert (levels["a"], levels["f"]) == ((Involvement.MEMBER, trio.id), (Involvement.SINGLETON, 0))


def test_the_levels_are_those_of_the_message():
    assert all(getattr(Involvement, level.name) == level for level in InvolvementLevel)
    assert all(getattr(Engagement, level.name) == level for level in EngagementLevel)
    assert all(getattr(Event, kind.name) == kind for kind in EventKind)


def stand_with_visitor(ros, pipe, times, rows=PARTY):
    """Send frames with a visitor. The robot is at the origin, by a chain of three frames."""
    ros.send_transform("base_footprint", "base_link", Pose(0.0, 0.0, 0.0))
    for t in times:
        ros.send_transform("odom", "carrier", Pose(2.0, 0.0, 0.0), t)
        ros.send_transform("carrier", "base_footprint", Pose(-2.0, 0.0, 0.0), t)
        ros.send_transform("base_link", "wheel", Pose(0.0, 0.2, t), t)
        pipe.request(people_of([visitor(8), *rows], t))


@pytest.mark.parametrize("lossless", [False, True])
def test_engagement_is_published_while_tf_has_the_robot(ros, lossless):
    engagement = ros.listen("socialscene/msg/Engagements", "socialscene/engagement")
    events = ros.listen("socialscene/msg/Event", "socialscene/events")
    pipe = GroupPipe(ros, lossless=lossless)
    pipe.request(people_of([], 1.0))
    ros.wait_for(lambda: ros.node.count_publishers("socialscene/events"))
    assert not engagement
    times = iter(np.arange(1.5, 50, 0.1))
    ros.wait_for(lambda: len(events) == 3, lambda: stand_with_visitor(ros, pipe, [next(times)]))
    ids = {frozenset(group.members): group.id for group in pipe.answers[-1].groups}
    assert {(event.kind, event.group_id, frozenset(event.people)) for event in events} == {
        (Event.ENGAGED, 0, frozenset("v")),
        *((Event.GROUP_FORMED, ids[group], group) for group in PARTY_GROUPS),
    }
    t = next(times)
    stand_with_visitor(ros, pipe, [t])
    ros.wait_for(lambda: engagement[-1].header == pipe.answers[-1].header)
    first, *others = engagement[-1].people
    assert (first.person_id, first.level, first.distance) == ("v", Engagement.ENGAGED, 1.0)
    assert [other.level for other in others] == [Engagement.DISENGAGED] * len(PARTY)

    pipe.request(people_of([visitor(8), *PARTY], t + 6))
    ros.wait_for(lambda: events[-1].kind == Event.DISENGAGED)
    assert seconds(engagement[-1].header.stamp) == pytest.approx(t)


def test_rep_155_has_each_persons_engagement(ros):
    topic = "/humans/persons/{}/engagement_status"
    engaged = ros.listen("hri_msgs/msg/EngagementLevel", topic.format("v"))
    apart = ros.listen("hri_msgs/msg/EngagementLevel", topic.format("p7_b"))
    pipe = GroupPipe(ros, hri_groups=True)
    times = iter(np.arange(1.0, 50, 0.1))
    ros.wait_for(
        lambda: apart and engaged and engaged[-1].level == engaged[-1].ENGAGED,
        lambda: stand_with_visitor(ros, pipe, [next(times)], [("7 b", 5.0, 5.0, 0.0)]),
    )
    assert apart[-1].level == apart[-1].DISENGAGED
    pipe.request(people_of([], next(times)))
    ros.wait_for(lambda: engaged[-1].level == engaged[-1].UNKNOWN)
    pipe.request(people_of([], next(times) + 6))
    ros.wait_for(lambda: not ros.node.count_publishers(topic.format("v")))


def test_a_rep_155_group_that_has_dispersed_never_returns(ros):
    received = ros.listen("hri_msgs/msg/Group", "/humans/interactions/groups", latched=True)
    pipe = GroupPipe(ros, hri_groups=True)
    pipe.request(people_of(PARTY[:3], 1.0))
    ros.wait_for(lambda: received)
    pipe.request(people_of([], 1.1))
    pipe.request(people_of(PARTY[:3], 1.2))
    ros.wait_for(lambda: len(received) == 3)
    first, dispersed, again = (group.group_id for group in received)
    assert first == dispersed != again


def test_an_untouched_orientation_is_an_unknown_facing():
    message = as_message(people_of([]))
    message.people = [Person(), Person(yaw_stddev=0.1), Person(yaw_stddev=0.1), Person()]
    message.people[2].pose.orientation.w = 0.0
    message.people[3].pose.orientation.z = 1.0
    np.testing.assert_allclose(read_people(message).yaw, [np.nan, 0, np.nan, np.pi / 2])


def test_ids_persist_and_are_not_reused_after_a_restart(ros):
    pipe = GroupPipe(ros)
    first, later = ({g.id for g in pipe.request(people_of(PARTY, t)).groups} for t in (1.0, 1.5))
    assert first == later
    assert pipe.process.stop() == 0
    ros.start("group_node")
    assert min(g.id for g in pipe.request(people_of(PARTY, 2.0)).groups) > max(first) > 0


def test_groups_keep_their_ids_when_feedback_is_set(ros):
    pipe = GroupPipe(ros)
    before = {group.id for group in pipe.request(people_of(PARTY, 1.0)).groups}
    assert ros.set_parameter("group_node", "feedback", False).successful
    assert {group.id for group in pipe.request(people_of(PARTY, 1.1)).groups} == before


def test_markers_show_the_scene_and_are_deleted_with_it(ros):
    drawn = ros.listen("visualization_msgs/msg/MarkerArray", "socialscene/markers")
    pipe = GroupPipe(ros)
    ros.wait_for(lambda: drawn, lambda: pipe.request(people_of(PARTY, 1.0)))
    shown = drawn[0].markers
    assert {marker.text for marker in shown} >= set("abcdef")
    pipe.request(people_of([], 1.1))
    gone = ros.wait_for(lambda: [a for a in drawn if seconds(a.markers[0].header.stamp) > 1.05])
    assert [(m.id, m.action) for m in gone[0].markers] == [(m.id, m.DELETE) for m in shown]


def test_a_venue_model_needs_its_frame_and_answers_in_the_input_frame(ros, cli, tmp_path):
    rows = [f"{n},{i},{x},{y},{yaw},map" for n in range(5) for i, x, y, yaw in PARTY]
    labels = [f"{n},{min(ids)},{i}" for n in range(5) for ids in PARTY_GROUPS for i in ids]
    (tmp_path / "people.csv").write_text("\n".join(["frame,id,x,y,yaw,frame_id", *rows]))
    (tmp_path / "groups.csv").write_text("\n".join(["frame,group,id", *labels]))
    assert cli("train", tmp_path, "-o", tmp_path / "room.npz").code == 0
    pipe = GroupPipe(ros, model=tmp_path / "room.npz")
    in_odom = [(i, *rotate(np.array([x - 10, y]), -1.0), yaw - 1.0) for i, x, y, yaw in PARTY]
    message = as_message(people_of(in_odom, 1.0))
    status = ros.wait_for_diagnostic("'odom' to 'map'", meanwhile=lambda: pipe.send(message))
    assert ("method", "learned") in [(entry.key, entry.value) for entry in status.values]
    assert not pipe.answers
    ros.send_transform("map", "odom", Pose(10.0, 0.0, 1.0))
    found = pipe.request(message)
    trio = next(group for group in found.groups if "a" in group.members)
    assert (members(found), found.header.frame_id) == (PARTY_GROUPS, "odom")
    assert (trio.center.x, trio.center.y) == pytest.approx(rotate(np.array([-8, 2]), -1), abs=0.1)
