"""Zhang and Hung's three tables in our own figures, and the time that the group stage takes."""

import time
from collections.abc import Sequence

import numpy as np

from benchmarks.paper_associates import print_associate_tables, unseen_scenes
from benchmarks.report import data_parser, print_table
from socialscene_core.evaluation.cross_validation import detect_all, folds
from socialscene_core.evaluation.groups import (
    TOLERANCES,
    Detections,
    detect,
    mean_score,
    score_groups,
)
from socialscene_core.groups.spatial_f.detector import SpatialF
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Dataset, read_dataset
from socialscene_core.learning.fit_frustum import fit_frustum
from socialscene_core.learning.venue import model_from_arrays
from socialscene_core.scene import People

FOLDS = 5
GLOBAL_F, SPATIAL_F = "global-F, no labels", "spatial-F, five folds"


def tuned_global_f(dataset: Dataset) -> Detections:
    """Spatial-F's training without its cells."""
    found = {}
    for training, held_out in folds(dataset, FOLDS):
        venue = model_from_arrays("spatial-f", fit_frustum([training], by_cell=False).to_arrays())
        found |= detect(GroupFinder(venue=venue), held_out)
    return found


def print_methods(sets: Sequence[Dataset], found: dict[str, list[Detections]]) -> None:
    def scores(name, tolerance):
        return [score_groups(*pair, tolerance) for pair in zip(sets, found[name], strict=True)]

    print_table(
        "Global-F against spatial-F: the mean of the conversation sets",
        ["", *(f"{part}, T = {t}" for t in ("2/3", "1") for part in ("P", "R", "F1"))],
        ([name, *(v for t in TOLERANCES for v in mean_score(scores(name, t)))] for name in found),
    )
    print_table(
        "F1 at T = 1 in each set",
        ["", *(dataset.name for dataset in sets)],
        ([name, *(score.f1 for score in scores(name, 1.0))] for name in found),
    )


def members_called_associates(dataset: Dataset, found: Detections) -> float:
    called = [
        person in found[key].associates
        for by_frame in dataset.labels.values()
        for key, labels in by_frame.items()
        if key in found
        for group in labels.groups
        for person in group
    ]
    return float(np.mean(called))


def feedback_row(sets, method, blocks=None, with_feedback=None):
    without = detect_all(sets, GroupSettings(method, feedback=False), blocks)
    with_feedback = with_feedback or detect_all(sets, GroupSettings(method), blocks)
    called = list(map(members_called_associates, sets, with_feedback))
    scores = (mean_score(map(score_groups, sets, found)) for found in (without, with_feedback))
    return [*(v for score in scores for v in score), f"{np.mean(called):.1%}", f"{max(called):.1%}"]


def milliseconds(update, frames: Sequence[People]) -> float:
    start = time.thread_time()
    for people in frames:
        update(people)
    return 1e3 * (time.thread_time() - start) / len(frames)


def tiled(people: People, across: int, down: int) -> People:
    """Copies of a scene side by side: a larger crowd of the same density."""
    corners = [(8.0 * x, 7.0 * y) for x in range(across) for y in range(down)]
    xy = np.concatenate([people.xy + corner for corner in corners])
    return People.of(people.t, map(str, range(len(xy))), xy, np.tile(people.yaw, len(corners)))


def print_times(party: Dataset) -> None:
    frames = [frame.people for frame in party.frames]
    rng = np.random.default_rng(0)
    packed = [
        People.of(t, map(str, range(2000)), rng.uniform(0, 10, (2000, 2)), rng.uniform(-3, 3, 2000))
        for t in range(10)
    ]
    crowds = {"18": frames, "2,000 in 100 m²": packed}
    crowds |= {
        f"{18 * n * m:,}": [tiled(p, n, m) for p in frames[::10]] for n, m in ((3, 2), (8, 7))
    }
    rows = []
    for name, crowd in crowds.items():
        settings = GroupSettings("spatial-f")
        whole = min(milliseconds(GroupFinder(settings).update, crowd) for _ in range(3))
        detectors = (SpatialF() for _ in range(3))
        alone = min(milliseconds(lambda p, d=d: d.update(p, 0.0), crowd) for d in detectors)
        rows.append([name, f"{whole:.2f}", f"{whole - alone:.2f}"])
    print_table("Milliseconds a frame", ["People", "Global-F stage", "All but the detector"], rows)


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    conversations, walking = (
        [read_dataset(table.parent) for table in sorted((data / kind).glob("*/groups.csv"))]
        for kind in ("conversations", "walking")
    )
    found = {
        GLOBAL_F: detect_all(conversations, GroupSettings("spatial-f"), None),
        "global-F, five folds": list(map(tuned_global_f, conversations)),
        SPATIAL_F: detect_all(conversations, GroupSettings("spatial-f"), FOLDS),
    }
    print_methods(conversations, found)
    simulated = unseen_scenes(20)
    print_table(
        "Without and with feedback, at T = 1",
        ["", "", "P", "R", "F1", "P with", "R with", "F1 with", "Members called", "Worst set"],
        [
            [
                "Conversations",
                GLOBAL_F,
                *feedback_row(conversations, "spatial-f", None, found[GLOBAL_F]),
            ],
            ["", SPATIAL_F, *feedback_row(conversations, "spatial-f", FOLDS, found[SPATIAL_F])],
            ["", "learned", *feedback_row(conversations, "learned")],
            ["Walking", "learned", *feedback_row(walking, "learned")],
            ["Simulator", GLOBAL_F, *feedback_row(simulated, "spatial-f")],
            ["", "learned", *feedback_row(simulated, "learned")],
        ],
    )
    print_times(next(dataset for dataset in conversations if dataset.name == "salsa_ps"))
    print_associate_tables()


if __name__ == "__main__":
    main()
