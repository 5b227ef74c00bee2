"""Who is at the edge of a group, and the feedback that takes such people out of it."""

import math
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, Points, as_points
from socialscene_core.common.model_io import MODEL_DIR, ModelFile, load_model
from socialscene_core.groups.associates.features import FEATURES, TRUST, TURNS, candidates
from socialscene_core.groups.associates.parzen import Parzen
from socialscene_core.groups.detector import Partition
from socialscene_core.groups.fading import kept_share
from socialscene_core.roster import Roster
from socialscene_core.scene import InvolvementLevel, People

# m/s. Evidence counts in full below the first, and not at all above the second: whoever walks
# is passing by, or is a member of a walking group.
STANDING, _WALKING = 0.4, 0.7
# Seconds over which the classifier's evidence is averaged.
_MEMORY = 1.0
# The evidence that makes an associate of someone whom the detector left out.
_ATTACH = 0.55
# The share of the classifier's belief that such a person is a member, which the detector cancels.
_OVERRULED = 0.6
# How much less evidence it takes to stay an associate, or that kind of one, than to become it.
_HYSTERESIS = 0.2

_SINGLETON, _OUT, _IN, _MEMBER = map(int, InvolvementLevel)


class Involvement(NamedTuple):
    """For each person, as in `scene.Groups`."""

    group_of: Ints
    level: Ints
    score: Floats


def associate_classifier(venue: ModelFile | None = None) -> Parzen:
    """A venue's own, if its labels had associates; otherwise the shipped one."""
    if venue is None or "associate_centers" not in venue:
        venue = load_model(MODEL_DIR / "associates.npz", "associates")
    return Parzen.read(venue, FEATURES)


class _Caution:
    """By how much the evidence against a member must exceed the detector's strength for them.

    Turning away or hanging back says much where members otherwise face squarely in. It says
    little where they stand untidily or the facings are noisy, as in most real rooms.
    """

    # Radians by which the median member is turned from the others, and the margins for them.
    _TIDY, _UNTIDY = 0.125, 0.16
    _LEAST, _MOST = -0.3, 0.45
    # Seconds over which that is averaged, and for which the first frame counts.
    _MEMORY, _FIRST_FRAME = 600.0, 0.5

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._turned, self._seconds = self._UNTIDY, 0.0

    def update(self, members: Floats, elapsed: float) -> float:
        """From the members' features."""
        if len(members):
            turned = np.sort(members[:, TURNS].min(axis=1) + 1 - members[:, TRUST])
            weight = elapsed if self._seconds else self._FIRST_FRAME
            self._seconds = self._seconds * math.exp(-elapsed / self._MEMORY) + weight
            self._turned += (turned[(len(turned) - 1) // 2] - self._turned) * weight / self._seconds
        share = (self._turned - self._TIDY) / (self._UNTIDY - self._TIDY)
        return self._LEAST + (self._MOST - self._LEAST) * min(max(share, 0.0), 1.0)


class Associates:
    """Averages each person's evidence of being an out-group and an in-group associate."""

    def __init__(self, classifier: Parzen) -> None:
        self._classifier = classifier
        self._caution = _Caution()
        self._roster = Roster(patience=5 * _MEMORY)
        self._evidence = np.zeros((0, 2))
        self._level = np.zeros(0, np.intp)

    def reset(self) -> None:
        self._caution.reset()
        self._roster.reset()

    def update(
        self, people: People, facing: Points, found: Partition, elapsed: float, feedback: bool
    ) -> Involvement:
        rows, nearest, features = candidates(as_points(people.xy), facing, found.group_of)
        group_of, detected = found.group_of.copy(), found.group_of >= 0
        group_of[rows], inside = nearest, detected[rows]
        chances, seen = self._classifier(features), np.zeros((len(people), 2))
        left = 1 - _OVERRULED * ~inside * chances[:, _MEMBER]
        seen[rows] = chances[:, _OUT : _IN + 1] / left[:, None]
        slots, evidence, was = self._remember(people, seen, found.velocity)

        margin = self._caution.update(features[inside], elapsed)
        to_leave = np.maximum(found.strength + margin, _ATTACH)
        needed = np.where(detected, to_leave if feedback else np.inf, _ATTACH)
        level = self._level[slots] = _levels(evidence, was, needed, found, group_of)
        group_of[level == _SINGLETON] = -1
        within = np.where(level == _MEMBER, found.strength, evidence[:, 0] + evidence[:, 1])
        return Involvement(group_of, level, (level + np.minimum(within, 1)) / len(InvolvementLevel))

    def _remember(
        self, people: People, seen: Floats, velocity: Floats
    ) -> tuple[Ints, Floats, Ints]:
        """Each person's slot, (n, 2) mean evidence, and last level."""
        slots, absent = self._roster.update(people.ids, people.t)
        self._evidence, self._level = map(self._roster.fitted, (self._evidence, self._level))
        still = (_WALKING - np.hypot(*velocity.T)) / (_WALKING - STANDING)
        mean = seen + kept_share(absent, _MEMORY)[:, None] * (self._evidence[slots] - seen)
        mean = self._evidence[slots] = np.minimum(mean, np.maximum(still, 0)[:, None])
        return slots, mean, self._level[slots] * (absent < np.inf)


def _levels(evidence: Floats, was: Ints, needed: Floats, found: Partition, nearest: Ints) -> Ints:
    """The feedback never breaks a group up: where fewer than two would stay, all do."""
    out, in_ = evidence.T + _HYSTERESIS * np.array([was == _OUT, was == _IN])
    associate, detected = (out + in_ > needed) & (nearest >= 0), found.group_of >= 0
    if (associate & detected).any():
        staying = np.bincount(nearest[detected & ~associate], minlength=len(found.confidence))
        associate &= ~detected | (staying[nearest] > 1)
    return np.where(associate, _OUT + (in_ > out), detected * _MEMBER)
