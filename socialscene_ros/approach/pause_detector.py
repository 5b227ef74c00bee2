"""Detects that the node was paused: by SIGSTOP, a suspended machine, or a thread that stalled."""

import math
import time
from dataclasses import dataclass

from socialscene_core.approach.types import JoinError, ResultCode


@dataclass(frozen=True)
class _Parameters:
    max_control_gap: float = 1.0  # s. A longer time between two control cycles is a pause.
    max_executor_gap: float = 3.0  # s. It is longer, since other nodes may share the executor.
    # s after a pause in which no goal may drive. A goal has no stamp, and one that was sent during
    # the pause may be delivered only at the sender's next DDS heartbeat: 3 s later in Fast DDS.
    lockout: float = 3.5


_PARAMS = _Parameters()


class Heartbeat:
    """One thread calls `beat` regularly. Any thread may read `last_pause`."""

    def __init__(self, max_gap: float) -> None:
        self._max_gap = max_gap
        # The last beat and the end of the last pause. One attribute, so that it changes atomically.
        self._times = (math.inf, -math.inf)

    def beat(self) -> None:
        now = _now()
        self._times = (now, self.last_pause(now))

    def last_pause(self, now: float) -> float:
        """When the last pause ended. It is `now` if the thread has not run again yet."""
        last_beat, pause_end = self._times
        return now if now - last_beat > self._max_gap else pause_end


class PauseDetector:
    """Follows the control thread, which moves the robot, and the executor, which receives goals."""

    def __init__(self) -> None:
        self.control = Heartbeat(_PARAMS.max_control_gap)
        self.executor = Heartbeat(_PARAMS.max_executor_gap)
        self._announced_pause = -math.inf

    def announce_pause(self) -> None:
        """Counts this moment as a pause, for a process that is about to be suspended or to end."""
        self._announced_pause = _now()

    def check(self) -> None:
        """Raises a final `JoinError` if a goal may date from before the end of a pause."""
        now = _now()
        last_pause = max(
            self.control.last_pause(now), self.executor.last_pause(now), self._announced_pause
        )
        if now - last_pause < _PARAMS.lockout:
            reason = (
                "the node was paused, so this goal may be out of date: "
                f"send it again after {_PARAMS.lockout:g} s"
            )
            raise JoinError(ResultCode.STALE_INPUT, reason, final=True)


def _now() -> float:
    """A steady clock that, unlike `time.monotonic`, also runs while the machine is suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
