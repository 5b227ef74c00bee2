"""Where people stand and which way they face, from their shoulders and hips in 3D.

A skeleton is (4, 3): left shoulder, right shoulder, left hip, right hip. A missing joint is NaN.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Floats, heading
from socialscene_core.scene import MAX_COORDINATE, People

# Rows of a skeleton.
LEFT = slice(0, 4, 2)
RIGHT = slice(1, 4, 2)
SHOULDERS = slice(0, 2)
HIPS = slice(2, 4)

PAIR_WIDTHS = np.array([0.36, 0.22])  # m, between an adult's shoulder joints, and hip joints.
JOINT_STDDEV = 0.03  # m, on each axis, where the source states none.
UP = (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class _Parameters:
    max_joint_distance: float = 1.0  # m. A joint further from the body has a wrong depth.
    max_pair_width: float = 0.7  # m. A wider pair of shoulders or of hips is ignored.
    min_width_ratio: float = 0.6  # of `PAIR_WIDTHS`. A narrower body may be seen from the side.
    min_spine_length: float = 0.1  # m. A shorter spine has no direction.
    max_yaw_stddev: float = 1.2  # rad. With a larger one, the facing is unknown.


_PARAMS = _Parameters()


class Bodies(NamedTuple):
    """A row for each person. An unknown facing has `front` NaN and `yaw_stddev` inf."""

    position: Floats  # (n, 3), m. The center of the torso.
    front: Floats  # (n, 3), of length 1.
    up: Floats  # (n, 3), of length 1.
    yaw_stddev: Floats  # rad

    def people(self, t: float, frame_id: str, ids: list[str] | None, **hints: ArrayLike) -> People:
        """The same people on the floor of their frame, whose z axis must point up.

        `hints` are further keyword arguments of `People.of`, such as `confidence`.
        """
        xy = self.position[:, :2]
        yaw = heading(self.front)
        return People.of(t, ids, xy, yaw, frame_id=frame_id, yaw_stddev=self.yaw_stddev, **hints)


def locate_bodies(
    joints: Floats,
    up: ArrayLike | None = None,
    centers: ArrayLike = np.nan,
    joint_stddev: ArrayLike = JOINT_STDDEV,
) -> Bodies:
    """Bodies from (n, 4, 3) joints in any right-handed frame, however it is tilted.

    If `up` is given, both shoulders or both hips give a facing. Otherwise each spine is taken as
    up, which needs a third joint. `centers` are rough (n, 3) positions from another source, such
    as bounding boxes. They help to reject outliers, and locate someone with too few joints.
    """
    centers = _invalid_to_nan(np.broadcast_to(centers, (len(joints), 3)))
    joints = _reject_outliers(_invalid_to_nan(joints), centers)
    position = (_nanmean(joints[:, LEFT]) + _nanmean(joints[:, RIGHT])) / 2
    for fallback in (centers, _nanmean(joints)):
        position = np.where(np.isnan(position), fallback, position)
    upward = _spines(joints) if up is None else np.broadcast_to(np.asarray(up), position.shape)
    front, yaw_stddev = _estimate_front(joints, upward, np.asarray(joint_stddev))
    return Bodies(position, front, upward, yaw_stddev)


def _estimate_front(joints: Floats, up: Floats, joint_stddev: Floats) -> tuple[Floats, Floats]:
    """The (n, 3) unit vectors to the front, and the standard deviations of their yaws.

    For shoulders and for hips, v = cross(left - right, up) should be the pair's width w times the
    front. Least squares weights the wider pair more, since it gives the more precise angle:

        front ∝ Σ w v        stddev = joint_stddev sqrt(2 Σ w²) / |Σ w v|
    """
    pair_fronts = np.cross(joints[:, LEFT] - joints[:, RIGHT], up[:, None])
    valid = _norm(pair_fronts) < _PARAMS.max_pair_width
    pair_fronts = np.where(valid[..., None], pair_fronts, 0.0)
    weights = valid * PAIR_WIDTHS
    front = (weights[..., None] * pair_fronts).sum(axis=1)
    norm = _norm(front)
    expected_norm = (weights**2).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        noise_stddev = joint_stddev * np.sqrt(2 * expected_norm) / norm
        # Seen from the side, both joints of a pair get the depth of the nearer one. The body then
        # seems too narrow, by the cosine of the angle that this hides.
        hidden_angle = np.arccos(np.minimum(norm / (_PARAMS.min_width_ratio * expected_norm), 1.0))
        stddev = np.hypot(noise_stddev, hidden_angle)
        known = stddev < _PARAMS.max_yaw_stddev
        return front / np.where(known, norm, np.nan)[:, None], np.where(known, stddev, np.inf)


def _spines(joints: Floats) -> Floats:
    """The (n, 3) unit vectors from hips to shoulders, or NaN."""
    spine = _nanmean(joints[:, SHOULDERS] - joints[:, HIPS])
    norm = _norm(spine)
    return spine / np.where(norm > _PARAMS.min_spine_length, norm, np.nan)[:, None]


def _reject_outliers(joints: Floats, centers: Floats) -> Floats:
    """Set joints to NaN that are far from the body, because they got the depth of a hole or a wall.

    The body is at its center or, if that is NaN, at the joint that has the most neighbors.
    """
    is_neighbor = _norm(joints[:, :, None] - joints[:, None]) < _PARAMS.max_joint_distance
    central_joints = joints[np.arange(len(joints)), is_neighbor.sum(axis=2).argmax(axis=1)]
    centers = np.where(np.isnan(centers), central_joints, centers)
    inliers = _norm(joints - centers[:, None]) < _PARAMS.max_joint_distance
    return np.where(inliers[..., None], joints, np.nan)


def _invalid_to_nan(points: Floats) -> Floats:
    """Set (..., 3) points to NaN that have a coordinate which is not finite or is out of range."""
    return np.where((np.abs(points) < MAX_COORDINATE).all(axis=-1, keepdims=True), points, np.nan)


def _nanmean(points: Floats) -> Floats:
    """`np.nanmean` over axis 1, without its warning where all are NaN."""
    count = (~np.isnan(points)).sum(axis=1)
    return np.nansum(points, axis=1) / np.where(count, count, np.nan)


def _norm(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=-1)
