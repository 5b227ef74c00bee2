"""Decides whether an input is recent enough for driving."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LastMessage:
    """The newest stamp of an input, and the time on a steady clock at which it first arrived."""

    stamp: float
    arrival_time: float

    def updated(self, stamp: float, arrival_time: float) -> "LastMessage":
        """A repeated stamp is ignored, so a paused simulator or a stuck driver becomes stale."""
        return self if stamp == self.stamp else LastMessage(stamp, arrival_time)


NO_MESSAGE = LastMessage(float("nan"), float("-inf"))


def why_stale(
    name: str, last: LastMessage, ros_time: float, steady_time: float, timeout: float
) -> str | None:
    """Why the input called `name` is stale, by arrival time or by stamp. None if it is recent."""
    if last is NO_MESSAGE:
        return f"no message has arrived on {name}"
    if steady_time - last.arrival_time > timeout:
        return f"no new message has arrived on {name} for over {timeout:g} s"
    if abs(ros_time - last.stamp) > timeout:
        side = "behind" if ros_time > last.stamp else "ahead of"
        return f"the stamps of {name} are over {timeout:g} s {side} the node's clock"
    return None
