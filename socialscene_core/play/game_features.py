"""Who is after whom, if a game is on, and the cues that say whether one is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, length
from socialscene_core.play.likelihood import Evidence, MotionLikelihood
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.role_filter import RoleHypotheses
from socialscene_core.play.roles import Role, Rule

_TARGET_TIME = 0.3  # Seconds over which a target is judged, so that an arrow does not flicker.
_AFTER_SOMEONE = 0.3  # Below this likelihood, a tagger is after nobody.
_COURSE_TIME = 0.6  # Seconds. A swerve is a change of velocity over about this long.
_SPANS = np.array([[0.3], [1.2], [4.0], [15.0]])  # Seconds over which each cue is averaged.
_SIGNALS = 21
CUES = len(_SPANS) * _SIGNALS + 3
_WELL_WATCHED, _CROWD = 10.0, 12  # More seconds than this, or more people, tell nothing new.
_TINY = 1e-9


class ChaseEstimate(NamedTuple):
    """(role, player) `shares`, each player's `target` or -1, and the `cues` of a game."""

    shares: Floats
    target: Ints
    cues: Floats


class GameFeatures:
    """Reads every scene as a game. The cues say how much its best chases look like real ones."""

    def __init__(self) -> None:
        self._witness, self._beliefs = MotionLikelihood(), RoleHypotheses()
        self._pursuit, self._course = np.zeros((0, 0)), np.zeros((0, 2))
        self._averages, self._filled = (
            np.zeros((len(_SPANS), _SIGNALS)),
            np.full_like(_SPANS, _TINY),
        )
        self._watched = 0.0

    def update(
        self, field: PlayerStates, pairs: RelativeMotion, rule: Rule, named: Sequence[int] = ()
    ) -> ChaseEstimate:
        evidence = self._witness.update(field, pairs)
        shares = self._beliefs.update(field, pairs.distance, evidence, rule, named)
        target, keen = self._targets(field, evidence, shares[Role.RUNNER])
        share = -np.expm1(-field.dt / _SPANS)
        self._filled += share * (1 - self._filled)
        signals = self._signals(field, pairs, evidence, shares[Role.TAGGER], target)
        self._averages += share / self._filled * (signals - self._averages)
        self._watched = min(self._watched + field.dt, _WELL_WATCHED)
        context = np.log([self._watched + 0.1, min(len(field), _CROWD), field.noise])
        cues = np.concatenate([self._averages.ravel(), context])
        return ChaseEstimate(shares, np.where(keen, target, -1), cues)

    def _targets(
        self, field: PlayerStates, evidence: Evidence, runner: Floats
    ) -> tuple[Ints, Bools]:
        """The runner whom each player would be after, and whether they seem to be."""
        appeal = np.cbrt(evidence.heed) * runner
        now = appeal * evidence.chase**3 * evidence.running[:, None]
        now /= appeal.sum(axis=1, keepdims=True) + _TINY
        before = field.carried(self._pursuit, 0.0, axes=(0, 1))
        self._pursuit = before + field.share_of(_TARGET_TIME) * (now - before)
        ranked = (self._pursuit + _TINY * appeal) * runner
        return ranked.argmax(axis=1), ranked.max(axis=1) > _AFTER_SOMEONE

    def _signals(
        self,
        field: PlayerStates,
        pairs: RelativeMotion,
        evidence: Evidence,
        tagger: Floats,
        j: Ints,
    ) -> Floats:
        """What the taggers and their targets are doing, with most weight on those who run."""
        i, running = np.arange(len(field)), evidence.running
        change, turn = self._swerves(field)
        gap, aim, lead = pairs.distance[i, j], pairs.aim[i, j], pairs.lead[i, j]
        closing = pairs.towards[i, j] + pairs.towards[j, i]
        circling = pairs.across[i, j] + pairs.across[j, i]
        pace = pairs.speed + pairs.speed[j] + 0.3
        each = np.array(
            [
                aim * running,
                np.abs(lead) * running,
                pairs.aim[j, i] * running[j],
                np.log(pairs.speed + 0.2),
                np.log(pairs.speed[j] + 0.2),
                change / pace,
                change[j] / pace,
                turn,  # Laps turn one way all the time.
                np.abs(turn),
                np.abs(turn[j]),
                np.log(gap + 0.2),
                closing / pace,
                np.abs(closing) / pace,
                np.abs(circling) / pace,
                turn * lead,  # Below zero when they steer towards their target,
                turn * circling / pace,  # and when they turn as the target's bearing does.
                tagger,
            ]
        )
        weights = tagger * (0.02 + running) * (i != j) * np.exp(-3 * field.unseen_for[j])
        total, n = weights.sum(), len(field)
        scene = np.tanh([total, self._beliefs.fit / n, tagger.sum() / n, running.sum() / n])
        return np.concatenate([each @ weights / (total + 0.01), scene])

    def _swerves(self, field: PlayerStates) -> tuple[Floats, Floats]:
        """By how much each velocity has changed of late, and the sine of its turn to the left."""
        now, before = field.velocity, field.carried(self._course, 0.0)
        before = np.where(before == 0, now, before)  # A newcomer has had no course yet.
        self._course = before + field.share_of(_COURSE_TIME) * (now - before)
        turn = before[:, 0] * now[:, 1] - before[:, 1] * now[:, 0]
        return length(now - before), turn / (length(before) * length(now) + 0.1)
