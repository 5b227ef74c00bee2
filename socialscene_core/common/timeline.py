"""The rules for when a stream has started again, and for when its clock is stuck."""

from dataclasses import dataclass

MAX_LATENESS = 1.0  # s. A stamp that is further back than this restarts the stream,
MAX_GAP = 60.0  # s, as does one that is further ahead than this.


@dataclass(frozen=True)
class _Parameters:
    # The tracker repeats its newest stamp for each late detection. Two cameras at 30 Hz that are
    # `MAX_LATENESS` late cause this many repeats in a row. After more, the clock is stuck.
    max_repeats: int = 60
    max_first_repeats: int = 10  # The same limit for a clock that has never advanced.
    stuck_interval: float = 0.1  # s. Assumed between frames while the clock is stuck.


_PARAMS = _Parameters()


def is_continuous(newest: float, t: float) -> bool:
    """Whether `t` continues a stream whose newest stamp is `newest`."""
    return -MAX_LATENESS <= t - newest <= MAX_GAP


class Timeline:
    """Follows the stamps and the frame of a stream, for a stage that has memory.

    `t` is the newest stamp. A stage measures durations with `advance` or with `clock`.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.t: float | None = None
        self._frame_id = ""
        self._repeats_left = _PARAMS.max_first_repeats
        self._assumed_time = 0.0  # s

    @property
    def clock(self) -> float:
        """The newest stamp, plus the seconds that were assumed while the stamps were stuck."""
        return (self.t or 0.0) + self._assumed_time

    def advance(self, t: float, frame_id: str = "") -> float | None:
        """Seconds since the newest stamp (0 for a repeated or late one), or None at a restart.

        A stream restarts at its first message, in another frame, and when time jumps back
        (a looped bag, a reset simulator) or far forward. The caller then forgets what it knew.
        Once the clock is stuck, each frame counts for an assumed time, so that results still
        follow the input.
        """
        if self.t is None or frame_id != self._frame_id or not is_continuous(self.t, t):
            self.reset()
            self.t = t
            self._frame_id = frame_id
            return None
        if t < self.t:
            return 0.0
        if t == self.t:
            return self._repeat()
        elapsed = t - self.t
        self.t = t
        self._repeats_left = _PARAMS.max_repeats
        return elapsed

    def _repeat(self) -> float:
        """The seconds for which a frame with the newest stamp counts."""
        if self._repeats_left:
            self._repeats_left -= 1
            return 0.0
        self._assumed_time += _PARAMS.stuck_interval
        return _PARAMS.stuck_interval
