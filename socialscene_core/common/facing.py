"""Facing vectors: complex numbers whose angle is a person's yaw, and whose length is a weight.

The weight falls from 1 to 0 as the yaw's standard deviation s grows, and is 0 for an unknown yaw.
There are two weights, for two uses:

- `facing_vectors`, exp(-s⁴/2), is a soft gate. It is for geometry that takes a usable yaw at its
  full value, and replaces an unusable one with a default.
- `expected_facing_vectors`, exp(-s²/2), is the mean of exp(i yaw) under Gaussian noise. It is for
  statistics, in which every increase in noise must count.
"""

import numpy as np

from socialscene_core.common.geometry import Floats, Points, direction
from socialscene_core.scene import People

_MAX_YAW_STDDEV = 10.0  # rad. The expected length is practically 0 from here on.


def facing_vectors(people: People) -> Points:
    """(n,) vectors of about length 1 up to a yaw_stddev of 0.5 rad, and 0 from 1.8 rad."""
    return np.exp(1j * _yaw_or_zero(people) - people.yaw_stddev**4 / 2)


def expected_facing_vectors(people: People) -> tuple[Points, Floats]:
    """The (n,) means of exp(i yaw), and their lengths (the mean resultant lengths)."""
    lengths = np.exp(-0.5 * np.minimum(people.yaw_stddev, _MAX_YAW_STDDEV) ** 2)
    return lengths * np.exp(1j * _yaw_or_zero(people)), lengths


def blend_with_default(facing: Points, default: Points) -> Points:
    """facing + (1 - |facing|) default / |default|: an unknown facing points along `default`."""
    return facing + (1 - abs(facing)) * direction(default)


def _yaw_or_zero(people: People) -> Floats:
    return np.where(people.facing_known, people.yaw, 0.0)
