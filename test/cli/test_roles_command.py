import pytest

from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.people import COLUMNS, people_rows
from socialscene_core.scene import Frame
from support.cli import read_rows
from support.games import catch


@pytest.fixture
def table(tmp_path):
    with csv_writer(tmp_path / "catch.csv", COLUMNS) as write:
        write(people_rows(Frame("", number, people) for number, people in enumerate(catch())))
    return tmp_path / "catch.csv"


@pytest.fixture
def game(cli, tmp_path):
    options = ["--style", "paper", "--players", 3, "--duration", 10, "--sequences", 2]
    assert cli("simulate", "tag", *options, "-o", tmp_path / "game.csv").code == 0
    return tmp_path / "game.csv"


def test_roles_has_a_row_for_each_person_and_frame(cli, table):
    rows = cli("roles", table, "--game-on").rows
    assert list(rows[0]) == ["sequence", "frame", "t", "id", "role", "tagger_probability"]
    assert len(rows) == 3 * len(catch())
    assert [(r["id"], r["role"]) for r in rows[-3:]] == [
        ("cat", "runner"),
        ("mouse", "tagger"),
        ("owl", "runner"),
    ]


def test_options_write_tags_interactions_and_a_summary(cli, table, tmp_path):
    files = {name: tmp_path / f"{name}.csv" for name in ("tags", "interactions", "summary")}
    options = [word for name, path in files.items() for word in (f"--{name}", path)]
    own = ["--own-interactions", "beside: distance<1.5"]
    assert cli("roles", table, "--game-on", *options, *own).rows
    (tag,), interactions, (cat, mouse, _) = (read_rows(f.read_text()) for f in files.values())
    assert (tag["tagger"], tag["tagged"]) == ("cat", "mouse")
    assert {row["kind"] for row in interactions} >= {"chase", "avoid", "beside"}
    assert (cat["tags"], cat["times_tagged"], mouse["times_tagged"]) == ("1", "0", "1")
    assert float(cat["tagger_seconds"]) == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--first-taggers", "dog"], "'dog', who never plays"),
        (["--play-area", 1, 2, 3], "play_area"),
        (["--method", "guess"], "one of filter, pairwise"),
    ],
)
def test_a_mistake_leaves_no_output(cli, table, tmp_path, options, cause):
    assert cause in cli("roles", table, "-o", tmp_path / "out.csv", *options).refusal
    assert not (tmp_path / "out.csv").exists()


def test_no_output_replaces_the_input(cli, table):
    assert "is an input" in cli("roles", table, "--tags", table).refusal


@pytest.mark.parametrize(
    ("words", "roles"),
    [
        (["tag"], {"tagger", "runner"}),
        (["run"], {"none"}),
        (["run", "--style", "joggers"], {"none"}),
    ],
)
def test_simulate_writes_true_roles(cli, words, roles):
    rows = cli("simulate", *words, "--duration", 2, "--players", 3).rows
    assert (len(rows), {row["role"] for row in rows}) == (60, roles)


def test_simulate_refuses_a_game_with_no_runner(cli):
    assert "no runner" in cli("simulate", "tag", "--players", 2, "--taggers", 2).refusal


def test_evaluate_scores_a_method_and_its_written_output_alike(cli, game, tmp_path):
    (scores,) = cli("evaluate", game, "--method", "pairwise").rows
    assert 0.8 < float(scores["accuracy"]) < float(cli("evaluate", game).rows[0]["accuracy"])
    cli("roles", game, "--method", "pairwise", "-o", tmp_path / "found.csv")
    assert cli("evaluate", game, "--detections", tmp_path / "found.csv").rows == [scores]
    assert cli("evaluate", game, "--detections", game).rows[0]["accuracy"] == "1.0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sequence,frame,id,role\n0,1,1,it", "not 'it'"),
        ("sequence,frame,id,role\n0,1,x,tagger", "does not use the sequences"),
        ("sequence,t,id,role\n0,0.1,1,tagger\n0,0.1,1,runner", "line 3"),
        ("id,role\n1,tagger", "frame or t"),
    ],
)
def test_evaluate_refuses_detections_that_do_not_fit(cli, game, tmp_path, text, cause):
    (tmp_path / "found.csv").write_text(text)
    assert cause in cli("evaluate", game, "--detections", tmp_path / "found.csv").refusal
