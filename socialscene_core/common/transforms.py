"""Rigid transforms, and a buffer that answers as tf2's does, for nodes and for bags alike."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, Pose, heading, unit
from socialscene_core.common.timeline import MAX_GAP, is_continuous
from socialscene_core.errors import InputError
from socialscene_core.scene import People

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

# A venue's frame drifts only slowly against odom, and localisers may publish it seldom.
MAP_TRANSFORM_TOLERANCE = 5.0

_HISTORY = 10.0


class NoTransformError(InputError):
    """Two frames are not connected at some time. `pending` if later transforms may connect them."""

    def __init__(self, target: str, source: str, why: str, pending: bool = False) -> None:
        super().__init__(f"no transform from '{source}' to '{target}': {why}")
        self.pending = pending


class Transform(NamedTuple):
    """Takes coordinates in a child frame to its parent. The rotation is a unit (x, y, z, w)."""

    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @classmethod
    def of_pose(cls, pose: Pose) -> "Transform":
        half = pose.yaw / 2
        return cls((pose.x, pose.y, 0.0), (0.0, 0.0, math.sin(half), math.cos(half)))

    @property
    def pose(self) -> Pose:
        """Where the child's origin is on the parent's floor, and where its x axis points."""
        x, y, _ = _turn(self.rotation, (1.0, 0.0, 0.0))
        return Pose(self.translation[0], self.translation[1], math.atan2(y, x))

    @property
    def matrix(self) -> Floats:
        """The rotation as a 3 by 3 matrix."""
        axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
        return np.array([_turn(self.rotation, axis) for axis in axes]).T

    def __matmul__(self, inner: "Transform") -> "Transform":
        """`a_from_b @ b_from_c` is `a_from_c`."""
        (x, y, z, w), (i, j, k, r) = self.rotation, inner.rotation
        moved, shift = _turn(self.rotation, inner.translation), self.translation
        return Transform(
            (moved[0] + shift[0], moved[1] + shift[1], moved[2] + shift[2]),
            (
                w * i + x * r + y * k - z * j,
                w * j - x * k + y * r + z * i,
                w * k + x * j - y * i + z * r,
                w * r - x * i - y * j - z * k,
            ),
        )

    def inverse(self) -> "Transform":
        (x, y, z, w), (a, b, c) = self.rotation, self.translation
        return Transform(_turn((-x, -y, -z, w), (-a, -b, -c)), (-x, -y, -z, w))

    def vectors(self, vectors: Floats) -> Floats:
        """(n, 3) directions, or (n, 2) ones in the child's xy plane, in the parent frame."""
        size = vectors.shape[-1]
        return vectors @ self.matrix[:size, :size].T

    def points(self, points: Floats) -> Floats:
        """(n, 3) points, or (n, 2) ones in the child's xy plane, in the parent frame."""
        return self.vectors(points) + self.translation[: points.shape[-1]]

    def people(self, people: People, frame_id: str) -> People:
        """People on the child's xy plane, which may be upside down, on the parent's floor."""
        flat = self.matrix[:2, :2].T
        return replace(
            people,
            frame_id=frame_id,
            xy=people.xy @ flat + self.translation[:2],
            yaw=heading(unit(people.yaw) @ flat),
            velocity=people.velocity @ flat,
        )

    def interpolate(self, other: "Transform", share: float) -> "Transform":
        """The transform `share` of the way to `other`, turning by the shorter arc."""
        cosine = sum(a * b for a, b in zip(self.rotation, other.rotation, strict=True))
        arc = math.acos(min(abs(cosine), 1.0))
        mine, theirs = 1 - share, share
        if arc > 1e-6:
            mine, theirs = (math.sin(part * arc) / math.sin(arc) for part in (mine, theirs))
        theirs = math.copysign(theirs, cosine)
        x, y, z = (
            a + share * (b - a) for a, b in zip(self.translation, other.translation, strict=True)
        )
        i, j, k, r = (
            mine * a + theirs * b for a, b in zip(self.rotation, other.rotation, strict=True)
        )
        return Transform((x, y, z), (i, j, k, r))


def _turn(rotation: Quaternion, vector: Vector) -> Vector:
    (x, y, z, w), (a, b, c) = rotation, vector
    u, v, s = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return (a + w * u + y * s - z * v, b + w * v + z * u - x * s, c + w * s + x * v - y * u)


@dataclass
class _Link:
    """A frame's place in its parent over time. A static link has one transform and no times."""

    parent: str
    times: list[float] = field(default_factory=list)
    transforms: list[Transform] = field(default_factory=list)

    def add(self, t: float, transform: Transform) -> None:
        at = bisect_left(self.times, t)
        end = at + (self.times[at : at + 1] == [t])
        self.times[at:end], self.transforms[at:end] = [t], [transform]
        old = bisect_left(self.times, self.times[-1] - _HISTORY) - 1
        if old > 0:
            del self.times[:old], self.transforms[:old]

    def at(self, t: float) -> Transform:
        if not self.times or t >= self.times[-1]:
            return self.transforms[-1]
        after = bisect_left(self.times, t)
        if after == 0:
            return self.transforms[0]
        start, end = self.times[after - 1 : after + 1]
        return self.transforms[after - 1].interpolate(
            self.transforms[after], (t - start) / (end - start)
        )


class TransformBuffer:
    """The last ten seconds of a tree of frames. A leading slash in a name means nothing."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def __len__(self) -> int:
        """How many frames have a parent: 0 where there is no TF at all."""
        return len(self._links)

    def __contains__(self, frame: str) -> bool:
        return frame in self._links or any(link.parent == frame for link in self._links.values())

    def add(self, parent: str, child: str, t: float | None, parent_from_child: Transform) -> None:
        """Record a transform; a static one has no time. A broken or circular one is dropped."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        norm = math.hypot(*parent_from_child.rotation)
        finite = math.isfinite(sum(parent_from_child.translation))
        if not (parent and child and finite and 0.9 < norm < 1.1) or child in self.ancestors(
            parent
        ):
            return
        x, y, z, w = (part / norm for part in parent_from_child.rotation)
        transform = parent_from_child._replace(rotation=(x, y, z, w))
        if t is None:
            self._links[child] = _Link(parent, [], [transform])
            return
        link = self._links.get(child)
        if not (link and link.parent == parent and link.times and is_continuous(link.times[-1], t)):
            self._forget_before(t - MAX_GAP)
            link = self._links[child] = _Link(parent)
        link.add(t, transform)

    def newest(self, target: str, source: str) -> float | None:
        """The last time at which the frames are connected, or None if they always are."""
        up, down = self._route(target, source)
        return min((link.times[-1] for link in up + down if link.times), default=None)

    def lookup(
        self, target: str, source: str, t: float | None, tolerance: float = 0.0
    ) -> Transform:
        """`target_from_source` at time `t`, or at the newest time for None.

        A transform stands for `tolerance` seconds beyond its first and its last stamp.
        """
        up, down = self._route(target, source)
        t = (self.newest(target, source) or 0.0) if t is None else t
        for link in up + down:
            if link.times and t > link.times[-1] + tolerance:
                raise NoTransformError(target, source, "its newest one is too old", pending=True)
            if link.times and t < link.times[0] - tolerance:
                raise NoTransformError(target, source, "the data is older than its oldest one")
        return _chained(down, t).inverse() @ _chained(up, t)

    def _route(self, target: str, source: str) -> tuple[list[_Link], list[_Link]]:
        """The links from the source and from the target up to the first frame that they share."""
        target, source = target.lstrip("/"), source.lstrip("/")
        up, down = self.ancestors(source), self.ancestors(target)
        shared = next((frame for frame in up if frame in down), None)
        if shared is None:
            raise NoTransformError(target, source, "TF does not connect them", pending=True)
        return (
            [self._links[frame] for frame in up[: up.index(shared)]],
            [self._links[frame] for frame in down[: down.index(shared)]],
        )

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        line = [frame]
        while link := self._links.get(line[-1]):
            line.append(link.parent)
        return line

    def _forget_before(self, t: float) -> None:
        """Frames named after people come and go all day."""
        links = self._links.items()
        self._links = {name: link for name, link in links if not link.times or link.times[-1] >= t}


def _chained(links: list[_Link], t: float) -> Transform:
    transform = Transform()
    for link in links:
        transform = link.at(t) @ transform
    return transform
