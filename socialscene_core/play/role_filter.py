"""A Bayes filter over line-ups (a role for every player) that keeps only the likeliest.

There are 2^n line-ups of taggers and runners. Keeping a number that grows with n, and trying only
those that differ from them by a touch or by one player's role, makes a frame cost O(n³).
"""

from collections.abc import Sequence

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.play.likelihood import WAIT, Evidence, LineUps, one_sided
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.roles import Role, Rule
from socialscene_core.play.touches import MANNERS, touch_chances, within_reach

_KEPT = 64  # Line-ups, and one more for each player. That is all of them for up to six.
_TRIED = 24  # About how many changes of one player's role are tried in a frame.
_MOST_TOUCHES = 3
_NEGLIGIBLE = 1e-3

# By role, the chance a second that it changes with no touch seen, and the role that it becomes.
_LAPSE = np.array([0.0, 5e-6, 2e-4, 1e-2, 1e-3])
_BECOMES = np.array([Role.NONE, Role.TAGGER, Role.RUNNER, Role.RUNNER, Role.RUNNER], np.int8)
# Where line-ups had to be dropped unseen, a newcomer's role lapses this often at first.
_FIRST_LAPSE, _FIRST_LAPSE_TIME = 1.0, 0.7

_FIRST_ODDS, _LATER_ODDS = 0.8, 0.1  # That someone is a tagger: at the start, and if they join.
_SMALL_GAME = 5  # The first odds fall in a game of more players.
_ONE_SIDED_ODDS = 0.01
_HASTY = 0.04  # How likely a tagger is to tag while they should wait.
_READY = 0.2  # Seconds before the end of the wait from which they may well.
_MANNERS_TIME = 200.0  # Seconds in which what was learned of a game's touches fades.

# Whole numbers, so that their sums are exact and equal line-ups get equal keys.
_KEYS = np.random.default_rng(0).integers(2**40, size=1024).astype(float)


class RoleHypotheses:
    """Line-ups, likeliest first, with each player's remaining wait and a weight for each manner."""

    def __init__(self) -> None:
        self._roles: LineUps = np.zeros((1, 0), np.int8)
        self._waits = np.zeros((1, 0), np.float32)
        self._weights = MANNERS[None].copy()
        self._novelty: Floats = np.zeros(0)
        self.fit = 0.0  # How well the last frame was foreseen: a log-likelihood ratio a look.

    def update(
        self,
        field: PlayerStates,
        distance: Floats,
        evidence: Evidence,
        rule: Rule,
        named: Sequence[int],
    ) -> Floats:
        """The (role, player) probabilities of the roles in which the last moves were made.

        `named` are players who are known to be the only taggers.
        """
        if field.came_from is not None:
            self._admit(field, field.came_from < 0)
        if self._roles.max() > Role.TAGGER:
            self._release(rule)
        if named:
            self._take(np.zeros(1, np.intp))
            self._roles[:], self._waits[:], self._novelty[:] = Role.RUNNER, 0.0, 0.0
            self._roles[0, named] = Role.TAGGER
        if field.dt > 0:
            self._doubt(field)
            self._merge()
            self._weigh(evidence)
            self._waits -= field.dt
        self._prune()
        weights = self._weights.sum(axis=1)
        self._weights += (weights[:, None] * MANNERS - self._weights) * field.share_of(
            _MANNERS_TIME
        )
        shares = np.zeros((len(Role), len(field)))
        for role in range(Role.RUNNER, self._roles.max() + 1):
            shares[role] = weights @ (self._roles == role)
        if field.dt > 0:
            self._touch(field, within_reach(field, distance), shares, rule)
        return shares

    def _take(self, rows: Ints) -> None:
        self._roles, self._waits = self._roles.take(rows, 0), self._waits.take(rows, 0)
        self._weights = self._weights.take(rows, 0)

    def _add(self, roles: LineUps, parents: Ints, weights: Floats) -> None:
        self._roles = np.concatenate([self._roles, roles])
        self._waits = np.concatenate([self._waits, self._waits.take(parents, 0)])
        self._weights = np.concatenate([self._weights, weights])

    def _prune(self) -> None:
        order = np.argsort(-self._weights.sum(axis=1), kind="stable")
        self._take(order[: _KEPT + self._roles.shape[1]])
        self._weights /= self._weights.sum()

    def _merge(self) -> None:
        """Add up equal line-ups. The waits are those of the likeliest way to reach each."""
        keys = self._roles @ _KEYS[: self._roles.shape[1]]
        order = np.lexsort((-self._weights.sum(axis=1), keys))
        keys = keys[order]
        firsts = np.concatenate([[True], keys[1:] != keys[:-1]]).nonzero()[0]
        weights = np.add.reduceat(self._weights.take(order, 0), firsts)
        self._take(order[firsts])
        self._weights = weights

    def _weigh(self, evidence: Evidence) -> None:
        logs = evidence.log_likelihoods(self._roles, self._waits > 0)
        top = logs.max()
        # The floor keeps a line-up that is far behind from becoming impossible.
        self._weights *= np.exp(np.maximum(logs - top, -50.0))[:, None]
        self.fit = float(top + np.log(self._weights.sum())) / evidence.looks

    def _admit(self, field: PlayerStates, new: Bools) -> None:
        """Drop those who have left, and try each newcomer as a runner and as a tagger."""
        self._roles = field.carried(self._roles, Role.RUNNER, axes=(1,))
        self._waits = field.carried(self._waits, 0.0, axes=(1,))
        self._novelty = field.carried(self._novelty, 2.0 ** len(field) > _KEPT)
        odds = _FIRST_ODDS * min(1, _SMALL_GAME / len(field)) if new.mean() > 0.5 else _LATER_ODDS
        for player in np.flatnonzero(new):
            roles = self._roles.copy()
            roles[:, player] = Role.TAGGER
            self._add(roles, np.arange(len(roles)), self._weights * odds)
            self._prune()
        if new.any():
            self._weights[one_sided(self._roles)] *= _ONE_SIDED_ODDS

    def _release(self, rule: Rule) -> None:
        """Whoever has a role that this rule does not know is a runner again."""
        for role in {Role.FROZEN, Role.OUT}.difference(*rule.values()):
            self._roles[self._roles == role] = Role.RUNNER

    def _doubt(self, field: PlayerStates) -> None:
        """Try the likeliest line-ups with each player in another role."""
        n = len(field)
        tries = np.arange(min(len(self._roles), max(1, _TRIED // n)) * n)
        parents, players = np.divmod(tries, n)
        roles = self._roles.take(parents, 0)
        was = roles[tries, players]
        roles[tries, players] = _BECOMES[was]
        rates = _LAPSE[was] + _FIRST_LAPSE * self._novelty[players]
        self._novelty *= 1 - field.share_of(_FIRST_LAPSE_TIME)
        weights = self._weights.take(parents, 0) * (rates * min(field.dt, 1.0))[:, None]
        self._add(roles, parents, weights)

    def _touch(self, field: PlayerStates, near: Bools, shares: Floats, rule: Rule) -> None:
        """Move weight to the line-ups that follow from the likeliest touches."""
        for before, after in rule.items():
            likely = shares[before[0], :, None] * shares[before[1]] * near
            likely.flat[:: len(field) + 1] = 0.0
            i, j = (likely > _NEGLIGIBLE).nonzero()
            if not len(i):
                continue
            chances = touch_chances(field, i, j)
            worth = likely[i, j] * (chances @ MANNERS)
            for pair in (-worth).argsort()[:_MOST_TOUCHES]:
                if worth[pair] > _NEGLIGIBLE:
                    self._pass_on(i[pair], j[pair], chances[pair], before, after)

    def _pass_on(
        self, i: int, j: int, chances: Floats, before: Sequence[int], after: Sequence[int]
    ) -> None:
        rows = ((self._roles[:, i] == before[0]) & (self._roles[:, j] == before[1])).nonzero()[0]
        able = np.where(self._waits[rows, i] > _READY, _HASTY, 1.0)
        moved = self._weights[rows] * chances * able[:, None]
        self._weights[rows] -= moved
        roles, first = self._roles.take(rows, 0), len(self._roles)
        roles[:, i], roles[:, j] = after
        self._add(roles, rows, moved)
        self._waits[first:, i], self._waits[first:, j] = 0.0, WAIT * (after[1] != Role.RUNNER)
