"""Remembers laser hits until the laser has seen their place again."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from socialscene_core.approach.posed_scan import Beams, PosedScan, run_lengths
from socialscene_core.common.geometry import Bools, Floats, Ints, as_points, heading, length, unit
from socialscene_core.common.named_arrays import NamedArrays, concatenate, rows_of
from socialscene_core.common.neighbors import nearest
from socialscene_core.common.transforms import Transform
from socialscene_core.scene import People

LEG_RADIUS = 0.45  # m. A hit this close to a tracked person may be their leg.


@dataclass(frozen=True)
class _Parameters:
    voxel_size: float = 0.04  # m. One point is kept in a square of this size.
    range_tolerance: float = 0.04  # m. A hit this far short of a point still replaces it.
    point_radius: float = 0.02  # m. The beams on both sides of a point must see its place.
    max_age: float = 30.0  # s. A point that is not seen for this long is deleted, if it is far.
    far_distance: float = 3.0  # m, from the laser.
    max_depth: float = 0.05  # m. A point this far inside the robot is gone: the robot is there.
    # m beyond `range_min`. What was this near may have come inside it between two scans.
    max_step: float = 0.3
    hidden_depth: float = 0.08  # m, that an object inside `range_min` is taken to have.
    hidden_points: int = 5  # They stand for such an object, from the robot's edge to its last hit.
    max_shadow: float = np.radians(60)  # rad. A wider run with no return is open space.
    settling_time: float = 8.0  # s. After that, the object is taken to stand where it is marked.
    motion_window: float = 0.8  # s. A hit is moving if its place was free this long ago.
    motion_depth: float = 0.08  # m by which a beam passed that place.
    motion_radius: float = 0.5  # m. A point this close to a moving hit may have moved there.
    proof_time: float = 2.0  # s after its last return, for which a silent beam can clear points.
    leaving_distance: float = 0.8  # m. A person who is seen this far away has taken their legs.


_PARAMS = _Parameters()


@dataclass
class _Points(NamedArrays):
    """A row for each remembered hit."""

    xy: Floats  # (n, 2), m
    last_seen: Floats  # s
    moving: Bools
    person: Ints  # The row in `ObstacleLayer._ids` of the person whose leg it may be, or -1.


class ObstacleLayer:
    """Holds the hits of earlier scans that the newest scan cannot confirm or rule out.

    For each scan, call `mark` with the one before it, and then `clear`.
    """

    def __init__(self) -> None:
        empty = np.zeros(0)
        self._points = _Points(np.zeros((0, 2)), empty, empty.astype(bool), empty.astype(np.intp))
        self._ids: tuple[str, ...] = ()
        self._history: deque[PosedScan] = deque()

    @property
    def xy(self) -> Floats:
        return self._points.xy

    def move(self, new_from_old: Transform) -> None:
        """Follows a jump of the world frame."""
        self._points.xy = new_from_old.points(self._points.xy)
        self._history = deque(laser.moved(new_from_old) for laser in self._history)

    def mark(self, laser: PosedScan, people: People) -> None:
        """Adds a scan's hits. `people` are those whom a sensor saw at that time."""
        self._follow(people)
        xy = laser.hit_xy
        person = np.full(len(xy), -1, np.intp)
        if len(people):
            distances, rows = nearest(xy, people.xy)
            person = np.where(distances < LEG_RADIUS, rows, -1)
        new = _Points(xy, np.full(len(xy), laser.scan.t), self._is_moving(xy), person)
        points = concatenate(new, self._points)
        # The point that is kept in a voxel is the one that the robot would touch first.
        order = np.argsort(length(points.xy - laser.origin))
        voxels = as_points(np.round(points.xy[order] / _PARAMS.voxel_size))
        self._points = points[order[np.unique(voxels, return_index=True)[1]]]
        self._history.append(laser)
        while laser.scan.t - self._history[0].scan.t > _PARAMS.motion_window:
            self._history.popleft()

    def surfaces(self, laser: PosedScan) -> tuple[Floats, Bools]:
        """The (n, 2) points that a new scan should show, and which of them the last one did."""
        points = self._points
        points = points[(points.person < 0) & ~self._is_near(laser)]
        if laser.beams.silent.any():
            points = points[~self._may_have_moved(points, laser)]
        return points.xy, points.last_seen == self._last_time

    def clear(self, laser: PosedScan, people: People, last_return: Floats, to_edge: Floats) -> None:
        """Deletes the points whose place the scan shows, and those that have left.

        `last_return` and `to_edge` are from `BeamClassifier`, with a value for each beam.
        """
        self._follow(people)
        points = self._points
        scan = laser.scan
        distances = length(points.xy - laser.origin)
        adjacent, in_view = laser.adjacent_beams(points.xy, np.ones(len(scan.ranges), bool))
        edge = to_edge[adjacent[0]]
        near = self._is_near(laser)

        seen = self._is_seen(laser, adjacent, last_return)
        expired = scan.t - points.last_seen > _PARAMS.max_age
        expired &= distances > _PARAMS.far_distance
        under_robot = in_view & (distances < edge - _PARAMS.max_depth)
        # Inside `range_min`, what stood beside a person may still be there after they have left.
        left = self._person_has_left(people) & (points.moving | (distances > scan.range_min))
        kept = ~(seen | expired | under_robot | left)

        # What has just come inside `range_min` has an unseen back, and may come nearer still.
        no_return = laser.no_return[adjacent].any(axis=0)
        vanished = kept & near & in_view & no_return & (edge < scan.range_min)
        vanished &= points.last_seen == self._last_time
        hidden = vanished & (distances < scan.range_min + _PARAMS.range_tolerance)
        backs = _along_beams(points[hidden], laser.origin, distances[hidden] + _PARAMS.hidden_depth)
        nearing = vanished & points.moving
        fronts = [
            _along_beams(points[nearing], laser.origin, ranges)
            for ranges in np.linspace(edge[nearing], distances[nearing], _PARAMS.hidden_points)[:-1]
        ]
        # What has left its place, and is seen nowhere near it, has stepped aside into `range_min`.
        sidestepped = seen & ~left & points.moving & near
        outside = sidestepped & (distances >= scan.range_min)
        if outside.any() and laser.hits.any():
            sidestepped[outside] = nearest(points.xy[outside], laser.hit_xy)[0] > _PARAMS.max_step
        shadows = _in_shadows(points[sidestepped], laser, last_return, to_edge)
        self._points = concatenate(points[kept], backs, *fronts, *shadows)

    def cautious_beams(
        self, laser: PosedScan, last_return: Floats, to_edge: Floats
    ) -> Beams | None:
        """The beams to drive by if something has just moved inside `range_min`, or else None.

        It may be anywhere in there. So a beam with no return is blind, and a shadow is a hit.
        """
        points = self._points
        recent = laser.scan.t - points.last_seen < _PARAMS.settling_time
        inside = length(points.xy - laser.origin) < laser.scan.range_min
        if not (points.moving & recent & inside).any():
            return None
        may_hide = laser.no_return & (to_edge < laser.scan.range_min)
        ranges = np.where(may_hide, np.nan, laser.beams.ranges)
        shadow = may_hide & _is_shadow(laser) & np.isfinite(last_return)
        return replace(laser.beams, ranges=np.where(shadow, to_edge, ranges))

    def _is_seen(self, laser: PosedScan, adjacent: Ints, last_return: Floats) -> Bools:
        """Whether the scan shows each point's place. `adjacent` is (2, n), the beams beside it."""
        points = self._points
        offsets = points.xy - laser.origin
        distances = length(offsets)
        sideways = _PARAMS.point_radius * unit(heading(offsets) + np.pi / 2)
        probes = np.vstack([points.xy - sideways, points.xy, points.xy + sideways])
        ranges = laser.ranges_towards(probes).reshape(6, -1)
        # What moves is too wide to hide behind a post, which may itself be too near to measure.
        behind_post = laser.beams.behind_post | (_is_shadow(laser) & np.isinf(last_return))
        if behind_post.any():
            beside_posts = laser.ranges_towards(probes, behind_post).reshape(6, -1)
            ranges = np.where(points.moving, beside_posts, ranges)
        passed = (ranges > distances - _PARAMS.range_tolerance).all(axis=0)
        # A thin pole inside `range_min` looks like a few lost beams.
        too_near = distances < laser.scan.range_min + _PARAMS.range_tolerance
        passed &= ~(too_near & laser.beams.dropout[adjacent].any(axis=0))
        # A return proves that nothing is before it. No return is also what a near object gives.
        all_returned = np.isfinite(ranges).all(axis=0)
        could_return = ~self._is_near(laser) & (distances < laser.scan.range_max)
        # A silent beam may be masked, unless it has just returned from something else.
        silent = passed & ~all_returned & laser.beams.silent[adjacent].any(axis=0)
        beam_returned = last_return[adjacent].max(axis=0)
        proven = beam_returned > points.last_seen
        proven[silent] |= self._may_have_moved(points[silent], laser)
        proven &= laser.scan.t - beam_returned < _PARAMS.proof_time
        return np.asarray(passed & (all_returned | (could_return & (proven | ~silent))))

    @property
    def _last_time(self) -> float:
        return self._history[-1].scan.t if self._history else -np.inf

    def _follow(self, people: People) -> None:
        """Adds new people to `_ids`, and drops those who have no points."""
        person = self._points.person
        with_points = (self._ids[row] for row in np.unique(person[person >= 0]))
        ids = tuple(dict.fromkeys([*people.ids, *with_points]))
        self._points.person = np.append(rows_of(self._ids, ids), -1)[person]
        self._ids = ids

    def _person_has_left(self, people: People) -> Bools:
        points = self._points
        left = (points.person >= 0) & (points.person < len(people))
        distances = length(points.xy[left] - people.xy[points.person[left]])
        left[left] = distances > _PARAMS.leaving_distance
        return left

    def _is_near(self, laser: PosedScan) -> Bools:
        return length(self._points.xy - laser.origin) < laser.scan.range_min + _PARAMS.max_step

    def _is_moving(self, xy: Floats) -> Bools:
        """Whether each of (n, 2) hits is in a place that the oldest recent scan saw to be free."""
        if not self._history:
            return np.zeros(len(xy), bool)
        before = self._history[0]
        distances = length(xy - before.origin)
        ranges = before.ranges_towards(xy).min(axis=0)
        ranges = np.minimum(ranges, before.scan.range_max - _PARAMS.max_step)
        return (ranges > distances + _PARAMS.motion_depth) & (distances > before.scan.range_min)

    def _may_have_moved(self, points: _Points, laser: PosedScan) -> Bools:
        """Whether each point was moving, or is close to a hit of the scan that is."""
        if not len(points):
            return points.moving
        moving_xy = laser.hit_xy[self._is_moving(laser.hit_xy)]
        if not len(moving_xy):
            return points.moving
        return points.moving | (nearest(points.xy, moving_xy)[0] < _PARAMS.motion_radius)


def _is_shadow(laser: PosedScan) -> Bools:
    """The beams in narrow runs with no return, as behind an object inside `range_min`."""
    scan = laser.scan
    widths = run_lengths(laser.no_return, scan) * abs(scan.angle_increment)
    return laser.no_return & (widths < _PARAMS.max_shadow)


def _in_shadows(
    points: _Points, laser: PosedScan, last_return: Floats, to_edge: Floats
) -> list[_Points]:
    """Where an object may be that has left these points, and is now inside `range_min`.

    It still hides what is behind it, so it fills the narrow runs of beams with no return nearby.
    """
    if not len(points):
        return []
    scan = laser.scan
    just_returned = scan.t - last_return < _PARAMS.proof_time
    beams = np.flatnonzero(_is_shadow(laser) & just_returned & (to_edge < scan.range_min))
    vectors = laser.world_from_laser.vectors(unit(scan.angles[beams]))
    distances, rows = nearest(laser.origin + scan.range_min * vectors, points.xy)
    close = distances < _PARAMS.max_step
    far_end = scan.range_min + _PARAMS.hidden_depth
    return [
        replace(points[rows[close]], xy=laser.origin + ranges[:, None] * vectors[close])
        for ranges in np.linspace(to_edge[beams[close]], far_end, _PARAMS.hidden_points)
    ]


def _along_beams(points: _Points, origin: Floats, ranges: Floats) -> _Points:
    """Copies of the points, at other distances from the laser."""
    return replace(points, xy=origin + ranges[:, None] * unit(heading(points.xy - origin)))
