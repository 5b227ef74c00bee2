"""Facings as complex numbers, whose length says how far they can be trusted."""

import numpy as np

from socialscene_core.common.geometry import Points, direction
from socialscene_core.scene import People


def facing_vectors(people: People) -> Points:
    """Of length 1 up to about 0.5 rad of doubt, and 0 from about 1.8 rad."""
    return np.exp(1j * np.where(people.facing_known, people.yaw, 0) - people.yaw_stddev**4 / 2)


def leaning(facing: Points, towards: Points) -> Points:
    """`facing`, with what it lacks in trust made up from the direction of `towards`."""
    return facing + (1 - abs(facing)) * direction(towards)
