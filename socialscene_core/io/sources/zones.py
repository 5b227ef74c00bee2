"""Exclusion zones: parts of the floor, such as around a coat rack, in which nobody appears."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from socialscene_core.common.constants import WALKING_SPEED
from socialscene_core.common.geometry import Bools, Floats, inside_polygon, length
from socialscene_core.common.polygons import has_area, has_crossing_sides, polygon_corners
from socialscene_core.common.transforms import NoTransformError, TransformBuffer
from socialscene_core.errors import InputError
from socialscene_core.scene import MAX_COORDINATE, People, check_limit
from socialscene_core.settings import Settings, setting

MAP = "map"
ZONES_SETTING = "exclusion_zones"

_EXAMPLE = "'rack: 1 2 1.5 3'"
_SEPARATORS = re.compile(r"[\s,;()\[\]]+")  # So that "[[0, 0], [1, 0], [0, 1]]" is read too.


@dataclass(frozen=True)
class _Parameters:
    max_corners: int = 1000
    gate: float = 0.5  # m, from a walker's predicted position to their detection,
    gate_growth: float = 1.0  # m/s, times the time since the last update.
    min_vertical: float = 0.7  # The cosine of the largest tilt of the zones' frame.


_PARAMS = _Parameters()


class Zone(NamedTuple):
    name: str
    corners: Floats  # (n, 2)


@dataclass(frozen=True)
class ZoneSettings(Settings):
    """Where nobody appears."""

    exclusion_zones: tuple[str, ...] = setting(
        (),
        f"Zones in which no new person is reported, each like {_EXAMPLE}: an optional name, then "
        "x y of two opposite corners of a rectangle, or of each corner of a polygon",
        unit="m",
    )
    zone_frame: str = setting(
        "",
        "The frame of the exclusion zones. If empty, map where TF has it, and otherwise the frame "
        "in which people are tracked",
    )

    def __post_init__(self) -> None:
        if isinstance(self.exclusion_zones, list | tuple | np.ndarray):
            object.__setattr__(self, ZONES_SETTING, tuple(map(_as_text, self.exclusion_zones)))
        super().__post_init__()
        self.zones()

    def zones(self) -> list[Zone]:
        return [_parse(text, number) for number, text in enumerate(self.exclusion_zones, 1)]


def _as_text(zone: Any) -> str:
    """In Python, a zone may also be a list or an array of corners."""
    if isinstance(zone, list | tuple | np.ndarray):
        return " ".join(map(_as_text, zone))
    return str(zone)


def _parse(text: str, number: int) -> Zone:
    def error(problem: str) -> InputError:
        return InputError(f"{ZONES_SETTING}: {text!r} {problem}")

    name, _, numbers = text.rpartition(":")
    try:
        coordinates = [float(word) for word in _SEPARATORS.split(numbers) if word]
    except ValueError:
        raise error(f"must be an optional name, a colon and numbers, like {_EXAMPLE}") from None
    if len(coordinates) < 4 or len(coordinates) % 2:
        raise error(f"needs x and y of two or more corners. Each zone is one text, like {_EXAMPLE}")
    if not all(abs(value) < MAX_COORDINATE for value in coordinates):
        raise error("has a number that is not finite or is out of range")
    corners = polygon_corners(coordinates)
    check_limit(len(corners), _PARAMS.max_corners, "corners of a zone")
    if not has_area(corners):
        raise error("has no area")
    if has_crossing_sides(corners):
        raise error("has sides that cross: give the corners in their order around the zone")
    return Zone(name.strip() or f"zone {number}", corners)


class ZoneFilter:
    """Stands on both sides of the tracker: `filter_detections`, update, then `filter_tracks`.

    Inside a zone, only someone who walked in is reported, and only while they walk. Otherwise the
    track of a passer-by could move to the excluded thing, and stay there.

    `report(problem)` is called for each frame in which the zones cannot be placed.
    """

    def __init__(self, tf: TransformBuffer, report: Callable[[str], None]) -> None:
        self.placed: list[Zone] = []  # In the frame of the newest people.
        self.frame = ""  # The frame in which the zones' corners were last taken to be.
        self._tf = tf
        self._report = report
        self._reported = People.of(0.0, None, [])
        self._centers = np.zeros((0, 2))  # Of the `placed` zones.
        self.configure(ZoneSettings())

    def configure(self, settings: ZoneSettings) -> None:
        self._zones = settings.zones()
        # A circle around each zone, so that most zones need no test of their polygon.
        self._zone_centers = np.reshape([xy.mean(axis=0) for _, xy in self._zones], (-1, 2))
        self._radii = np.array([length(xy - xy.mean(axis=0)).max() for _, xy in self._zones])
        self._named_frame = settings.zone_frame.lstrip("/")
        self.placed = []
        self.frame = ""

    def place(self, t: float, frame_id: str) -> None:
        """Move the zones into the people's frame. Call this first for each frame."""
        if not self._zones:
            return
        has_map = self.frame == MAP or MAP in self._tf
        self.frame = self._named_frame or (MAP if has_map else frame_id)
        self.placed = []
        try:
            # Localization may publish seldom, and an old transform is better than no zones.
            people_from_zones = self._tf.lookup(frame_id, self.frame, t, tolerance=math.inf)
        except NoTransformError as error:
            self._report(f"the zones are not applied: {error}")
            return
        rotation = people_from_zones.matrix
        if abs(rotation[2, 2]) < _PARAMS.min_vertical:
            self._report(f"the zones are not applied: the z axis of '{self.frame}' is not vertical")
            return
        planar_rotation = rotation[:2, :2].T
        offset = np.array(people_from_zones.translation[:2])
        self.placed = [Zone(name, xy @ planar_rotation + offset) for name, xy in self._zones]
        self._centers = self._zone_centers @ planar_rotation + offset

    def filter_detections(self, detections: People) -> People:
        """Those outside the zones, and the one that is nearest to each person who walks."""
        if not self.placed:
            return detections
        keep = ~self._inside(detections.xy)
        if keep.all():
            return detections
        walkers = self._reported.take(_is_walking(self._reported))
        dt = detections.t - walkers.t
        distances = cdist(walkers.xy + dt * walkers.velocity, detections.xy)
        distances[np.isnan(distances)] = np.inf
        within_gate = distances.min(axis=1) < _PARAMS.gate + _PARAMS.gate_growth * abs(dt)
        keep[distances.argmin(axis=1)[within_gate]] = True
        return detections.take(keep)

    def filter_tracks(self, people: People) -> People:
        """Those outside the zones, and those who walk and were reported in the previous frame."""
        if self.placed:
            inside = self._inside(people.xy)
            if inside.any():
                previous_ids = set(self._reported.ids)
                is_known = np.array([name in previous_ids for name in people.ids])
                people = people.take(~inside | (is_known & _is_walking(people)))
        self._reported = people
        return people

    def _inside(self, xy: Floats) -> Bools:
        inside = np.zeros(len(xy), bool)
        in_circle = cdist(self._centers, xy) <= self._radii[:, None]
        for row in in_circle.any(axis=1).nonzero()[0]:
            near = in_circle[row]
            inside[near] |= inside_polygon(xy[near], self.placed[row].corners)
        return inside


def _is_walking(people: People) -> Bools:
    return length(people.velocity) > WALKING_SPEED
