"""Google's two BlazePose networks on LiteRT: one proposes people, the other fits one of them.

A region is (2, 2) pixels: the middle of the hips, and a point straight above the head on the
circle that holds the whole body. Pixel centres are at whole numbers, as in `CameraInfo`.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, length
from socialscene_core.errors import InputError
from socialscene_core.perception.camera.download import read_networks

try:
    from ai_edge_litert.interpreter import Interpreter
    from PIL import Image
except ImportError as error:
    raise InputError(
        f'the camera extra is missing ({error}): run `pip install ".[camera]"` in the checkout'
    ) from error

_DETECTOR_SIDE, _LANDMARK_SIDE = 224, 256
_ANCHORS_BY_STRIDE = {8: 2, 16: 2, 32: 6}  # in each cell of the detector's three grids
_LANDMARKS = 39
_TORSO, _NEXT_REGION = [11, 12, 23, 24], [33, 34]
# Feet and table legs pass for people who are small in the view, so those need better odds.
_SMALL, _LEAST_LOGIT_IF_SMALL = 0.35, 0.85
_MARGIN = 1.25  # round a region, as in the landmark network's training

_BLINKER = _LANDMARK_SIDE // 3  # leaves about 0.4 m on each side of the spine


class PoseLandmarks(NamedTuple):
    """Someone in an image: their shoulders and hips, in the order of `skeletons`.

    `pixels` is (4, 2). `shape` is (4, 3): the network's guess at the joints in metres, about the
    hips, with z along the line of sight. Joints outside the image are guesses too.
    """

    pixels: Floats
    shape: Floats
    region: Floats
    score: float

    @property
    def radius(self) -> float:
        return float(radius(self.region))


def radius(regions: Floats) -> Floats:
    """Of (..., 2, 2) regions, in pixels. On an adult it spans about a metre."""
    return length(regions[..., 1, :] - regions[..., 0, :])


class BlazePose:
    def __init__(self, path: Path, threads: int = 1) -> None:
        self._anchors = _anchors()
        detector, landmarks = read_networks(path)
        try:
            self._detector = _Network(detector, threads, [len(self._anchors) * n for n in (12, 1)])
            self._landmarks = _Network(landmarks, threads, [_LANDMARKS * 5, 1, _LANDMARKS * 3])
        except (ValueError, RuntimeError, KeyError) as error:
            raise InputError(f"the networks in {path} are damaged or are not BlazePose") from error

    def propose(self, image: Image.Image, centre: Floats, side: float) -> tuple[Floats, Floats]:
        """(n, 2, 2) regions in a square of the image, many for each person, and their logits."""
        view = _View(centre, np.eye(2) * side, _DETECTOR_SIDE)
        boxes, logits = self._detector.run(view.cut(image) * (2 / 255) - 1)
        regions = boxes.reshape(-1, 6, 2)[:, 2:4] + self._anchors[:, None]
        small = radius(regions) < _SMALL * _DETECTOR_SIDE
        likely = logits > np.where(small, _LEAST_LOGIT_IF_SMALL, 0.0)
        return view.pixels(regions[likely]), logits[likely]

    def fit(self, image: Image.Image, region: Floats, blinkered: bool = False) -> PoseLandmarks:
        """The figure in a region. Its score says whether anyone is there.

        The network is drawn to whoever is most striking. `blinkered` hides those at the sides.
        """
        x, y = region[0] - region[1]
        axes = np.array([[y, -x], [x, y]])
        view = _View(region[0], 2 * _MARGIN * axes, _LANDMARK_SIDE)
        square = view.cut(image) * (1 / 255)
        if blinkered:
            square[:, :_BLINKER] = square[:, -_BLINKER:] = 0.0
        landmarks, score, metres = self._landmarks.run(square)
        pixels = view.pixels(landmarks.reshape(_LANDMARKS, -1)[:, :2])
        shape = metres.reshape(_LANDMARKS, 3)[_TORSO].astype(float)
        shape[:, :2] = shape[:, :2] @ axes / radius(region)
        return PoseLandmarks(pixels[_TORSO], shape, pixels[_NEXT_REGION], float(score[0]))


class _View(NamedTuple):
    """A square of an image as a network sees it. The rows of `axes` are its top and left edges."""

    centre: Floats
    axes: Floats
    side: int

    def pixels(self, points: Floats) -> Floats:
        return self.centre + (points / self.side - 0.5) @ self.axes

    def cut(self, image: Image.Image) -> NDArray[np.float32]:
        corner = self.pixels(np.zeros(2)) + 0.5  # Pillow has pixel centres at halves.
        matrix = np.column_stack([self.axes.T / self.side, corner]).ravel().tolist()
        size = (self.side, self.side)
        square = image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return np.asarray(square, dtype=np.float32)


class _Network:
    """Outputs are picked by their sizes, since their order differs between Google's files."""

    def __init__(self, content: bytes, threads: int, output_sizes: list[int]) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=threads)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        outputs = {o["shape"].prod(): o["index"] for o in self._interpreter.get_output_details()}
        self._outputs = [outputs[size] for size in output_sizes]

    def run(self, square: NDArray[Any]) -> list[NDArray[Any]]:
        self._interpreter.set_tensor(self._input, square[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


def _anchors() -> Floats:
    """The (2254, 2) points from which the detector's outputs are offsets."""
    grids = []
    for stride, count in _ANCHORS_BY_STRIDE.items():
        steps = np.arange(stride / 2, _DETECTOR_SIDE, stride)
        grids.append(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2).repeat(count, axis=0))
    return np.vstack(grids)
