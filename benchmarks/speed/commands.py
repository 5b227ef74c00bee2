"""Each command, as a whole process."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.report import print_table
from benchmarks.speed import scenes
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.bags.writer import mcap_writer
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import scan_message

FRAMES = (500, 5000)
COMMANDS = {
    "simulate mingle": "simulate mingle --people 20 --rate 10 {scene} -o party",
    "groups": "groups party/people.csv -o out.csv",
    "groups, spatial-F": "groups party/people.csv --method spatial-f -o out.csv",
    "groups, two recordings": "groups party/people.csv party -o out.csv",
    "groups, to MCAP": "groups party/people.csv -o party.mcap",
    "groups, from that bag": "groups party.mcap -o out.csv",
    "roles": "roles party/people.csv -o out.csv",
    "track, a laser's bag": "track laser.mcap -o out.csv",
    "approach": "approach party/people.csv --join 1 --start -1 -1 0 -o out.csv",
    "evaluate": "evaluate party -o out.csv",
    "train": "train party -o room.npz",
    "label": "label party/people.csv --count 5 -o labelled",
    "render": "render party/people.csv -o out.png",
}


def wall_seconds(*command: Any, folder: Path | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    # A robot that may not join has still done all its work.
    if done.returncode and "approach" not in command:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


def time_commands(frames: int) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with mcap_writer(folder / "laser.mcap") as write:
            for scan in scenes.scans(scenes.party(20, frames), 720):
                header = header_message(make_message, scan.t, scan.frame_id)
                write("/scan", scan.t, scan_message(make_message, header, scan))
        scene = f"--duration {frames * scenes.STEP} --seed {scenes.SEED}"
        lines = (line.format(scene=scene).split() for line in COMMANDS.values())
        return [wall_seconds("socialscene", *words, folder=folder) for words in lines]


def report() -> None:
    small, large = map(time_commands, FRAMES)
    rows = [
        (name, f"{few:.1f}", f"{many:.1f}", f"{many / few:.1f}")
        for name, few, many in zip(COMMANDS, small, large, strict=True)
    ]
    columns = ("20 people", *(f"{20 * frames:,} rows" for frames in FRAMES), "Ratio")
    print_table("Command line: seconds", columns, rows)

    starts = [("socialscene", "--help"), (sys.executable, "-c", "import numpy")]
    ours, numpy = (min(wall_seconds(*start) for _ in range(10)) * 1e3 for start in starts)
    row = (f"{ours:.0f}", f"{numpy:.0f}", f"{ours / numpy:.2f}")
    print_table("Start-up: ms", ("`socialscene --help`", "`import numpy`", "Ratio"), [row])
