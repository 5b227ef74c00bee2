"""The faults, and the random mix of them that one run has."""

from enum import Enum

import numpy as np

MAX_FAULTS = 3


class Fault(Enum):
    """Each value is the name of a row in the results."""

    TOO_NEAR = "A leg inside `range_min`"
    MASKED_BEYOND_RANGE = "Sector masked with `range_max` + 1"
    MASKED_INVALID = "Sector masked with NaN or 0"
    NO_RETURN_INVALID = "No return as NaN or 0, in a hall"
    INFINITE_RANGE = "Infinite `range_max`"
    DROPPED_BEAMS = "Dropped beams"
    CHASSIS_POSTS = "Chassis posts"
    FROZEN_ODOMETRY = "Frozen odometry"
    ODOMETRY_JUMP = "Jump of odometry"
    GLASS_WALL = "Glass wall"
    UNKNOWN_HAZARD = "Hazard mapped as unknown"
    LETHAL_HAZARD = "Hazard mapped as lethal"
    NEW_LETHAL_CELLS = "Lethal cells appear"
    NAN_MAP_ORIGIN = "Map with a NaN origin"


MASKS = frozenset({Fault.MASKED_BEYOND_RANGE, Fault.MASKED_INVALID})
ODOMETRY_FAULTS = frozenset({Fault.FROZEN_ODOMETRY, Fault.ODOMETRY_JUMP})
HAZARDS = frozenset({Fault.UNKNOWN_HAZARD, Fault.LETHAL_HAZARD, Fault.NAN_MAP_ORIGIN})
MAP_FAULTS = HAZARDS | {Fault.GLASS_WALL, Fault.NEW_LETHAL_CELLS}

# A run has at most one fault of each set. No sector can be masked with an infinite range_max + 1.
_EXCLUSIVE = (MASKS, ODOMETRY_FAULTS, HAZARDS, {Fault.MASKED_BEYOND_RANGE, Fault.INFINITE_RANGE})


def draw_faults(rng: np.random.Generator) -> frozenset[Fault]:
    """Each number of faults from 0 to `MAX_FAULTS` is equally likely."""
    count = rng.integers(MAX_FAULTS + 1)
    candidates = list(Fault)
    while True:
        rows = rng.choice(len(candidates), count, replace=False)
        faults = frozenset(candidates[row] for row in rows)
        if all(len(faults & exclusive) <= 1 for exclusive in _EXCLUSIVE):
            return faults
