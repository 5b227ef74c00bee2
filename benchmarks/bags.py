"""Bags: speed and memory against length, the ROS4HRI recordings, and our transforms against tf2."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from benchmarks import tf2_agreement
from benchmarks.report import data_parser, print_table
from socialscene_core.io.bags.reader import open_bag
from socialscene_core.io.bags.tracking import read_bag
from socialscene_core.io.bags.typestore import known_types
from socialscene_core.io.messages.common import seconds, set_seconds

_SCAN = "sensor_msgs/msg/LaserScan"
_TOPIC = "/scan_base2"
# The kernel's own peak for a child starts at its parent's size, so the child reports its own.
_MEASURED_COMMAND = """
import re, sys, time
from socialscene_core.cli.main import main
assert main(sys.argv[1:]) == 0
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    following = data / "laser" / "following" / "person_following_outdoor_1.bag"
    columns = ("Bag", "Length, s", "CPU time, s", "Times real time", "Peak memory, MB")
    print_table("socialscene track", columns, _track_rows(following))
    columns = ("Bag", "People", "Frames", "With everyone", "Frame")
    print_table("ROS4HRI", columns, map(_hri_row, sorted(data.glob("bags/ros4hri/*/*.db3"))))
    if not tf2_agreement.have_tf2():
        sys.exit("tf2 is absent: apt install python3-tf2 python3-geometry-msgs python3-rospy")
    *counts, distance, angle = tf2_agreement.compare(trees=1000, seed=2027)
    columns = ("Both answer", "Both refuse", "One refuses", "Worst, m", "Worst, rad")
    print_table("Look-ups against tf2", columns, [(*counts, f"{distance:.0e}", f"{angle:.0e}")])


def _track_rows(source: Path) -> Iterator[tuple[Any, ...]]:
    with open_bag(source) as bag:
        scans = [entry.message for entry in bag.read([_TOPIC])]
    period = (seconds(scans[-1].header.stamp) - seconds(scans[0].header.stamp)) / (len(scans) - 1)
    yield "As recorded, ROS 1", *_measure(source, period * len(scans))
    for storage in ("ROS 1", "sqlite3", "MCAP"):
        for count in (len(scans) // 4, len(scans) * 3):
            with TemporaryDirectory() as folder:
                path = _repeated(Path(folder), storage, scans, count, period)
                yield f"Its scans as {storage}", *_measure(path, period * count)


def _repeated(folder: Path, storage: str, scans: list[Any], count: int, period: float) -> Path:
    """A bag of `count` scans, which are repeated if there are too few."""
    writer: Any
    if storage == "ROS 1":
        writer = rosbag1.Writer(folder / "scans.bag")
        store = get_typestore(Stores.ROS1_NOETIC)
        serialize = store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        store = known_types()
        writer = rosbag2.Writer(folder / "scans", version=8, storage_plugin=plugin)
        serialize = store.serialize_cdr
    with writer:
        connection = writer.add_connection(_TOPIC, _SCAN, typestore=store)
        for number in range(count):
            scan = scans[number % len(scans)]
            t = (number + 1) * period
            set_seconds(scan.header.stamp, t)
            writer.write(connection, round(t * 1e9), serialize(scan, _SCAN))
    return Path(writer.path)


def _measure(bag: Path, duration: float) -> tuple[str, ...]:
    """The cells of a row: `socialscene track` on a bag of `duration` seconds."""
    with TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-c",
            _MEASURED_COMMAND,
            "track",
            str(bag),
            "-o",
            f"{folder}/people.csv",
        ]
        output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    cpu, kilobytes = map(float, output.split())
    return f"{duration:.0f}", f"{cpu:.1f}", f"{duration / cpu:.0f}", f"{kilobytes / 1024:.1f}"


def _hri_row(file: Path) -> tuple[Any, ...]:
    frames = [frame.people for frame in read_bag(file.parent, {})]
    ids = {name for people in frames for name in people.ids}
    sizes = Counter(map(len, frames))
    return file.parent.name, len(ids), len(frames), sizes[len(ids)], frames[-1].frame_id


if __name__ == "__main__":
    main()
