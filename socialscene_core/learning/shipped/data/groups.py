"""Simulated streams for the learned detector to be fitted on.

A lesson lays many scenes side by side on one floor. The detector is local, so it judges them as it
would one by one, and NumPy's overhead is paid once for all of them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, length
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

_SCENES, _TRACKERS = 20, 2
_TILE = 100.0  # Metres between scenes.
_STAGED = 0.05  # People who glance less than this (rad) are posed, and often measured exactly.
_WARM_UP = 8.0  # Seconds for the tidy first layout to wear off.


class Example(NamedTuple):
    """A frame, and each person's true group or -1. `elapsed` is None where a stream starts."""

    people: People
    elapsed: float | None
    group_of: Ints
    venue_of: Ints | None = None


class Schedule(NamedTuple):
    """The seconds between frames, and how often a frame has nothing to do with the last one."""

    gaps: Floats
    restarts: float = 0.0  # The detector is reset.
    cuts: float = 0.0  # It is not: the same ids are now other people, as in a set of stills.
    holds: float = 0.0  # The last frame is sent again, as when input is paused or entered by hand.


def _gaps(*stretches: tuple[int, float]) -> Floats:
    return np.concatenate([np.full(frames, gap) for frames, gap in stretches])


# Fast streams start slowly, which gives them a long past at little cost.
SCHEDULES = (
    Schedule(_gaps((36, 5.0))),
    Schedule(_gaps((48, 3.0))),
    Schedule(_gaps((40, 2.0)), holds=0.3),
    Schedule(_gaps((64, 1.0))),
    Schedule(_gaps((80, 0.4))),
    Schedule(_gaps((32, 1.0), (60, 0.2))),
    Schedule(_gaps((32, 1.0), (80, 1 / 15))),
    Schedule(_gaps((60, 0.1), (30, 1 / 30)), restarts=0.03),
    Schedule(_gaps((24, 2.0)), restarts=0.7),
    Schedule(_gaps((10, 1.0)), restarts=0.8, holds=0.8),
    Schedule(_gaps((32, 1.0)), cuts=0.6),
)


def _numbers(labels: Labels) -> dict[str, int]:
    return {name: i for i, group in enumerate(labels.groups) for name in group}


def training_stream(rng: np.random.Generator, schedule: Schedule) -> list[Example]:
    streams = [stream for _ in range(_SCENES) for stream in _streams(rng, schedule.gaps)]
    examples: list[Example] = []
    for number, gap in enumerate(schedule.gaps.tolist()):
        if rng.random() < schedule.cuts:
            streams = streams[_TRACKERS:] + streams[:_TRACKERS]
        while examples and rng.random() < schedule.holds:
            examples.append(examples[-1]._replace(elapsed=gap))
        fresh = number == 0 or rng.random() < schedule.restarts
        people, group_of, venue_of = _tiled([stream[number] for stream in streams])
        examples.append(Example(people, None if fresh else gap, group_of, venue_of))
    return examples


def _streams(rng: np.random.Generator, gaps: Floats) -> list[list[tuple[People, Ints]]]:
    """One scene, as each of a few trackers reports it."""
    style = Style.random(rng)
    scene = Mingling(int(rng.integers(2**62)), style=style)
    scene.step(_WARM_UP)
    truth = [(scene.step(gap), _numbers(scene.labels)) for gap in gaps.tolist()]
    streams, middle = [], np.array([scene.room.width, scene.room.depth]) / 2
    for _ in range(_TRACKERS):
        noise = TrackerNoise.random(rng)
        if style.glance < _STAGED and rng.random() < 0.5:
            noise = TrackerNoise()
        elif rng.random() < 0.4 * style.passing:  # Out of doors, facing is mostly read from motion.
            noise = replace(noise, yaw_from_motion=True, yaw_unknown=0.0)
        tracker, stream = NoisyTracker(noise, int(rng.integers(2**62))), []
        # A sensor that sees only part of the floor cuts groups, and meets walkers one by one.
        partial = rng.random() < 0.15 + 0.7 * style.passing
        sight = scene.room.width * rng.uniform(0.3, 0.5) if partial else np.inf
        sensor = middle * rng.uniform(0.8, 1.2, 2)
        for people, number in truth:
            seen = tracker.update(
                people.take(length(people.xy - sensor) < sight) if partial else people
            )
            stream.append(
                (seen, np.array([number.get(name, -1) for name in tracker.reported_ids], np.intp))
            )
        streams.append(stream)
    return streams


def _tiled(scenes: list[tuple[People, Ints]]) -> tuple[People, Ints, Ints]:
    crowds, groups = zip(*scenes, strict=True)
    tile = np.repeat(np.arange(len(crowds)), [len(people) for people in crowds])
    people = People.of(
        crowds[0].t,
        [f"{number}/{name}" for number, people in enumerate(crowds) for name in people.ids],
        np.concatenate([people.xy for people in crowds]) + _TILE * tile[:, None],
        np.concatenate([people.yaw for people in crowds]),
        yaw_stddev=np.concatenate([people.yaw_stddev for people in crowds]),
    )
    group_of = np.concatenate(groups)
    return people, np.where(group_of < 0, -1, group_of * len(crowds) + tile), tile
