"""The labelled frames of data sets, in the form in which they are trained on."""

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
    """Each annotator's view of each labelled frame, with the result of a stage fed every frame."""
    for dataset in datasets:
        for (sequence, number, people), result in run_stage(stage, dataset.frames):
            for by_frame in dataset.labels.values():
                if (sequence, number) in by_frame and len(people):
                    yield people, result, by_frame[sequence, number]


def member_rows(people: People, labels: Labels) -> Ints:
    """Each person's group, from 0, among the groups of which two are present; otherwise -1."""
    present = [group.intersection(people.ids) for group in labels.groups]
    group_of: dict[str, int] = {}
    count = 0
    for group in present:
        if len(members := group - group_of.keys()) > 1:
            group_of |= dict.fromkeys(members, count)
            count += 1
    return np.array([group_of.get(person, -1) for person in people.ids], np.intp)


def evenly(items: list[Item], most: int) -> list[Item]:
    """At most that many of `items`, spread over them all."""
    if len(items) <= most:
        return items
    return [items[i] for i in np.linspace(0, len(items) - 1, most).astype(int)]
