"""Whether an input can still be trusted to drive by."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LastMessage:
    """An input's newest stamp, and when that stamp first arrived, on a steady clock.

    A stamp that is sent again is no news, so a paused simulator or a stuck driver goes stale.
    """

    stamp: float
    arrived: float

    def then(self, stamp: float, arrived: float) -> "LastMessage":
        return self if stamp == self.stamp else LastMessage(stamp, arrived)


NEVER = LastMessage(float("nan"), float("-inf"))


def staleness(
    name: str, heard: LastMessage, now: float, steady: float, timeout: float
) -> str | None:
    """Why an input is stale, by arrival or by stamp, or None. `now` is on the clock of stamps."""
    if heard is NEVER:
        return f"nothing has come on {name}"
    if steady - heard.arrived > timeout:
        return f"nothing new has come on {name} for over {timeout:g} s"
    if abs(now - heard.stamp) > timeout:
        side = "behind" if now > heard.stamp else "ahead of"
        return f"the stamps of {name} are over {timeout:g} s {side} the node's clock"
    return None
