"""Engagement and events on the command line and in the API, from tables and from bags."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from rosbags.highlevel import AnyReader

import socialscene_core as socialscene
from socialscene_core.visualization.colors import GREEN
from support.bags import people_entry, tf_entry, write_bag
from support.cli import read_rows
from support.scenes import PARTY, people_of, visitor

TIMES = (np.arange(110) / 5).tolist()
LEVELS = ["disengaged", "engaging", "engaged", "disengaging", "disengaged"]
EVENTS = [
    ("group_formed", "1", "a;b;c"),
    ("group_formed", "2", "d;e"),
    ("engaged", "", "v"),
    ("disengaged", "", "v"),
]


def robot_at(t):
    return (min(t / 2 - 1, 0.0), 0.0, 0.0)


def visit():
    rows = [(t, *row) for t in TIMES for row in [("7", *robot_at(t)), visitor(t), *PARTY]]
    return pd.DataFrame(rows, columns=["t", "id", "x", "y", "yaw"])


@pytest.fixture
def table(tmp_path):
    visit().to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


def results(cli, folder, *arguments):
    """The visitor's levels, the events and the ids in the people's table."""
    files = folder / "engagement.csv", folder / "events.csv"
    run = cli("groups", *arguments, "--engagement", files[0], "--events", files[1])
    assert run.code == 0, run.err
    engagement, events = (read_rows(file.read_text()) for file in files)
    assert list(engagement[0]) == ["sequence", "frame", "t", "id", "engagement", "probability"]
    levels = groupby(row["engagement"] for row in engagement if row["id"] == "v")
    return (
        [level for level, _ in levels],
        [(row["event"], row["group"], row["people"]) for row in events],
        {row["id"] for row in run.rows + engagement},
    )


def test_an_id_in_a_table_is_the_robot(cli, table, tmp_path):
    assert results(cli, tmp_path, table, "--robot", 7) == (LEVELS, EVENTS, set("abcdefv"))


def test_in_a_bag_the_robot_comes_from_tf(cli, tmp_path):
    entries = []
    for t in TIMES:
        entries.append(tf_entry("odom", "base", robot_at(t), 50 + t))
        entries.append(people_entry("/socialscene/people", people_of([visitor(t), *PARTY], 50 + t)))
    bag = write_bag(tmp_path, entries)
    assert results(cli, tmp_path, bag, "--base-frame", "base") == (LEVELS, EVENTS, set("abcdefv"))
    assert "--base-frame" in cli("groups", bag, "--engagement", tmp_path / "none.csv").err


def test_an_mcap_has_engagement_events_and_the_robot(cli, table, tmp_path):
    bag = tmp_path / "out.mcap"
    assert cli("groups", table, "--robot", 7, "-o", bag).code == 0
    with AnyReader([bag]) as reader:
        assert reader.topics["/socialscene/engagement"].msgcount == len(TIMES)
        assert reader.topics["/socialscene/events"].msgcount == len(EVENTS)
        drawn = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
    markers = [message.markers for message in drawn if hasattr(message, "markers")][50]
    lines = {round(m.color.g, 2): len(m.points) for m in markers if m.points}
    assert lines.pop(GREEN[1]) == 2
    assert list(lines.values()) > [3]  # The robot's trail.
    assert results(cli, tmp_path, bag) == (LEVELS, EVENTS, set("abcdefv"))


def test_a_missing_robot_is_refused_and_no_file_is_left(cli, table, tmp_path):
    output = tmp_path / "out.csv"
    assert "has no id 'r'" in cli("groups", table, "--robot", "r", "-o", output).refusal
    assert "--robot" in cli("groups", table, "-o", output, "--engagement", tmp_path / "e").refusal
    assert list(tmp_path.iterdir()) == [table]


def test_the_api_gives_the_same_tables():
    events = socialscene.find_groups(visit(), robot=7, result="events")
    assert events["event"].tolist() == [kind for kind, _, _ in EVENTS]
    assert events["people"].tolist()[0] == ("a", "b", "c")
    assert socialscene.episodes(visit(), robot=7)["group"].tolist() == [1, 2]
    engagement = socialscene.find_groups(visit(), robot=7, result="engagement")
    assert set(engagement.query("engagement == 'engaged'")["id"]) == {"v"}


def test_a_picture_shows_engagement_and_the_robots_path():
    axes = socialscene.plot(visit(), robot=7, at=10, ax=Figure().add_subplot())
    labels = {text.get_text() for text in axes.get_legend().get_texts()}
    assert labels >= {"engaged", "robot", "robot, each second"}
    ends = [line.get_xydata()[[0, -1]].tolist() for line in axes.lines if len(line.get_xydata())]
    assert [[0, 0], [1, 0]] in ends
    assert [[-1, 0], [0, 0]] in ends
