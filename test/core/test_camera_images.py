import struct
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from socialscene_core.common.geometry import Pose, heading, wrap
from socialscene_core.errors import InputError
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.messages.images import read_color, read_depth, read_intrinsics
from socialscene_core.perception.camera.depth import CameraIntrinsics, DepthImage, back_project
from socialscene_core.perception.camera.image_sync import ApproximateTimeSync
from socialscene_core.perception.skeletons import locate_bodies
from socialscene_core.scene import People
from support.camera import WALL_DEPTH, compressed_message, image_message, info_message
from support.simulated_camera import Camera, skeletons_of

INTRINSICS = CameraIntrinsics((320, 240), (260.0, 270.0), (155.0, 125.0))
ORANGE = (200, 100, 50)


def filled(values, dtype=np.uint8):
    return np.tile(np.array(values, dtype), (4, 6, 1)).astype(dtype)


@pytest.mark.parametrize(
    ("encoding", "pixel", "rgb"),
    [
        ("rgb8", ORANGE, ORANGE),
        ("bgr8", ORANGE[::-1], ORANGE),
        ("rgba8", (*ORANGE, 0), ORANGE),
        ("bgra8", (*ORANGE[::-1], 0), ORANGE),
        ("mono8", (90,), (90, 90, 90)),
    ],
)
def test_raw_color_with_padded_rows(encoding, pixel, rgb):
    image = read_color(image_message(make_message, 0.0, filled(pixel), encoding, padding=5))
    assert np.array_equal(image, filled(rgb))


@pytest.mark.parametrize(("encoding", "order"), [("yuv422", [1, 0, 2, 0]), ("yuyv", [0, 1, 0, 2])])
def test_yuv_color(encoding, order):
    pixels = np.tile(np.array([124, 86, 182], np.uint8)[order].reshape(2, 2), (4, 3, 1))
    image = read_color(image_message(make_message, 0.0, pixels, encoding))
    assert np.asarray(image, float) == pytest.approx(filled(ORANGE), abs=2)


@pytest.mark.parametrize("image_format", ["jpeg", "bgr8; png compressed bgr8"])
def test_compressed_color(image_format):
    image = read_color(
        compressed_message(make_message, 0.0, Image.fromarray(filled(ORANGE)), image_format)
    )
    assert np.asarray(image, float) == pytest.approx(filled(ORANGE), abs=2)


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("16UC1", np.array([1500, 0, 0, 2500], "<u2")),
        ("16UC1", np.array([1500, 0, 0, 2500], ">u2")),
        ("32FC1", np.array([1.5, np.nan, np.inf, 2.5], "<f4")),
        ("32FC1", np.array([1.5, -np.inf, 0, 2.5], ">f4")),
    ],
)
def test_depth_is_read_in_metres_without_its_holes(encoding, row):
    message = image_message(make_message, 0.0, np.array([row, row], row.dtype), encoding, padding=3)
    pixels = np.array([(x, 1.0) for x in range(-1, 5)])
    assert read_depth(message).sample(pixels) == pytest.approx([1.5, 2.5])


@pytest.mark.parametrize(("encoding", "code"), [("16UC1", 2000), ("32FC1", 4041)])
def test_compressed_depth(encoding, code):
    codes = np.array([[code, 0]] * 2, np.uint16)
    header = struct.pack("<iff", 0, 10100, -1009)
    image_format = f"{encoding}; compressedDepth png"
    depth = read_depth(
        compressed_message(make_message, 0.0, Image.fromarray(codes), image_format, header)
    )
    assert depth.sample(np.array([(0.0, 0.0), (1.0, 0.0)])) == pytest.approx([2.0])


@pytest.mark.parametrize("kept", [0, 20, 50])
def test_images_that_are_cut_short_are_refused(kept):
    raw = image_message(make_message, 0.0, filled(ORANGE), "rgb8")
    packed = compressed_message(make_message, 0.0, Image.fromarray(filled(ORANGE)), "jpeg")
    for message, words in ((raw, "cut short"), (packed, "damaged")):
        with pytest.raises(InputError, match=words):
            read_color(replace(message, data=message.data[:kept]))


def test_binning_and_cropping_change_the_intrinsics():
    info = info_message(make_message, INTRINSICS, binning_x=2, binning_y=2)
    info.roi.x_offset = 55
    info.roi.width = 200
    info.roi.height = 240
    assert read_intrinsics(info) == CameraIntrinsics((100, 120), (130.0, 135.0), (50.0, 62.5))


def test_distortion_is_undone():
    k1, k2, p1, p2 = d = [-0.2, 0.05, 0.003, -0.002]
    x, y = 0.5, -0.3
    r = x * x + y * y
    distorted = np.array([x, y]) * (1 + k1 * r + k2 * r * r)
    distorted += (2 * p1 * x * y + p2 * (r + 2 * x * x), p1 * (r + 2 * y * y) + 2 * p2 * x * y)
    intrinsics = read_intrinsics(
        info_message(make_message, INTRINSICS, d=d, distortion_model="plumb_bob")
    )
    assert intrinsics.rays(distorted[None] * INTRINSICS.focal_length + INTRINSICS.principal_point)[
        0
    ] == pytest.approx([x, y, 1], abs=1e-4)
    with pytest.raises(InputError, match="equidistant"):
        read_intrinsics(info_message(make_message, INTRINSICS, d=d, distortion_model="equidistant"))


def rendered(joints):
    """The depth image of a torso made of balls, in front of a wall."""
    fractions = np.linspace(0, 1, 7)
    weights = [np.outer([1 - a, a], [1 - b, b]).ravel() for a in fractions for b in fractions]
    rays = INTRINSICS.rays(np.dstack(np.meshgrid(*map(np.arange, INTRINSICS.size))).reshape(-1, 2))
    squared = (rays**2).sum(axis=1)
    depth = np.full(len(rays), WALL_DEPTH)
    for center in weights @ joints:
        along = rays @ center
        inside = along**2 - squared * (center @ center - 0.08**2)
        hit = inside > 0
        depth[hit] = np.minimum(depth[hit], (along[hit] - np.sqrt(inside[hit])) / squared[hit])
    return depth.reshape(INTRINSICS.size[::-1])


def seen_head_on(joints):
    """The joints as a pose model gives them: as if the camera had turned to look at them."""
    sight = joints.mean(axis=0) / np.linalg.norm(joints.mean(axis=0))
    axis = np.cross(sight, (0, 0, 1))
    rotation = Rotation.from_rotvec(axis / np.linalg.norm(axis) * np.arccos(sight[2]))
    return rotation.apply(joints - joints.mean(axis=0))


@pytest.mark.parametrize("bare_joints", [False, True])
@pytest.mark.parametrize("yaw", np.radians(np.arange(0, 360, 30)))
def test_a_torso_is_back_projected_from_every_side_through_holes(yaw, bare_joints):
    mount = Camera(tilt=0.2).optical_transform(Pose(0.0, 0.0, 0.0))
    joints = mount.inverse().points(skeletons_of(People.of(0, None, [(2.5, 1.0)], yaw)))[0]
    depth = rendered(joints)
    depth[np.random.default_rng(0).random(depth.shape) < 0.3] = 0.0
    pixels = joints[:, :2] / joints[:, 2:] * INTRINSICS.focal_length + INTRINSICS.principal_point
    for x, y in pixels.astype(int) if bare_joints else ():
        depth[y - 6 : y + 7, x - 6 : x + 7] = np.nan

    estimated, _ = back_project(pixels, seen_head_on(joints), DepthImage(depth), INTRINSICS)

    body = locate_bodies(estimated[None])
    assert mount.points(body.position)[0] == pytest.approx([2.5, 1.0, 1.15], abs=0.2)
    assert abs(wrap(heading(mount.vectors(body.front))[0] - yaw)) < np.radians(12)


def test_measured_depth_overrides_the_model_and_no_depth_gives_no_joints():
    pixels = np.array([(180.0, 80.0), (130.0, 80.0), (170.0, 140.0), (140.0, 140.0)])
    relative_joints = np.array(
        [(0.2, -0.5, 0.1), (-0.2, -0.5, -0.1), (0.1, 0, 0.05), (-0.1, 0, -0.05)]
    )
    flat = np.full(INTRINSICS.size[::-1], 2.0)
    assert np.ptp(back_project(pixels, relative_joints, DepthImage(flat), INTRINSICS)[0][:, 2]) == 0
    assert np.isnan(
        back_project(pixels, relative_joints, DepthImage(flat * 0), INTRINSICS)[0]
    ).all()


def pairs(arrivals, lossless=False, busy=False):
    """`arrivals` are such as "c0 d33": color or depth, and its stamp in milliseconds."""
    sync = ApproximateTimeSync(lossless)
    taken = []
    for name in arrivals.split():
        queue = sync.color_queue if name[0] == "c" else sync.depth_queue
        queue.append((int(name[1:]) / 1e3, name))
        if not busy:
            taken += iter(sync.take, None)
    return " ".join(map("".join, [*taken, *iter(sync.take, None)]))


@pytest.mark.parametrize(
    ("arrivals", "expected"),
    [
        ("d0 c33 d33 c66 d66", "c33d33 c66d66"),
        ("c0 c33 c66 d0 d33", "c0d0 c33d33"),
        ("d0 c40 d100 c140 d200", "c40d0 c140d100"),
        ("c0 d500 c100 d600", ""),
        ("c9000 d9000 c9100 c0 d0", "c9000d9000 c0d0"),
        ("c0 d0 c0 d0", "c0d0 c0d0"),
    ],
)
def test_pairing(arrivals, expected):
    assert pairs(arrivals) == expected


def test_a_busy_model_gets_only_the_newest_pair_unless_lossless():
    assert pairs("c0 d0 c100 d100 c200", busy=True) == "c100d100"
    assert pairs("c0 d0 c100 d100 c200", busy=True, lossless=True) == "c0d0 c100d100"
