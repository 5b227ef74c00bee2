"""Detects people and their facing in color and depth images, in the camera's optical frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError
from socialscene_core.perception.camera.depth import (
    CameraIntrinsics,
    DepthImage,
    back_project,
    resize_pixels,
)
from socialscene_core.perception.camera.download import default_path
from socialscene_core.perception.camera.multi_person import MultiPoseEstimator
from socialscene_core.perception.camera.pose_estimator import PoseEstimator
from socialscene_core.perception.skeletons import Bodies, locate_bodies
from socialscene_core.settings import Settings, setting

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class _Parameters:
    # A person of a size outside these limits is a picture, or has a wrong depth.
    min_size: float = 0.2  # m, from hips to head.
    max_size: float = 3.0  # m
    position_stddev: float = 0.06  # m, between the center of a torso and where the person stands.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class CameraSettings(Settings):
    pose_model: str = setting(
        "",
        "The pose model's file: from `socialscene download -o FILE`, or one of Google's "
        "pose_landmarker .task files. Empty means the default file of `socialscene download`",
        read_only=True,
    )
    pose_score: float = setting(
        0.9,
        "The lowest score of the pose model that counts as a person. A lower value finds more "
        "partly hidden people, and mistakes some furniture for people",
        bounds=(0.5, 1.0),
    )
    pose_threads: int = setting(
        1, "The number of threads that run the pose model", bounds=(1, 64), read_only=True
    )


class RGBDFrame(NamedTuple):
    """A color image, the depth image that is aligned to it, and the color camera's intrinsics.

    The images show the same view, but may differ in size. The intrinsics are for either size.
    """

    t: float
    color: "Image"
    depth: DepthImage
    intrinsics: CameraIntrinsics


class CameraDetections(NamedTuple):
    """The people in one frame."""

    bodies: Bodies
    position_stddev: Floats  # m
    confidence: Floats
    rejected_count: int  # People who were left out for a missing or impossible depth.


class CameraDetector:
    """Estimates poses in the color image, and locates them in 3D with the depth image.

    The default `pose_estimator` is BlazePose, as `settings` describe it.
    """

    def __init__(
        self, settings: CameraSettings | None = None, pose_estimator: PoseEstimator | None = None
    ) -> None:
        self.settings = settings or CameraSettings()
        self._estimator = MultiPoseEstimator(pose_estimator or _load_blazepose(self.settings))

    def reset(self) -> None:
        self._estimator.reset()

    def update(self, frame: RGBDFrame) -> CameraDetections:
        _check_sizes(frame)
        poses = self._estimator.update(frame.t, frame.color, self.settings.pose_score)
        joints = np.empty((len(poses), 4, 3))
        joint_stddev = np.empty(len(poses))
        depth_intrinsics = frame.intrinsics.resized(frame.depth.size)
        for row, pose in enumerate(poses):
            pixels = resize_pixels(pose.pixels, frame.color.size, frame.depth.size)
            joints[row], joint_stddev[row] = back_project(
                pixels, pose.relative_joints, frame.depth, depth_intrinsics
            )

        _, fy = frame.intrinsics.resized(frame.color.size).focal_length
        radii = np.array([pose.region.radius for pose in poses])
        sizes = radii * joints[..., 2].mean(axis=1) / fy
        valid = (_PARAMS.min_size < sizes) & (sizes < _PARAMS.max_size)
        return CameraDetections(
            bodies=locate_bodies(joints[valid], joint_stddev=joint_stddev[valid]),
            position_stddev=np.hypot(_PARAMS.position_stddev, joint_stddev[valid]),
            confidence=np.array([pose.score for pose in poses])[valid],
            rejected_count=int((~valid).sum()),
        )


def _load_blazepose(settings: CameraSettings) -> PoseEstimator:
    # This import needs the camera extra, and `CameraSettings` must be importable without it.
    from socialscene_core.perception.camera.blazepose import BlazePose

    path = Path(settings.pose_model).expanduser() if settings.pose_model else default_path()
    return BlazePose(path, settings.pose_threads)


def _check_sizes(frame: RGBDFrame) -> None:
    color_size = "{}x{}".format(*frame.color.size)
    depth_size = "{}x{}".format(*frame.depth.size)
    info_size = "{}x{}".format(*frame.intrinsics.size)
    color_width, color_height = frame.color.size
    depth_width, depth_height = frame.depth.size
    # The images must have the same shape, to within the rounding of one pixel of the smaller.
    if abs(color_width * depth_height - depth_width * color_height) > max(color_width, depth_width):
        raise InputError(
            f"the depth image's size is {depth_size} and the colour image's is {color_size}: "
            "use the depth that is aligned to the colour"
        )
    if info_size not in (color_size, depth_size):
        raise InputError(
            f"camera_info is for a size of {info_size} and the image's is {color_size}: "
            "use the colour camera's camera_info"
        )
