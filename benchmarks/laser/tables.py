"""The tables of accuracy and of speed."""

import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.laser import recordings, scenes
from benchmarks.laser.recordings import Tally
from benchmarks.report import print_table
from socialscene_core.learning.shipped.data.laser.recordings import read_scans
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from support.lasers import turning_laser

WALKER_BAGS = (
    ("office/marine_pos.bag", "/scan"),
    ("office/marine_test.bag", "/scan"),
    ("two_heights/robair_16-55-12.bag", "/scan"),
    ("two_heights/robair_16-55-12.bag", "/scan2"),
    ("two_lasers/scans_demo.bag", "/front_scan"),
    ("two_lasers/scans_demo.bag", "/rear_scan"),
)
TIMED_BAGS = (
    (recordings.FOLLOWING_BAG, recordings.FOLLOWING_TOPIC),
    ("freiburg/bag", "/scan"),
    ("ydlidar_x4/bag", "/scan"),
    ("office/marine_pos.bag", "/scan"),
)
CONFIDENCE_BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.97), (0.97, 1.0))
SEEDS = range(100, 112)


def real_scans(folder: Path) -> None:
    wheelchair = recordings.wheelchair(folder)
    x4 = recordings.ydlidar_x4(folder)
    freiburg, _ = recordings.nobody(folder / "freiburg" / "bag")
    mines, mines_groups = recordings.nobody(folder / "mines" / "bag")
    office, _ = recordings.nobody(folder / "office" / "marine_neg.bag")
    following = recordings.following(folder)
    frozen = recordings.frozen_walkers(folder)
    rows = [
        [f"wheelchair: found, of {wheelchair.labels} labels", len(wheelchair.errors)],
        [
            "wheelchair: false people; id switches",
            f"{wheelchair.false_count}; {wheelchair.switches}",
        ],
        ["wheelchair: MOTA", wheelchair.mota],
        [f"ydlidar_x4: found, of {x4.labels} people", f"{x4.found:.1%}"],
        ["ydlidar_x4: others a scene", x4.false_per_scan],
        ["freiburg: false people a scan", freiburg.false_per_scan],
        ["mines: false people a scan", mines.false_per_scan],
        ["mines: scans with a group", f"{mines_groups:.1%}"],
        ["office, empty: false people a scan", office.false_per_scan],
        [f"tamu: ids, for {recordings.TAMU_HEAD_COUNTS} people", recordings.tamu_id_counts(folder)],
        ["following: labels matched", f"{following.found:.1%}"],
        ["following: id switches", following.switches],
        ["following: mean error, m", np.mean(following.errors)],
        ["leg_tracker, empty: false people a scan", recordings.empty_room(folder).false_per_scan],
        [f"leg_tracker, frozen scans: found, of {frozen.labels} people", f"{frozen.found:.1%}"],
    ]
    print_table("People in real scans", ["Measure", "Result"], rows)

    walkers = [recordings.walkers(folder / bag, topic) for bag, topic in WALKER_BAGS]
    rows = [
        [*name, tally.labels, f"{tally.found:.1%}", tally.false_per_scan]
        for name, tally in zip(WALKER_BAGS, walkers, strict=True)
    ]
    print_table("Walkers before a fixed laser", ["Bag", "Topic", "Labels", "Found", "Others"], rows)
    calibration([wheelchair, x4, freiburg, mines, office, *walkers])


def calibration(tallies: list[Tally]) -> None:
    confidence, is_person = np.array([report for tally in tallies for report in tally.reports]).T
    rows = []
    for low, high in CONFIDENCE_BANDS:
        band = (confidence > low) & (confidence <= high)
        if band.any():
            rows.append(
                [f"{low} to {high}", band.sum(), confidence[band].mean(), is_person[band].mean()]
            )
    print_table("Confidence of tracks", ["Band", "Reports", "Stated", "Are people"], rows)


def simulated_scenes() -> None:
    rows = []
    for mapped in (True, False):
        false, groups = np.array([scenes.hall_of_chairs(seed, mapped) for seed in SEEDS]).T
        rows.append(["yes" if mapped else "no", false.mean(), false.max(), f"{groups.mean():.1%}"])
    columns = ["Map", "False people a scan", "In the worst hall", "Scans with a group"]
    print_table(f"{len(SEEDS)} halls with six chairs", columns, rows)

    rows = []
    for clockwise in (False, True):
        results = np.vstack([turning_laser(seed, clockwise) for seed in SEEDS])
        percentiles = np.sort(results, axis=0)[[len(results) // 2, int(0.95 * len(results))]]
        rows.append(["reversed" if clockwise else "as stated", *percentiles.T.ravel()])
    columns = ["Order of beams", "Error, m: median", "95 %", "Speed, m/s: median", "95 %"]
    print_table("Someone who stands, seen by a 5 Hz laser that turns at 1 rad/s", columns, rows)


def speed(folder: Path) -> None:
    rows = []
    for bag, topic in TIMED_BAGS:
        scans = read_scans(folder / bag, topic)
        detector = LaserDetector()
        tracker = Tracker()
        started = time.process_time()
        for scan in scans:
            tracker.update(detector.update(scan))
        in_python = (time.process_time() - started) / len(scans)
        by_command = command_seconds(folder / bag, topic) / len(scans)
        rows.append([str(bag), len(scans[0].ranges), len(scans), in_python * 1e3, by_command * 1e3])
    columns = ["Bag", "Beams", "Scans", "Detector and tracker", "socialscene track, with start-up"]
    print_table("Processor time, in ms a scan", columns, rows)


def command_seconds(bag: Path, topic: str) -> float:
    """The processor time of `socialscene track`, from start-up to the last row."""
    command = [sys.executable, "-m", "socialscene_core", "track", str(bag), "--topic", topic]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
