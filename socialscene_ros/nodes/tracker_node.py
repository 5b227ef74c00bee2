"""Detections and other trackers' people in; one set of tracked people out."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import header_message, seconds
from socialscene_core.io.messages.converters import (
    DETECTION_TOPICS,
    HRI_IDS,
    PEOPLE,
    TRACKED_TOPIC,
    ConverterSettings,
    converters,
)
from socialscene_core.io.messages.people import people_message
from socialscene_core.io.messages.third_party import draw_tracks, people_msgs_message
from socialscene_core.io.sources.ros4hri import Ros4HriSource
from socialscene_core.io.sources.transform_queue import Now, TransformQueue
from socialscene_core.perception.tracking.tracker import Tracker, TrackerSettings
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.discovery import DiscoveredInput
from socialscene_ros.common.interfaces import make_message

_STRING = "std_msgs/msg/String"
_TICK = 0.2
_DISCOVERY_PATIENCE = 2.5


@dataclass(frozen=True)
class SourceSettings(Settings):
    sources: tuple[str, ...] = setting(
        (),
        "The topics of people to fuse, of any type that we read. With none, our own laser and "
        "camera detections, whichever there are",
        read_only=True,
    )
    fixed_frame: str = setting(
        "",
        "The frame to track in. Empty is odom, or the sensor's frame where there is no odometry",
        read_only=True,
    )
    people_msgs_topic: str = setting(
        "", "Also publish people_msgs/People here, for the social costmap layers", read_only=True
    )


class TrackerNode(SocialNode):
    SETTINGS = (SourceSettings, ConverterSettings, TrackerSettings)

    def __init__(self) -> None:
        super().__init__("tracker_node")
        self._started = time.monotonic()
        self._converters = converters(ConverterSettings.from_dict(self.values))
        tf = self.listen_to_tf(self._publish_ready)
        self._fusion = TransformQueue(Tracker(), tf, self.values["fixed_frame"], self._report)
        self.configure(self.values)
        topics, costmap = (
            self.values["sources"] or DETECTION_TOPICS,
            self.values["people_msgs_topic"],
        )
        self._check_topics([*topics, TRACKED_TOPIC, *filter(None, [costmap])])
        self._people = self.output(PEOPLE, TRACKED_TOPIC)
        self._people_msgs = self.output("people_msgs/msg/People", costmap) if costmap else None
        self._sources = [self._source(topic) for topic in topics]
        self._parts: dict[str, DiscoveredInput] = {}
        self.diagnostics.watch("frame", lambda: self._fusion.fixed_frame.caveat)
        self.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def configure(self, values: dict[str, Any]) -> None:
        self._fusion.tracker.settings = TrackerSettings.from_dict(values)

    def _check_topics(self, topics: list[str]) -> None:
        for topic in topics:
            if not _is_topic_name(topic):
                raise InputError(f"'{topic}' is not a valid name for a topic")
        resolved = [self.resolve_topic_name(topic) for topic in topics]
        for topic in resolved:
            if resolved.count(topic) > 1:
                raise InputError(f"{topic} is named twice among the tracker's sources and outputs")

    def _source(self, topic: str) -> DiscoveredInput:
        take = partial(self._on_message, self.resolve_topic_name(topic))
        source = DiscoveredInput(self, topic, take, [*self._converters, HRI_IDS], [HRI_IDS])
        if topic in DETECTION_TOPICS:
            source.subscribe(PEOPLE)
        self.diagnostics.watch(source.topic, partial(self._silence, source))
        return source

    def _silence(self, source: DiscoveredInput) -> str | None:
        """Of the default sources, one that the robot does not have is not missed."""
        spare = not (self.values["sources"] or source.offered)
        early = time.monotonic() < self._started + _DISCOVERY_PATIENCE
        if early or (spare and any(other.offered for other in self._sources)):
            return None
        return source.silence() or self._unplaced(source.topic)

    def _unplaced(self, topic: str) -> str | None:
        humans = self._fusion.humans.get(topic)
        if humans and humans.unplaced:
            return f"{topic} lists {', '.join(humans.unplaced[:5])}, but TF has no pose for them"
        return None

    def _tick(self) -> None:
        for discovered in (*self._sources, *self._parts.values()):
            discovered.look()
        self._publish_ready()

    def _on_message(self, topic: str, typename: str, message: Any) -> None:
        if typename == HRI_IDS:
            self._fusion.follow_humans(topic).set_ids(message.ids)
            self._follow_parts()
        else:
            converter = self._converters[typename]
            self._fusion.add(topic, converter, message, self._now(), message.header.stamp)
        self._publish_ready()

    def _follow_parts(self) -> None:
        """Listen for the body and the face of each ROS4HRI person, and of nobody who has left."""
        wanted = {t: humans for humans in self._fusion.humans.values() for t in humans.part_topics}
        for topic in self._parts.keys() - wanted:
            self._parts.pop(topic).close()
        for topic in filter(_is_topic_name, wanted.keys() - self._parts):
            take = partial(_on_part, wanted[topic], topic)
            self._parts[topic] = DiscoveredInput(self, topic, take, [_STRING], [_STRING])
            self._parts[topic].look()

    def _now(self) -> Now:
        return Now(time.monotonic(), self.get_clock().now().nanoseconds / 1e9)

    def _publish_ready(self) -> None:
        for stamp, people in self._fusion.ready(self._now()):
            header = header_message(make_message, people.t, people.frame_id)
            if stamp and seconds(stamp) == people.t:
                header.stamp = stamp  # A float has lost its last nanoseconds.
            self._publish(header, people)

    def _publish(self, header: Any, people: People) -> None:
        self._people.publish(people_message(make_message, header, people, "tracker"))
        if self._people_msgs:
            self._people_msgs.publish(people_msgs_message(make_message, header, people))
        self.draw(header, partial(draw_tracks, people=people))
        self.diagnostics.values.update(people=len(people), frame=people.frame_id)

    def _report(self, topic: str, text: str) -> None:
        self.diagnostics.report(f"refused {topic}", f"{topic}: {text}", ERROR)


def _on_part(humans: Ros4HriSource, topic: str, _: str, message: Any) -> None:
    humans.set_part(topic, message.data)


def _is_topic_name(name: str) -> bool:
    try:
        return bool(validate_topic_name(name))
    except InvalidTopicNameException:
        return False
