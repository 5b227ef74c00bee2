"""Trains spatial-F on a labelled venue (Zhang and Hung, 5.3)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import EPSILON, Bools, Floats, Ints, Points, as_points
from socialscene_core.groups.spatial_f.detector import YawSmoother
from socialscene_core.groups.spatial_f.dominant_sets import NEIGHBOURHOOD, neighbourhoods, peel
from socialscene_core.groups.spatial_f.frustum import Frustum, PairGeometry
from socialscene_core.io.tables.dataset import Dataset
from socialscene_core.learning.labelled import evenly, labelled_frames, member_rows

# Tried for the whole venue: sigma1 in metres, sigma2 in radians, and the least cohesion.
_REACHES = (1.0, 1.3, 1.6, 2.0, 2.5, 3.1, 3.9)
_WIDTHS = (2.0, 2.5, 3.1, 3.9, 4.9)
_COHESIONS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)

_MOST_GRAPHS = 1000
_ROUNDS = 20
# The change in log sigma of a cell in which everyone's group was wholly wrong in one direction.
_STEP = 0.3
# Each cell counts as having seen this many more people, all judged rightly.
_PRIOR_VISITS = 10
# A cell shares its lessons with the eight round it, by a Gaussian of this many cells.
_BLUR = 0.7
_AROUND = np.array([complex(*step) for step in product((-1, 0, 1), repeat=2)])


class _Graphs(NamedTuple):
    """Labelled neighbourhoods, (graphs, size), one for each annotator who labelled the frame."""

    place: Points
    present: Bools
    truth: Ints
    pairs: PairGeometry


def fit_frustum(datasets: Sequence[Dataset], by_cell: bool = True) -> Frustum:
    """The best frustum for the whole venue (global-F), then corrected in each cell."""
    graphs = _graphs(datasets)
    frustum = _best_everywhere(graphs)
    return _corrected_by_cell(frustum, graphs) if by_cell else frustum


def _graphs(datasets: Sequence[Dataset]) -> _Graphs:
    examples = [
        (as_points(people.xy), facing, member_rows(people, labels), rows[rows >= 0])
        for people, facing, labels in labelled_frames(datasets, YawSmoother())
        for rows in neighbourhoods(people.xy)
    ]
    examples = evenly(examples, _MOST_GRAPHS)
    shape = len(examples), max((len(rows) for *_, rows in examples), default=NEIGHBOURHOOD)
    place, facing = np.zeros(shape, complex), np.zeros(shape, complex)
    present, truth = np.zeros(shape, bool), np.full(shape, -1)
    for graph, (*columns, rows) in enumerate(examples):
        present[graph, : len(rows)] = True
        for padded, column in zip((place, facing, truth), columns, strict=True):
            padded[graph, : len(rows)] = column[rows]
    return _Graphs(place, present, truth, PairGeometry.of(place, facing, present))


def _best_everywhere(graphs: _Graphs) -> Frustum:
    """Of equally good values, as a few clean frames leave many, those nearest to the defaults."""
    default, tried = Frustum(), []
    for sigmas in product(_REACHES, _WIDTHS):
        affinity = graphs.pairs.affinity(Frustum(sigmas).at(graphs.place))
        set_of, cohesion = peel(affinity, min(_COHESIONS))
        for least in _COHESIONS:
            loss = _loss(np.where(cohesion >= least, set_of, -1), graphs.truth)
            ratios = np.divide((*sigmas, least), (*default.elsewhere, default.min_cohesion))
            tried.append((loss, np.square(np.log(ratios)).sum(), sigmas, least))
    return Frustum(*min(tried)[2:])


def _corrected_by_cell(frustum: Frustum, graphs: _Graphs) -> Frustum:
    """Passive-aggressive rounds (eq. 9) over all frames at once. The best round is kept."""
    stood = graphs.place[graphs.present]
    cells = np.unique(frustum.cell_at(stood))
    frustum = replace(frustum, cells=cells, sigmas=np.tile(frustum.elsewhere, (len(cells), 1)))
    row, around = frustum.row_at(stood), frustum.row_of(cells[:, None] + _AROUND)
    blur = np.exp(-0.5 * (abs(_AROUND) / _BLUR) ** 2)

    def near_each_cell(values: Floats) -> Floats:
        return np.bincount(row, values, len(cells) + 1)[around] @ blur

    visits = near_each_cell(np.ones(len(row))) + _PRIOR_VISITS
    rounds = []
    for _ in range(_ROUNDS):
        found, _ = peel(graphs.pairs.affinity(frustum.at(graphs.place)), frustum.min_cohesion)
        rounds.append((_loss(found, graphs.truth), frustum))
        gains = (_gain(found, graphs.truth, values)[graphs.present] for values in graphs.pairs)
        steps = np.column_stack([_STEP * near_each_cell(gain) / visits for gain in gains])
        frustum = replace(frustum, sigmas=frustum.sigmas * np.exp(steps))
    return min(rounds, key=lambda entry: entry[0])[1]


def _gain(found: Ints, truth: Ints, values: Floats) -> Floats:
    """Eqs. 10 and 11 for each person: the relative error of their group's summed `values`.

    It is positive where their group lacks members, so that the frustum widens; negative where it
    has too many; and 0 where it is right.
    """
    ours, theirs = _together(found), _together(truth)
    values = values * ~np.eye(values.shape[1], dtype=bool)
    got, wanted = (np.einsum("gij,gj->gi", m, (m * values).sum(axis=2)) for m in (ours, theirs))
    sign = np.sign(theirs.sum(axis=2) - ours.sum(axis=2))
    return sign * np.minimum(abs(wanted - got) / (wanted + EPSILON), 1.0)


def _loss(found: Ints, truth: Ints) -> float:
    """The mean share of a graph's groups, labelled and detected, that have no exact match."""
    ours, theirs = _together(found), _together(truth)
    weight = (found >= 0) / ours.sum(axis=2) + (truth >= 0) / theirs.sum(axis=2)
    wrong = (weight * (ours != theirs).any(axis=2)).sum(axis=1)
    return round(float(np.mean(wrong / np.maximum(weight.sum(axis=1), 1))), 9)


def _together(group_of: Ints) -> Bools:
    """(graphs, size, size): who is in whose group. Everyone is in their own."""
    same = (group_of[:, None] == group_of[:, :, None]) & (group_of >= 0)[:, None]
    return same | np.eye(group_of.shape[1], dtype=bool)
