"""Colour images, depth images and camera info, raw or compressed. Nothing here needs OpenCV."""

import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_core.perception.camera.depth import CameraIntrinsics, DepthImage
from socialscene_core.perception.camera.detector import RGBDFrame
from socialscene_core.scene import check_limit

MAX_PIXELS = 50_000_000

# An encoding's bytes in a pixel, and Pillow's name for their order.
_COLOURS = {
    "rgb8": (3, "RGB"),
    "bgr8": (3, "BGR"),
    "8UC3": (3, "BGR"),
    "rgba8": (4, "RGBX"),
    "bgra8": (4, "BGRX"),
    "8UC4": (4, "BGRX"),
    "mono8": (1, "L"),
    "8UC1": (1, "L"),
}
# Where the first Y, the U and the V are, among the four bytes of two pixels.
_YUV = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
# An encoding's NumPy type, and the metres in its unit.
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_DEPTH_HEADER = struct.Struct("<iff")  # compressedDepth's: a format, and two numbers for 32FC1


def read_rgbd(colour: Any, depth: Any, lens: CameraIntrinsics) -> RGBDFrame:
    return RGBDFrame(seconds(colour.header.stamp), read_color(colour), read_depth(depth), lens)


def read_color(message: Any) -> Image.Image:
    """An Image or a CompressedImage, as RGB."""
    if hasattr(message, "format"):
        return _decompressed(message.data, message.format, "colour").convert("RGB")
    encoding, size = message.encoding, (message.width, message.height)
    if encoding in _YUV:
        rows, (y, u, v) = _rows(message, 2, "colour"), _YUV[encoding]
        planes = [Image.fromarray(plane) for plane in (rows[:, y::2], rows[:, u::4], rows[:, v::4])]
        return Image.merge("YCbCr", [plane.resize(size) for plane in planes]).convert("RGB")
    if encoding not in _COLOURS:
        raise _unknown("colour", encoding, [*_COLOURS, *_YUV])
    pixel_bytes, order = _COLOURS[encoding]
    rows = _rows(message, pixel_bytes, "colour")
    image = Image.frombytes("L" if order == "L" else "RGB", size, rows.tobytes(), "raw", order)
    return image if image.mode == "RGB" else image.convert("RGB")


def read_depth(message: Any) -> DepthImage:
    """An Image, or a CompressedImage from the compressedDepth transport."""
    compressed = hasattr(message, "format")
    encoding = message.format.partition(";")[0] if compressed else message.encoding
    if encoding not in _DEPTHS:
        raise _unknown("depth", encoding, list(_DEPTHS))
    kind, unit = _DEPTHS[encoding]
    if compressed:
        return DepthImage(_decompressed_depth(message, inverse=encoding == "32FC1"), unit)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    return DepthImage(_rows(message, dtype.itemsize, "depth").view(dtype), unit)


def read_intrinsics(info: Any) -> CameraIntrinsics:
    """From a CameraInfo, for the image as it is published: after binning and cropping."""
    fx, _, cx, _, fy, cy = map(float, info.k[:6])
    if not (fx > 0 and fy > 0 and np.isfinite([fx, fy, cx, cy, *info.d]).all()):
        raise InputError(
            f"camera_info has zeros or numbers that are not finite (fx {fx:g}, fy {fy:g}): "
            "the camera is not calibrated"
        )
    if any(info.d) and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise InputError(
            f"camera_info's distortion model {info.distortion_model!r} is not plumb_bob or "
            "rational_polynomial: use a rectified image and its camera_info"
        )
    roi, across, down = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
    return CameraIntrinsics(
        size=((roi.width or info.width) // across, (roi.height or info.height) // down),
        focal=(fx / across, fy / down),
        centre=((cx - roi.x_offset) / across, (cy - roi.y_offset) / down),
        distortion=(*map(float, info.d), *CameraIntrinsics.distortion)[
            : len(CameraIntrinsics.distortion)
        ],
    )


def _unknown(what: str, encoding: str, known: list[str]) -> InputError:
    return InputError(f"unknown {what} encoding {encoding!r}: use one of {', '.join(known)}")


def _rows(message: Any, pixel_bytes: int, what: str) -> NDArray[np.uint8]:
    """A raw image's bytes, a row a line, without the padding at the ends of the lines."""
    width, height, step = message.width, message.height, message.step
    check_limit(width * height, MAX_PIXELS, "pixels in an image")
    data = np.frombuffer(message.data, np.uint8)
    if width < 2 or height < 2 or step < width * pixel_bytes or len(data) < step * height:
        raise InputError(
            f"the {what} image is empty or cut short: {width}x{height} in {message.encoding} "
            f"with a step of {step} has {len(data)} bytes"
        )
    return np.ascontiguousarray(
        data[: step * height].reshape(height, step)[:, : width * pixel_bytes]
    )


def _decompressed(data: Any, form: str, what: str) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG", "PNG"])
        check_limit(image.width * image.height, MAX_PIXELS, "pixels in an image")
        image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"the compressed {what} image ({form!r}) is damaged, or its encoding is not JPEG or PNG"
        ) from error
    return image


def _decompressed_depth(message: Any, inverse: bool) -> NDArray[Any]:
    data = memoryview(message.data)
    values = np.asarray(_decompressed(data[_DEPTH_HEADER.size :], message.format, "depth"))
    if values.ndim != 2:
        raise InputError(f"the compressed depth image ({message.format!r}) is in colour")
    if not inverse:
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), 0.0)
