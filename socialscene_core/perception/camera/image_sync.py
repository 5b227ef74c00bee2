"""Pairs each color image with the depth image that has the nearest stamp."""

from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

MAX_STAMP_OFFSET = 0.06  # s, within a pair. A little over half a frame at 10 Hz.


@dataclass(frozen=True)
class _Parameters:
    same_frame_offset: float = 0.015  # s. Under half a frame at 30 Hz, so no later image is nearer.
    queue_size: int = 10  # images of one stream that wait for the other.
    lossless_queue_size: int = 300


_PARAMS = _Parameters()


class ApproximateTimeSync(Generic[T]):
    """Append (stamp, image) to `color_queue` or `depth_queue`, and then call `take`.

    It gives the newest pair and drops older images. If `lossless`, it gives every pair in order.
    """

    def __init__(self, lossless: bool = False) -> None:
        self._lossless = lossless
        queue_size = _PARAMS.lossless_queue_size if lossless else _PARAMS.queue_size
        self.color_queue: deque[tuple[float, T]] = deque(maxlen=queue_size)
        self.depth_queue: deque[tuple[float, T]] = deque(maxlen=queue_size)

    def take(self) -> tuple[T, T] | None:
        """A color image and its depth image, if there is a pair. No color image is given twice."""
        if not self.depth_queue:
            return None
        depth_stamps = [stamp for stamp, _ in self.depth_queue]
        color_indices = range(len(self.color_queue))
        for color_index in color_indices if self._lossless else reversed(color_indices):
            stamp, color = self.color_queue[color_index]
            offsets = [abs(depth_stamp - stamp) for depth_stamp in depth_stamps]
            # Of depth images that are equally near, take the last to arrive.
            depth_index = min(reversed(range(len(offsets))), key=offsets.__getitem__)
            nearer_may_arrive = depth_stamps[-1] < stamp - _PARAMS.same_frame_offset
            if offsets[depth_index] <= MAX_STAMP_OFFSET and not nearer_may_arrive:
                _, depth = self.depth_queue[depth_index]
                _drop_oldest(self.color_queue, color_index + 1)
                _drop_oldest(self.depth_queue, depth_index)  # It may serve the next color image.
                return color, depth
        return None


def _drop_oldest(queue: deque[tuple[float, T]], count: int) -> None:
    for _ in range(count):
        queue.popleft()
