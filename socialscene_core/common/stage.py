"""What every stage that reads people has in common."""

import logging
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

import numpy as np

from socialscene_core.errors import InputError, check_type
from socialscene_core.scene import MAX_YAW, Frame, People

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
        self._has_seen_yaw = False

    def __call__(self, people: People) -> People:
        check_type("a stage's input", people, People)
        if not self._has_seen_yaw:
            self._check_radians(people)
        people, corrections = people.usable()
        if corrections and not self._warned:
            self._warned = True
            _log.warning("at t = %s, and perhaps later: %s", people.t, "; ".join(corrections))
        return people

    def _check_radians(self, people: People) -> None:
        """Only the first yaws are checked, since an angle that is never wrapped may grow large."""
        magnitudes = np.abs(people.yaw[people.facing_known])
        if magnitudes.max(initial=0.0) > MAX_YAW:
            raise InputError(f"yaw is in radians, and {magnitudes.max():g} looks like degrees")
        self._has_seen_yaw = len(magnitudes) > 0


def run_stage(stage: Stage[Result], frames: Iterable[Frame]) -> Iterator[tuple[Frame, Result]]:
    """Each frame of a recording with the stage's result. The stage is reset for each sequence."""
    for frame in reset_by_sequence(stage, frames):
        yield frame, stage.update(frame.people)


def reset_by_sequence(stage: Stage[Result], frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same frames. The stage is reset before the first of each sequence."""
    sequence = None
    for frame in frames:
        if frame.sequence != sequence:
            sequence = frame.sequence
            stage.reset()
        yield frame
