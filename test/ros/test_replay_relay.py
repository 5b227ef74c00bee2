import sys

import pytest

pytest.importorskip("socialscene.msg")

from support.ros import as_message
from support.scenes import PARTY, people_of

RELAY = [sys.executable, "-m", "socialscene_ros.replay.relay", "--ros-args"]


@pytest.mark.parametrize("live_node", ["tracker_node", "group_node", "approach_node"])
def test_results_keep_their_usual_topics_until_a_live_node_starts(ros, live_node):
    heard = ros.listen("socialscene/msg/People", "/a/socialscene/people")
    replayed = ros.publisher("socialscene/msg/People", "/a/replay/socialscene/people")
    relay = ros.spawn([*RELAY, "-r", "__ns:=/a"])
    message = as_message(people_of(PARTY))
    ros.wait_for(lambda: heard, lambda: replayed.publish(message))
    assert [person.id for person in heard[0].people] == [row[0] for row in PARTY]

    ros.start(live_node, "-r", "__ns:=/a")
    ros.wait_for(lambda: "/a/replay/socialscene/groups" in relay.output)

    def is_relayed(topic):
        publishers = ros.node.get_publishers_info_by_topic(f"/a/socialscene/{topic}")
        return "replay_relay" in [publisher.node_name for publisher in publishers]

    ros.wait_for(lambda: not is_relayed("people") and not is_relayed("groups"))


def test_markers_are_asked_for_only_while_someone_listens(ros):
    typename = "visualization_msgs/msg/MarkerArray"
    replayed = ros.publisher(typename, "replay/socialscene/markers")
    ros.spawn(RELAY)
    ros.wait_for(lambda: ros.node.count_subscribers("replay/socialscene/groups"))
    assert not replayed.get_subscription_count()
    heard = ros.listen(typename, "socialscene/markers")
    ros.wait_for(lambda: heard, lambda: replayed.publish(replayed.msg_type()))


def test_rviz_is_told_where_the_frame_of_a_recording_without_tf_is(ros):
    transforms = ros.listen("tf2_msgs/msg/TFMessage", "replay/rviz/tf_static", latched=True)
    replayed = ros.publisher("socialscene/msg/People", "replay/socialscene/people")
    ros.spawn([*RELAY, "-p", "rviz_frame:=true"])
    message = as_message(people_of(PARTY, frame_id="map"))
    ros.wait_for(lambda: transforms, lambda: replayed.publish(message))
    (transform,) = transforms[0].transforms
    assert (transform.header.frame_id, transform.child_frame_id) == ("odom", "map")
