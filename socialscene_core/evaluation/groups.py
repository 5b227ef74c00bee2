"""Scores of detected groups and associates against labels, as the literature defines them.

Precision and recall are taken in each labelled frame and averaged, over frames and annotators
alike; F1 comes last (Setti et al., 2015).
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from socialscene_core.common.stage import Stage, run_stage
from socialscene_core.io.tables.dataset import Dataset, FrameKey, Labels
from socialscene_core.scene import Groups

Detections = Mapping[FrameKey, Labels]
TOLERANCES = (2 / 3, 1)  # The values of T that the field reports.


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "Score":
        both = precision + recall
        return cls(precision, recall, 2 * precision * recall / both if both else 0.0)


def detect(
    stage: Stage[Groups], dataset: Dataset, read: Callable[[Groups], Labels] = Labels.found
) -> dict[FrameKey, Labels]:
    """What `stage` finds in the labelled frames, when it is fed every frame."""
    labelled = dataset.labelled_frames
    return {
        (frame.sequence, frame.number): read(groups)
        for frame, groups in run_stage(stage, dataset.frames)
        if (frame.sequence, frame.number) in labelled
    }


def score_groups(dataset: Dataset, found: Detections, tolerance: float = 1.0) -> Score:
    """A labelled group G is found by a detected D if |G ∩ D| / max(|G|, |D|) ≥ `tolerance`."""
    rates = [
        frame_rates(truth.groups, detected.groups, tolerance)
        for truth, detected in _paired(dataset, found)
    ]
    return Score.of(*np.mean(rates, axis=0).tolist())


def frame_rates(
    truth: Sequence[frozenset[str]], detected: Sequence[frozenset[str]], tolerance: float
) -> tuple[float, float]:
    """Precision and recall in one frame. Each is 1 where its denominator is 0."""
    hits = sum(
        any(len(g & d) >= tolerance * max(len(g), len(d)) - 1e-9 for d in detected) for g in truth
    )
    return _ratio(hits, len(detected)), _ratio(hits, len(truth))


def score_associates(dataset: Dataset, found: Detections) -> Score:
    """Who is an associate, of either kind, counted over all the labelled frames together.

    Many frames have no associate, so an average over frames would reward finding none.
    """
    hits = 0
    detected_count = 0
    labelled_count = 0
    for truth, detected in _paired(dataset, found):
        hits += len(truth.associates.keys() & detected.associates.keys())
        detected_count += len(detected.associates)
        labelled_count += len(truth.associates)
    return Score.of(_ratio(hits, detected_count), _ratio(hits, labelled_count))


def mean_score(scores: Iterable[Score]) -> Score:
    return Score(*np.mean(list(scores), axis=0).tolist())


def _paired(dataset: Dataset, found: Detections) -> Iterator[tuple[Labels, Labels]]:
    for by_frame in dataset.labels.values():
        for key, truth in by_frame.items():
            yield truth, found.get(key, Labels())


def _ratio(count: int, total: int) -> float:
    return count / total if total else 1.0
