"""Simulated streams on which the learned detector is trained.

A training stream has many scenes side by side in each frame. The detector is local, so it gives the
same results as for each scene alone, and NumPy's overhead is paid once for all of them.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, length
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise


@dataclass(frozen=True)
class _Parameters:
    """A pair of numbers is the range of a uniform distribution."""

    scenes_per_stream: int = 20
    trackers_per_scene: int = 2
    scene_spacing: float = 100.0  # m, along both x and y.
    warm_up: float = 8.0  # s, simulated first, since the initial layout is too regular.
    max_staged_yaw_jitter: float = 0.05  # rad. With less, people hold still as in a staged scene,
    staged_noiseless_probability: float = 0.5  # and such a scene often has exact positions.
    # The probability that yaw comes from motion, as it mostly does outdoors, is this factor times
    # the fraction of people who are passing through.
    yaw_from_motion_factor: float = 0.4
    # A sensor that covers part of the floor sees parts of groups, and sees walkers arrive singly.
    partial_view_probability: float = 0.15
    partial_view_factor: float = 0.7  # Added to that, times the fraction who are passing through.
    partial_view_range: tuple[float, float] = (0.3, 0.5)  # The sensor's range, in room widths.
    sensor_position: tuple[float, float] = (0.8, 1.2)  # Times the coordinates of the room's center.


_PARAMS = _Parameters()

_SEED_LIMIT = 2**62


class TrainingFrame(NamedTuple):
    """One frame of a training stream."""

    people: People
    elapsed: float | None  # s since the previous frame. None where the detector is reset.
    group_of: Ints  # Each person's true group, or -1.
    scene_of: Ints  # Each person's scene, from 0.


class Schedule(NamedTuple):
    """The timing of a stream, and the probabilities of three kinds of break at each frame."""

    intervals: Floats  # s between frames.
    reset_probability: float = 0.0  # The detector is reset.
    # With no reset, the same ids now belong to other people, as in a set of unrelated images.
    scene_change_probability: float = 0.0
    # The previous frame is sent again, as when the input is paused or is entered by hand.
    repeat_probability: float = 0.0


class _TrackedFrame(NamedTuple):
    """One frame of one scene, as one tracker reports it."""

    people: People
    group_of: Ints


def _intervals(*runs: tuple[int, float]) -> Floats:
    """From runs of (number of frames, seconds between them)."""
    return np.concatenate([np.full(count, interval) for count, interval in runs])


# Fast streams start at a low rate, which gives them a long history at little cost.
SCHEDULES = (
    Schedule(_intervals((36, 5.0))),
    Schedule(_intervals((48, 3.0))),
    Schedule(_intervals((40, 2.0)), repeat_probability=0.3),
    Schedule(_intervals((64, 1.0))),
    Schedule(_intervals((80, 0.4))),
    Schedule(_intervals((32, 1.0), (60, 0.2))),
    Schedule(_intervals((32, 1.0), (80, 1 / 15))),
    Schedule(_intervals((60, 0.1), (30, 1 / 30)), reset_probability=0.03),
    Schedule(_intervals((24, 2.0)), reset_probability=0.7),
    Schedule(_intervals((10, 1.0)), reset_probability=0.8, repeat_probability=0.8),
    Schedule(_intervals((32, 1.0)), scene_change_probability=0.6),
)


def training_stream(rng: np.random.Generator, schedule: Schedule) -> list[TrainingFrame]:
    """The frames of new random scenes, timed by `schedule`."""
    streams = []
    for _ in range(_PARAMS.scenes_per_stream):
        streams += _tracked_streams(rng, schedule.intervals)

    frames: list[TrainingFrame] = []
    for index, interval in enumerate(schedule.intervals.tolist()):
        if rng.random() < schedule.scene_change_probability:
            # Each scene takes the position and the ids of the one before it.
            shift = _PARAMS.trackers_per_scene
            streams = streams[shift:] + streams[:shift]
        while frames and rng.random() < schedule.repeat_probability:
            frames.append(frames[-1]._replace(elapsed=interval))
        is_reset = index == 0 or rng.random() < schedule.reset_probability
        scenes = [stream[index] for stream in streams]
        frames.append(_side_by_side(scenes, None if is_reset else interval))
    return frames


def _tracked_streams(rng: np.random.Generator, intervals: Floats) -> list[list[_TrackedFrame]]:
    """One random scene, as each of a few random trackers reports it."""
    style = Style.random(rng)
    scene = Mingling(int(rng.integers(_SEED_LIMIT)), style=style)
    scene.step(_PARAMS.warm_up)
    truth = []
    for interval in intervals.tolist():
        people = scene.step(interval)
        truth.append((people, _group_by_id(scene.labels)))
    room_center = np.array([scene.room.width, scene.room.depth]) / 2

    streams = []
    for _ in range(_PARAMS.trackers_per_scene):
        tracker = NoisyTracker(_random_noise(rng, style), int(rng.integers(_SEED_LIMIT)))
        probability = (
            _PARAMS.partial_view_probability + _PARAMS.partial_view_factor * style.passerby_fraction
        )
        sensor_range = np.inf
        if rng.random() < probability:
            sensor_range = scene.room.width * rng.uniform(*_PARAMS.partial_view_range)
        sensor_xy = room_center * rng.uniform(*_PARAMS.sensor_position, size=2)
        stream = []
        for people, group_by_id in truth:
            tracked = tracker.update(people.take(length(people.xy - sensor_xy) < sensor_range))
            group_of = [group_by_id.get(person, -1) for person in tracker.reported_ids]
            stream.append(_TrackedFrame(tracked, np.array(group_of, np.intp)))
        streams.append(stream)
    return streams


def _group_by_id(labels: Labels) -> dict[str, int]:
    return {person: index for index, group in enumerate(labels.groups) for person in group}


def _random_noise(rng: np.random.Generator, style: Style) -> TrackerNoise:
    noise = TrackerNoise.random(rng)
    if (
        style.yaw_jitter < _PARAMS.max_staged_yaw_jitter
        and rng.random() < _PARAMS.staged_noiseless_probability
    ):
        return TrackerNoise()
    if rng.random() < _PARAMS.yaw_from_motion_factor * style.passerby_fraction:
        return replace(noise, yaw_from_motion=True, yaw_unknown=0.0)
    return noise


def _side_by_side(scenes: list[_TrackedFrame], elapsed: float | None) -> TrainingFrame:
    """One frame that holds all the scenes, far apart and with distinct ids and groups."""
    crowds = [scene.people for scene in scenes]
    scene_of = np.repeat(np.arange(len(crowds)), [len(crowd) for crowd in crowds])
    people = People.of(
        crowds[0].t,
        [f"{index}/{person}" for index, crowd in enumerate(crowds) for person in crowd.ids],
        np.concatenate([crowd.xy for crowd in crowds]) + _PARAMS.scene_spacing * scene_of[:, None],
        np.concatenate([crowd.yaw for crowd in crowds]),
        yaw_stddev=np.concatenate([crowd.yaw_stddev for crowd in crowds]),
    )
    group_counts = np.array([scene.group_of.max(initial=-1) + 1 for scene in scenes])
    first_group = group_counts.cumsum() - group_counts
    group_in_scene = np.concatenate([scene.group_of for scene in scenes])
    group_of = np.where(group_in_scene < 0, -1, first_group[scene_of] + group_in_scene)
    return TrainingFrame(people, elapsed, group_of, scene_of)
