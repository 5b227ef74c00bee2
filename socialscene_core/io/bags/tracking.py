"""The people in a bag, as the live nodes would have tracked them."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from socialscene_core.common.transforms import (
    MAP_TRANSFORM_TOLERANCE,
    NoTransformError,
    Transform,
    TransformBuffer,
)
from socialscene_core.errors import InputError
from socialscene_core.io.bags.reader import Bag, Entry, open_bag
from socialscene_core.io.bags.topics import SCAN, is_tracked, sibling_topic, source_topics
from socialscene_core.io.messages.common import add_transforms
from socialscene_core.io.messages.converters import (
    HRI_IDS,
    Converter,
    ConverterSettings,
    converters,
)
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.io.sources.fixed_frame import ODOM
from socialscene_core.io.sources.transform_queue import Now, Tracked, TransformQueue
from socialscene_core.perception.laser.detector import LaserDetector, LaserSettings
from socialscene_core.perception.tracking.tracker import Tracker, TrackerSettings
from socialscene_core.scene import Frame, People

_TF = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_MAP = ("nav_msgs/msg/OccupancyGrid",)

_log = logging.getLogger(__name__)


def read_bag(
    path: Path, values: Mapping[str, Any], frame_id: str = "", preferred: str = ""
) -> Iterator[Frame]:
    """As `sources.read_frames`. A frame's number is that of its message on the topic.

    With several topics, and with ROS4HRI, whose people come by TF, it counts the frames given.
    """
    with open_bag(path) as bag:
        yield from _Replay(bag, values).frames(frame_id, preferred)


def _present(*topics: str | None) -> set[str]:
    return set(filter(None, topics))


class _Replay:
    """Plays a bag to the stages that the nodes run, with the bag's times for their clocks."""

    def __init__(self, bag: Bag, values: Mapping[str, Any]) -> None:
        self._bag, self._tf = bag, TransformBuffer()
        by_type = converters(ConverterSettings.from_dict(values))
        self._sources = source_topics(bag, values.get("topic", ""), by_type)
        self._moving = sibling_topic(bag, self._sources[0], "tf", _TF)
        self._static = sibling_topic(bag, self._sources[0], "tf_static", _TF)
        self._problems: dict[str, str] = {}
        self._problem_counts = Counter[str]()
        self._frame = values.get("frame", "").lstrip("/")
        self._tracked = len(self._sources) == 1 and is_tracked(bag, self._sources[0])
        scans = [topic for topic in self._sources if bag.types[topic] == SCAN]
        self._lasers = {topic: LaserDetector(LaserSettings.from_dict(values)) for topic in scans}
        self._map = sibling_topic(bag, scans[0], "map", _MAP) if scans else None
        self._converters = {topic: by_type.get(bag.types[topic]) for topic in self._sources}
        self._converters |= {topic: self._legs(topic) for topic in scans}
        self._tracker = Tracker(TrackerSettings.from_dict(values))

    def frames(self, frame_id: str, preferred: str) -> Iterator[Frame]:
        for entry in self._bag.read(_present(self._static)):
            add_transforms(self._tf, entry.message, static=True)
        if not (frame_id or self._frame) and preferred and self._has_frame(preferred):
            frame_id = preferred
        found = self._as_tracked() if self._tracked else self._track()
        given = 0
        for number, people in self._expressed(found, frame_id or self._frame):
            yield Frame("", given if number is None else number, people)
            given += 1
        self._sum_up(given)

    def _has_frame(self, name: str) -> bool:
        tree = TransformBuffer()
        for entry in self._bag.read(_present(self._moving, self._static)):
            add_transforms(tree, entry.message, static=False)
            if name in tree:
                return True
        return False

    def _entries(self, topics: Iterable[str | None]) -> Iterator[Entry]:
        """The messages on the topics and on TF, which is taken in before it is passed on."""
        tf = _present(self._moving, self._static)
        for entry in self._bag.read(tf | _present(*topics), progress=True):
            if entry.topic in tf:
                add_transforms(self._tf, entry.message, static=entry.topic == self._static)
            yield entry

    def _as_tracked(self) -> Iterator[Tracked]:
        for entry in self._entries(self._sources):
            if entry.topic in self._sources:
                yield Tracked(entry.number, read_people(entry.message))

    def _track(self) -> Iterator[Tracked]:
        # A bag can look ahead, so its table never starts in a frame that odometry later replaces.
        fixed = self._frame or (ODOM if self._has_frame(ODOM) else "")
        fusion = TransformQueue(self._tracker, self._tf, fixed, self._report)
        lists = [fusion.follow_humans(t) for t in self._sources if self._bag.types[t] == HRI_IDS]
        parts = {t: humans for humans in lists for t in self._bag.types if humans.is_part_topic(t)}
        now = Now(0.0, 0.0)
        for topic, number, recorded, message in self._entries([*self._sources, *parts, self._map]):
            now = Now(recorded, recorded)
            if converter := self._converters.get(topic):
                tag = number if len(self._sources) == 1 else None
                fusion.add(topic, converter, message, now, tag)
            elif topic in fusion.humans:
                fusion.humans[topic].set_ids(message.ids)
            elif topic in parts:
                parts[topic].set_part(topic, message.data)
            elif topic == self._map:
                self._use_map(message)
            yield from fusion.ready(now)
        yield from fusion.ready(now._replace(steady=math.inf))
        if fusion.fixed_frame.caveat:
            _log.warning("%s: %s", self._bag.path, fusion.fixed_frame.caveat)

    def _use_map(self, message: Any) -> None:
        try:
            grid = read_map(message)
        except InputError as error:
            self._report(str(self._map), str(error))
            return
        for detector in self._lasers.values():
            detector.map = grid

    def _legs(self, topic: str) -> Converter:
        detector = self._lasers[topic]

        def read(message: Any, transform: Transform, frame_id: str) -> People:
            scan, grid, map_from_laser = read_scan(message), detector.map, None
            try:
                if grid:
                    map_from_laser = self._tf.lookup(
                        grid.frame_id, scan.frame_id, scan.t, MAP_TRANSFORM_TOLERANCE
                    )
            except NoTransformError as error:
                self._report(str(self._map), f"the map was not used: {error}")
            return transform.people(detector.update(scan, map_from_laser), frame_id)

        return Converter(read)

    def _expressed(self, found: Iterable[Tracked], frame_id: str) -> Iterator[Tracked]:
        """In another frame, as `group_node` takes people into that of a venue's model."""
        for tag, people in found:
            try:
                if frame_id not in ("", people.frame_id):
                    move = self._tf.lookup(
                        frame_id, people.frame_id, people.t, MAP_TRANSFORM_TOLERANCE
                    )
                    people = move.people(people, frame_id)
            except NoTransformError as error:
                self._report(self._sources[0], str(error))
            else:
                yield Tracked(tag, people)

    def _report(self, topic: str, text: str) -> None:
        self._problems[topic] = text
        self._problem_counts[topic] += 1

    def _sum_up(self, given: int) -> None:
        lines = [
            f"{topic}, in {self._problem_counts[topic]} message(s): {text}"
            for topic, text in self._problems.items()
        ]
        if not given:
            why = "; ".join(lines) or f"TF places nobody who is on {self._sources[0]}"
            raise InputError(f"{self._bag.path}: {why}")
        for line in lines:
            _log.warning("%s: %s", self._bag.path, line)
