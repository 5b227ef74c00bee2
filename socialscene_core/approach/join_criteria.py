"""What it is to have joined a group: the measures that choose a place, and that judge a run."""

from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, heading, length, wrap

REACH = 1.5
IN_VIEW = np.radians(95)
BEHIND = np.radians(135)
SIGHT_LINE = 0.3
AIM = np.radians(20)


class JoinCriteria(NamedTuple):
    """By how much places meet each measure, in metres or radians: negative where they fail."""

    near: Floats  # Within REACH of a member.
    seen: Floats  # Within IN_VIEW of the facing of at least half of the members.
    not_behind: Floats  # Within BEHIND of the facing of the nearest member.
    unobstructed: Floats  # No member within SIGHT_LINE of the line to the centroid, short of it.
    aimed: Floats  # Heading within AIM of the centroid.

    @property
    def presentable(self) -> Bools:
        """Near, in view and behind nobody's back: the least that the robot accepts."""
        return (self.near >= 0) & (self.seen >= 0) & (self.not_behind >= 0)


def join_criteria(places: Floats, headings: Floats, xy: Floats, yaw: Floats) -> JoinCriteria:
    """For a robot at each of (n, 2) places, and members at (m, 2) `xy` who face `yaw`.

    `headings` is (..., n), and `aimed` has its shape.
    """
    offsets = places[:, None] - xy
    gaps, off_facing = length(offsets), np.abs(wrap(heading(offsets) - yaw))
    inward = xy.mean(axis=0) - places
    span = np.maximum(length(inward), 1e-9)[:, None]
    along = -(offsets * inward[:, None]).sum(axis=-1) / span
    aside = np.sqrt(np.maximum(gaps**2 - np.maximum(along, 0) ** 2, 0))
    past = along - span + 1e-6
    # Someone alone is their own centroid, and is not in the way of it.
    clear = np.maximum(aside - SIGHT_LINE, past) if len(xy) > 1 else np.full_like(gaps, np.inf)
    return JoinCriteria(
        near=REACH - gaps.min(axis=1),
        seen=IN_VIEW - np.sort(off_facing, axis=1)[:, (len(xy) - 1) // 2],
        not_behind=BEHIND - off_facing[np.arange(len(places)), gaps.argmin(axis=1)],
        unobstructed=clear.min(axis=1),
        aimed=AIM - np.abs(wrap(heading(inward) - headings)),
    )
