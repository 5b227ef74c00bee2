"""Requests in single frames of the real conversation sets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.approach_baselines import nearest_free_place, straight_to_centroid
from benchmarks.approach_outcomes import SETTINGS, Outcome, causes
from benchmarks.report import print_table
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Pose, length, unit
from socialscene_core.evaluation.approach import NEAREST, SLOW, GroundTruth, evaluate_run
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.tables.dataset import Labels, read_dataset
from socialscene_core.scene import Groups, InvolvementLevel, People
from socialscene_core.simulation.closed_loop import STEP, Replay, drive


class Case(NamedTuple):
    venue: str
    people: People
    groups: list[frozenset[str]]
    hosts: frozenset[str]
    person: str
    start: Pose


def real_cases(data: Path, count: int, seed: int) -> Iterator[Case]:
    """The venues in turn; a labelled group, a member and a start 2 m beyond the crowd at random."""
    rng, venues = np.random.default_rng(seed), []
    for dataset in map(read_dataset, sorted((data / "conversations").iterdir())):
        labels, choices = next(iter(dataset.labels.values())), []
        for frame in dataset.frames:
            if labelled := labels.get((frame.sequence, frame.number)):
                groups = [ids & set(frame.people.ids) for ids in labelled.groups]
                choices += [(frame.people, groups, ids) for ids in groups if len(ids) > 1]
        venues.append((dataset.name, choices))
    for number in range(count):
        name, choices = venues[number % len(venues)]
        people, groups, hosts = choices[rng.integers(len(choices))]
        middle, (bearing, yaw) = people.xy.mean(axis=0), rng.uniform(-np.pi, np.pi, 2)
        x, y = middle + (length(people.xy - middle).max() + 2) * unit(bearing)
        yield Case(name, people, groups, hosts, str(rng.choice(sorted(hosts))), Pose(x, y, yaw))


def ours(groups: Groups, person: str, start: Pose) -> tuple[ResultCode, list[Pose]]:
    mission = JoinTask(JoinRequest(person_id=person), SETTINGS)
    moments = list(drive(mission, start, Replay([groups])))
    return mission.plan.code, [moment.robot for moment in moments]


def real_run(case: Case, method: Callable[..., tuple[ResultCode, list[Pose]]]) -> Outcome:
    code, poses = method(GroupFinder().update(case.people), case.person, case.start)
    held = (replace(case.people, t=STEP * step) for step in range(len(poses)))
    run = [GroundTruth(pose, people, case.groups) for pose, people in zip(poses, held, strict=True)]
    return Outcome(code, evaluate_run(run, case.hosts), STEP * (len(run) - 1))


def suits_with_true_groups(case: Case) -> bool:
    """Whether the chosen place meets every measure when the labels stand in for the detector."""
    people, rows = case.people, [np.isin(case.people.ids, list(ids)) for ids in case.groups]
    group_of = np.select(rows, range(len(rows)), -1)
    groups = replace(
        GroupFinder().update(people),
        group_of=group_of,
        level=np.where(group_of < 0, InvolvementLevel.SINGLETON, InvolvementLevel.MEMBER),
        ids=tuple(range(1, len(rows) + 1)),
        center=np.array([people.xy[members].mean(axis=0) for members in rows]),
        radius=np.zeros(len(rows)),
        confidence=np.ones(len(rows)),
    )
    mission = JoinTask(JoinRequest(person_id=case.person, plan_only=True), SETTINGS)
    place = mission.update(WorldState(people.t, case.start, groups)).place
    return place is not None and evaluate_run([GroundTruth(place, people, [])], case.hosts).joined


def is_detected(case: Case) -> bool:
    return case.hosts in Labels.found(GroupFinder().update(case.people)).groups


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    verdicts = [outcome.verdict for outcome in outcomes]
    closest, fastest = np.array([(v.closest, v.fastest_near) for v in verdicts]).T
    times = [outcome.seconds for outcome in outcomes if outcome.joined]
    return [
        f"{np.mean([outcome.joined for outcome in outcomes]):.1%}",
        f"{(closest < NEAREST).sum()} ({closest.min():.2f} m)",
        f"{np.mean([v.crossed for v in verdicts]):.1%}",
        f"{(fastest > SLOW).sum()} ({fastest.max():.2f} m/s)",
        f"{np.median(times):.0f} s" if times else "",
    ]


def real_frames(data: Path, count: int, seed: int) -> None:
    cases = list(real_cases(data, count, seed))
    methods = {
        "socialscene": ours,
        "Straight to the centroid": straight_to_centroid,
        "Shortest path to the nearest free place": nearest_free_place,
    }
    results = {name: [real_run(case, method) for case in cases] for name, method in methods.items()}
    columns = ["Joined", "Too near (closest)", "Crossed a group", "Too fast (top)", "Median time"]
    rows = [[name, *summary(outcomes)] for name, outcomes in results.items()]
    print_table(f"{count} requests in real frames", ["Method", *columns], rows)
    by_venue: dict[str, list[Outcome]] = {}
    for case, outcome in zip(cases, results["socialscene"], strict=True):
        by_venue.setdefault(case.venue, []).append(outcome)
    rows = [[venue, *summary(outcomes)] for venue, outcomes in by_venue.items()]
    print_table("socialscene in each set", ["Set", *columns], rows)
    print_table("Why it did not join", ["Cause", "Runs"], causes(results["socialscene"]))
    print_detectors_part(cases, results["socialscene"])


def print_detectors_part(cases: Sequence[Case], outcomes: Sequence[Outcome]) -> None:
    exact = np.array([is_detected(case) for case in cases])
    joined = np.array([outcome.joined for outcome in outcomes])
    suited = [suits_with_true_groups(case) for case in cases]
    shares = {
        "The detected group is the labelled one": exact,
        "Joined, where it is": joined[exact],
        "Joined, where it is not": joined[~exact],
        "The place meets every measure, given the labelled groups": suited,
    }
    rows = [[name, f"{np.mean(values):.1%}"] for name, values in shares.items()]
    print_table("The detector's part", ["Measure", "Share"], rows)
