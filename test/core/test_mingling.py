from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from socialscene_core.common.geometry import Pose, heading, length, unit, wrap
from socialscene_core.scene import InvolvementLevel, People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling, mingling_dataset, varied_dataset
from socialscene_core.simulation.room import Room, reception_hall
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

CHANGING_GROUPS = Style(people=18, stay_duration=40.0, associate_fraction=0.4)


def rows_of(people, ids):
    return [people.ids.index(name) for name in ids]


def run_scene(scene, seconds, dt=1.0):
    return [(scene.step(dt), scene.labels) for _ in range(round(seconds / dt))]


@pytest.fixture(scope="module")
def party():
    return run_scene(Mingling(1, reception_hall(), CHANGING_GROUPS), 300)


def test_a_seed_fixes_the_scene():
    first, again, other = (Mingling(seed).step(20.0) for seed in (4, 4, 5))
    assert np.array_equal(first.xy, again.xy)
    assert not np.allclose(first.xy, other.xy)


def test_people_keep_out_of_the_furniture_and_of_each_other(party):
    for people, _ in party:
        assert reception_hall().clearance(people.xy).min() > 0.1
        assert (length(people.xy[:, None] - people.xy) + np.eye(len(people))).min() > 0.3


def test_groups_form_and_break_up(party):
    names = [set(labels.members) for _, labels in party]
    assert sum(len(after - before) for before, after in pairwise(names)) > 5
    assert sum(len(before - after) for before, after in pairwise(names)) > 5


def test_the_default_party_has_lasting_groups():
    seen = run_scene(Mingling(2, reception_hall()), 120)
    kept = [
        group in after.groups
        for (_, before), (_, after) in zip(seen, seen[10:], strict=False)
        for group in before.groups
    ]
    assert np.mean(kept) > 0.6


def test_each_level_stands_as_it_should(party):
    turned = {level: [] for level in InvolvementLevel}
    outside_ring = {level: [] for level in InvolvementLevel}
    for people, labels in party:
        members = {
            name: (InvolvementLevel.MEMBER, g) for g, ids in labels.members.items() for name in ids
        }
        for name, (level, group) in (members | labels.associates).items():
            ring = people.xy[rows_of(people, labels.members[group])]
            row = people.ids.index(name)
            inward = ring.mean(axis=0) - people.xy[row]
            turned[level].append(abs(wrap(heading(inward) - people.yaw[row])))
            outside_ring[level].append(length(inward) - length(ring - ring.mean(axis=0)).mean())
    assert np.median(turned[InvolvementLevel.MEMBER]) < 0.4
    assert np.median(turned[InvolvementLevel.ASSOCIATE_IN]) > 0.8
    assert np.median(turned[InvolvementLevel.ASSOCIATE_OUT]) < 0.4
    assert np.median(outside_ring[InvolvementLevel.ASSOCIATE_OUT]) > 0.5


def test_random_styles_give_valid_scenes_with_groups_of_2_to_12():
    sizes = Counter()
    for seed in range(30):
        dataset = varied_dataset(seed, duration=12.0, rate=0.25)
        for sequence, number, people, _ in dataset.frames:
            assert people.usable()[1] == []
            members = [name for ids in dataset.labels[""][sequence, number].groups for name in ids]
            assert len(set(members)) == len(members)
            assert set(members) <= set(people.ids)
            sizes.update(map(len, dataset.labels[""][sequence, number].groups))
    assert min(sizes) == 2
    assert max(sizes) <= 12
    largest_groups = Mingling(
        0,
        style=Style(people=36, group_size=30, alone_fraction=0, associate_fraction=0, split_rate=0),
    )
    assert [len(ids) for ids in largest_groups.labels.groups] == [12, 12, 12]


def test_passers_by_come_and_go_and_some_walk_together():
    seen = run_scene(Mingling(0, Room(20, 12), Style(passerby_fraction=1.0, walking_speed=1.2)), 60)
    assert len({name for people, _ in seen for name in people.ids}) > 3 * Style.people
    speeds = [
        length(people.velocity[rows_of(people, ids)].mean(axis=0))
        for people, labels in seen
        for ids in labels.groups
    ]
    assert np.median(speeds) > 0.7


def test_a_ring_opens_for_a_robot_and_turns_to_it():
    style = Style(
        people=4,
        group_size=9,
        stay_duration=1e6,
        alone_fraction=0,
        associate_fraction=0,
        open_fraction=0,
        yaw_jitter=0,
    )
    scene = Mingling(0, Room(30, 30), style)
    before = scene.step(1.0)
    center = before.xy.mean(axis=0)
    bearing = heading(before.xy[0] - center) + 0.3
    robot_xy = center + 1.25 * unit(bearing)
    after = scene.step(6.0, Pose(*robot_xy, bearing + np.pi))

    def turned(people):
        return np.abs(wrap(heading(robot_xy - people.xy) - people.yaw)).mean()

    assert scene.labels.groups == [frozenset(before.ids)]
    assert np.abs(wrap(heading(after.xy - center) - bearing)).min() > 0.7
    assert turned(after) < turned(before) - 0.2


def test_people_keep_clear_of_a_robot():
    scene = Mingling(3, Room(12, 6), Style(passerby_fraction=1.0))
    robot = Pose(6.0, 3.0, 0.0)
    distances = [length(scene.step(0.2, robot).xy - robot[:2]).min() for _ in range(300)]
    assert 0.4 < min(distances) < 1.0


def reports(noise, frames=200):
    tracker = NoisyTracker(noise, seed=0)
    ids = [str(row) for row in range(20)]
    return [tracker.update(People.of(t / 2, ids, np.zeros((20, 2)), 0.0)) for t in range(frames)]


def test_the_default_tracker_is_perfect():
    assert all(len(seen) == 20 and not seen.xy.any() for seen in reports(TrackerNoise(), 5))


def test_noise_has_the_size_that_was_asked_for():
    noise = TrackerNoise(position_noise=0.1, yaw_noise=0.3, dropouts=0.2, yaw_unknown=0.5)
    seen = reports(noise)
    yaw = np.concatenate([people.yaw for people in seen])
    assert np.concatenate([people.xy for people in seen]).std() == pytest.approx(0.1, rel=0.1)
    assert np.nanstd(yaw) == pytest.approx(0.3, rel=0.1)
    assert np.isnan(yaw).mean() == pytest.approx(0.5, abs=0.12)
    assert np.mean([len(people) for people in seen]) == pytest.approx(16, abs=1)


def test_labels_follow_changed_ids():
    dataset = mingling_dataset(0, 30.0, 1.0, noise=TrackerNoise(id_changes=6.0, dropouts=0.2))
    labelled = [name for ids in dataset.labels[""]["", 29].groups for name in ids]
    assert set(labelled) <= set(dataset.frames[29].people.ids)
    assert any("_" in name for name in labelled)


def test_guests_visit_a_parked_robot_face_it_and_leave():
    scene = Mingling(1, reception_hall(), Style(people=8, visit_interval=5.0))
    robot = Pose(6.0, 4.5, 0.0)
    engaged_for = Counter()
    visits = 0
    for _ in range(900):
        people = scene.step(0.2, robot)
        engaged_for = Counter({person: engaged_for[person] + 1 for person in scene.engaged})
        for person in (person for person, steps in engaged_for.items() if steps == 25):
            row = people.ids.index(person)
            to_robot = robot[:2] - people.xy[row]
            assert np.hypot(*to_robot) < 1.6
            assert np.cos(people.yaw[row] - np.arctan2(*to_robot[::-1])) > 0.5
            visits += 1
    assert visits >= 4
    while not scene.engaged:
        scene.step(0.2, robot)
    scene.step(0.2, Pose(5.0, 4.5, 0.0))
    assert not scene.engaged


def test_without_a_robot_visits_change_nothing():
    plain, visiting = (Mingling(2, style=Style(visit_interval=interval)) for interval in (0, 5))
    np.testing.assert_array_equal(plain.step(60).xy, visiting.step(60).xy)
