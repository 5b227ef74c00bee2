"""Notes which scans, map and detections of a bag belong to each frame, for pictures."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.io.bags.reader import Bag, BagEntry, open_bag
from socialscene_core.io.bags.topics import MAP_TYPES, SCAN_TYPE, sibling_topic
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.sensors import read_map, read_scan, scan_points
from socialscene_core.io.sensor_view import ScanView, SensorView
from socialscene_core.io.sources.sources import TrackerOutput
from socialscene_core.io.sources.zones import Zone
from socialscene_core.perception.laser.deskew import Sweep
from socialscene_core.perception.laser.scan_matching import Twist
from socialscene_core.scene import Frame, OccupancyGrid, Scan


@dataclass(frozen=True)
class _Parameters:
    max_age: float = 1.0  # s. A scan or a detection that is further from a frame is not shown.
    recent_scans: int = 200  # Of one laser. The tracker is late by up to its wait for TF.


_PARAMS = _Parameters()

_Key = tuple[str, int]  # A topic, and a message's number on it.


class _Header(NamedTuple):
    key: _Key
    t: float
    frame_id: str


class _Note(NamedTuple):
    """One frame's view without its scans and map, and where to find and to put those."""

    view: SensorView
    people_from_message: dict[_Key, Transform]


class SensorLog:
    """Filled while a bag is played. It keeps no scan and no map, so that a long bag fits in memory.

    `views` reads those of the wanted frames from the bag again.
    """

    def __init__(self, path: Path, base_frame: str, robot_radius: float) -> None:
        self._path = path
        self._base_frame = base_frame
        self._robot_radius = robot_radius
        self._recent_scans: dict[str, deque[_Header]] = {}  # By topic.
        self._map_topic: str | None = None
        self._map: _Header | None = None
        self._outputs: dict[str, TrackerOutput] = {}  # The newest of each detector's topic.
        self._corrections: dict[tuple[str, float], tuple[Twist, bool]] = {}  # By topic and stamp.
        self._notes: dict[int, _Note] = {}  # By the frame's number.

    def choose_topics(self, bag: Bag, sources: Sequence[str]) -> set[str]:
        """The topics to give to `add_message`. A laser is shown even if it is not a source."""
        lasers = [topic for topic in bag.types if bag.types[topic] == SCAN_TYPE]
        scan_topics = [topic for topic in sources if topic in lasers]
        if not scan_topics:
            sibling = sibling_topic(bag, sources[0], "scan", [SCAN_TYPE])
            scan_topics = [sibling] if sibling else lasers if len(lasers) == 1 else []
        self._recent_scans = {topic: deque(maxlen=_PARAMS.recent_scans) for topic in scan_topics}
        self._map_topic = sibling_topic(bag, [*scan_topics, *sources][0], "map", MAP_TYPES)
        return {*scan_topics, *filter(None, [self._map_topic])}

    def add_message(self, entry: BagEntry) -> None:
        header = entry.message.header
        t = seconds(header.stamp) or entry.receive_time
        noted = _Header((entry.topic, entry.number), t, header.frame_id)
        if entry.topic == self._map_topic:
            self._map = noted
        else:
            self._recent_scans[entry.topic].append(noted)

    def add_sweep(self, topic: str, sweep: Sweep) -> None:
        """Note how the detector corrected a scan, so that it is drawn under its detections."""
        self._corrections[topic, sweep.scan.t] = (sweep.twist, sweep.is_reversed)

    def add_frame(
        self, frame: Frame, output: TrackerOutput, zones: Iterable[Zone], tf: TransformBuffer
    ) -> None:
        """`output` and `zones` are in the tracker's frame, which may not be that of `frame`."""
        now = frame.people.t
        frame_id = frame.people.frame_id

        def look_up(source: str, t: float = now) -> Transform | None:
            with suppress(NoTransformError):
                return tf.lookup(frame_id, source, t, tolerance=math.inf)
            return None

        if output.detections is not None and not any(output.detections.ids):
            self._outputs[output.topic] = output
        people_from_tracker = look_up(output.people.frame_id) or Transform()
        people_from_base = look_up(self._base_frame)
        view = SensorView(
            detections=tuple(
                people_from_tracker.people(newest.detections, frame_id)
                for newest in self._outputs.values()
                if newest.detections and abs(newest.detections.t - now) <= _PARAMS.max_age
            ),
            zones=tuple(Zone(name, people_from_tracker.points(xy)) for name, xy in zones),
            robot=people_from_base.pose if people_from_base else None,
            robot_radius=self._robot_radius,
        )
        headers = [*self._nearest_scans(now), *([self._map._replace(t=now)] if self._map else [])]
        transforms = {header.key: look_up(header.frame_id, header.t) for header in headers}
        placed = {key: transform for key, transform in transforms.items() if transform}
        self._notes[frame.number] = _Note(view, placed)

    def views(self, frames: Iterable[Frame]) -> list[SensorView]:
        """The view of each of these frames, which must have been played."""
        notes = [self._notes[frame.number] for frame in frames]
        contents = self._read({key for note in notes for key in note.people_from_message})
        return [_complete(note, contents) for note in notes]

    def _nearest_scans(self, t: float) -> list[_Header]:
        nearest = [
            min(reversed(recent), key=lambda header: abs(header.t - t))
            for recent in self._recent_scans.values()
            if recent
        ]
        return [header for header in nearest if abs(header.t - t) <= _PARAMS.max_age]

    def _read(self, keys: set[_Key]) -> dict[_Key, Scan | OccupancyGrid]:
        contents: dict[_Key, Scan | OccupancyGrid] = {}
        if not keys:
            return contents
        missing = set(keys)
        with (
            open_bag(self._path) as bag,
            closing(bag.read({topic for topic, _ in keys})) as entries,
        ):
            for topic, number, _, message in entries:
                if (topic, number) in missing:
                    missing.remove((topic, number))
                    is_map = topic == self._map_topic
                    with suppress(InputError):  # An invalid scan or map is not drawn.
                        contents[topic, number] = (
                            read_map(message) if is_map else self._scan(topic, message)
                        )
                if not missing:
                    break
        return contents

    def _scan(self, topic: str, message: Any) -> Scan:
        scan = read_scan(message)
        correction = self._corrections.get((topic, scan.t))
        return Sweep(scan, *correction).unrotated() if correction else scan


def _complete(note: _Note, contents: dict[_Key, Scan | OccupancyGrid]) -> SensorView:
    view = note.view
    for key, transform in note.people_from_message.items():
        content = contents.get(key)
        if isinstance(content, Scan):
            scan = ScanView(transform.pose, transform.points(scan_points(content)))
            view = replace(view, scans=(*view.scans, scan))
        elif content is not None:
            origin = (transform @ Transform.of_pose(content.origin)).pose
            view = replace(view, map=replace(content, origin=origin))
    return view
