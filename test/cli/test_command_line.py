"""What all commands share, and `groups` and `render` on tables."""

import subprocess
import sys

import pytest
from matplotlib.image import imread
from PIL import Image

from socialscene_core.cli.main import COMMANDS
from socialscene_core.visualization.colors import group_colors
from support.cli import read_rows
from support.scenes import PARTY


@pytest.fixture
def table(tmp_path):
    rows = [f"{t},{i},{x},{y},{yaw}" for t in (0.0, 0.5, 1.0) for i, x, y, yaw in PARTY]
    (tmp_path / "party.csv").write_text("\n".join(["t,id,x,y,yaw", *rows]))
    return tmp_path / "party.csv"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    result = cli(command, "--help")
    assert (result.code, result.out.split()[:3]) == (0, ["usage:", "socialscene", command])


def test_the_list_of_commands_needs_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "socialscene_core", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "groups" in result.stdout
    assert "numpy" not in result.stderr


def test_groups_writes_a_row_a_person_and_its_further_tables(cli, table, tmp_path):
    rows = cli("groups", table, "--groups", tmp_path / "g", "--summary", tmp_path / "s").rows
    assert list(rows[0]) == ["sequence", "frame", "t", "id", "group", "involvement", "score"]
    last = {row["id"]: (row["group"], row["involvement"]) for row in rows if row["frame"] == "2"}
    assert last["a"] == last["b"] == last["c"] != last["d"] == last["e"]
    assert (last["a"][1], last["f"]) == ("member", ("", "singleton"))
    trio = next(row for row in read_rows((tmp_path / "g").read_text()) if row["members"] == "3")
    assert (float(trio["x"]), float(trio["y"])) == pytest.approx((2, 2), abs=0.05)
    a, *_, f = read_rows((tmp_path / "s").read_text())
    assert (a["member_seconds"], a["partners"], f["singleton_seconds"]) == ("1.0", "2", "1.0")


def test_several_recordings_are_told_apart(cli, table, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text("sequence,t,id,x,y\nfirst,0,z,1,1\n")
    rows, alone = cli("groups", table, other).rows, cli("groups", table).rows
    assert rows[:-1] == [row | {"sequence": str(table)} for row in alone]
    assert (rows[-1]["sequence"], rows[-1]["id"]) == (f"{other}:first", "z")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["groups", "absent.csv"], "no file or folder"),
        (["groups", "{}", "-o", "{}"], "is an input"),
        (["groups", "{}", "-o", "absent/out.csv"], "no folder absent"),
        (["groups", "{}", "--fps", "0"], "fps must be from"),
        (["groups", "{}", "--method", "guess"], "one of auto, learned, spatial-f"),
        (["groups", "{}", "--model", "{}"], "damaged"),
        (["groups"], "required"),
        (["grups"], "invalid choice"),
        (["render", "{}", "-o", "out.txt"], "must end in"),
        (["render", "{}", "-o", "out.png", "--at", "-5"], "no frame"),
    ],
)
def test_a_mistake_is_one_line_and_costs_nothing(cli, table, words, cause):
    before = table.read_bytes()
    result = cli(*(word.format(table) for word in words))
    assert cause in result.refusal
    assert (result.out, table.read_bytes()) == ("", before)


def test_a_picture_shows_each_group_in_its_colour(cli, table, tmp_path):
    assert cli("render", table, "-o", tmp_path / "out.png").code == 0
    pixels = imread(tmp_path / "out.png")[..., :3]
    areas = [(abs(pixels - color) < 0.01).all(axis=-1).sum() for color in group_colors([1, 2, 3])]
    assert [area > 1000 for area in areas] == [True, True, False]


def test_groups_in_one_picture_do_not_share_a_colour():
    assert len(set(group_colors([1, 9, 17, 2]))) == 4


def test_a_game_is_drawn_with_its_roles(cli, tmp_path):
    assert cli("simulate", "tag", "--duration", 15, "-o", tmp_path / "tag.csv").code == 0
    assert cli("render", tmp_path / "tag.csv", "-o", tmp_path / "out.svg").code == 0
    assert "tagger" in (tmp_path / "out.svg").read_text()


def test_an_animation_goes_on_until_the_robot_has_joined(cli, table, tmp_path):
    route = tmp_path / "route.csv"
    assert cli("approach", table, "--join", "d", "--start", 6, -2, 1.6, "-o", route).code == 0
    assert (
        cli("render", table, "--path", route, "--pictures", 8, "-o", tmp_path / "a.gif").code == 0
    )
    with Image.open(tmp_path / "a.gif") as animation:
        assert 4 <= animation.n_frames <= 8
