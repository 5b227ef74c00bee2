"""The settings and the outcome of a run, which the parts of the approach benchmark share."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import ResultCode
from socialscene_core.evaluation.approach import TIME_LIMIT, RunMetrics, Violation

SETTINGS = ApproachSettings(goal_timeout=TIME_LIMIT)


class Outcome(NamedTuple):
    """What the robot reported, and what was measured."""

    code: ResultCode
    metrics: RunMetrics
    seconds: float

    @property
    def joined(self) -> bool:
        """Whether the robot reported that it joined, and its last pose meets the join criteria."""
        meets_criteria = Violation.NOT_JOINED not in self.metrics.violations()
        return self.code == ResultCode.JOINED and meets_criteria


def failure_causes(outcomes: Sequence[Outcome]) -> list[tuple[str, int]]:
    """Counts the runs that did not join, by result code or else by the first failed criterion."""
    causes = (
        outcome.metrics.missed[0] if outcome.code == ResultCode.JOINED else outcome.code.name
        for outcome in outcomes
        if not outcome.joined
    )
    return Counter(causes).most_common()
