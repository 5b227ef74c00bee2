"""Spreads independent jobs over the processor's cores."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")


def parallel_map(function: Callable[..., Result], jobs: Sequence[Sequence[Any]]) -> list[Result]:
    """`function(*job)` for each job, in order. The function and the jobs must pickle."""
    from joblib import Parallel, cpu_count, delayed

    pool = Parallel(n_jobs=min(len(jobs), cpu_count()))
    return list(pool(delayed(function)(*job) for job in jobs))
