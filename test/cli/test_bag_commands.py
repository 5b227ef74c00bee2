import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from socialscene_core.common.geometry import Pose, length
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import map_message, scan_message
from socialscene_core.io.tables.dataset import read_dataset
from socialscene_core.scene import OccupancyGrid
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from support.bags import people_entry, pose_array, tf_entry, write_bag
from support.cli import read_rows
from support.scenes import PARTY, PARTY_GROUPS, people_of

TIMES = (50 + np.arange(30) / 10).tolist()


def party(topic="/socialscene/people", frame_id="odom"):
    return [people_entry(topic, people_of(PARTY, t, frame_id)) for t in TIMES]


def poses(topic="/poses"):
    return [(topic, t + 7, pose_array(t, "/laser", [(2, 0, 0)])) for t in TIMES]


def positions(rows):
    return {(float(row["x"]), float(row["y"]), row["frame_id"]) for row in rows}


def last_groups(rows):
    last = [row for row in rows if row["frame"] == rows[-1]["frame"] and row["group"]]
    return {frozenset(r["id"] for r in last if r["group"] == row["group"]) for row in last}


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_track_numbers_frames_by_message_and_times_them_by_header(cli, tmp_path, kind):
    result = cli("track", write_bag(tmp_path, poses(), kind))
    assert result.out.startswith("frame,t,id,x,y,yaw,yaw_stddev,frame_id\n")
    assert [float(row["t"]) for row in result.rows] == pytest.approx(
        [TIMES[int(row["frame"])] for row in result.rows]
    )
    assert (result.rows[-1]["frame"], result.rows[-1]["yaw"]) == ("29", "")
    assert positions(result.rows) == {(2, 0, "laser")}
    assert "tracked in 'laser'" in result.err


def test_track_uses_the_tf_of_the_topics_own_robot(cli, tmp_path):
    entries = [*poses("/a/poses"), *poses("/b/poses")]
    for robot, x in (("a", 10), ("b", 20)):
        entries.append(tf_entry("base", "laser", (x, 0, 0), 70, f"/{robot}/tf_static"))
        entries += [tf_entry("odom", "base", (0, 1, 0), t, f"/{robot}/tf") for t in TIMES]
    bag = write_bag(tmp_path, entries)
    assert "/a/poses, /b/poses" in cli("track", bag).refusal
    assert positions(cli("track", "--topic", "b/poses", bag).rows) == {(22, 1, "odom")}
    assert positions(cli("track", bag, "--topic", "/a/poses", "--frame", "base").rows) == {
        (12, 0, "base")
    }
    assert "'laser' to 'map'" in cli("track", bag, "--topic", "/a/poses", "--frame", "map").refusal
    assert "/b/tf (tf2_msgs/msg/TFMessage" in cli("track", bag, "--topic", "/c").refusal


def test_track_fuses_several_topics(cli, tmp_path):
    other = [("/far", t + 7, pose_array(t, "laser", [(5, 5, 0)])) for t in TIMES]
    result = cli("track", write_bag(tmp_path, poses() + other), "--topic", "/poses,/far")
    assert positions(result.rows) == {(2, 0, "laser"), (5, 5, "laser")}


def test_track_finds_legs_and_discards_those_that_the_bags_map_explains(cli, tmp_path):
    laser = SimulatedLaser(Room(8.0, 8.0), Scanner(frame_id="laser"), 1)
    entries = []
    for t in TIMES:
        scan = laser.scan(people_of([("a", 4.0, 4.0, np.pi)], t), Pose(2.0, 4.0, 0.0))
        entries.append(
            ("/scan", t, scan_message(make_message, header_message(make_message, t, "laser"), scan))
        )
    entries += [
        tf_entry(*link, 49, "/tf_static")
        for link in (("map", "odom", (0, 0, 0)), ("odom", "laser", (2, 4, 0)))
    ]

    def found(folder, extra):
        folder.mkdir()
        rows = cli("track", write_bag(folder, entries + extra)).rows
        return sum(length(np.array(position[:2]) - (4, 4)) < 0.3 for position in positions(rows))

    cells = np.zeros((160, 160), np.int8)
    cells[74:86, 76:84] = 100
    grid = OccupancyGrid("map", 0.05, Pose(0, 0, 0), cells)
    assert found(tmp_path / "bare", [])
    assert not found(
        tmp_path / "mapped",
        [("/map", 49, map_message(make_message, header_message(make_message, 49, "map"), grid))],
    )


def test_our_own_tracks_are_preferred_and_are_not_tracked_again(cli, tmp_path):
    jumpy = [people_of([("a", t % 0.2 * 5, 1.0, 0.5)], t) for t in TIMES]
    bag = write_bag(tmp_path, poses() + [people_entry("/r/socialscene/people", p) for p in jumpy])
    found = [float(row["x"]) for row in cli("track", bag).rows]
    assert found == pytest.approx([people.xy[0, 0] for people in jumpy], abs=1e-4)


@pytest.mark.parametrize("command", ["groups", "roles"])
def test_a_bag_gives_what_its_table_gives(cli, tmp_path, command):
    bag = write_bag(tmp_path, party(), "ros1")
    assert cli("track", bag, "-o", tmp_path / "people.csv").code == 0
    from_bag, from_table = (cli(command, path).rows for path in (bag, tmp_path / "people.csv"))
    assert [list(row.values())[:5] for row in from_bag] == [
        list(row.values())[:5] for row in from_table
    ]
    assert len(from_bag) == len(PARTY) * len(TIMES)


def test_groups_writes_an_mcap_with_markers(cli, tmp_path):
    bag = write_bag(tmp_path, party("/tracker"))
    output = tmp_path / "groups.mcap"
    assert cli("groups", bag, "-o", output, "--summary", tmp_path / "summary.csv").code == 0
    with AnyReader([output]) as reader:
        counts = {name: topic.msgcount for name, topic in reader.topics.items()}
        assert counts.pop("/socialscene/events") == len(PARTY_GROUPS)
        assert set(counts.values()) == {len(TIMES)}
        last = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert {frozenset(g.members) for g in last["/socialscene/groups"].groups} == PARTY_GROUPS
    assert len(last["/socialscene/involvement"].people) == len(PARTY)
    assert {m.text for m in last["/socialscene/markers"].markers} >= set("abcdef")
    assert last_groups(cli("groups", output).rows) == PARTY_GROUPS
    assert len(read_rows((tmp_path / "summary.csv").read_text())) == len(PARTY)
    assert "is an input" in cli("groups", output, "-o", output).refusal


def test_sequences_follow_each_other_in_an_mcap(cli, tmp_path):
    table = tmp_path / "people.csv"
    output = tmp_path / "groups.mcap"
    table.write_text("sequence,t,id,x,y\na,-1,p,0,0\na,0,p,0,0\nb,0,q,1,1\nb,1,q,1,1\n")
    assert cli("groups", table, "-o", output).code == 0
    assert [(float(r["t"]), r["id"]) for r in cli("track", output).rows] == [
        (0, "p"),
        (1, "p"),
        (3, "q"),
        (4, "q"),
    ]


def test_label_gives_a_data_set_in_the_map_frame_with_a_picture_for_each_frame(cli, tmp_path):
    localized = [tf_entry("map", "odom", (100, 0, 0), t) for t in TIMES]
    bag = write_bag(tmp_path, localized + party())
    folder = tmp_path / "venue"
    assert "model-labelled" in cli("label", bag, "-o", folder, "--count", 2).err
    dataset = read_dataset(folder)
    assert [set(labels.groups) for labels in dataset.labels[""].values()] == [PARTY_GROUPS] * 2
    assert sorted(file.name for file in (folder / "pictures").iterdir()) == [
        "001_frame_7.png",
        "002_frame_22.png",
    ]
    assert len(dataset.frames) == len(TIMES)
    assert (dataset.frames[0].people.frame_id, dataset.frames[0].people.xy[5, 0]) == ("map", 104)
    assert "holds files already" in cli("label", bag, "-o", folder).refusal


def test_label_refuses_a_recording_with_no_two_people(cli, tmp_path):
    result = cli("label", write_bag(tmp_path, poses()), "-o", tmp_path / "venue")
    assert (result.code, (tmp_path / "venue").exists()) == (1, False)
    assert "nothing to label" in result.err


@pytest.mark.parametrize(
    ("name", "topic"),
    [("sqlite3", "/topic"), ("split_mcap", "/AAA"), ("empty", "/rosout"), ("zstd_mcap", "/clock")],
)
def test_a_bag_with_no_people_says_what_it_holds(cli, data, name, topic):
    assert topic in cli("groups", data / "bags" / "formats" / name).refusal


@pytest.mark.parametrize(
    ("name", "ids"), [("1p_GA_dis_1", {"dndaq"}), ("2p_AA_FV_eng_1", {"eloek", "ghfbv"})]
)
def test_the_ros4hri_bags_give_their_people_facing_the_camera(cli, data, name, ids):
    rows = cli("track", data / "bags" / "ros4hri" / name).rows
    assert {row["id"] for row in rows} == ids
    assert len(rows) == len(ids) * len({row["frame"] for row in rows}) > 90
    assert all(0.5 < float(row["x"]) < 2 for row in rows)
    assert np.mean([np.cos(float(row["yaw"])) for row in rows]) < -0.7
