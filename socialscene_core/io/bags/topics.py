"""Chooses the topics of a bag that hold the people, and the TF and map topics that go with them."""

from collections.abc import Collection

from socialscene_core.errors import InputError
from socialscene_core.io.bags.reader import Bag, absolute_topic
from socialscene_core.io.messages.converters import (
    DETECTION_TOPICS,
    HRI_IDS_TYPE,
    HUNAV_TYPE,
    MEASUREMENTS_TYPE,
    OLD_ZED_TYPE,
    PEOPLE_TYPE,
    TRACKED_TOPIC,
)
from socialscene_core.io.sources.ros4hri import FRAME_PREFIXES, list_kind

SCAN_TYPE = "sensor_msgs/msg/LaserScan"
MAP_TYPES = ("nav_msgs/msg/OccupancyGrid",)

# Without `--topic`, these count only in a bag that has no other people and no scans.
_LAST_RESORT_TYPES = (HUNAV_TYPE, MEASUREMENTS_TYPE, OLD_ZED_TYPE)
_LEGS_TOPIC = "/leg_tracker_measurements"  # leg_detector's single legs, in the type of its people.


def source_topics(bag: Bag, requested: str, people_types: Collection[str]) -> list[str]:
    """The topics to take people from: those `requested`, separated by commas, or else the default.

    `people_types` are the message types that have a converter.
    """
    usable = [topic for topic in sorted(bag.types) if _is_usable(bag, topic, people_types)]
    topics = [absolute_topic(name.strip()) for name in requested.split(",") if name.strip()]
    for topic in topics:
        if topic not in usable:
            missing = "no people or laser scans on" if topic in bag.types else "no topic"
            raise _topic_error(bag, f"has {missing} {topic}")
    if not usable:
        raise _topic_error(bag, "has no people or laser scans")
    return list(dict.fromkeys(topics)) or _default_topics(bag, usable)


def is_tracker_output(bag: Bag, topic: str) -> bool:
    """Whether `tracker_node` published the topic."""
    return bag.types[topic] == PEOPLE_TYPE and topic.endswith("/" + TRACKED_TOPIC)


def sibling_topic(bag: Bag, source: str, name: str, typenames: Collection[str]) -> str | None:
    """The topic called `name` in the namespace of the topic `source`, or in the nearest above it.

    If there is none, and the bag has exactly one topic of that name elsewhere, it is that one.
    """
    candidates = [
        topic
        for topic, typename in bag.types.items()
        if topic.endswith("/" + name) and typename in typenames and bag.counts[topic]
    ]
    enclosing = [topic for topic in candidates if source.startswith(topic.removesuffix(name))]
    if enclosing:
        return max(enclosing, key=len)
    return candidates[0] if len(candidates) == 1 else None


def _is_usable(bag: Bag, topic: str, people_types: Collection[str]) -> bool:
    """Whether the topic has any message of people or of a laser scan."""
    typename = bag.types[topic]
    if not bag.counts[topic]:
        return False
    if typename == HRI_IDS_TYPE:
        return list_kind(topic) is not None
    return typename == SCAN_TYPE or typename in people_types


def _default_topics(bag: Bag, usable: list[str]) -> list[str]:
    """In order of preference: our own tracks, one robot's own detections, the only other topic."""
    tracked = [topic for topic in usable if is_tracker_output(bag, topic)]
    detections = [topic for topic in usable if topic.endswith(DETECTION_TOPICS)]
    detection_namespaces = {topic.rpartition("/")[0] for topic in detections}
    if not tracked and len(detection_namespaces) == 1:
        return detections

    # ROS4HRI's lists describe the same people, so only the preferred kind counts.
    kinds = {list_kind(topic) for topic in usable if bag.types[topic] == HRI_IDS_TYPE}
    preferred_kind = next((kind for kind in FRAME_PREFIXES if kind in kinds), None)
    others = [
        topic
        for topic in usable
        if bag.types[topic] != HRI_IDS_TYPE or list_kind(topic) == preferred_kind
    ]
    preferred = [topic for topic in others if bag.types[topic] not in _LAST_RESORT_TYPES]
    without_legs = [topic for topic in others if not topic.endswith(_LEGS_TOPIC)]
    candidates = tracked or preferred or without_legs or others
    if len(candidates) > 1:
        listed = ", ".join(candidates)
        raise _topic_error(bag, f"has people or laser scans on {listed}: choose by --topic")
    return candidates


def _topic_error(bag: Bag, problem: str) -> InputError:
    return InputError(f"{bag.path} {problem}. It holds {bag.describe_topics()}")
