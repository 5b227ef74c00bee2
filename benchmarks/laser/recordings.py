"""The real sources. Each is scored as its SOURCE.md says, on what `socialscene track` finds."""

import csv
import logging
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from socialscene_core.common.geometry import Floats, Pose, as_xy, heading, length
from socialscene_core.common.transforms import Transform
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.bags.tracking import read_bag
from socialscene_core.io.messages.sensors import scan_points
from socialscene_core.learning.shipped.data.laser import recordings
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People

FOLLOWING_BAG = Path("following", "person_following_outdoor_1.bag")
FOLLOWING_TOPIC = "/scan_base2"
LEIGH_DISTANCE = 0.75  # m, from a label to the track that matches it, in Leigh et al.'s sources.
MATCH_DISTANCE = 0.5  # m. The same, in the others.
WHEELCHAIR_BEARINGS = np.radians([-80, 12])
TAMU_HEAD_COUNTS = (1, 3, 2, 1, 2)
WALKER_RANGE = 5.0  # m. Within this, walkers before a fixed laser are labelled and scored.
MIN_POINTS = 3  # Of a walker.
FROZEN_EVERY = 5  # scans
FROZEN_REPEATS = 20

Labels = dict[int, dict[str, Floats]]  # By the scan's number, and then by the person's id.


@dataclass
class Tally:
    """Counts as in CLEAR MOT. `reports` has the confidence of each track, and if it matched."""

    scans: int = 0
    labels: int = 0
    switches: int = 0
    errors: list[float] = field(default_factory=list)
    reports: list[tuple[float, bool]] = field(default_factory=list)

    @property
    def found(self) -> float:
        return len(self.errors) / self.labels

    @property
    def false_count(self) -> int:
        return len(self.reports) - len(self.errors)

    @property
    def false_per_scan(self) -> float:
        return self.false_count / self.scans

    @property
    def mota(self) -> float:
        return (len(self.errors) - self.switches - self.false_count) / self.labels


def track(bag: Path, topic: str = "") -> dict[int, People]:
    """By the scan's number."""
    logging.disable(logging.WARNING)  # That a bag has no odometry.
    return {frame.number: frame.people for frame in read_bag(bag, {"topic": topic})}


def tally(tracked: dict[int, People], labels: Labels, max_distance: float) -> Tally:
    """A label keeps its track while that is near enough. The others are matched by distance."""
    result = Tally(scans=len(tracked), labels=sum(map(len, labels.values())))
    track_of: dict[str, str] = {}
    for number, people in tracked.items():
        names = list(labels.get(number, {}))
        truth = np.reshape([labels[number][name] for name in names], (-1, 2))
        distances = cdist(truth, people.xy)
        is_kept = [[track_of.get(name) == each for each in people.ids] for name in names]
        cost = distances - 10 * np.reshape(is_kept, distances.shape)
        matched = set()
        pairs = linear_sum_assignment(np.where(distances <= max_distance, cost, 1e3))
        for label, row in np.transpose(pairs).tolist():
            if distances[label, row] <= max_distance:
                result.switches += track_of.get(names[label], people.ids[row]) != people.ids[row]
                track_of[names[label]] = people.ids[row]
                result.errors.append(distances[label, row])
                matched.add(row)
        result.reports += [(value, row in matched) for row, value in enumerate(people.confidence)]
    return result


def following(folder: Path) -> Tally:
    labels = _read_labels(folder / "following")
    return tally(track(folder / FOLLOWING_BAG, FOLLOWING_TOPIC), labels, LEIGH_DISTANCE)


def wheelchair(folder: Path) -> Tally:
    def is_scored(xy: Floats) -> Floats:
        return (heading(xy) >= WHEELCHAIR_BEARINGS[0]) & (heading(xy) <= WHEELCHAIR_BEARINGS[1])

    poses = np.loadtxt(folder / "wheelchair" / "laser_poses.csv", delimiter=",", skiprows=1)
    tracked = {}
    for number, people in track(folder / "wheelchair" / "bag").items():
        in_laser = Transform.of_pose(Pose(*poses[number, 1:])).inverse().people(people, "laser")
        tracked[number] = in_laser.take(is_scored(in_laser.xy))
    labels = {
        number: {name: xy for name, xy in people.items() if is_scored(xy)}
        for number, people in _read_labels(folder / "wheelchair").items()
    }
    return tally(tracked, labels, LEIGH_DISTANCE)


def ydlidar_x4(folder: Path) -> Tally:
    labels = _read_labels(folder / "ydlidar_x4")
    tracked = track(folder / "ydlidar_x4" / "bag")
    return tally({number: tracked[number] for number in labels}, labels, MATCH_DISTANCE)


def nobody(bag: Path, topic: str = "") -> tuple[Tally, float]:
    """Also the fraction of the scans that have a group."""
    tracked = track(bag, topic)
    finder = GroupFinder()
    has_group = [len(finder.update(people)) > 0 for people in tracked.values()]
    return tally(tracked, {}, MATCH_DISTANCE), float(np.mean(has_group))


def tamu_id_counts(folder: Path) -> list[int]:
    bags = [folder / "tamu" / f"example{number + 1}" for number in range(len(TAMU_HEAD_COUNTS))]
    return [len({name for people in track(bag).values() for name in people.ids}) for bag in bags]


def walkers(bag: Path, topic: str) -> Tally:
    """Before a fixed laser. The labels are by background subtraction, so they have no ids."""
    scans = recordings.read_scans(bag, topic)
    detector = LaserDetector()
    tracker = Tracker()
    tracked = [tracker.update(detector.update(scan)) for scan in scans]
    near = [people.take(length(people.xy) < WALKER_RANGE) for people in tracked]
    return tally(dict(enumerate(near)), _walker_labels(scans, WALKER_RANGE), MATCH_DISTANCE)


def empty_room(folder: Path) -> Tally:
    """The parts that the model is not fitted on."""
    held_out = []
    for recording in recordings.EMPTY_ROOM:
        tracked = list(
            track(folder / "leg_tracker" / recording.file_name, recording.topic).values()
        )
        held_out += tracked[int(recording.training_fraction * len(tracked)) :]
    return tally(dict(enumerate(held_out)), {}, MATCH_DISTANCE)


def frozen_walkers(folder: Path) -> Tally:
    """Scans that the model is not fitted on, each repeated so that nobody moves."""
    recording = recordings.OPEN_FLOOR
    scans = recordings.read_scans(folder / "leg_tracker" / recording.file_name, recording.topic)
    labels = _walker_labels(scans, recording.walker_range)
    tracked = {}
    for number in range(int(recording.training_fraction * len(scans)), len(scans), FROZEN_EVERY):
        detector = LaserDetector()
        tracker = Tracker()
        for repeat in range(FROZEN_REPEATS):
            tracked[number] = tracker.update(detector.update(replace(scans[number], t=repeat / 10)))
    return tally(tracked, {number: labels[number] for number in tracked}, MATCH_DISTANCE)


def _read_labels(folder: Path) -> Labels:
    labels: Labels = defaultdict(dict)
    with (folder / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            labels[int(row["scan_index"])][row["id"]] = np.array([float(row["x"]), float(row["y"])])
    return dict(labels)


def _walker_labels(scans: list, max_range: float) -> Labels:
    labels: Labels = {}
    for number, beam_labels in enumerate(recordings.label_walkers(scans, max_range)):
        scan = scans[number]
        on_people = replace(scan, ranges=np.where(beam_labels == recordings.PERSON, scan.ranges, 0))
        people = recordings.split_into_people(scan_points(on_people) @ (1, 1j))
        centers = [as_xy(points.mean()) for points in people if len(points) >= MIN_POINTS]
        labels[number] = {f"{number} {row}": center for row, center in enumerate(centers)}
    return labels
