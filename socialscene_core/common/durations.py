"""How much time each frame of a recording stands for."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median_low
from typing import TypeVar

from socialscene_core.common.timeline import Timeline
from socialscene_core.scene import Frame

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Parameters:
    window: int = 5  # Frames before and after one, whose median interval is the usual one there.
    gap_ratio: float = 5.0  # An interval of more than this many usual ones is a gap,
    min_gap: float = 1.0  # s, unless it is shorter than this.


_PARAMS = _Parameters()


def with_durations(
    results: Iterable[tuple[Frame, Result]],
) -> Iterator[tuple[Frame, Result, float]]:
    """Each frame and its result, with the seconds since the frame before it: 0 for the first.

    Nothing is known of a gap in the recording, so the frame after one gets the usual interval.
    """
    timeline = Timeline()
    waiting: deque[tuple[Frame, Result, float]] = deque()
    intervals: deque[float] = deque(maxlen=2 * _PARAMS.window + 1)

    def oldest() -> tuple[Frame, Result, float]:
        frame, result, interval = waiting.popleft()
        if interval > _PARAMS.min_gap:
            usual = median_low([*filter(None, intervals)] or [interval])
            if interval > _PARAMS.gap_ratio * usual:
                interval = usual
        return frame, result, interval

    for frame, result in results:
        is_repeated = frame.people.t == timeline.t  # Time that is only assumed does not count.
        elapsed = timeline.advance(frame.people.t, frame.sequence) or 0.0
        intervals.append(0.0 if is_repeated else elapsed)
        waiting.append((frame, result, intervals[-1]))
        if len(waiting) > _PARAMS.window:
            yield oldest()
    while waiting:
        yield oldest()
