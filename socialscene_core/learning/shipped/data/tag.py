"""Training scenes for the game network: games of tag, and other motion that resembles them.

Style, size, speed and tracking quality are all random.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Floats, unit
from socialscene_core.io.tables.role_labels import LabelledRoles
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

Range = tuple[float, float]  # The limits of a random value.


@dataclass(frozen=True)
class _Parameters:
    """A range of integers excludes its upper limit. A fraction is a fraction of the recordings."""

    # The tracker.
    frame_rates: tuple[float, ...] = (2.5, 5.0, 10.0, 15.0, 30.0)  # Hz
    frame_rate_fractions: tuple[float, ...] = (0.12, 0.28, 0.45, 0.08, 0.07)
    repeating_fraction: float = 0.15  # The tracker sometimes repeats a person's last position.
    repeat_probability: Range = (0, 0.25)  # For each person and frame, in such a recording.
    smoothed_fraction: float = 0.3  # The tracker low-pass filters its positions.
    smoothing_time: Range = (0.05, 0.35)  # s
    no_smoothing_time: float = 1e-6  # s. A time constant that leaves positions as they are.

    # The kinds "lifelike", "paper" and "run".
    default_room_side: float = 10.0  # m
    lifelike_random_room_fraction: float = 0.7
    paper_random_room_fraction: float = 0.4
    room_width: Range = (6, 22)  # m
    room_aspect: Range = (0.5, 1)  # Depth / width.
    lifelike_rescaled_fraction: float = 0.5
    paper_rescaled_fraction: float = 0.25
    space_scale: Range = (0.75, 1.4)
    time_scale: Range = (0.35, 2.0)

    # The kind "crowd".
    crowd_size: Range = (3, 25)  # people
    crowd_time_scale: Range = (0.9, 1.6)

    # The kind "frantic".
    duel_room_width: Range = (5, 10)  # m
    duel_room_depth: Range = (2, 6)  # m
    duel_space_scale: Range = (1, 1.6)
    duel_time_scale: Range = (1.3, 2.5)

    # The kind "watched".
    watched_kinds: tuple[str, ...] = ("lifelike", "paper", "run")
    watched_kind_fractions: tuple[float, ...] = (0.55, 0.15, 0.3)
    spectator_count: tuple[int, int] = (1, 12)
    spectator_distance: Range = (4, 9)  # m from the center of the default room.
    watched_street_fraction: float = 0.4  # Pedestrians pass beside the scene.
    street_center: tuple[float, float] = (5.0, -4.0)  # m, x and y.

    # The kind "plaza".
    plaza_crowd_fraction: float = 0.4  # The others are streets.
    plaza_crowd_size: tuple[int, int] = (15, 50)  # people
    plaza_frame_rates: tuple[float, ...] = (1.0, 2.0, 2.5, 3.0)  # Hz
    plaza_duration_factor: float = 1.5

    # The kind "patchy".
    patchy_kinds: tuple[str, ...] = ("lifelike", "crowd", "run")
    patchy_kind_fractions: tuple[float, ...] = (0.7, 0.15, 0.15)
    patchy_default_game_fraction: float = 0.6  # Of its games: those in the default style.
    patchy_players: tuple[int, int] = (3, 8)  # In such a game.


_PARAMS = _Parameters()


class _ScaledScene(NamedTuple):
    """A simulator, and the factors by which to enlarge it and to speed it up."""

    scene: PlayScene
    space_scale: float = 1.0
    time_scale: float = 1.0


class _Crowd:
    """People who mingle or pass by, as a `PlayScene` in which nobody has a role."""

    def __init__(self, seed: int, style: Style) -> None:
        self.t = 0.0
        self.role = np.full(style.people, Role.NONE, np.intp)
        self._scene = Mingling(seed, style=style)

    def step(self, dt: float) -> People:
        self.t += dt
        return self._scene.step(dt)


class _Augmented:
    """A scene that is scaled in space and time, and whose positions may be smoothed or repeated."""

    def __init__(self, scaled: _ScaledScene, rng: np.random.Generator) -> None:
        self.t = 0.0
        self.role = scaled.scene.role
        self._scaled = scaled
        self._rng = rng
        self._repeat_probability = rng.uniform(*_PARAMS.repeat_probability)
        if rng.random() >= _PARAMS.repeating_fraction:
            self._repeat_probability = 0.0
        self._smoothing_time = _PARAMS.no_smoothing_time
        if rng.random() < _PARAMS.smoothed_fraction:
            self._smoothing_time = rng.uniform(*_PARAMS.smoothing_time)
        self._previous_xy: Floats | None = None

    def step(self, dt: float) -> People:
        scene, space_scale, time_scale = self._scaled
        people = scene.step(dt * time_scale)
        self.t += dt
        self.role = scene.role
        xy = people.xy * space_scale
        if self._previous_xy is not None:
            xy += (self._previous_xy - xy) * np.exp(-dt * time_scale / self._smoothing_time)
            is_repeated = self._rng.random((len(xy), 1)) < self._repeat_probability
            xy = np.where(is_repeated, self._previous_xy, xy)
        self._previous_xy = xy
        return replace(people, t=self.t, xy=xy)


class _WithSpectators:
    """A scene with spectators who stand around it, and sometimes with a street beside it."""

    def __init__(self, scene: PlayScene, seed: int, rng: np.random.Generator) -> None:
        self.t = 0.0
        self.role = scene.role
        self._scene = scene
        self._street = Street(seed) if rng.random() < _PARAMS.watched_street_fraction else None
        count = rng.integers(*_PARAMS.spectator_count)
        directions = unit(rng.uniform(0, 2 * np.pi, count))
        distances = rng.uniform(*_PARAMS.spectator_distance, (count, 1))
        self._spectator_xy = _PARAMS.default_room_side / 2 + directions * distances

    def step(self, dt: float) -> People:
        self.t += dt
        players = self._scene.step(dt)
        ids = [*players.ids, *(f"s{index}" for index in range(len(self._spectator_xy)))]
        xy = [players.xy, self._spectator_xy]
        if self._street:
            pedestrians = self._street.step(dt)
            ids += [f"p{person_id}" for person_id in pedestrians.ids]
            xy.append(pedestrians.xy + _PARAMS.street_center)
        added = len(ids) - len(players)
        self.role = np.pad(self._scene.role, (0, added), constant_values=Role.NONE)
        return People.of(self.t, ids, np.vstack(xy))


def varied_play(seed: int, kind: str, duration: float) -> list[LabelledRoles]:
    """A random recording of about `duration` seconds, of one of these kinds:

    Kind       Game     Scene
    lifelike   yes      `TagGame`
    paper      yes      Moreno and Poppe's simulated game
    frantic    yes      Two fast players in a small room, whose touches all miss
    run        no       Moreno and Poppe's people who only run about
    joggers    no       Joggers who run one behind another
    crowd      no       People who mingle or pass by
    street     no       Pedestrians
    plaza      no       Pedestrians or a large crowd, at a low frame rate
    watched    either   A scene with spectators
    patchy     either   A scene that is tracked badly
    """
    rng = np.random.default_rng([seed, 5])  # Independent of the simulators, which get `seed` too.
    if kind == "plaza":
        return _record_plaza(seed, duration, rng)
    if kind == "patchy":
        return _record_badly_tracked(seed, duration, rng)

    scene: PlayScene
    if kind == "street":
        scene = Street(seed)
    elif kind == "watched":
        inner_kind = rng.choice(_PARAMS.watched_kinds, p=_PARAMS.watched_kind_fractions)
        scene = _WithSpectators(_Augmented(_random_scene(seed, inner_kind, rng), rng), seed, rng)
    else:
        scene = _Augmented(_random_scene(seed, kind, rng), rng)
    noise = TrackerNoise(
        position_noise=rng.choice([0.0, 0.05, rng.uniform(0, 0.12)]),
        noise_drift=rng.choice([0.0, rng.uniform(0, 0.8)]),
        dropouts=rng.choice([0.0, 0.05], p=[0.8, 0.2]),
    )
    rate = rng.choice(_PARAMS.frame_rates, p=_PARAMS.frame_rate_fractions)
    return record(scene, seed, duration, rate, noise)


def _record_plaza(seed: int, duration: float, rng: np.random.Generator) -> list[LabelledRoles]:
    """Many or few people who walk, tracked smoothly a few times a second."""
    scene: PlayScene = Street(seed)
    if rng.random() < _PARAMS.plaza_crowd_fraction:
        style = Style(
            people=int(rng.integers(*_PARAMS.plaza_crowd_size)),
            passerby_fraction=rng.uniform(0.4, 1),
            area_per_person=8.0,
            walking_speed=rng.uniform(1, 1.6),
        )
        scene = _Crowd(seed, style)
    noise = TrackerNoise(position_noise=rng.uniform(0, 0.1), noise_drift=0.9)
    rate = rng.choice(_PARAMS.plaza_frame_rates)
    return record(scene, seed, _PARAMS.plaza_duration_factor * duration, rate, noise)


def _record_badly_tracked(
    seed: int, duration: float, rng: np.random.Generator
) -> list[LabelledRoles]:
    """Tracks like those from a laser near the floor: with lag, dropouts and changes of id."""
    noise = TrackerNoise(
        position_noise=rng.uniform(0.04, 0.15),
        noise_drift=0.9,
        noise_time=0.4,
        dropouts=rng.uniform(0.05, 0.3),
        id_changes=rng.uniform(0, 10),
    )
    kind = rng.choice(_PARAMS.patchy_kinds, p=_PARAMS.patchy_kind_fractions)
    scaled = _random_scene(seed, kind, rng)._replace(space_scale=1.0)
    if kind == "lifelike" and rng.random() < _PARAMS.patchy_default_game_fraction:
        style = TagStyle(players=int(rng.integers(*_PARAMS.patchy_players)), game_time=25.0)
        scaled = _ScaledScene(TagGame(seed, style=style))
    return record(_Augmented(scaled, rng), seed, duration, noise=noise)


def _random_scene(seed: int, kind: str, rng: np.random.Generator) -> _ScaledScene:
    if kind == "crowd":
        return _random_crowd(seed, rng)
    if kind == "frantic":
        return _random_duel(seed, rng)
    taggers, runners = LINE_UPS[rng.integers(len(LINE_UPS))]
    if kind == "joggers":
        return _ScaledScene(Joggers(seed, taggers + runners))
    if kind == "lifelike":
        room = _random_room(_PARAMS.lifelike_random_room_fraction, rng)
        scales = _random_scales(_PARAMS.lifelike_rescaled_fraction, rng)
        return _ScaledScene(TagGame(seed, room, TagStyle.random(rng)), *scales)
    room = _random_room(_PARAMS.paper_random_room_fraction, rng)
    scales = _random_scales(_PARAMS.paper_rescaled_fraction, rng)
    if kind == "paper":
        return _ScaledScene(PaperTag(seed, taggers, runners, room), *scales)
    return _ScaledScene(PaperRun(seed, taggers + runners, room), *scales)


def _random_crowd(seed: int, rng: np.random.Generator) -> _ScaledScene:
    style = Style.random(rng)
    style = replace(
        style,
        people=round(log_uniform(rng, *_PARAMS.crowd_size)),
        passerby_fraction=rng.choice([style.passerby_fraction, 1.0]),
    )
    return _ScaledScene(_Crowd(seed, style), time_scale=log_uniform(rng, *_PARAMS.crowd_time_scale))


def _random_duel(seed: int, rng: np.random.Generator) -> _ScaledScene:
    style = replace(
        TagStyle.random(rng), players=2, taggers=1, miss_probability=1.0, game_time=100.0
    )
    room = Room(rng.uniform(*_PARAMS.duel_room_width), rng.uniform(*_PARAMS.duel_room_depth))
    return _ScaledScene(
        TagGame(seed, room, style),
        space_scale=rng.uniform(*_PARAMS.duel_space_scale),
        time_scale=rng.uniform(*_PARAMS.duel_time_scale),
    )


def _random_room(probability: float, rng: np.random.Generator) -> Room:
    """An empty room: of a random size with this probability, and otherwise the default one."""
    if rng.random() >= probability:
        return Room(_PARAMS.default_room_side, _PARAMS.default_room_side)
    width = log_uniform(rng, *_PARAMS.room_width)
    return Room(width, width * rng.uniform(*_PARAMS.room_aspect))


def _random_scales(probability: float, rng: np.random.Generator) -> tuple[float, float]:
    """The scales of space and time: random with this probability, and otherwise 1."""
    if rng.random() >= probability:
        return 1.0, 1.0
    return log_uniform(rng, *_PARAMS.space_scale), log_uniform(rng, *_PARAMS.time_scale)
