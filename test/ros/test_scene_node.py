from collections import defaultdict

import pytest

pytest.importorskip("socialscene.msg")

from socialscene_core.common.timeline import MAX_GAP
from socialscene_core.io.messages.common import seconds
from socialscene_core.scene import InvolvementLevel
from socialscene_ros.common.interfaces import make_message
from support.pipes import members


def levels_and_companions(rows):
    """Everyone's level and companions, whatever the groups are called."""
    companions = defaultdict(set)
    for person, group, _ in rows:
        companions[group].add(person)
    return {person: (level, companions[group]) for person, group, level in rows}


def assert_replay_matches_the_command_line(ros, cli, table, **parameters):
    expected = defaultdict(list)
    for row in cli("groups", table, *(f"--{k}={v}" for k, v in parameters.items())).rows:
        expected[row["sequence"], row["frame"]].append(
            (row["id"], row["group"], row["involvement"])
        )
    received = ros.listen("socialscene/msg/Involvements", "socialscene/involvement")
    ros.start("group_node", lossless=True, **parameters)
    ros.wait_for(lambda: ros.node.count_publishers("socialscene/involvement"))
    player = ros.start("scene_node", table=table, speed=1e5, lossless=True)
    ros.wait_for(lambda: len(received) == len(expected) and player.popen.poll() == 0)
    for message, rows in zip(received, expected.values(), strict=True):
        live = [
            (p.person_id, p.group_id, InvolvementLevel(p.level).name.lower())
            for p in message.people
        ]
        assert levels_and_companions(live) == levels_and_companions(rows)
    return received


@pytest.mark.parametrize("method", ["learned", "spatial-f"])
def test_salsa_over_dds_gives_the_command_lines_groups_frame_for_frame(ros, cli, data, method):
    table = data / "conversations" / "salsa_ps" / "people.csv"
    received = assert_replay_matches_the_command_line(ros, cli, table, method=method)
    assert len(received) == 645
    assert seconds(received[0].header.stamp) == pytest.approx(0.2)


def test_sequences_stay_independent_in_a_replay(ros, cli, tmp_path):
    facing = [f"one,{t},a,0,0,0\none,{t},b,1,0,3.14" for t in range(5)]
    apart = [f"two,{t},a,0,0,2\ntwo,{t},b,1,0,1" for t in (4.1, 4.2)]
    (tmp_path / "t.csv").write_text("\n".join(["sequence,t,id,x,y,yaw", *facing, *apart]))
    received = assert_replay_matches_the_command_line(ros, cli, tmp_path / "t.csv")
    assert seconds(received[5].header.stamp) - seconds(received[4].header.stamp) > MAX_GAP


def test_a_bad_table_is_one_line(ros, tmp_path):
    (tmp_path / "t.csv").write_text("t,id,x,y,yaw\n0,a,0,0,90\n")
    (line,) = ros.start("scene_node", table=tmp_path / "t.csv").refusal().splitlines()
    assert "degrees" in line


def test_bringup_runs_a_party_and_its_robot_in_one_process(ros):
    groups = ros.listen("socialscene/msg/Groups", "socialscene/groups")
    scans = ros.listen("sensor_msgs/msg/LaserScan", "scan")
    transforms = ros.listen("tf2_msgs/msg/TFMessage", "/tf")
    drive = ros.publisher("geometry_msgs/msg/Twist", "cmd_vel")
    ros.start("bringup", nodes=["scene_node", "group_node"], robot=True, robot_start=[1, 1, 0])
    ros.wait_for(lambda: groups and len(members(groups[-1])) >= 2 and scans and transforms)
    assert transforms[-1].transforms[0].transform.translation.x == 1.0
    forward = make_message("geometry_msgs/msg/Twist")
    forward.linear.x = 0.5
    ros.wait_for(
        lambda: transforms[-1].transforms[0].transform.translation.x > 1.1,
        lambda: drive.publish(forward),
    )
