"""A discrete Bayes filter over the roles of all players, which keeps the likeliest hypotheses.

A hypothesis h gives every player a role. It has a weight w(h, m) for each touch model m, so the
filter also learns how close a touch is in this game. Each frame runs these steps:

    switch   w(h', m) += rate * dt * w(h, m)        h' is h with one player's role changed
    update   w(h, m) *= L(motion | h)               see `likelihood`
    prune    keep the largest Σ_m w(h, m), and normalize
    forget   w(h, m) moves towards prior(m) * Σ_m w(h, m)
    output   P(player i has role r) = Σ w(h, m) over all m, and all h with h[i] = r
    touch    P(touch | m) * w(h, m) moves from h to the hypothesis that the game's rule gives

Touches come last, because the motion in this frame was made in the roles before the touch.

n players have 2ⁿ hypotheses of taggers and runners. The filter keeps a number that is linear in n,
and adds only those that differ by a touch or by one player's role, so a frame costs O(n³).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Bools, Floats, Ints
from socialscene_core.common.named_arrays import NamedArrays, concatenate
from socialscene_core.common.running_mean import running_mean, sample_weight
from socialscene_core.play.likelihood import Hypotheses, MotionEvidence, is_one_sided
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.roles import Role, RolePair, Rule
from socialscene_core.play.touches import TOUCH_MODEL_PRIOR, may_have_touched, touch_probabilities


@dataclass(frozen=True)
class _Parameters:
    base_hypotheses: int = 64  # This many, plus one for each player, are kept: all for 6 players.
    min_log_likelihood: float = -50.0  # Relative to the best, so that no weight becomes zero.

    # The prior.
    initial_tagger_odds: float = 0.8  # That a player is a tagger, if most players are new.
    small_game: int = 5  # players. With more, those odds fall in proportion.
    joining_tagger_odds: float = 0.1  # That a player who joins the others is a tagger.
    one_sided_odds: float = 0.01  # The factor on a hypothesis with no tagger or no runner.

    # Changes of role with no observed touch. They let the filter recover from a mistake.
    runner_switch_rate: float = 5e-6  # 1/s at which a runner becomes a tagger.
    tagger_switch_rate: float = 2e-4  # 1/s at which a tagger becomes a runner.
    frozen_switch_rate: float = 1e-2  # 1/s at which a frozen player becomes a runner.
    out_switch_rate: float = 1e-3  # 1/s at which a player who is out becomes a runner.
    new_player_switch_rate: float = 1.0  # 1/s. Is added if not all hypotheses could be kept.
    new_player_time: float = 0.7  # s. The time constant with which that rate decays.
    switches_per_frame: int = 24  # About how many such changes are proposed in a frame.
    max_switch_dt: float = 1.0  # s. A longer time between frames makes a switch no likelier.

    # Touches.
    max_touches: int = 3  # Pairs that are considered in a frame, for each entry of the rule.
    min_touch_probability: float = 1e-3  # A less likely touch is ignored.
    wait_time: float = 1.15  # s after a tag in which the tagged player may stand and seldom tags.
    early_tag_factor: float = 0.04  # On the probability of a tag by a player who should wait.
    wait_tolerance: float = 0.2  # s. That factor does not apply this near the end of the wait.
    touch_model_time: float = 200.0  # s. The time constant of forgetting the touch model.


_PARAMS = _Parameters()

# Both are indexed by `Role`: the rate of a switch, and the role after it.
_SWITCH_RATE = np.zeros(len(Role))
_SWITCH_RATE[Role.RUNNER] = _PARAMS.runner_switch_rate
_SWITCH_RATE[Role.TAGGER] = _PARAMS.tagger_switch_rate
_SWITCH_RATE[Role.FROZEN] = _PARAMS.frozen_switch_rate
_SWITCH_RATE[Role.OUT] = _PARAMS.out_switch_rate
_ROLE_AFTER_SWITCH = np.full(len(Role), Role.RUNNER, np.int8)
_ROLE_AFTER_SWITCH[Role.RUNNER] = Role.TAGGER

# One random integer for each player; the stage never has this many players. See `_hash`.
_HASH_COEFFICIENTS = np.random.default_rng(0).integers(2**40, size=1024).astype(float)


def _hash(roles: Hypotheses) -> Floats:
    """One number for each hypothesis, Σ role[i] * coefficient[i], to find equal ones by sorting.

    This is much faster than comparing whole rows. The sums are integers below 2⁵³, which are exact
    as floats, so equal rows have equal hashes. Two different rows have equal hashes with a
    probability of at most 2⁻⁴⁰.
    """
    return roles @ _HASH_COEFFICIENTS[: roles.shape[1]]


@dataclass
class _WeightedHypotheses(NamedArrays):
    """A row for each hypothesis."""

    roles: Hypotheses  # (hypothesis, player)
    wait_ends_in: NDArray[np.float32]  # (hypothesis, player), s. Positive just after a tag.
    weights: Floats  # (hypothesis, touch model)

    def take(self, rows: Ints) -> "_WeightedHypotheses":
        """A copy of these rows. It is several times faster than indexing."""
        return _WeightedHypotheses(
            self.roles.take(rows, 0), self.wait_ends_in.take(rows, 0), self.weights.take(rows, 0)
        )


class RoleHypotheses:
    """The filter that the module's docstring describes."""

    def __init__(self) -> None:
        # Likeliest first, followed by those that the last frame's touches added.
        self._hypotheses = _WeightedHypotheses(
            roles=np.zeros((1, 0), np.int8),
            wait_ends_in=np.zeros((1, 0), np.float32),
            weights=TOUCH_MODEL_PRIOR[None].copy(),
        )
        self._extra_switch_rate: Floats = np.zeros(0)  # 1/s, for each player
        # log Σ w L for each effective sample: how well the filter predicted the last frame.
        self.log_evidence = 0.0

    def update(
        self,
        players: PlayerStates,
        distance: Floats,
        evidence: MotionEvidence,
        rule: Rule,
        named_taggers: Sequence[int],
    ) -> Floats:
        """The (role, player) probabilities of the roles in which this frame's moves were made.

        `distance` is (n, n), in metres. `named_taggers`, if any, are the rows of the only taggers.
        """
        if players.previous_rows is not None:
            self._change_players(players, is_new=players.previous_rows < 0)
        self._release_roles_outside(rule)
        if named_taggers:
            self._set_taggers(named_taggers)
        if players.dt > 0:
            self._propose_switches(players)
            self._merge_equal()
            self._update_weights(evidence)
            self._hypotheses.wait_ends_in -= players.dt
        self._prune()
        total_weights = self._hypotheses.weights.sum(axis=1)
        self._forget_touch_model(total_weights, players.dt)
        probabilities = self._role_probabilities(total_weights)
        if players.dt > 0:
            self._apply_touches(players, distance, probabilities, rule)
        return probabilities

    def _change_players(self, players: PlayerStates, is_new: Bools) -> None:
        """Remove the players who have left, and add each new one as a runner and as a tagger."""
        hypotheses = self._hypotheses
        hypotheses.roles = players.remap(hypotheses.roles, Role.RUNNER, axes=(1,))
        hypotheses.wait_ends_in = players.remap(hypotheses.wait_ends_in, 0.0, axes=(1,))
        # Pruning before any evidence may drop the true hypothesis. Frequent switches restore it.
        keeps_all = 2 ** len(players) <= _PARAMS.base_hypotheses
        extra_rate = 0.0 if keeps_all else _PARAMS.new_player_switch_rate
        self._extra_switch_rate = players.remap(self._extra_switch_rate, extra_rate)
        if not is_new.any():
            return

        tagger_odds = _PARAMS.joining_tagger_odds
        if is_new.mean() > 0.5:
            tagger_odds = _PARAMS.initial_tagger_odds * min(1, _PARAMS.small_game / len(players))
        for player in np.flatnonzero(is_new):
            as_tagger = self._hypotheses.take(np.arange(len(self._hypotheses)))
            as_tagger.roles[:, player] = Role.TAGGER
            as_tagger.weights *= tagger_odds
            self._hypotheses = concatenate(self._hypotheses, as_tagger)
            self._prune()
        self._hypotheses.weights[is_one_sided(self._hypotheses.roles)] *= _PARAMS.one_sided_odds

    def _release_roles_outside(self, rule: Rule) -> None:
        """A player who is frozen or out becomes a runner if `rule` does not have that role."""
        roles = self._hypotheses.roles
        if roles.max() > Role.TAGGER:
            for role in {Role.FROZEN, Role.OUT}.difference(*rule.values()):
                roles[roles == role] = Role.RUNNER

    def _set_taggers(self, taggers: Sequence[int]) -> None:
        """Keep one hypothesis, in which these players are taggers and all others are runners."""
        self._hypotheses = self._hypotheses[:1]
        self._hypotheses.roles[:] = Role.RUNNER
        self._hypotheses.roles[0, taggers] = Role.TAGGER
        self._hypotheses.wait_ends_in[:] = 0.0
        self._extra_switch_rate[:] = 0.0

    def _propose_switches(self, players: PlayerStates) -> None:
        """For each of the likeliest hypotheses and each player, add a copy with a changed role."""
        parent_count = max(1, _PARAMS.switches_per_frame // len(players))
        parent_count = min(parent_count, len(self._hypotheses))
        rows = np.arange(parent_count * len(players))
        parents, switching = np.divmod(rows, len(players))

        proposed = self._hypotheses.take(parents)
        old_roles = proposed.roles[rows, switching]
        proposed.roles[rows, switching] = _ROLE_AFTER_SWITCH[old_roles]
        rates = _SWITCH_RATE[old_roles] + self._extra_switch_rate[switching]
        proposed.weights *= (rates * min(players.dt, _PARAMS.max_switch_dt))[:, None]
        self._hypotheses = concatenate(self._hypotheses, proposed)
        self._extra_switch_rate *= 1 - sample_weight(players.dt, _PARAMS.new_player_time)

    def _merge_equal(self) -> None:
        """Merge hypotheses with equal roles: add their weights, and keep the likeliest's waits."""
        weights = self._hypotheses.weights
        hashes = _hash(self._hypotheses.roles)
        order = np.lexsort((-weights.sum(axis=1), hashes))  # By hash, and then likeliest first.
        hashes = hashes[order]
        run_starts = np.concatenate([[True], hashes[1:] != hashes[:-1]]).nonzero()[0]
        self._hypotheses = self._hypotheses.take(order[run_starts])
        self._hypotheses.weights = np.add.reduceat(weights.take(order, 0), run_starts)

    def _update_weights(self, evidence: MotionEvidence) -> None:
        hypotheses = self._hypotheses
        log_likelihoods = evidence.log_likelihoods(hypotheses.roles, hypotheses.wait_ends_in > 0)
        best = log_likelihoods.max()
        relative = np.maximum(log_likelihoods - best, _PARAMS.min_log_likelihood)
        hypotheses.weights *= np.exp(relative)[:, None]
        log_evidence = float(best + np.log(hypotheses.weights.sum()))
        self.log_evidence = log_evidence / evidence.effective_samples

    def _prune(self) -> None:
        likeliest_first = np.argsort(-self._hypotheses.weights.sum(axis=1), kind="stable")
        max_count = _PARAMS.base_hypotheses + self._hypotheses.roles.shape[1]
        self._hypotheses = self._hypotheses.take(likeliest_first[:max_count])
        self._hypotheses.weights /= self._hypotheses.weights.sum()

    def _forget_touch_model(self, total_weights: Floats, dt: float) -> None:
        prior_weights = total_weights[:, None] * TOUCH_MODEL_PRIOR
        self._hypotheses.weights = running_mean(
            self._hypotheses.weights, prior_weights, dt, _PARAMS.touch_model_time
        )

    def _role_probabilities(self, total_weights: Floats) -> Floats:
        roles = self._hypotheses.roles
        probabilities = np.zeros((len(Role), roles.shape[1]))
        for role in range(Role.RUNNER, roles.max() + 1):
            probabilities[role] = total_weights @ (roles == role)
        return probabilities

    def _apply_touches(
        self, players: PlayerStates, distance: Floats, role_probabilities: Floats, rule: Rule
    ) -> None:
        """Apply the few likeliest touches of each kind that `rule` has."""
        is_near = may_have_touched(distance, players.dt)
        np.fill_diagonal(is_near, False)
        for before, after in rule.items():
            actor_role, target_role = before
            # The (actor, target) probability that a pair has the roles for this kind of touch.
            eligible = role_probabilities[actor_role, :, None] * role_probabilities[target_role]
            actors, targets = (is_near & (eligible > _PARAMS.min_touch_probability)).nonzero()
            if not len(actors):
                continue
            by_model = touch_probabilities(players, actors, targets)
            overall = eligible[actors, targets] * (by_model @ TOUCH_MODEL_PRIOR)
            for pair in (-overall).argsort()[: _PARAMS.max_touches]:
                if overall[pair] > _PARAMS.min_touch_probability:
                    self._apply_touch(actors[pair], targets[pair], by_model[pair], before, after)

    def _apply_touch(
        self, actor: int, target: int, probability: Floats, before: RolePair, after: RolePair
    ) -> None:
        """Move weight from each hypothesis with the roles `before` to a copy with those `after`.

        `probability` is that of the touch in each touch model.
        """
        roles = self._hypotheses.roles
        actor_before, target_before = before
        actor_after, target_after = after
        applies = (roles[:, actor] == actor_before.value) & (
            roles[:, target] == target_before.value
        )
        rows = applies.nonzero()[0]

        touched = self._hypotheses.take(rows)
        is_early = touched.wait_ends_in[:, actor] > _PARAMS.wait_tolerance
        touched.weights *= probability
        touched.weights *= np.where(is_early, _PARAMS.early_tag_factor, 1.0)[:, None]
        touched.roles[:, actor] = actor_after
        touched.roles[:, target] = target_after
        touched.wait_ends_in[:, actor] = 0.0
        touched.wait_ends_in[:, target] = 0.0 if target_after == Role.RUNNER else _PARAMS.wait_time
        self._hypotheses.weights[rows] -= touched.weights
        self._hypotheses = concatenate(self._hypotheses, touched)
