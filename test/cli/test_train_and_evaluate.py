"""`socialscene train`, and `socialscene evaluate` on groups."""

import numpy as np
import pytest

from socialscene_core.errors import InputError
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Dataset, Labels, write_dataset
from socialscene_core.scene import Frame, InvolvementLevel
from support.scenes import PARTY, people_of, ring

# Too far apart for the default frustum, but a group in this venue.
WIDE_PAIR = ring("gh", (12.0, 2.0), 1.6)
TRUTH = {ids: frozenset(ids) for ids in ("abc", "de", "gh")}


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def make_venue(folder, frame_id="", rows=(*PARTY, *WIDE_PAIR), labels=None):
    frames = [Frame("", n, people_of(rows, float(n), frame_id)) for n in range(20)]
    by_frame = {("", n): labels or Labels(TRUTH) for n in range(20)}
    write_dataset(folder, Dataset("", frames, {"": by_frame}))
    return folder


@pytest.fixture
def venue(tmp_path):
    return make_venue(tmp_path / "venue")


@pytest.fixture
def model(cli, venue, tmp_path):
    assert cli("train", venue, "-o", tmp_path / "room.npz", "--method", "spatial-f").code == 0
    return tmp_path / "room.npz"


def exact_f1(result):
    return {row["dataset"]: float(row["f1"]) for row in result.rows if row["T"] == "1"}


def test_a_model_selects_its_method_and_beats_the_defaults_in_its_venue(cli, venue, model):
    assert exact_f1(cli("evaluate", venue, "--method", "spatial-f")) == {"venue": 0.8}
    assert exact_f1(cli("evaluate", venue, "--model", model)) == {"venue": 1.0}
    finder = GroupFinder(GroupSettings(model=str(model)))
    assert (finder.method, finder.frame_id) == ("spatial-f", "map")
    assert model.with_name("room.frustum.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_refuses_another_method_and_another_frame(cli, venue, model):
    refusal = cli("evaluate", venue, "--model", model, "--method", "learned").refusal
    assert "is a spatial-f model, but the method is learned" in refusal
    with pytest.raises(InputError, match="trained in the frame 'map'"):
        GroupFinder(GroupSettings(model=str(model))).update(people_of(PARTY, frame_id="odom"))


def test_a_model_with_impossible_values_is_refused(cli, venue, model):
    with np.load(model) as arrays:
        broken = {**arrays, "sigmas": 0 * arrays["sigmas"]}
    np.savez(model, **broken)
    assert "damaged" in cli("evaluate", venue, "--model", model).refusal


def test_the_frame_is_the_datas_own(cli, tmp_path):
    hall, model = make_venue(tmp_path / "hall", "hall"), tmp_path / "hall.npz"
    assert "hall and map" in cli("train", hall, "-o", model, "--frame", "map").refusal
    assert cli("train", hall, "-o", model, "--method", "spatial-f").code == 0
    assert GroupFinder(GroupSettings(model=str(model))).frame_id == "hall"


def test_train_fits_the_method_that_evaluate_scores_and_prints_that_score(cli, venue, tmp_path):
    model = tmp_path / "learned.npz"
    messages = cli("train", venue, "-o", model).err
    assert GroupFinder(GroupSettings(model=str(model))).method == "learned"
    trained = exact_f1(cli("evaluate", venue, "--folds", 5))["venue"]
    untrained = exact_f1(cli("evaluate", venue))["venue"]
    assert f"{trained:.3f} with the model, and {untrained:.3f} without" in messages


def test_train_says_when_its_model_is_worse_than_none(cli, data, tmp_path):
    venue = data / "conversations" / "coffee_break_seq1"
    messages = cli("train", venue, "--method", "spatial-f", "-o", tmp_path / "room.npz").err
    assert "use no model" in messages


def test_a_venues_own_associates_are_learned(cli, tmp_path):
    """Here, someone who waits with their back to a group is counted as its associate."""
    labels = Labels({"1": frozenset("abc")}, {"x": (InvolvementLevel.ASSOCIATE_OUT, "1")})
    venue = make_venue(tmp_path / "v", rows=[*ring("abc"), ("x", 1.5, 0, 0)], labels=labels)
    assert cli("train", venue, "-o", tmp_path / "v.npz", "--method", "spatial-f").code == 0
    before, after = (
        cli("evaluate", venue, *options).rows[-1]
        for options in ((), ("--model", tmp_path / "v.npz"))
    )
    assert (after["scored"], float(before["recall"]), float(after["recall"])) == (
        "associates",
        0,
        1,
    )


def test_folds_and_the_mean_of_several_sets(cli, venue, tmp_path):
    odd = make_venue(tmp_path / "odd", labels=Labels({"1": frozenset("af")}))
    result = cli("evaluate", venue, odd, "--method", "spatial-f", "--folds", 2)
    assert exact_f1(result) == {"venue": 1.0, "odd": 0.0, "mean": 0.5}


def test_another_detectors_output_is_scored(cli, venue, tmp_path):
    theirs = tmp_path / "theirs.csv"
    theirs.write_text("frame,group,id\n" + "".join(f"{n},1,a\n{n},1,b\n" for n in range(20)))
    rows = cli("evaluate", venue, "--detections", theirs).rows
    assert [(row["T"], float(row["f1"])) for row in rows] == [("0.667", 0.5), ("1", 0.0)]
    theirs.write_text("frame,group,id\n0,1,p1\n0,1,p2\n")
    assert "does not use the" in cli("evaluate", venue, "--detections", theirs).refusal


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--folds", 1), "2 or more"),
        (("--folds", 21), "20 labelled frames"),
        (("--folds", 2, "--model", "room.npz"), "trains its own"),
        (("--method", "filter"), "one of auto, learned, spatial-f"),
        (("--detections", "theirs.csv", "--folds", 2), "as they are"),
    ],
)
def test_mistakes_in_evaluate_are_one_line(cli, venue, options, cause):
    assert cause in cli("evaluate", venue, *options).refusal


def test_train_refuses_to_replace_its_input_or_to_learn_from_no_group(cli, venue, tmp_path):
    assert "is an input" in cli("train", venue, "-o", venue / "groups.csv").refusal
    alone = make_venue(tmp_path / "alone", labels=Labels({"1": frozenset("a")}))
    assert "no labelled group" in cli("train", alone, "-o", tmp_path / "room.npz").refusal
    assert not (tmp_path / "room.npz").exists()


def test_spatial_f_on_a_real_venue(cli, data):
    venue = data / "conversations" / "cocktail_party_dante"
    assert (
        exact_f1(cli("evaluate", venue, "--method", "spatial-f", "--folds", 5))[venue.name] > 0.68
    )
