"""People from ROS4HRI (REP-155), which lists ids on topics and sends their poses by TF."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.timeline import is_continuous
from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.scene import MAX_PEOPLE, People, check_limit

# The lists that place people, best first, and the prefix of their frames.
LISTS = {"persons": "person", "bodies": "body", "faces": "face"}

_PARTS = ("body", "face")
_PERIOD = 0.06  # Under a tenth of a second, so that no pose of a 10 Hz source is skipped.
_IN_STEP = 0.15  # Poses this much older than the newest are waited for, not passed over.
_STALE = 0.6
# Radians, as a guess at the body's facing: people turn their heads without turning themselves.
_BODY_STDDEV, _HEAD_STDDEV = 0.3, 0.5


def list_kind(topic: str) -> str | None:
    """The key in `LISTS` of a topic such as /humans/persons/tracked."""
    kind, _, last = "/".join(topic.split("/")[-2:]).partition("/")
    return kind if kind in LISTS and last == "tracked" else None


@dataclass(frozen=True)
class Sample:
    """Everyone's pose in `frame`, which is None if nobody is there."""

    t: float
    frame: str | None
    poses: dict[str, Transform]
    yaw_stddev: list[float]

    def people(self, transform: Transform, frame_id: str) -> People:
        poses = np.array([(transform @ pose).pose for pose in self.poses.values()]).reshape(-1, 3)
        xy, yaw = poses[:, :2], poses[:, 2]
        return People.of(self.t, self.poses, xy, yaw, frame_id=frame_id, yaw_stddev=self.yaw_stddev)


class _Stamp(NamedTuple):
    """A frame's newest stamp, and what the clock said when that was first seen."""

    t: float
    noticed: float


class Ros4HriSource:
    """Follows one list of ids, and samples TF for them. `clock` is the receiver's time."""

    def __init__(self, topic: str, tf: TransformBuffer) -> None:
        if not (kind := list_kind(topic)):
            lists = ", ".join(f"{name}/tracked" for name in LISTS)
            raise InputError(f"{topic} is none of ROS4HRI's lists of people: {lists}")
        self._folder, self._prefix, self._tf = topic.rpartition("/")[0], LISTS[kind], tf
        self._ids: list[str] | None = None
        self._parts: dict[str, str] = {}
        self._stamps: dict[str, _Stamp] = {}
        self._sampled: _Stamp | None = None
        self.unplaced: list[str] = []

    @property
    def part_topics(self) -> list[str]:
        """The topics that name the body and the face of each person who is listed now."""
        persons = self._ids if self._ids and self._prefix == "person" else []
        return [self._part_topic(person, part) for person in persons for part in _PARTS]

    def is_part_topic(self, topic: str) -> bool:
        endings = tuple(f"/{part}_id" for part in _PARTS)
        return topic.startswith(self._folder + "/") and topic.endswith(endings)

    def set_ids(self, ids: list[str]) -> None:
        check_limit(len(ids), MAX_PEOPLE, "people in a frame")
        before, self._ids = self.part_topics, list(ids)
        for topic in set(before).difference(self.part_topics):
            self._parts.pop(topic, None)

    def set_part(self, topic: str, part_id: str) -> None:
        self._parts[topic] = part_id

    def sample(self, clock: float) -> Sample | None:
        """The people as TF has them now, if it is time for another look."""
        if self._ids is None:
            return None
        frames = self._fresh_frames(self._ids, clock)
        self.unplaced = [person for person in self._ids if person not in frames]
        last = self._sampled or _Stamp(clock - 1.0, clock - 1.0)
        times = [self._stamps[frame].t for frame in frames.values()]
        in_step = (t for t in times if t > max(times) - _IN_STEP)
        t = min(in_step, default=last.t + clock - last.noticed)
        if self._sampled and is_continuous(last.t, t) and t < last.t + _PERIOD:
            return None
        self._sampled = _Stamp(t, clock)
        return self._poses(t, frames)

    def _fresh_frames(self, ids: list[str], clock: float) -> dict[str, str]:
        """The best frame of each person that is still being sent."""
        options = {person: [f for f in self._frames(person) if f in self._tf] for person in ids}
        self._stamps = {f: self._stamp(f, clock) for frames in options.values() for f in frames}
        sent = {f: s.t for f, s in self._stamps.items() if abs(clock - s.noticed) < _STALE}
        oldest = max(sent.values(), default=0.0) - _STALE
        fresh = {frame for frame, t in sent.items() if t > oldest}
        best = {person: [f for f in frames if f in fresh] for person, frames in options.items()}
        return {person: frames[0] for person, frames in best.items() if frames}

    def _frames(self, person: str) -> list[str]:
        parts = ((part, self._parts.get(self._part_topic(person, part))) for part in _PARTS)
        return [*(f"{part}_{name}" for part, name in parts if name), f"{self._prefix}_{person}"]

    def _stamp(self, frame: str, clock: float) -> _Stamp:
        newest, known = self._tf.newest(self._parent(frame), frame), self._stamps.get(frame)
        t = clock if newest is None else newest
        return known if known and known.t == t else _Stamp(t, clock)

    def _poses(self, t: float, frames: dict[str, str]) -> Sample:
        anchor = self._parent(next(iter(frames.values()))) if frames else None
        poses, stddev = {}, []
        for person, frame in frames.items():
            with suppress(NoTransformError):
                poses[person] = self._tf.lookup(anchor or frame, frame, t, _STALE)
                stddev.append(_BODY_STDDEV if frame.startswith("body_") else _HEAD_STDDEV)
        self.unplaced += [person for person in frames if person not in poses]
        return Sample(t, anchor, poses, stddev)

    def _parent(self, frame: str) -> str:
        return self._tf.ancestors(frame)[:2][-1]

    def _part_topic(self, person: str, part: str) -> str:
        return f"{self._folder}/{person}/{part}_id"
