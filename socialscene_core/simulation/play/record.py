"""Recordings of the play simulators, as a tracker would report them, with the true roles."""

from typing import Protocol

import numpy as np

from socialscene_core.common.geometry import Ints
from socialscene_core.io.tables.role_labels import LabelledRoles
from socialscene_core.scene import Frame, People
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise


class PlayScene(Protocol):
    """A simulator whose `role` holds the true `Role` of each person in its last step."""

    t: float
    role: Ints

    def step(self, dt: float) -> People: ...


def record(
    scene: PlayScene,
    seed: int,
    duration: float = 20.0,
    rate: float = 10.0,
    noise: TrackerNoise | None = None,
) -> list[LabelledRoles]:
    """`duration` seconds at `rate` Hz, as one sequence named after the `seed` of its noise."""
    tracker = NoisyTracker(noise or TrackerNoise(), seed)
    recording = []
    for number in range(max(1, round(duration * rate))):
        truth = scene.step(number / rate - scene.t)
        people = tracker.update(truth)
        seen = np.array([name in tracker.reported_ids for name in truth.ids], bool)
        recording.append(LabelledRoles(Frame(str(seed), number, people), scene.role[seen]))
    return recording
