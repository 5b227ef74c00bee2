"""Requests in single frames of the real conversation sets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.approach_baselines import nearest_free_position, straight_to_centroid
from benchmarks.approach_outcomes import SETTINGS, Outcome, failure_causes
from benchmarks.report import print_table
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Pose, length, unit
from socialscene_core.evaluation.approach import GroundTruth, Violation, evaluate_run
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.tables.dataset import Labels, read_dataset
from socialscene_core.scene import Groups, InvolvementLevel, People
from socialscene_core.simulation.closed_loop import STEP, Replay, drive

_START_DISTANCE = 2.0  # m, outside the circle that contains everyone.


class Case(NamedTuple):
    """A request to join `person_id`, who is one of the labelled group `member_ids`."""

    venue: str
    people: People
    groups: list[frozenset[str]]
    member_ids: frozenset[str]
    person_id: str
    start: Pose


def real_cases(data: Path, count: int, seed: int) -> Iterator[Case]:
    """Takes the venues in turn, with a random labelled group, member and start in each."""
    rng = np.random.default_rng(seed)
    venues = []
    for dataset in map(read_dataset, sorted((data / "conversations").iterdir())):
        labels = next(iter(dataset.labels.values()))
        choices = []
        for frame in dataset.frames:
            if labelled := labels.get((frame.sequence, frame.number)):
                groups = [ids & set(frame.people.ids) for ids in labelled.groups]
                choices += [(frame.people, groups, ids) for ids in groups if len(ids) > 1]
        venues.append((dataset.name, choices))
    for number in range(count):
        name, choices = venues[number % len(venues)]
        people, groups, member_ids = choices[rng.integers(len(choices))]
        centroid = people.xy.mean(axis=0)
        bearing, yaw = rng.uniform(-np.pi, np.pi, 2)
        x, y = centroid + (length(people.xy - centroid).max() + _START_DISTANCE) * unit(bearing)
        person_id = str(rng.choice(sorted(member_ids)))
        yield Case(name, people, groups, member_ids, person_id, Pose(x, y, yaw))


def ours(groups: Groups, person_id: str, start: Pose) -> tuple[ResultCode, list[Pose]]:
    task = JoinTask(JoinRequest(person_id=person_id), SETTINGS)
    steps = list(drive(task, start, Replay([groups])))
    return task.plan.code, [step.robot for step in steps]


def real_run(case: Case, method: Callable[..., tuple[ResultCode, list[Pose]]]) -> Outcome:
    code, poses = method(GroupFinder().update(case.people), case.person_id, case.start)
    run = [
        GroundTruth(pose, replace(case.people, t=STEP * step), case.groups)
        for step, pose in enumerate(poses)
    ]
    return Outcome(code, evaluate_run(run, case.member_ids), STEP * (len(run) - 1))


def joins_with_true_groups(case: Case) -> bool:
    """Whether the goal pose meets the join criteria when the labels replace the detector."""
    people = case.people
    masks = [np.isin(people.ids, list(ids)) for ids in case.groups]
    group_of = np.select(masks, range(len(masks)), -1)
    groups = replace(
        GroupFinder().update(people),
        group_of=group_of,
        level=np.where(group_of < 0, InvolvementLevel.SINGLETON, InvolvementLevel.MEMBER),
        ids=tuple(range(1, len(masks) + 1)),
        center=np.array([people.xy[members].mean(axis=0) for members in masks]),
        radius=np.zeros(len(masks)),
        confidence=np.ones(len(masks)),
    )
    task = JoinTask(JoinRequest(person_id=case.person_id, plan_only=True), SETTINGS)
    goal_pose = task.update(WorldState(people.t, case.start, groups)).goal_pose
    if goal_pose is None:
        return False
    metrics = evaluate_run([GroundTruth(goal_pose, people, [])], case.member_ids)
    return Violation.NOT_JOINED not in metrics.violations()


def is_detected(case: Case) -> bool:
    return case.member_ids in Labels.found(GroupFinder().update(case.people)).groups


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    """The cells of one row of a table."""

    def count(violation: Violation) -> int:
        return sum(violation in run.metrics.violations(static_people=True) for run in outcomes)

    closest = min(outcome.metrics.closest for outcome in outcomes)
    fastest = max(outcome.metrics.fastest_near for outcome in outcomes)
    times = [outcome.seconds for outcome in outcomes if outcome.joined]
    return [
        f"{np.mean([outcome.joined for outcome in outcomes]):.1%}",
        f"{count(Violation.TOO_CLOSE)} ({closest:.2f} m)",
        f"{count(Violation.CROSSED_GROUP) / len(outcomes):.1%}",
        f"{count(Violation.TOO_FAST)} ({fastest:.2f} m/s)",
        f"{np.median(times):.0f} s" if times else "",
    ]


def real_frames(data: Path, count: int, seed: int) -> None:
    cases = list(real_cases(data, count, seed))
    methods = {
        "socialscene": ours,
        "Straight to the centroid": straight_to_centroid,
        "Shortest path to the nearest free position": nearest_free_position,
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
    print_table("Why it did not join", ["Cause", "Runs"], failure_causes(results["socialscene"]))
    print_detector_effect(cases, results["socialscene"])


def print_detector_effect(cases: Sequence[Case], outcomes: Sequence[Outcome]) -> None:
    exact = np.array([is_detected(case) for case in cases])
    joined = np.array([outcome.joined for outcome in outcomes])
    with_true_groups = [joins_with_true_groups(case) for case in cases]
    measures = {
        "The detected group is the labelled one": exact,
        "Joined, where it is": joined[exact],
        "Joined, where it is not": joined[~exact],
        "The goal pose meets the join criteria, given the labelled groups": with_true_groups,
    }
    rows = [[name, f"{np.mean(values):.1%}"] for name, values in measures.items()]
    print_table("The effect of the detector's mistakes", ["Measure", "Runs"], rows)
