"""The public clip of people at a table: its labels, and RGB-D scenes that are made from it.

The labels are model-labelled, from contact sheets: every second frame around each arrival and
departure, every tenth elsewhere. The clip has neither depth nor calibration, so both are made up.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image
from scipy import ndimage

from support.camera import WALL_DEPTH, intrinsics_of

RATE = 10.0
# First and last frames: someone stands at the table with their back to the camera; nobody is seen.
AT_TABLE = ((79, 182), (244, 432), (524, 678), (766, 846), (944, 1177), (1256, 1341))
EMPTY = ((0, 50), (200, 220), (450, 500), (710, 740), (870, 920), (1210, 1230), (1360, 1393))
PORTRAITS = (130, 350, 570, 820, 1050, 1300)  # a frame of each visitor
DISTANCE = 3.0

_TABLE_COLUMNS = (400, 530)  # between which the torso of someone at the table is
_HORIZON = 100  # the row about which a visitor shrinks with distance
_HALF_WIDTH = 100
_CHANGED = 45  # grey levels between a visitor and the empty room


def frames(data: Path) -> Iterator[Image.Image]:
    with av.open(data / "camera" / "one-by-one-person-detection.mp4") as clip:
        for frame in clip.decode(video=0):
            yield frame.to_image()


def within(number: int, ranges: Sequence[tuple[int, int]]) -> bool:
    return any(first <= number <= last for first, last in ranges)


def at_table(position, intrinsics):
    """Which of the (n, 3) positions, in the optical frame, are seen at the table."""
    column = (
        position[:, 0] / position[:, 2] * intrinsics.focal_length[0] + intrinsics.principal_point[0]
    )
    return (_TABLE_COLUMNS[0] < column) & (column < _TABLE_COLUMNS[1])


class CrowdScenes:
    """Cuts the visitors out of the clip, and puts several of them in its empty room."""

    def __init__(self, data: Path) -> None:
        self.room, *portraits = (f for n, f in enumerate(frames(data)) if n in (0, *PORTRAITS))
        self._visitors = [self._cut_out(portrait) for portrait in portraits]

    def random_placements(self, count, rng):
        """Rows for `scene`: 2.5 to 5.5 m away, at closest shoulder to shoulder in the image."""
        while True:
            distance = rng.uniform(2.5, 5.5, count)
            slope = np.sort(rng.uniform(-0.54, 0.54, count))
            if (np.diff(slope) * np.minimum(distance[1:], distance[:-1]) > 0.45).all():
                visitors = rng.permutation(len(self._visitors))[:count]
                return list(zip(visitors, slope * distance, distance, strict=True))

    def scene(
        self, placements: Sequence[tuple[int, float, float]]
    ) -> tuple[Image.Image, np.ndarray]:
        """Color, and depth in metres, for rows of visitor, metres to the right, and distance."""
        color = self.room.copy()
        depth = Image.new("F", self.room.size, WALL_DEPTH)
        for visitor, right, distance in sorted(placements, key=lambda placement: -placement[2]):
            scale = DISTANCE / distance
            cut = self._visitors[visitor]
            cut = cut.resize((round(cut.width * scale), round(cut.height * scale)))
            left = (color.width - cut.width) / 2 + intrinsics_of(color).focal_length[
                0
            ] * right / distance
            corner = (round(left), round(_HORIZON * (1 - scale)))
            color.paste(cut, corner, cut)
            depth.paste(distance, corner, cut.getchannel("A").point(lambda a: 255 * (a > 127)))
        return color, np.asarray(depth)

    def _cut_out(self, portrait: Image.Image) -> Image.Image:
        change = np.abs(np.asarray(portrait, dtype=int) - np.asarray(self.room)).max(axis=2)
        changed = ndimage.binary_closing(change > _CHANGED, iterations=3)
        parts, _ = ndimage.label(ndimage.binary_opening(changed, iterations=3))
        body = ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())
        portrait.putalpha(Image.fromarray(body).convert("L"))
        middle = round(np.nonzero(body[: portrait.height // 2])[1].mean())
        return portrait.crop((middle - _HALF_WIDTH, 0, middle + _HALF_WIDTH, portrait.height))
