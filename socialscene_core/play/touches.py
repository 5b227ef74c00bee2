"""The chance that two players who came close made a touch that counts."""

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, as_points
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import sigmoid

# Games differ in how near a touch is, and in how often it counts. Each row is a reach in metres,
# the chance of a tag within it, and our belief in such a game before it has been watched.
_REACH, _CHANCE, MANNERS = np.array(
    [
        (0.5, 0.95, 0.10),
        (0.7, 0.97, 0.40),
        (0.9, 0.95, 0.10),
        (1.2, 0.90, 0.03),
        (0.6, 0.50, 0.12),
        (0.9, 0.50, 0.10),
        (0.6, 0.02, 0.15),
    ]
).T
_LONGEST_REACH = 1.6
_CLOSING_SPEED = 3.0  # m/s at which players may have met and parted between two frames.
_SHARPNESS = 0.02  # Metres within which a reach ends, with perfect tracking.
_NOISE_SHARE = 0.8
_HIDDEN_DRIFT = 0.5  # m/s by which a hidden player's place grows unsure.
_LINGERING = 7.0  # Further tries a second, for as long as the players stay within reach.


def within_reach(field: PlayerStates, distance: Floats) -> Bools:
    """For each pair, whether a touch since the last frame is worth weighing."""
    return distance < _LONGEST_REACH + _CLOSING_SPEED * min(field.dt, 0.5)


def touch_chances(field: PlayerStates, i: Ints, j: Ints) -> Floats:
    """The (pair, manner) chances that players `i` touched `j` between the last frame and this.

    An approach is one try however many frames it takes, so only what it has gained counts.
    """
    last, now = as_points(field.last_xy), as_points(field.xy)
    before = last[i] - last[j]
    step = now[i] - now[j] - before
    closest = np.minimum(np.maximum(-(before * step.conj()).real / (abs(step) ** 2 + 1e-12), 0), 1)
    gaps = np.abs([before, before + closest * step])[..., None]
    hidden = field.unseen_for[i] + field.unseen_for[j]
    vagueness = _SHARPNESS + _NOISE_SHARE * field.noise + _HIDDEN_DRIFT * hidden[:, None]
    earlier, since = _CHANCE * sigmoid((_REACH - gaps) / vagueness)
    return 1 - (1 - since) / (1 - earlier) * np.exp(since * since * (-_LINGERING * field.dt))
