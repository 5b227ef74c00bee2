"""Games, and scenes that only look like games, in every style, size, tempo and tracking quality."""

from dataclasses import replace

import numpy as np

from socialscene_core.common.geometry import Floats, unit
from socialscene_core.io.tables.roles import LabelledRoles
from socialscene_core.learning.shipped.data.street import Street
from socialscene_core.play.roles import Role
from socialscene_core.scene import People
from socialscene_core.simulation.crowd.style import Style, log_uniform
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.play.joggers import Joggers
from socialscene_core.simulation.play.moreno_poppe import LINE_UPS, PaperRun, PaperTag
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.play.record import PlayScene, record
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise
from socialscene_core.simulation.tag import TagGame

_RATES, _RATE_SHARES = (2.5, 5.0, 10.0, 15.0, 30.0), (0.12, 0.28, 0.45, 0.08, 0.07)
_PAVEMENT = (5.0, -4.0)  # Where a street passes the field.


class _Crowd:
    """People who mingle or pass by."""

    def __init__(self, seed: int, style: Style) -> None:
        self.t, self.role = 0.0, np.full(style.people, Role.NONE, np.intp)
        self._scene = Mingling(seed, style=style)

    def step(self, dt: float) -> People:
        self.t += dt
        return self._scene.step(dt)


class _Retold:
    """A scene at another size and tempo, whose positions may be smoothed or come in jerks."""

    def __init__(
        self, scene: PlayScene, size: float, tempo: float, rng: np.random.Generator
    ) -> None:
        self.t, self.role = 0.0, scene.role
        self._scene, self._rng, self._size, self._tempo = scene, rng, size, tempo
        self._stutter = rng.uniform(0, 0.25) * (rng.random() < 0.15)
        self._smoothing = rng.uniform(0.05, 0.35) if rng.random() < 0.3 else 1e-6
        self._shown: Floats | None = None

    def step(self, dt: float) -> People:
        people = self._scene.step(dt * self._tempo)
        self.t, self.role, xy = self.t + dt, self._scene.role, people.xy * self._size
        if self._shown is not None:
            xy += (self._shown - xy) * np.exp(-dt * self._tempo / self._smoothing)
            xy = np.where(self._rng.random((len(xy), 1)) < self._stutter, self._shown, xy)
        self._shown = xy
        return replace(people, t=self.t, xy=xy)


class _Watched:
    """A scene with spectators who stand round it, and pedestrians who may pass beside it."""

    def __init__(self, scene: PlayScene, seed: int, rng: np.random.Generator) -> None:
        self.t, self.role = 0.0, scene.role
        self._scene, self._street = scene, Street(seed) if rng.random() < 0.4 else None
        count = rng.integers(1, 12)
        self._spots = 5 + unit(rng.uniform(0, 2 * np.pi, count)) * rng.uniform(4, 9, (count, 1))

    def step(self, dt: float) -> People:
        self.t += dt
        players = self._scene.step(dt)
        ids = [*players.ids, *(f"s{i}" for i in range(len(self._spots)))]
        xy = [players.xy, self._spots]
        if self._street:
            passing = self._street.step(dt)
            ids, xy = ids + [f"p{name}" for name in passing.ids], [*xy, passing.xy + _PAVEMENT]
        self.role = np.pad(self._scene.role, (0, len(ids) - len(players)))
        return People.of(self.t, ids, np.vstack(xy))


def varied_play(seed: int, kind: str, duration: float) -> list[LabelledRoles]:
    """A game ("lifelike", "paper", "frantic"), none ("run", "joggers", "crowd", "street",
    "plaza"), or either, among bystanders ("watched") or badly tracked ("patchy").
    """
    rng = np.random.default_rng([seed, 5])
    scene: PlayScene
    if kind == "street":
        scene = Street(seed)
    elif kind == "watched":
        inner = rng.choice(["lifelike", "paper", "run"], p=[0.55, 0.15, 0.3])
        scene = _Watched(_Retold(*_scene(seed, inner, rng), rng), seed, rng)
    elif kind == "plaza":
        return _plaza(seed, duration, rng)
    elif kind == "patchy":
        return _patchy(seed, duration, rng)
    else:
        scene = _Retold(*_scene(seed, kind, rng), rng)
    noise = TrackerNoise(
        position_noise=rng.choice([0.0, 0.05, rng.uniform(0, 0.12)]),
        noise_drift=rng.choice([0.0, rng.uniform(0, 0.8)]),
        dropouts=rng.choice([0.0, 0.05], p=[0.8, 0.2]),
    )
    rate = rng.choice(_RATES, p=_RATE_SHARES)
    return record(scene, seed, duration, rate, noise)


def _plaza(seed: int, duration: float, rng: np.random.Generator) -> list[LabelledRoles]:
    """Many people or few on the move, smoothly tracked a few times a second."""
    scene: PlayScene = Street(seed)
    if rng.random() < 0.4:
        style = Style(people=int(rng.integers(15, 50)), passing=rng.uniform(0.4, 1), area_each=8.0)
        scene = _Crowd(seed, replace(style, pace=rng.uniform(1, 1.6)))
    noise = TrackerNoise(position_noise=rng.uniform(0, 0.1), noise_drift=0.9)
    return record(scene, seed, 1.5 * duration, rng.choice([1.0, 2.0, 2.5, 3.0]), noise)


def _patchy(seed: int, duration: float, rng: np.random.Generator) -> list[LabelledRoles]:
    """As a laser on the floor tracks people: late, often hidden, and under one id after another."""
    noise = TrackerNoise(
        position_noise=rng.uniform(0.04, 0.15),
        noise_drift=0.9,
        noise_time=0.4,
        dropouts=rng.uniform(0.05, 0.3),
        id_changes=rng.uniform(0, 10),
    )
    kind = rng.choice(["lifelike", "crowd", "run"], p=[0.7, 0.15, 0.15])
    scene, _, tempo = _scene(seed, kind, rng)
    if kind == "lifelike" and rng.random() < 0.6:
        scene, tempo = TagGame(seed, style=TagStyle(int(rng.integers(3, 8)), game_time=25.0)), 1.0
    return record(_Retold(scene, 1.0, tempo, rng), seed, duration, noise=noise)


def _scene(seed: int, kind: str, rng: np.random.Generator) -> tuple[PlayScene, float, float]:
    """The scene, and the size and tempo at which to tell it."""
    if kind == "crowd":
        style = replace(Style.random(rng), people=round(log_uniform(rng, 3, 25)))
        passing = rng.choice([style.passing, 1.0])
        return _Crowd(seed, replace(style, passing=passing)), 1.0, log_uniform(rng, 0.9, 1.6)
    if kind == "frantic":
        duel = replace(TagStyle.random(rng), players=2, taggers=1, misses=1.0, game_time=100.0)
        room = Room(rng.uniform(5, 10), rng.uniform(2, 6))
        return TagGame(seed, room, duel), rng.uniform(1, 1.6), rng.uniform(1.3, 2.5)
    taggers, runners = LINE_UPS[rng.integers(len(LINE_UPS))]
    if kind == "joggers":
        return Joggers(seed, taggers + runners), 1.0, 1.0
    room, size, tempo = Room(10.0, 10.0), 1.0, 1.0
    if rng.random() < (0.7 if kind == "lifelike" else 0.4):
        width = log_uniform(rng, 6, 22)
        room = Room(width, width * rng.uniform(0.5, 1))
    if rng.random() < (0.5 if kind == "lifelike" else 0.25):
        size, tempo = log_uniform(rng, 0.75, 1.4), log_uniform(rng, 0.35, 2.0)
    if kind == "lifelike":
        return TagGame(seed, room, TagStyle.random(rng)), size, tempo
    if kind == "paper":
        return PaperTag(seed, taggers, runners, room), size, tempo
    return PaperRun(seed, taggers + runners, room), size, tempo
