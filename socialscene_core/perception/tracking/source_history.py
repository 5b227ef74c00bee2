"""When each source last sent a message, and which tracks it detected.

Only a source's own messages show that it has lost someone. Between them, the messages of a faster
source must not end the tracks that only the slow one sees.
"""

from collections import deque
from dataclasses import dataclass, field
from functools import partial
from statistics import median_high

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.common.named_arrays import NamedArrays, concatenate
from socialscene_core.common.timeline import MAX_GAP


@dataclass(frozen=True)
class _Parameters:
    period_window: int = 4  # intervals between messages. Their median is the source's period.
    max_silence: float = 2.5  # periods. A source that is silent for longer has stopped.


_PARAMS = _Parameters()


@dataclass
class _Detected(NamedArrays):
    """A row for each track: its last detection by one source."""

    t: Floats  # s, on the tracker's clock. -inf if the source has never detected it.
    source_id: np.ndarray  # The id that the source gave it, or "".

    @classmethod
    def never(cls, count: int) -> "_Detected":
        return cls(np.full(count, -np.inf), np.full(count, "", object))


@dataclass
class _Source:
    t: float  # s, on the tracker's clock, at its last message.
    detected: _Detected
    intervals: deque[float] = field(default_factory=partial(deque, maxlen=_PARAMS.period_window))


class SourceHistory:
    """The history of each source. Its rows are kept in step with the tracks by `add` and `keep`."""

    def __init__(self) -> None:
        self._sources: dict[str, _Source] = {}
        self._track_count = 0

    def __len__(self) -> int:
        return len(self._sources)

    def begin_message(self, name: str, now: float) -> float:
        """Note a source's message. Returns the seconds since its previous one, or 0."""
        if name not in self._sources:
            self._sources[name] = _Source(now, _Detected.never(self._track_count))
        source = self._sources[name]
        interval = now - source.t
        source.t = now
        if interval:
            source.intervals.append(interval)
        return interval

    def record(self, name: str, track_rows: Ints, source_ids: list[str]) -> None:
        """Note that the source's newest message detected these tracks, under these ids."""
        source = self._sources[name]
        source.detected.t[track_rows] = source.t
        source.detected.source_id[track_rows] = source_ids

    def add(self, count: int) -> None:
        """Append rows for new tracks."""
        self._track_count += count
        for source in self._sources.values():
            source.detected = concatenate(source.detected, _Detected.never(count))

    def keep(self, rows: Ints) -> None:
        """Delete all rows but these."""
        self._track_count = len(rows)
        for source in self._sources.values():
            source.detected = source.detected[rows]

    def exclusive_ids(self, name: str) -> list[str]:
        """The source's id for each track that no other source has detected since; otherwise ""."""
        detected = self._sources[name].detected
        newest = np.max([source.detected.t for source in self._sources.values()], axis=0)
        return np.where(detected.t == newest, detected.source_id, "").tolist()

    def missed_for(self, unseen_for: Floats, now: float, wait_for_new: bool = False) -> Floats:
        """Each track's age in seconds, as of the last message of the source that saw it best.

        That is `unseen_for`, less the time for which a running source has been between messages.
        A source that has sent one message has no period yet, and is running if `wait_for_new`.
        """
        if len(self._sources) == 1:
            return unseen_for
        age = unseen_for
        for source in self._sources.values():
            max_silence = MAX_GAP if wait_for_new else 0.0
            if source.intervals:
                max_silence = min(_PARAMS.max_silence * median_high(source.intervals), MAX_GAP)
            if now - source.t <= max_silence:
                age = np.minimum(age, source.t - source.detected.t)
        return age
