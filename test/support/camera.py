"""Messages of cameras and of skeleton trackers. `new` is rclpy's or a bag's."""

import io
from array import array

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

from socialscene_core.io.messages.common import header_message
from socialscene_core.perception.camera.depth import CameraIntrinsics
from socialscene_core.perception.camera.download import default_path

OPTICAL = "camera_color_optical_frame"
WALL = 7.0

# Left and right shoulder, left and right hip, written out here as the makers' documents have them.
COCO_FROM_ONE = (6, 7, 12, 13)
ZED_LAYOUTS = {0: (5, 2, 11, 8), 1: (5, 12, 18, 22), 2: (12, 13, 18, 19)}


def need_pose_model():
    pytest.importorskip("ai_edge_litert", reason='the extra is absent: pip install ".[camera]"')
    if not default_path().is_file():
        pytest.skip("the pose model is absent: run `socialscene download`")


def lens_of(image):
    return CameraIntrinsics(image.size, (600.0, 600.0), (image.width / 2, image.height / 2))


def portraits(*distances):
    """Colour and depth of people side by side, who face the camera: Matplotlib's sample photo."""
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        photo = Image.open(file).resize((256, 300))
    colour = Image.new("RGB", (320 * max(len(distances), 2), 360), "grey")
    depth = np.full((colour.height, colour.width), WALL, np.float32)
    for place, distance in enumerate(distances):
        left = 32 + 320 * place
        colour.paste(photo, (left, 60))
        depth[60:, left : left + photo.width] = distance
    return colour, depth


def image_message(new, t, pixels, encoding, frame=OPTICAL, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    return new(
        "sensor_msgs/msg/Image",
        header=header_message(new, t, frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def compressed_message(new, t, image, form, prefix=b""):
    file = io.BytesIO()
    image.save(file, "JPEG" if "jpeg" in form else "PNG")
    header, data = header_message(new, t, OPTICAL), array("B", prefix + file.getvalue())
    return new("sensor_msgs/msg/CompressedImage", header=header, format=form, data=data)


def info_message(new, lens, **fields):
    (width, height), (fx, fy), (cx, cy) = lens.size, lens.focal, lens.centre
    k = [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
    return new("sensor_msgs/msg/CameraInfo", width=width, height=height, k=k, **fields)


def yolo_message(new, t, skeletons, frame, centres=None, class_name="person"):
    """As yolo_ros sends it: the header names the image's frame, and missing joints are left out."""
    centres = np.nanmean(skeletons, axis=1) if centres is None else centres
    detections = []
    for joints, centre in zip(skeletons, centres, strict=True):
        one = new("yolo_msgs/msg/Detection", class_name=class_name, score=0.9)
        one.bbox3d.frame_id = one.keypoints3d.frame_id = frame
        one.bbox3d.center.position = _point(new, centre)
        one.keypoints3d.data = [
            new("yolo_msgs/msg/KeyPoint3D", id=number, point=_point(new, joint), score=0.9)
            for number, joint in zip(COCO_FROM_ONE, joints, strict=True)
            if np.isfinite(joint).all()
        ]
        detections.append(one)
    header = header_message(new, t, OPTICAL)
    return new("yolo_msgs/msg/DetectionArray", header=header, detections=detections)


def zed_message(new, t, skeletons, frame, body_format=2):
    objects = []
    for number, joints in enumerate(skeletons):
        points = np.full((70, 3), np.nan, np.float32)
        points[list(ZED_LAYOUTS[body_format])] = joints
        one = new("zed_msgs/msg/Object", label=f"Body_{number}", label_id=number, confidence=80.0)
        one.position = np.nanmean(points, axis=0)
        one.tracking_available = one.skeleton_available = True
        one.tracking_state, one.body_format = 1, body_format
        one.skeleton_3d.keypoints = [new("zed_msgs/msg/Keypoint3D", kp=point) for point in points]
        objects.append(one)
    return new("zed_msgs/msg/ObjectsStamped", header=header_message(new, t, frame), objects=objects)


def _point(new, xyz):
    x, y, z = map(float, xyz)
    return new("geometry_msgs/msg/Point", x=x, y=y, z=z)
