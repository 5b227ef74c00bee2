"""Pairwise interactions, after Moreno and Poppe (CVPR Workshops 2013).

An interaction is declared as text, and its probability is a product of terms from 0 to 1.
Equation numbers are the paper's.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats
from socialscene_core.common.sigmoid import sigmoid
from socialscene_core.errors import InputError
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.roles import ROLE_NAMES, Role

# Equations 1 to 3. The paper does not state its limits and slopes; ours reproduce its tables.
_PAPER_DECLARATIONS = (
    "approach by tagger: aim_deg<35 * speed>1 * target_speed<1 * near",
    "chase by tagger: aim_deg<35 * course_gap_deg<50 * speed>1 * target_speed>1 * near",
    "avoid by runner: aim_deg>145 * target_aim_deg<35 * speed>1 * target_speed>1 * near",
)


@dataclass(frozen=True)
class _Parameters:
    speed_slope: float = 4.0  # s/m, of the sigmoid that compares a speed with its limit.
    distance_slope: float = 4.0  # 1/m
    angle_slope: float = 0.6  # 1/degree
    near_stddev: float = 12.0  # m, of the Gaussian in the term "near" (equation 4).
    larger_weight: float = 0.75  # Of the larger of two successive probabilities (equation 5).
    paper_frame_time: float = 0.1  # s between the frames for which that weight holds.


_PARAMS = _Parameters()

# Gives an array that broadcasts to (actor, target).
PairFunction = Callable[[RelativeMotion], Floats]


class _Measure(NamedTuple):
    """A quantity that a term may compare with a limit, and the slope of that comparison."""

    values: PairFunction
    slope: float


def _degrees(cosine: Floats) -> Floats:
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


def _closing_speed(motion: RelativeMotion) -> Floats:
    return motion.radial_velocity + motion.radial_velocity.T


_MEASURES = {
    "speed": _Measure(lambda motion: motion.speed[:, None], _PARAMS.speed_slope),
    "target_speed": _Measure(lambda motion: motion.speed[None, :], _PARAMS.speed_slope),
    "closing_speed": _Measure(_closing_speed, _PARAMS.speed_slope),
    "distance": _Measure(lambda motion: motion.distance, _PARAMS.distance_slope),
    "aim_deg": _Measure(lambda motion: _degrees(motion.aim_cosine), _PARAMS.angle_slope),
    "target_aim_deg": _Measure(lambda motion: _degrees(motion.aim_cosine.T), _PARAMS.angle_slope),
    "course_gap_deg": _Measure(lambda motion: _degrees(motion.course_cosine), _PARAMS.angle_slope),
}
_DECLARATION = re.compile(r"\s*(?P<name>\w+)(?:\s+by\s+(?P<role>tagger|runner))?\s*:(?P<terms>.+)")
_COMPARISON = re.compile(r"(?P<measure>\w+)\s*(?P<sign>[<>])\s*(?P<limit>[-+]?(?:\d+\.?\d*|\.\d+))")


@dataclass(frozen=True)
class _Comparison:
    """A term: the sigmoid of how far a measure is above (`sign` 1) or below (-1) a limit."""

    measure: str
    sign: int
    limit: float

    def __call__(self, motion: RelativeMotion) -> Floats:
        values, slope = _MEASURES[self.measure]
        return sigmoid(self.sign * slope * (values(motion) - self.limit))


def _near(motion: RelativeMotion) -> Floats:
    return np.exp(motion.distance**2 * (-0.5 / _PARAMS.near_stddev**2))


class InteractionKind(NamedTuple):
    """A parsed declaration. `role` is that of the actor, or NONE if the actor may be anyone."""

    name: str
    role: Role
    terms: tuple[PairFunction, ...]


def parse_kinds(own_declarations: Sequence[str]) -> tuple[InteractionKind, ...]:
    """The paper's kinds of interaction, followed by the user's own."""
    kinds = tuple(_parse_kind(text) for text in (*_PAPER_DECLARATIONS, *own_declarations))
    names = [kind.name for kind in kinds]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"there is already an interaction named '{name}'")
    return kinds


def _parse_kind(text: str) -> InteractionKind:
    match = _DECLARATION.fullmatch(text)
    if not match:
        raise InputError(
            f"an interaction has the form 'NAME [by tagger|runner]: TERM * TERM', not {text!r}"
        )
    role = Role(ROLE_NAMES.index(match["role"] or "none"))
    terms = tuple(_parse_term(term.strip()) for term in match["terms"].split("*"))
    return InteractionKind(match["name"], role, terms)


def _parse_term(text: str) -> PairFunction:
    if text == "near":
        return _near
    match = _COMPARISON.fullmatch(text)
    if not match or match["measure"] not in _MEASURES:
        measures = ", ".join(_MEASURES)
        raise InputError(
            f"the term {text!r} must be 'near', or like 'speed>1' with one of {measures}"
        )
    sign = 1 if match["sign"] == ">" else -1
    return _Comparison(match["measure"], sign, float(match["limit"]))


class InteractionDetector:
    """Computes the probability of each kind of interaction for each ordered pair of players.

    Equation 5 smooths a probability that is not above the threshold, if its kind is the pair's
    likeliest both now and in the previous frame: p = p + weight * (previous p - p).
    """

    def __init__(self, kinds: tuple[InteractionKind, ...]) -> None:
        self.kinds = kinds
        self._terms = {term for kind in kinds for term in kind.terms}  # Kinds share terms.
        # Both are (kind, actor, target), for the previous frame.
        self._previous: Floats | None = None
        self._was_likeliest: Bools = np.zeros((len(kinds), 0, 0), bool)

    def update(self, players: PlayerStates, motion: RelativeMotion, threshold: float) -> Floats:
        """The (kind, actor, target) probabilities. They are 0 where a player is hidden."""
        is_seen = players.unseen_for == 0
        pair_mask = np.outer(is_seen, is_seen) * (1 - np.eye(len(players)))
        term_values = {term: term(motion) for term in self._terms}
        factors = [[term_values[term] for term in kind.terms] for kind in self.kinds]
        probabilities = np.array([reduce(np.multiply, values, pair_mask) for values in factors])

        # The user's kinds do not compete with the paper's, so adding one changes no other.
        paper_count = len(_PAPER_DECLARATIONS)
        is_likeliest = probabilities >= probabilities[:paper_count].max(axis=0)
        is_likeliest[paper_count:] = True

        if self._previous is not None:
            previous = players.remap(self._previous, 0.0, axes=(1, 2))
            was_likeliest = players.remap(self._was_likeliest, False, axes=(1, 2))
            needs_smoothing = is_likeliest & was_likeliest & (probabilities <= threshold)
            smoothed = _smooth(probabilities, previous, players.dt)
            probabilities = np.where(needs_smoothing, smoothed, probabilities) * pair_mask
        self._previous = probabilities
        self._was_likeliest = is_likeliest
        return probabilities


def _smooth(current: Floats, previous: Floats, dt: float) -> Floats:
    """Equation 5, with its weights converted from the paper's frame time to `dt`."""
    paper_frames = dt / _PARAMS.paper_frame_time
    weight_if_larger = _PARAMS.larger_weight**paper_frames
    weight_if_smaller = (1 - _PARAMS.larger_weight) ** paper_frames
    previous_weight = np.where(previous > current, weight_if_larger, weight_if_smaller)
    return current + previous_weight * (previous - current)
