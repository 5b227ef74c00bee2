"""How roles are shown, in markers and in pictures alike."""

from collections.abc import Iterator

import numpy as np

from socialscene_core.common.geometry import Floats, length
from socialscene_core.play.roles import Role, Roles
from socialscene_core.visualization.colors import BLUE, GREY, INK, RED, Color

RING_RADIUS = 0.45
ROLE_COLORS: dict[int, Color] = {
    Role.TAGGER: RED,
    Role.RUNNER: BLUE,
    Role.FROZEN: (0.45, 0.80, 0.90),
    Role.OUT: INK,
    Role.NONE: GREY,
}


def arrows(roles: Roles) -> Iterator[tuple[Floats, Floats]]:
    """The tail and the span of each arrow: from ring to ring, or further in when those meet."""
    xy = roles.people.xy
    for row in np.flatnonzero(roles.arrow_to >= 0):
        between = xy[roles.arrow_to[row]] - xy[row]
        inset = RING_RADIUS / max(float(length(between)), 4 * RING_RADIUS)
        yield xy[row] + inset * between, (1 - 2 * inset) * between
