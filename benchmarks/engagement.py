"""Engagement with the robot, and events: on real conversations, and from a simulated laser."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.report import data_parser, print_table
from socialscene_core.common.geometry import Pose, heading, length
from socialscene_core.common.transforms import Transform
from socialscene_core.groups.stage import GroupFinder, run_finder
from socialscene_core.io.robot_rows import with_robot_rows
from socialscene_core.io.tables.dataset import Dataset, Labels, read_dataset
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import EngagementLevel, Groups, People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.sensors.laser import SimulatedLaser

PARTS = ("conversations", "laser", "events", "bystanders")
FIRST_SEED = 41_000  # Nothing was tuned on the scenes from this seed on.
SCENES = 16
DURATION = 90.0  # s, of a scene.
RATE = 10.0  # Hz, of the laser.
LOBBY = Style(people=12, passerby_fraction=0.4, visit_interval=8.0)
MATCH_DISTANCE = 0.5  # m, from a true position to the track that matches it.
PASSING_DISTANCE = 2.0  # m. Someone who walks this near to the robot has passed by.
PASSING_SPEED = 0.4  # m/s
STANDING_SPEED = 0.1  # m/s
AFTER_VISIT = 5.0  # s for which a visitor who leaves is not counted as a passer-by.
MATCH_TIME = 5.0  # s, by which an event may lie outside the interval of a change in the labels.


def engaged_ids(groups: Groups) -> set[str]:
    is_engaged = groups.engagement.level == EngagementLevel.ENGAGED
    return set(groups.people.take(is_engaged).ids)


def stand_in_scores(dataset: Dataset) -> list[float]:
    """Precision, recall and F1 over every labelled frame and person, with each id as the robot."""
    labels = dataset.labels[""]
    counts = Counter()
    for robot_id in sorted({person for frame in dataset.frames for person in frame.people.ids}):
        frames = with_robot_rows(dataset.name, dataset.frames, robot_id)
        for frame, groups in run_finder(GroupFinder(), frames):
            truth = labels.get((frame.sequence, frame.number))
            if truth is None or frame.robot is None:
                continue
            companions = set().union(*(ids for ids in truth.groups if robot_id in ids))
            companions &= set(groups.people.ids)
            found = engaged_ids(groups)
            counts.update(right=len(found & companions), found=len(found), true=len(companions))
    right, found, true = counts["right"], counts["found"], counts["true"]
    return [right / found, right / true, 2 * right / (found + true)]


def event_row(dataset: Dataset) -> list:
    """Between two labelled frames, the changed groups are the more of those lost and those new."""
    labels = dataset.labels[""]
    labelled = [
        (frame.people.t, set(labels[frame.sequence, frame.number].groups))
        for frame in dataset.frames
        if (frame.sequence, frame.number) in labels
    ]
    events = [
        (frame.people.t, set(event.people))
        for frame, groups in run_finder(GroupFinder(), dataset.frames)
        for event in groups.events
        if labelled[0][0] < frame.people.t <= labelled[-1][0]
    ]
    changes = 0
    noticed = 0
    for (start, before), (end, after) in pairwise(labelled):
        changed = max(before - after, after - before, key=len)
        people = set().union(*(before ^ after))
        changes += len(changed)
        noticed += len(changed) * any(
            start - MATCH_TIME <= t <= end + MATCH_TIME and people & ids for t, ids in events
        )
    return [len(events), changes, len(events) / changes, noticed / changes]


def parked_pose(scene: Mingling, rng: np.random.Generator) -> Pose:
    """The place farthest from anyone among some near the middle of the room, facing any way."""
    places = np.multiply(rng.uniform(0.3, 0.7, (8, 2)), (scene.room.width, scene.room.depth))
    best = places[cdist(places, scene.people.xy).min(axis=1).argmax()]
    return Pose(*best.tolist(), rng.uniform(-np.pi, np.pi))


def laser_scene(seed: int) -> Iterator[tuple[People, frozenset[str], People, Pose]]:
    """The true people, those truly engaged, the laser's tracks and the robot, for each scan."""
    room = reception_hall()
    scene = Mingling(seed, room, LOBBY, "odom")
    robot = parked_pose(scene, np.random.default_rng(seed))
    laser = SimulatedLaser(room, seed=seed)
    detector = LaserDetector()
    tracker = Tracker()
    for _ in range(round(DURATION * RATE)):
        truth = scene.step(1 / RATE, robot)
        found = Transform.of_pose(robot).people(detector.update(laser.scan(truth, robot)), "odom")
        yield truth, scene.engaged, tracker.update(found, "laser"), robot


@dataclass
class VisitScores:
    """A visit begins at the simulator's label, 0.6 m before the visitor's place."""

    delays: list[float] = field(default_factory=list)  # s. inf for a visitor who is missed.
    passes: list[bool] = field(default_factory=list)  # Whether each was called engaged.
    stops: set[int] = field(default_factory=set)  # The rows of the passes that include a stop.

    def add_scene(self, frames) -> None:
        finder = GroupFinder()
        visits = {}  # By person: the start of their visit, and its row in `delays`.
        passing = {}  # By person: the row of their pass in `passes`.
        engaged_at = {}
        for truth, engaged, tracks, robot in frames:
            groups = finder.update(tracks, robot)
            called = matched_ids(groups.people, engaged_ids(groups), truth)
            engaged_at |= dict.fromkeys(engaged, truth.t)
            visits = {person: visit for person, visit in visits.items() if person in engaged}
            for person in engaged:
                if person not in visits and truth.t < DURATION - AFTER_VISIT:
                    visits[person] = (truth.t, len(self.delays))
                    self.delays.append(np.inf)
                if person in called and person in visits:
                    start, row = visits[person]
                    self.delays[row] = min(self.delays[row], truth.t - start)

            is_near = length(truth.xy - robot[:2]) < PASSING_DISTANCE
            near = set(truth.take(is_near).ids)
            near -= {person for person, t in engaged_at.items() if truth.t - t < AFTER_VISIT}
            for person in passing.keys() - near:
                row = passing.pop(person)
                if person in engaged:
                    self.passes[row] = None  # They were on their way to the robot.
            for person in truth.take(is_near & (length(truth.velocity) > PASSING_SPEED)).ids:
                if person in near and person not in passing:
                    passing[person] = len(self.passes)
                    self.passes.append(False)
            standing = truth.take(length(truth.velocity) < STANDING_SPEED).ids
            self.stops.update(passing[person] for person in standing if person in passing)
            for person in called & passing.keys():
                self.passes[passing[person]] = True

    def row(self) -> list:
        delays = np.array(self.delays)
        passes = {row: called for row, called in enumerate(self.passes) if called is not None}
        non_stop = [called for row, called in passes.items() if row not in self.stops]
        visitors = [len(delays), f"{np.median(delays):.1f}", np.isfinite(delays).mean()]
        shares = (
            f"{sum(called)} of {len(called)}: {np.mean(called):.1%}"
            for called in (list(passes.values()), non_stop)
        )
        return [*visitors, *shares]


def matched_ids(tracks: People, track_ids: set[str], truth: People) -> set[str]:
    """The true ids of the people nearest to these tracks."""
    distances = cdist(tracks.xy[[person in track_ids for person in tracks.ids]], truth.xy)
    return {truth.ids[row.argmin()] for row in distances if row.min() < MATCH_DISTANCE}


def bystander_rows(seeds: Sequence[int]) -> Iterator[list]:
    """A robot that nobody attends to: it is added to a party that was simulated without it."""
    counts = {name: Counter() for name in ("Drives past", "Parked 1 m from someone, any facing")}
    for seed in seeds:
        scene = Mingling(seed, reception_hall())
        frames = [scene.step(0.5) for _ in range(60)]
        plain = GroupFinder()
        alone = [set(Labels.found(plain.update(people)).groups) for people in frames]
        rng = np.random.default_rng(seed)
        for name, robots in zip(counts, bystander_paths(frames, rng), strict=True):
            finder = GroupFinder()
            engaged = set()
            for people, robot, expected in zip(frames, robots, alone, strict=True):
                groups = finder.update(people, robot)
                changed = set(Labels.found(groups).groups) != expected
                counts[name].update(frames=1, changed=changed)
                engaged |= engaged_ids(groups)
            counts[name].update(engaged=bool(engaged))
    for name, count in counts.items():
        yield [name, len(seeds), count["engaged"], count["changed"] / count["frames"]]


def bystander_paths(frames: Sequence[People], rng: np.random.Generator) -> list[list[Pose]]:
    """Through a spot that is 1 m from the nearest person, at 0.3 m/s; and parked on that spot."""
    first = frames[0].xy
    spots = rng.uniform(first.min(axis=0) - 1, first.max(axis=0) + 1, (200, 2))
    spot = spots[np.abs(cdist(spots, first).min(axis=1) - 1).argmin()]
    course = rng.normal(size=2)
    course /= length(course)
    yaw = float(heading(course))
    middle = frames[len(frames) // 2].t
    driving = [Pose(*(spot + 0.3 * (people.t - middle) * course), yaw) for people in frames]
    return [driving, [Pose(*spot, yaw)] * len(frames)]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="That of the first scene")
    args = parser.parse_args()
    folder = args.data / "conversations"
    if "conversations" in args.only:
        sets = (read_dataset(path.parent) for path in sorted(folder.glob("*/groups.csv")))
        rows = [[dataset.name, *stand_in_scores(dataset)] for dataset in sets]
        rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
        print_table("The robot in each person's place", ["", "Precision", "Recall", "F1"], rows)
    if "laser" in args.only:
        scores = VisitScores()
        for seed in range(args.seed, args.seed + SCENES):
            scores.add_scene(laser_scene(seed))
        columns = ["Visitors", "Engaged after, s", "At all", "Passes engaged", "With no stop"]
        print_table("From a simulated laser", columns, [scores.row()])
    if "events" in args.only:
        columns = ["Events", "Groups changed in the labels", "Ratio", "Changes with an event"]
        print_table(
            "Events at 15 Hz", columns, [event_row(read_dataset(folder / "cocktail_party"))]
        )
    if "bystanders" in args.only:
        columns = ["", "Scenes", "With anyone engaged", "Frames with other groups"]
        rows = bystander_rows(range(args.seed, args.seed + 60))
        print_table("A robot that nobody attends to", columns, rows)


if __name__ == "__main__":
    main()
