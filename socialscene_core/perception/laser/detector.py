"""Detects people in the scans of a 2D laser at the height of their legs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.constants import DEFAULT_ROBOT_RADIUS
from socialscene_core.common.geometry import EPSILON, Floats, as_xy, direction
from socialscene_core.common.transforms import Transform
from socialscene_core.errors import check_type
from socialscene_core.perception.laser import leg_features
from socialscene_core.perception.laser.leg_networks import (
    PairClass,
    classify_clusters,
    shipped_networks,
)
from socialscene_core.perception.laser.map_filter import map_odds
from socialscene_core.perception.laser.scan_matching import ScanMatcher
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings
from socialscene_core.perception.laser.self_filter import returns_from_robot
from socialscene_core.perception.tracking.orientation_filter import AXIS_ONLY_STDDEV
from socialscene_core.scene import OccupancyGrid, People, Scan
from socialscene_core.settings import Settings, setting


@dataclass(frozen=True)
class _Parameters:
    prior_odds: float = 0.18  # Multiplies all odds. Real rooms have fewer people than in training.
    max_logit: float = 30.0  # Keeps the odds finite.
    min_odds: float = 0.04  # The weakest detection that is reported. It only keeps a track alive.
    min_pair_ratio: float = 0.2  # A pair's probability, over the better leg's odds capped at 1.
    person_radius: float = 0.3  # m. A single cluster this near to a person's leg is part of them.
    leg_radius: float = 0.035  # m, from the surface that the laser sees to the center of a leg.
    pair_stddev: float = 0.05  # m, of a position from two clusters.
    single_stddev: float = 0.15  # m, of a position from one cluster.
    max_stance_width: float = 0.5  # m. Legs further apart do not show the body's axis.


_PARAMS = _Parameters()


@dataclass(frozen=True)
class LaserSettings(Settings):
    detection_range: float = setting(
        15.0,
        "The greatest distance from the laser at which people are detected",
        unit="m",
        bounds=(0.5, 50),
    )
    robot_radius: float = setting(
        DEFAULT_ROBOT_RADIUS,
        "A laser's returns within this distance of the robot's center are from the robot itself",
        unit="m",
        bounds=(0, 2),
    )
    base_frame: str = setting(
        "base_link",
        "The frame at the robot's center. If TF does not place the laser in it, the laser is "
        "taken as the center",
        read_only=True,
    )


class _Candidate(NamedTuple):
    """A possible person: the rows of two clusters, or the row of a single cluster twice."""

    first: int
    second: int
    odds: float


class LaserDetector:
    """Finds legs and pairs them, for one laser. Set `map` to discard its walls and furniture."""

    def __init__(self, settings: LaserSettings | None = None) -> None:
        self.settings = settings or LaserSettings()
        check_type("settings", self.settings, LaserSettings)
        self.map: OccupancyGrid | None = None
        self._networks = shipped_networks()
        self._scan_matcher = ScanMatcher()

    def reset(self) -> None:
        self._scan_matcher.reset()

    def update(
        self,
        scan: Scan,
        map_from_laser: Transform | None = None,
        base_from_laser: Transform | None = None,
    ) -> People:
        """Detections, without ids, in the scan's frame. `map` is used only with `map_from_laser`.

        Weak detections are included, since the tracker weights each by its `confidence`. Returns
        from the robot are left out. Without `base_from_laser`, the laser is at its center.
        """
        check_type("the detector's input", scan, Scan)
        on_robot = returns_from_robot(scan, self.settings.robot_radius, base_from_laser)
        segmented = SegmentedScan(scan, self.settings.detection_range, on_robot)
        match = self._scan_matcher.update(segmented, scan.frame_id.lstrip("/"))
        if not len(segmented.clusters):
            return People.of(scan.t, None, [], frame_id=scan.frame_id)

        features = leg_features.cluster_features(segmented, match)
        leg_logits = classify_clusters(self._networks.cluster, features)
        prior_odds = np.full(len(leg_logits), _PARAMS.prior_odds)
        if self.map is not None and map_from_laser is not None:
            prior_odds *= map_odds(self.map, map_from_laser, segmented)
        leg_odds = np.exp(np.minimum(leg_logits, _PARAMS.max_logit)) * prior_odds

        pairs = self._classify_pairs(segmented, features, leg_logits, prior_odds)
        people = _select_people(pairs, leg_odds, segmented.cluster_distances)
        return _to_detections(people, scan, segmented, features)

    def _classify_pairs(
        self, scan: SegmentedScan, features: Floats, leg_logits: Floats, prior_odds: Floats
    ) -> list[_Candidate]:
        """The pairs of clusters that may be one person, the most probable first.

        A pair's odds are those that both clusters are legs, times the geometric mean of their
        prior odds.
        """
        near, far = leg_features.candidate_pairs(scan, leg_logits)
        if not len(near):
            return []
        inputs = leg_features.pair_features(scan, features, leg_logits, near, far)
        logits = self._networks.pair(inputs)

        # The terms of a softmax. Each has a floor, so that the odds stay finite.
        weights = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float) + EPSILON
        total = weights.sum(axis=1)
        probability = weights[:, PairClass.ONE_PERSON] / total
        odds = total / weights[:, PairClass.CLUTTER] - 1
        odds *= np.sqrt(prior_odds[near] * prior_odds[far])

        better_leg_odds = np.exp(np.minimum(np.maximum(leg_logits[near], leg_logits[far]), 0.0))
        valid = (probability > _PARAMS.min_pair_ratio * better_leg_odds) & (odds > _PARAMS.min_odds)
        order = (-probability).argsort()
        rows = order[valid[order]]
        return list(map(_Candidate, near[rows].tolist(), far[rows].tolist(), odds[rows].tolist()))


def _select_people(
    pairs: list[_Candidate], leg_odds: Floats, cluster_distances: Floats
) -> list[_Candidate]:
    """Greedily choose people who share no cluster: first the pairs, then single clusters.

    A single cluster is someone with one leg in view, or with both legs together.
    """
    people: list[_Candidate] = []
    used: set[int] = set()
    odds = leg_odds.tolist()
    for first, second, pair_odds in pairs:
        if first not in used and second not in used:
            weaker_leg_odds = min(odds[first], odds[second])
            people.append(_Candidate(first, second, max(pair_odds, weaker_leg_odds)))
            used.update((first, second))

    leg_count = np.count_nonzero(leg_odds > _PARAMS.min_odds)
    for row in (-leg_odds).argsort()[:leg_count].tolist():
        if row in used:
            continue
        neighbors = (cluster_distances[row] <= _PARAMS.person_radius).nonzero()[0]
        if used.isdisjoint(neighbors.tolist()):
            people.append(_Candidate(row, row, odds[row]))
            used.add(row)
    return people


def _to_detections(
    people: list[_Candidate], scan: Scan, segmented: SegmentedScan, features: Floats
) -> People:
    """The position, yaw and confidence of each person.

    Two legs that stand still give the body's axis, but not which end of it is the front. The yaw
    is the end that points more towards the laser, and `yaw_stddev` says that it may be the other.
    """
    first = np.array([person.first for person in people], np.intp)
    second = np.array([person.second for person in people], np.intp)
    odds = np.array([person.odds for person in people])
    first_leg = segmented.clusters.center[first]
    second_leg = segmented.clusters.center[second]
    midpoint = (first_leg + second_leg) / 2

    stance = second_leg - first_leg
    towards_laser = np.copysign(1.0, (stance * midpoint.conj()).imag)
    paired = first != second
    static = leg_features.is_static(features)
    standing = paired & static[first] & static[second] & (np.abs(stance) < _PARAMS.max_stance_width)
    return People.of(
        scan.t,
        ids=None,
        xy=as_xy(midpoint + _PARAMS.leg_radius * direction(midpoint)),
        yaw=bearings(1j * stance * towards_laser),
        frame_id=scan.frame_id,
        yaw_stddev=np.where(standing, AXIS_ONLY_STDDEV, np.inf),
        position_stddev=np.where(paired, _PARAMS.pair_stddev, _PARAMS.single_stddev),
        confidence=odds / (1 + odds),
    )
