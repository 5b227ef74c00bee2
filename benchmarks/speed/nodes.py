"""Each node, as a real process over DDS."""

import os
import sys
import time
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.report import print_table
from benchmarks.speed import scenes
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import scan_message
from socialscene_ros.common.interfaces import make_message
from support.ros import as_message
from tools.session import Session, keep_to_this_machine

PEOPLE = "socialscene/msg/People"
FRAMES, WARM_UP = 220, 20
PIPELINE = ["laser_node", "tracker_node", "group_node", "play_node"]
PIPELINE_SECONDS = 30.0


class Echo:
    """Sends a message, and times the answer as a subscriber gets it."""

    def __init__(self, session: Session, asks: tuple[str, str], answers: tuple[str, str]) -> None:
        self._session, self.times = session, []
        self._publisher, self._heard = session.publisher(*asks), session.listen(*answers)

    def connect(self, message: Any) -> None:
        self._session.wait_for(lambda: self._heard, lambda: self._publisher.publish(message), 0.5)

    def time(self, message: Any) -> None:
        pause(self._session, 0.01)
        self._heard.clear()
        start = time.perf_counter()
        self._publisher.publish(message)
        self._session.wait_for(lambda: self._heard)
        self.times.append(time.perf_counter() - start)


def pause(session: Session, seconds: float) -> None:
    end = time.monotonic() + seconds
    session.wait_for(lambda: time.monotonic() > end, every=seconds / 2, timeout=seconds + 10)


def latencies(count: int) -> list[float]:
    """Median milliseconds of the relay and of each node, taking turns on the same frames."""
    stream = scenes.party(count, FRAMES)
    people = list(map(as_message, stream))
    scans = [
        scan_message(make_message, header_message(make_message, scan.t, scan.frame_id), scan)
        for scan in scenes.scans(scenes.party(min(count, 20), FRAMES), 720)
    ]
    with Session() as session:
        session.spawn([sys.executable, "-m", "benchmarks.speed.relay"])
        session.start("group_node", "-r", "socialscene/people:=group/in")
        session.start("play_node", "-r", "socialscene/people:=play/in")
        session.start("tracker_node", sources=["tracker/in"], fixed_frame="odom")
        session.start("laser_node")
        routes = [
            ((PEOPLE, "relay/in"), (PEOPLE, "relay/out")),
            ((PEOPLE, "group/in"), ("socialscene/msg/Groups", "socialscene/groups")),
            ((PEOPLE, "play/in"), ("socialscene/msg/Roles", "socialscene/roles")),
            ((PEOPLE, "tracker/in"), (PEOPLE, "socialscene/people")),
            (("sensor_msgs/msg/LaserScan", "scan"), (PEOPLE, "socialscene/detections/laser")),
        ]
        echoes = [Echo(session, *route) for route in routes]
        detections = list(map(as_message, scenes.anonymous(stream)))
        for step, frame in enumerate(zip(people, people, people, detections, scans, strict=True)):
            for echo, message in zip(echoes, frame, strict=True):
                (echo.time if step else echo.connect)(message)
        return [median(echo.times[WARM_UP:]) * 1e3 for echo in echoes]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def status(pid: int, name: str) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{name}:")[2].split()[0])


def pipeline_cost() -> tuple[str, ...]:
    """A robot in the middle of 20 people, with TF and a map."""
    with Session() as session:
        roles = session.listen("socialscene/msg/Roles", "socialscene/roles")
        crowd = {"guests": 20, "seed": scenes.SEED, "robot_start": [6.0, 4.5, 0.0]}
        session.start("scene_node", "-r", "socialscene/people:=truth", robot=True, **crowd)
        pid = session.start("bringup", nodes=PIPELINE).popen.pid
        session.wait_for(lambda: len(roles) > WARM_UP)
        roles.clear()
        before = cpu_seconds(pid)
        pause(session, PIPELINE_SECONDS)
        return (
            f"{(cpu_seconds(pid) - before) / PIPELINE_SECONDS:.1%}",
            f"{status(pid, 'VmHWM') / 1e3:.0f}",
            f"{len(roles) / PIPELINE_SECONDS:.1f}",
            f"{mean(len(message.players) for message in roles):.1f}",
        )


def report() -> None:
    keep_to_this_machine()
    rows = []
    for count in (5, 20, 200):
        times = latencies(count)
        rows.append((count, *(f"{ms:.2f}" for ms in times), f"{times[1] / times[0]:.2f}"))
    columns = ("People", "Bare relay", "Groups", "Roles", "Tracker", "Laser", "Groups / relay")
    print_table("ROS: ms from publishing to the answer", columns, rows)
    columns = ("Share of a core", "MB", "Frames a second", "People in view")
    print_table("Laser, tracker, groups and play in one process", columns, [pipeline_cost()])
