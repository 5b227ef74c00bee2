"""Scores roles as Moreno and Poppe do: tagger against not tagger, for each player and frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Ints
from socialscene_core.common.stage import run_stage
from socialscene_core.io.tables.role_labels import UNLABELLED, LabelledRoles
from socialscene_core.play.roles import Role
from socialscene_core.play.stage import PlaySettings, RoleFinder

_TIME_TOLERANCE = 1e-6  # s. Allows for rounding in stamps.


@dataclass
class RoleScore:
    """A confusion matrix, and how long each new tagger took to be found.

    `counts` is indexed [predicted tagger, true tagger]. `delays` has the seconds from each tag
    until the new tagger was reported, or inf if they never were.
    """

    counts: Ints = field(default_factory=lambda: np.zeros((2, 2), np.intp))
    delays: list[float] = field(default_factory=list)

    def __add__(self, other: "RoleScore") -> "RoleScore":
        return RoleScore(self.counts + other.counts, self.delays + other.delays)

    @property
    def accuracy(self) -> float:
        return _ratio(self.counts.trace(), self.counts.sum())

    @property
    def precision(self) -> float:
        return _ratio(self.counts[1, 1], self.counts[1].sum())

    @property
    def recall(self) -> float:
        return _ratio(self.counts[1, 1], self.counts[:, 1].sum())

    @property
    def f1(self) -> float:
        return _ratio(2 * self.counts[1, 1], self.counts[1].sum() + self.counts[:, 1].sum())

    @property
    def false_taggers(self) -> float:
        """The false positive rate: how often someone who is not a tagger is reported as one."""
        return _ratio(self.counts[1, 0], self.counts[:, 0].sum())

    @property
    def swap_delay(self) -> float:
        """The median time from a tag until the new tagger is reported; inf if they never are."""
        return float(np.median(self.delays)) if self.delays else np.nan


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def score_finder(
    truth: Sequence[LabelledRoles], settings: PlaySettings, wait: float = 1.0
) -> RoleScore:
    """Run a `RoleFinder` on the labelled frames, and score its roles with `score_roles`."""
    results = run_stage(RoleFinder(settings), (frame for frame, _ in truth))
    return score_roles(truth, (roles.role for _, roles in results), wait)


def score_roles(
    truth: Sequence[LabelledRoles], found: Iterable[Ints], wait: float = 1.0
) -> RoleScore:
    """Score the roles `found` in each frame.

    As in the paper, a sequence's first frame is not scored, since nothing has moved yet. Nor is a
    runner who has become a tagger, for `wait` seconds.
    """
    score = RoleScore()
    delays: dict[tuple[_Player, float], float] = {}
    for sample in _samples(truth, found):
        if sample.tagged_at is not None:
            since_tag = sample.t - sample.tagged_at
            tag = (sample.player, sample.tagged_at)
            delays.setdefault(tag, np.inf)
            if sample.predicted_tagger:
                delays[tag] = min(delays[tag], since_tag)
            if since_tag < wait - _TIME_TOLERANCE:
                continue
        score.counts[int(sample.predicted_tagger), int(sample.true_tagger)] += 1
    score.delays = list(delays.values())
    return score


_Player = tuple[str, str]  # A sequence, and an id in it.


class _Sample(NamedTuple):
    """One labelled player in one frame."""

    player: _Player
    t: float
    tagged_at: float | None  # When they changed from runner to tagger, if they still are one.
    true_tagger: bool
    predicted_tagger: bool


def _samples(truth: Sequence[LabelledRoles], found: Iterable[Ints]) -> Iterator[_Sample]:
    """Every labelled player in every frame but the first of each sequence."""
    previous_roles: dict[_Player, int] = {}
    tagged_at: dict[_Player, float | None] = {}
    started_sequences: set[str] = set()
    for (frame, true_roles), predicted_roles in zip(truth, found, strict=True):
        people = frame.people
        rows = zip(people.ids, true_roles.tolist(), predicted_roles.tolist(), strict=True)
        for person_id, role, predicted_role in rows:
            if role == UNLABELLED:
                continue
            player = (frame.sequence, person_id)
            previous_role = previous_roles.get(player)
            previous_roles[player] = role
            if role != previous_role:
                was_tagged = previous_role == Role.RUNNER and role == Role.TAGGER
                tagged_at[player] = people.t if was_tagged else None
            if frame.sequence in started_sequences:
                yield _Sample(
                    player=player,
                    t=people.t,
                    tagged_at=tagged_at[player],
                    true_tagger=role == Role.TAGGER,
                    predicted_tagger=predicted_role == Role.TAGGER,
                )
        started_sequences.add(frame.sequence)
