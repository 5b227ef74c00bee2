"""What a tracker makes of the truth: jitter, drift, wrong facings, dropouts and new ids."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, heading, length, wrap
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.roster import Roster
from socialscene_core.scene import InvolvementLevel, People
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.crowd.style import log_uniform

_DROPOUT_TIME = 1.0  # Mean seconds for which someone stays hidden.
_BLIND_TIME = 20.0  # Mean seconds for which a facing stays known, or unknown.
_LEAST_SPEED = 0.2  # Below this, in m/s, motion gives no heading.
_SHARE = (0.0, 1.0)


@dataclass(frozen=True)
class TrackerNoise(Settings):
    """The defaults are a perfect tracker."""

    position_noise: float = setting(0.0, "Error of positions", unit="m", bounds=(0, 2))
    yaw_noise: float = setting(0.0, "Error of facings", unit="rad", bounds=(0, 3))
    noise_drift: float = setting(0.5, "Share of the errors' variance that lingers", bounds=_SHARE)
    noise_time: float = setting(2.0, "How long an error lingers", unit="s", bounds=(0.01, 1e3))
    yaw_outliers: float = setting(0.0, "Share of facings that are arbitrary", bounds=_SHARE)
    yaw_steps: int = setting(0, "Round facings to so many directions; 0 does not", bounds=(0, 360))
    yaw_unknown: float = setting(0.0, "Share of facings that are unknown", bounds=_SHARE)
    yaw_from_motion: bool = setting(
        False, "Give the heading of those who walk, and no other facing"
    )
    yaw_stated: bool = setting(False, "State each facing's true error, which differs by person")
    dropouts: float = setting(0.0, "Share of the time for which someone is hidden", bounds=(0, 0.9))
    id_changes: float = setting(0.0, "New ids for each person", unit="1/min", bounds=(0, 600))

    @classmethod
    def random(cls, rng: np.random.Generator) -> "TrackerNoise":
        """Anything from motion capture to a laser that sees no facing."""

        def sometimes(chance: float, value: float) -> float:
            return value if rng.random() < chance else 0.0

        # A classifier that knows only a few directions is seldom a good one.
        coarse = rng.random() < 0.12
        yaw_noise = rng.uniform(0.2, 1.1) if coarse else sometimes(0.88, log_uniform(rng, 0.08, 1))
        return cls(
            position_noise=sometimes(0.9, log_uniform(rng, 0.01, 0.14)),
            yaw_noise=yaw_noise,
            noise_drift=rng.uniform(0.3, 1),
            noise_time=log_uniform(rng, 0.7, 60),
            yaw_outliers=sometimes(0.4 + coarse, rng.uniform(0, 0.4 if coarse else 0.15)),
            yaw_steps=int(coarse * rng.choice([4, 4, 8])),
            yaw_unknown=float(rng.choice([0, rng.random(), 1], p=[0.65, 0.08, 0.27])),
            yaw_from_motion=bool(rng.random() < 0.07),
            yaw_stated=bool(rng.random() < 0.25),
            dropouts=sometimes(0.3, rng.uniform(0, 0.15)),
            id_changes=sometimes(0.25, rng.uniform(0, 1.5)),
        )


class NoisyTracker:
    """A stage from true people to reported ones. `reported_ids` maps each true id that was seen."""

    def __init__(self, noise: TrackerNoise, seed: int) -> None:
        self._noise, self._seed = noise, seed
        self._roster = Roster(patience=_DROPOUT_TIME)
        self.reset()

    def reset(self) -> None:
        self._rng = np.random.default_rng([self._seed, 2])
        self._roster.reset()
        self._serials = count(1)
        self._drift, self._luck = np.zeros((0, 3)), np.zeros((0, 5))
        self._aliases: dict[str, str] = {}
        self.reported_ids: dict[str, str] = {}

    def update(self, people: People) -> People:
        noise = self._noise
        slots, elapsed = self._roster.update(people.ids, people.t)
        errors = self._errors(slots, elapsed)
        hidden, flipped, blind, arbitrary, quality = self._lots(slots, elapsed).T
        stddev = noise.yaw_noise * (0.3 + 1.4 * quality if noise.yaw_stated else 1.0)
        yaw = people.yaw + stddev * errors[:, 2]
        yaw = np.where(flipped < noise.yaw_outliers, 2 * np.pi * arbitrary, yaw)
        if noise.yaw_steps:
            step = 2 * np.pi / noise.yaw_steps
            yaw = np.round(yaw / step) * step
        if noise.yaw_from_motion:
            yaw = np.where(length(people.velocity) > _LEAST_SPEED, heading(people.velocity), np.nan)
        seen, ids = hidden >= noise.dropouts, self._renamed(people.ids, elapsed)
        self.reported_ids = {a: b for a, b, on in zip(people.ids, ids, seen, strict=True) if on}
        return People.of(
            people.t,
            self.reported_ids.values(),
            (people.xy + noise.position_noise * errors[:, :2])[seen],
            np.where(blind < noise.yaw_unknown, np.nan, wrap(yaw))[seen],
            yaw_stddev=(stddev * noise.yaw_stated * np.ones(len(people)))[seen],
            frame_id=people.frame_id,
        )

    def relabel(self, labels: Labels) -> Labels:
        """The true labels of the last frame, for the people and the ids that were reported."""
        ids, rows = self.reported_ids, []
        for group, members in labels.members.items():
            if len(seen := sorted(members & ids.keys())) > 1:
                rows += [(group, ids[name], InvolvementLevel.MEMBER) for name in seen]
        groups = {group for group, _, _ in rows}
        for name, (level, group) in labels.associates.items():
            if name in ids and group in groups:
                rows.append((group, ids[name], level))
        return Labels.of(rows)

    def _errors(self, slots: Ints, elapsed: Floats) -> Floats:
        """Errors of x, y and yaw with unit variance: part lingering, part new in each frame."""
        self._drift = self._roster.fitted(self._drift)
        kept = np.exp(-elapsed / self._noise.noise_time)[:, None]
        fresh = self._rng.standard_normal((2, len(slots), 3))
        self._drift[slots] = drift = kept * self._drift[slots] + np.sqrt(1 - kept**2) * fresh[0]
        share = self._noise.noise_drift
        return np.sqrt(share) * drift + np.sqrt(1 - share) * fresh[1]

    def _lots(self, slots: Ints, elapsed: Floats) -> Floats:
        """Five uniform numbers for each person, each drawn again from time to time."""
        self._luck = self._roster.fitted(self._luck)
        lingers = self._noise.noise_time
        lasts = np.array([_DROPOUT_TIME, lingers, _BLIND_TIME, lingers, _BLIND_TIME])
        chance, fresh = self._rng.random((2, len(slots), len(lasts)))
        kept = chance < np.exp(-elapsed[:, None] / lasts)
        self._luck[slots] = lots = np.where(kept, self._luck[slots], fresh)
        return lots

    def _renamed(self, ids: tuple[str, ...], elapsed: Floats) -> list[str]:
        self._aliases = {name: self._aliases.get(name, name) for name in ids}
        chances = np.where(np.isfinite(elapsed), elapsed, 0) * self._noise.id_changes / 60
        for row in np.flatnonzero(self._rng.random(len(ids)) < chances):
            self._aliases[ids[row]] = f"{ids[row]}_{next(self._serials)}"
        return list(self._aliases.values())
