"""Fits the shipped associate classifier on simulator labels and on generated rings."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from socialscene_core.common.geometry import Floats, Points, as_xy
from socialscene_core.common.model_io import save_model
from socialscene_core.groups.associates.features import ASSOCIATE_FEATURES
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.learning.fit_associates import associate_examples, fit_parzen
from socialscene_core.scene import Frame, InvolvementLevel, People
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import mingling_dataset
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise


@dataclass(frozen=True)
class _Parameters:
    """A pair of numbers is the range of a uniform distribution."""

    scene_count: int = 400
    scene_duration: float = 60.0  # s
    frame_rate: float = 0.25  # Hz
    first_scene_seed: int = 1_000_000  # Lower seeds are left for evaluation.
    seed_stream: int = 3  # Combined with a scene's seed, for random numbers that it does not use.
    regular_style_probability: float = 0.5  # Such a scene varies only its spacing and group size.
    noise_probability: float = 0.5  # The other scenes are tracked perfectly.

    ring_count: int = 3600  # Generated frames, each with a ring and one outsider.
    ring_spacing: tuple[float, float] = (0.6, 1.3)  # m, between neighbors.
    ring_position_stddev: tuple[float, float] = (0.0, 0.05)  # m
    ring_yaw_stddev_ratio: float = 4.0  # rad/m. The noise in yaw, over that in position.
    in_group_ring_size: tuple[int, int] = (3, 9)  # people, not including the upper limit.
    in_group_offset: tuple[float, float] = (0.0, 0.3)  # m outside the ring.
    in_group_angle: tuple[float, float] = (1.4, 2.6)  # rad, turned away from the center.
    out_group_ring_size: tuple[int, int] = (2, 19)  # people, not including the upper limit.
    out_group_offset: tuple[float, float] = (0.35, 1.3)  # m behind a member.
    full_ring_probability: float = 0.6  # Otherwise the members stand on an arc.


_PARAMS = _Parameters()

_OUTSIDER_LEVELS = (
    InvolvementLevel.SINGLETON,
    InvolvementLevel.ASSOCIATE_OUT,
    InvolvementLevel.ASSOCIATE_IN,
)


def rebuild(path: Path, seed: int) -> None:
    """Simulate the training data, fit the classifier, and save it."""
    classifier = fit_parzen(associate_examples(training_scenes(seed)), seed)
    save_model(path, "associates", classifier.to_arrays(ASSOCIATE_FEATURES))


def training_scenes(seed: int, count: int = _PARAMS.scene_count) -> list[Dataset]:
    """`count` simulated scenes, and a data set with a proportional number of generated rings."""
    first_seed = _PARAMS.first_scene_seed + seed * _PARAMS.scene_count
    scenes = [_simulated_scene(first_seed + index) for index in range(count)]
    ring_count = _PARAMS.ring_count * count // _PARAMS.scene_count
    return [*scenes, _generated_rings(np.random.default_rng(seed), ring_count)]


def _simulated_scene(seed: int) -> Dataset:
    """A scene with many associates, in which people change groups often."""
    rng = np.random.default_rng([seed, _PARAMS.seed_stream])
    style = Style.random(rng)
    if rng.random() < _PARAMS.regular_style_probability:
        style = Style(spacing=style.spacing, group_size=style.group_size)
    style = replace(
        style, associate_fraction=0.6, alone_fraction=0.2, stay_duration=50.0, passerby_fraction=0.0
    )
    noise = TrackerNoise.random(rng) if rng.random() < _PARAMS.noise_probability else None
    return mingling_dataset(
        seed, _PARAMS.scene_duration, _PARAMS.frame_rate, style=style, noise=noise
    )


def _generated_rings(rng: np.random.Generator, count: int) -> Dataset:
    """Kendon's definitions, in rings that are larger and tighter than the simulator's."""
    frames = []
    labels = {}
    for index in range(count):
        level = _OUTSIDER_LEVELS[index % len(_OUTSIDER_LEVELS)]
        position, yaw = _ring_with_outsider(rng, level)
        position_stddev = rng.uniform(*_PARAMS.ring_position_stddev)
        xy = rng.normal(as_xy(position), position_stddev)
        yaw = rng.normal(yaw, _PARAMS.ring_yaw_stddev_ratio * position_stddev)
        ids = [str(row) for row in range(len(position))]
        sequence = str(index)
        frames.append(Frame(sequence, 0, People.of(0, ids, xy, yaw)))
        outsider, *members = ids
        member_labels = [("1", member, InvolvementLevel.MEMBER) for member in members]
        labels[sequence, 0] = Labels.of([("1", outsider, level), *member_labels])
    return Dataset("rings", frames, {"": labels})


def _ring_with_outsider(rng: np.random.Generator, level: InvolvementLevel) -> tuple[Points, Floats]:
    """The positions and yaws of a ring, or of an arc. The outsider comes first, and is on +x.

    An in-group associate stands in the ring but is turned away. Someone behind a member is an
    out-group associate if they face the center, and a singleton if they face away from it.
    """
    is_in_ring = level == InvolvementLevel.ASSOCIATE_IN
    size_range = _PARAMS.in_group_ring_size if is_in_ring else _PARAMS.out_group_ring_size
    size = int(rng.integers(*size_range))
    radius = rng.uniform(*_PARAMS.ring_spacing) / 2 / np.sin(np.pi / size)
    if is_in_ring:
        slots = np.arange(1, size)
        offset = rng.uniform(*_PARAMS.in_group_offset)
        angle = rng.choice([-1, 1]) * rng.uniform(*_PARAMS.in_group_angle)
    else:
        is_full = rng.random() < _PARAMS.full_ring_probability
        member_count = size if is_full else rng.integers(2, size + 1)
        slots = np.arange(member_count) - rng.integers(member_count)
        offset = rng.uniform(*_PARAMS.out_group_offset)
        angle = np.pi if level == InvolvementLevel.SINGLETON else 0.0
    directions = np.exp(2j * np.pi * slots / size)
    position = np.append(radius + offset, radius * directions)
    yaw = np.append(np.pi + angle, np.angle(-directions))
    return position, yaw
