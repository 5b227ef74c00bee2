"""People in the scans of a 2D laser at the height of their legs."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, as_xy, direction
from socialscene_core.common.transforms import Transform
from socialscene_core.perception.laser import leg_features
from socialscene_core.perception.laser.map_filter import map_odds
from socialscene_core.perception.laser.scan_matching import ScanMatcher
from socialscene_core.perception.laser.segmentation import SegmentedScan, bearings
from socialscene_core.perception.tracking.orientation_filter import EITHER_WAY_STDDEV
from socialscene_core.scene import OccupancyGrid, People, Scan
from socialscene_core.settings import Settings, setting

_PRIOR = 0.18  # multiplies all odds: buildings hold fewer people than the training scenes do
_FAINTEST = 0.04  # the least odds that are reported; such a detection only keeps a track alive
_PAIRED = 0.2  # the least share of a leg's probability that its pairing must have
_OWN_SPACE = 0.3  # m round a person's leg in which another lone blob is theirs too
_LEG_DEPTH = 0.035  # m from the side of a leg that the laser sees to its middle
_PAIR_STDDEV, _LEG_STDDEV = 0.05, 0.15
_WIDEST_STANCE = 0.5


@dataclass(frozen=True)
class LaserSettings(Settings):
    detection_range: float = setting(
        15.0, "How far from the laser people are looked for", unit="m", bounds=(0.5, 50)
    )


class LaserDetector:
    """Finds legs and pairs them, for one laser. Set `map` to discard its walls and furniture."""

    def __init__(self, settings: LaserSettings | None = None) -> None:
        self.settings = settings or LaserSettings()
        self.map: OccupancyGrid | None = None
        self._blob_network, self._pair_network = leg_features.shipped_networks()
        self._hindsight = ScanMatcher()

    def reset(self) -> None:
        self._hindsight.reset()

    def update(self, scan: Scan, map_from_laser: Transform | None = None) -> People:
        """Detections, without ids, in the scan's frame. The map counts only with the transform.

        Faint detections are included, for the tracker to weigh by their `confidence`.
        """
        outline = SegmentedScan(scan, self.settings.detection_range)
        earlier = self._hindsight.update(outline, scan.frame_id.lstrip("/"))
        if not len(outline.centres):
            return People.of(scan.t, None, [], frame_id=scan.frame_id)
        features = leg_features.blob_features(outline, earlier)
        logits = leg_features.leg_logits(self._blob_network, features)
        prior = np.full(len(logits), _PRIOR)
        if self.map is not None and map_from_laser is not None:
            prior *= map_odds(self.map, map_from_laser, outline)
        leg_odds = np.exp(np.minimum(logits, 30.0)) * prior
        pairs = self._pairs(outline, features, logits, prior)
        first, second, odds = _chosen(pairs, leg_odds, outline.apart)
        return _detections(scan, outline, features, first, second, odds)

    def _pairs(
        self, outline: SegmentedScan, features: Floats, logits: Floats, prior: Floats
    ) -> list[tuple[int, int, float]]:
        """Two blobs that may be one person, and the odds that they are legs; likeliest first."""
        i, j = leg_features.nearby_pairs(outline, logits)
        if not len(i):
            return []
        scores = self._pair_network(leg_features.pair_features(outline, features, logits, i, j))
        chances = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=float) + 1e-9
        total, clutter = chances.sum(axis=1), chances[:, leg_features.PairClass.CLUTTER]
        together = chances[:, leg_features.PairClass.PERSON] / total
        odds = (total / clutter - 1) * np.sqrt(prior[i] * prior[j])
        surer_leg = np.exp(np.minimum(np.maximum(logits[i], logits[j]), 0.0))
        order = (-together).argsort()
        order = order[((together > _PAIRED * surer_leg) & (odds > _FAINTEST))[order]]
        return list(zip(i[order].tolist(), j[order].tolist(), odds[order].tolist(), strict=True))


def _chosen(
    pairs: list[tuple[int, int, float]], leg_odds: Floats, apart: Floats
) -> tuple[Ints, Ints, Floats]:
    """Each person's two blobs, and the odds that they are a person.

    A blob that is left over is someone with one leg in view, or both together: it is given twice.
    """
    people: list[tuple[int, int, float]] = []
    taken: list[int] = []
    for a, b, odds in pairs:
        if a not in taken and b not in taken:
            people.append((a, b, max(odds, min(leg_odds[a], leg_odds[b]))))
            taken += (a, b)
    for a in (-leg_odds).argsort()[: np.count_nonzero(leg_odds > _FAINTEST)].tolist():
        if a not in taken and apart[a, taken].min(initial=np.inf) > _OWN_SPACE:
            people.append((a, a, leg_odds[a]))
            taken.append(a)
    first, second, all_odds = np.array(people).reshape(-1, 3).T
    return first.astype(np.intp), second.astype(np.intp), all_odds


def _detections(
    scan: Scan, outline: SegmentedScan, features: Floats, first: Ints, second: Ints, odds: Floats
) -> People:
    """Two legs that stand still give the body's axis, but not which end of it is the front.

    The yaw is the end that is more towards the laser, and `yaw_stddev` admits the other.
    """
    one, other = outline.centres[first], outline.centres[second]
    stance, middle = other - one, (one + other) / 2
    paired, still = first != second, leg_features.unmoved(features)
    standing = paired & still[first] & still[second] & (np.abs(stance) < _WIDEST_STANCE)
    return People.of(
        scan.t,
        None,
        as_xy(middle + _LEG_DEPTH * direction(middle)),
        bearings(1j * stance * np.copysign(1.0, (stance * middle.conj()).imag)),
        frame_id=scan.frame_id,
        yaw_stddev=np.where(standing, EITHER_WAY_STDDEV, np.inf),
        position_stddev=np.where(paired, _PAIR_STDDEV, _LEG_STDDEV),
        confidence=odds / (1 + odds),
    )
