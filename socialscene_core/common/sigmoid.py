"""The logistic function, in the form that the play stage and the network trainer use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats


def sigmoid(logit: NDArray[Any]) -> Floats:
    """1 / (1 + exp(-logit)). Unlike `scipy.special.expit`, it is exactly 0 below about -38.

    The play stage depends on that. Interactions that clearly do not apply tie at 0, so all of
    them are smoothed, and rounding decides which of two equally likely hypotheses is pruned.
    """
    return 0.5 + 0.5 * np.tanh(0.5 * logit, dtype=float)
