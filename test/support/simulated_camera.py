"""A simulated skeleton camera: shoulders and hips, within a field of view and unless hidden."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Pose, heading, length, unit
from socialscene_core.common.transforms import Transform
from socialscene_core.io.sources.fixed_frame import LEVEL_FROM_OPTICAL
from socialscene_core.perception.skeletons import JOINT_STDDEV, PAIR_WIDTHS, UP, locate_bodies
from socialscene_core.scene import People

_HEIGHTS = np.array([1.4, 1.4, 0.9, 0.9])
_LEFTWARD = np.repeat(PAIR_WIDTHS, 2) * (0.5, -0.5, 0.5, -0.5)
_BODY_RADIUS = 0.2


@dataclass(frozen=True)
class Camera:
    """A model of camera, and how it is mounted. `tilt` is downward; `noise` is on each axis."""

    field_of_view: tuple[float, float] = (np.radians(87), np.radians(58))
    range_max: float = 6.0
    height: float = 1.2
    tilt: float = 0.0
    noise: float = JOINT_STDDEV

    def optical_transform(self, pose: Pose) -> Transform:
        """From the optical frame of this camera on a robot at `pose`, to that pose's frame."""
        pitch = (0.0, float(np.sin(self.tilt / 2)), 0.0, float(np.cos(self.tilt / 2)))
        mount = Transform((0.0, 0.0, self.height), pitch)
        return Transform.of_pose(pose) @ mount @ LEVEL_FROM_OPTICAL


def skeletons_of(people: People) -> Floats:
    """The true (n, 4, 3) joints of people who stand upright."""
    xy = people.xy[:, None] + unit(people.yaw + np.pi / 2)[:, None] * _LEFTWARD[:, None]
    return np.dstack([xy, np.broadcast_to(_HEIGHTS, xy.shape[:2])])


class SimulatedCamera:
    def __init__(self, camera: Camera | None = None, seed: int = 0) -> None:
        self.camera = camera or Camera()
        self._rng = np.random.default_rng(seed)

    def skeletons(self, people: People, pose: Pose) -> Floats:
        """(m, 4, 3) noisy joints in the optical frame, of those of whom two or more are seen.

        A joint that is out of view, or behind someone else, is NaN.
        """
        true_joints = skeletons_of(people)
        joints = self.camera.optical_transform(pose).inverse().points(true_joints)
        angles = np.abs(np.arctan2(joints[..., :2], joints[..., 2:]))
        seen = (2 * angles < self.camera.field_of_view).all(axis=2)
        seen &= joints[..., 2] < self.camera.range_max
        seen &= ~_hidden(true_joints[..., :2] - pose[:2], people.xy - pose[:2])
        joints += self._rng.normal(0.0, self.camera.noise, joints.shape)
        return np.where(seen[..., None], joints, np.nan)[seen.sum(axis=1) >= 2]

    def detections(self, people: People, pose: Pose) -> People:
        """What a tracker reads from those skeletons, in the people's frame."""
        joints = self.camera.optical_transform(pose).points(self.skeletons(people, pose))
        return locate_bodies(joints, UP).people(people.t, people.frame_id, None)


def _hidden(joints: Floats, bodies: Floats) -> Bools:
    """Which of the (n, 4, 2) joints have another of the (n, 2) bodies between them and (0, 0)."""
    along = unit(heading(joints)) @ bodies.T
    covers = (length(bodies) ** 2 - along**2 < _BODY_RADIUS**2) & (along > 0)
    covers &= (along < length(joints)[..., None]) & ~np.eye(len(bodies), dtype=bool)[:, None]
    return np.asarray(covers.any(axis=2))
