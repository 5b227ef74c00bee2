"""What users wrote and stored with version 0.1.0 still works."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest

from socialscene_core import find_groups, read_recording
from socialscene_core.io.bags.reader import open_bag
from support.examples import RELEASED, released_example


def run_example(name, **given):
    exec(released_example(name), given)
    return given


def test_the_example_of_groups_finds_the_pair(capsys):
    run_example("groups")
    assert capsys.readouterr().out.startswith("[0 1] [")


def test_the_example_of_roles_finds_one_tagger():
    assert len(run_example("roles")["roles"].taggers) == 1


def test_the_example_of_skeletons_gives_a_position_and_a_facing():
    joints = np.array([[(2, 0.2, 1.4), (2, -0.2, 1.4), (2, 0.1, 0.9), (2, -0.1, 0.9)]])
    names = run_example("skeletons", joints=joints, t=3.0)
    assert names["bodies"].position[0, :2] == pytest.approx([2, 0])
    assert names["bodies"].front[0] == pytest.approx([1, 0, 0], abs=0.01)
    assert names["bodies"].yaw_stddev[0] < 1
    assert names["people"].yaw == pytest.approx([0])


def test_the_example_of_the_simulator_has_labelled_groups():
    names = run_example("mingling")
    groups = names["scene"].labels.groups
    assert groups
    assert set().union(*groups) <= set(names["people"].ids)


@pytest.mark.parametrize(
    "name",
    [
        "scene.People",
        "scene.Groups",
        "groups.stage.GroupFinder",
        "play.stage.RoleFinder",
        "perception.skeletons.locate_bodies",
        "simulation.mingling.Mingling",
        "simulation.room.reception_hall",
        "simulation.tag.TagGame",
    ],
)
def test_a_released_name_is_defined_where_it_was(name):
    module, _, attribute = f"socialscene_core.{name}".rpartition(".")
    assert getattr(import_module(module), attribute).__module__ == module


def companions(result):
    """For each frame and person, the members of their group; empty for anyone who is not one."""
    members = result[result["involvement"] == "member"]
    by_group = members.groupby(["frame", "group"])["id"].agg(frozenset).to_dict()
    rows = result[["frame", "id", "group", "involvement"]].itertuples(index=False)
    return {
        (frame, person): by_group[frame, group] if involvement == "member" else frozenset()
        for frame, person, group, involvement in rows
    }


@pytest.mark.parametrize("model", ["learned", "spatial_f"])
def test_a_model_of_format_1_gives_the_groups_that_it_gave(model):
    stored = companions(pd.read_csv(RELEASED / f"{model}.groups.csv.gz", dtype={"id": str}))
    found = companions(find_groups(RELEASED / "people.csv", model=RELEASED / f"{model}.npz"))
    assert found.keys() == stored.keys()
    assert np.mean([found[key] == stored[key] for key in stored]) >= 0.99


def test_every_message_of_the_bag_opens_and_its_people_give_its_groups():
    with open_bag(RELEASED / "groups.mcap") as bag:
        entries = list(bag.read(bag.types))
        assert len(entries) == sum(bag.counts.values()) > 0
    stored = {
        (entry.number, person): frozenset(group.members)
        for entry in entries
        if entry.topic == "/socialscene/groups"
        for group in entry.message.groups
        for person in group.members
    }
    found = companions(find_groups(read_recording(RELEASED / "groups.mcap")))
    assert stored.keys() <= found.keys()
    assert np.mean([found[key] == stored.get(key, frozenset()) for key in found]) >= 0.99
