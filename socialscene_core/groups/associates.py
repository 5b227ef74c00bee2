"""Who is at the edge of a group, and the feedback that takes such people out of it."""

from typing import NamedTuple

import numpy as np

from socialscene_core.geometry import Floats, Ints
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.parzen import Parzen
from socialscene_core.groups.social_prior import FEATURES, candidates
from socialscene_core.model_files import SHIPPED, ModelFile, load_model
from socialscene_core.points import Points, as_points
from socialscene_core.roster import Roster
from socialscene_core.scene import Level, People

# m/s. Evidence counts in full below the first, and not at all above the second: whoever walks
# is passing by, or is a member of a walking group.
STANDING, _WALKING = 0.4, 0.7
# Seconds over which the classifier's evidence is averaged.
_MEMORY = 1.0
# The evidence that makes an associate of someone whom the detector left out, and of a member.
_ATTACH, _DEMOTE = 0.5, 0.9
# How much less evidence it takes to stay an associate, or that kind of one, than to become it.
_HYSTERESIS = 0.2

_SINGLETON, _OUT, _IN, _MEMBER = map(int, Level)
_EDGE = slice(_OUT, _IN + 1)


class Involvement(NamedTuple):
    """For each person, as in `scene.Groups`."""

    group_of: Ints
    level: Ints
    score: Floats


def associate_classifier(venue: ModelFile | None = None) -> Parzen:
    """A venue's own, if its labels had associates; otherwise the shipped one."""
    if venue is None or "associate_centers" not in venue:
        venue = load_model(SHIPPED / "associates.npz", "associates")
    return Parzen.read(venue, FEATURES)


class Associates:
    """Averages each person's evidence of being an out-group and an in-group associate."""

    def __init__(self, classifier: Parzen) -> None:
        self._classifier = classifier
        self._roster = Roster(patience=5 * _MEMORY)
        # By slot: the two kinds of evidence, and the level that was last given.
        self._memory = np.zeros((0, 3))

    def reset(self) -> None:
        self._roster.reset()

    def update(
        self, people: People, facing: Points, found: Partition, feedback: bool
    ) -> Involvement:
        rows, nearest, features = candidates(as_points(people.xy), facing, found.group_of)
        group_of, seen = found.group_of.copy(), np.zeros((len(people), 3))
        group_of[rows], seen[rows, :2] = nearest, self._classifier(features)[:, _EDGE]
        still = (_WALKING - abs(as_points(found.velocity))) / (_WALKING - STANDING)
        seen *= np.minimum(np.maximum(still, 0), 1)[:, None]

        slots, absent = self._roster.update(people.ids, people.t)
        self._memory = self._roster.fitted(self._memory)
        before = self._memory[slots]
        was = np.where(absent < np.inf, before[:, 2], _SINGLETON)
        now = seen + np.exp(absent / -_MEMORY)[:, None] * (before - seen)
        now[:, 2] = level = _levels(now[:, 0], now[:, 1], was, found, group_of, feedback)
        self._memory[slots] = now

        group_of[level == _SINGLETON] = -1
        within = np.where(level == _MEMBER, found.strength, now[:, 0] + now[:, 1])
        return Involvement(group_of, level, (level + np.minimum(within, 1)) / len(Level))


def _levels(
    out: Floats, in_: Floats, was: Floats, found: Partition, nearest: Ints, feedback: bool
) -> Ints:
    detected = found.group_of >= 0
    lean = _HYSTERESIS * (was == _IN), _HYSTERESIS * (was == _OUT)
    in_, out = in_ + lean[0], out + lean[1]
    associate = (in_ + out > np.where(detected, _DEMOTE if feedback else np.inf, _ATTACH)) & (
        nearest >= 0
    )
    if (associate & detected).any():
        staying = np.bincount(nearest[detected & ~associate], minlength=len(found.confidence))
        associate &= ~detected | (staying[nearest] > 1)
    return np.where(associate, _OUT + (in_ > out), detected * _MEMBER)
