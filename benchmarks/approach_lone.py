"""Where the robot stops by someone who stands alone, and whom only its laser sees."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.approach import furnished_room
from benchmarks.approach_outcomes import SETTINGS
from benchmarks.report import print_table
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.common.geometry import Pose, heading, length, sample_segments, unit, wrap
from socialscene_core.common.transforms import Transform
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.perception.laser.detector import LaserDetector
from socialscene_core.perception.tracking.tracker import Tracker
from socialscene_core.scene import People
from socialscene_core.simulation.closed_loop import STEP, ClosedLoop, Observation
from socialscene_core.simulation.sensors.laser import SimulatedLaser

WALK_TIME = 2.0  # s, at 1 m/s.
TURN_TIME = 1.0  # s, after the walk.
WATCH_TIME = 5.0  # s before the goal.
SWAY_ANGLE = 0.15  # rad, the amplitude of a slow turn of the body.
SWAY_RATE = 0.5  # rad/s, its angular frequency.
MATCH_DISTANCE = 0.5  # m, from the person to a track that is theirs.
BEHIND_ANGLE = 135  # degrees
IN_VIEW_ANGLE = 95  # degrees
KINDS = {False: "Has stood there throughout", True: "Walks in, and turns to any direction"}


class LoneGuest:
    """An `Environment` of one person who ignores the robot. Only the scan shows them."""

    def __init__(self, seed: int, walks_in: bool) -> None:
        rng = np.random.default_rng([seed, 3])
        self._room = furnished_room(rng)
        while True:
            self.xy, start_xy = rng.uniform(0, (self._room.width, self._room.depth), (2, 2))
            self._facing, self._course, start_yaw = rng.uniform(-np.pi, np.pi, 3)
            entry_xy = self.xy - WALK_TIME * unit(self._course)
            lines = sample_segments(self.xy, np.array([entry_xy, start_xy]), 50).reshape(-1, 2)
            is_clear = self._room.clearance(lines).min() > 0.4
            if is_clear and 3 < length(start_xy - self.xy) < 6:
                break
        self.start = Pose(*start_xy, start_yaw)
        self._walks_in = walks_in
        self._name = str(seed)  # It selects the legs and the stance.
        self._t = 0.0
        self._laser = SimulatedLaser(self._room, seed=seed)
        self._detector = LaserDetector()
        self._tracker = Tracker()
        self._finder = GroupFinder()

    def __call__(self, robot: Pose) -> Observation:
        self._t += STEP
        scan = self._laser.scan(self.truth, robot)
        detections = Transform.of_pose(robot).people(self._detector.update(scan), "odom")
        groups = self._finder.update(self._tracker.update(detections), robot)
        return Observation(groups, scan, robot)

    @property
    def truth(self) -> People:
        t = self._t if self._walks_in else self._t + WALK_TIME + TURN_TIME
        xy = self.xy - max(WALK_TIME - t, 0) * unit(self._course)
        turned = np.clip((t - WALK_TIME) / TURN_TIME, 0, 1)
        yaw = self._course + turned * wrap(self._facing - self._course)
        return People.of(self._t, [self._name], xy, yaw + SWAY_ANGLE * np.sin(SWAY_RATE * t))


class Meeting(NamedTuple):
    code: ResultCode
    angle: float  # degrees, from the person's facing to where the robot stopped.


def meet(seed: int) -> Meeting | None:
    """None if the laser had not found the person. They walk in at odd seeds."""
    guest = LoneGuest(seed, walks_in=seed % 2 == 1)
    loop = ClosedLoop(guest.start, guest, SETTINGS.robot_radius)
    for _ in range(round(WATCH_TIME / STEP)):
        world = loop.idle()
    tracks = world.people.take(~world.lost)
    distances = length(tracks.xy - guest.xy)
    if distances.min(initial=np.inf) > MATCH_DISTANCE:
        return None
    task = JoinTask(JoinRequest(person_id=tracks.ids[distances.argmin()]), SETTINGS)
    *_, last = loop.run(task)
    angle = wrap(heading(last.robot[:2] - guest.xy) - guest.truth.yaw[0])
    return Meeting(task.plan.code, abs(np.degrees(angle)))


def lone_people(runs: int, seed: int) -> None:
    totals = {kind: Counter() for kind in KINDS}
    codes = Counter()
    while codes.total() < runs:
        meeting = meet(seed)
        total = totals[seed % 2 == 1]
        seed += 1
        if meeting is None:
            total.update(unseen=1)
            continue
        codes[meeting.code.name] += 1
        joined = meeting.code == ResultCode.JOINED
        total.update(
            people=1,
            joined=int(joined),
            behind=int(meeting.angle > BEHIND_ANGLE),
            in_view=int(joined and meeting.angle <= IN_VIEW_ANGLE),
        )
    named = [(KINDS[kind], total) for kind, total in totals.items()]
    rows = [
        [name, *(total[key] for key in ("people", "behind", "joined", "in_view", "unseen"))]
        for name, total in [*named, ("All", sum(totals.values(), Counter()))]
    ]
    columns = ["The person", "Goals", "Stopped behind", "Joined", "In view", "Never tracked"]
    print_table(f"{runs} lone people, seen only by laser", columns, rows)
    print_table("Results", ["Code", "Goals"], codes.most_common())
