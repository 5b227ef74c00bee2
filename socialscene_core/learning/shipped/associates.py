"""Makes `models/associates.npz` from the mingling simulator's labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_xy
from socialscene_core.common.model_io import save_model
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.fit_associates import examples_of, fit_parzen
from socialscene_core.scene import Frame, InvolvementLevel, People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import mingling_dataset
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise

_SCENES = 400
_SECONDS, _RATE = 60.0, 0.25
_TEXTBOOK_FRAMES = 3600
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
    """Kendon's definitions, in rings larger and at distances closer than the simulator's."""
    frames, labels = [], {}
    for number in range(count):
        level = InvolvementLevel(number % 3)
        place, yaw = _ring_with_outsider(rng, level)
        untidiness = rng.uniform(0, 0.05)
        xy, yaw = rng.normal(as_xy(place), untidiness), rng.normal(yaw, 4 * untidiness)
        outsider, *members = ids = [str(row) for row in range(len(place))]
        frames.append(Frame(str(number), 0, People.of(0, ids, xy, yaw)))
        rows = [
            ("1", outsider, level),
            *(("1", member, InvolvementLevel.MEMBER) for member in members),
        ]
        labels[str(number), 0] = Labels.of(rows)
    return Dataset("textbook", frames, {"": labels})


def _ring_with_outsider(rng: np.random.Generator, level: InvolvementLevel) -> tuple[Points, Floats]:
    """Places and facings of a ring, or an arc of one. The outsider comes first, and is on +x.

    An in-group associate has a place in the ring but is turned away. Someone behind a member is
    an out-group associate if they face in, and a singleton if they face out.
    """
    on_ring = level == InvolvementLevel.ASSOCIATE_IN
    size = int(rng.integers(3, 9) if on_ring else rng.integers(2, 19))
    radius = rng.uniform(0.6, 1.3) / 2 / np.sin(np.pi / size)
    if on_ring:
        ring = np.exp(2j * np.pi * np.arange(1, size) / size)
        back, turn = rng.uniform(0, 0.3), rng.choice([-1, 1]) * rng.uniform(1.4, 2.6)
    else:
        seen = size if rng.random() < 0.6 else rng.integers(2, size + 1)
        ring = np.exp(2j * np.pi * (np.arange(seen) - rng.integers(seen)) / size)
        back, turn = rng.uniform(0.35, 1.3), np.pi * (level == InvolvementLevel.SINGLETON)
    return np.append(radius + back, radius * ring), np.append(np.pi + turn, np.angle(-ring))
