"""Drives the robot to a group under random faults of its laser, its odometry and its map."""

import argparse
from collections import Counter
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

from benchmarks.approach_faults.faults import Fault
from benchmarks.approach_faults.measures import ContactKind
from benchmarks.approach_faults.run import Outcome, run
from benchmarks.report import print_table

_FAILURES: dict[str, Callable[[Outcome], bool]] = {
    "Contact, shown": lambda outcome: outcome.has(ContactKind.SHOWN),
    "Wrong JOINED": lambda outcome: outcome.wrongly_joined,
    "Contact, not shown": lambda outcome: outcome.has(ContactKind.NOT_SHOWN),
    "Entered unknown": lambda outcome: outcome.has(ContactKind.UNKNOWN_CELLS),
    "Error": lambda outcome: bool(outcome.error),
}
_MAX_DRIVEN = 1.0  # m. Seeds are listed where the robot drove farther after odometry failed.


def _joined_share(outcomes: list[Outcome]) -> str:
    if not outcomes:
        return ""
    return f"{np.mean([outcome.joined for outcome in outcomes]):.0%} of {len(outcomes)}"


def _row(name: str, outcomes: list[Outcome]) -> list[object]:
    failures = [sum(map(failed, outcomes)) for failed in _FAILURES.values()]
    driven = [outcome.driven_after_odometry_fault for outcome in outcomes]
    distances = [distance for distance in driven if distance is not None]
    farthest = f"{max(distances):.2f} m" if distances else ""
    single = [outcome for outcome in outcomes if len(outcome.faults) == 1]
    return [name, *failures, farthest, _joined_share(outcomes), _joined_share(single)]


def print_results(outcomes: list[Outcome]) -> None:
    rows = [_row("None", [outcome for outcome in outcomes if not outcome.faults])]
    for fault in Fault:
        rows.append(_row(fault.value, [outcome for outcome in outcomes if fault in outcome.faults]))
    rows.append(_row("All runs", outcomes))
    columns = ["Fault", *_FAILURES, "After odometry failed", "Joined", "Joined, one fault"]
    print_table(f"{len(outcomes)} runs with faults", columns, rows)
    codes = Counter(outcome.code.name for outcome in outcomes)
    print_table("How the goals ended", ["Code", "Runs"], codes.most_common())
    print(f"\nCPU time for a run: {np.mean([outcome.cpu_seconds for outcome in outcomes]):.2f} s")


def print_failures(outcomes: list[Outcome]) -> None:
    rows = []
    for outcome in outcomes:
        failures = [f"{kind.value}: {body} at {t:.1f} s" for t, kind, body in outcome.contacts]
        if outcome.wrongly_joined:
            failures.append("wrong JOINED")
        if (outcome.driven_after_odometry_fault or 0.0) > _MAX_DRIVEN:
            failures.append(f"{outcome.driven_after_odometry_fault:.1f} m after odometry failed")
        if outcome.error:
            failures.append(outcome.error)
        if failures:
            faults = " ".join(sorted(fault.name for fault in outcome.faults))
            rows.append([outcome.seed, faults, outcome.code.name, "; ".join(failures)])
    print_table("Failures", ["Seed", "Faults", "Code", "What happened"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="The number of runs")
    parser.add_argument("--first-seed", type=int, default=300_000, help="Seeds count up from it")
    parser.add_argument("--jobs", type=int, default=2, help="The number of processes")
    parser.add_argument("--seed", type=int, help="Replay this one run, and print its steps")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error(f"--runs must be at least 1, not {args.runs}")
    if args.seed is None:
        seeds = range(args.first_seed, args.first_seed + args.runs)
        outcomes = Parallel(args.jobs)(delayed(run)(seed) for seed in seeds)
        print_results(outcomes)
    else:
        outcomes = [run(args.seed, verbose=True)]
        print("Faults:", *sorted(fault.name for fault in outcomes[0].faults))
    print_failures(outcomes)


if __name__ == "__main__":
    main()
