"""The Python API: its functions give what the commands write, and its stages check their input."""

import array
import ast
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import socialscene_core as socialscene
from socialscene_core import GroupFinder, InputError, People, RoleFinder, Scan, Tracker
from socialscene_core.cli.main import main
from support.examples import ROOT, python_blocks
from support.scenes import PARTY, people_of


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds the data set `party` and the table `game.csv`."""
    folder = tmp_path_factory.mktemp("recordings")
    assert main(["simulate", "mingle", "--duration", "40", "-o", f"{folder}/party"]) == 0
    assert main(["simulate", "tag", "--duration", "40", "-o", f"{folder}/game.csv"]) == 0
    return folder


def standing(seconds, people=PARTY):
    rows = [(t / 2, *person) for t in range(2 * seconds + 1) for person in people]
    return pd.DataFrame(rows, columns=["t", "id", "x", "y", "yaw"])


def assert_same_as_csv(table, text):
    written = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    assert len(written) > 0
    pd.testing.assert_frame_equal(written, pd.read_csv(io.StringIO(text)), check_dtype=False)


@pytest.mark.parametrize(
    ("function", "recording", "words", "options"),
    [
        ("find_groups", "party", ["groups"], {}),
        ("find_groups", "party", ["groups", "--method", "spatial-f"], {"method": "spatial-f"}),
        ("find_roles", "game.csv", ["roles", "--game-on"], {"game_on": True}),
    ],
)
def test_a_data_frame_gives_what_the_command_writes(
    cli, folder, function, recording, words, options
):
    people = socialscene.read_recording(str(folder / recording))
    before = people.copy()
    result = getattr(socialscene, function)(people, **options)
    assert_same_as_csv(result, cli(*words, folder / recording).out)
    pd.testing.assert_frame_equal(people, before)


@pytest.mark.parametrize(
    ("command", "recording", "result"),
    [
        ("groups", "party", "groups"),
        ("groups", "party", "summary"),
        ("roles", "game.csv", "tags"),
        ("roles", "game.csv", "interactions"),
        ("roles", "game.csv", "summary"),
    ],
)
def test_each_further_table_can_be_the_result(cli, folder, tmp_path, command, recording, result):
    assert cli(command, folder / recording, f"--{result}", tmp_path / "out.csv").code == 0
    table = getattr(socialscene, f"find_{command}")(folder / recording, result=result)
    assert_same_as_csv(table, (tmp_path / "out.csv").read_text())


def test_a_bag_gives_the_same_groups_through_a_data_frame(data):
    bag = data / "laser" / "tamu" / "example2"
    people = socialscene.read_recording(bag)
    pd.testing.assert_frame_equal(socialscene.find_groups(people), socialscene.find_groups(bag))


def test_data_frames_as_pandas_leaves_them_give_the_same_groups():
    clean = standing(2).assign(id=lambda table: table["id"].map("abcdef".index))
    expected = socialscene.find_groups(clean)
    assert set(expected["id"]) == set("012345")
    variants = [
        clean.sample(frac=1, random_state=0),
        clean.set_index(["t", "id"]),
        clean.astype({"id": float}),
        clean.astype({"id": "category"}),
        clean.astype(str),
        clean.convert_dtypes(),
        clean.rename(columns={"x": "X (m)", "id": "ID"}),
    ]
    for variant in variants:
        pd.testing.assert_frame_equal(socialscene.find_groups(variant), expected)


def test_a_singleton_has_no_group_and_ids_stay_text():
    names = {"a": "=A1", "b": "'=A1", "c": "007", "d": "d", "e": "e", "f": "NA"}
    table = standing(1)
    result = socialscene.find_groups(table.assign(id=table["id"].map(names)))
    assert set(result["id"]) == set(names.values())
    assert set(result.loc[result["group"].isna(), "id"]) == {"NA"}


def test_several_data_frames_are_told_apart():
    result = socialscene.find_groups([standing(1), standing(1).assign(sequence="day")])
    assert result["sequence"].unique().tolist() == ["0", "1:day"]


def test_an_episode_is_a_group_that_lasts(cli, tmp_path):
    table = standing(10).replace({"id": {"b": "b;2"}})
    table = table[(table["t"] <= 3) | ~table["id"].isin(["d", "e"])]
    rows = (
        socialscene.episodes(table, min_duration=4)[["start", "end", "members"]].to_numpy().tolist()
    )
    assert rows == [[0.0, 10.0, ("a", "b;2", "c")]]
    assert len(socialscene.episodes(table)) == 2
    table.to_csv(tmp_path / "people.csv")
    assert cli("groups", tmp_path / "people.csv", "--episodes", tmp_path / "out.csv").code == 0
    assert pd.read_csv(tmp_path / "out.csv")["members"].tolist() == ['a;"b;2";c', "d;e"]


def test_a_trained_model_works_the_same_from_memory_and_from_its_file(cli, folder, tmp_path):
    party = folder / "party"
    model = socialscene.train(party, method="spatial-f", output=tmp_path / "room.npz")
    scores = socialscene.evaluate(party, model=model)
    assert_same_as_csv(scores, cli("evaluate", party, "--model", tmp_path / "room.npz").out)
    detections = socialscene.find_groups(party, model=tmp_path / "room.npz")
    pd.testing.assert_frame_equal(socialscene.evaluate(party, detections=detections), scores)


def test_roles_are_scored_in_a_data_frame(folder):
    truth = pd.read_csv(folder / "game.csv")
    assert socialscene.evaluate(truth, detections=truth)["accuracy"].tolist() == [1.0]


def test_plot_adds_to_the_callers_axes():
    axes = Figure().add_subplot()
    (wall,) = axes.plot([-20, 20], [0, 0])
    assert socialscene.plot(standing(1), ax=axes) is axes
    assert wall in axes.lines
    assert axes.get_xlim()[0] <= -20
    assert {text.get_text() for text in axes.texts} == set("abcdef")
    assert len(axes.patches) == 2  # The two o-spaces.


def test_plot_draws_one_result_of_a_stage():
    axes = socialscene.plot(GroupFinder().update(people_of(PARTY)), ax=Figure().add_subplot())
    assert len(axes.patches) == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda table: socialscene.find_groups(table, metod="x"), "did you mean method"),
        (lambda table: socialscene.find_roles(table, feedback=True), "no option feedback"),
        (lambda table: socialscene.find_groups(table, result="tags"), "result must be one of"),
        (lambda table: socialscene.find_groups(table, fps="fast"), "fps must be from"),
        (lambda table: socialscene.find_groups(table.drop(columns="y")), "lacks the columns y"),
        (lambda table: socialscene.find_groups(table.assign(x="left")), "row 0: x must be a num"),
        (lambda table: socialscene.find_groups(table.assign(id="a")), "in this frame already"),
        (lambda table: socialscene.find_groups(table.to_numpy()), "not ndarray"),
        (lambda table: socialscene.find_groups([]), "empty"),
        (lambda table: socialscene.read_recording("absent.csv"), "no file or folder"),
        (lambda table: socialscene.train(table), "path of a folder"),
        (lambda table: socialscene.find_groups(None), "not None"),
        (lambda table: socialscene.find_groups(table, summary=True), "not the path of a file"),
        (lambda table: socialscene.find_groups(table, model=3), "not the path of a file"),
        (lambda table: socialscene.episodes(table.assign(frame_id=table.t * 2)), "TF frame"),
        (lambda table: socialscene.find_groups(table.rename(columns={"yaw": "hdg"})), "a facing"),
        (lambda table: socialscene.plot(table, at="1"), "at must be a time"),
        (lambda table: socialscene.plot(table, between=3), "between must be two times"),
        (lambda table: socialscene.plot(table, ax="x"), "ax must be Axes"),
        (lambda table: socialscene.plot(table, at=-5), "runs from t = 0.0 to 1.0 s"),
        (lambda table: GroupFinder().update(table), "must be People"),
        (lambda table: GroupFinder().update(People.of(0, "a", (0, 0), 90)), "looks like degrees"),
        (lambda table: Tracker().update(table), "must be People"),
        (lambda table: socialscene.LaserDetector().update(table), "must be Scan"),
        (lambda table: GroupFinder({"method": "learned"}), "must be GroupSettings"),
        (lambda table: RoleFinder({"method": "filter"}), "must be PlaySettings"),
        (lambda table: People.of(1.7e18, "a", (0, 0)), "number of seconds"),
        (lambda table: GroupFinder().update(people_of(PARTY, 0)).member_ids(9), "not an id"),
        (lambda table: Scan(0, "laser", 0, 0.01, 0.1, 9, [[1.0]]), "ranges must have the shape"),
    ],
)
def test_a_mistake_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call(standing(1))


@pytest.mark.parametrize("stage", [GroupFinder, RoleFinder, Tracker])
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
def test_someone_with_no_position_is_left_out_and_changes_nothing_else(stage, bad):
    clean, faulty = stage(), stage()
    for step in range(20):
        people = people_of(PARTY, step / 10)
        xy = np.vstack([(bad, 0), people.xy])
        given = People.of(people.t, ["x", *people.ids], xy, [0, *people.yaw], frame_id="odom")
        expected = clean.update(people)
        result = faulty.update(given if step == 3 else people)
        assert repr(result) == repr(expected)


def test_repeated_ids_are_numbered_with_one_warning(caplog):
    finder = GroupFinder()
    for t in (0.0, 0.1):
        groups = finder.update(People.of(t, ["a", "a"], [(0, 0), (1, 0)], [0, np.pi]))
    assert groups.member_ids(0) == ("a#1", "a#2")
    assert len(caplog.messages) == 1


def test_missing_ids_are_empty():
    assert People.of(0, [None, np.nan, 7], np.zeros((3, 2))).ids == ("", "", "7")


def test_a_yaw_that_is_never_wrapped_may_grow():
    finder = GroupFinder()
    for turns in range(5):
        yaw = np.array([0, np.pi]) + 2 * np.pi * turns
        groups = finder.update(People.of(turns, "ab", [(0, 0), (1, 0)], yaw))
    assert groups.member_ids(0) == ("a", "b")


def test_a_scan_takes_ranges_as_rclpy_gives_them():
    scan = Scan(0.0, "laser", -1.0, 0.01, 0.1, 12.0, array.array("f", [5.0] * 200))
    assert scan.hits.all()
    assert len(socialscene.LaserDetector().update(scan)) == 0


def test_dates_and_durations_are_times():
    table = standing(5)
    durations = pd.to_timedelta(table["t"], unit="s")
    expected = socialscene.find_groups(table)
    pd.testing.assert_frame_equal(socialscene.find_groups(table.assign(t=durations)), expected)
    dates = pd.Timestamp("1970-01-01 02:00", tz="Europe/Athens") + durations
    pd.testing.assert_frame_equal(socialscene.find_groups(table.assign(t=dates)), expected)


def test_a_picture_of_a_table_with_no_times_states_none():
    table = standing(1).assign(frame=lambda rows: 2 * rows["t"]).drop(columns="t")
    axes = socialscene.plot(table, ax=Figure().subplots())
    assert "frame 2" in [axes.get_title(side) for side in ("left", "center")]


def test_type_checkers_see_the_names_that_are_exported():
    tree = ast.parse(Path(socialscene.__file__).read_text())
    aliases = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None}
    assert aliases == set(socialscene.__all__)
    assert all(getattr(socialscene, name).__name__ == name for name in aliases)


def test_the_stages_and_the_commands_do_not_import_pandas(folder):
    program = (
        "import sys; from socialscene_core import GroupFinder, LaserDetector, RoleFinder, Tracker;"
        "from socialscene_core.cli.main import main;"
        f"main(['groups', r'{folder / 'party'}']); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_the_examples_in_the_docs_run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for page in ("python.md", "play.md", "methods/mingling.md"):
        for block in python_blocks(ROOT / "docs" / page):
            exec(block, {})
    assert "('ann', 'bo')" in capsys.readouterr().out
    assert (folder / "party.png").is_file()


def test_the_example_program_reports_the_conversations(folder, tmp_path):
    command = [
        sys.executable,
        ROOT / "examples" / "who_talked.py",
        folder / "party",
        tmp_path / "a.png",
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0] == "14 people in 200 frames"
    assert len(lines) == 2 + len(socialscene.episodes(folder / "party", min_duration=10)) > 2
    assert (tmp_path / "a.png").is_file()
