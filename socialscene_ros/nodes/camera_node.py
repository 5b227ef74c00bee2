"""Colour, depth and camera info in; people with a facing out. No image leaves this node."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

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
from socialscene_core.perception.camera.image_sync import MAX_OFFSET, ApproximateTimeSync
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.image_input import ImageInput
from socialscene_ros.common.interfaces import make_message

_SOURCE = "camera_optical"  # Tells a tracker with no TF that z is forward, and not up.
_TICK = 0.2
_PAIRING_PATIENCE = 1.5


class CameraNode(SocialNode):
    """The model runs on a thread of its own. All else, publishing too, is on the executor's."""

    SETTINGS = (CameraSettings,)

    def __init__(self) -> None:
        super().__init__("camera_node")
        self._detector = CameraDetector(CameraSettings.from_dict(self.values))
        self._pairing: ApproximateTimeSync[Any] = ApproximateTimeSync(self.values["lossless"])
        self._unpaired_since: float | None = None
        self._lens: CameraIntrinsics | None = None
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._job: Future[tuple[Any, CameraDetections, float]] | None = None
        self._job_done = self.create_guard_condition(self._advance)
        self._people = self.output("socialscene/msg/People", "socialscene/detections/camera")
        self.input("sensor_msgs/msg/CameraInfo", "camera_info", self._on_info)
        self._images = [
            self._image_input("image", self._pairing.colours),
            self._image_input("depth", self._pairing.depths),
        ]
        self.diagnostics.watch("pairing", self._unpaired)
        self.create_timer(_TICK, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def configure(self, values: dict[str, Any]) -> None:
        self._detector.settings = CameraSettings.from_dict(values)

    def close(self) -> None:
        self._worker.shutdown()

    def _image_input(self, topic: str, waiting: deque[tuple[float, Any]]) -> ImageInput:
        def take(message: Any) -> None:
            waiting.append((seconds(message.header.stamp), message))
            self._advance()

        return ImageInput(self, topic, take)

    def _look(self) -> None:
        for images in self._images:
            images.look()

    def _on_info(self, message: Any) -> None:
        self._lens = None  # If this one is refused, the last must not stand in for it.
        self._lens = read_intrinsics(message)
        self._advance()

    def _advance(self) -> None:
        """Publish what the model has found, and give it the next images if it is free."""
        if self._job and (self._job.done() or self.values["lossless"]):
            job, self._job = self._job, None
            try:
                self._publish(*job.result())
            except InputError as error:
                self.diagnostics.report("images", str(error), ERROR)
        if self._job is None and self._lens and (pair := self._pairing.take()):
            self._unpaired_since = None
            self._check_alignment(*(image.header.frame_id.lstrip("/") for image in pair))
            self._job = self._worker.submit(self._detect, *pair, self._lens)
            self._job.add_done_callback(lambda _: self._job_done.trigger())

    def _check_alignment(self, colour: str, depth: str) -> None:
        """Only a warning: two names may stand for one frame."""
        if colour and depth and colour != depth:
            text = f"depth is in the frame '{depth}' and colour in '{colour}': are they aligned?"
            self.diagnostics.report("alignment", text)

    def _detect(
        self, colour: Any, depth: Any, lens: CameraIntrinsics
    ) -> tuple[Any, CameraDetections, float]:
        started = time.monotonic()
        sighting = self._detector.update(read_rgbd(colour, depth, lens))
        return colour.header, sighting, time.monotonic() - started

    def _publish(self, header: Any, sighting: CameraDetections, spent: float) -> None:
        hints = {"position_stddev": sighting.position_stddev, "confidence": sighting.confidence}
        message = bodies_message(make_message, header, sighting.bodies, _SOURCE, **hints)
        self._people.publish(message)
        self.draw(header, partial(draw_bodies, message=message))
        self.diagnostics.values.update(people=len(message.people), model=f"{spent * 1e3:.0f} ms")
        if sighting.unplaced:
            self.diagnostics.report(
                "depth",
                f"{sighting.unplaced} seen but left out: their depth is all holes, or makes them "
                "an impossible size (16UC1 is millimetres, 32FC1 metres)",
            )

    def _unpaired(self) -> str | None:
        """Why images that keep coming make no pairs."""
        colours, depths, now = self._pairing.colours, self._pairing.depths, time.monotonic()
        if not (self._lens and colours and depths) or any(i.silence() for i in self._images):
            self._unpaired_since = None
            return None
        self._unpaired_since = self._unpaired_since or now
        if now - self._unpaired_since < _PAIRING_PATIENCE:
            return None
        gap = abs(colours[-1][0] - depths[-1][0])
        return (
            f"the stamps of colour and depth are {gap:.1f} s apart, and not within {MAX_OFFSET} s"
        )
