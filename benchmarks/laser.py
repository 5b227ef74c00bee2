"""People from real laser recordings: accuracy, false people, people who stand, and speed."""

import csv
import resource
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from benchmarks.report import data_parser, print_table
from socialscene_core.common.geometry import length, unit
from socialscene_core.common.threads import use_one_blas_thread
from socialscene_core.learning.shipped.data import real_legs
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People, Scan

FOLLOWING_BAG = Path("following", "person_following_outdoor_1.bag")
FOLLOWING_TOPIC = "/scan_base2"
MATCH_DISTANCE = 0.75  # m, from a label to the track that matches it.
FROZEN_MATCH_DISTANCE = 0.5  # m. The same, in frozen scans.
FROZEN_EVERY = 5  # scans
FROZEN_REPEATS = 20
CLUSTER_DISTANCE = 0.55  # m. Points nearer to each other belong to one person.
MIN_POINTS = 3  # of a person.


def track(scans: Iterable[Scan]) -> list[People]:
    detector = LaserDetector()
    tracker = Tracker()
    return [tracker.update(detector.update(scan)) for scan in scans]


def following(tracked: list[People], labels: Path) -> tuple[float, int, float]:
    """The fraction of labels matched, the id switches and the mean error, as in CLEAR MOT."""
    with labels.open() as file:
        rows = list(csv.DictReader(file))
    errors = []
    switches = 0
    followed = None
    for row in rows:
        people = tracked[int(row["scan_index"])]
        distances = length(people.xy - (float(row["x"]), float(row["y"])))
        near = {
            name: distance
            for name, distance in zip(people.ids, distances, strict=True)
            if distance <= MATCH_DISTANCE
        }
        if near and followed not in near:
            switches += followed is not None
            followed = min(near, key=near.__getitem__)
        if near:
            errors.append(near[followed])
    return len(errors) / len(rows), switches, float(np.mean(errors))


def false_people(folder: Path) -> tuple[float, float]:
    """People a scan in the empty room: over the part that was not fitted on, and over all of it."""
    lasers = [
        [
            len(people)
            for people in track(real_legs.read_scans(folder / real_legs.EMPTY_ROOM, topic))
        ]
        for topic in real_legs.EMPTY_ROOM_TOPICS
    ]
    held_out = [counts[int(real_legs.TRAINING_FRACTION * len(counts)) :] for counts in lasers]
    return float(np.concatenate(held_out).mean()), float(np.concatenate(lasers).mean())


def frozen_people(folder: Path) -> tuple[float, int]:
    """The fraction of people found when a scan that was not fitted on is repeated, and their count.

    The people are the clusters of points that are in front of the room's background.
    """
    recording = real_legs.OPEN_FLOOR
    scans = real_legs.read_scans(folder / recording.file_name, recording.topic)
    on_people = real_legs.label_walkers(scans, recording.max_range) == real_legs.PERSON
    found = []
    for number in range(int(real_legs.TRAINING_FRACTION * len(scans)), len(scans), FROZEN_EVERY):
        scan = scans[number]
        beams = on_people[number]
        if beams.sum() < MIN_POINTS:
            continue
        people = track(replace(scan, t=n / 10) for n in range(FROZEN_REPEATS))[-1]
        points = unit(scan.angles[beams]) * scan.ranges[beams, None]
        cluster_of = fclusterdata(points, CLUSTER_DISTANCE, "distance")
        for cluster in np.flatnonzero(np.bincount(cluster_of) >= MIN_POINTS):
            distances = length(people.xy - points[cluster_of == cluster].mean(axis=0))
            found.append((distances < FROZEN_MATCH_DISTANCE).any())
    return float(np.mean(found)), len(found)


def command_seconds(bag: Path, topic: str) -> float:
    """The processor time of `socialscene track`, from start-up to the last row."""
    command = [sys.executable, "-m", "socialscene_core", "track", str(bag), "--topic", topic]
    subprocess.run(command, check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    use_one_blas_thread()
    folder = data_parser(__doc__).parse_args().data / "laser"
    bag = folder / FOLLOWING_BAG
    scans = real_legs.read_scans(bag, FOLLOWING_TOPIC)
    track(scans[:10])
    started = time.process_time()
    tracked = track(scans)
    each_scan = (time.process_time() - started) / len(scans)
    matched, switches, error = following(tracked, bag.with_name("labels.csv"))
    held_out, whole = false_people(folder / "leg_tracker")
    frozen, count = frozen_people(folder / "leg_tracker")
    real_time = (scans[-1].t - scans[0].t) / command_seconds(bag, FOLLOWING_TOPIC)
    rows = [
        ["Following: labels matched", f"{matched:.1%}"],
        ["Following: id switches", switches],
        ["Following: mean error, m", error],
        ["Empty room, the half not fitted on: false people a scan", held_out],
        ["Empty room, all of it: false people a scan", whole],
        [f"Frozen scans, the half not fitted on: found, of {count} people", f"{frozen:.1%}"],
        ["Following: detector and tracker, ms a scan", each_scan * 1e3],
        ["Following: socialscene track, times real time", round(real_time)],
    ]
    print_table("People in real laser scans", ["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
