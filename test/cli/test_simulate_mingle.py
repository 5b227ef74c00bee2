from socialscene_core.io.tables.dataset import read_dataset, read_labels
from socialscene_core.io.tables.people import read_table

SHORT = ("simulate", "mingle", "--duration", 4, "--rate", 2, "--people", 9)


def test_a_labelled_table_goes_to_standard_output(cli):
    rows = cli(*SHORT).rows
    assert len(rows) == 8 * 9
    assert rows == cli(*SHORT).rows != cli(*SHORT, "--seed", 1).rows
    assert all((row["involvement"] == "singleton") == (row["group"] == "") for row in rows)


def test_a_table_and_a_data_set_hold_the_same_scene(cli, tmp_path):
    for name in ("party.csv", "party"):
        assert cli(*SHORT, "--dropouts", 0.1, "-o", tmp_path / name).code == 0
    dataset, table = read_dataset(tmp_path / "party"), read_table(tmp_path / "party.csv")
    assert dataset.labels == read_labels(tmp_path / "party.csv")
    assert [f.people.xy.tolist() for f in dataset.frames] == [f.people.xy.tolist() for f in table]


def test_a_folder_with_files_in_it_is_left_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "holds files" in cli(*SHORT, "-o", tmp_path).refusal
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_senseless_and_endless_scenes_are_refused(cli):
    assert "people must be from 1" in cli("simulate", "mingle", "--people", 0).refusal
    assert "limit" in cli("simulate", "mingle", "--duration", 80000, "--rate", 100).refusal
