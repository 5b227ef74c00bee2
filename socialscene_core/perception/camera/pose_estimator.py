"""What the camera detector needs from a model of human pose.

Pixel centers are at whole numbers, as in `sensor_msgs/CameraInfo`.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from socialscene_core.common.geometry import Floats, length
from socialscene_core.common.named_arrays import NamedArrays

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass
class Region(NamedArrays):
    """The circle in an image that holds a whole body. Fields are (2,), or (n, 2) for several."""

    center: Floats  # pixels. The midpoint of the hips.
    top: Floats  # pixels. The point of the circle that is straight above the head.

    @property
    def radius(self) -> Floats:
        """In pixels. For an adult, it spans about a metre."""
        return length(self.top - self.center)


class Tile(NamedTuple):
    """An upright square of an image. It may reach beyond the image's edges."""

    center: Floats  # (2,), pixels
    side: float  # pixels


class PoseLandmarks(NamedTuple):
    """One person's shoulders and hips, in the order of `perception.skeletons`.

    Joints that are hidden or outside the image are estimated too.
    """

    pixels: Floats  # (4, 2)
    relative_joints: Floats  # (4, 3), m from the hips' midpoint. z is along the line of sight.
    region: Region  # Where to fit this person in the next image.
    score: float  # The probability that there is a person.


class PoseEstimator(Protocol):
    """A top-down pose model: it proposes regions, and fits one person in a region."""

    def propose(self, image: "Image", tile: Tile) -> tuple[Region, Floats]:
        """The n regions in a tile that may hold a person, and their logits. They may overlap."""
        ...

    def fit(self, image: "Image", region: Region, mask_sides: bool = False) -> PoseLandmarks:
        """The person in one region. `mask_sides` hides any neighbors to their left and right."""
        ...
