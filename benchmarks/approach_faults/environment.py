"""The `Environment` of one run: the true scene, and what the robot's faulty inputs make of it."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from benchmarks.approach_faults.laser import FaultyLaser
from benchmarks.approach_faults.maps import MapServer
from benchmarks.approach_faults.measures import ContactLog
from benchmarks.approach_faults.movers import NewLethalCells, TrueRobot, UntrackedLeg, Walker
from benchmarks.approach_faults.odometry import FaultyOdometry
from benchmarks.approach_faults.scenario import LEG, NEW_CELLS, Scenario, person_bodies
from socialscene_core.common.geometry import Bools, Pose, length
from socialscene_core.common.named_arrays import concatenate
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People
from socialscene_core.simulation.closed_loop import STEP, Observation


@dataclass(frozen=True)
class _Parameters:
    warm_up: float = 2.0  # s of tracking before the goal.
    detection_range: float = 8.0  # m
    detection_rate: float = 0.9  # The chance that someone in range is detected in a step.
    position_noise: float = 0.03  # m
    yaw_noise: float = 0.15  # rad


_PARAMS = _Parameters()


class FaultyEnvironment:
    """Has tracked people for a while when it is built. `target_id` is the named person's track."""

    def __init__(self, seed: int, scenario: Scenario) -> None:
        # Each part has its own random numbers, so that the robot's path changes no other draw.
        streams = (np.random.default_rng([seed, number]) for number in count(1))
        self._rng = next(streams)
        self._scenario = scenario
        self._times = (STEP * step for step in count())
        self._goal_started = False
        self.robot = TrueRobot(scenario.start, scenario.robot_radius)
        self.log = ContactLog(scenario.robot_radius)

        self._walkers = [Walker(walk) for walk in scenario.walks]
        people_xy = [pose[:2] for pose in scenario.standing] + [w.start for w in scenario.walks]
        self.bodies = concatenate(scenario.objects, person_bodies(np.array(people_xy)))
        self._object_rows = slice(len(scenario.objects))
        self._people_rows = slice(len(scenario.objects), None)

        self.laser = FaultyLaser(next(streams), scenario.faults, scenario.robot_radius)
        self.odometry = FaultyOdometry(next(streams), scenario)
        odom_from_room = self.odometry.odom_from_room
        self.maps = MapServer(next(streams), scenario.faults, self.bodies, odom_from_room)
        self._shown = self.maps.shown.copy()
        self._movers = self._make_movers(next(streams))
        self._tracker = Tracker()
        self._finder = GroupFinder()
        self.target_id = self._warm_up()
        self._goal_started = True

    def __call__(self, pose: Pose) -> Observation:
        t = next(self._times)
        before = self.robot
        self.robot = before.moved_to(pose)
        self.log.update(t, before.xy, self.robot.xy, self.bodies, self._shown)
        people = self._move_bodies(t)

        odometry = self.odometry.update(self.robot, may_fail=self._goal_started)
        odom_from_room = self.odometry.odom_from_room
        scan, measured = self.laser.scan(pose, self.bodies[self._object_rows], people)
        detections, detected = self._detect(people)
        self._shown |= np.concatenate([measured, detected])
        tracks = self._tracker.update(odom_from_room.people(detections, "odom"))
        maps = self.maps.layers(self.bodies, odom_from_room)
        return Observation(self._finder.update(tracks, odometry), scan, odometry, maps)

    def _make_movers(self, rng: np.random.Generator) -> dict[int, UntrackedLeg | NewLethalCells]:
        """The objects that move or appear, by their rows."""
        bodies = self.bodies
        movers: dict[int, UntrackedLeg | NewLethalCells] = {}
        for row, name in enumerate(bodies.name):
            if name == LEG:
                range_min = self.laser.range_min
                movers[row] = UntrackedLeg(rng, bodies.xy[row], bodies.radius[row], range_min)
            elif name == NEW_CELLS:
                movers[row] = NewLethalCells(rng, bodies.xy[row], bodies.radius[row])
        return movers

    def _warm_up(self) -> str:
        steps = round(_PARAMS.warm_up / STEP)
        self.before_goal = [self(self._scenario.start) for _ in range(steps)]
        tracks = self.before_goal[-1].groups.people
        named_xy = self.odometry.odom_from_room.points(np.array(self._scenario.standing[0][:2]))
        return tracks.ids[length(tracks.xy - named_xy).argmin()]

    def _move_bodies(self, t: float) -> People:
        """Advances all that moves, and returns the true people."""
        for row, mover in self._movers.items():
            self.bodies.xy[row] = mover.step(t, self.robot)
        walking = [walker.step(self.robot) for walker in self._walkers]
        x, y, yaw = np.transpose(self._scenario.standing + walking)
        xy = np.column_stack([x, y])
        self.bodies.xy[self._people_rows] = xy
        return People.of(t, map(str, range(len(xy))), xy, yaw)

    def _detect(self, people: People) -> tuple[People, Bools]:
        """Noisy detections with no ids, in the room's frame, and whom they are of."""
        in_range = length(people.xy - self.robot.xy) < _PARAMS.detection_range
        detected = in_range & (self._rng.random(len(people)) < _PARAMS.detection_rate)
        xy = self._rng.normal(people.xy, _PARAMS.position_noise)
        yaw = self._rng.normal(people.yaw, _PARAMS.yaw_noise)
        return People.of(people.t, None, xy[detected], yaw[detected]), detected
