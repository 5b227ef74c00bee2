"""Back-projects shoulders and hips into 3D, with a depth image that is aligned to the color."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, length
from socialscene_core.perception.skeletons import JOINT_STDDEV, LEFT, RIGHT


@dataclass(frozen=True)
class _Parameters:
    surface_to_joint: float = 0.08  # m, from the surface that the camera sees to the joint.
    max_depth_difference: float = 0.35  # m. A sample further from the torso's is of something else.
    patch_half_width: float = 0.03  # m, of the square that is sampled around a joint.
    patch_samples: int = 5  # along each side of that square.
    torso_samples: int = 9  # along each side of the sampled part of the torso.
    torso_rows: tuple[float, float] = (0.0, 0.7)  # from shoulders to hips, which tables may hide.
    torso_columns: tuple[float, float] = (0.1, 0.9)  # from left to right.
    # Dark clothes give few depths. The head and the thighs are then sampled too.
    min_torso_share: float = 0.25  # of the torso's samples.
    head_rows: tuple[float, float] = (-0.45, -0.15)
    head_columns: tuple[float, float] = (0.35, 0.65)
    thigh_rows: tuple[float, float] = (1.0, 1.4)
    min_samples: int = 3  # With fewer valid samples, a depth is unknown.
    depth_noise: float = 0.005  # 1/m. Times the range squared, the stddev of stereo depth.
    model_stddev: float = 0.08  # m, of a joint whose depth is the pose model's estimate.
    # Cosines of the body's rotation from the line of sight. The chest hides the far joints below
    # the first, and they are fully visible above the second.
    occlusion_cosines: tuple[float, float] = (0.45, 0.7)
    min_shoulder_width: float = 1e-6  # m. Prevents a division by zero.
    undistort_iterations: int = 8


_PARAMS = _Parameters()

_PATCH_STEPS = np.linspace(
    -_PARAMS.patch_half_width, _PARAMS.patch_half_width, _PARAMS.patch_samples
)
_PATCH_OFFSETS = np.dstack(np.meshgrid(_PATCH_STEPS, _PATCH_STEPS)).reshape(-1, 2)  # m


def _sample_weights(rows: tuple[float, float], columns: tuple[float, float]) -> Floats:
    """A grid of sample points on the body, as bilinear weights of the four joints."""
    return np.array(
        [
            np.outer([1 - row, row], [1 - column, column]).ravel()
            for row in np.linspace(*rows, _PARAMS.torso_samples)
            for column in np.linspace(*columns, _PARAMS.torso_samples)
        ]
    )


_TORSO_WEIGHTS = _sample_weights(_PARAMS.torso_rows, _PARAMS.torso_columns)
_HEAD_WEIGHTS = _sample_weights(_PARAMS.head_rows, _PARAMS.head_columns)
_THIGH_WEIGHTS = _sample_weights(_PARAMS.thigh_rows, _PARAMS.torso_columns)

NO_DISTORTION = (0.0,) * 8


@dataclass(frozen=True)
class CameraIntrinsics:
    """A pinhole camera with OpenCV's model of distortion."""

    size: tuple[int, int]  # (width, height), pixels
    focal_length: tuple[float, float]  # (fx, fy), pixels
    principal_point: tuple[float, float]  # (cx, cy), pixels
    distortion: tuple[float, ...] = NO_DISTORTION  # k1, k2, p1, p2, k3, k4, k5, k6

    def resized(self, size: tuple[int, int]) -> "CameraIntrinsics":
        """For the same view with another number of pixels."""
        fx, fy = np.multiply(self.focal_length, size) / self.size
        cx, cy = resize_pixels(np.array(self.principal_point), self.size, size)
        return replace(self, size=size, focal_length=(fx, fy), principal_point=(cx, cy))

    def rays(self, pixels: Floats) -> Floats:
        """The (n, 3) points at a depth of 1 that project to (n, 2) pixels, in the optical frame."""
        normalized = (pixels - self.principal_point) / self.focal_length
        x, y = self._undistort(normalized) if any(self.distortion) else normalized.T
        return np.column_stack([x, y, np.ones(len(pixels))])

    def _undistort(self, distorted: Floats) -> tuple[Floats, Floats]:
        """Solve distorted = radial * (x, y) + tangential for x and y, by fixed-point iteration."""
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        x, y = distorted.T
        for _ in range(_PARAMS.undistort_iterations):
            r2 = x * x + y * y
            radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
            next_x = (distorted[:, 0] - 2 * p1 * x * y - p2 * (r2 + 2 * x * x)) / radial
            y = (distorted[:, 1] - 2 * p2 * x * y - p1 * (r2 + 2 * y * y)) / radial
            x = next_x
        return x, y


@dataclass(frozen=True)
class DepthImage:
    """`values[y, x]` times `scale` is metres along the optical axis. Holes are 0, NaN or inf."""

    values: NDArray[Any]
    scale: float = 1.0

    @property
    def size(self) -> tuple[int, int]:
        """(width, height), in pixels."""
        return self.values.shape[1], self.values.shape[0]

    def sample(self, pixels: Floats) -> Floats:
        """The depths in metres at those of the (n, 2) pixels that are in the image, less holes."""
        width, height = self.size
        inside = ((pixels >= 0) & (pixels <= (width - 1, height - 1))).all(axis=1)
        x, y = np.rint(pixels[inside]).astype(int).T
        values = self.values[y, x]
        return values[np.isfinite(values) & (values > 0)].astype(float) * self.scale


def resize_pixels(pixels: Floats, size: tuple[int, int], new_size: tuple[int, int]) -> Floats:
    """Where (..., 2) pixels are in a resized image. Pixel centers are at whole numbers."""
    return (pixels + 0.5) * new_size / size - 0.5


def back_project(
    pixels: Floats, relative_joints: Floats, depth: DepthImage, intrinsics: CameraIntrinsics
) -> tuple[Floats, float]:
    """The (4, 3) joints of a `PoseLandmarks` in the optical frame, and their standard deviation.

    Each pair of joints, shoulders or hips, has a mean depth and a difference between left and
    right. The difference is measured where both joints are visible. Where one is hidden, in a hole
    or outside the image, it comes from the pose model's `relative_joints`. With no depth on the
    body, the result is NaN. `pixels` and `intrinsics` are for the size of the depth image.
    """
    torso_depth = _torso_depth(pixels, depth)
    if np.isnan(torso_depth):
        return np.full((4, 3), np.nan), np.nan
    patch = _PATCH_OFFSETS * intrinsics.focal_length / torso_depth
    measured = np.array([_joint_depth(depth.sample(p + patch), torso_depth) for p in pixels])
    measured_difference = measured[LEFT] - measured[RIGHT]

    rays = intrinsics.rays(pixels)
    right_to_left = relative_joints[LEFT] - relative_joints[RIGHT]
    model_difference = _along_optical_axis(right_to_left, rays.mean(axis=0))

    shoulders = right_to_left[0]
    cosine = length(shoulders) / max(float(np.linalg.norm(shoulders)), _PARAMS.min_shoulder_width)
    visibility = np.interp(cosine, _PARAMS.occlusion_cosines, (0.0, 1.0))
    weights = np.where(np.isnan(measured_difference), 0.0, visibility)
    difference = weights * np.nan_to_num(measured_difference) + (1 - weights) * model_difference

    surface_depth = np.nan_to_num((measured[LEFT] + measured[RIGHT]) / 2, nan=torso_depth)
    mean_depth = surface_depth + _PARAMS.surface_to_joint
    depths = np.empty(len(pixels))
    depths[LEFT] = mean_depth + difference / 2
    depths[RIGHT] = mean_depth - difference / 2

    measured_stddev = np.hypot(JOINT_STDDEV, _PARAMS.depth_noise * torso_depth**2)
    shoulder_weight = weights[0]
    stddev = shoulder_weight * measured_stddev + (1 - shoulder_weight) * _PARAMS.model_stddev
    return rays * depths[:, None], float(stddev)


def _torso_depth(pixels: Floats, depth: DepthImage) -> float:
    """The depth of the torso's surface, or NaN.

    Where the torso has few depths, those may be of a neighbor's arm. The head and the thighs then
    count instead, if they agree: either alone may be hidden by something nearer.
    """
    torso_samples = depth.sample(_TORSO_WEIGHTS @ pixels)
    if len(torso_samples) < _PARAMS.min_torso_share * len(_TORSO_WEIGHTS):
        head = _middle_sample(depth.sample(_HEAD_WEIGHTS @ pixels))
        thighs = _middle_sample(depth.sample(_THIGH_WEIGHTS @ pixels))
        if abs(head - thighs) < _PARAMS.max_depth_difference:
            return (head + thighs) / 2
    return _middle_sample(torso_samples)


def _middle_sample(samples: Floats) -> float:
    """A median that never lies between two surfaces, or NaN if there are too few samples."""
    if len(samples) < _PARAMS.min_samples:
        return np.nan
    return float(np.sort(samples)[len(samples) // 2])


def _along_optical_axis(vectors: Floats, line_of_sight: Floats) -> Floats:
    """The components along the optical axis, of (n, 3) vectors whose z is along `line_of_sight`."""
    return vectors @ (line_of_sight * (-1.0, -1.0, 1.0)) / np.linalg.norm(line_of_sight)


def _joint_depth(samples: Floats, torso_depth: float) -> float:
    """The median of the samples that are on the person, or NaN if there are too few."""
    inliers = samples[np.abs(samples - torso_depth) < _PARAMS.max_depth_difference]
    return float(np.median(inliers)) if len(inliers) >= _PARAMS.min_samples else np.nan
