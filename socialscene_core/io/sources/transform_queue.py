"""Holds messages until TF can take them to the fixed frame, as `tf2_ros::MessageFilter` does."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.io.sources.fixed_frame import ODOM, FixedFrame
from socialscene_core.scene import People


@dataclass(frozen=True)
class _Parameters:
    transform_timeout: float = 0.8  # s. A message with no transform by then is dropped.
    startup_timeout: float = 2.0  # s. The first messages wait this long for odometry.
    max_queue_length: int = 500  # messages of one topic. Beyond this, the oldest stops waiting.


_PARAMS = _Parameters()


class PendingMessage(NamedTuple):
    """A message of people that has not been converted yet."""

    topic: str
    tag: Any  # The caller's own. It is passed on unchanged.
    arrival_time: float  # s, on the steady clock.
    t: float  # s. Its stamp.
    frame_id: str | None  # None if it names no frame because it holds nobody.
    read: Callable[[Transform, str], People]  # Takes `fixed_from_sensor` and the fixed frame.
    is_optical: bool = False  # Whether `frame_id` is an optical frame, whatever its name.


class ReadyMessage(NamedTuple):
    """A message with its transform."""

    message: PendingMessage
    fixed_from_sensor: Transform
    fixed_frame: str | None  # None for a message with no frame, if none has been chosen yet.


class TransformQueue:
    """One queue for each topic, so that a missing transform delays no other topic. Never blocks.

    `report(topic, problem)` is called for each message that is dropped.
    """

    def __init__(
        self, tf: TransformBuffer, fixed_frame: FixedFrame, report: Callable[[str, str], None]
    ) -> None:
        self._tf = tf
        self._fixed_frame = fixed_frame
        self._report = report
        self._queues: dict[str, deque[PendingMessage]] = defaultdict(deque)
        self._startup_deadline: float | None = None  # s, on the steady clock.

    def add(self, message: PendingMessage) -> None:
        if message.frame_id is not None:
            message = message._replace(frame_id=message.frame_id.lstrip("/"))
            if self._startup_deadline is None:
                self._startup_deadline = message.arrival_time + _PARAMS.startup_timeout
        self._queues[message.topic].append(message)

    def take_ready(self, now: float) -> Iterator[ReadyMessage]:
        """The messages that have a transform, in order of arrival.

        `now` is on the steady clock. A `now` of inf ends all waiting. A message leaves its queue
        before it is processed, so that an exception loses only that message.
        """
        queues = [queue for queue in self._queues.values() if queue]
        while queues:
            queue = min(queues, key=lambda queue: queue[0].arrival_time)
            is_full = len(queue) > _PARAMS.max_queue_length
            message = queue.popleft()
            try:
                ready = self._look_up(message, math.inf if is_full else now)
            except NoTransformError as error:
                self._report(message.topic, str(error))
            else:
                if ready is None:
                    queue.appendleft(message)
                    queues.remove(queue)
                    continue
                yield ready
            queues = [queue for queue in queues if queue]

    def _look_up(self, message: PendingMessage, now: float) -> ReadyMessage | None:
        """None if the message should wait. Raises `NoTransformError` if it should be dropped."""
        fixed_frame = self._fixed_frame
        fixed_frame.choose_odometry(message.frame_id or "")
        if message.frame_id is None:
            return ReadyMessage(message, Transform(), fixed_frame.name)
        is_starting = self._startup_deadline is not None and now < self._startup_deadline
        if fixed_frame.name is None and is_starting:
            return None
        fixed_frame.choose_fallback(message.topic, message.frame_id, message.is_optical)
        target = ODOM if fixed_frame.name is None else fixed_frame.name
        try:
            # As in tf2, a stamp of 0 means the latest transform.
            fixed_from_sensor = self._tf.lookup(target, message.frame_id, message.t or None)
        except NoTransformError as error:
            if error.pending and now < message.arrival_time + _PARAMS.transform_timeout:
                return None
            raise
        return ReadyMessage(message, fixed_from_sensor, target)
