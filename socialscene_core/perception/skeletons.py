"""Where people stand and which way they face, from their shoulders and hips in 3D."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from socialscene_core.common.geometry import Floats, heading
from socialscene_core.scene import MAX_COORDINATE, People

# A skeleton is (4, 3): left shoulder, right shoulder, left hip, right hip. NaN is a missing joint.
LEFT, RIGHT, SHOULDERS, HIPS = slice(0, 4, 2), slice(1, 4, 2), slice(0, 2), slice(2, 4)
WIDTHS = np.array([0.36, 0.22])  # between an adult's shoulder joints, and hip joints
JOINT_STDDEV = 0.03
UP = (0.0, 0.0, 1.0)

_REACH = 1.0  # a joint further than this from the body took the depth of a hole or of a wall
_WIDEST = 0.7
_NARROWEST = 0.6  # as a share of WIDTHS
_LEAST_SPINE = 0.1
_USELESS_STDDEV = 1.2


class Bodies(NamedTuple):
    """(n, 3) torso centres and unit axes. An unknown facing has `front` NaN, `yaw_stddev` inf."""

    position: Floats
    front: Floats
    up: Floats
    yaw_stddev: Floats

    def people(self, t: float, frame_id: str, ids: list[str] | None, **hints: ArrayLike) -> People:
        """The same people on the floor of their frame, whose z axis must point up."""
        xy, yaw = self.position[:, :2], heading(self.front)
        return People.of(t, ids, xy, yaw, frame_id=frame_id, yaw_stddev=self.yaw_stddev, **hints)


def locate_bodies(
    joints: Floats,
    up: ArrayLike | None = None,
    centres: ArrayLike = np.nan,
    joint_stddev: ArrayLike = JOINT_STDDEV,
) -> Bodies:
    """Bodies from (n, 4, 3) joints in any right-handed frame, however it is tilted.

    Where `up` is known, both shoulders or both hips give a facing. Without it each spine stands
    in, which takes a third joint. `centres` are rough (n, 3) positions from elsewhere, such as
    bounding boxes: they help to tell stray joints, and place someone who has too few.
    """
    centres = _finite(np.broadcast_to(centres, (len(joints), 3)))
    joints = _without_strays(_finite(joints), centres)
    position = (_mean(joints[:, LEFT]) + _mean(joints[:, RIGHT])) / 2
    for fallback in (centres, _mean(joints)):
        position = np.where(np.isnan(position), fallback, position)
    upward = _spines(joints) if up is None else np.broadcast_to(np.asarray(up), position.shape)
    front, yaw_stddev = _facing(joints, upward, np.asarray(joint_stddev))
    return Bodies(position, front, upward, yaw_stddev)


def _facing(joints: Floats, up: Floats, joint_stddev: Floats) -> tuple[Floats, Floats]:
    """Least squares over the two pairs: the wider one gives the surer angle, so it counts more."""
    fronts = np.cross(joints[:, LEFT] - joints[:, RIGHT], up[:, None])
    whole = _norm(fronts) < _WIDEST
    fronts, weights = np.where(whole[..., None], fronts, 0.0), whole * WIDTHS
    front = (weights[..., None] * fronts).sum(axis=1)
    size, expected = _norm(front), (weights**2).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        noise = joint_stddev * np.sqrt(2 * expected) / size
        # Seen from the side, both joints of a pair take the depth of the nearer one. The body
        # then seems too narrow, by the cosine of the angle that is hidden.
        hidden = np.arccos(np.minimum(size / (_NARROWEST * expected), 1.0))
        stddev = np.hypot(noise, hidden)
        known = stddev < _USELESS_STDDEV
        return front / np.where(known, size, np.nan)[:, None], np.where(known, stddev, np.inf)


def _spines(joints: Floats) -> Floats:
    """Unit vectors from hips to shoulders."""
    spine = _mean(joints[:, SHOULDERS] - joints[:, HIPS])
    size = _norm(spine)
    return spine / np.where(size > _LEAST_SPINE, size, np.nan)[:, None]


def _without_strays(joints: Floats, centres: Floats) -> Floats:
    """The joints near the centre or, where there is none, near the joint with most neighbours."""
    neighbours = (_norm(joints[:, :, None] - joints[:, None]) < _REACH).sum(axis=2)
    anchors = joints[np.arange(len(joints)), neighbours.argmax(axis=1)]
    anchors = np.where(np.isnan(centres), anchors, centres)
    return np.where((_norm(joints - anchors[:, None]) < _REACH)[..., None], joints, np.nan)


def _finite(points: Floats) -> Floats:
    return np.where((np.abs(points) < MAX_COORDINATE).all(axis=-1, keepdims=True), points, np.nan)


def _mean(points: Floats) -> Floats:
    """Over the second axis, of the points that are there; NaN for none, with no warning."""
    count = (~np.isnan(points)).sum(axis=1)
    return np.nansum(points, axis=1) / np.where(count, count, np.nan)


def _norm(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=-1)
