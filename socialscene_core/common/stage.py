"""What every stage that reads people has in common."""

import logging
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from socialscene_core.errors import InputError
from socialscene_core.scene import Frame, People

Result = TypeVar("Result", covariant=True)

_log = logging.getLogger(__name__)


class Stage(Protocol[Result]):
    """Causal, and timed only by the stamps of its input."""

    def update(self, people: People) -> Result: ...

    def reset(self) -> None: ...


class InputCheck:
    """Gives a stage its input as `People.usable` corrects it, and logs the first correction."""

    def __init__(self) -> None:
        self._warned = False

    def __call__(self, people: People) -> People:
        if not isinstance(people, People):
            raise InputError(f"a stage takes People, not {type(people).__name__}: see People.of")
        people, corrections = people.usable()
        if corrections and not self._warned:
            self._warned = True
            _log.warning("at t = %s, and perhaps later: %s", people.t, "; ".join(corrections))
        return people


def run_stage(stage: Stage[Result], frames: Iterable[Frame]) -> Iterator[tuple[Frame, Result]]:
    """Each frame of a recording with the stage's result. The stage is reset for each sequence."""
    sequence = None
    for frame in frames:
        if frame.sequence != sequence:
            sequence = frame.sequence
            stage.reset()
        yield frame, stage.update(frame.people)
