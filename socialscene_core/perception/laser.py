"""People in the scans of a 2D laser at the height of their legs."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.geometry import Floats, Ints, rotate, unit
from socialscene_core.perception import legs
from socialscene_core.perception.facing import EITHER_WAY_STDDEV
from socialscene_core.perception.hindsight import Hindsight
from socialscene_core.perception.outline import Outline, Points
from socialscene_core.scene import GridMap, People, Scan
from socialscene_core.settings import Settings, setting
from socialscene_core.transforms import Transform

_FAINTEST = 0.04  # the least confidence that is reported; such a detection only keeps a track alive
_CAUTION = 1.0  # taken off every logit: buildings hold more clutter for each person than training
_PAIRED = 0.2  # the least probability at which two legs are taken for one person
_OWN_SPACE = 0.4  # m round a person in which a lone leg is theirs
_LEG_DEPTH = 0.035  # m from the side of a leg that the laser sees to its middle
_PAIR_STDDEV, _LEG_STDDEV = 0.05, 0.15
_WIDEST_STANCE = 0.5

_OCCUPIED = 50
_MAPPED_BONUS = 2.5  # added to the logit of a blob where the map shows open floor
_RING = unit(np.arange(12) * np.pi / 6)
# Points round a blob, 5 cm apart, at which the map must be clear; then points further out.
_TOUCHING = np.vstack([[0.0, 0.0], 0.05 * _RING[::2], 0.1 * _RING])
_AROUND = np.vstack([_TOUCHING, 0.17 * _RING, 0.24 * _RING])


@dataclass(frozen=True)
class LaserSettings(Settings):
    detection_range: float = setting(
        10.0, "How far from the laser people are looked for", unit="m", bounds=(0.5, 50)
    )


class LaserDetector:
    """Finds legs and pairs them, for one laser. Set `map` to discard its walls and furniture."""

    def __init__(self, settings: LaserSettings | None = None) -> None:
        self.settings = settings or LaserSettings()
        self.map: GridMap | None = None
        self._model, self._hindsight = legs.shipped_model(), Hindsight()

    def reset(self) -> None:
        self._hindsight.reset()

    def update(self, scan: Scan, map_from_laser: Transform | None = None) -> People:
        """Detections, without ids, in the scan's frame. The map counts only with the transform.

        A stance gives the body's axis and not which end is the front, and `yaw_stddev` says so.
        """
        outline = Outline(scan, self.settings.detection_range)
        earlier = self._hindsight.update(outline, scan.frame_id.lstrip("/"))
        blobs = outline.centres
        if not len(blobs):
            return People.of(scan.t, None, [], frame_id=scan.frame_id)
        apart = np.abs(blobs[:, None] - blobs)
        features = legs.blob_features(outline, earlier, apart)
        logits, prior = self._model.leg_logits(features), np.full(len(blobs), -_CAUTION)
        if self.map is not None and map_from_laser is not None:
            prior += _map_evidence(self.map, map_from_laser.points(_xy(blobs)))
            logits[np.isinf(prior)] = -30.0
        i, j = legs.nearby_pairs(apart, logits)
        pairings = self._model.pairings(legs.pair_features(outline, features, logits, apart, i, j))
        first, second, odds = _people(np.exp(logits), np.exp(prior), apart, i, j, pairings)

        stance, middle = blobs[second] - blobs[first], (blobs[first] + blobs[second]) / 2
        paired, still = first != second, legs.stands_still(features)
        standing = paired & still[first] & still[second] & (np.abs(stance) < _WIDEST_STANCE)
        return People.of(
            scan.t,
            None,
            _xy(middle * (1 + _LEG_DEPTH / np.maximum(np.abs(middle), _LEG_DEPTH))),
            _across(stance, middle),
            frame_id=scan.frame_id,
            yaw_stddev=np.where(standing, EITHER_WAY_STDDEV, np.inf),
            position_stddev=np.where(paired, _PAIR_STDDEV, _LEG_STDDEV),
            confidence=odds / (1 + odds),
        )


def _people(
    leg_odds: Floats, prior: Floats, apart: Floats, i: Ints, j: Ints, pairings: Floats
) -> tuple[Ints, Ints, Floats]:
    """Each person's two blobs, and the odds that they are a person.

    The likeliest pairs are taken first. A blob that is left over is a person with one leg in
    view, or with both together, and is given twice.
    """
    together = pairings[:, legs.Pairing.PERSON]
    both_legs = 1 / np.maximum(pairings[:, legs.Pairing.CLUTTER], 1e-6) - 1
    pair_odds = np.maximum(both_legs, np.sqrt(leg_odds[i] * leg_odds[j])) * np.sqrt(
        prior[i] * prior[j]
    )
    leg_odds = leg_odds * prior
    likely = together > _PAIRED * np.minimum(np.maximum(leg_odds[i], leg_odds[j]), 1.0)
    pairs = sorted(
        zip(*(a[likely & (pair_odds > _FAINTEST)].tolist() for a in (together, i, j, pair_odds))),
        reverse=True,
    )
    people, taken = [], []
    for _, a, b, odds in pairs:
        if a not in taken and b not in taken:
            people.append((a, b, odds))
            taken += (a, b)
    for a in (-leg_odds).argsort()[: np.count_nonzero(leg_odds > _FAINTEST)].tolist():
        if a not in taken and (not taken or apart[a, taken].min() > 0.3):
            people.append((a, a, leg_odds[a]))
            taken.append(a)
    table = np.array(people).reshape(-1, 3)
    return table[:, 0].astype(np.intp), table[:, 1].astype(np.intp), table[:, 2]


def _across(stance: Points, middle: Points) -> Floats:
    """The direction square to each stance: of the two, the one that is more towards the laser."""
    facing = 1j * stance * np.copysign(1.0, (stance * middle.conj()).imag)
    return np.arctan2(facing.imag, facing.real)


def _map_evidence(grid: GridMap, xy: Floats) -> Floats:
    """What the map adds to the logit of a blob at each of `xy`: -inf on anything that it holds."""
    on_grid = rotate(xy - grid.origin[:2], -grid.origin.yaw)[:, None] + _AROUND
    cells = np.floor(on_grid / grid.resolution)
    inside = ((cells >= 0) & (cells < grid.cells.shape[::-1])).all(axis=2)
    values = np.full(inside.shape, -1)
    columns, rows = cells[inside].astype(np.intp).T
    values[inside] = grid.cells[rows, columns]
    occupied = values > _OCCUPIED
    open_floor = ~occupied.any(axis=1) & (values[:, 0] >= 0)
    return np.where(occupied[:, : len(_TOUCHING)].any(axis=1), -np.inf, _MAPPED_BONUS * open_floor)


def _xy(points: Points) -> Floats:
    return points.view(float).reshape(-1, 2)
