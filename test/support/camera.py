"""Messages of cameras and of skeleton trackers. `make_message` is rclpy's or a bag's."""

import io
from array import array

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

from socialscene_core.io.messages.common import header_message
from socialscene_core.perception.camera.depth import CameraIntrinsics
from socialscene_core.perception.camera.download import default_path

OPTICAL_FRAME = "camera_color_optical_frame"
WALL_DEPTH = 7.0  # m. The depth of the background.

# Left and right shoulder, left and right hip, written out here as the makers' documents have them.
COCO_FROM_ONE = (6, 7, 12, 13)
ZED_LAYOUTS = {0: (5, 2, 11, 8), 1: (5, 12, 18, 22), 2: (12, 13, 18, 19)}


def need_pose_model():
    pytest.importorskip("ai_edge_litert", reason='the extra is absent: pip install ".[camera]"')
    if not default_path().is_file():
        pytest.skip("the pose model is absent: run `socialscene download`")


def intrinsics_of(image):
    return CameraIntrinsics(image.size, (600.0, 600.0), (image.width / 2, image.height / 2))


def portraits(*distances):
    """Color and depth of people side by side, who face the camera: Matplotlib's sample photo."""
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        photo = Image.open(file).resize((256, 300))
    color = Image.new("RGB", (320 * max(len(distances), 2), 360), "grey")
    depth = np.full((color.height, color.width), WALL_DEPTH, np.float32)
    for index, distance in enumerate(distances):
        left = 32 + 320 * index
        color.paste(photo, (left, 60))
        depth[60:, left : left + photo.width] = distance
    return color, depth


def image_message(make_message, t, pixels, encoding, frame=OPTICAL_FRAME, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    return make_message(
        "sensor_msgs/msg/Image",
        header=header_message(make_message, t, frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def compressed_message(make_message, t, image, image_format, prefix=b""):
    file = io.BytesIO()
    image.save(file, "JPEG" if "jpeg" in image_format else "PNG")
    header = header_message(make_message, t, OPTICAL_FRAME)
    data = array("B", prefix + file.getvalue())
    return make_message(
        "sensor_msgs/msg/CompressedImage", header=header, format=image_format, data=data
    )


def info_message(make_message, intrinsics, **fields):
    width, height = intrinsics.size
    fx, fy = intrinsics.focal_length
    cx, cy = intrinsics.principal_point
    k = [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
    return make_message("sensor_msgs/msg/CameraInfo", width=width, height=height, k=k, **fields)


def yolo_message(make_message, t, skeletons, frame, centers=None, class_name="person"):
    """As yolo_ros sends it: the header names the image's frame, and missing joints are left out."""
    centers = np.nanmean(skeletons, axis=1) if centers is None else centers
    detections = []
    for joints, center in zip(skeletons, centers, strict=True):
        person = make_message("yolo_msgs/msg/Detection", class_name=class_name, score=0.9)
        person.bbox3d.frame_id = person.keypoints3d.frame_id = frame
        person.bbox3d.center.position = _point(make_message, center)
        person.keypoints3d.data = [
            make_message(
                "yolo_msgs/msg/KeyPoint3D", id=number, point=_point(make_message, joint), score=0.9
            )
            for number, joint in zip(COCO_FROM_ONE, joints, strict=True)
            if np.isfinite(joint).all()
        ]
        detections.append(person)
    header = header_message(make_message, t, OPTICAL_FRAME)
    return make_message("yolo_msgs/msg/DetectionArray", header=header, detections=detections)


def zed_message(make_message, t, skeletons, frame, body_format=2, package="zed_msgs"):
    objects = []
    for number, joints in enumerate(skeletons):
        points = np.full((70, 3), np.nan, np.float32)
        points[list(ZED_LAYOUTS[body_format])] = joints
        person = make_message(
            f"{package}/msg/Object", label=f"Body_{number}", label_id=number, confidence=80.0
        )
        person.position = np.nanmean(points, axis=0)
        person.tracking_available = person.skeleton_available = True
        person.tracking_state = 1
        person.body_format = body_format
        person.skeleton_3d.keypoints = [
            make_message(f"{package}/msg/Keypoint3D", kp=point) for point in points
        ]
        objects.append(person)
    return make_message(
        f"{package}/msg/ObjectsStamped",
        header=header_message(make_message, t, frame),
        objects=objects,
    )


def _point(make_message, xyz):
    x, y, z = map(float, xyz)
    return make_message("geometry_msgs/msg/Point", x=x, y=y, z=z)
