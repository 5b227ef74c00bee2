"""What the parts of the approach benchmark share."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.types import ResultCode
from socialscene_core.evaluation.approach import TIME_ALLOWED, RunMetrics

SETTINGS = ApproachSettings(goal_timeout=TIME_ALLOWED)


class Outcome(NamedTuple):
    code: ResultCode
    verdict: RunMetrics
    seconds: float

    @property
    def joined(self) -> bool:
        return self.code == ResultCode.JOINED and self.verdict.joined


def causes(outcomes: Sequence[Outcome]) -> list[tuple[str, int]]:
    """Why runs did not join: the refusal, or the first measure that the last pose missed."""
    failed = (outcome for outcome in outcomes if not outcome.joined)
    named = (o.verdict.missed[0] if o.code == ResultCode.JOINED else o.code.name for o in failed)
    return Counter(named).most_common()
