"""Exclusion zones, from their text to the people of a bag."""

import numpy as np
import pytest

from socialscene_core import InputError, read_recording
from socialscene_core.io.sources.zones import ZoneSettings
from socialscene_core.scene import People
from support.bags import people_entry, pose_array, tf_entry, write_bag
from support.robot_bags import write_robot_bag

RACK = (2.0, 0.0)
ZONE = "rack: 1 -0.6 3 0.6"
TRIANGLE = [[0, 0], [2, 0], [0, 1]]


def bag_of(folder, positions_at, ids=False, rate=10, seconds=8, transforms=(), topic="/found"):
    """`positions_at(t)` gives each position in `odom`, by name."""
    entries = list(transforms)
    for t in np.arange(0, seconds, 1 / rate).tolist():
        found = positions_at(t)
        names = found if ids else None
        people = People.of(100 + t, names, list(found.values()), frame_id="odom")
        entries.append(people_entry(topic, people))
    return write_bag(folder, sorted(entries, key=lambda entry: entry[1]))


def tracked(bag, zones=(ZONE,), **options):
    return read_recording(bag, exclusion_zones=zones, **options).dropna(subset=["x"])


def rack_and_visitor(t):
    return {"rack": RACK, "visitor": (5.0, 0.0)}


@pytest.mark.parametrize(
    "zone",
    [
        "0 0 2 0 0 1",
        "door: 0 0, 2 0, 0 1",
        "[[0, 0], [2, 0], [0, 1]]",
        TRIANGLE,
        np.array(TRIANGLE),
    ],
)
def test_a_zone_may_be_written_in_several_ways(zone):
    (parsed,) = ZoneSettings(exclusion_zones=[zone]).zones()
    assert parsed.corners.tolist() == TRIANGLE


@pytest.mark.parametrize("zone", ["0 0 4 0 4 2 2 2 2 4 0 4", "0.1 0.1 1.3 0.2 0.7 1.9 0.1 0.1"])
def test_a_zone_may_be_concave_or_repeat_its_first_corner(zone):
    assert ZoneSettings(exclusion_zones=zone).zones()[0].name == "zone 1"


@pytest.mark.parametrize(
    ("zone", "words"),
    [
        ("1 2 3", "two or more corners"),
        ("1 2 3 4 5", "two or more corners"),
        (1.5, "Each zone is one text"),
        ("rack 1 2 3 4", "a colon"),
        ("0 0 nan 1", "not finite"),
        ("0 0 0 5", "no area"),
        ("0 0 1 1 2 2", "no area"),
        ("0 0 1 0 0 1 1 1", "sides that cross"),
    ],
)
def test_a_bad_zone_is_named(zone, words):
    with pytest.raises(InputError, match=f"exclusion_zones: '{zone}' .*{words}"):
        ZoneSettings(exclusion_zones=[zone])


@pytest.mark.parametrize(
    ("topic", "ids"), [("/found", False), ("/found", True), ("/socialscene/people", True)]
)
def test_nobody_appears_in_a_zone(tmp_path, topic, ids):
    bag = bag_of(tmp_path, rack_and_visitor, ids, topic=topic)
    assert set(tracked(bag, zones=()).x.round(2)) == {2.0, 5.0}
    assert set(tracked(bag).x.round(2)) == {5.0}


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("rate", [3, 10, 30])
def test_someone_who_walks_past_the_rack_keeps_their_id(tmp_path, ids, rate):
    bag = bag_of(tmp_path, lambda t: {"rack": RACK, "walker": (t - 2, 0.4)}, ids, rate)
    people = tracked(bag)
    assert people.id.nunique() == 1
    assert people.x.to_numpy() == pytest.approx(people.t - 102, abs=0.15)
    assert people.x.min() < 0
    assert people.x.max() > 5
    assert set(people.frame.diff().dropna()) == {1}


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("jitter", [0.0, 0.1])
def test_the_track_of_someone_who_vanishes_at_the_rack_does_not_stay_on_it(tmp_path, ids, jitter):
    rng = np.random.default_rng(0)

    def positions_at(t):
        return {"rack": rng.normal(RACK, jitter)} | ({"walker": (t - 2, 0.1)} if t < 3.8 else {})

    people = tracked(bag_of(tmp_path, positions_at, ids, seconds=20))
    assert people.id.nunique() == 1
    assert 103.5 < people.t.max() < 106


@pytest.mark.parametrize("ids", [False, True])
def test_someone_who_starts_in_a_zone_is_reported_once_they_leave_it(tmp_path, ids):
    people = tracked(bag_of(tmp_path, lambda t: {"walker": (1.2 + 0.8 * t, 0.0)}, ids))
    assert 3.0 <= people.x.min() < 3.4


def test_a_position_that_is_not_finite_does_not_disturb_a_walker_in_a_zone(tmp_path):
    def positions_at(t):
        return {"lost": (np.nan, 0.0), "far": (np.inf, 0.0), "walker": (t - 2, 0.0)}

    people = tracked(bag_of(tmp_path, positions_at))
    assert people.id.nunique() == 1
    assert set(people.frame.diff().dropna()) == {1}


def test_a_reflection_that_walks_behind_a_mirror_is_nobody(tmp_path):
    def positions_at(t):
        distance = 0.3 + abs(4 - t)
        return {"walker": (-distance, 0.0), "reflection": (distance, 0.0)}

    people = tracked(bag_of(tmp_path, positions_at), zones=["mirror: 0 -2 6 2"])
    assert people.id.nunique() == 1
    assert people.x.max() < 0


def test_zones_are_in_map_where_the_bag_has_it_or_in_the_frame_that_is_named(cli, tmp_path):
    turned = [tf_entry("map", "odom", (10, 0, np.pi / 2), 99.0)]
    bag = bag_of(tmp_path, rack_and_visitor, transforms=turned)
    result = cli("track", bag, "--exclusion-zones", "9 1 11 3", "-9 -9 -8 -8")
    assert {float(row["x"]) for row in result.rows} == {5.0}
    assert "taken to be in 'map'" in result.err
    assert set(tracked(bag, zone_frame="/odom").x.round(2)) == {5.0}


def test_a_zone_in_the_robots_frame_moves_with_it(tmp_path):
    entries = []
    for t in np.arange(100, 105, 0.1).tolist():
        entries.append(tf_entry("odom", "base_link", (t - 100, 0, 0), t))
        entries.append(("/found", t, pose_array(t, "base_link", [(-1, 0, 0), (0, 2, 0)])))
    people = tracked(write_bag(tmp_path, entries), ["cart: -2 -1 0 1"], zone_frame="base_link")
    assert set(people.y.round(2)) == {2.0}


def test_zones_that_cannot_be_placed_are_reported(cli, tmp_path):
    late = [tf_entry("map", "odom", (0, 0, 0), 101.95)]
    bag = bag_of(tmp_path, rack_and_visitor, transforms=late)
    result = cli("track", bag, "--exclusion-zones", ZONE)
    assert "in 20 message(s): the zones are not applied: no transform from 'map'" in result.err
    assert {float(row["x"]) for row in result.rows if float(row["t"]) >= 102} == {5.0}
    assert "'hall'" in cli("track", bag, "--exclusion-zones", ZONE, "--zone-frame", "hall").refusal


def test_zones_with_a_table_are_refused(cli, tmp_path):
    table = tmp_path / "people.csv"
    table.write_text("t,id,x,y\n0,a,2,0\n")
    assert "only to bags" in cli("groups", table, "--exclusion-zones", ZONE).refusal


def test_a_zone_excludes_what_a_laser_finds(tmp_path):
    bag = write_robot_bag(tmp_path)
    everyone = tracked(bag, zones=())
    assert (everyone.x < 3.5).any()
    assert not (tracked(bag, zones=["2.5 2 3.5 3"]).x < 3.5).any()
