"""Associates on the simulator's labels: baselines, detectors, features and classifiers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise, permutations

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import precision_recall_fscore_support
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.report import print_table
from socialscene_core.common.geometry import heading, length, wrap
from socialscene_core.evaluation.groups import Detections, detect, score_associates
from socialscene_core.groups.associates.features import (
    ASSOCIATE_FEATURES,
    ORIENTATION_FEATURES,
    PROXIMITY_FEATURES,
    SIZE_FEATURES,
    STANCE_FEATURES,
)
from socialscene_core.groups.associates.parzen import Parzen
from socialscene_core.groups.stage import GroupFinder, GroupSettings
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.fit_associates import (
    AssociateExamples,
    associate_examples,
    fit_parzen,
)
from socialscene_core.learning.labelled import labelled_group_of
from socialscene_core.learning.shipped.associates import training_scenes
from socialscene_core.learning.venue import train_venue
from socialscene_core.scene import InvolvementLevel
from socialscene_core.simulation.mingling import mingling_dataset, varied_dataset
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise

# Nothing was trained or tuned on the scenes from this seed on.
FIRST_SEED = 9000
DURATION = 120.0  # s
RATE = 2.0  # Hz
# Each one's limits on an associate's distance to a member (m) and angle to the group (rad).
SIMULATED_ANNOTATORS = ((1.0, 2.5), (1.3, 1.5), (1.6, 1.0))
ASSOCIATE_LEVELS = [InvolvementLevel.ASSOCIATE_OUT, InvolvementLevel.ASSOCIATE_IN]
SCORES = ["", "Precision", "Recall", "F1"]


def unseen_scenes(count: int, make: Callable[..., Dataset] = mingling_dataset, **options):
    return [make(FIRST_SEED + number, DURATION, RATE, **options) for number in range(count)]


def joined(scenes: Sequence[Dataset]) -> Dataset:
    """One data set, with a sequence for each scene."""
    frames = [frame._replace(sequence=scene.name) for scene in scenes for frame in scene.frames]
    labels = {(s.name, n): each for s in scenes for (_, n), each in s.labels[""].items()}
    return Dataset("simulator", frames, {"": labels})


def by_rule(dataset: Dataset, max_distance: float, max_angle: float = np.inf) -> Detections:
    """Non-members within `max_distance` of a labelled group, who face it to within `max_angle`."""
    found = {}
    for sequence, number, people, _ in dataset.frames:
        group_of = labelled_group_of(people, dataset.labels[""][sequence, number])
        members = np.flatnonzero(group_of >= 0)
        associates = {}
        for row in np.flatnonzero(group_of < 0) if len(members) else ():
            offsets = people.xy - people.xy[row]
            nearest = members[length(offsets[members]).argmin()]
            centroid = offsets[group_of == group_of[nearest]].mean(axis=0)
            angle = abs(wrap(heading(centroid) - people.yaw[row]))
            if length(offsets[nearest]) <= max_distance and angle <= max_angle:
                associates[people.ids[row]] = (InvolvementLevel.ASSOCIATE_OUT, "")
        found[sequence, number] = Labels(associates=associates)
    return found


def mean_distance_in_groups(dataset: Dataset) -> float:
    distances = []
    for sequence, number, people, _ in dataset.frames[::10]:
        position = dict(zip(people.ids, people.xy, strict=True))
        for group in dataset.labels[""][sequence, number].groups:
            distances += [length(position[a] - position[b]) for a, b in combinations(group, 2)]
    return float(np.mean(distances))


def annotator_agreement(dataset: Dataset):
    views = [by_rule(dataset, *limits) for limits in SIMULATED_ANNOTATORS]
    pairs = permutations(views, 2)
    return np.mean([score_associates(replace(dataset, labels={"": a}), b) for a, b in pairs], 0)


def detector_rows(scenes: Dataset) -> Iterator[list]:
    yield ["SA", *score_associates(scenes, by_rule(scenes, np.inf))]
    yield ["RA", *score_associates(scenes, by_rule(scenes, mean_distance_in_groups(scenes)))]
    yield ["ADA, simulated annotators", *annotator_agreement(scenes)]
    venue = train_venue([mingling_dataset(seed, 600, 0.5) for seed in range(10)], "spatial-f")
    for name, finder in (
        ("global-A", GroupFinder(GroupSettings("spatial-f"))),
        ("social-A, behind spatial-F", GroupFinder(venue=venue)),
    ):
        yield [name, *score_associates(scenes, detect(finder, scenes))]


def default_row(name: str, scenes: Dataset) -> list:
    """With the fraction of the right kind, and how often associates change against the labels."""
    found = detect(GroupFinder(), scenes)
    truth = scenes.labels[""]
    kinds = [
        found[key].associates[person][0] == level
        for key, labels in truth.items()
        for person, (level, _) in labels.associates.items()
        if person in found[key].associates
    ]
    ours, theirs = (
        sum(len(a.associates.keys() ^ b.associates.keys()) for a, b in pairwise(each.values()))
        for each in (found, truth)
    )
    right_kind = f"{np.mean(kinds):.0%}" if kinds else ""
    return [name, *score_associates(scenes, found), right_kind, f"{ours / theirs:.1f}"]


def classifier_rows(training: AssociateExamples, scored: AssociateExamples) -> Iterator[list]:
    def row(name, predicted):
        truth = np.isin(scored.levels, ASSOCIATE_LEVELS)
        return [name, *precision_recall_fscore_support(truth, predicted, average="binary")[:3]]

    def by_parzen(parzen):
        parts = np.array_split(scored.features, 100)
        return np.concatenate(
            [parzen(part)[:, ASSOCIATE_LEVELS].sum(axis=1) > 0.5 for part in parts]
        )

    feature_sets = {
        "p": PROXIMITY_FEATURES,
        "o": ORIENTATION_FEATURES,
        "s": SIZE_FEATURES,
        "stance": STANCE_FEATURES,
    }
    for used in ("p", "o", "s", "p+o", "p+s", "o+s", "p+o+s", "stance", "p+o+s+stance"):
        names = [name for part in used.split("+") for name in feature_sets[part]]
        kept = np.isin(ASSOCIATE_FEATURES, names)
        parzen = fit_parzen(training._replace(features=training.features * kept), seed=0)
        yield row(f"Parzen, {used}", by_parzen(parzen))
    features, levels = training
    full_parzen = Parzen(0.5 * features.std(axis=0), features, np.zeros(len(levels)), levels)
    yield row("Parzen, a window on every example", by_parzen(full_parzen))
    for name, classifier in (
        ("RBF SVM", make_pipeline(StandardScaler(), SVC())),
        ("Random forest", RandomForestClassifier(random_state=0)),
        ("AdaBoost", AdaBoostClassifier(n_estimators=100, random_state=0)),
    ):
        yield row(
            name,
            classifier.fit(features, np.isin(levels, ASSOCIATE_LEVELS)).predict(scored.features),
        )


def print_associate_tables() -> None:
    scenes = joined(unseen_scenes(60))
    print_table("Associates: baselines and the paper's detectors", SCORES, detector_rows(scenes))
    noise = TrackerNoise(position_noise=0.05, yaw_noise=0.25)
    harder = {
        "With 5 cm and 0.25 rad of noise": unseen_scenes(20, noise=noise),
        "With no facing": unseen_scenes(20, noise=TrackerNoise(yaw_unknown=1.0)),
        "Random styles and trackers": unseen_scenes(20, varied_dataset),
    }
    print_table(
        "Associates behind the learned detector (the default)",
        [*SCORES, "Right kind", "Changes for each labelled one"],
        [
            default_row("The default simulator", scenes),
            *(default_row(name, joined(each)) for name, each in harder.items()),
        ],
    )
    training = associate_examples(training_scenes(0, count=80))
    scored = associate_examples([scenes])
    print_table(
        "Features and classifiers, on single frames with the labelled groups",
        SCORES,
        classifier_rows(training, AssociateExamples(*(array[::5] for array in scored))),
    )


if __name__ == "__main__":
    print_associate_tables()
