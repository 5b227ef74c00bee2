"""Which topics of a bag hold the people, and the transforms and the map that go with them."""

from collections.abc import Collection

from socialscene_core.errors import InputError
from socialscene_core.io.bags.reader import Bag, absolute
from socialscene_core.io.messages.converters import DETECTION_TOPICS, HRI_IDS, PEOPLE, TRACKED_TOPIC
from socialscene_core.io.sources.ros4hri import LISTS, list_kind

SCAN = "sensor_msgs/msg/LaserScan"


def source_topics(bag: Bag, asked: str, typenames: Collection[str]) -> list[str]:
    """The topics `asked` for, separated by commas, or else the ones that are plainly meant."""
    usable = [topic for topic in sorted(bag.types) if _holds_people(bag, topic, typenames)]
    topics = [absolute(name.strip()) for name in asked.split(",") if name.strip()]
    for topic in topics:
        if topic not in usable:
            what = "no people or laser scans on" if topic in bag.types else "no topic"
            raise InputError(f"{bag.path} has {what} {topic}. It holds {bag.contents}")
    if not usable:
        raise InputError(f"{bag.path} has no people or laser scans. It holds {bag.contents}")
    return list(dict.fromkeys(topics)) or _plainly_meant(bag, usable)


def is_tracked(bag: Bag, topic: str) -> bool:
    """Whether it is what `tracker_node` published."""
    return bag.types[topic] == PEOPLE and topic.endswith("/" + TRACKED_TOPIC)


def sibling_topic(bag: Bag, source: str, name: str, typenames: Collection[str]) -> str | None:
    """The topic called `name` in the nearest namespace of `source`, or the bag's only one."""
    found = [
        topic
        for topic, typename in bag.types.items()
        if topic.endswith("/" + name) and typename in typenames and bag.counts[topic]
    ]
    around = [topic for topic in found if source.startswith(topic.removesuffix(name))]
    return max(around, key=len, default=found[0] if len(found) == 1 else None)


def _holds_people(bag: Bag, topic: str, typenames: Collection[str]) -> bool:
    typename = bag.types[topic]
    readable = list_kind(topic) if typename == HRI_IDS else typename in (*typenames, SCAN)
    return bool(readable and bag.counts[topic])


def _plainly_meant(bag: Bag, usable: list[str]) -> list[str]:
    """What our own nodes made of the rest comes first: tracks, then one robot's detections."""
    detections = [topic for topic in usable if topic.endswith(DETECTION_TOPICS)]
    tracked = [topic for topic in usable if is_tracked(bag, topic)]
    if not tracked and len({topic.rpartition("/")[0] for topic in detections}) == 1:
        return detections
    kinds = {list_kind(topic) for topic in usable if bag.types[topic] == HRI_IDS}
    best = next((kind for kind in LISTS if kind in kinds), None)
    others = [t for t in usable if bag.types[t] != HRI_IDS or list_kind(t) == best]
    candidates = tracked or others
    if len(candidates) > 1:
        raise InputError(
            f"{bag.path} has people or laser scans on {', '.join(candidates)}: choose by --topic. "
            f"It holds {bag.contents}"
        )
    return candidates
