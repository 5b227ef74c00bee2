"""Reads color and depth images, raw or compressed, and camera info, without OpenCV."""

import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_core.perception.camera.depth import NO_DISTORTION, CameraIntrinsics, DepthImage
from socialscene_core.perception.camera.detector import RGBDFrame
from socialscene_core.scene import check_limit

MAX_PIXELS = 50_000_000

# For each encoding: the bytes in a pixel, and Pillow's name for their order.
_COLOR_ENCODINGS = {
    "rgb8": (3, "RGB"),
    "bgr8": (3, "BGR"),
    "8UC3": (3, "BGR"),
    "rgba8": (4, "RGBX"),
    "bgra8": (4, "BGRX"),
    "8UC4": (4, "BGRX"),
    "mono8": (1, "L"),
    "8UC1": (1, "L"),
}
# For each encoding: the offsets of the first Y, of U and of V, in the four bytes of two pixels.
_YUV_ENCODINGS = {
    "yuv422": (1, 0, 2),
    "uyvy": (1, 0, 2),
    "yuv422_yuy2": (0, 1, 3),
    "yuyv": (0, 1, 3),
}
# For each encoding: the NumPy type, and the metres in one unit.
_DEPTH_ENCODINGS = {
    "16UC1": ("u2", 0.001),
    "mono16": ("u2", 0.001),
    "32FC1": ("f4", 1.0),
}
# What compressedDepth puts before the PNG: a format, and the scale and offset of inverse depth.
_DEPTH_HEADER = struct.Struct("<iff")


def read_rgbd(color: Any, depth: Any, intrinsics: CameraIntrinsics) -> RGBDFrame:
    """Two image messages as one frame, with the color image's stamp."""
    frame = RGBDFrame(seconds(color.header.stamp), read_color(color), read_depth(depth), intrinsics)
    color_frame = color.header.frame_id.lstrip("/")
    depth_frame = depth.header.frame_id.lstrip("/")
    if frame.depth.size != frame.color.size and depth_frame != color_frame:
        raise InputError(
            "the depth image's size is {}x{} and the colour image's is {}x{}, and their frames "
            "differ too: use the depth that is aligned to the colour".format(
                *frame.depth.size, *frame.color.size
            )
        )
    return frame


def read_color(message: Any) -> Image.Image:
    """An Image or a CompressedImage, as RGB."""
    if hasattr(message, "format"):
        return _decompress(message.data, message.format, "colour").convert("RGB")
    if message.encoding in _YUV_ENCODINGS:
        return _read_yuv(message)
    if message.encoding not in _COLOR_ENCODINGS:
        raise _encoding_error("colour", message.encoding, [*_COLOR_ENCODINGS, *_YUV_ENCODINGS])
    pixel_bytes, order = _COLOR_ENCODINGS[message.encoding]
    data = _pixel_rows(message, pixel_bytes, "colour").tobytes()
    mode = "L" if order == "L" else "RGB"
    image = Image.frombytes(mode, (message.width, message.height), data, "raw", order)
    return image if mode == "RGB" else image.convert("RGB")


def read_depth(message: Any) -> DepthImage:
    """An Image, or a CompressedImage from the compressedDepth transport."""
    compressed = hasattr(message, "format")
    encoding = message.format.partition(";")[0] if compressed else message.encoding
    if encoding not in _DEPTH_ENCODINGS:
        raise _encoding_error("depth", encoding, list(_DEPTH_ENCODINGS))
    type_code, scale = _DEPTH_ENCODINGS[encoding]
    if compressed:
        return DepthImage(_decompress_depth(message, inverse=encoding == "32FC1"), scale)
    dtype = np.dtype((">" if message.is_bigendian else "<") + type_code)
    return DepthImage(_pixel_rows(message, dtype.itemsize, "depth").view(dtype), scale)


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
    roi = info.roi
    binning_x = max(info.binning_x, 1)
    binning_y = max(info.binning_y, 1)
    padded_distortion = (*map(float, info.d), *NO_DISTORTION)
    return CameraIntrinsics(
        size=((roi.width or info.width) // binning_x, (roi.height or info.height) // binning_y),
        focal_length=(fx / binning_x, fy / binning_y),
        principal_point=((cx - roi.x_offset) / binning_x, (cy - roi.y_offset) / binning_y),
        distortion=padded_distortion[: len(NO_DISTORTION)],
    )


def _encoding_error(kind: str, encoding: str, known: list[str]) -> InputError:
    return InputError(f"unknown {kind} encoding {encoding!r}: use one of {', '.join(known)}")


def _read_yuv(message: Any) -> Image.Image:
    """A YUV 4:2:2 image as RGB. Two neighboring pixels share their U and V."""
    rows = _pixel_rows(message, pixel_bytes=2, kind="colour")
    y, u, v = _YUV_ENCODINGS[message.encoding]
    size = (message.width, message.height)
    planes = (rows[:, y::2], rows[:, u::4], rows[:, v::4])
    channels = [Image.fromarray(plane).resize(size) for plane in planes]
    return Image.merge("YCbCr", channels).convert("RGB")


def _pixel_rows(message: Any, pixel_bytes: int, kind: str) -> NDArray[np.uint8]:
    """A raw image's bytes as (height, width * pixel_bytes), without the padding after each row."""
    width = message.width
    height = message.height
    step = message.step
    check_limit(width * height, MAX_PIXELS, "pixels in an image")
    data = np.frombuffer(message.data, np.uint8)
    if width < 2 or height < 2 or step < width * pixel_bytes or len(data) < step * height:
        raise InputError(
            f"the {kind} image is empty or cut short: {width}x{height} in {message.encoding} "
            f"with a step of {step} has {len(data)} bytes"
        )
    padded_rows = data[: step * height].reshape(height, step)
    return np.ascontiguousarray(padded_rows[:, : width * pixel_bytes])


def _decompress(data: Any, image_format: str, kind: str) -> Image.Image:
    """Decode JPEG or PNG. `image_format` and `kind` are only for the error message."""
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG", "PNG"])
        check_limit(image.width * image.height, MAX_PIXELS, "pixels in an image")
        image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"the compressed {kind} image ({image_format!r}) is damaged, "
            "or its encoding is not JPEG or PNG"
        ) from error
    return image


def _decompress_depth(message: Any, inverse: bool) -> NDArray[Any]:
    """The depths of a compressedDepth message. If `inverse`, depth = scale / (value - offset)."""
    data = memoryview(message.data)
    values = np.asarray(_decompress(data[_DEPTH_HEADER.size :], message.format, "depth"))
    if values.ndim != 2:
        raise InputError(f"the compressed depth image ({message.format!r}) is in colour")
    if not inverse:
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), 0.0)
