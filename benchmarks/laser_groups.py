"""Laser to groups: real conversation tracks, seen by the simulated laser of a moving robot."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from benchmarks.report import data_parser, print_table
from socialscene_core.common.geometry import Floats, Pose, heading, length, unit, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.groups import Score, frame_rates
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.tables.dataset import Labels, read_dataset
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.laser.preprocessing import Odometry
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import Groups, People, Scan
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import SimulatedLaser

SETS = ("cocktail_party", "salsa_ps", "salsa_cpp")
SCORED = (300.0, 1200.0)  # seconds of each set; the tracker was tuned on earlier ones
RATE = 10.0  # Hz, of the laser.
SPEED = 0.4  # m/s, of the robot.
SCORED_RANGE = 5.0  # m. Only people and groups this near to the robot are scored.
MATCH_DISTANCE = 0.5  # m, from a true position to the track that matches it.
PATH_MARGIN = 0.6  # m, from the edge of the crowd to the robot's path.
WALL_MARGIN = 2.0  # m, from the edge of the crowd to the walls.


class Sample(NamedTuple):
    truth: People
    pose: Pose
    scan: Scan
    labels: Labels | None


def simulate(folder: Path, span: tuple[float, float], seed: int) -> tuple[Room, list[Sample]]:
    """A furnished room around a data set's tracks, and the scans of a robot that circles them."""
    dataset = read_dataset(folder)
    frames = [frame.people for frame in dataset.frames]
    low, high = np.percentile(np.vstack([people.xy for people in frames]), [1, 99], axis=0)
    room = _furnished(*(high - low + 2 * WALL_MARGIN))
    laser = SimulatedLaser(room, seed=seed)
    labels = next(iter(dataset.labels.values()))
    labelled = {
        round(frame.people.t * RATE): labels.get((frame.sequence, frame.number))
        for frame in dataset.frames
        if (frame.sequence, frame.number) in labels
    }
    ticks = np.arange(int(span[0] * RATE), int(min(span[1], frames[-1].t) * RATE))
    samples = []
    for tick, people in zip(ticks, _resampled(frames, ticks / RATE), strict=True):
        people = replace(people, xy=people.xy - low + WALL_MARGIN)
        pose = _robot_pose(room, people.t)
        samples.append(Sample(people, pose, laser.scan(people, pose), labelled.get(tick)))
    return room, samples


def _furnished(width: float, depth: float) -> Room:
    """Counters, pillars as thin as a leg, bins, and chairs on four legs, along the walls."""
    chair = np.array([[0, 0, 0.015], [0.4, 0, 0.015], [0, 0.4, 0.015], [0.4, 0.4, 0.015]])
    table = chair * (2.5, 1.5, 2)
    seats = [np.add(chair, (x, 0.3, 0)) for x in np.arange(1.0, width - 1, 1.3)]
    tables = [np.add(table, (x, depth - 0.9, 0)) for x in np.arange(0.8, width - 2, 2.6)]
    round_things = [
        [0.8, 1.5, 0.06],
        [width - 0.8, depth - 2, 0.07],
        [0.6, depth - 2, 0.2],
        [width - 0.6, 1.4, 0.3],
    ]
    boxes = [
        [0, depth / 2 - 1, 0.7, depth / 2 + 1],
        [width - 0.5, depth / 2 - 0.5, width, depth / 2],
    ]
    return Room(width, depth, np.vstack([*seats, *tables, round_things]), np.array(boxes))


def _robot_pose(room: Room, t: float) -> Pose:
    inset = WALL_MARGIN - PATH_MARGIN
    corners = (
        np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
        * (np.array([room.width, room.depth]) - 2 * inset)
        + inset
    )
    along = np.r_[0, length(np.diff(corners, axis=0)).cumsum()]
    behind, here, ahead = np.column_stack(
        [np.interp((SPEED * t + np.array([-0.5, 0, 0.5])) % along[-1], along, c) for c in corners.T]
    )
    return Pose(*here, float(heading(ahead - behind)))


def _resampled(frames: list[People], times: Floats) -> Iterator[People]:
    """Everyone at each of `times`, moved in straight lines between the frames that hold them."""
    rows: dict[str, list[tuple[float, ...]]] = {}
    for people in frames:
        for name, xy, facing in zip(
            people.ids, people.xy, unit(np.nan_to_num(people.yaw)), strict=True
        ):
            rows.setdefault(name, []).append((people.t, *xy, *facing))
    tracks = [np.array(track).T for track in rows.values()]
    states = np.array([[np.interp(times, t, column) for column in rest] for t, *rest in tracks])
    for t, state in zip(times, states.transpose(2, 0, 1), strict=True):
        yield People.of(t, rows, state[:, :2], heading(state[:, 2:]), frame_id="map")


def detections(room: Room, samples: list[Sample], with_map: bool) -> list[People]:
    detector = LaserDetector()
    found = []
    detector.map = room.grid() if with_map else None
    for sample in samples:
        map_from_laser = Transform.of_pose(sample.pose)
        people = detector.update(sample.scan, map_from_laser, odometry=Odometry(map_from_laser))
        found.append(map_from_laser.people(people, "map"))
    return found


def score(samples: list[Sample], found: list[People]) -> tuple[Score, float, float, Floats]:
    """The groups' score, the fraction of people tracked, the false people in a scan, and for each
    facing that was given its error and its standard deviation.
    """
    tracker = Tracker()
    finder = GroupFinder()
    rates = []
    tracked = []
    false = []
    facings = []
    for sample, people in zip(samples, found, strict=True):
        groups = finder.update(tracker.update(people, "laser"))
        if sample.labels is None:
            continue
        people = groups.people
        truth = sample.truth
        distances = np.minimum(cdist(people.xy, truth.xy), MATCH_DISTANCE)
        rows, columns = linear_sum_assignment(distances)
        rows, columns = (
            side[distances[rows, columns] < MATCH_DISTANCE] for side in (rows, columns)
        )
        rates.append(
            _rates(sample, groups, {r: truth.ids[c] for r, c in zip(rows, columns, strict=True)})
        )
        near = length(truth.xy - sample.pose[:2]) < SCORED_RANGE
        tracked += np.isin(np.flatnonzero(near), columns).tolist()
        false.append(len(people) - len(rows))
        facings += zip(
            wrap(people.yaw[rows] - truth.yaw[columns]), people.yaw_stddev[rows], strict=True
        )
    return Score.of(*np.mean(rates, axis=0)), np.mean(tracked), np.mean(false), np.array(facings)


def _rates(sample: Sample, groups: Groups, true_ids: dict[int, str]) -> tuple[float, float]:
    """Precision of the detected groups near the robot, and recall of the labelled ones near it.

    A labelled member counts even if the laser never saw them.
    """
    xy_by_id = dict(zip(sample.truth.ids, sample.truth.xy, strict=True))
    labelled = sample.labels.groups
    members = [groups.members(group) for group in range(len(groups))]
    detected = [frozenset(true_ids.get(row, f"false {row}") for row in rows) for rows in members]

    def near(xy):
        return length(np.mean(xy, axis=0) - sample.pose[:2]) < SCORED_RANGE

    near_labelled = [ids for ids in labelled if near([xy_by_id[i] for i in ids if i in xy_by_id])]
    near_detected = [
        ids for ids, rows in zip(detected, members, strict=True) if near(groups.people.xy[rows])
    ]
    precision, _ = frame_rates(labelled, near_detected, 2 / 3)
    _, recall = frame_rates(near_labelled, detected, 2 / 3)
    return precision, recall


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    results = {True: [], False: []}
    for name in SETS:
        room, samples = simulate(data / "conversations" / name, SCORED, seed=101)
        for with_map, scores in results.items():
            scores.append(score(samples, detections(room, samples, with_map)))
    columns = ["Set", "Precision", "Recall", "F1", "People tracked", "False people a scan"]
    for with_map, scores in results.items():
        rows = [
            [name, *s, tracked, false]
            for name, (s, tracked, false, _) in zip(SETS, scores, strict=True)
        ]
        rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
        print_table(
            f"Groups within 5 m, T = 2/3, {'with' if with_map else 'without'} a map", columns, rows
        )
    errors, stddevs = np.vstack([facings for *_, facings in results[True]]).T
    rows = []
    for low, high in ((0, 0.6), (0.6, 0.9), (0.9, 1.5)):
        band = (stddevs > low) & (stddevs <= high)
        rms = (float(np.sqrt(np.mean(values[band] ** 2))) for values in (stddevs, errors))
        rows.append([f"{low} to {high}", band.mean(), *rms])
    print_table("Facing, with a map", ["yaw_stddev", "Share of people", "Stated", "Actual"], rows)


if __name__ == "__main__":
    main()
