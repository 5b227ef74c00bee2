"""How well the robot stays with a group, leaves it, and meets someone whom only its laser sees."""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from benchmarks.approach import CONTACT_DISTANCE, Party
from benchmarks.approach_lone import lone_people
from benchmarks.approach_outcomes import SETTINGS
from benchmarks.report import print_table
from socialscene_core.approach.task import JoinTask, LeaveTask
from socialscene_core.approach.types import JoinRequest, LeaveRequest, ResultCode
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from socialscene_core.evaluation.staying import (
    LEAVE_TIME_LIMIT,
    evaluate_stay,
    is_out,
    passed_behind,
)
from socialscene_core.simulation.closed_loop import STEP, ClosedLoop
from socialscene_core.simulation.crowd.style import Style

LIVELY = Style(stay_duration=60.0, alone_duration=15.0, standing_jitter=0.05, yaw_jitter=0.2)
STAY_TIME = 60.0  # s
TIME_BEFORE_LEAVING = 5.0  # s
KINDS = {True: "They open their ring for it", False: "They ignore it, and come and go"}


class Visit(NamedTuple):
    """A robot that has joined a group in a lively party, and has stayed for a while."""

    party: Party
    loop: ClosedLoop
    task: JoinTask
    run: list[GroundTruth]  # From its arrival.
    staying_steps: int  # Of those, how many passed before its goal ended.


def visit(seed: int, seconds: float) -> Visit | None:
    """None if the robot did not arrive. People notice it at even seeds."""
    party = Party(seed, LIVELY, notices_robot=seed % 2 == 0)
    _, person_id, start = party.request(nearest=True)
    task = JoinTask(JoinRequest(person_id=person_id, stay=True), SETTINGS)
    loop = ClosedLoop(start, party, SETTINGS.robot_radius)
    steps = loop.run(task)
    if not any(step.plan.staying for step in steps):
        return None
    arrival = len(party.run) - 1
    step_count = round(seconds / STEP)
    staying_steps = sum(not step.plan.code for step in islice(steps, step_count))
    # The party goes on while the group lasts, so that a goal that ends too early is counted.
    while len(party.run) - arrival <= step_count and _lasts(party.run[arrival:]):
        for _ in range(50):
            loop.idle()
    return Visit(party, loop, task, party.run[arrival:][: step_count + 1], staying_steps)


def _lasts(run: list[GroundTruth]) -> bool:
    return len(evaluate_stay(run).members) == len(run) - 1


def visits(seed: int, seconds: float) -> Iterator[Visit]:
    return filter(None, (visit(each, seconds) for each in count(seed)))


def has_contact(party: Party, run: list[GroundTruth]) -> bool:
    robot_xy = np.array([truth.robot[:2] for truth in run])
    hit_furniture = party.room.clearance(robot_xy).min() < SETTINGS.robot_radius
    return hit_furniture or _metrics(run).closest_driven_at < CONTACT_DISTANCE


def _metrics(run: list[GroundTruth]):
    return evaluate_run(run, run[-1].people.ids)


def stays(runs: int, seed: int) -> None:
    totals = {kind: Counter() for kind in KINDS}
    causes = Counter()
    for party, _, _, run, staying_steps in islice(visits(seed, STAY_TIME), runs):
        stay = evaluate_stay(run)
        missed = stay.missed[:staying_steps]
        missed += [("the goal had ended",)] * (len(stay.missed) - len(missed))
        causes.update(names[0] for names in missed if names)
        totals[party.notices_robot].update(
            stays=1,
            steps=len(missed),
            in_place=missed.count(()),
            moving=sum(stay.moving),
            contacts=int(has_contact(party, run)),
            crossed=int(_metrics(run).crossed),
        )
    rows = [
        [
            name,
            total["stays"],
            f"{STEP * total['steps'] / total['stays']:.0f} s",
            f"{total['in_place'] / total['steps']:.1%}",
            f"{total['moving'] / total['steps']:.1%}",
            total["contacts"],
            total["crossed"],
        ]
        for name, total in _with_sum(totals)
    ]
    columns = ["People", "Stays", "Group lasted", "In place", "Moving", "Contact", "Crossed"]
    print_table(f"{runs} stays of {STAY_TIME:g} s", columns, rows)
    rows = [(name, f"{STEP * steps:.0f} s") for name, steps in causes.most_common()]
    print_table("Time out of place, by the first measure missed", ["Measure", "Time"], rows)


def leaves(runs: int, seed: int) -> None:
    totals = {kind: Counter() for kind in KINDS}
    causes = Counter()
    times = []
    still_staying = (each for each in visits(seed, TIME_BEFORE_LEAVING) if not each.task.plan.code)
    for party, loop, *_ in islice(still_staying, runs):
        first = len(party.run) - 1
        task = LeaveTask(LeaveRequest(), SETTINGS)
        times.append(STEP * len(list(loop.run(task))))
        run = party.run[first:]
        failures = {
            task.plan.code.name: task.plan.code != ResultCode.LEFT,
            "Crossed a group": _metrics(run).crossed,
            "Not out": not is_out(run),
            "Late": times[-1] > LEAVE_TIME_LIMIT,
        }
        failed = [name for name, has_failed in failures.items() if has_failed]
        causes.update(failed[:1])
        totals[party.notices_robot].update(
            leaves=1,
            out=int(not failed),
            behind=int(passed_behind(run)),
            contacts=int(has_contact(party, run)),
        )
    rows = [
        [name, n["leaves"], f"{n['out'] / n['leaves']:.1%}", n["behind"], n["contacts"]]
        for name, n in _with_sum(totals)
    ]
    columns = ["People", "Leaves", "Out", "Close behind someone", "Contact"]
    print_table(f"{runs} leaves, which took {np.median(times):.1f} s (median)", columns, rows)
    print_table("Why it did not get out", ["Cause", "Leaves"], causes.most_common())


def _with_sum(totals: dict[bool, Counter]) -> list[tuple[str, Counter]]:
    named = [(KINDS[kind], total) for kind, total in totals.items() if total]
    return [*named, ("All", sum(totals.values(), Counter()))]


PARTS = {"stays": (stays, 200), "leaves": (leaves, 200), "lone": (lone_people, 100)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="Run this part alone")
    parser.add_argument("--runs", type=int, help="By default 200, 200 and 100")
    parser.add_argument("--seed", type=int, default=70_000, help="Development used seeds < 5000")
    args = parser.parse_args()
    for name in [args.only] if args.only else PARTS:
        part, runs = PARTS[name]
        part(args.runs or runs, args.seed)


if __name__ == "__main__":
    main()
