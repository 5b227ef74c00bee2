"""The learned group detector: scores, calibration, steadiness, invariance and speed.

Every figure is of the whole group stage, associates included.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmarks.report import data_parser, print_table
from socialscene_core.common.geometry import rotate
from socialscene_core.evaluation.cross_validation import folds
from socialscene_core.evaluation.groups import Detections, detect, score_groups
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Dataset, Labels, read_dataset
from socialscene_core.learning.venue import train_venue
from socialscene_core.scene import Groups, People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling, mingling_dataset, varied_dataset
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise

FIRST_SEED = 20_000  # Nothing was trained or tuned on the scenes from this seed on.
NOISE = TrackerNoise(position_noise=0.05, yaw_noise=0.25)
FAST_CHANGING = Style(stay_duration=60.0)
VENUES = ("cocktail_party", "salsa", "coffee_break")
UTM = (500_000.0, 5_700_000.0)
STABLE_TIME = 3.0  # s. The labels must be constant for this long around a join or a leave.


def changed(dataset: Dataset, change: Callable[[People], People]) -> Dataset:
    return replace(dataset, frames=[f._replace(people=change(f.people)) for f in dataset.frames])


def without_yaw(people: People) -> People:
    return People.of(people.t, people.ids, people.xy)


def moved(people: People) -> People:
    """Turned, put at UTM-sized coordinates, and listed backwards."""
    people = people.take(np.arange(len(people))[::-1])
    return replace(people, xy=rotate(people.xy, 1.0) + UTM, yaw=people.yaw + 1.0)


def every_frame(dataset: Dataset) -> dict[int, Groups]:
    finder = GroupFinder()
    return {frame.number: finder.update(frame.people) for frame in dataset.frames}


def as_labels(results: dict[int, Groups]) -> Detections:
    return {("", number): Labels.found(groups) for number, groups in results.items()}


def cross_validated(dataset: Dataset) -> Detections:
    found = {}
    for training, held_out in folds(dataset, 5):
        found |= detect(GroupFinder(venue=train_venue([training], "learned")), held_out)
    return found


def score_row(name: str, sets: Sequence[Dataset], found, tolerance: float = 1.0) -> list:
    scores = [score_groups(d, each, tolerance).f1 for d, each in zip(sets, found, strict=True)]
    return [name, *scores, float(np.mean(scores))]


def with_venue_means(row: list, sets: Sequence[Dataset]) -> list:
    scores = {dataset.name: score for dataset, score in zip(sets, row[1:], strict=False)}
    means = [np.mean([s for name, s in scores.items() if name.startswith(v)]) for v in VENUES]
    return [*row, *means, np.mean(means)]


def calibration_row(name: str, sets: Sequence[Dataset], results: Sequence[dict[int, Groups]]):
    """The fraction of groups that are exactly right, for each band of confidence."""
    right = defaultdict(list)
    for dataset, by_number in zip(sets, results, strict=True):
        for (_, number), labels in dataset.labels[""].items():
            groups = by_number[number]
            for row, confidence in enumerate(groups.confidence):
                ids = frozenset(groups.people.ids[i] for i in groups.members(row))
                right[int(confidence * 5 + 0.5)].append((confidence, ids in labels.groups))
    cells = [(*np.mean(right[b], axis=0), len(right[b])) if right[b] else None for b in range(1, 6)]
    return [name, *("{:.2f}: {:.2f} of {}".format(*cell) if cell else "" for cell in cells)]


def group_by_person(labels: Labels) -> dict[str, frozenset[str]]:
    return {person: group for group in labels.groups for person in group}


def changes(stream: Sequence[tuple[Labels, set[str]]]) -> int:
    """How often someone's group changes, among the people who are counted in both frames."""
    count = 0
    for (before, were), (after, are) in pairwise((group_by_person(a), ids) for a, ids in stream):
        both = were & are
        count += sum(both & {*before.get(p, [p])} != both & {*after.get(p, [p])} for p in both)
    return count


def steadiness_rows(dataset: Dataset, found: Detections) -> Iterator[list]:
    """The tracker drops people for single frames, and a group cannot list someone who is absent."""
    truth = dataset.labels[""]
    present = {("", f.number): set(f.people.ids) for f in dataset.frames}
    keys = sorted(truth)
    everyone = set().union(*present.values())
    between = [key for key in present if keys[0] <= key <= keys[-1]]
    labelled = changes([(truth[key], present[key]) for key in keys])
    for name, stream in (
        ("Every frame, among those present", [(found[key], present[key]) for key in between]),
        ("Every frame, dropouts as changes", [(found[key], everyone) for key in between]),
        ("Labelled frames only", [(found[key], present[key]) for key in keys]),
    ):
        yield [name, changes(stream), labelled, changes(stream) / labelled]


def delays(dataset: Dataset, rate: float) -> Iterator[tuple[str, float]]:
    """Seconds from each labelled join or leave until the output agrees; inf if it does not soon."""
    truth = [group_by_person(labels) for labels in dataset.labels[""].values()]
    found = [group_by_person(labels) for labels in as_labels(every_frame(dataset)).values()]
    stable_frames = round(STABLE_TIME * rate)
    for person in dataset.frames[0].people.ids:
        member = np.array([person in frame for frame in truth])
        for event in np.flatnonzero(np.diff(member)) + 1:
            window = member[event - stable_frames : event + stable_frames]
            if event < stable_frames or np.count_nonzero(np.diff(window)) > 1:
                continue
            joins = bool(member[event])
            others = truth[event if joins else event - 1][person] - {person}
            agrees = [
                others.isdisjoint(f.get(person, ())) != joins
                for f in found[event : event + stable_frames]
            ]
            yield "Join" if joins else "Leave", agrees.index(True) / rate if any(agrees) else np.inf


def delay_rows(rate: float = 10.0) -> Iterator[list]:
    seen = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + 6):
        for kind, delay in delays(
            mingling_dataset(seed, 120, rate, style=FAST_CHANGING, noise=NOISE), rate
        ):
            seen[kind].append(delay)
    for kind, each in sorted(seen.items()):
        yield [kind, len(each), float(np.median(each)), float(np.mean(np.array(each) <= 1.5))]


def agreement(first: Detections, second: Detections) -> float:
    """F1 of one output against the other, over the frames of the first."""
    return score_groups(Dataset("", [], {"": dict(first)}), second).f1


def invariance_rows(real: Dataset, found: Detections) -> Iterator[list]:
    yield [
        f"{real.name}: turned, moved to UTM, reversed",
        agreement(found, as_labels(every_frame(changed(real, moved)))),
    ]
    rates = []
    for seed in range(FIRST_SEED, FIRST_SEED + 4):
        fast = mingling_dataset(seed, 60, 30, style=FAST_CHANGING, noise=NOISE)
        slow = replace(fast, frames=fast.frames[::6])
        rates.append(agreement(detect(GroupFinder(), slow), detect(GroupFinder(), fast)))
    yield ["Simulator with noise: 5 Hz against 30 Hz", float(np.mean(rates))]


def milliseconds(frames: Sequence[People], method: str) -> float:
    """The median processor time for a frame."""
    finder = GroupFinder(GroupSettings(method))
    times = []
    for people in frames:
        start = time.thread_time()
        finder.update(people)
        times.append(time.thread_time() - start)
    return 1e3 * float(np.median(times))


def speed_rows(real: Dataset) -> Iterator[list]:
    streams = {real.name: [frame.people for frame in real.frames]}
    for count in (100, 1000):
        scene = Mingling(FIRST_SEED, style=Style(people=count, area_per_person=4.0))
        streams[f"Simulator, {count} people"] = [scene.step(0.1) for _ in range(40)]
    for name, frames in streams.items():
        ours, theirs = (milliseconds(frames, method) for method in ("learned", "spatial-f"))
        yield [name, ours, 1e3 * ours / len(frames[0]), theirs]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    conversations, walking = (
        [read_dataset(path.parent) for path in sorted(data.glob(f"{kind}/*/groups.csv"))]
        for kind in ("conversations", "walking")
    )
    simulated = [varied_dataset(FIRST_SEED + number, 60, 1) for number in range(100)]
    conversation_results, walking_results, simulation = (
        [every_frame(d) for d in sets] for sets in (conversations, walking, simulated)
    )
    found = {
        d.name: as_labels(results)
        for d, results in zip(conversations, conversation_results, strict=True)
    }
    no_yaw = (detect(GroupFinder(), changed(dataset, without_yaw)) for dataset in conversations)
    rows = [
        score_row("No labels", conversations, found.values()),
        score_row("No labels, T = 2/3", conversations, found.values(), 2 / 3),
        score_row("No labels, no yaw", conversations, no_yaw),
        score_row(
            "Trained on the venue, five folds", conversations, map(cross_validated, conversations)
        ),
    ]
    columns = ["", *found, "Mean", *(f"Venue {venue}" for venue in VENUES), "Mean of venues"]
    print_table(
        "Conversations, F1", columns, [with_venue_means(row, conversations) for row in rows]
    )
    walked = score_row("No labels", walking, map(as_labels, walking_results))
    print_table("Walking groups, F1", ["", *(d.name for d in walking), "Mean"], [walked])
    mean = score_row("", simulated, map(as_labels, simulation))[-1]
    print_table("Simulator, F1", ["", "Mean"], [["100 random styles and trackers", mean]])
    kinds = (
        ("Conversations", conversations, conversation_results),
        ("Walking", walking, walking_results),
        ("Simulator", simulated, simulation),
    )
    bands = ["", "0.1 to 0.3", "to 0.5", "to 0.7", "to 0.9", "to 1"]
    print_table(
        "Mean confidence: fraction right", bands, [calibration_row(*kind) for kind in kinds]
    )
    named = {dataset.name: dataset for dataset in conversations}
    steadiness = steadiness_rows(named["cocktail_party"], found["cocktail_party"])
    print_table(
        "Changes of group at 15 Hz", ["Ours counted at", "Ours", "Labels", "Ratio"], steadiness
    )
    print_table("Delay", ["", "Events", "Median, s", "Within 1.5 s"], delay_rows())
    print_table("Agreement", ["", "F1"], invariance_rows(named["salsa_cpp"], found["salsa_cpp"]))
    columns = ["", "ms a frame", "µs a person", "spatial-F, ms a frame"]
    print_table("Speed", columns, speed_rows(named["salsa_cpp"]))


if __name__ == "__main__":
    main()
