"""Fuses detections, and the people of other trackers, into one set of tracks."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from socialscene.msg import People as PeopleMessage
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import header_message, seconds
from socialscene_core.io.messages.converters import (
    DETECTION_TOPICS,
    HRI_IDS_TYPE,
    PEOPLE_TYPE,
    TRACKED_TOPIC,
    ConverterSettings,
    converters_by_type,
)
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import draw_track_markers, people_message
from socialscene_core.io.messages.sensor_markers import draw_zones
from socialscene_core.io.messages.third_party import people_msgs_message
from socialscene_core.io.sources.sources import ReceiveTime, Sources
from socialscene_core.io.sources.zones import ZoneFilter, ZoneSettings
from socialscene_core.perception.tracking.tracker import Tracker, TrackerSettings
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.discovery import DiscoveredInput
from socialscene_ros.common.interfaces import make_message
from socialscene_ros.common.subscriptions import SILENCE_TIMEOUT

_HRI_PART_TYPE = "std_msgs/msg/String"
_POLL_PERIOD = 0.2  # s between checks of the graph, and of the messages that wait for TF.
_MAX_IDS_IN_DIAGNOSTIC = 5


@dataclass(frozen=True)
class SourceSettings(Settings):
    """The tracker's topics and frame."""

    sources: tuple[str, ...] = setting(
        (),
        "The topics of people to fuse, of any supported type. If empty, the detections of "
        "laser_node and camera_node, whichever are running",
        read_only=True,
    )
    fixed_frame: str = setting(
        "",
        "The frame to track in. If empty, odom, or the sensor's frame if there is no odometry",
        read_only=True,
    )
    people_msgs_topic: str = setting(
        "",
        "If set, also publish people_msgs/People on this topic, for the social costmap layers",
        read_only=True,
    )


class TrackerNode(SocialNode):
    """Passes the messages of its source topics to `Sources`, and publishes each tracker update."""

    SETTINGS = (SourceSettings, ConverterSettings, TrackerSettings, ZoneSettings)

    def __init__(self) -> None:
        super().__init__("tracker_node")
        self._start_time = time.monotonic()
        self._tracker = Tracker()
        tf = self.listen_to_tf(on_change=self._process)
        self._zones = ZoneFilter(tf, partial(self.diagnostics.report, "zones", level=ERROR))
        self.configure(self.values)
        converters = converters_by_type(ConverterSettings.from_dict(self.values))
        self._sources = Sources(
            self._tracker, tf, self.values["fixed_frame"], converters, self._report, self._zones
        )

        source_topics = self.values["sources"] or DETECTION_TOPICS
        people_msgs_topic = self.values["people_msgs_topic"]
        output_topics = [TRACKED_TOPIC, people_msgs_topic] if people_msgs_topic else [TRACKED_TOPIC]
        self._check_topics([*source_topics, *output_topics])
        self._publisher = self.output(PeopleMessage, TRACKED_TOPIC)
        self._people_msgs_publisher = None
        if people_msgs_topic:
            self._people_msgs_publisher = self.output("people_msgs/msg/People", people_msgs_topic)

        typenames = [*converters, HRI_IDS_TYPE]
        self._inputs = [self._subscribe_to_source(topic, typenames) for topic in source_topics]
        self._part_inputs: dict[str, DiscoveredInput] = {}  # By ROS4HRI part topic.
        self.diagnostics.watch("frame", lambda: self._sources.fixed_frame.warning)
        steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_POLL_PERIOD, self._on_timer, clock=steady_clock)

    def configure(self, values: dict[str, Any]) -> None:
        zone_settings = ZoneSettings.from_dict(values)
        self._tracker.settings = TrackerSettings.from_dict(values)
        self._zones.configure(zone_settings)

    def _check_topics(self, topics: list[str]) -> None:
        for topic in topics:
            if not _is_topic_name(topic):
                raise InputError(f"'{topic}' is not a valid name for a topic")
        resolved = [self.resolve_topic_name(topic) for topic in topics]
        for topic in resolved:
            if resolved.count(topic) > 1:
                raise InputError(f"{topic} is named twice among the tracker's sources and outputs")

    def _subscribe_to_source(self, topic: str, typenames: list[str]) -> DiscoveredInput:
        callback = partial(self._on_message, self.resolve_topic_name(topic))
        source = DiscoveredInput(self, topic, callback, typenames, on_change_types=[HRI_IDS_TYPE])
        if topic in DETECTION_TOPICS:
            source.subscribe(PEOPLE_TYPE)
        self.diagnostics.watch(source.topic, partial(self._check_source, source))
        return source

    def _update_part_inputs(self) -> None:
        """Subscribe to the body and face ids of the listed ROS4HRI persons, and of no others."""
        id_lists = self._sources.ros4hri_lists.values()
        topics = {topic for id_list in id_lists for topic in id_list.part_topics}
        for topic in self._part_inputs.keys() - topics:
            self._part_inputs.pop(topic).close()
        for topic in filter(_is_topic_name, topics - self._part_inputs.keys()):
            callback = partial(self._on_message, topic)
            typenames = [_HRI_PART_TYPE]
            part = DiscoveredInput(self, topic, callback, typenames, on_change_types=typenames)
            part.poll_graph()
            self._part_inputs[topic] = part

    def _on_message(self, topic: str, typename: str, message: Any) -> None:
        self._sources.add(topic, typename, message, self._now(), tag=message)
        if typename == HRI_IDS_TYPE:
            self._update_part_inputs()
        self._process()

    def _on_timer(self) -> None:
        for subscription in (*self._inputs, *self._part_inputs.values()):
            if not subscription.is_receiving:
                subscription.poll_graph()
        self._process()

    def _process(self) -> None:
        for message, people, *_ in self._sources.process(self._now()):
            header = header_message(make_message, people.t, people.frame_id)
            if message is not None and seconds(message.header.stamp) == people.t:
                header.stamp = message.header.stamp  # `people.t`, a float, is less precise.
            self._publish(header, people)

    def _publish(self, header: Any, people: People) -> None:
        self._publisher.publish(people_message(make_message, header, people, "tracker"))
        if self._people_msgs_publisher:
            self._people_msgs_publisher.publish(people_msgs_message(make_message, header, people))
        self.draw(header, partial(self._draw, people))
        zones = (
            f"{len(self._zones.placed)} in {self._zones.frame}" if self._zones.placed else "none"
        )
        self.diagnostics.values.update(people=len(people), frame=people.frame_id, zones=zones)

    def _draw(self, people: People, markers: Markers) -> None:
        draw_track_markers(markers, people)
        draw_zones(markers, self._zones.placed)

    def _now(self) -> ReceiveTime:
        return ReceiveTime(steady=time.monotonic(), ros=self.get_clock().now().nanoseconds / 1e9)

    def _check_source(self, source: DiscoveredInput) -> str | None:
        """The problem with a source topic, or None."""
        if time.monotonic() < self._start_time + SILENCE_TIMEOUT:
            return None
        # The robot needs only one of the default sources.
        is_unused_default = not self.values["sources"] and not source.ever_published
        if is_unused_default and any(other.ever_published for other in self._inputs):
            return None
        return source.why_silent() or self._check_ros4hri_poses(source.topic)

    def _check_ros4hri_poses(self, topic: str) -> str | None:
        id_list = self._sources.ros4hri_lists.get(topic)
        if id_list is None or not id_list.ids_without_pose:
            return None
        ids = ", ".join(id_list.ids_without_pose[:_MAX_IDS_IN_DIAGNOSTIC])
        return f"{topic} lists {ids}, but TF has no pose for them"

    def _report(self, topic: str, problem: str) -> None:
        self.diagnostics.report(f"refused {topic}", f"{topic}: {problem}", ERROR)


def _is_topic_name(name: str) -> bool:
    try:
        return bool(validate_topic_name(name))
    except InvalidTopicNameException:
        return False
