"""The one rule for when a stream has started again."""

MAX_LATENESS = 1.0  # s. A stamp that is further back than this restarts the stream,
MAX_GAP = 60.0  # s, as does one that is further ahead than this.


def is_continuous(newest: float, t: float) -> bool:
    """Whether `t` continues a stream whose newest stamp is `newest`."""
    return -MAX_LATENESS <= t - newest <= MAX_GAP


class Timeline:
    """Follows the stamps and the frame of a stream, for a stage that has memory."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.t: float | None = None
        self._frame_id = ""

    def advance(self, t: float, frame_id: str = "") -> float | None:
        """Seconds since the newest stamp (0 for a slightly late one), or None at a restart.

        A stream restarts at its first message, in another frame, and when time jumps back
        (a looped bag, a reset simulator) or far forward. The caller then forgets what it knew.
        """
        if self.t is None or frame_id != self._frame_id or not is_continuous(self.t, t):
            self.t = t
            self._frame_id = frame_id
            return None
        elapsed = max(t - self.t, 0.0)
        self.t = max(t, self.t)
        return elapsed
