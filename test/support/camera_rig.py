"""A real camera_node, with a camera to feed it."""

import numpy as np

from socialscene_ros.common.interfaces import make_message
from support.camera import compressed_message, image_message, info_message, intrinsics_of


class CameraRig:
    def __init__(self, ros, compressed=False, reliable=True, **parameters):
        self._ros = ros
        self._compressed = compressed
        self.received = ros.listen("socialscene/msg/People", "socialscene/detections/camera")
        image = "CompressedImage" if compressed else "Image"
        self.publishers = [
            ros.publisher(f"sensor_msgs/msg/{kind}", topic, reliable=reliable)
            for kind, topic in (("CameraInfo", "camera_info"), (image, "image"), ("Image", "depth"))
        ]
        self.process = ros.start("camera_node", **parameters)

    def load(self, color, depth):
        """Make the `info`, `color` and `depth` messages that `send` repeats."""
        self.info = info_message(make_message, intrinsics_of(color))
        if self._compressed:
            self.color = compressed_message(make_message, 0.0, color, "rgb8; jpeg compressed bgr8")
        else:
            self.color = image_message(make_message, 0.0, np.asarray(color), "rgb8")
        self.depth = image_message(
            make_message, 0.0, depth, "16UC1" if depth.itemsize == 2 else "32FC1"
        )

    def send(self, depth_delay=0):
        now = self._ros.node.get_clock().now()
        self.color.header.stamp = now.to_msg()
        self.depth.header.stamp = now.to_msg()
        self.depth.header.stamp.sec -= depth_delay
        messages = (self.info, self.color, self.depth)
        for publisher, message in zip(self.publishers, messages, strict=True):
            publisher.publish(message)

    def wait_for_people(self, count):
        """The first message from now on with that many people."""
        self.received.clear()
        return self._ros.wait_for(
            lambda: [message for message in self.received if len(message.people) == count],
            self.send,
            every=0.2,
        )[0]
