"""Rigid transforms, and a buffer that answers as tf2's does, for nodes and for bags alike.

A transform's name shows its direction: `a_from_b` takes coordinates in frame b to frame a. The
maths uses plain floats, which are faster than NumPy for a single transform.
"""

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
Quaternion = tuple[float, float, float, float]  # x, y, z, w

_X_AXIS = (1.0, 0.0, 0.0)
_Y_AXIS = (0.0, 1.0, 0.0)
_Z_AXIS = (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class _Parameters:
    cache_time: float = 10.0  # s of history for each frame. It is tf2's default.
    min_quaternion_norm: float = 0.9  # A transform whose quaternion is shorter is dropped.
    max_quaternion_norm: float = 1.1  # A transform whose quaternion is longer is dropped.
    min_slerp_angle: float = 1e-6  # rad. Closer quaternions are interpolated linearly.


_PARAMS = _Parameters()


class NoTransformError(InputError):
    """Two frames are not connected at some time. `pending` if later transforms may connect them."""

    def __init__(self, target: str, source: str, reason: str, pending: bool = False) -> None:
        super().__init__(f"no transform from '{source}' to '{target}': {reason}")
        self.pending = pending


class Transform(NamedTuple):
    """Takes a point p in a child frame to its parent frame: R p + translation, in metres.

    R is the rotation of the unit quaternion `rotation`.
    """

    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @classmethod
    def of_pose(cls, pose: Pose) -> "Transform":
        """For a child frame that lies at `pose` in the parent's xy plane."""
        half_yaw = pose.yaw / 2
        return cls((pose.x, pose.y, 0.0), (0.0, 0.0, math.sin(half_yaw), math.cos(half_yaw)))

    @property
    def pose(self) -> Pose:
        """The child's origin and x axis, projected on the parent's xy plane."""
        x, y, _ = self.translation
        forward_x, forward_y, _ = _rotate(self.rotation, _X_AXIS)
        return Pose(x, y, math.atan2(forward_y, forward_x))

    @property
    def matrix(self) -> Floats:
        """R, as a (3, 3) matrix."""
        return np.array([_rotate(self.rotation, axis) for axis in (_X_AXIS, _Y_AXIS, _Z_AXIS)]).T

    def __matmul__(self, inner: "Transform") -> "Transform":
        """`a_from_b @ b_from_c` is `a_from_c`."""
        rotated_x, rotated_y, rotated_z = _rotate(self.rotation, inner.translation)
        x, y, z = self.translation
        translation = (rotated_x + x, rotated_y + y, rotated_z + z)
        return Transform(translation, _multiply(self.rotation, inner.rotation))

    def inverse(self) -> "Transform":
        """`b_from_a`, if this is `a_from_b`."""
        qx, qy, qz, qw = self.rotation
        x, y, z = self.translation
        conjugate = (-qx, -qy, -qz, qw)
        return Transform(_rotate(conjugate, (-x, -y, -z)), conjugate)

    def vectors(self, vectors: Floats) -> Floats:
        """(n, 3) directions, or (n, 2) ones in the child's xy plane, in the parent frame."""
        dimensions = vectors.shape[-1]
        return vectors @ self.matrix[:dimensions, :dimensions].T

    def points(self, points: Floats) -> Floats:
        """(n, 3) points, or (n, 2) ones in the child's xy plane, in the parent frame."""
        return self.vectors(points) + self.translation[: points.shape[-1]]

    def people(self, people: People, frame_id: str) -> People:
        """People in the child's xy plane, which may be upside down, in the parent `frame_id`."""
        planar_rotation = self.matrix[:2, :2].T
        return replace(
            people,
            frame_id=frame_id,
            xy=people.xy @ planar_rotation + self.translation[:2],
            yaw=heading(unit(people.yaw) @ planar_rotation),
            velocity=people.velocity @ planar_rotation,
        )

    def interpolate(self, other: "Transform", fraction: float) -> "Transform":
        """The transform at `fraction` of the way to `other`: 0 is this one, and 1 is `other`."""
        x, y, z = (
            start + fraction * (end - start)
            for start, end in zip(self.translation, other.translation, strict=True)
        )
        return Transform((x, y, z), _slerp(self.rotation, other.rotation, fraction))


def _rotate(rotation: Quaternion, vector: Vector) -> Vector:
    """v' = v + w c + cross(q, c), with c = 2 cross(q, v), for the quaternion (q, w)."""
    qx, qy, qz, w = rotation
    vx, vy, vz = vector
    cx = 2 * (qy * vz - qz * vy)
    cy = 2 * (qz * vx - qx * vz)
    cz = 2 * (qx * vy - qy * vx)
    return (
        vx + w * cx + qy * cz - qz * cy,
        vy + w * cy + qz * cx - qx * cz,
        vz + w * cz + qx * cy - qy * cx,
    )


def _multiply(first: Quaternion, second: Quaternion) -> Quaternion:
    """The Hamilton product: the rotation by `second`, and then by `first`."""
    x1, y1, z1, w1 = first
    x2, y2, z2, w2 = second
    return (
        w1 * x2 + x1 * w2 + y1 * z2 - z1 * y2,
        w1 * y2 - x1 * z2 + y1 * w2 + z1 * x2,
        w1 * z2 + x1 * y2 - y1 * x2 + z1 * w2,
        w1 * w2 - x1 * x2 - y1 * y2 - z1 * z2,
    )


def _slerp(start: Quaternion, end: Quaternion, fraction: float) -> Quaternion:
    """Spherical linear interpolation, along the shorter arc.

    q = (sin((1 - f) a) start + sin(f a) end) / sin(a), with cos(a) = dot(start, end).
    """
    cosine = sum(a * b for a, b in zip(start, end, strict=True))
    angle = math.acos(min(abs(cosine), 1.0))
    start_weight = 1 - fraction
    end_weight = fraction
    if angle > _PARAMS.min_slerp_angle:
        start_weight = math.sin(start_weight * angle) / math.sin(angle)
        end_weight = math.sin(end_weight * angle) / math.sin(angle)
    # `end` and `-end` are the same rotation. The one that is nearer to `start` is used.
    end_weight = math.copysign(end_weight, cosine)
    x, y, z, w = (start_weight * a + end_weight * b for a, b in zip(start, end, strict=True))
    return (x, y, z, w)


@dataclass
class _Link:
    """The history of `parent_from_child` for one child frame, in order of time.

    A static link has one transform and no times.
    """

    parent: str
    times: list[float] = field(default_factory=list)
    transforms: list[Transform] = field(default_factory=list)

    def add(self, t: float, transform: Transform) -> None:
        index = bisect_left(self.times, t)
        if index < len(self.times) and self.times[index] == t:
            self.transforms[index] = transform
        else:
            self.times.insert(index, t)
            self.transforms.insert(index, transform)
        # One transform from before the cache time is kept, to interpolate from.
        expired_count = bisect_left(self.times, self.times[-1] - _PARAMS.cache_time) - 1
        if expired_count > 0:
            del self.times[:expired_count]
            del self.transforms[:expired_count]

    def transform_at(self, t: float) -> Transform:
        """Interpolated between two stamps. Outside the history, it is the nearest transform."""
        if not self.times or t >= self.times[-1]:
            return self.transforms[-1]
        after = bisect_left(self.times, t)
        if after == 0:
            return self.transforms[0]
        before = after - 1
        fraction = (t - self.times[before]) / (self.times[after] - self.times[before])
        return self.transforms[before].interpolate(self.transforms[after], fraction)


class TransformBuffer:
    """The recent history of a tree of frames. A leading slash in a frame's name is ignored."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # By child frame.

    def __len__(self) -> int:
        """The number of frames that have a parent. It is 0 if there is no TF at all."""
        return len(self._links)

    def __contains__(self, frame: str) -> bool:
        return frame in self._links or any(link.parent == frame for link in self._links.values())

    def add(self, parent: str, child: str, t: float | None, parent_from_child: Transform) -> None:
        """Record a transform. `t` is None for a static one.

        A transform that is invalid, or that would close a loop in the tree, is dropped.
        """
        parent = parent.lstrip("/")
        child = child.lstrip("/")
        transform = _normalize(parent_from_child)
        if transform is None or not parent or not child or child in self.path_to_root(parent):
            return
        if t is None:
            self._links[child] = _Link(parent, times=[], transforms=[transform])
            return
        link = self._links.get(child)
        if not (link and link.parent == parent and link.times and is_continuous(link.times[-1], t)):
            # The frame is new, it has a new parent, or time has jumped: its history starts again.
            self._delete_links_older_than(t - MAX_GAP)
            link = _Link(parent)
            self._links[child] = link
        link.add(t, transform)

    def newest(self, target: str, source: str) -> float | None:
        """The latest time at which the frames are connected, or None if all links are static."""
        source_links, target_links = self._links_to_common_ancestor(target, source)
        links = source_links + target_links
        return min((link.times[-1] for link in links if link.times), default=None)

    def lookup(
        self, target: str, source: str, t: float | None, tolerance: float = 0.0
    ) -> Transform:
        """`target_from_source` at time `t`, or at the latest common time for None.

        A link is valid for `tolerance` seconds before its first stamp and after its last one.
        Raises `NoTransformError` if there is no valid chain of links.
        """
        source_links, target_links = self._links_to_common_ancestor(target, source)
        if t is None:
            t = self.newest(target, source) or 0.0
        for link in source_links + target_links:
            if link.times and t > link.times[-1] + tolerance:
                reason = "the newest transform is too old"
                raise NoTransformError(target, source, reason, pending=True)
            if link.times and t < link.times[0] - tolerance:
                reason = "the data is older than the oldest transform"
                raise NoTransformError(target, source, reason)
        ancestor_from_target = _compose(target_links, t)
        ancestor_from_source = _compose(source_links, t)
        return ancestor_from_target.inverse() @ ancestor_from_source

    def path_to_root(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root of its tree."""
        path = [frame]
        while path[-1] in self._links:
            path.append(self._links[path[-1]].parent)
        return path

    def _links_to_common_ancestor(
        self, target: str, source: str
    ) -> tuple[list[_Link], list[_Link]]:
        """The links from `source`, and those from `target`, up to the first frame in common."""
        target = target.lstrip("/")
        source = source.lstrip("/")
        source_path = self.path_to_root(source)
        target_path = self.path_to_root(target)
        ancestor = next((frame for frame in source_path if frame in target_path), None)
        if ancestor is None:
            raise NoTransformError(target, source, "TF does not connect them", pending=True)
        return (
            [self._links[frame] for frame in source_path[: source_path.index(ancestor)]],
            [self._links[frame] for frame in target_path[: target_path.index(ancestor)]],
        )

    def _delete_links_older_than(self, t: float) -> None:
        """ROS4HRI makes new frames for each person, so the buffer would grow without this."""
        self._links = {
            child: link
            for child, link in self._links.items()
            if not link.times or link.times[-1] >= t
        }


def _normalize(transform: Transform) -> Transform | None:
    """With a quaternion of unit length. None if it is far from that, or a value is not finite."""
    norm = math.hypot(*transform.rotation)
    is_near_unit = _PARAMS.min_quaternion_norm < norm < _PARAMS.max_quaternion_norm
    if not (is_near_unit and math.isfinite(sum(transform.translation))):
        return None
    x, y, z, w = transform.rotation
    return Transform(transform.translation, (x / norm, y / norm, z / norm, w / norm))


def _compose(links: list[_Link], t: float) -> Transform:
    """`ancestor_from_frame` at time `t`, for the links that lead from a frame up to an ancestor."""
    transform = Transform()
    for link in links:
        transform = link.transform_at(t) @ transform
    return transform
