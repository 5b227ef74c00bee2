"""Notices facings that are in another convention than ours, or that say nothing.

People face where they walk, and those who stand close together mostly face each other. So the mean
of exp(i (yaw - expected direction)) points along the real axis where the facings are right. Its
angle shows by how much they are turned, and the same mean for -yaw shows whether they are mirrored.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Points, as_points, direction
from socialscene_core.common.named_arrays import rows_of
from socialscene_core.common.sampling import EvenSample
from socialscene_core.scene import Frame, People


@dataclass(frozen=True)
class _Parameters:
    sampled_frames: int = 200
    max_people: int = 200  # Of one frame, since every pair is compared.
    walking_speed: float = 0.7  # m/s between two frames, which is above a tracker's jitter.
    neighbor_distance: float = 1.5  # m, within which people who stand are expected to face.
    min_samples: int = 10  # Of a person in a frame.
    poor_fit: float = 0.1  # A mean cosine, or a difference of two, that counts as none.
    better_by: float = 0.3  # By which another convention must fit better.
    min_samples_for_no_fit: int = 100  # To say that no convention fits takes more evidence.


_PARAMS = _Parameters()

_log = logging.getLogger(__name__)


def with_facing_check(name: str, frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same frames. After the last, a warning says if their facings fit poorly."""
    sample = EvenSample[tuple[People, People]](_PARAMS.sampled_frames)
    previous = None
    for frame in frames:
        follows = previous is not None and previous.sequence == frame.sequence
        sample.add((previous.people if previous and follows else frame.people, frame.people))
        previous = frame
        yield frame
    pairs = [_facings_and_expected(before, people) for before, people in sample.items]
    if pairs:
        facing, expected = np.concatenate(pairs, axis=1)
        if problem := _problem(facing, expected):
            _log.warning("%s: %s (yaw is counter-clockwise from +x)", name, problem)


def _facings_and_expected(before: People, people: People) -> Points:
    """(2, n) unit vectors, for those who have a facing and who walk or stand near someone."""
    people, _ = people.take(np.arange(min(len(people), _PARAMS.max_people))).usable()
    position = as_points(people.xy)
    offsets = position - position[:, None]
    expected = (direction(offsets) * (np.abs(offsets) < _PARAMS.neighbor_distance)).sum(axis=1)
    dt = people.t - before.t
    if dt > 0:
        rows = rows_of(people.ids, before.ids)
        velocity = (position - np.append(as_points(before.xy), np.nan)[rows]) / dt
        expected = np.where(np.abs(velocity) > _PARAMS.walking_speed, velocity, expected)
    used = people.facing_known & (expected != 0)
    return np.array([np.exp(1j * people.yaw[used]), direction(expected[used])])


def _problem(facing: Points, expected: Points) -> str | None:
    if len(facing) < _PARAMS.min_samples:
        return None
    as_given = complex(np.mean(facing * expected.conj()))
    mirrored = complex(np.mean(facing.conj() * expected.conj()))
    needed = max(as_given.real, 0) + _PARAMS.better_by
    if mirrored.real > needed and mirrored.real >= abs(as_given) - _PARAMS.poor_fit:
        return "the facings fit far better mirrored, as if they were clockwise or y pointed down"
    if max(abs(as_given), abs(mirrored)) > needed:
        is_mirrored = abs(mirrored) > abs(as_given)
        turn = -np.degrees(np.angle(mirrored if is_mirrored else as_given))
        how = "mirrored and then turned" if is_mirrored else "turned"
        return f"the facings fit far better {how} by {turn:.0f}°"
    is_conclusive = len(facing) >= _PARAMS.min_samples_for_no_fit or np.all(facing == facing[0])
    if is_conclusive and as_given.real < _PARAMS.poor_fit:
        return (
            "the facings point neither at neighbors nor where people walk, so they may be "
            "better left out"
        )
    return None
