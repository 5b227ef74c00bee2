"""Running means that are timed by stamps."""

import numpy as np

from socialscene_core.common.geometry import Floats

# Seconds that a frame with a repeated stamp counts for, so that a stuck clock freezes nothing.
_REPEATED = 0.1


def kept_share(absent: Floats, memory: float) -> Floats:
    """The weight of each person's past, `absent` seconds after they were last seen."""
    return np.exp(np.where(absent > 0, absent, _REPEATED) / -memory)
