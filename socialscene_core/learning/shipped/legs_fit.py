"""Fits the person network with PyTorch, which nothing else in the package needs."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from socialscene_core.common.mlp import MLP
from socialscene_core.learning.mlp import for_raw_features, mean_and_scale
from socialscene_core.perception.laser.network import (
    AXIS,
    LOG_STDDEV_BOUNDS,
    LOGITS,
    OFFSET,
    Output,
)


@dataclass(frozen=True)
class _Parameters:
    hidden_sizes: tuple[int, ...] = (384, 192, 128)
    epochs: float = 10
    batch: int = 1024
    rate: float = 3e-3  # The highest learning rate of one cycle.
    weight_decay: float = 0.15
    offset_weight: float = 0.15  # Of that loss, where the log loss has 1.
    axis_weight: float = 0.5
    # Added to the three logits. Real rooms have fewer people than the training
    # scenes, and more things that look like someone who stands.
    prior_logits: tuple[float, float, float] = (-0.7, -3.0, -0.8)


_PARAMS = _Parameters()


def fit(features: NDArray[Any], targets: NDArray[np.float32], seed: int) -> MLP:
    """`targets` are by `Output`, with 0 or 1 for a logit, and NaN for what is not known."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    mean, scale = mean_and_scale(features)
    sizes = (features.shape[1], *_PARAMS.hidden_sizes, len(Output))
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    network = nn.Sequential(*[module for layer in layers for module in (layer, nn.ReLU())][:-1])

    steps = int(_PARAMS.epochs * len(features) / _PARAMS.batch)
    optimizer = torch.optim.AdamW(
        network.parameters(), weight_decay=_PARAMS.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _PARAMS.rate, steps, pct_start=0.05, anneal_strategy="linear"
    )
    all_features, all_targets, shift, divisor = map(
        torch.from_numpy, (features, targets, mean, scale)
    )
    for _ in range(steps):
        rows = torch.randint(len(features), (_PARAMS.batch,))
        standardized = all_features.index_select(0, rows).float().sub_(shift).div_(divisor)
        # On a processor that has bfloat16, this is three times as fast.
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(standardized)
        optimizer.zero_grad()
        _loss(outputs.float(), all_targets[rows]).backward()
        optimizer.step()
        schedule.step()

    layers[-1].bias.data[LOGITS] += torch.tensor(_PARAMS.prior_logits)
    weights = [(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in layers]
    return for_raw_features(weights, mean, scale)


def _loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """The log loss, the squared error of the axis, and this for the offset's error e:

        √3 |e| / stddev + 2 log stddev

    That is the negative log-likelihood of a Laplace distribution in the plane.
    """
    is_known = targets.isfinite()
    errors = (outputs - targets.nan_to_num()) * is_known
    logits = outputs[:, LOGITS]
    log_total = nn.functional.softplus(logits.logsumexp(dim=1))
    log_loss = log_total - (logits * targets[:, LOGITS]).sum(dim=1)
    unbounded = outputs[:, Output.LOG_STDDEV]
    log_stddev = unbounded.clamp(*LOG_STDDEV_BOUNDS)
    excess = (unbounded - log_stddev).abs()  # Brings it back from beyond a bound.
    distance = errors[:, OFFSET].norm(dim=1)
    offset_loss = 3**0.5 * distance / log_stddev.exp() + 2 * log_stddev + excess
    offset_loss = offset_loss * is_known[:, Output.RADIAL_OFFSET]
    axis_loss = errors[:, AXIS].square().sum(dim=1) / 2
    return (log_loss + _PARAMS.offset_weight * offset_loss + _PARAMS.axis_weight * axis_loss).mean()
