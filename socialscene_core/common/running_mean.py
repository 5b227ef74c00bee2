"""Exponential running means. They are timed in seconds, so the frame rate does not change them."""

from typing import Any

import numpy as np


def sample_weight(dt: Any, time_constant: Any) -> Any:
    """1 - exp(-dt / time_constant): the weight of a sample that comes `dt` after the last one.

    It is 0 for a dt of 0, and 1 for the first sample, whose dt is inf.
    """
    return -np.expm1(-dt / time_constant)


def running_mean(mean: Any, sample: Any, dt: Any, time_constant: Any) -> Any:
    """`mean` after one more sample: a first-order low-pass filter. The arguments broadcast."""
    return mean + sample_weight(dt, time_constant) * (sample - mean)


def weighted_running_mean(
    mean: Any, total_weight: Any, sample: Any, weight: Any, dt: Any, decay_rate: Any
) -> tuple[Any, Any]:
    """The mean and the total weight after one more sample. Old weights decay at `decay_rate` (1/s).

    With a total weight that starts at 0, the first samples are not biased towards the initial
    mean, and the total says how much evidence there is.
    """
    total_weight = total_weight * np.exp(decay_rate * -dt) + weight
    return mean + (sample - mean) * (weight / total_weight), total_weight
