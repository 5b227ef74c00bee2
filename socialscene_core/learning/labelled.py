"""The labelled frames of data sets, in the form that training reads."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from socialscene_core.common.geometry import Ints
from socialscene_core.common.stage import Stage, run_stage
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.scene import People

Item = TypeVar("Item")


def labelled_frames(
    datasets: Iterable[Dataset], stage: Stage[Item]
) -> Iterator[tuple[People, Item, Labels]]:
    """The people, the stage's result and the labels, for each annotator of each labelled frame.

    The stage is given every frame, labelled or not.
    """
    for dataset in datasets:
        for (sequence, number, people, _), result in run_stage(stage, dataset.frames):
            for labels_by_frame in dataset.labels.values():
                if (sequence, number) in labels_by_frame and len(people):
                    yield people, result, labels_by_frame[sequence, number]


def labelled_group_of(people: People, labels: Labels) -> Ints:
    """Each person's labelled group, from 0, or -1. A group needs two members who are present."""
    group_of: dict[str, int] = {}
    group_count = 0
    for group in labels.groups:
        members = group.intersection(people.ids) - group_of.keys()
        if len(members) > 1:
            group_of |= dict.fromkeys(members, group_count)
            group_count += 1
    return np.array([group_of.get(person, -1) for person in people.ids], np.intp)


def subsample(items: list[Item], max_count: int) -> list[Item]:
    """At most `max_count` of `items`, evenly spaced."""
    if len(items) <= max_count:
        return items
    return [items[index] for index in np.linspace(0, len(items) - 1, max_count).astype(int)]
