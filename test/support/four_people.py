"""One real RGB-D frame of four people, from Zimmermann et al. (ICRA 2018), with labels."""

import numpy as np
import pytest
from PIL import Image

from socialscene_core.perception.camera.depth import CameraIntrinsics

# The frame comes with no calibration, so this one is assumed.
INTRINSICS = CameraIntrinsics((1920, 1080), (1060.0, 1060.0), (959.5, 539.5))

# Model-labelled, from left to right in the image, with x ahead and y to the left. A position is
# 0.1 m behind the median depth of the hips, and a facing is judged from the picture. The facings
# were judged with the detector's result in view, so they check it only roughly.
XY = np.array([(3.85, 1.17), (3.73, 0.17), (4.38, -0.24), (2.66, -0.93)])
YAW = np.radians([-60, -50, 180, 150])
YAW_TOLERANCE = np.radians(30)


def load(data):
    """The color image, 960x540, and the depth in millimetres, 1920x1080."""
    folder = data / "camera" / "four_people"
    if not folder.is_dir():
        pytest.skip(f"the real RGB-D frame is absent: {folder}")
    with Image.open(folder / "color.png") as color, Image.open(folder / "depth.png") as depth:
        return color.convert("RGB"), np.array(depth, np.uint16)
