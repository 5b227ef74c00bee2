"""Moreno and Poppe's pairwise interactions (CVPR Workshops 2013): declared products of terms."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion, sigmoid
from socialscene_core.play.roles import ROLE_NAMES, Role

# Equations 1 to 3. The paper leaves the constants unstated; these reproduce its tables.
PAPER = (
    "approach by tagger: aim_deg<35 * speed>1 * target_speed<1 * near",
    "chase by tagger: aim_deg<35 * course_gap_deg<50 * speed>1 * target_speed>1 * near",
    "avoid by runner: aim_deg>145 * target_aim_deg<35 * speed>1 * target_speed>1 * near",
)
NEARNESS = 12.0  # Metres: the standard deviation in equation 4.
PAPER_FRAME = 0.1  # Seconds.
_LARGER_SHARE = 0.75  # Equation 5.


def _degrees(cosine: Floats) -> Floats:
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


# What a term may compare with a number: its (actor, target) values, and the slope of its sigmoid.
MEASURES: dict[str, tuple[Callable[[RelativeMotion], Floats], float]] = {
    "speed": (lambda pairs: pairs.speed[:, None], 4.0),
    "target_speed": (lambda pairs: pairs.speed[None, :], 4.0),
    "closing_speed": (lambda pairs: pairs.towards + pairs.towards.T, 4.0),
    "distance": (lambda pairs: pairs.distance, 4.0),
    "aim_deg": (lambda pairs: _degrees(pairs.aim), 0.6),
    "target_aim_deg": (lambda pairs: _degrees(pairs.aim.T), 0.6),
    "course_gap_deg": (lambda pairs: _degrees(pairs.alignment), 0.6),
}
_DECLARATION = re.compile(r"\s*(\w+)(?:\s+by\s+(tagger|runner))?\s*:(.+)")
_COMPARISON = re.compile(r"(\w+)\s*([<>])\s*([-+]?(?:\d+\.?\d*|\.\d+))")


@dataclass(frozen=True)
class Term:
    """How surely a measure is above (`sign` 1) or below (-1) a limit."""

    measure: str
    sign: int
    limit: float

    def __call__(self, pairs: RelativeMotion) -> Floats:
        values, slope = MEASURES[self.measure]
        return sigmoid(self.sign * slope * (values(pairs) - self.limit))


def _near(pairs: RelativeMotion) -> Floats:
    return np.exp(pairs.distance**2 * (-0.5 / NEARNESS**2))


class Kind(NamedTuple):
    """A kind of interaction. `role` is that of whoever does it, or NONE if anyone may."""

    name: str
    role: Role
    terms: tuple[Callable[[RelativeMotion], Floats], ...]


def declare(own: Sequence[str]) -> tuple[Kind, ...]:
    """The paper's kinds, and then the user's `own`."""
    kinds = tuple(map(_kind, (*PAPER, *own)))
    names = [kind.name for kind in kinds]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"there is an interaction named '{repeated[0]}' already")
    return kinds


def _kind(text: str) -> Kind:
    if not (parts := _DECLARATION.fullmatch(text)):
        raise InputError(
            f"an interaction reads 'NAME [by tagger|runner]: TERM * TERM', not {text!r}"
        )
    role = Role(ROLE_NAMES.index(parts[2] or "none"))
    return Kind(parts[1], role, tuple(_term(term.strip()) for term in parts[3].split("*")))


def _term(text: str) -> Callable[[RelativeMotion], Floats]:
    if text == "near":
        return _near
    parts = _COMPARISON.fullmatch(text)
    if not parts or parts[1] not in MEASURES:
        raise InputError(
            f"the term {text!r} must be 'near', or like 'speed>1' with one of {', '.join(MEASURES)}"
        )
    return Term(parts[1], 1 if parts[2] == ">" else -1, float(parts[3]))


class Interactions:
    """The (kind, actor, target) probabilities of interactions, smoothed by the paper's rule."""

    def __init__(self, kinds: tuple[Kind, ...]) -> None:
        self.kinds = kinds
        self._terms = {term for kind in kinds for term in kind.terms}
        self._last: Floats | None = None

    def update(self, field: PlayerStates, pairs: RelativeMotion, threshold: float) -> Floats:
        values = {term: term(pairs) for term in self._terms}
        seen = field.unseen_for == 0
        possible = np.outer(seen, seen) * (1 - np.eye(len(field)))
        factors = ([values[term] for term in kind.terms] for kind in self.kinds)
        now = np.stack([reduce(np.multiply, terms, possible) for terms in factors])
        # A user's own kinds do not compete with the paper's, so adding one changes no other.
        leading = now >= now[: len(PAPER)].max(axis=0)
        leading[len(PAPER) :] = True
        if self._last is not None:
            last = field.carried(self._last, np.nan, axes=(1, 2))
            shares = np.array([1 - _LARGER_SHARE, _LARGER_SHARE]) ** (field.dt / PAPER_FRAME)
            blend = now + np.where(last > now, shares[1], shares[0]) * (last - now)
            now = np.where(leading & (last >= 0) & (now <= threshold), blend, now) * possible
        self._last = np.where(leading, now, np.nan)
        return now
