"""Scores and folds, against examples worked out by hand."""

import pytest

from socialscene_core.evaluation.cross_validation import folds
from socialscene_core.evaluation.groups import frame_rates, score_associates, score_groups
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.scene import Frame, InvolvementLevel
from support.scenes import PARTY, people_of


def labels(groups, associates=""):
    members = {ids: frozenset(ids) for ids in groups.split()}
    return Labels(members, dict.fromkeys(associates, (InvolvementLevel.ASSOCIATE_OUT, "")))


@pytest.mark.parametrize(
    ("truth", "detected", "tolerant", "exact"),
    [
        ("abc de", "ab de fg", (2 / 3, 1), (1 / 3, 1 / 2)),
        ("ab", "abc", (1, 1), (0, 0)),
        ("ab", "abcd", (0, 0), (0, 0)),
        ("ab", "", (1, 0), (1, 0)),
        ("", "ab", (0, 1), (0, 1)),
        ("a", "b", (1, 1), (1, 1)),
    ],
)
def test_precision_and_recall_in_a_frame(truth, detected, tolerant, exact):
    groups = labels(truth).groups, labels(detected).groups
    assert frame_rates(*groups, 2 / 3) == pytest.approx(tolerant)
    assert frame_rates(*groups, 1.0) == pytest.approx(exact)


def test_rates_are_averaged_over_frames_and_annotators_before_f1():
    first = {("", 0): labels("ab cd"), ("", 1): labels("ab")}
    dataset = Dataset("", [], {"first": first, "second": {("", 0): labels("ab")}})
    score = score_groups(dataset, {("", 0): labels("ab")})
    assert score == pytest.approx((1, 0.5, 2 / 3))


def test_associates_are_counted_over_all_frames_together():
    truth = {("", 0): labels("ab", "xyz"), ("", 1): labels("ab"), ("", 2): labels("ab")}
    found = {("", 0): labels("ab", "x"), ("", 1): labels("ab", "x")}
    assert score_associates(Dataset("", [], {"": truth}), found) == pytest.approx((0.5, 1 / 3, 0.4))


def test_folds_are_contiguous_and_training_sees_nothing_of_them():
    frames = [Frame("", n, people_of(PARTY, n)) for n in range(12)]
    dataset = Dataset("", frames, {"": {("", n): labels("abc") for n in range(0, 12, 2)}})
    for (training, held_out), start in zip(folds(dataset, 3), (0, 4, 8), strict=True):
        assert [n for _, n in held_out.labels[""]] == [start, start + 2]
        assert [frame.number for frame in held_out.frames] == list(range(start + 3))
        assert len(training.labels[""]) == 4
        assert training.labels[""].keys().isdisjoint(held_out.labels[""])
        assert not any(start <= frame.number <= start + 2 for frame in training.frames)
