"""Recognizes a person to whom the tracker has given a new id, by their position."""

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, length


def reidentify(new_xy: Floats, lost_xy: Floats, max_distance: Floats | float) -> Ints:
    """For each new id, the row of the lost person whom it replaces, or -1.

    The closest pair is matched first, and nobody is matched twice. `max_distance` is in metres,
    for everyone or for each lost person.
    """
    distances = length(new_xy[:, None] - lost_xy)
    new_rows, lost_rows = np.nonzero(distances <= max_distance)
    closest_first = np.argsort(distances[new_rows, lost_rows], kind="stable")
    matches = np.full(len(new_xy), -1, np.intp)
    taken = np.zeros(len(lost_xy), bool)
    for new, lost in zip(new_rows[closest_first], lost_rows[closest_first], strict=True):
        if matches[new] < 0 and not taken[lost]:
            matches[new] = lost
            taken[lost] = True
    return matches
