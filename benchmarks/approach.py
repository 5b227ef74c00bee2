"""How politely the robot joins groups, in real frames and among moving people, and how fast."""

import time
from typing import NamedTuple

import numpy as np

from benchmarks.approach_frames import real_frames
from benchmarks.approach_outcomes import SETTINGS, Outcome, causes
from benchmarks.report import data_parser, print_table
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.approach.world_state import PosedScan, WorldState
from socialscene_core.common.geometry import Pose, length
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.scene import Groups, People, Scan
from socialscene_core.simulation.closed_loop import STEP, drive
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import BODY_RADIUS, ROBOT_RADIUS
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

# The simulator pushes people away from this near the robot's edge, so it counts as contact.
CONTACT = ROBOT_RADIUS + BODY_RADIUS - SETTINGS.robot_radius + 0.01
WALKED_OFF = 2.0
NOISE = TrackerNoise(position_noise=0.03, yaw_noise=0.15)


class Party:
    """A `World` of simulated people and furniture, which keeps the truth about each step."""

    def __init__(self, seed: int) -> None:
        self._rng, style = np.random.default_rng([seed, 2]), Style(stay=120.0)
        self.room = self._furnished_room()
        self._scene, self._tracker = Mingling(seed, self.room, style), NoisyTracker(NOISE, seed)
        self._laser, self._finder = SimulatedLaser(self.room, seed=seed), GroupFinder()
        self._scene.step(10.0)
        while not self._scene.labels.groups:
            self._scene.step(5.0)
        self.run: list[GroundTruth] = []

    def __call__(self, robot: Pose) -> tuple[Groups, Scan]:
        people = self._scene.step(STEP, robot)
        self.run.append(GroundTruth(robot, people, self._scene.labels.groups))
        return self._finder.update(self._tracker.update(people)), self._laser.scan(people, robot)

    def request(self) -> tuple[frozenset[str], str, Pose]:
        """A group, one of its members, and a free start at least 3 m from them."""
        groups, people = self._scene.labels.groups, self._scene.people
        hosts = groups[self._rng.integers(len(groups))]
        spots = self._rng.uniform(0, (self.room.width, self.room.depth), (500, 2))
        gaps = length(spots[:, None] - people.xy) - [1.2 + 1.8 * (i in hosts) for i in people.ids]
        x, y = spots[((gaps > 0).all(axis=1) & (self.room.clearance(spots) > 0.5)).argmax()]
        return hosts, str(self._rng.choice(sorted(hosts))), Pose(x, y, self._rng.uniform(-3, 3))

    def _furnished_room(self) -> Room:
        width, depth = self._rng.uniform((11, 9), (14, 11))
        tables = self._rng.uniform((1.4, 1.5, 0.2), (width - 1.4, depth - 1.4, 0.5), (4, 3))
        left = self._rng.uniform(0, width - 2)
        posters = np.array([[x, depth, -np.pi / 2] for x in (width / 3, 2 * width / 3)])
        return Room(width, depth, tables, np.array([[left, 0, left + 2, 0.6]]), posters)


class PartyOutcome(NamedTuple):
    outcome: Outcome
    lasted: bool
    to_furniture: float


def party_run(seed: int) -> PartyOutcome:
    """A group lasts if one labelled group always holds most of it, and does not walk away."""
    party = Party(seed)
    hosts, person, start = party.request()
    mission = JoinTask(JoinRequest(person_id=person), SETTINGS)
    for _ in drive(mission, start, party):
        pass
    heirs = [
        max(truth.groups, key=lambda ids: len(hosts & set(ids)), default=()) for truth in party.run
    ]
    lasted = all(2 * len(hosts & set(ids)) > len(hosts) for ids in heirs)
    lasted = lasted and not _walked_off(party.run[0].people, party.run[-1].people, hosts)
    verdict = evaluate_run(party.run, heirs[-1] or hosts)
    places = np.array([truth.robot[:2] for truth in party.run])
    to_furniture = party.room.clearance(places).min() - SETTINGS.robot_radius
    outcome = Outcome(mission.plan.code, verdict, STEP * (len(places) - 1))
    return PartyOutcome(outcome, lasted, to_furniture)


def _walked_off(before: People, after: People, ids: frozenset[str]) -> bool:
    moved = length(after.xy - before.xy)[np.isin(before.ids, list(ids))]
    return bool(np.median(moved) > WALKED_OFF)


def parties(count: int, seed: int) -> None:
    runs = [party_run(seed + number) for number in range(count)]
    lasting = [run.outcome for run in runs if run.lasted]
    driven_at = np.array([run.outcome.verdict.closest_driven_at for run in runs])
    to_furniture = np.array([run.to_furniture for run in runs])
    rows = [
        ("Drove into someone", f"{(driven_at < CONTACT).sum()} (closest {driven_at.min():.2f} m)"),
        (
            "Drove into something",
            f"{(to_furniture < 0).sum()} (closest {to_furniture.min():.2f} m)",
        ),
        ("The group lasted", len(lasting)),
        ("Joined, of those", f"{np.mean([outcome.joined for outcome in lasting]):.1%}"),
        ("Crossed a group", f"{np.mean([run.outcome.verdict.crossed for run in runs]):.1%}"),
        ("Top speed near people", f"{max(r.outcome.verdict.fastest_near for r in runs):.2f} m/s"),
    ]
    print_table(f"{count} runs among moving people and furniture", ["Measure", "Runs"], rows)
    print_table("Why it did not join a group that lasted", ["Cause", "Runs"], causes(lasting))


def plan_times(seed: int) -> None:
    """From a corner to the farthest group, with a scan: obstacles, field, place and path."""
    room, times = Room(20.0, 20.0, np.array([[5, 5, 0.4], [14, 8, 0.4], [9, 15, 0.4]])), []
    for number in range(30):
        people, robot = Mingling(seed + number, room, Style(people=50)).step(5.0), Pose(0.6, 0.6, 0)
        groups, scan = GroupFinder().update(people), SimulatedLaser(room).scan(people, robot)
        situation = WorldState(people.t, robot, groups, PosedScan(scan, Transform.of_pose(robot)))
        farthest = groups.ids[length(groups.center).argmax()]
        mission = JoinTask(JoinRequest(group_id=farthest, plan_only=True), SETTINGS)
        started = time.process_time()
        if mission.update(situation).code == ResultCode.PLANNED:
            times.append(1e3 * (time.process_time() - started))
    row = [len(times), f"{np.median(times):.0f} ms", f"{max(times):.0f} ms"]
    print_table("A plan across 20 x 20 m with 50 people", ["Plans", "Median", "Slowest"], [row])


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--runs", type=int, default=200, help="Of each kind")
    parser.add_argument("--seed", type=int, default=50_000, help="The design used those under 5000")
    args = parser.parse_args()
    real_frames(args.data, args.runs, args.seed)
    parties(args.runs, args.seed)
    plan_times(args.seed)


if __name__ == "__main__":
    main()
