"""The logistic function that the play stage's models use."""

import numpy as np

from socialscene_core.common.geometry import Floats


def sigmoid(logit: Floats) -> Floats:
    """1 / (1 + exp(-logit)). Unlike `scipy.special.expit`, it is exactly 0 below about -38.

    The results depend on this form. Interactions that clearly do not apply tie at 0, so all of
    them are smoothed, and rounding decides which of two equally likely hypotheses is pruned.
    """
    return 0.5 + 0.5 * np.tanh(0.5 * logit)
