"""The margin of the feedback, which turns a detected member into an associate."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools
from socialscene_core.common.running_mean import weighted_running_mean
from socialscene_core.groups.associates.features import Candidates


@dataclass(frozen=True)
class _Parameters:
    low_facing_error: float = 0.125  # rad. Up to this median error, the margin is `min_margin`.
    high_facing_error: float = 0.16  # rad. From this one on, it is `max_margin`.
    min_margin: float = -0.3  # probability
    max_margin: float = 0.45  # probability
    time_constant: float = 600.0  # s, of the running mean of the median error.
    first_frame_weight: float = 0.5  # s


_PARAMS = _Parameters()


class FeedbackMargin:
    """By how much a member's probability of being an associate must exceed their strength.

    Turning away or standing back is strong evidence where members otherwise face their group
    exactly. It is weak evidence where formations are irregular or yaws are noisy, as in most real
    rooms. So the margin grows with the median angle by which members face away from their group.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._facing_error = _PARAMS.high_facing_error
        self._total_weight = 0.0

    def update(self, candidates: Candidates, is_member: Bools, elapsed: float) -> float:
        """The margin after a frame. `is_member` marks the candidates that the detector grouped."""
        if is_member.any():
            weight = elapsed if self._total_weight else _PARAMS.first_frame_weight
            self._facing_error, self._total_weight = weighted_running_mean(
                self._facing_error,
                self._total_weight,
                _median_facing_error(candidates, is_member),
                weight,
                elapsed,
                1 / _PARAMS.time_constant,
            )
        error_range = _PARAMS.high_facing_error - _PARAMS.low_facing_error
        fraction = (self._facing_error - _PARAMS.low_facing_error) / error_range
        margin_range = _PARAMS.max_margin - _PARAMS.min_margin
        return _PARAMS.min_margin + margin_range * min(max(fraction, 0.0), 1.0)


def _median_facing_error(candidates: Candidates, is_member: Bools) -> float:
    """The lower median over the members, in radians. An unknown facing adds 1 rad."""
    angle = np.minimum(
        candidates.feature("angle_to_focus"), candidates.feature("angle_to_centroid")
    )
    errors = (angle + 1 - candidates.feature("facing_weight"))[is_member]
    errors.sort()
    return float(errors[(len(errors) - 1) // 2])
