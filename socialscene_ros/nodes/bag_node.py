"""Plays the topics of a bag that replay.launch.py chooses, under the names that it chooses.

`ros2 bag play` cannot wait for the nodes to start, and offers a laser's best-effort QoS again.
Either would lose messages. It also advertises recorded service events that it was not asked for.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from socialscene_core.errors import InputError
from socialscene_core.io.messages.converters import HRI_IDS_TYPE
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import LOSSLESS_DEPTH, SocialNode
from socialscene_ros.common.interfaces import interface, make_message
from socialscene_ros.replay.rosbag2_files import read_messages, read_topic_types
from socialscene_ros.replay.topics import GROUPS_TOPIC, replay_name
from socialscene_ros.sim.playback import (
    Playback,
    PlaybackSettings,
    wait_for_acks,
    wait_for_subscribers,
)

_CLOCK_TYPE = "rosgraph_msgs/msg/Clock"
# A map, and ROS4HRI's lists and part ids. Like /tf_static, they are sent only when they change.
_LATCHED_TYPES = ("nav_msgs/msg/OccupancyGrid", HRI_IDS_TYPE, "std_msgs/msg/String")


@dataclass(frozen=True)
class _Parameters:
    clock_period: float = 0.01  # s of real time, between messages on the clock's topic.
    latched_depth: int = 100  # messages. Each static transform may have its own.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class BagSettings(Settings):
    """What is played."""

    bag: str = setting("", "Path of a ROS 2 bag", read_only=True)
    topics: tuple[str, ...] = setting((), "The topics to play, as recorded", read_only=True)
    names: tuple[str, ...] = setting((), "The name under which each is played", read_only=True)
    awaited: tuple[str, ...] = setting(
        (), "The names that must have a subscriber before the bag is played", read_only=True
    )


class BagNode(SocialNode):
    """Publishes the recorded bytes reliably, at the pace of their times of recording."""

    SETTINGS = (BagSettings, PlaybackSettings)

    def __init__(self) -> None:
        super().__init__("bag_node")
        self._path = Path(self.values["bag"])
        types = read_topic_types(self._path)
        self._outputs = {
            topic: self._create_output(name, types[topic])
            for topic, name in zip(self.values["topics"], self.values["names"], strict=True)
        }
        # A recorded clock agrees with the stamps, and the times of recording may not.
        clock_topic = replay_name("/clock", self.get_namespace())
        self._recorded_clock = next(
            (topic for topic, out in self._outputs.items() if out.topic_name == clock_topic), None
        )
        self._clock_output = None
        if not self._recorded_clock:
            self._clock_output = self.create_publisher(interface(_CLOCK_TYPE), clock_topic, 1)
        self._playback = Playback(self, "bag", self._play())

    def _create_output(self, name: str, typename: str) -> Any:
        qos = QoSProfile(depth=LOSSLESS_DEPTH)
        if name.endswith("/tf_static") or typename in _LATCHED_TYPES:
            qos.depth = _PARAMS.latched_depth
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return self.create_publisher(interface(typename), name, qos)

    def _unheard_topic(self) -> str:
        """A topic between the bag and the relay that does not have both its ends yet, if any."""
        groups_topic = replay_name(GROUPS_TOPIC, self.get_namespace())
        for topic in (*self.values["awaited"], groups_topic):
            if not (self.count_publishers(topic) and self.count_subscribers(topic)):
                return topic
        return ""

    def _play(self) -> Iterator[float]:
        yield from self._wait_for_nodes()
        while True:
            yield from self._play_once()
            for output in self._outputs.values():
                yield from wait_for_acks(output)
            if not self.values["loop"]:
                return

    def _wait_for_nodes(self) -> Iterator[float]:
        """Meanwhile the clock stands at the bag's start, or the nodes would report it missing."""
        topics = [self._recorded_clock] if self._recorded_clock else list(self._outputs)
        first = next(read_messages(self._path, topics), None)
        if first is None:
            raise InputError(f"no message of {self._path} can be read")
        topic, data, time_ns = first
        for delay in wait_for_subscribers(self, self._unheard_topic):
            if self._recorded_clock:
                self._outputs[topic].publish(data)
            self._publish_clock(time_ns)
            yield delay

    def _play_once(self) -> Iterator[float]:
        counts = Counter[str]()
        previous_ns = None
        due = time.monotonic()  # When the next message is to be published.
        last_tick = -math.inf  # When the clock was last published.
        for topic, data, time_ns in read_messages(self._path, self._outputs):
            speed = self.values["speed"]
            if previous_ns is not None:
                due += (time_ns - previous_ns) / 1e9 / speed
            previous_ns = time_ns
            # The clock also ticks between messages, and each tick lets the executor run.
            while (tick := max(last_tick + _PARAMS.clock_period, time.monotonic())) < due:
                yield tick - time.monotonic()
                self._publish_clock(time_ns - round((due - tick) * speed * 1e9))
                last_tick = tick
            if due > time.monotonic():
                yield due - time.monotonic()
            if time.monotonic() > last_tick + _PARAMS.clock_period:
                self._publish_clock(time_ns)
                last_tick = time.monotonic()
                yield 0.0
            self._outputs[topic].publish(data)
            counts[topic] += 1
            # The publisher's queue may be full, and one more message would drop the oldest.
            if counts[topic] % LOSSLESS_DEPTH == 0:
                yield from wait_for_acks(self._outputs[topic])

    def _publish_clock(self, time_ns: int) -> None:
        if self._clock_output:
            stamp = Time(nanoseconds=max(time_ns, 0)).to_msg()
            self._clock_output.publish(make_message(_CLOCK_TYPE, clock=stamp))
