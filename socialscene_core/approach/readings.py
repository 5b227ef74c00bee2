"""Who else a detected group might be. Detectors err, so a place should suit the near misses too."""

from typing import NamedTuple

import numpy as np

from socialscene_core.approach.hosts import Company
from socialscene_core.geometry import Bools, Floats, length, unit

_STRIDE = 0.7  # People attend to a spot this far ahead of them,
_SPREAD = 0.8  # and those who talk together attend to spots about this far apart.
_MOST_READINGS = 12
_DOUBT = 0.25  # The weight of a perfectly plausible near miss, where the detected group has 1.


class Reading(NamedTuple):
    members: Bools
    weight: float


def readings(company: Company) -> list[Reading]:
    """The detected group, and the likeliest with someone more or less. The weights sum to 1."""
    members, groups = company.members, company.groups
    people = groups.people
    spots = people.xy + _STRIDE * np.nan_to_num(unit(people.yaw))
    fit = _fit(spots, spots[members])
    rows = np.arange(len(people))
    found = [Reading(members, 1.0)]
    for row in np.argsort(-np.where(members, 0, fit))[:_MOST_READINGS]:
        if not members[row]:
            theirs = (groups.group_of == groups.group_of[row]) & (groups.group_of >= 0)
            found.append(Reading(members | (rows == row), _DOUBT * fit[row]))
            if (theirs & ~members).sum() > 1:
                found.append(Reading(members | theirs, _DOUBT * fit[row] / theirs.sum()))
    if members.sum() > 2:
        for row in np.flatnonzero(members & ~company.asked_for)[:_MOST_READINGS]:
            rest = members & (rows != row)
            found.append(Reading(rest, _DOUBT * (1 - _fit(spots[[row]], spots[rest])[0]) / 2))
    found = sorted(found, key=lambda reading: -reading.weight)[:_MOST_READINGS]
    total = sum(reading.weight for reading in found)
    return [Reading(r.members, r.weight / total) for r in found if r.weight > 0.01]


def _fit(spots: Floats, theirs: Floats) -> Floats:
    return np.exp(-0.5 * (length(spots[:, None] - theirs).min(axis=1) / _SPREAD) ** 2)
