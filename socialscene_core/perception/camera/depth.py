"""Lifts a figure's shoulders and hips into 3D with a depth image that is aligned to the colour."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, length
from socialscene_core.perception.skeletons import JOINT_STDDEV, LEFT, RIGHT

_FLESH = 0.08  # from the skin that the camera sees to the joint behind it
_BODY_DEPTH = 0.35  # a reading further than this from the torso's is of something else
_PATCH = np.dstack(np.meshgrid(*[np.linspace(-0.03, 0.03, 5)] * 2)).reshape(-1, 2)  # metres
_LEAST_READINGS = 3
_DEPTH_NOISE = 0.005  # metres at 1 m, growing with the square of the range, as stereo's does
_GUESS_STDDEV = 0.08  # of a joint whose depth is the pose model's guess
# Between these cosines of a body's turn from the line of sight, the chest hides the far joints.
_SIDE_ON = (0.45, 0.7)
_UNDISTORT_STEPS = 8

# Where the torso is read, as weights of its corners. Tables and arms hide the part near the hips.
_TORSO = np.array(
    [
        np.outer([1 - down, down], [1 - across, across]).ravel()
        for down in np.linspace(0.0, 0.7, 9)
        for across in np.linspace(0.1, 0.9, 9)
    ]
)


@dataclass(frozen=True)
class CameraIntrinsics:
    """A pinhole camera. `distortion` is OpenCV's k1, k2, p1, p2, k3, k4, k5, k6."""

    size: tuple[int, int]
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = (0.0,) * 8

    def rays(self, pixels: Floats) -> Floats:
        """The (n, 3) points at a depth of 1 behind (n, 2) pixels, in the optical frame."""
        seen = (pixels - self.centre) / self.focal
        x, y = seen.T
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        for _ in range(_UNDISTORT_STEPS * any(self.distortion)):
            r = x * x + y * y
            radial = np.polyval([k3, k2, k1, 1], r) / np.polyval([k6, k5, k4, 1], r)
            x, y = (
                (seen[:, 0] - 2 * p1 * x * y - p2 * (r + 2 * x * x)) / radial,
                (seen[:, 1] - 2 * p2 * x * y - p1 * (r + 2 * y * y)) / radial,
            )
        return np.column_stack([x, y, np.ones(len(pixels))])


@dataclass(frozen=True)
class DepthImage:
    """`values[y, x]` times `unit` is metres along the optical axis. Holes are 0, NaN or inf."""

    values: NDArray[Any]
    unit: float = 1.0

    def readings(self, pixels: Floats) -> Floats:
        """The depths at those of the (n, 2) pixels that are in the image and are not holes."""
        inside = ((pixels >= 0) & (pixels <= np.array(self.values.shape[::-1]) - 1)).all(axis=1)
        x, y = np.rint(pixels[inside]).astype(int).T
        values = self.values[y, x]
        return values[np.isfinite(values) & (values > 0)].astype(float) * self.unit


def back_project(
    pixels: Floats, shape: Floats, depth: DepthImage, lens: CameraIntrinsics
) -> tuple[Floats, float]:
    """The (4, 3) joints of a `Figure` in the optical frame, and their standard deviation.

    Depth is measured where a joint can be seen. Where it is hidden, in a hole or out of the
    image, the pose model's `shape` stands in. With no depth on the torso, all are NaN.
    """
    torso = depth.readings(_TORSO @ pixels)
    if len(torso) < _LEAST_READINGS:
        return np.full((4, 3), np.nan), np.nan
    distance = float(np.sort(torso)[len(torso) // 2])
    patch = _PATCH * lens.focal / distance
    measured = np.array([_on_body(depth.readings(pixel + patch), distance) for pixel in pixels])

    rays, across = lens.rays(pixels), shape[LEFT] - shape[RIGHT]
    breadth = length(across[0]) / max(float(np.linalg.norm(across[0])), 1e-6)
    gap = measured[LEFT] - measured[RIGHT]
    trust = np.where(np.isnan(gap), 0.0, np.interp(breadth, _SIDE_ON, (0.0, 1.0)))
    middle = np.nan_to_num((measured[LEFT] + measured[RIGHT]) / 2, nan=distance) + _FLESH
    gap = trust * np.nan_to_num(gap) + (1 - trust) * _depth_along(across, rays.mean(axis=0))
    depths = (middle[:, None] + gap[:, None] * (0.5, -0.5)).ravel()

    noise = np.hypot(JOINT_STDDEV, _DEPTH_NOISE * distance**2)
    stddev = trust[0] * noise + (1 - trust[0]) * _GUESS_STDDEV
    return rays * depths[:, None], float(stddev)


def _depth_along(vectors: Floats, sight: Floats) -> Floats:
    """The parts along the optical axis of vectors whose own z is along the line of `sight`."""
    return vectors @ (sight * (-1.0, -1.0, 1.0)) / np.linalg.norm(sight)


def _on_body(readings: Floats, distance: float) -> float:
    own = readings[np.abs(readings - distance) < _BODY_DEPTH]
    return float(np.median(own)) if len(own) >= _LEAST_READINGS else np.nan
