"""Points on the floor as complex numbers, x + iy: a turn is then one multiplication."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.geometry import Floats

Points = NDArray[np.complex128]

_TINY = 1e-9


def as_points(xy: Floats) -> Points:
    """From the first two columns of (..., 2 or more) numbers."""
    return xy[..., 0] + 1j * xy[..., 1]


def as_xy(points: Points) -> Floats:
    return np.array(points)[..., None].view(float)


def direction(points: Any) -> Any:
    """Unit vectors along one point or an array of them; zero stays zero."""
    return points / (abs(points) + _TINY)
