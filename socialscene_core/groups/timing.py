"""How the steps of the group stage get the time between frames."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import People

Result = TypeVar("Result")

# s. A frame whose stamp has not advanced counts for this long, so that running means still change
# when the clock is stuck.
REPEATED_STAMP_INTERVAL = 0.1


def nonzero_intervals(intervals: Floats) -> Floats:
    """`intervals` in seconds, with `REPEATED_STAMP_INTERVAL` in place of each 0."""
    return np.where(intervals > 0, intervals, REPEATED_STAMP_INTERVAL)


class TimedStage(Generic[Result]):
    """A `Stage` that calls `step(people, elapsed)`, and `reset_step` where the stream restarts.

    `elapsed` is the seconds since the previous frame: 0 for a first frame, and for a late one.
    """

    def __init__(
        self, step: Callable[[People, float], Result], reset_step: Callable[[], None]
    ) -> None:
        self._step = step
        self._reset_step = reset_step
        self._timeline = Timeline()

    def reset(self) -> None:
        self._timeline.reset()

    def update(self, people: People) -> Result:
        elapsed = self._timeline.advance(people.t, people.frame_id)
        if elapsed is None:
            self._reset_step()
        return self._step(people, elapsed or 0.0)
