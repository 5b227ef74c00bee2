"""Makes `models/associates.npz` from the mingling simulator's labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from socialscene_core.learning.fit_associates import examples_of, fit_parzen
from socialscene_core.model_files import save_model
from socialscene_core.points import as_xy
from socialscene_core.recordings.datasets import Dataset, Labels
from socialscene_core.scene import Frame, Level, People
from socialscene_core.simulation.mingling import mingling_dataset
from socialscene_core.simulation.noise import TrackerNoise
from socialscene_core.simulation.styles import Style

_SCENES = 500
_SECONDS, _RATE = 60.0, 0.25
_TEXTBOOK_FRAMES = 2500
# Scene seeds start here, which leaves the lower ones unseen, for scoring.
_FIRST_SCENE = 1_000_000


def rebuild(path: Path, seed: int) -> None:
    classifier = fit_parzen(examples_of(training_scenes(seed)), seed)
    save_model(path, "associates", classifier.arrays())


def training_scenes(seed: int, count: int = _SCENES) -> list[Dataset]:
    first = _FIRST_SCENE + seed * _SCENES
    scenes = [_scene(first + number) for number in range(count)]
    return [*scenes, _textbook(np.random.default_rng(seed), _TEXTBOOK_FRAMES * count // _SCENES)]


def _scene(seed: int) -> Dataset:
    """A restless party with many associates. Half are tidy, and half are tracked perfectly."""
    rng = np.random.default_rng([seed, 3])
    style = Style.random(rng)
    if rng.random() < 0.5:
        style = Style(spacing=style.spacing, group_size=style.group_size)
    style = replace(style, associates=0.6, loners=0.2, stay=50.0, passing=0.0)
    noise = TrackerNoise.random(rng) if rng.random() < 0.5 else None
    return mingling_dataset(seed, _SECONDS, _RATE, style=style, noise=noise)


def _textbook(rng: np.random.Generator, count: int) -> Dataset:
    """Kendon's definition, in rings larger and at distances closer than the simulator's.

    Someone stands behind a member: an out-group associate if they face in, else a singleton.
    """
    frames, labels = [], {}
    for number in range(count):
        size = int(rng.integers(2, 19))
        radius = rng.uniform(0.6, 1.3) / 2 / np.sin(np.pi / size)
        seen = size if rng.random() < 0.6 else rng.integers(2, size + 1)
        ring = np.exp(2j * np.pi * (np.arange(seen) - rng.integers(seen)) / size)
        place = np.append(radius * ring, radius + rng.uniform(0.35, 1.3))
        faces_in = rng.random() < 0.5
        yaw = np.append(np.angle(-ring), np.pi * faces_in)
        untidiness = rng.uniform(0, 0.05)
        xy = rng.normal(as_xy(place), untidiness)
        *members, outsider = ids = [str(row) for row in range(len(place))]
        frames.append(Frame(str(number), 0, People.of(0, ids, xy, rng.normal(yaw, 4 * untidiness))))
        associates = {outsider: (Level.ASSOCIATE_OUT, "1")} if faces_in else {}
        labels[str(number), 0] = Labels({"1": frozenset(members)}, associates)
    return Dataset("textbook", frames, {"": labels})
