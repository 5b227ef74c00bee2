"""Zhang and Hung's detector and its training, against answers worked out separately."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from socialscene_core.groups.spatial_f.detector import SpatialF
from socialscene_core.groups.spatial_f.dominant_sets import (
    _PARAMS,
    MAX_GRAPH_SIZE,
    dominant_sets,
    peel_dominant_sets,
    split_into_graphs,
)
from socialscene_core.groups.spatial_f.frustum import Frustum, PairGeometry
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.fit_frustum import fit_frustum
from socialscene_core.scene import Frame
from support.scenes import people_of, ring


def weight(affinity, nodes, i):
    """The recursive definition of a node's weight in a set: the paper's eq. 1."""
    rest = [node for node in nodes if node != i]
    if not rest:
        return 1.0
    return sum(
        (affinity[j, i] - affinity[j, rest].mean()) * weight(affinity, rest, j) for j in rest
    )


def groups_of(rows, frustum=None):
    people = people_of(rows)
    group_of = SpatialF(frustum).update(people, 0.0).group_of
    ids = np.array(people.ids)
    return {frozenset(ids[group_of == group]) for group in set(group_of) - {-1}}


def test_affinity_is_equation_7_with_each_pairs_mean_sigmas():
    position = np.array([[0, 2 + 0j]])
    facing = np.exp(1j * np.array([[0.3, np.pi - 0.5]]))
    pairs = PairGeometry.of(position, facing, np.ones((1, 2), bool))
    affinity = pairs.affinity(np.array([[[1.0, 2.0], [3.0, 4.0]]]))[0]
    expected = math.exp(-(2**2) / 2**2 - 0.8**2 / 3**2)
    assert affinity == pytest.approx(np.array([[0, expected], [expected, 0]]))


def test_replicator_dynamics_finds_sets_that_meet_the_definition(monkeypatch):
    """Run until it converges, and with a much lower threshold on a node's weight."""
    parameters = replace(_PARAMS, steps=20_000, min_weight=1e-4)
    monkeypatch.setattr("socialscene_core.groups.spatial_f.dominant_sets._PARAMS", parameters)
    upper = np.triu(np.random.default_rng(0).random((20, 6, 6)), 1)
    graphs = upper + upper.transpose(0, 2, 1)
    for affinity, in_set in zip(graphs, dominant_sets(graphs), strict=True):
        inside = list(np.flatnonzero(in_set))
        outside = np.flatnonzero(1 - in_set)
        assert all(weight(affinity, inside, i) > 0 for i in inside)
        assert all(weight(affinity, [*inside, i], i) < 0 for i in outside)


def test_peeling_takes_the_best_set_first_and_stops_at_weak_ones():
    affinity = np.zeros((1, 7, 7))
    for nodes, value in (((0, 1), 0.5), ((2, 3, 4), 0.9), ((5, 6), 0.2)):
        for i, j in combinations(nodes, 2):
            affinity[0, i, j] = affinity[0, j, i] = value
    set_of, cohesion = peel_dominant_sets(affinity, 0.3)
    assert set_of.tolist() == [[1, 1, 0, 0, 0, -1, -1]]
    assert cohesion[0] == pytest.approx([0.5, 0.5, 0.9, 0.9, 0.9, 0, 0])


def test_identical_rings_are_separate_groups():
    rows = [*ring("abc"), *ring("def", (4.0, 0.0)), *ring("ghi", (8.0, 0.0))]
    assert groups_of(rows) == {frozenset("abc"), frozenset("def"), frozenset("ghi")}


def test_people_back_to_back_or_far_apart_are_no_group():
    assert groups_of([("a", 0, 0, np.pi), ("b", 0.6, 0, 0)]) == set()
    assert groups_of([("a", 0, 0, 0), ("b", 5, 0, np.pi)]) == set()


def test_a_crowd_is_cut_between_its_groups():
    rings = [
        ring([f"{x},{y},{k}" for k in range(5)], (3.0 * x, 3.0 * y))
        for x in range(8)
        for y in range(8)
    ]
    rows = [row for each in rings for row in each]
    parts = split_into_graphs(people_of(rows).xy)
    assert parts.shape[1] == MAX_GRAPH_SIZE
    assert sorted(parts[parts >= 0]) == list(range(len(rows)))
    assert groups_of(rows) == {frozenset(row[0] for row in each) for each in rings}


def test_each_position_gets_its_own_cells_sigmas():
    frustum = Frustum(cells=np.array([-1 + 2j, 0j]), sigmas=np.array([[1.0, 2.0], [3.0, 4.0]]))
    found = frustum.sigmas_at(np.array([-0.5 + 2.9j, 0.1 + 0.1j, 0.1 + 1.1j, 1e6 + 0j]))
    assert found.tolist() == [[1, 2], [3, 4], [*frustum.default_sigmas], [*frustum.default_sigmas]]


def two_zones(seed):
    """People 2 m apart are talking across a table at x = 0, and are strangers at x = 20."""
    rng = np.random.default_rng(seed)
    rows = [
        *ring("ab", (0.0, 0.0), 1.0),
        *ring("cd", (20.0, 0.0), 1.0),
        *ring("ef", (20.0, 5.0), 0.4),
    ]
    return [(name, *rng.normal(values, 0.02)) for name, *values in rows]


def two_zone_dataset(**annotators):
    frames = [Frame("", n, people_of(two_zones(n), 10.0 * n)) for n in range(30)]
    labels = {
        name: {("", n): Labels({ids: frozenset(ids) for ids in groups}) for n in range(30)}
        for name, groups in annotators.items()
    }
    return Dataset("zones", frames, labels)


def test_cells_learn_what_no_single_frustum_can():
    dataset = two_zone_dataset(only=["ab", "ef"])
    truth = {frozenset("ab"), frozenset("ef")}
    assert groups_of(two_zones(99), fit_frustum([dataset], by_cell=False)) != truth
    frustum = fit_frustum([dataset])
    assert groups_of(two_zones(99), frustum) == truth
    at_table, among_strangers = frustum.sigmas_at(np.array([1 + 0j, 21 + 0j]))[:, 0]
    assert at_table > among_strangers


@pytest.mark.parametrize("majority", [["ef"], ["ab", "cd", "ef"]])
def test_training_follows_the_majority_of_annotators(majority):
    minority = ["ab", "cd", "ef"] if majority == ["ef"] else ["ef"]
    frustum = fit_frustum([two_zone_dataset(first=minority, second=majority, third=majority)])
    assert groups_of(two_zones(99), frustum) == set(map(frozenset, majority))
