import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest

from socialscene_core.errors import InputError
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.messages.common import seconds
from support.bags import FORMATS, pose_array, write_bag


def entries(count, start=0, topic="/poses"):
    rng = np.random.default_rng(start)
    for t in range(start, start + count):
        yield topic, t, pose_array(t, "odom", rng.normal(size=(8, 3)))


def stamps(path, topic="/poses"):
    with open_bag(path) as bag:
        return [round(seconds(entry.message.header.stamp)) for entry in bag.read([topic])]


def data_file(path):
    return path if path.is_file() else next(path.glob("test.*"))


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_is_read_in_the_order_of_time(tmp_path, kind, caplog):
    path = write_bag(tmp_path, [*entries(60, 60), *entries(9, topic="other"), *entries(60)], kind)
    assert stamps(path) == stamps(data_file(path)) == list(range(120))
    with open_bag(path) as bag:
        assert bag.counts == {"/poses": 120, "/other": 9}
    assert not caplog.messages


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_bag_gives_what_it_holds_and_says_so(tmp_path, kind, caplog):
    path = write_bag(tmp_path, entries(1200), kind)
    whole = data_file(path).read_bytes()
    data_file(path).write_bytes(whole[: len(whole) * 7 // 10])
    found = stamps(path)
    assert found == list(range(len(found)))
    assert 500 < len(found) < 1000
    assert "truncated" in caplog.text


@pytest.mark.parametrize("kind", ["ros1", "ros1-lz4", "sqlite3", "mcap", "mcap-storage"])
def test_no_damage_ends_in_a_traceback(tmp_path, kind):
    file = data_file(write_bag(tmp_path, entries(40), kind))
    whole, rng, outcomes = np.frombuffer(file.read_bytes(), np.uint8), np.random.default_rng(1), []
    for trial in range(60):
        broken = whole[: rng.integers(len(whole))] if trial % 2 else whole.copy()
        if not trial % 2:
            broken[rng.integers(len(whole), size=12)] = 255
        file.write_bytes(broken.tobytes())
        try:
            outcomes.append(len(stamps(file)))
        except InputError:
            outcomes.append(0)
    assert 0 < max(outcomes) <= 40


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_the_parts_of_a_killed_recording_are_read_by_their_numbers(tmp_path, kind, caplog):
    (folder := tmp_path / "run #1?").mkdir()
    for part in range(12):
        (scratch := tmp_path / str(part)).mkdir()
        file = data_file(write_bag(scratch, entries(3, 3 * part), kind))
        file.rename(folder / f"run_{part}{file.suffix}")
    (folder / f"run_12{file.suffix}").touch()
    assert stamps(folder) == list(range(36))
    assert "run_12" in caplog.text


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path):
    file = data_file(write_bag(tmp_path, entries(3), "sqlite3"))
    (killed := tmp_path / "killed").mkdir()
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        columns = "topic_id, timestamp, data"
        database.execute(f"INSERT INTO messages ({columns}) SELECT {columns} FROM messages")
        for name in ("test.db3", "test.db3-wal"):
            shutil.copy(file.with_name(name), killed)
    assert len(stamps(killed)) == 6


def test_a_bag_that_defines_no_types_is_read_by_ours_and_is_left_untouched(tmp_path):
    path = write_bag(tmp_path, entries(3), "sqlite3")
    with closing(sqlite3.connect(data_file(path), isolation_level=None)) as database:
        database.execute("DELETE FROM message_definitions")
    before = {file: file.read_bytes() for file in path.iterdir()}
    assert stamps(path) == [0, 1, 2]
    assert {file: file.read_bytes() for file in path.iterdir()} == before


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3", "a.db3.zstd", "a.txt"])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name):
    (tmp_path / name).write_text("id,x,y\n" * 100)
    with pytest.raises(InputError, match=name):
        stamps(tmp_path / name)


def test_memory_does_not_grow_with_a_ros1_bag(tmp_path):
    peaks = []
    for count in (500, 500, 5000):
        (folder := tmp_path / str(len(peaks))).mkdir()
        path = write_bag(
            folder, [("/poses", t, pose_array(t, "", [])) for t in range(count)], "ros1"
        )
        tracemalloc.start()
        with open_bag(path) as bag:
            assert sum(1 for _ in bag.read(["/poses"])) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
