"""People from ROS4HRI (REP-155), which lists ids on topics and sends their poses by TF.

A person has two parts, a body and a face. Each part has its own id and its own TF frame. The id is
published on a part topic, such as /humans/persons/ann/body_id.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.timeline import is_continuous
from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.scene import MAX_PEOPLE, People, check_limit

# The kinds of id list, in order of preference, and the prefix of their TF frames.
FRAME_PREFIXES = {"persons": "person", "bodies": "body", "faces": "face"}

_PARTS = ("body", "face")  # In order of preference.


@dataclass(frozen=True)
class _Parameters:
    min_sample_period: float = 0.06  # s. Under 0.1, so that no pose of a 10 Hz source is skipped.
    sync_window: float = 0.15  # s. A sample waits for a pose that lags the newest by less.
    max_pose_age: float = 0.6  # s. A TF frame that is not updated for longer is ignored.
    body_yaw_stddev: float = 0.3  # rad. Of the body's yaw, when it is taken from the body's frame.
    head_yaw_stddev: float = 0.5  # rad. When it is taken from the head, which turns on its own.


_PARAMS = _Parameters()


def list_kind(topic: str) -> str | None:
    """The key in `FRAME_PREFIXES` of a topic such as /humans/persons/tracked, or else None."""
    namespace, _, name = topic.rpartition("/")
    kind = namespace.rpartition("/")[2]
    return kind if kind in FRAME_PREFIXES and name == "tracked" else None


@dataclass(frozen=True)
class PoseSample:
    """The poses of the listed people at time `t`."""

    t: float  # s
    frame_id: str | None  # The frame of the poses. None if nobody is there.
    poses: dict[str, Transform]  # By person id.
    yaw_stddev: list[float]  # rad, for each pose.

    def to_people(self, target_from_sample: Transform, target_frame: str) -> People:
        """Has the signature of `PendingMessage.read`."""
        poses = [(target_from_sample @ pose).pose for pose in self.poses.values()]
        return People.of(
            self.t,
            self.poses.keys(),
            xy=np.array([(pose.x, pose.y) for pose in poses]),
            yaw=np.array([pose.yaw for pose in poses]),
            frame_id=target_frame,
            yaw_stddev=self.yaw_stddev,
        )


class _Stamp(NamedTuple):
    t: float  # s, on the publisher's clock.
    first_seen: float  # s, on the receiver's ROS clock.


class Ros4HriSource:
    """Follows one list of ids, and samples TF for their poses.

    `ids_without_pose` are the listed people for whom TF had no current pose at the last `sample`.
    """

    def __init__(self, topic: str, tf: TransformBuffer) -> None:
        kind = list_kind(topic)
        if kind is None:
            lists = ", ".join(f"{name}/tracked" for name in FRAME_PREFIXES)
            raise InputError(f"{topic} is none of ROS4HRI's lists of people: {lists}")
        self.ids_without_pose: list[str] = []
        self._namespace = topic.rpartition("/")[0]
        self._frame_prefix = FRAME_PREFIXES[kind]
        self._tf = tf
        self._ids: list[str] | None = None  # None until the first list arrives.
        self._part_ids: dict[str, str] = {}  # By part topic.
        self._frame_stamps: dict[str, _Stamp] = {}  # The newest stamp of each TF frame.
        self._last_sample: _Stamp | None = None

    @property
    def part_topics(self) -> list[str]:
        """The part topics of the people who are listed now. Only a list of persons has any."""
        if not self._ids or self._frame_prefix != "person":
            return []
        return [self._part_topic(person_id, part) for person_id in self._ids for part in _PARTS]

    def is_part_topic(self, topic: str) -> bool:
        """Whether it is a part topic of anyone in this list's namespace, listed now or not."""
        endings = tuple(f"/{part}_id" for part in _PARTS)
        return topic.startswith(self._namespace + "/") and topic.endswith(endings)

    def set_ids(self, ids: list[str]) -> None:
        """Take a new list, and forget the parts of those who have left it."""
        check_limit(len(ids), MAX_PEOPLE, "people in a frame")
        previous_topics = set(self.part_topics)
        self._ids = list(ids)
        for topic in previous_topics.difference(self.part_topics):
            self._part_ids.pop(topic, None)

    def set_part_id(self, topic: str, part_id: str) -> None:
        self._part_ids[topic] = part_id

    def sample(self, now: float) -> PoseSample | None:
        """The latest poses, or None if it is too early for another sample. `now` is ROS time."""
        if self._ids is None:
            return None
        frames = self._choose_frames(self._ids, now)
        self.ids_without_pose = [person_id for person_id in self._ids if person_id not in frames]
        t = self._sample_time([self._frame_stamps[frame].t for frame in frames.values()], now)
        last = self._last_sample
        if last and is_continuous(last.t, t) and t < last.t + _PARAMS.min_sample_period:
            return None
        self._last_sample = _Stamp(t, first_seen=now)
        return self._look_up_poses(t, frames)

    def _sample_time(self, stamps: list[float], now: float) -> float:
        """The latest time for which all the frames that are within the sync window have a pose."""
        if stamps:
            window_start = max(stamps) - _PARAMS.sync_window
            return min(stamp for stamp in stamps if stamp > window_start)
        # Nobody is there, so the publisher's clock is extrapolated from the last sample.
        last = self._last_sample
        return now if last is None else last.t + now - last.first_seen

    def _choose_frames(self, ids: list[str], now: float) -> dict[str, str]:
        """By person id, the preferred one of their TF frames that are still being published."""
        candidates = {person_id: self._candidate_frames(person_id) for person_id in ids}
        self._frame_stamps = {
            frame: self._newest_stamp(frame, now)
            for frames in candidates.values()
            for frame in frames
        }
        # A frame is current if it was updated recently, and does not lag far behind the others.
        updated = {
            frame: stamp.t
            for frame, stamp in self._frame_stamps.items()
            if abs(now - stamp.first_seen) < _PARAMS.max_pose_age
        }
        min_stamp = max(updated.values(), default=0.0) - _PARAMS.max_pose_age
        chosen = {}
        for person_id, frames in candidates.items():
            current = [frame for frame in frames if frame in updated and updated[frame] > min_stamp]
            if current:
                chosen[person_id] = current[0]
        return chosen

    def _candidate_frames(self, person_id: str) -> list[str]:
        """The person's frames that TF has, in order of preference."""
        frames = []
        for part in _PARTS:
            part_id = self._part_ids.get(self._part_topic(person_id, part))
            if part_id:
                frames.append(f"{part}_{part_id}")
        frames.append(f"{self._frame_prefix}_{person_id}")
        return [frame for frame in frames if frame in self._tf]

    def _newest_stamp(self, frame: str, now: float) -> _Stamp:
        t = self._tf.newest(self._parent_frame(frame), frame)
        if t is None:  # A static transform is always current.
            t = now
        previous = self._frame_stamps.get(frame)
        return previous if previous and previous.t == t else _Stamp(t, first_seen=now)

    def _look_up_poses(self, t: float, frames: dict[str, str]) -> PoseSample:
        """Everyone's pose in the parent of the first person's frame."""
        if not frames:
            return PoseSample(t, None, {}, [])
        reference_frame = self._parent_frame(next(iter(frames.values())))
        poses = {}
        yaw_stddev = []
        for person_id, frame in frames.items():
            try:
                poses[person_id] = self._tf.lookup(reference_frame, frame, t, _PARAMS.max_pose_age)
            except NoTransformError:
                self.ids_without_pose.append(person_id)
                continue
            is_body = frame.startswith("body_")
            yaw_stddev.append(_PARAMS.body_yaw_stddev if is_body else _PARAMS.head_yaw_stddev)
        return PoseSample(t, reference_frame, poses, yaw_stddev)

    def _parent_frame(self, frame: str) -> str:
        """The frame's parent, or the frame itself if it is a root."""
        path = self._tf.path_to_root(frame)
        return path[1] if len(path) > 1 else frame

    def _part_topic(self, person_id: str, part: str) -> str:
        return f"{self._namespace}/{person_id}/{part}_id"
