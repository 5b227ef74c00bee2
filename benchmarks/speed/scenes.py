"""The inputs that are timed. Nothing was tuned on their seed."""

import math
from dataclasses import replace

import numpy as np

from socialscene_core.common.geometry import Pose
from socialscene_core.scene import People, Scan
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.room import reception_hall
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise
from socialscene_core.simulation.tag import TagGame

SEED = 770_001
STEP = 0.1
HALL = reception_hall()
ROBOT = Pose(1.2, 1.2, 0.6)

_PARTY_SIZE = 20


def watched(crowd: Mingling | TagGame, frames: int, step: float = STEP) -> list[People]:
    tracker = NoisyTracker(TrackerNoise(position_noise=0.03, yaw_noise=0.2), SEED)
    return [tracker.update(crowd.step(step, ROBOT)) for _ in range(frames)]


def party(count: int, frames: int) -> list[People]:
    """Beyond 20 people, copies of the hall stand side by side, so that the density stays."""
    stream = watched(Mingling(SEED, HALL, Style(people=min(count, _PARTY_SIZE)), "odom"), frames)
    halls = math.ceil(count / _PARTY_SIZE)
    corners = np.column_stack(np.divmod(np.arange(halls), math.isqrt(halls))) * (12.0, 9.0)
    return [
        People.of(
            people.t,
            map(str, range(halls * len(people))),
            (corners[:, None] + people.xy).reshape(-1, 2),
            np.tile(people.yaw, halls),
            frame_id=people.frame_id,
        )
        for people in stream
    ]


def packed(count: int, frames: int) -> list[People]:
    """People at random in a room of 20 by 20 m, and one 1,000 km away."""
    rng = np.random.default_rng(SEED)
    xy, yaw = rng.uniform(0, 20, (count, 2)), rng.uniform(-np.pi, np.pi, count)
    xy[0] = 1e6
    ids = list(map(str, range(count)))
    return [
        People.of(step * STEP, ids, xy + rng.normal(0, 0.02, xy.shape), yaw, frame_id="odom")
        for step in range(frames)
    ]


def game(count: int, frames: int) -> list[People]:
    style = TagStyle(players=count, taggers=1 + count // 10)
    return watched(TagGame(SEED, style=style, frame_id="odom"), frames)


def anonymous(stream: list[People]) -> list[People]:
    return [replace(people, ids=("",) * len(people)) for people in stream]


def scans(stream: list[People], beams: int) -> list[Scan]:
    laser = SimulatedLaser(HALL, Scanner(beams=beams), SEED)
    return [laser.scan(people, ROBOT) for people in stream]
