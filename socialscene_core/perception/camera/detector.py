"""Colour and depth images to people with a facing, in the camera's optical frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError
from socialscene_core.perception.camera.depth import CameraIntrinsics, DepthImage, back_project
from socialscene_core.perception.camera.download import default_path
from socialscene_core.perception.skeletons import Bodies, locate_bodies
from socialscene_core.settings import Settings, setting

if TYPE_CHECKING:
    from PIL.Image import Image

_SIZES = (0.2, 3.0)  # metres, hips to head: beyond these it is a picture, or the depth is wrong
_POSITION_STDDEV = 0.06  # between the middle of a torso and where its owner stands


@dataclass(frozen=True)
class CameraSettings(Settings):
    pose_model: str = setting(
        "",
        "A pose_landmarker .task file of Google's. Empty means what `socialscene download` fetched",
        read_only=True,
    )
    pose_score: float = setting(
        0.9,
        "How sure the pose model must be. Lower finds more half-hidden people, and some furniture",
        bounds=(0.5, 1.0),
    )
    pose_threads: int = setting(
        1, "Cores that the pose model may use", bounds=(1, 64), read_only=True
    )


class RGBDFrame(NamedTuple):
    """One moment of an RGB-D camera."""

    t: float
    colour: "Image"
    depth: DepthImage
    lens: CameraIntrinsics


class CameraDetections(NamedTuple):
    """The people in a shot. `unplaced` counts those with no depth, or with an impossible one."""

    bodies: Bodies
    position_stddev: Floats
    confidence: Floats
    unplaced: int


class CameraDetector:
    def __init__(self, settings: CameraSettings | None = None) -> None:
        # These need the camera extra, and the settings must be readable without it.
        from socialscene_core.perception.camera.blazepose import BlazePose
        from socialscene_core.perception.camera.multi_person import MultiPoseEstimator

        self.settings = settings = settings or CameraSettings()
        path = Path(settings.pose_model).expanduser() if settings.pose_model else default_path()
        self._finder = MultiPoseEstimator(BlazePose(path, settings.pose_threads))

    def reset(self) -> None:
        self._finder.reset()

    def update(self, shot: RGBDFrame) -> CameraDetections:
        _check_sizes(shot)
        figures = self._finder.update(shot.t, shot.colour, self.settings.pose_score)
        lifted = [
            back_project(figure.pixels, figure.shape, shot.depth, shot.lens) for figure in figures
        ]
        joints = np.array([joints for joints, _ in lifted]).reshape(-1, 4, 3)
        stddev = np.array([stddev for _, stddev in lifted])
        pixels = np.array([figure.radius for figure in figures])
        size = pixels * joints[..., 2].mean(axis=1) / shot.lens.focal[1]
        placed = (_SIZES[0] < size) & (size < _SIZES[1])
        return CameraDetections(
            locate_bodies(joints[placed], joint_stddev=stddev[placed]),
            np.hypot(_POSITION_STDDEV, stddev[placed]),
            np.array([figure.score for figure in figures])[placed],
            int((~placed).sum()),
        )


def _check_sizes(shot: RGBDFrame) -> None:
    colour = "{}x{}".format(*shot.colour.size)
    depth, lens = "{1}x{0}".format(*shot.depth.values.shape), "{}x{}".format(*shot.lens.size)
    if depth != colour:
        raise InputError(
            f"the depth image's size is {depth} and the colour image's is {colour}: "
            "use the depth that is aligned to the colour"
        )
    if lens != colour:
        raise InputError(
            f"camera_info is for a size of {lens} and the image's is {colour}: "
            "use the colour camera's camera_info"
        )
