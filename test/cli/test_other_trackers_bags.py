"""Bags of leg_detector, of HuNavSim and of the older ZED wrapper, and old ROS 1 bags."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.skeletons import read_zed
from socialscene_core.io.messages.third_party import people_msgs_message, read_agents
from socialscene_core.scene import People
from support.bags import tf_entry, write_bag
from support.camera import zed_message
from support.other_trackers import LATENCY, agents_message, measurements_message, old_zed_message
from support.simulated_camera import skeletons_of

STAMPS = [100 + step / 8 for step in range(8)]
MOUNT = tf_entry("odom", "sensor", (1, 0, np.pi / 2), 99.0, "/tf_static")


def pair(t):
    return People.of(t, "ab", [(2, 0), (3, 1)], [1.0, -2.0], frame_id="sensor")


@pytest.mark.parametrize("has_definitions", [True, False])
@pytest.mark.parametrize(
    ("build", "ids", "yaw"),
    [
        (measurements_message, "ab", [np.nan, np.nan]),
        (agents_message, "ab", [1.0, -2.0]),
        (old_zed_message, "01", [1.0, -2.0]),
    ],
)
def test_their_people_keep_their_ids_and_stamps(cli, tmp_path, build, ids, yaw, has_definitions):
    entries = [("/found", t + LATENCY, build(make_message, pair(t))) for t in STAMPS]
    bag = write_bag(tmp_path, [MOUNT, *entries], "sqlite3")
    if not has_definitions:  # As before Iron.
        with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
            database.execute("DROP TABLE message_definitions")
            database.execute("UPDATE schema SET schema_version = 3")
    rows = cli("track", bag).rows
    assert [(float(row["t"]), row["id"]) for row in rows] == [(t, i) for t in STAMPS for i in ids]
    last = np.array(
        [[float(row[name] or "nan") for name in ("x", "y", "yaw")] for row in rows[-2:]]
    )
    assert last[:, :2] == pytest.approx(np.array([(1, 2), (0, 3)]), abs=0.01)
    assert last[:, 2] == pytest.approx(np.add(yaw, np.pi / 2), abs=0.02, nan_ok=True)


def test_of_leg_detectors_topics_the_people_are_chosen_and_the_legs_refused(cli, tmp_path):
    nobody = measurements_message(make_message, People.of(99.5, None, []))
    entries = [MOUNT, ("/people_tracker_measurements", 99.5, nobody)]
    for t in STAMPS:
        legs = measurements_message(make_message, pair(t), legs=True)
        entries.append(("/leg_tracker_measurements", t, legs))
        entries.append(
            ("/people_tracker_measurements", t, measurements_message(make_message, pair(t)))
        )
    bag = write_bag(tmp_path, entries, "ros1")
    result = cli("track", bag)
    assert (len(result.rows), result.err) == (2 * len(STAMPS), "")
    assert "single legs" in cli("track", bag, "--topic", "leg_tracker_measurements").refusal


def test_a_bag_with_both_of_hunavsims_topics_needs_no_choice(cli, tmp_path):
    agents = agents_message(make_message, pair(100.0))
    people = people_msgs_message(make_message, agents.header, pair(100.0))
    bag = write_bag(tmp_path, [("/human_states", 100.0, agents), ("/people", 100.0, people)])
    assert [row["id"] for row in cli("track", bag).rows] == ["a", "b"]


def test_agents_with_no_name_of_their_own_go_by_their_number():
    message = agents_message(make_message, People.of(0.0, ["", "x", "x", "y"], np.eye(4, 2), 0.0))
    assert read_agents(message).ids == ("0", "1", "2", "y")


def test_in_ros1_a_zed_has_an_instance_id_and_no_body_format():
    message = zed_message(make_message, 0.0, skeletons_of(pair(0.0)), "zed", body_format=0)
    for row, person in enumerate(message.objects):
        fields = vars(person) | {"label_id": 0, "instance_id": 7 + row}
        del fields["body_format"]
        message.objects[row] = SimpleNamespace(**fields)
    people = read_zed(message)
    assert people.ids == ("7", "8")
    assert people.yaw == pytest.approx([1.0, -2.0], abs=0.02)


def test_a_bag_with_the_header_of_roslib_is_tracked_and_not_called_damaged(cli, data, tmp_path):
    bag = data / "bags" / "old_ros1" / "roslib_header.bag"
    result = cli("groups", bag)
    assert result.code == 0
    assert "damaged" not in result.err
    with open_bag(bag) as opened:
        frames = [entry.message.header.frame_id for entry in opened.read(["/scan"])]
    assert frames == ["/laser"] * 360
    cut = tmp_path / "cut.bag"
    cut.write_bytes(bag.read_bytes()[:900_000])
    assert "truncated or damaged" in cli("groups", cut).err


def test_a_bag_in_an_older_format_is_refused_with_its_format(cli, tmp_path):
    bag = tmp_path / "old.bag"
    bag.write_bytes(b"#ROSRECORD V1.2\n" + bytes(100))
    assert "bag format 1.2" in cli("track", bag).refusal
