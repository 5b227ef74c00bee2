"""Fits the weights by which the robot ranks other readings of a detected group."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from socialscene_core.approach.membership_hypotheses import CUES, alternatives
from socialscene_core.approach.target_group import TargetGroup
from socialscene_core.common.geometry import Floats
from socialscene_core.common.model_io import save_model
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

_SCENES, _ASKED_IN_EACH = 1000, 4


class Example(NamedTuple):
    cues: Floats
    right: int


def rebuild(path: Path, seed: int) -> None:
    rng = np.random.default_rng([seed, 7])
    examples = [example for _ in range(_SCENES) for example in _examples(rng)]
    save_model(path, "membership", {"weights": _fit(examples)})


def _examples(rng: np.random.Generator) -> Iterator[Example]:
    seed = int(rng.integers(2**31))
    scene = Mingling(seed, style=replace(Style.random(rng), passing=0.0))
    people = NoisyTracker(TrackerNoise.random(rng), seed).update(scene.people)
    groups, labelled = GroupFinder().update(people), scene.labels.groups
    everyone = np.arange(len(people))
    for row in rng.permutation(everyone)[:_ASKED_IN_EACH]:
        ids = next((ids for ids in labelled if people.ids[row] in ids), {people.ids[row]})
        asked_for = everyone == row
        members = asked_for | np.isin(everyone, groups.members(int(groups.group_of[row])))
        sets, cues = alternatives(TargetGroup(groups, members, ~members, asked_for, np.zeros(2)))
        for right in np.flatnonzero((sets == np.isin(people.ids, list(ids))).all(axis=1)):
            yield Example(cues, int(right))


def _fit(examples: list[Example]) -> Floats:
    """A conditional logit, with a unit prior on each weight.

    The detector errs more in a real venue than in the simulator that taught it, so its mistakes
    are given as much weight in all as its successes.
    """
    sizes = [len(example.cues) for example in examples]
    starts, cues = np.cumsum([0, *sizes[:-1]]), np.vstack([example.cues for example in examples])
    right = np.array([example.right for example in examples])
    worth = np.where(right == 0, 1.0, (right == 0).sum() / (right > 0).sum())
    wanted = worth @ cues[starts + right]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = cues @ weights
        totals = np.logaddexp.reduceat(logits, starts)
        expected = (np.exp(logits - np.repeat(totals, sizes)) * np.repeat(worth, sizes)) @ cues
        return worth @ totals + (weights / 2 - wanted) @ weights, expected - wanted + weights

    return minimize(loss, np.zeros(CUES), jac=True, method="L-BFGS-B").x
