"""The people in a bag, as the live nodes would have tracked them."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.bags.reader import Bag, BagEntry, open_bag
from socialscene_core.io.bags.sensor_log import SensorLog
from socialscene_core.io.bags.topics import (
    MAP_TYPES,
    SCAN_TYPE,
    is_tracker_output,
    sibling_topic,
    source_topics,
)
from socialscene_core.io.messages.common import add_transforms
from socialscene_core.io.messages.converters import (
    HRI_IDS_TYPE,
    Converter,
    ConverterSettings,
    converters_by_type,
)
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.io.sources.base_frame import look_up_robot
from socialscene_core.io.sources.fixed_frame import ODOM
from socialscene_core.io.sources.laser import LaserSource
from socialscene_core.io.sources.map_frame import to_model_frame
from socialscene_core.io.sources.sources import ReceiveTime, Sources, TrackerOutput
from socialscene_core.io.sources.zones import MAP, ZONES_SETTING, ZoneFilter, ZoneSettings
from socialscene_core.perception.laser.detector import LaserDetector, LaserSettings
from socialscene_core.perception.tracking.tracker import Tracker, TrackerSettings
from socialscene_core.scene import Frame, People

_TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

_log = logging.getLogger(__name__)


def read_bag(
    path: Path,
    values: Mapping[str, Any],
    frame_id: str = "",
    preferred: str = "",
    sensor_log: SensorLog | None = None,
) -> Iterator[Frame]:
    """The tracked people in a bag. The arguments are those of `recording.open_recording`.

    A frame's number is that of its message on the topic. With several topics, and with ROS4HRI,
    whose poses come by TF, the frames are numbered in the order of output.
    """
    with open_bag(path) as bag:
        yield from _BagPlayer(bag, values, sensor_log).play(frame_id, preferred)


class _BagPlayer:
    """Plays a bag to the stages that the nodes run. The times of recording are their clock."""

    def __init__(self, bag: Bag, values: Mapping[str, Any], sensor_log: SensorLog | None) -> None:
        self._bag = bag
        self._fixed_frame = values.get("frame", "").lstrip("/")
        self._converters = converters_by_type(ConverterSettings.from_dict(values))
        self._topics = source_topics(bag, values.get("topic", ""), self._converters)

        self._base_frame = LaserSettings.from_dict(values).base_frame
        self._tf = TransformBuffer()
        self._tf_topic = sibling_topic(bag, self._topics[0], "tf", _TF_TYPES)
        self._static_tf_topic = sibling_topic(bag, self._topics[0], "tf_static", _TF_TYPES)

        scan_topics = [topic for topic in self._topics if bag.types[topic] == SCAN_TYPE]
        self._laser_detectors = {
            topic: LaserDetector(LaserSettings.from_dict(values)) for topic in scan_topics
        }
        self._map_topic = None
        if scan_topics:
            self._map_topic = sibling_topic(bag, scan_topics[0], "map", MAP_TYPES)

        self._tracker = Tracker(TrackerSettings.from_dict(values))
        self._zone_settings = ZoneSettings.from_dict(values)
        self._zones = ZoneFilter(self._tf, partial(self._report, ZONES_SETTING))
        self._sensor_log = sensor_log
        self._logged_topics = sensor_log.choose_topics(bag, self._topics) if sensor_log else set()
        self._last_problems: dict[str, str] = {}  # By topic.
        self._problem_counts = Counter[str]()
        self._frame_warning: str | None = None

    def play(self, required_frame: str, preferred_frame: str) -> Iterator[Frame]:
        """The people in `required_frame`, or else in the user's, or else in `preferred_frame`."""
        for entry in self._bag.read(_existing(self._static_tf_topic)):
            add_transforms(self._tf, entry.message, static=True)
        output_frame = required_frame or self._fixed_frame
        if not output_frame and preferred_frame and self._has_frame(preferred_frame):
            output_frame = preferred_frame

        self._configure_zones()

        already_tracked = len(self._topics) == 1 and is_tracker_output(self._bag, self._topics[0])
        outputs = self._read_tracks() if already_tracked else self._track()
        frame_count = 0
        for output in outputs:
            try:
                people, _ = to_model_frame(output.people, output_frame, self._tf)
            except NoTransformError as error:
                self._report(self._topics[0], str(error))
                continue
            robot = look_up_robot(people, self._base_frame, self._tf)
            frame = Frame("", frame_count if output.tag is None else output.tag, people, robot)
            if self._sensor_log:
                detector = self._laser_detectors.get(output.topic)
                if detector and detector.sweep:
                    self._sensor_log.add_sweep(output.topic, detector.sweep)
                self._sensor_log.add_frame(frame, output, self._zones.placed, self._tf)
            yield frame
            frame_count += 1
        self._summarize_problems(frame_count)

    def _configure_zones(self) -> None:
        """A bag can be searched for the map's frame first, so the zones' frame never changes."""
        settings = self._zone_settings
        if settings.exclusion_zones and not settings.zone_frame and self._has_frame(MAP):
            settings = replace(settings, zone_frame=MAP)
        self._zones.configure(settings)

    def _has_frame(self, frame: str) -> bool:
        """Whether TF names the frame anywhere in the bag."""
        tf = TransformBuffer()
        for entry in self._bag.read(_existing(self._tf_topic, self._static_tf_topic)):
            add_transforms(tf, entry.message, static=False)
            if frame in tf:
                return True
        return False

    def _read_with_tf(self, topics: Iterable[str]) -> Iterator[BagEntry]:
        """The messages on `topics` and on TF. A TF message is added to the buffer first."""
        tf_topics = _existing(self._tf_topic, self._static_tf_topic)
        for entry in self._bag.read(tf_topics.union(topics, self._logged_topics), progress=True):
            if entry.topic in tf_topics:
                add_transforms(self._tf, entry.message, entry.topic == self._static_tf_topic)
            elif self._sensor_log and entry.topic in self._logged_topics:
                self._sensor_log.add_message(entry)
            yield entry

    def _read_tracks(self) -> Iterator[TrackerOutput]:
        """What `tracker_node` published, as it was recorded, without those in the zones."""
        for entry in self._read_with_tf(self._topics):
            if entry.topic in self._topics:
                people = read_people(entry.message)
                self._zones.place(people.t, people.frame_id)
                yield TrackerOutput(entry.number, self._zones.filter_tracks(people))

    def _track(self) -> Iterator[TrackerOutput]:
        """Run the tracker. With one source topic, an output's tag is its message's number."""
        sources = self._make_sources()
        input_topics = set(self._topics)
        for topic in self._topics:
            if self._bag.types[topic] == HRI_IDS_TYPE:
                id_list = sources.ros4hri_list(topic)
                input_topics.update(filter(id_list.is_part_topic, self._bag.types))

        now = ReceiveTime(steady=0.0, ros=0.0)
        for entry in self._read_with_tf(input_topics | _existing(self._map_topic)):
            now = ReceiveTime(steady=entry.receive_time, ros=entry.receive_time)
            if entry.topic in input_topics:
                tag = entry.number if len(self._topics) == 1 else None
                sources.add(entry.topic, self._bag.types[entry.topic], entry.message, now, tag)
            elif entry.topic == self._map_topic:
                self._set_map(entry)
            yield from sources.process(now)
        yield from sources.process(now._replace(steady=math.inf))
        self._frame_warning = sources.fixed_frame.warning

    def _make_sources(self) -> Sources:
        # Unlike a node, a bag can be searched for odometry first, so the frame never changes.
        fixed_frame = self._fixed_frame or (ODOM if self._has_frame(ODOM) else "")
        sources = Sources(
            self._tracker, self._tf, fixed_frame, self._converters, self._report, self._zones
        )
        for topic, detector in self._laser_detectors.items():
            laser = LaserSource(detector, self._tf, partial(self._report, str(self._map_topic)))
            sources.set_converter(topic, Converter(partial(_detect_people, laser)))
        return sources

    def _set_map(self, entry: BagEntry) -> None:
        try:
            grid = read_map(entry.message)
        except InputError as error:
            self._report(entry.topic, str(error))
            return
        for detector in self._laser_detectors.values():
            detector.map = grid

    def _report(self, topic: str, problem: str) -> None:
        self._last_problems[topic] = problem
        self._problem_counts[topic] += 1

    def _summarize_problems(self, frame_count: int) -> None:
        """Log one warning for each topic that had problems, or fail if there was no output."""
        lines = [
            f"{topic}, in {self._problem_counts[topic]} message(s): {problem}"
            for topic, problem in self._last_problems.items()
        ]
        if not frame_count:
            reason = "; ".join(lines) or f"TF has no pose for anyone on {self._topics[0]}"
            raise InputError(f"{self._bag.path}: {reason}")
        if self._problem_counts[ZONES_SETTING] >= frame_count:
            problem = self._last_problems[ZONES_SETTING]
            raise InputError(f"{self._bag.path}: {problem}. Name their frame by --zone-frame")
        if self._zones.frame and not self._zone_settings.zone_frame:
            _log.info("%s: the zones are taken to be in '%s'", self._bag.path, self._zones.frame)
        for line in filter(None, [self._frame_warning, *lines]):
            _log.warning("%s: %s", self._bag.path, line)


def _detect_people(
    laser: LaserSource, message: Any, fixed_from_laser: Transform, fixed_frame: str
) -> People:
    """What `laser_node` would detect in a LaserScan, in the fixed frame."""
    return fixed_from_laser.people(laser.detect(read_scan(message)), fixed_frame)


def _existing(*topics: str | None) -> set[str]:
    """The topics that the bag has: `sibling_topic` gives None for one that it lacks."""
    return {topic for topic in topics if topic}
