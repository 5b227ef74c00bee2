"""Each stage, called from Python."""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from benchmarks.report import print_table
from benchmarks.speed import scenes
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest
from socialscene_core.approach.world_state import WorldState
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.play.stage import PlaySettings, RoleFinder
from socialscene_core.scene import Groups

Update = Callable[[Any], object]

STAGES: dict[str, Callable[[], Update]] = {
    "Groups, learned": lambda: GroupFinder().update,
    "Groups, spatial-F": lambda: GroupFinder(GroupSettings(method="spatial-f")).update,
    "Roles, filter": lambda: RoleFinder().update,
    "Roles, pairwise": lambda: RoleFinder(PlaySettings(method="pairwise")).update,
    "Tracker, no ids given": lambda: Tracker().update,
}


def milliseconds(update: Update, frames: Sequence[Any]) -> float:
    times = []
    for frame in frames:
        start = time.process_time()
        update(frame)
        times.append(time.process_time() - start)
    return median(times) * 1e3


def megabytes(update: Update, frames: Sequence[Any]) -> float:
    tracemalloc.start()
    milliseconds(update, frames)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def first_plan(groups: Groups) -> None:
    mission = JoinTask(JoinRequest(plan_only=True), ApproachSettings())
    mission.update(WorldState(groups.people.t, scenes.ROBOT, groups, None, ()))


def report() -> None:
    parties = [scenes.party(*size) for size in ((5, 200), (20, 200), (200, 50), (2000, 15))]
    streams = [*parties, scenes.packed(2000, 8)]
    rows = []
    for name, make in STAGES.items():
        inputs = list(map(scenes.anonymous, streams)) if name.startswith("Tracker") else streams
        times = [f"{milliseconds(make(), stream):.2f}" for stream in inputs]
        rows.append((name, *times, f"{megabytes(make(), inputs[-1]):.0f}"))
    found = [list(map(GroupFinder().update, stream[:8])) for stream in streams]
    times = [f"{milliseconds(first_plan, stream):.2f}" for stream in found]
    rows.append(("A goal's first plan", *times, f"{megabytes(first_plan, found[-1]):.0f}"))
    columns = ("", "5 people", "20", "200", "2,000", "2,000 packed", "MB, packed")
    print_table("Python: ms a frame", columns, rows)

    beams = (360, 1440, 20_000)
    sweeps = [scenes.scans(parties[1][:50], count) for count in beams]
    times = [f"{milliseconds(LaserDetector().update, stream):.2f}" for stream in sweeps]
    print_table("Python: ms a scan", ("", *(f"{n:,} beams" for n in beams)), [("Laser", *times)])
