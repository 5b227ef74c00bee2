import numpy as np
import pytest

from socialscene_core.errors import InputError
from socialscene_core.io.tables.csv_files import csv_writer
from socialscene_core.io.tables.dataset import Dataset, Labels, read_dataset, write_dataset
from socialscene_core.io.tables.people import COLUMNS, TableSettings, people_rows, read_table
from socialscene_core.scene import Frame, InvolvementLevel, People

HEADER = "frame,t,id,x,y,yaw"
ROWS = ["0,0.5,a,1.5,2.25,0.1", "0,0.5,b,2.5,2.25,", "1,1.5,a,1.75,2.0,-3.0", "1,1.5,b,2.5,2.0,3.0"]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **settings):
        (tmp_path / "people.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "people.csv", TableSettings(**settings))

    return read_text


def plain(frames):
    return [tuple(map(str, row)) for row in people_rows(frames)]


def test_a_clean_table_gives_its_values(read):
    first, second = read(CLEAN)
    assert (first.number, first.people.t, first.people.ids) == (0, 0.5, ("a", "b"))
    assert first.people.xy.tolist() == [[1.5, 2.25], [2.5, 2.25]]
    assert first.people.facing_known.tolist() == [True, False]
    assert second.people.yaw.tolist() == [-3.0, 3.0]


SAVED_OTHERWISE = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
        for line in CLEAN.split()
    ),
    "letter case": CLEAN.replace(HEADER, "Frame, T, ID, X (m), Y (m), Yaw"),
    "title": "Party, id and x of guests\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "unsorted": "\n".join([HEADER, *reversed(ROWS)]),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "frames as floats": CLEAN.replace("\n0,", "\n0.000,").replace("\n1,", "\n1.0e+00,"),
    "header again": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "other columns": "\n".join(f"note,{line}," for line in CLEAN.split()),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_table_saved_another_way_gives_the_clean_result(read, way):
    assert plain(read(SAVED_OTHERWISE[way])) == plain(read(CLEAN))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("t,name,x,y\n0,a,1,1", "columns id"),
        ("id,x,y\na,1,1", "column t"),
        ("t,id,x,y,X\n0,a,1,1,1", "two columns named 'x'"),
        ("t,id,x,y\n0,a,1,5,2,5", "decimal commas"),
        ("t;id;x;y\n0;a;1,234;2.5", "one decimal mark"),
        ("frame;id;x;y\n1,000;a;1;2", "whole number"),
        ("t,id,x,y\n0,a,one,2", "line 2: x must be a number"),
        ("t,id,x,y\n0,a,1,2\n0,b,1", "line 3: .* cut short"),
        ("t,id,x,y\n0,a,1,2\n,b,1,1", "line 3: t is empty"),
        ("t,id,x,y\n0,a,1,2\n0,a,2,2", "line 3: id 'a' is in this frame already"),
        ("t,id,x,y\n0,,1,2", "id is empty"),
        ("t,id,x,y,yaw\n0,a,1,2,180", "degrees"),
        ("t,id,x,y\n0,a,100,200\n0,b,190,200", "centimetres or pixels"),
        ("t,id,x,y\n0,a,52.50001,13.4\n0,b,52.50002,13.4", "too close for metres"),
        ("t,id,x,y\n" + "".join(f"{t},{'ab'[t % 2]},{t % 2},0\n" for t in range(9)), "take turns"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(InputError, match="UTF-8"):
        read(CLEAN, "utf-16")


def test_units_can_be_given(read):
    (frame,) = read("frame,id,x,y,yaw_deg\n5,a,100,200,90\n5,b,190,200,", scale=0.01, fps=10.0)
    assert frame.people.t == 0.5
    np.testing.assert_allclose(frame.people.xy, [[1, 2], [1.9, 2]])
    assert frame.people.yaw[0] == pytest.approx(np.pi / 2)


def test_someone_with_no_position_is_left_out_with_a_warning(read, caplog):
    (frame,) = read("t,id,x,y\n0,a,1,2\n0,b,nan,2\n0,c,inf,2")
    assert frame.people.ids == ("a",)
    assert "line 3" in caplog.text


def test_ids_stay_text_and_come_back_unchanged(tmp_path):
    ids = ["007", "7", "-1", "=1+1", "+a", "-a", "@a", "'=a", 'say "hi", ok', "Zoë"]
    people = People.of(0.0, ids, np.arange(20).reshape(-1, 2))
    with csv_writer(tmp_path / "out.csv", COLUMNS) as write:
        write(people_rows([Frame("", 0, people), Frame("", 1, People.of(1.0, [], []))]))
    text = (tmp_path / "out.csv").read_text()
    assert not any(f",{formula}," in text for formula in ("=1+1", "+a", "-a", "@a"))
    full, empty = read_table(tmp_path / "out.csv")
    assert sorted(full.people.ids) == sorted(ids)
    assert len(empty.people) == 0


def test_a_data_set_comes_back_whole(read, tmp_path):
    pair = Labels({"g": frozenset("ab")}, {"c": (InvolvementLevel.ASSOCIATE_OUT, "g")})
    labels = {"one": {("", 0): pair, ("", 1): Labels()}, "two": {("", 0): Labels()}}
    write_dataset(tmp_path / "set", Dataset("set", read(CLEAN), labels))
    dataset = read_dataset(tmp_path / "set")
    assert dataset.labels == labels
    assert plain(dataset.frames) == plain(read(CLEAN))


def test_listed_frames_with_no_group_are_labelled(read, tmp_path):
    read(CLEAN)
    (tmp_path / "groups.csv").write_text("Frame;Group;ID\n0;1;a\n0;1;b\n")
    (tmp_path / "labelled_frames.txt").write_text("0\n1\n")
    by_frame = read_dataset(tmp_path).labels[""]
    assert [by_frame["", n].groups for n in (0, 1)] == [[frozenset("ab")], []]


def test_a_mistyped_id_in_the_labels_is_named(read, tmp_path, caplog):
    read(CLEAN)
    (tmp_path / "groups.csv").write_text("frame,group,id\n0,1,a\n0,1,bb\n")
    read_dataset(tmp_path)
    assert "'bb'" in caplog.text


def test_labels_of_other_people_are_refused(read, tmp_path):
    read(CLEAN)
    (tmp_path / "groups.csv").write_text("frame,group,id\n0,1,p\n0,1,q\n")
    with pytest.raises(InputError, match="not in that frame"):
        read_dataset(tmp_path)
