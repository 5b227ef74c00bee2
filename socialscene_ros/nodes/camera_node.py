"""Detects people and their facing in color and depth images. It publishes and saves no image."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from rclpy.clock import Clock, ClockType

from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.images import read_intrinsics, read_rgbd
from socialscene_core.io.messages.skeletons import bodies_message, draw_bodies
from socialscene_core.perception.camera.depth import CameraIntrinsics
from socialscene_core.perception.camera.detector import (
    CameraDetections,
    CameraDetector,
    CameraSettings,
)
from socialscene_core.perception.camera.image_sync import MAX_STAMP_OFFSET, ApproximateTimeSync
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.image_input import ImageInput
from socialscene_ros.common.interfaces import make_message

_SOURCE = "camera_optical"  # Tells a tracker with no TF that z is forward, and not up.
_POLL_PERIOD = 0.2  # s, between checks of the image publishers' types and QoS.
_SYNC_TIMEOUT = 1.5  # s. If both images arrive for this long and form no pair, that is reported.


class _Result(NamedTuple):
    """What the worker thread returns for one pair of images."""

    header: Any  # Of the color image.
    detections: CameraDetections
    duration: float  # s


class CameraNode(SocialNode):
    """The detector runs on a worker thread. All else, even publishing, runs on the executor."""

    SETTINGS = (CameraSettings,)

    def __init__(self) -> None:
        super().__init__("camera_node")
        self._detector = CameraDetector(CameraSettings.from_dict(self.values))
        self._sync: ApproximateTimeSync[Any] = ApproximateTimeSync(self.values["lossless"])
        self._unpaired_since: float | None = None
        self._intrinsics: CameraIntrinsics | None = None
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._future: Future[_Result] | None = None
        self._worker_done = self.create_guard_condition(self._process)
        self._publisher = self.output("socialscene/msg/People", "socialscene/detections/camera")
        self.input("sensor_msgs/msg/CameraInfo", "camera_info", self._on_camera_info)
        self._image_inputs = [
            self._subscribe_image("image", self._sync.color_queue),
            self._subscribe_image("depth", self._sync.depth_queue),
        ]
        self.diagnostics.watch("pairing", self._why_unpaired)
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_POLL_PERIOD, self._poll_publishers, clock=steady_clock)

    def configure(self, values: dict[str, Any]) -> None:
        self._detector.settings = CameraSettings.from_dict(values)

    def close(self) -> None:
        self._worker.shutdown()

    def _subscribe_image(self, topic: str, queue: deque[tuple[float, Any]]) -> ImageInput:
        def on_image(message: Any) -> None:
            queue.append((seconds(message.header.stamp), message))
            self._process()

        return ImageInput(self, topic, on_image)

    def _poll_publishers(self) -> None:
        for image_input in self._image_inputs:
            image_input.poll_graph()

    def _on_camera_info(self, message: Any) -> None:
        self._intrinsics = None  # If this message is refused, the previous one must not be used.
        self._intrinsics = read_intrinsics(message)
        self._process()

    def _process(self) -> None:
        """Publish the worker's result, and give it the next pair of images if it is idle.

        A lossless node waits here for the result, so that it takes no more images meanwhile.
        """
        future = self._future
        if future and (future.done() or self.values["lossless"]):
            self._future = None
            try:
                self._publish(future.result())
            except InputError as error:
                self.diagnostics.report("images", str(error), ERROR)
        if self._future is None and self._intrinsics:
            self._submit_next_pair(self._intrinsics)

    def _submit_next_pair(self, intrinsics: CameraIntrinsics) -> None:
        pair = self._sync.take()
        if pair is None:
            return
        color, depth = pair
        self._unpaired_since = None
        self._check_alignment(color.header.frame_id.lstrip("/"), depth.header.frame_id.lstrip("/"))
        self._future = self._worker.submit(self._detect, color, depth, intrinsics)
        self._future.add_done_callback(lambda _: self._worker_done.trigger())

    def _check_alignment(self, color_frame: str, depth_frame: str) -> None:
        """Different frames give only a warning, since two names may stand for the same frame."""
        if color_frame and depth_frame and color_frame != depth_frame:
            self.diagnostics.report(
                "alignment",
                f"depth is in the frame '{depth_frame}' and colour in '{color_frame}': "
                "are they aligned?",
            )

    def _detect(self, color: Any, depth: Any, intrinsics: CameraIntrinsics) -> _Result:
        """Runs on the worker thread."""
        start = time.monotonic()
        detections = self._detector.update(read_rgbd(color, depth, intrinsics))
        return _Result(color.header, detections, time.monotonic() - start)

    def _publish(self, result: _Result) -> None:
        header, detections, duration = result
        message = bodies_message(
            make_message,
            header,
            detections.bodies,
            _SOURCE,
            position_stddev=detections.position_stddev,
            confidence=detections.confidence,
        )
        self._publisher.publish(message)
        self.draw(header, partial(draw_bodies, message=message))
        self.diagnostics.values.update(people=len(message.people), model=f"{duration * 1e3:.0f} ms")
        if detections.rejected_count:
            self.diagnostics.report(
                "depth",
                f"{detections.rejected_count} seen but left out: their depth is missing, or gives "
                "them an impossible size (16UC1 is millimetres, 32FC1 metres)",
            )

    def _why_unpaired(self) -> str | None:
        """A diagnostic if both images keep arriving but form no pair, and otherwise None."""
        has_inputs = self._intrinsics and self._sync.color_queue and self._sync.depth_queue
        if not has_inputs or any(image_input.why_silent() for image_input in self._image_inputs):
            self._unpaired_since = None
            return None
        now = time.monotonic()
        self._unpaired_since = self._unpaired_since or now
        if now - self._unpaired_since < _SYNC_TIMEOUT:
            return None
        color_stamp, _ = self._sync.color_queue[-1]
        depth_stamp, _ = self._sync.depth_queue[-1]
        return (
            f"the stamps of colour and depth are {abs(color_stamp - depth_stamp):.1f} s apart, "
            f"and not within {MAX_STAMP_OFFSET} s"
        )
