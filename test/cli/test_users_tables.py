"""Tables as users have them give the right result, or a message that names the cause."""

import csv
import math
import os
import stat
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageSequence

from support.cli import read_rows


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def write(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return name


def pair(header="frame,t,id,x,y,yaw", yaws=(0, 3.14), unit=1, frames=range(51), ids="ab"):
    """Two people 0.9 m apart along x, at 25 Hz. Times are in `unit` seconds."""
    rows = [
        (frame, round(frame / 25 / unit, 6), name, x, 0, yaw)
        for frame in frames
        for name, x, yaw in zip(ids, (0, 0.9), yaws, strict=True)
    ]
    return write("pair.csv", header, rows)


def seconds_of_talk(cli, table, *options):
    assert cli("groups", table, "--summary", "summary.csv", *options).code == 0
    with open("summary.csv") as file:
        return float(read_rows(file.read())[0]["member_seconds"])


@pytest.mark.parametrize(
    ("heading", "half_turn"),
    [
        *((name, 3.142) for name in ("heading", "theta", "Orientation [rad]", "body_yaw")),
        *((name, 180) for name in ("yaw (deg)", "Heading (°)", "theta_degrees")),
    ],
)
def test_a_facing_is_read_under_its_usual_names(cli, heading, half_turn):
    back_to_back = pair(f"frame,t,id,x,y,{heading}", yaws=(half_turn, 0))
    assert {row["involvement"] for row in cli("groups", back_to_back).rows} == {"singleton"}


@pytest.mark.parametrize(
    ("heading", "unit"),
    [("time", 1), ("Timestamp (s)", 1), ("t [ms]", 1e-3), ("time_us", 1e-6), ("t (min)", 60)],
)
def test_a_time_is_read_under_its_usual_names(cli, heading, unit):
    table = pair(f"frame,{heading},id,x,y,yaw", unit=unit)
    assert seconds_of_talk(cli, table) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("header", "options", "cause"),
    [
        ("frame,t,id,x,y,head_yaw", {}, "'head_yaw' looks like a facing"),
        ("frame,t,id,x,y,yaw (grad)", {}, "'yaw_grad' looks like a facing"),
        ("frame,t,id,x,y,qw", {}, "'qw' looks like a facing"),
        ("frame,t,id,x,y,heading", {"yaws": (0, 180)}, "looks like degrees"),
        ("frame,header.stamp.sec,id,x,y,yaw", {}, "looks like a time"),
        ("frame,time,id,x,y,yaw", {"unit": 1e-3}, "names no unit"),
        ("time,stamp,id,x,y,yaw", {}, "times in time and stamp"),
    ],
)
def test_a_time_or_a_facing_that_is_not_read_is_refused(cli, header, options, cause):
    assert cause in cli("groups", pair(header, **options)).refusal


def test_a_rate_makes_frame_numbers_the_time(cli):
    table = pair("frame,reaction_time,id,x,y,yaw")
    assert seconds_of_talk(cli, table, "--fps", 25) == pytest.approx(2)


@pytest.mark.parametrize(
    "words",
    [
        ["roles"],
        ["groups", "--summary", "out.csv"],
        ["groups", "-o", "out.mcap"],
        ["render", "-o", "out.gif"],
        ["approach", "--join", "a", "--start", 0.4, 3, 0],
    ],
)
def test_what_depends_on_seconds_needs_a_rate(cli, words):
    table = pair("frame,note,id,x,y,yaw", frames=range(3))
    assert "--fps" in cli(words[0], table, *words[1:]).refusal
    assert cli(words[0], table, *words[1:], "--fps", 25).code == 0


def test_times_in_nanoseconds_are_refused():
    rows = [(1_700_000_000 * 10**9 + step * 10**8, "a", 0, 0) for step in range(3)]
    words = ["approach", write("ns.csv", "t,id,x,y", rows), "--join", "a", "--start", "4", "0", "3"]
    command = [sys.executable, "-m", "socialscene_core", *words]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1
    assert "nanoseconds" in result.stderr


@pytest.mark.parametrize(
    ("frames", "seconds"), [([*range(51), *range(1300, 1351)], 4), ([0, *range(1300, 1351)], 2)]
)
def test_a_gap_in_the_recording_is_not_time_spent_talking(cli, frames, seconds):
    assert seconds_of_talk(cli, pair(frames=frames)) == pytest.approx(seconds, abs=0.05)


def test_frames_that_are_all_far_apart_count_in_full(cli):
    assert seconds_of_talk(cli, pair(frames=range(0, 1001, 125))) == 40


def test_an_episode_ends_at_a_gap_in_the_recording(cli):
    table = pair(frames=[*range(76), *range(1300, 1376)])
    assert cli("groups", table, "--episodes", "out.csv").code == 0
    with open("out.csv") as file:
        spans = [(row["start"], row["end"]) for row in read_rows(file.read())]
    assert spans == [("0.0", "3.0"), ("52.0", "55.0")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda yaw: -yaw, "far better mirrored"),
        (lambda yaw: yaw - math.pi / 2, "far better turned by 90°"),
        (lambda yaw: math.pi / 2 - yaw, "mirrored and then turned by 90°"),
        (lambda yaw: 0.0, "left out"),
    ],
)
def test_facings_in_another_convention_are_named(cli, change, message):
    rows = [
        (
            t,
            f"{group}{side}",
            4 * group + 0.45 * math.cos(angle),
            0.45 * math.sin(angle),
            angle + math.pi,
        )
        for t in range(10)
        for group in range(6)
        for side, angle in enumerate([group * math.pi / 6, group * math.pi / 6 - math.pi])
    ]
    assert cli("groups", write("right.csv", "t,id,x,y,yaw", rows)).err == ""
    changed = [(*row[:4], change(row[4])) for row in rows]
    assert message in cli("groups", write("wrong.csv", "t,id,x,y,yaw", changed)).err


def test_a_play_area_that_nobody_enters_is_named(cli):
    result = cli("roles", pair(), "--play-area", 50, 50, 800, 800, "-o", "out.csv")
    assert "ever in --play-area" in result.refusal


@pytest.fixture
def dataset(tmp_path):
    """Two pairs, 1 with 2 and 3 with 4, and 5 and 6 alone."""
    (tmp_path / "set").mkdir()
    write(
        "set/people.csv", "frame,id,x,y", [(0, person, 1.2 * person, 0) for person in range(1, 7)]
    )
    write("set/groups.csv", "frame,group,id", [(0, 1, 1), (0, 1, 2), (0, 2, 3), (0, 2, 4)])
    return "set"


def detections(groups, ids):
    return write(
        "found.csv", "frame,group,id", [(0, *row) for row in zip(groups, ids, strict=True)]
    )


@pytest.mark.parametrize("alone", ["-1", "-1.0", "\N{MINUS SIGN}1", "NA", "nan", "None", "alone"])
def test_the_usual_marks_for_no_group_mean_alone(cli, dataset, alone):
    found = detections([1, 1, 2, 2, alone, alone], range(1, 7))
    assert {row["f1"] for row in cli("evaluate", dataset, "--detections", found).rows} == {"1.0"}


@pytest.mark.parametrize("style", ["{:.1f}", "{:.6e}"])
def test_ids_that_were_saved_as_floats_are_the_same_people(cli, dataset, style):
    found = detections([1, 1, 2, 2], map(style.format, range(1, 5)))
    assert {row["f1"] for row in cli("evaluate", dataset, "--detections", found).rows} == {"1.0"}


@pytest.mark.parametrize("ids", [("1.0", "1.10"), ("007", "7"), ("1e3", "2")])
def test_other_ids_that_look_like_numbers_stay_as_they_are(cli, ids):
    assert {row["id"] for row in cli("groups", pair(ids=ids)).rows} == set(ids)


def test_detections_of_unknown_ids_are_refused(cli, dataset):
    found = detections([1, 1, 2, 2], range(4))
    assert "the ids '0'" in cli("evaluate", dataset, "--detections", found).refusal


def test_an_unknown_id_is_noticed_in_someone_alone(cli, dataset):
    found = detections([1, 1, 2, 2, -1, -1], range(2, 8))
    assert "the ids '7'" in cli("evaluate", dataset, "--detections", found).refusal


def test_an_option_that_is_given_twice_is_refused(cli, dataset):
    first = write("first.csv", "frame,group,id", [])
    second = detections([1, 1], [1, 2])
    result = cli("evaluate", dataset, "--detections", first, "--detections", second)
    assert "--detections is given twice" in result.refusal


@pytest.mark.parametrize("quoted_rows", [[3], [3, 4], [3, 20]])
@pytest.mark.parametrize("length", [30, 20_000])
def test_a_stray_quote_is_refused_with_its_line(cli, tmp_path, quoted_rows, length):
    lines = [f"{t},a,0.5,0," + ('"5 ft' if t in quoted_rows else "") for t in range(length)]
    (tmp_path / "note.csv").write_text("\n".join(["t,id,x,y,note", *lines]))
    assert "line 5: a quote is not closed" in cli("groups", "note.csv").refusal


def test_a_note_of_several_lines_is_read(cli):
    rows = [(t, "a", 0, 0, "tall, thin, quiet,\nwith a hat, and a bag") for t in range(3)]
    assert len(cli("groups", write("note.csv", "t,id,x,y,note", rows)).rows) == 3


def test_a_table_with_nobody_in_it_gives_an_empty_result(cli):
    nobody = write("nobody.csv", "frame,t,id,x,y,yaw,yaw_stddev,frame_id", [])
    assert cli("groups", nobody).rows == cli("roles", nobody).rows == []
    assert len(cli("groups", nobody, pair()).rows) == 102


def test_an_id_with_a_carriage_return_stays_one_cell(cli):
    ids = ("a\r=1+1", "b")
    assert cli("groups", pair(ids=ids), "-o", "out.csv").code == 0
    with open("out.csv", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [*ids] * 51


def test_control_characters_in_ids_give_a_valid_svg(cli):
    assert cli("render", pair(ids=("a\x01b", "c\x1b[31m")), "-o", "out.svg").code == 0
    assert ElementTree.parse("out.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(("rate", "seconds"), [(30, 1), (7.5, 2), (1, 3)])
def test_an_animation_lasts_as_long_as_the_recording(cli, rate, seconds):
    rows = [(step / rate, "a", step / rate, 0) for step in range(round(rate * seconds))]
    assert cli("render", write("walk.csv", "t,id,x,y", rows), "-o", "out.gif").code == 0
    with Image.open("out.gif") as animation:
        milliseconds = sum(frame.info["duration"] for frame in ImageSequence.Iterator(animation))
    assert milliseconds == 1000 * seconds


def test_a_party_with_a_short_chase_is_drawn_as_a_party(cli, tmp_path):
    game = cli("simulate", "tag", "--duration", 8).rows
    last = [row for row in game if row["t"] == game[-1]["t"]]
    standing = [row | {"t": 8 + step / 2} for step in range(200) for row in last]
    rows = [(row["t"], row["id"], row["x"], row["y"]) for row in game + standing]
    table = write("party.csv", "t,id,x,y", rows)
    assert "tagger" in {row["role"] for row in cli("roles", table).rows}
    for options, legend in [([], "o-space"), (["--between", 0, 8], "tagger")]:
        assert cli("render", table, "-o", "out.svg", *options).code == 0
        assert legend in (tmp_path / "out.svg").read_text()


def test_standard_output_by_name_is_appended_to(tmp_path):
    (tmp_path / "log").write_text("before\n")
    command = [sys.executable, "-m", "socialscene_core", "groups", pair(), "-o", "/dev/stdout"]
    with open("log", "a") as log:
        subprocess.run(command, stdout=log, check=True)
        log.write("after\n")
    lines = (tmp_path / "log").read_text().splitlines()
    assert (lines[0], len(lines), lines[-1]) == ("before", 105, "after")


def test_a_private_file_stays_private(cli, tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    assert cli("groups", pair(), "-o", "out.csv").code == 0
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == 0o600


@pytest.mark.parametrize(
    "words",
    [
        ["groups", "set", "-o", "out.xlsx"],
        ["groups", "set", "--groups", "out.json"],
        ["evaluate", "set", "-o", "out.csv.gz"],
        ["simulate", "tag", "-o", "out.mcap"],
        ["train", "set", "-o", "out.json"],
    ],
)
def test_an_output_is_never_in_another_format_than_its_name_says(cli, dataset, words):
    assert f"cannot write {words[-1]} as" in cli(*words).refusal
    assert not os.path.exists(words[-1])


def test_a_tsv_has_tabs(cli, tmp_path):
    assert cli("groups", pair(), "-o", "out.tsv").code == 0
    assert (tmp_path / "out.tsv").read_text().startswith("sequence\tframe\t")


def test_a_stuck_clock_adds_no_seconds(cli):
    rows = [
        (frame, 5.0, name, x, 0, yaw)
        for frame in range(50)
        for name, x, yaw in (("a", 0, 0), ("b", 0.9, 3.14))
    ]
    assert seconds_of_talk(cli, write("stuck.csv", "frame,t,id,x,y,yaw", rows)) == 0
