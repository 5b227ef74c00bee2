"""What every stage that reads people has in common."""

import logging
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from socialscene_core.scene import Frame, People

Result = TypeVar("Result", covariant=True)

_log = logging.getLogger(__name__)


class Stage(Protocol[Result]):
    """Causal, and timed only by the stamps of its input."""

    def update(self, people: People) -> Result: ...

    def reset(self) -> None: ...


def run_stage(stage: Stage[Result], frames: Iterable[Frame]) -> Iterator[tuple[Frame, Result]]:
    """Each frame of a recording, as the stage was given it, and the stage's result."""
    sequence, warned = None, False
    for frame in frames:
        if frame.sequence != sequence:
            sequence = frame.sequence
            stage.reset()
        people, mended = frame.people.usable()
        if mended and not warned:
            warned = True
            _log.warning("frame %d, and perhaps later ones: %s", frame.number, "; ".join(mended))
        yield frame._replace(people=people), stage.update(people)
