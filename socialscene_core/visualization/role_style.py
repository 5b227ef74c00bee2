"""The colors and shapes of roles, which RViz markers and plots share."""

from collections.abc import Iterator

import numpy as np

from socialscene_core.common.geometry import Floats, length
from socialscene_core.play.roles import Role, Roles
from socialscene_core.visualization.colors import BLUE, GREY, INK, RED, Color

RING_RADIUS = 0.45  # m
_MAX_ARROW_INSET = 0.25  # The largest fraction of an arrow that is cut off at each end.
ROLE_COLORS: dict[int, Color] = {
    Role.TAGGER: RED,
    Role.RUNNER: BLUE,
    Role.FROZEN: (0.45, 0.80, 0.90),
    Role.OUT: INK,
    Role.NONE: GREY,
}


def arrows(roles: Roles) -> Iterator[tuple[Floats, Floats]]:
    """Each tagger's arrow, as its (2,) start and the (2,) vector from there to its tip.

    It runs from ring to ring. Between close players it starts inside the rings, to stay visible.
    """
    xy = roles.people.xy
    for row in np.flatnonzero(roles.arrow_to >= 0):
        offset = xy[roles.arrow_to[row]] - xy[row]
        inset = RING_RADIUS / max(float(length(offset)), RING_RADIUS / _MAX_ARROW_INSET)
        yield xy[row] + inset * offset, (1 - 2 * inset) * offset
