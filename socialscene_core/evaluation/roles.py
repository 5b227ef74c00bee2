"""Scores roles as Moreno and Poppe do: tagger against not tagger, for each player and frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from socialscene_core.common.geometry import Ints
from socialscene_core.common.stage import run_stage
from socialscene_core.io.tables.roles import UNLABELLED, LabelledRoles
from socialscene_core.play.roles import Role
from socialscene_core.play.stage import PlaySettings, RoleFinder

_ROUNDING = 1e-6


@dataclass
class RoleScore:
    """`counts[guessed tagger, truly tagger]`, and the seconds until each swap was seen."""

    counts: Ints = field(default_factory=lambda: np.zeros((2, 2), np.intp))
    delays: list[float] = field(default_factory=list)

    def __add__(self, other: "RoleScore") -> "RoleScore":
        return RoleScore(self.counts + other.counts, self.delays + other.delays)

    @property
    def accuracy(self) -> float:
        return _share(self.counts.trace(), self.counts.sum())

    @property
    def precision(self) -> float:
        return _share(self.counts[1, 1], self.counts[1].sum())

    @property
    def recall(self) -> float:
        return _share(self.counts[1, 1], self.counts[:, 1].sum())

    @property
    def f1(self) -> float:
        return _share(2 * self.counts[1, 1], self.counts[1].sum() + self.counts[:, 1].sum())

    @property
    def false_taggers(self) -> float:
        """The share of those who are not taggers that were taken for one."""
        return _share(self.counts[1, 0], self.counts[:, 0].sum())

    @property
    def swap_delay(self) -> float:
        """The median time from a tag until the new tagger is reported; inf if they never are."""
        return float(np.median(self.delays)) if self.delays else np.nan


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def score_finder(
    truth: Sequence[LabelledRoles], settings: PlaySettings, wait: float = 1.0
) -> RoleScore:
    results = run_stage(RoleFinder(settings), (frame for frame, _ in truth))
    return score_roles(truth, (roles.role for _, roles in results), wait)


def score_roles(
    truth: Sequence[LabelledRoles], found: Iterable[Ints], wait: float = 1.0
) -> RoleScore:
    """Score the roles `found` in each frame.

    As in the paper, a sequence's first frame is not scored, since nothing has moved yet, and nor is
    a runner for `wait` seconds after they have become a tagger.
    """
    score = RoleScore()
    delays: dict[tuple[str, str, float], float] = {}
    for player, t, tagged_at, is_tagger, guessed in _judgements(truth, found):
        if tagged_at > -np.inf:
            swap = (*player, tagged_at)
            delay = delays.setdefault(swap, np.inf)
            delays[swap] = min(delay, t - tagged_at) if guessed else delay
        if t - tagged_at >= wait - _ROUNDING:
            score.counts[int(guessed), int(is_tagger)] += 1
    score.delays = list(delays.values())
    return score


def _judgements(
    truth: Sequence[LabelledRoles], found: Iterable[Ints]
) -> Iterator[tuple[tuple[str, str], float, float, bool, bool]]:
    """For each player and frame: who, when, when they were tagged, the truth and the guess."""
    last: dict[tuple[str, str], tuple[int, float]] = {}
    started: set[str] = set()
    for ((sequence, _, people), roles), guesses in zip(truth, found, strict=True):
        for name, role, guess in zip(people.ids, roles.tolist(), guesses.tolist(), strict=True):
            if role == UNLABELLED:
                continue
            was, tagged_at = last.get((sequence, name), (role, -np.inf))
            if role != was:
                tagged_at = people.t if (was, role) == (Role.RUNNER, Role.TAGGER) else -np.inf
            last[sequence, name] = role, tagged_at
            if sequence in started:
                yield (
                    (sequence, name),
                    people.t,
                    tagged_at,
                    role == Role.TAGGER,
                    guess == Role.TAGGER,
                )
        started.add(sequence)
