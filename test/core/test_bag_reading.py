import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing
from dataclasses import asdict

import numpy as np
import pytest

from socialscene_core.errors import InputError
from socialscene_core.io.bags import files, reader
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.bags.recovery import mcap, ros1, scan, sqlite
from socialscene_core.io.bags.typestore import known_types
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


def truncate(path):
    whole = data_file(path).read_bytes()
    data_file(path).write_bytes(whole[: len(whole) * 7 // 10])


def overwrite(file, fraction, data):
    """Replace bytes from the start of a disk block, about `fraction` into the file."""
    with file.open("r+b") as stream:
        stream.seek(int(fraction * file.stat().st_size) // 4096 * 4096)
        stream.write(data)


def raising(error):
    def fail(*_):
        raise error("injected bug")

    return fail


def mcap_record(opcode, body):
    return struct.pack("<BQ", opcode, len(body)) + body


def mcap_strings(*texts):
    return b"".join(struct.pack("<I", len(text)) + text.encode() for text in texts)


def write_mcap_without_message_index(path, times, layout):
    """Valid MCAP, as a recorder that is set to be fast writes it. rosbags cannot write it."""
    typename = "geometry_msgs/msg/PoseArray"
    definition, _ = known_types().generate_msgdef(typename, ros_version=2)
    schema = mcap_record(3, struct.pack("<H", 1) + mcap_strings(typename, "ros2msg", definition))
    channel = mcap_record(4, struct.pack("<HH", 1, 1) + mcap_strings("/poses", "cdr", ""))
    records = schema + channel
    for t in times:
        data = known_types().serialize_cdr(pose_array(t, "odom", []), typename)
        records += mcap_record(5, struct.pack("<HIQQ", 1, 0, t * 10**9, t * 10**9) + data)

    magic = b"\x89MCAP0\r\n"
    header = magic + mcap_record(1, mcap_strings("ros2", "test"))
    time_range = struct.pack("<QQ", min(times) * 10**9, max(times) * 10**9)
    size = struct.pack("<Q", len(records))
    counts = b"" if layout == "no counts" else struct.pack("<HQ", 1, len(times))
    statistics = struct.pack("<QHIIII", len(times), 1, 1, 0, 0, 0) + time_range
    summary = (
        schema + channel + mcap_record(11, statistics + struct.pack("<I", len(counts)) + counts)
    )
    if layout == "chunk index":
        records = mcap_record(6, time_range + size + bytes(8) + size + records)
        extent = struct.pack("<QQ", len(header), len(records))
        summary += mcap_record(8, time_range + extent + bytes(16) + size + size)
    body = header + records + mcap_record(15, bytes(4))
    path.write_bytes(body + summary + mcap_record(2, struct.pack("<QQI", len(body), 0, 0)) + magic)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_is_read_in_the_order_of_time_without_recovery(
    tmp_path, kind, caplog, monkeypatch
):
    monkeypatch.setattr(scan, "_scan", raising(AssertionError))
    path = write_bag(tmp_path, [*entries(60, 60), *entries(9, topic="other"), *entries(60)], kind)
    assert stamps(path) == stamps(data_file(path)) == list(range(120))
    with open_bag(path) as bag:
        assert bag.counts == {"/poses": 120, "/other": 9}
        assert list(bag.read([])) == []
    assert not caplog.messages


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_bag_gives_what_it_holds_and_says_so(tmp_path, kind, caplog):
    path = write_bag(tmp_path, entries(1200), kind)
    truncate(path)
    found = stamps(path)
    assert found == list(range(len(found)))
    assert 500 < len(found) < 1000
    assert "truncated" in caplog.text


@pytest.mark.parametrize("kind", ["ros1", "ros1-lz4", "sqlite3", "mcap", "mcap-storage"])
def test_no_damage_ends_in_a_traceback(tmp_path, kind):
    file = data_file(write_bag(tmp_path, entries(40), kind))
    whole = np.frombuffer(file.read_bytes(), np.uint8)
    rng = np.random.default_rng(1)
    outcomes = []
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
    folder = tmp_path / "run #1?"
    folder.mkdir()
    for part in range(12):
        scratch = tmp_path / str(part)
        scratch.mkdir()
        file = data_file(write_bag(scratch, entries(3, 3 * part), kind))
        file.rename(folder / f"run_{part}{file.suffix}")
    (folder / f"run_12{file.suffix}").touch()
    assert stamps(folder) == list(range(36))
    assert "run_12" in caplog.text


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path):
    file = data_file(write_bag(tmp_path, entries(3), "sqlite3"))
    killed = tmp_path / "killed"
    killed.mkdir()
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


@pytest.mark.parametrize("layout", ["no chunks", "no counts", "chunk index"])
@pytest.mark.parametrize("times", [[1, 2, 3, 4], [1, 3, 2, 4]])
def test_an_mcap_file_needs_no_message_index(tmp_path, layout, times, caplog):
    write_mcap_without_message_index(tmp_path / "a.mcap", times, layout)
    assert stamps(tmp_path / "a.mcap") == times
    assert not caplog.messages


def test_an_early_ros1_bag_whose_index_states_a_wrong_size_is_read_whole(data):
    with open_bag(data / "bags" / "old_ros1" / "roslib_header.bag") as bag:
        assert sum(bag.counts.values()) == 360


def test_damage_that_is_met_while_reading_loses_only_its_chunk_and_is_named(tmp_path, caplog):
    path = write_bag(tmp_path, entries(150), "ros1-bz2")
    data = bytearray(path.read_bytes())
    second_chunk = data.index(b"BZh9", data.index(b"BZh9") + 1)
    data[second_chunk + 20 : second_chunk + 40] = bytes(20)
    path.write_bytes(data)
    with open_bag(path) as bag:
        first_pass = [entry.receive_time for entry in bag.read(["/poses"])]
        second_pass = [entry.receive_time for entry in bag.read(["/poses"])]
    assert first_pass == second_pass == sorted({0, *first_pass, 149})
    assert 110 < len(first_pass) < 150
    assert f"{len(first_pass)} of 150 messages on /poses can be read" in caplog.text


@pytest.mark.parametrize("kind", ["ros1", "ros1-lz4", "sqlite3", "sqlite3-message", "mcap"])
@pytest.mark.parametrize("fill", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
@pytest.mark.parametrize("size", [4096, 40960])
def test_a_hole_loses_only_the_messages_in_it_and_is_named(tmp_path, kind, fill, size, caplog):
    written = list(entries(600))
    file = data_file(write_bag(tmp_path, written, kind))
    overwrite(file, 0.5, fill(size))
    with open_bag(file) as bag:
        found = {round(entry.receive_time): entry.message for entry in bag.read(["/poses"])}
    assert list(found) == sorted({0, *found, 599})
    assert 600 - size / 400 - 70 * (kind == "ros1-lz4") - 4 < len(found) < 600
    assert all(
        asdict(message.poses[-1]) == asdict(written[t][2].poses[-1]) for t, message in found.items()
    )
    assert "damaged" in caplog.text


@pytest.mark.parametrize("kind", ["ros1", "mcap"])
def test_topics_that_a_hole_at_the_start_held_are_taken_from_the_end(tmp_path, kind, caplog):
    file = data_file(write_bag(tmp_path, entries(100), kind))
    overwrite(file, 0.0, bytes(8192))
    found = stamps(file)
    assert found == list(range(found[0], 100))
    assert len(found) > 80
    assert "damaged" in caplog.text


@pytest.mark.parametrize("kind", ["mcap-storage", "mcap-file", "sqlite3-file"])
def test_a_hole_in_compressed_data_gives_the_rest_and_is_named(tmp_path, kind, caplog):
    file = data_file(write_bag(tmp_path, entries(5000), kind))
    overwrite(file, 0.9, bytes(40960))
    assert 2000 < len(stamps(file)) < 5000
    assert "damaged" in caplog.text


def test_a_ros1_chunk_whose_index_is_zeros_is_read(tmp_path, caplog):
    file = write_bag(tmp_path, entries(150), "ros1-lz4")
    data = bytearray(file.read_bytes())
    second_index = data.index(b"op=\x04", data.index(b"op=\x04") + 1) - 8
    data[second_index : second_index + 55] = bytes(55)
    file.write_bytes(data)
    assert stamps(file) == list(range(150))
    assert "damaged" in caplog.text


def test_track_continues_after_a_hole_and_names_it(cli, tmp_path):
    standing = [("/poses", n / 10, pose_array(n / 10, "odom", [(2, 0, 0)])) for n in range(1, 901)]
    file = data_file(write_bag(tmp_path, standing))
    overwrite(file, 0.4, bytes(4096))
    result = cli("track", file)
    assert len(result.rows) > 850
    assert float(result.rows[-1]["t"]) == 90
    assert "damaged (bytes" in result.err


@pytest.mark.parametrize("error", [TypeError, KeyError, AssertionError, ValueError])
@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
@pytest.mark.parametrize(
    ("module", "name", "truncated"),
    [
        (files, "Channel", False),
        (files, "Record", False),
        (reader, "deserializer", False),
        (None, "Channel", True),
        (None, "Record", True),
    ],
)
def test_a_bug_of_ours_is_not_taken_for_damage(
    tmp_path, monkeypatch, module, name, truncated, kind, error
):
    path = write_bag(tmp_path, entries(300 if truncated else 3), kind)
    if truncated:
        truncate(path)
        module = {"ros1": ros1, "sqlite3": sqlite, "mcap": mcap}[kind]
    # A class, so that `isinstance` still accepts it.
    monkeypatch.setattr(module, name, type(name, (), {"__new__": raising(error)}))
    with pytest.raises(error, match="injected bug") as raised:
        stamps(path)
    assert raised.type is error


def test_memory_grows_with_a_ros1_bag_by_its_index_and_not_by_its_messages(tmp_path):
    def peak_memory(count):
        folder = tmp_path / str(count)
        folder.mkdir()
        kilobyte_message = pose_array(0, "x" * 1000, [])
        path = write_bag(folder, [("/poses", t, kilobyte_message) for t in range(count)], "ros1")
        tracemalloc.start()
        with open_bag(path) as bag:
            assert sum(1 for _ in bag.read(["/poses"])) == count
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    peak_memory(1)  # Fills the caches of message types.
    bytes_per_message = (peak_memory(5000) - peak_memory(500)) / 4500
    assert bytes_per_message < 250
