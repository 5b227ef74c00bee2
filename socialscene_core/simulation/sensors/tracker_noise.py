"""Adds a tracker's errors to the ground truth: noise, drift, wrong yaws, dropouts and new ids."""

from dataclasses import dataclass, fields
from itertools import compress, count

import numpy as np

from socialscene_core.common.geometry import Floats, heading, length, wrap
from socialscene_core.common.named_arrays import NamedArrays
from socialscene_core.common.person_state import PersonState
from socialscene_core.io.tables.dataset import Labels
from socialscene_core.scene import InvolvementLevel, People
from socialscene_core.settings import Settings, setting
from socialscene_core.simulation.crowd.style import log_uniform


@dataclass(frozen=True)
class _Parameters:
    dropout_duration: float = 1.0  # s, the mean for which someone stays hidden.
    yaw_quality_duration: float = 20.0  # s, the mean for which a yaw stays known, or as accurate.
    min_yaw_noise_scale: float = 0.3  # With `yaw_stated`, a person's error is scaled by this...
    yaw_noise_scale_range: float = 1.4  # ...plus up to this, so by 1 on average.
    min_heading_speed: float = 0.2  # m/s. Slower motion gives no heading.


_PARAMS = _Parameters()
_FRACTION = (0.0, 1.0)


@dataclass(frozen=True)
class TrackerNoise(Settings):
    """The size of each kind of error. The defaults are a perfect tracker."""

    position_noise: float = setting(0.0, "Standard deviation of positions", unit="m", bounds=(0, 2))
    yaw_noise: float = setting(0.0, "Standard deviation of yaws", unit="rad", bounds=(0, 3))
    noise_drift: float = setting(
        0.5, "Fraction of the errors' variance that is correlated over time", bounds=_FRACTION
    )
    noise_time: float = setting(2.0, "Correlation time of the errors", unit="s", bounds=(0.01, 1e3))
    yaw_outliers: float = setting(0.0, "Fraction of yaws that are random", bounds=_FRACTION)
    yaw_steps: int = setting(
        0, "Round yaws to this many directions; 0 does not round", bounds=(0, 360)
    )
    yaw_unknown: float = setting(0.0, "Fraction of yaws that are unknown", bounds=_FRACTION)
    yaw_from_motion: bool = setting(
        False, "Report the direction of motion as the yaw, and no yaw for people who stand"
    )
    yaw_stated: bool = setting(
        False, "Vary the yaw's standard deviation between people, and report it"
    )
    dropouts: float = setting(
        0.0, "Fraction of the time for which a person is not reported", bounds=(0, 0.9)
    )
    id_changes: float = setting(
        0.0, "Rate at which a person gets a new id", unit="1/min", bounds=(0, 600)
    )

    @classmethod
    def random(cls, rng: np.random.Generator) -> "TrackerNoise":
        """Random errors, from those of motion capture to those of a laser that measures no yaw."""

        def or_zero(probability: float, value: float) -> float:
            """`value` with this probability, and otherwise 0."""
            return value if rng.random() < probability else 0.0

        # A classifier that knows only a few directions usually has large errors and outliers too.
        coarse = rng.random() < 0.12
        yaw_noise = rng.uniform(0.2, 1.1) if coarse else or_zero(0.88, log_uniform(rng, 0.08, 1))
        outliers_probability = 1.0 if coarse else 0.4
        max_outliers = 0.4 if coarse else 0.15
        return cls(
            position_noise=or_zero(0.9, log_uniform(rng, 0.01, 0.14)),
            yaw_noise=yaw_noise,
            noise_drift=rng.uniform(0.3, 1),
            noise_time=log_uniform(rng, 0.7, 60),
            yaw_outliers=or_zero(outliers_probability, rng.uniform(0, max_outliers)),
            yaw_steps=int(coarse * rng.choice([4, 4, 8])),
            yaw_unknown=float(rng.choice([0, rng.random(), 1], p=[0.65, 0.08, 0.27])),
            yaw_from_motion=bool(rng.random() < 0.07),
            yaw_stated=bool(rng.random() < 0.25),
            dropouts=or_zero(0.3, rng.uniform(0, 0.15)),
            id_changes=or_zero(0.25, rng.uniform(0, 1.5)),
        )


@dataclass
class _HeldSamples(NamedArrays):
    """Uniform random numbers from 0 to 1 for each person. Each is held for a random time."""

    dropout: Floats  # The person is hidden while this is below `TrackerNoise.dropouts`.
    outlier: Floats  # Their yaw is random while this is below `yaw_outliers`.
    unknown: Floats  # Their yaw is unknown while this is below `yaw_unknown`.
    outlier_yaw: Floats  # That random yaw, in turns.
    yaw_noise_scale: Floats  # The size of their yaw's error, with `yaw_stated`.


@dataclass
class _ErrorState(NamedArrays):
    drift: Floats  # (n, 3): the correlated errors of x, y and yaw, with unit variance.
    held: _HeldSamples

    @classmethod
    def zeros(cls, count: int) -> "_ErrorState":
        held = _HeldSamples(*[np.zeros(count) for _ in fields(_HeldSamples)])
        return cls(np.zeros((count, 3)), held)


class NoisyTracker:
    """A stage from true people to reported ones.

    `reported_ids` maps the true id of each person in the last output to the id that they had there.
    """

    def __init__(self, noise: TrackerNoise, seed: int) -> None:
        self._noise = noise
        self._seed = seed
        self._state = PersonState(_ErrorState.zeros, max_age=_PARAMS.dropout_duration)
        self._hold_times = {  # s, the mean for each of `_HeldSamples`.
            "dropout": _PARAMS.dropout_duration,
            "outlier": noise.noise_time,
            "unknown": _PARAMS.yaw_quality_duration,
            "outlier_yaw": noise.noise_time,
            "yaw_noise_scale": _PARAMS.yaw_quality_duration,
        }
        self.reset()

    def reset(self) -> None:
        self._rng = np.random.default_rng([self._seed, 2])
        self._state.reset()
        self._id_suffixes = count(1)
        self._current_ids: dict[str, str] = {}  # By true id, for hidden people too.
        self.reported_ids: dict[str, str] = {}

    def update(self, people: People) -> People:
        noise = self._noise
        dt = self._state.begin_frame(people.ids, people.t)
        position_error, yaw_error = self._sample_errors(dt)
        held = self._resample_held(dt)
        self._change_ids(people.ids, dt)

        yaw_stddev = np.full(len(people), noise.yaw_noise)
        if noise.yaw_stated:
            extra = _PARAMS.yaw_noise_scale_range * held.yaw_noise_scale
            yaw_stddev *= _PARAMS.min_yaw_noise_scale + extra
        yaw = self._reported_yaw(people, yaw_stddev * yaw_error, held)
        xy = people.xy + noise.position_noise * position_error
        seen = held.dropout >= noise.dropouts
        self.reported_ids = {name: self._current_ids[name] for name in compress(people.ids, seen)}
        return People.of(
            people.t,
            self.reported_ids.values(),
            xy[seen],
            yaw[seen],
            yaw_stddev=yaw_stddev[seen] if noise.yaw_stated else 0.0,
            frame_id=people.frame_id,
        )

    def relabel(self, labels: Labels) -> Labels:
        """The true labels of the last frame, for the people and the ids that were reported."""
        ids = self.reported_ids
        entries = []
        for group, members in labels.members.items():
            seen = sorted(members & ids.keys())
            if len(seen) > 1:
                entries += [(group, ids[name], InvolvementLevel.MEMBER) for name in seen]
        groups = {group for group, _, _ in entries}
        for name, (level, group) in labels.associates.items():
            if name in ids and group in groups:
                entries.append((group, ids[name], level))
        return Labels.of(entries)

    def _reported_yaw(self, people: People, error: Floats, held: _HeldSamples) -> Floats:
        """Each person's yaw as it is reported, or NaN where it is unknown."""
        noise = self._noise
        is_outlier = held.outlier < noise.yaw_outliers
        yaw = np.where(is_outlier, 2 * np.pi * held.outlier_yaw, people.yaw + error)
        if noise.yaw_steps:
            step = 2 * np.pi / noise.yaw_steps
            yaw = np.round(yaw / step) * step
        if noise.yaw_from_motion:
            moves = length(people.velocity) > _PARAMS.min_heading_speed
            yaw = np.where(moves, heading(people.velocity), np.nan)
        return np.where(held.unknown < noise.yaw_unknown, np.nan, wrap(yaw))

    def _sample_errors(self, dt: Floats) -> tuple[Floats, Floats]:
        """Errors of position (n, 2) and yaw (n,), with unit variance: drift plus white noise.

        drift = k drift + sqrt(1 - k²) N(0, 1), where k = exp(-dt / noise_time).
        """
        state = self._state.rows
        correlation = np.exp(-dt / self._noise.noise_time)[:, None]
        drift_step, white_noise = self._rng.standard_normal((2, *state.drift.shape))
        state.drift = correlation * state.drift + np.sqrt(1 - correlation**2) * drift_step
        fraction = self._noise.noise_drift
        errors = np.sqrt(fraction) * state.drift + np.sqrt(1 - fraction) * white_noise
        return errors[:, :2], errors[:, 2]

    def _resample_held(self, dt: Floats) -> _HeldSamples:
        """Keep each held sample with probability exp(-dt / its hold time), or else replace it."""
        held = self._state.rows.held
        hold_times = np.array(list(self._hold_times.values()))
        trials, new_samples = self._rng.random((2, len(dt), len(hold_times)))
        expired = trials >= np.exp(-dt[:, None] / hold_times)
        for column, name in enumerate(self._hold_times):
            np.copyto(getattr(held, name), new_samples[:, column], where=expired[:, column])
        return held

    def _change_ids(self, true_ids: tuple[str, ...], dt: Floats) -> None:
        """Give some people a new id, which is their true id with a suffix."""
        self._current_ids = {name: self._current_ids.get(name, name) for name in true_ids}
        probability = np.where(np.isfinite(dt), dt, 0) * self._noise.id_changes / 60
        for row in np.flatnonzero(self._rng.random(len(true_ids)) < probability):
            self._current_ids[true_ids[row]] = f"{true_ids[row]}_{next(self._id_suffixes)}"
