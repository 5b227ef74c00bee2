"""Google's BlazePose as a `PoseEstimator`, on LiteRT.

It has two networks. The detector proposes regions, and the landmark network fits one person.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats
from socialscene_core.errors import InputError
from socialscene_core.perception.camera.download import read_networks
from socialscene_core.perception.camera.pose_estimator import PoseLandmarks, Region, Tile

try:
    from ai_edge_litert.interpreter import Interpreter
    from PIL import Image
except ImportError as error:
    raise InputError(
        f'the camera extra is missing ({error}): run `pip install ".[camera]"` in the checkout'
    ) from error


@dataclass(frozen=True)
class _DetectorLayout:
    """Fixed by Google's network."""

    input_side: int = 224  # pixels
    grids: tuple[tuple[int, int], ...] = ((8, 2), (16, 2), (32, 6))  # (stride, anchors in a cell)
    points: int = 6  # (x, y) pairs that it gives for each anchor.
    center_point: int = 2  # Which of them is the region's center.
    top_point: int = 3


@dataclass(frozen=True)
class _LandmarkLayout:
    """Fixed by Google's network."""

    input_side: int = 256  # pixels
    margin: float = 1.25  # The input's side, in diameters of the region, as in its training.
    points: int = 39
    image_values: int = 5  # For each point: x, y, z, visibility and presence.
    torso_points: tuple[int, ...] = (11, 12, 23, 24)  # In the order of `perception.skeletons`.
    center_point: int = 33  # The center of the region for the next image.
    top_point: int = 34


@dataclass(frozen=True)
class _Parameters:
    small_radius: float = 0.35  # of the tile's side. A region with a lower radius is small.
    min_small_logit: float = 0.85  # Others need 0, but feet and table legs resemble small people.
    mask_width: int = 85  # input pixels on each side. About 0.4 m stay, on each side of the spine.


_DETECTOR = _DetectorLayout()
_LANDMARKS = _LandmarkLayout()
_PARAMS = _Parameters()


class BlazePose:
    """`path` is a file that `download.read_networks` accepts."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._anchors = _anchors()
        detector, landmarks = read_networks(path)
        detector_outputs = [len(self._anchors) * _DETECTOR.points * 2, len(self._anchors)]
        landmark_outputs = [_LANDMARKS.points * _LANDMARKS.image_values, 1, _LANDMARKS.points * 3]
        try:
            self._detector = _Network(detector, threads, detector_outputs)
            self._landmarks = _Network(landmarks, threads, landmark_outputs)
        except (ValueError, RuntimeError, KeyError) as error:
            raise InputError(f"the networks in {path} are damaged or are not BlazePose") from error

    def propose(self, image: Image.Image, tile: Tile) -> tuple[Region, Floats]:
        """The regions in a tile, many for each person, and their logits."""
        crop = _Crop(tile.center, np.eye(2) * tile.side, _DETECTOR.input_side)
        offsets, logits = self._detector.run(crop.extract(image) * (2 / 255) - 1)
        offsets = offsets.reshape(-1, _DETECTOR.points, 2)
        regions = Region(
            center=offsets[:, _DETECTOR.center_point] + self._anchors,
            top=offsets[:, _DETECTOR.top_point] + self._anchors,
        )
        small = regions.radius < _PARAMS.small_radius * _DETECTOR.input_side
        likely = logits > np.where(small, _PARAMS.min_small_logit, 0.0)
        regions = regions[likely]
        return Region(crop.to_image(regions.center), crop.to_image(regions.top)), logits[likely]

    def fit(self, image: Image.Image, region: Region, mask_sides: bool = False) -> PoseLandmarks:
        """The person in a region. Without `mask_sides`, it may fit a more prominent neighbor."""
        # The crop is rotated so that the person is upright in it.
        down_x, down_y = region.center - region.top
        axes = np.array([[down_y, -down_x], [down_x, down_y]])
        crop = _Crop(region.center, 2 * _LANDMARKS.margin * axes, _LANDMARKS.input_side)
        inputs = crop.extract(image) * (1 / 255)
        if mask_sides:
            inputs[:, : _PARAMS.mask_width] = 0.0
            inputs[:, -_PARAMS.mask_width :] = 0.0

        image_points, score, metric_points = self._landmarks.run(inputs)
        pixels = crop.to_image(image_points.reshape(_LANDMARKS.points, -1)[:, :2])
        torso = list(_LANDMARKS.torso_points)
        joints = metric_points.reshape(_LANDMARKS.points, 3)[torso].astype(float)
        joints[:, :2] = joints[:, :2] @ axes / region.radius  # Undo the crop's rotation.
        next_region = Region(pixels[_LANDMARKS.center_point], pixels[_LANDMARKS.top_point])
        return PoseLandmarks(pixels[torso], joints, next_region, float(score[0]))


class _Crop(NamedTuple):
    """A square of an image, possibly rotated, that is resampled as a network's input."""

    center: Floats  # (2,), image pixels
    edges: Floats  # (2, 2), image pixels. The vectors along its top edge and its left edge.
    side: int  # input pixels

    def to_image(self, points: Floats) -> Floats:
        """(..., 2) input pixels as image pixels."""
        return self.center + (points / self.side - 0.5) @ self.edges

    def extract(self, image: Image.Image) -> NDArray[np.float32]:
        """The (side, side, 3) colors, from 0 to 255."""
        corner = self.to_image(np.zeros(2)) + 0.5  # Pillow has pixel centers at halves.
        matrix = np.column_stack([self.edges.T / self.side, corner]).ravel().tolist()
        size = (self.side, self.side)
        square = image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return np.asarray(square, dtype=np.float32)


class _Network:
    """A LiteRT model. Outputs are found by their sizes, as their order differs between files."""

    def __init__(self, content: bytes, threads: int, output_sizes: list[int]) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=threads)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        outputs = self._interpreter.get_output_details()
        index_by_size = {output["shape"].prod(): output["index"] for output in outputs}
        self._outputs = [index_by_size[size] for size in output_sizes]

    def run(self, inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The flattened outputs for one image, in the order of `output_sizes`."""
        self._interpreter.set_tensor(self._input, inputs[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


def _anchors() -> Floats:
    """The (2254, 2) input pixels from which the detector's outputs are offsets."""
    grids = []
    for stride, count in _DETECTOR.grids:
        steps = np.arange(stride / 2, _DETECTOR.input_side, stride)
        cell_centers = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2)
        grids.append(cell_centers.repeat(count, axis=0))
    return np.vstack(grids)
