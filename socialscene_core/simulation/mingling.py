"""A simulated crowd that mingles, with the truth about who is with whom."""

import cmath
import math

import numpy as np

from socialscene_core.common.geometry import Floats, Points, Pose, as_points, as_xy, direction
from socialscene_core.io.tables.dataset import Dataset, Labels
from socialscene_core.scene import Frame, InvolvementLevel, People
from socialscene_core.simulation.crowd.formations import Shape, SimGroup
from socialscene_core.simulation.crowd.group_dynamics import GroupDynamics
from socialscene_core.simulation.crowd.placement import Placement
from socialscene_core.simulation.crowd.style import Style, random_room
from socialscene_core.simulation.locomotion import Pedestrians, steered
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

_LONGEST_STEP = 0.25  # Seconds. Over longer steps, walkers would jump through each other.
_IN_PLACE = 0.6  # Someone has joined once they are this near their place, in metres.
_GLANCE_TIME, _SWAY_TIME = 5.0, 7.0  # Mean seconds between turns, and between shifts of the feet.
_STRAY_TIME = 2.5  # Seconds over which walkers drift from their place in the party.
_WANDERING = 0.06  # The share by which a walker's speed varies, and the radians of their course.
_CATCHING_UP = 0.3  # The share of their pace that walkers add to keep up with their party.
_ONLOOKER_WITHIN = 1.3  # Metres outside a ring.
_FACING = 0.7  # The least cosine between someone's yaw and the bearing of what they face.
_WELCOME_WITHIN = 0.75  # How far outside a ring a robot is taken to have arrived, in metres.
_WELCOME_AFTER = 1.0  # Seconds for which it must have been there, facing in.
_TURN_TO_ROBOT = 0.35  # The share of the way by which bodies turn from the centre to the robot.


class Mingling:
    """A seeded crowd in `room`, or in a random room. `people` and `labels` are the truth now."""

    def __init__(
        self, seed: int, room: Room | None = None, style: Style | None = None, frame_id: str = ""
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self.style = style = style or Style()
        self.room = room or random_room(rng, style)
        self.t, self._frame_id = 0.0, frame_id
        self._floor, self._bodies = (
            Placement(self.room, style, rng),
            Pedestrians(self.room, style.people),
        )
        self._society = GroupDynamics(self._floor, self._bodies, style, rng)
        self._society.arrived[:] = True
        self._restlessness = rng.lognormal(0, 0.35, style.people)
        self._glance = self._draw_glances()
        self._sway = self._draw_sways()
        self._stray = self._sway.copy()
        self._bodies.yaw += self._glance * self._floor.standing
        self._robot_waited = 0.0

    @property
    def people(self) -> People:
        bodies = self._bodies
        return People.of(
            self.t,
            self._society.ids,
            as_xy(bodies.at),
            bodies.yaw,
            velocity=as_xy(bodies.velocity),
            frame_id=self._frame_id,
        )

    @property
    def labels(self) -> Labels:
        society, rows, rings, loners = self._society, [], [], []
        level, arrived = society.level.tolist(), society.arrived.tolist()
        for party in society.parties:
            present = [row for row in party.rows + party.onlookers if arrived[row]]
            if (
                party.shape != Shape.QUEUE
                and sum(level[r] == InvolvementLevel.MEMBER for r in present) > 1
            ):
                rows += [(party.name, society.ids[row], level[row]) for row in present]
                rings += [party] * party.converses
            elif party.converses:
                loners += present
        for row in loners:
            # Whoever happens to stand at the edge of a group and to face it is an onlooker too.
            at, yaw = complex(self._bodies.at[row]), float(self._bodies.yaw[row])
            if watched := _faced(rings, at, yaw, _ONLOOKER_WITHIN):
                rows.append((watched.name, society.ids[row], InvolvementLevel.ASSOCIATE_OUT))
        return Labels.of(rows)

    def step(self, dt: float, robot: Pose | None = None) -> People:
        """Let `dt` seconds pass. People walk round a `robot`, and let it into their ring."""
        self._bodies.robot = complex(robot.x, robot.y) if robot else None
        self._welcome(robot, dt)
        start, steps = self.t, math.ceil(dt / _LONGEST_STEP)
        for done in range(1, steps + 1):
            self.t = start + dt * done / steps
            self._society.advance(self.t)
            self._fidget(dt / steps)
            self._walk(dt / steps)
        return self.people

    def _draw_glances(self) -> Floats:
        turns = self._rng.standard_t(4, self.style.people)
        return self.style.glance * self._restlessness * turns

    def _draw_sways(self) -> Points:
        """Mostly a shift of the feet, and now and then a whole step."""
        return as_points(self._rng.standard_t(3, (self.style.people, 2)).clip(-5, 5))

    def _fidget(self, dt: float) -> None:
        chance = self._rng.random((2, self.style.people))
        if (turning := chance[0] < dt / _GLANCE_TIME).any():
            self._glance[turning] = self._draw_glances()[turning]
        if (shifting := chance[1] < dt / _SWAY_TIME).any():
            self._sway[shifting] = self._draw_sways()[shifting]
        self._stray += (self._sway - self._stray) * dt / _STRAY_TIME

    def _walk(self, dt: float) -> None:
        floor, bodies, leader = self._floor, self._bodies, self._floor.leader
        follows = leader != np.arange(len(leader))
        ahead = direction(floor.goal - bodies.at)[leader]
        goals = np.where(follows, bodies.at[leader] + ahead * floor.goal, floor.goal)
        sway = np.where(
            floor.standing, self.style.sway * self._sway, self.style.straying * self._stray
        )
        goals += sway * self._restlessness
        remaining = np.abs(goals - bodies.at)
        self._society.arrived |= remaining < _IN_PLACE
        wanted = bodies.heading_for(goals, floor.pace * np.where(follows, _CATCHING_UP, 1))
        wanted += follows * bodies.velocity[leader]
        if (walking := follows | (remaining > 1)).any():
            # Nobody walks along a ruler, or at one speed.
            wanted *= np.exp(_WANDERING * self._stray * walking)
            wanted = self._round_o_spaces(wanted, goals)
        bodies.move(
            dt, wanted, self._facings(), remaining + follows, follows | (remaining > _IN_PLACE)
        )

    def _rings(self) -> list[SimGroup]:
        return [party for party in self._society.parties if party.converses and len(party.rows) > 1]

    def _round_o_spaces(self, wanted: Points, goals: Points) -> Points:
        rings = self._rings()
        centers = np.array([party.center for party in rings], complex)
        radii = np.array([party.radius for party in rings])
        offsets = centers - self._bodies.at[:, None]
        gaps = np.abs(offsets) - radii
        passes_by = (gaps > 0) & (np.abs(goals - self._bodies.at)[:, None] > gaps + radii)
        return steered(wanted, direction(offsets), np.where(passes_by, gaps - 0.3, np.inf))

    def _facings(self) -> Floats:
        floor, bodies = self._floor, self._bodies
        facings = np.where(floor.standing, floor.facing + self._glance, bodies.yaw)
        if bodies.robot is not None:
            hosts = [row for p in self._society.parties if p.hosts_robot for row in p.rows]
            aside = (bodies.robot - bodies.at[hosts]) * np.exp(-1j * floor.facing[hosts])
            facings[hosts] += _TURN_TO_ROBOT * np.angle(aside)
        return facings

    def _welcome(self, robot: Pose | None, dt: float) -> None:
        """Open the ring at which the robot has arrived, and close the one that it has left."""
        parties, host = self._society.parties, None
        if robot:
            host = _faced(self._rings(), complex(robot.x, robot.y), robot.yaw, _WELCOME_WITHIN)
        self._robot_waited = self._robot_waited + dt if host else 0.0
        for party in parties:
            hosts_robot = party is host and self._robot_waited >= _WELCOME_AFTER
            if hosts_robot != party.hosts_robot:
                party.hosts_robot = hosts_robot
                if hosts_robot and self._bodies.robot is not None:
                    party.axis = complex(direction(self._bodies.robot - party.center))
                self._society.rearrange(party)


def _faced(rings: list[SimGroup], at: complex, yaw: float, within: float) -> SimGroup | None:
    """The ring that someone faces from at most `within` metres outside it."""
    for party in rings:
        ahead = (party.center - at) * cmath.exp(-1j * yaw)
        if abs(ahead) < party.radius + within and ahead.real > _FACING * abs(ahead):
            return party
    return None


def mingling_dataset(
    seed: int,
    duration: float = 60.0,
    rate: float = 2.0,
    *,
    style: Style | None = None,
    noise: TrackerNoise | None = None,
    room: Room | None = None,
) -> Dataset:
    """A scene with every frame labelled, as a tracker with `noise` would report it."""
    scene, tracker = Mingling(seed, room, style), NoisyTracker(noise or TrackerNoise(), seed)
    frames, labels = [], {}
    for number in range(max(1, round(duration * rate))):
        people = tracker.update(scene.step(number / rate - scene.t))
        frames.append(Frame("", number, people))
        labels["", number] = tracker.relabel(scene.labels)
    return Dataset(f"mingle-{seed}", frames, {"": labels})


def varied_dataset(seed: int, duration: float = 60.0, rate: float = 2.0) -> Dataset:
    """A scene whose room, style and tracker noise are all drawn from the seed."""
    rng = np.random.default_rng([seed, 1])
    style, noise = Style.random(rng), TrackerNoise.random(rng)
    return mingling_dataset(seed, duration, rate, style=style, noise=noise)
