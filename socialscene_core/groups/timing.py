"""How the steps of the group stage get the time between frames."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import People

Result = TypeVar("Result")


class TimedStage(Generic[Result]):
    """A `Stage` that calls `step(people, elapsed)`, and `reset_step` where the stream restarts.

    `elapsed` is the seconds since the previous frame: 0 for a first, repeated or late frame. The
    `t` of the people is the timeline's clock, which agrees with it.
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
        if people.t != self._timeline.clock:
            people = replace(people, t=self._timeline.clock)
        return self._step(people, elapsed or 0.0)
