"""Trains spatial-F on a labelled venue (Zhang and Hung, 5.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import EPSILON, Bools, Floats, Ints, Points, as_points
from socialscene_core.groups.spatial_f.detector import YawSmoother
from socialscene_core.groups.spatial_f.dominant_sets import (
    MAX_GRAPH_SIZE,
    peel_dominant_sets,
    split_into_graphs,
)
from socialscene_core.groups.spatial_f.frustum import Frustum, PairGeometry
from socialscene_core.io.tables.dataset import Dataset
from socialscene_core.learning.labelled import labelled_frames, labelled_group_of, subsample


@dataclass(frozen=True)
class _Parameters:
    reaches: tuple[float, ...] = (1.0, 1.3, 1.6, 2.0, 2.5, 3.1, 3.9)  # m. The grid search's σ₁.
    widths: tuple[float, ...] = (2.0, 2.5, 3.1, 3.9, 4.9)  # rad. Its σ₂.
    min_cohesions: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)  # Its thresholds.
    max_graphs: int = 1000  # To train on.
    iterations: int = 20  # Of the cells' updates.
    step_size: float = 0.3  # The change in a cell's log sigma if all its errors are 1, or all -1.
    prior_count: int = 10  # people. Each cell counts as having seen this many more, with no error.
    blur: float = 0.7  # cells. The Gaussian by which a cell shares errors with its eight neighbors.
    loss_decimals: int = 9  # Losses are rounded to this, so that equal ones compare as equal.


_PARAMS = _Parameters()

# From a cell to itself and to its eight neighbors.
_NEIGHBOR_OFFSETS = np.array([complex(x, y) for x, y in product((-1, 0, 1), repeat=2)])


class _LabelledGraphs(NamedTuple):
    """Padded (graphs, size) arrays. A frame appears once for each annotator who labelled it."""

    position: Points
    is_present: Bools
    true_group_of: Ints
    pairs: PairGeometry


def fit_frustum(datasets: Sequence[Dataset], by_cell: bool = True) -> Frustum:
    """The best frustum for the whole venue (global-F), and then, if `by_cell`, for each cell."""
    graphs = _labelled_graphs(datasets)
    frustum = _grid_search(graphs)
    return _fit_cells(frustum, graphs) if by_cell else frustum


def _labelled_graphs(datasets: Sequence[Dataset]) -> _LabelledGraphs:
    examples = []
    for people, smoothed_facing, labels in labelled_frames(datasets, YawSmoother()):
        group_of = labelled_group_of(people, labels)
        for padded_rows in split_into_graphs(people.xy):
            rows = padded_rows[padded_rows >= 0]
            examples.append((as_points(people.xy[rows]), smoothed_facing[rows], group_of[rows]))
    examples = subsample(examples, _PARAMS.max_graphs)

    max_size = max((len(positions) for positions, _, _ in examples), default=MAX_GRAPH_SIZE)
    shape = (len(examples), max_size)
    position = np.zeros(shape, complex)
    facing = np.zeros(shape, complex)
    is_present = np.zeros(shape, bool)
    true_group_of = np.full(shape, -1)
    for graph, (positions, facings, groups) in enumerate(examples):
        size = len(positions)
        position[graph, :size] = positions
        facing[graph, :size] = facings
        is_present[graph, :size] = True
        true_group_of[graph, :size] = groups
    pairs = PairGeometry.of(position, facing, is_present)
    return _LabelledGraphs(position, is_present, true_group_of, pairs)


def _grid_search(graphs: _LabelledGraphs) -> Frustum:
    """The values with the lowest loss. Ties are common, and go to those nearest the defaults."""
    default = Frustum()
    default_values = (*default.default_sigmas, default.min_cohesion)
    trials = []
    for sigmas in product(_PARAMS.reaches, _PARAMS.widths):
        affinity = graphs.pairs.affinity(Frustum(sigmas).sigmas_at(graphs.position))
        set_of, cohesion = peel_dominant_sets(affinity, min(_PARAMS.min_cohesions))
        for min_cohesion in _PARAMS.min_cohesions:
            loss = _loss(np.where(cohesion >= min_cohesion, set_of, -1), graphs.true_group_of)
            ratios = np.divide((*sigmas, min_cohesion), default_values)
            distance_from_default = np.square(np.log(ratios)).sum()
            trials.append((loss, distance_from_default, sigmas, min_cohesion))
    _, _, best_sigmas, best_min_cohesion = min(trials)
    return Frustum(best_sigmas, best_min_cohesion)


def _fit_cells(frustum: Frustum, graphs: _LabelledGraphs) -> Frustum:
    """Passive-aggressive updates (eq. 9), over all frames at once. The best iteration is kept."""
    cell_of_person = frustum.cell_at(graphs.position[graphs.is_present])
    cells = np.unique(cell_of_person)
    frustum = replace(frustum, cells=cells, sigmas=np.tile(frustum.default_sigmas, (len(cells), 1)))
    row_of_person = frustum.row_of(cell_of_person)
    neighbor_rows = frustum.row_of(cells[:, None] + _NEIGHBOR_OFFSETS)
    kernel = np.exp(-0.5 * (abs(_NEIGHBOR_OFFSETS) / _PARAMS.blur) ** 2)

    def blurred_sum(values: Floats) -> Floats:
        """For each cell, the weighted sum of the values of the people in and around it."""
        return np.bincount(row_of_person, values, len(cells) + 1)[neighbor_rows] @ kernel

    person_count = blurred_sum(np.ones(len(row_of_person))) + _PARAMS.prior_count
    trials = []
    for _ in range(_PARAMS.iterations):
        affinity = graphs.pairs.affinity(frustum.sigmas_at(graphs.position))
        group_of, _ = peel_dominant_sets(affinity, frustum.min_cohesion)
        trials.append((_loss(group_of, graphs.true_group_of), frustum))
        log_steps = []
        for values in (graphs.pairs.distance, graphs.pairs.angle):  # For σ₁, then for σ₂.
            errors = _signed_errors(group_of, graphs.true_group_of, values)[graphs.is_present]
            log_steps.append(_PARAMS.step_size * blurred_sum(errors) / person_count)
        frustum = replace(frustum, sigmas=frustum.sigmas * np.exp(np.column_stack(log_steps)))
    _, best_frustum = min(trials, key=lambda trial: trial[0])
    return best_frustum


def _signed_errors(group_of: Ints, true_group_of: Ints, values: Floats) -> Floats:
    """Eqs. 10 and 11 for each person: the relative error of the sum of `values` over their group.

    It is positive where their group lacks members, so that the frustum widens; negative where it
    has too many; and 0 where it is right.
    """
    detected = _same_group_matrix(group_of)
    labelled = _same_group_matrix(true_group_of)
    values = values * ~np.eye(values.shape[1], dtype=bool)
    detected_sum = _sum_over_group_pairs(detected, values)
    labelled_sum = _sum_over_group_pairs(labelled, values)
    sign = np.sign(labelled.sum(axis=2) - detected.sum(axis=2))
    return sign * np.minimum(abs(labelled_sum - detected_sum) / (labelled_sum + EPSILON), 1.0)


def _sum_over_group_pairs(same_group: Bools, values: Floats) -> Floats:
    """(graphs, size): the sum of `values` over the ordered pairs in each person's group."""
    return np.einsum("gij,gj->gi", same_group, (same_group * values).sum(axis=2))


def _loss(group_of: Ints, true_group_of: Ints) -> float:
    """The mean fraction of a graph's groups, labelled and detected, that have no exact match."""
    detected = _same_group_matrix(group_of)
    labelled = _same_group_matrix(true_group_of)
    # Each member has a weight of 1 / size, so each group has a total weight of 1.
    weight = (group_of >= 0) / detected.sum(axis=2) + (true_group_of >= 0) / labelled.sum(axis=2)
    wrong_groups = (weight * (detected != labelled).any(axis=2)).sum(axis=1)
    loss = np.mean(wrong_groups / np.maximum(weight.sum(axis=1), 1))
    return round(float(loss), _PARAMS.loss_decimals)


def _same_group_matrix(group_of: Ints) -> Bools:
    """(graphs, size, size): whether two people are in one group. The diagonal is true."""
    same = (group_of[:, None] == group_of[:, :, None]) & (group_of >= 0)[:, None]
    return same | np.eye(group_of.shape[1], dtype=bool)
