"""Recognizes 3D detections that were made from a depth image in the wrong unit.

Such a depth scales a person's size, and their distance from the camera, by 1,000 or by 1/1,000.
The size shows it in any frame. The distance is known only in a frame that is at the camera.
"""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats
from socialscene_core.errors import InputError


@dataclass(frozen=True)
class _Parameters:
    min_size: float = 0.02  # m, along the diagonal of a box around what is seen of a person.
    max_size: float = 50.0  # m
    min_distance: float = 0.05  # m, from the camera to a person's center.
    max_distance: float = 200.0  # m


_PARAMS = _Parameters()


def has_possible_depth(sizes: Floats, distances: Floats, advice: str) -> Bools:
    """Which people can be real. Raises `InputError`, with the `advice`, if none of them can.

    Both arrays are in metres, with 0 or NaN where unknown. A distance is from the frame's origin.
    That may be the far corner of a map, so a large one counts only if there is no size.
    """
    has_size = sizes > 0
    wrong_size = has_size & ((sizes < _PARAMS.min_size) | (sizes > _PARAMS.max_size))
    too_near = (distances > 0) & (distances < _PARAMS.min_distance)
    too_far = ~has_size & (distances > _PARAMS.max_distance)
    impossible = wrong_size | too_near | too_far
    if len(impossible) and impossible.all():
        measure = f"{sizes[0]:.2g} m in size" if wrong_size[0] else f"{distances[0]:.2g} m away"
        raise InputError(f"a person is {measure}, so the depth's unit is wrong: {advice}")
    return np.logical_not(impossible)
