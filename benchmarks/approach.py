"""How politely the robot joins groups, in real frames and among moving people, and how fast."""

import time
from typing import NamedTuple

import numpy as np

from benchmarks.approach_frames import real_frames
from benchmarks.approach_outcomes import SETTINGS, Outcome, failure_causes
from benchmarks.report import data_parser, print_table
from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.approach.world_state import WorldState
from socialscene_core.common.geometry import Pose, length
from socialscene_core.common.transforms import Transform
from socialscene_core.evaluation.approach import GroundTruth, Violation, evaluate_run
from socialscene_core.evaluation.staying import MAX_GROUP_DISPLACEMENT
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.scene import People
from socialscene_core.simulation.closed_loop import STEP, Observation, drive
from socialscene_core.simulation.crowd.style import Style
from socialscene_core.simulation.locomotion import ROBOT_OBSTACLE_RADIUS, TORSO_RADIUS
from socialscene_core.simulation.mingling import Mingling
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import SimulatedLaser
from socialscene_core.simulation.sensors.tracker_noise import NoisyTracker, TrackerNoise

# m from the robot's edge. The simulator pushes closer people away, so this counts as contact.
CONTACT_DISTANCE = ROBOT_OBSTACLE_RADIUS + TORSO_RADIUS - SETTINGS.robot_radius + 0.01
CALM = Style(stay_duration=120.0)
NOISE = TrackerNoise(position_noise=0.03, yaw_noise=0.15)


class Party:
    """An `Environment` of simulated people and furniture. `run` has each step's ground truth.

    People who do not notice the robot still walk round it.
    """

    def __init__(self, seed: int, style: Style = CALM, notices_robot: bool = True) -> None:
        self.notices_robot = notices_robot
        self._rng = np.random.default_rng([seed, 2])
        self.room = furnished_room(self._rng)
        self._scene = Mingling(seed, self.room, style)
        self._tracker = NoisyTracker(NOISE, seed)
        self._laser = SimulatedLaser(self.room, seed=seed)
        self._finder = GroupFinder()
        self._scene.step(10.0)
        while not self._scene.labels.groups:
            self._scene.step(5.0)
        self.run: list[GroundTruth] = []

    def __call__(self, robot: Pose) -> Observation:
        # A ring opens only for a robot that faces it.
        people = self._scene.step(STEP, robot if self.notices_robot else robot._replace(yaw=np.nan))
        self.run.append(GroundTruth(robot, people, self._scene.labels.groups))
        groups = self._finder.update(self._tracker.update(people), robot)
        return Observation(groups, self._laser.scan(people, robot), robot)

    def request(self, nearest: bool = False) -> tuple[frozenset[str], str, Pose]:
        """A group, one of its members, and a start 3 m from them and 1.2 m from everyone else.

        The start is anywhere, or the `nearest` of many.
        """
        groups = self._scene.labels.groups
        people = self._scene.people
        member_ids = groups[self._rng.integers(len(groups))]
        starts = self._rng.uniform(0, (self.room.width, self.room.depth), (500, 2))
        min_distances = [3.0 if name in member_ids else 1.2 for name in people.ids]
        clear_of_people = (length(starts[:, None] - people.xy) > min_distances).all(axis=1)
        starts = starts[clear_of_people & (self.room.clearance(starts) > 0.5)]
        centroid = people.xy[np.isin(people.ids, list(member_ids))].mean(axis=0)
        x, y = starts[length(starts - centroid).argmin() if nearest else 0]
        person_id = str(self._rng.choice(sorted(member_ids)))
        return member_ids, person_id, Pose(x, y, self._rng.uniform(-3, 3))


def furnished_room(rng: np.random.Generator) -> Room:
    """Four round tables, a counter along one wall, and two posters on the opposite wall."""
    width, depth = rng.uniform((11, 9), (14, 11))
    tables = rng.uniform((1.4, 1.5, 0.2), (width - 1.4, depth - 1.4, 0.5), (4, 3))
    counter_x = rng.uniform(0, width - 2)
    counter = np.array([[counter_x, 0, counter_x + 2, 0.6]])
    posters = np.array([[x, depth, -np.pi / 2] for x in (width / 3, 2 * width / 3)])
    return Room(width, depth, tables, counter, posters)


class PartyOutcome(NamedTuple):
    """One run in a `Party`."""

    outcome: Outcome
    group_lasted: bool  # One labelled group always had most of the members, and they stayed.
    to_furniture: float  # m. The minimum distance from the robot's edge.


def party_run(seed: int) -> PartyOutcome:
    party = Party(seed)
    member_ids, person_id, start = party.request()
    task = JoinTask(JoinRequest(person_id=person_id), SETTINGS)
    for _ in drive(task, start, party):
        pass
    # At each step, the labelled group that has most of the first members.
    matched_groups = [
        max(truth.groups, key=lambda ids: len(member_ids & set(ids)), default=())
        for truth in party.run
    ]
    together = all(2 * len(member_ids & set(ids)) > len(member_ids) for ids in matched_groups)
    walked_away = _walked_away(party.run[0].people, party.run[-1].people, member_ids)
    metrics = evaluate_run(party.run, matched_groups[-1] or member_ids)
    robot_xy = np.array([truth.robot[:2] for truth in party.run])
    to_furniture = party.room.clearance(robot_xy).min() - SETTINGS.robot_radius
    outcome = Outcome(task.plan.code, metrics, STEP * (len(robot_xy) - 1))
    return PartyOutcome(outcome, together and not walked_away, to_furniture)


def _walked_away(before: People, after: People, ids: frozenset[str]) -> bool:
    moved = length(after.xy - before.xy)[np.isin(before.ids, list(ids))]
    return bool(np.median(moved) > MAX_GROUP_DISPLACEMENT)


def parties(count: int, seed: int) -> None:
    runs = [party_run(seed + number) for number in range(count)]
    lasting = [run.outcome for run in runs if run.group_lasted]
    metrics = [run.outcome.metrics for run in runs]
    driven_at = np.array([run.closest_driven_at for run in metrics])
    to_furniture = np.array([run.to_furniture for run in runs])
    person_contacts = (driven_at < CONTACT_DISTANCE).sum()
    furniture_contacts = (to_furniture < 0).sum()
    crossed = [Violation.CROSSED_GROUP in run.violations() for run in metrics]
    rows = [
        ("Drove into someone", f"{person_contacts} (closest {driven_at.min():.2f} m)"),
        ("Drove into something", f"{furniture_contacts} (closest {to_furniture.min():.2f} m)"),
        ("The group lasted", len(lasting)),
        ("Joined, of those", f"{np.mean([outcome.joined for outcome in lasting]):.1%}"),
        ("Crossed a group", f"{np.mean(crossed):.1%}"),
        ("Top speed near people", f"{max(run.fastest_near for run in metrics):.2f} m/s"),
    ]
    print_table(f"{count} runs among moving people and furniture", ["Measure", "Runs"], rows)
    causes = failure_causes(lasting)
    print_table("Why it did not join a group that lasted", ["Cause", "Runs"], causes)


def plan_times(seed: int) -> None:
    """From a corner to the farthest group, with a scan: obstacles, costmap, goal pose and path."""
    room = Room(20.0, 20.0, np.array([[5, 5, 0.4], [14, 8, 0.4], [9, 15, 0.4]]))
    robot = Pose(0.6, 0.6, 0)
    times = []
    for number in range(30):
        people = Mingling(seed + number, room, Style(people=50)).step(5.0)
        groups = GroupFinder().update(people)
        laser = PosedScan(SimulatedLaser(room).scan(people, robot), Transform.of_pose(robot))
        world = WorldState(people.t, robot, groups, laser)
        farthest = groups.ids[length(groups.center).argmax()]
        task = JoinTask(JoinRequest(group_id=farthest, plan_only=True), SETTINGS)
        started = time.process_time()
        if task.update(world).code == ResultCode.PLANNED:
            times.append(1e3 * (time.process_time() - started))
    row = [len(times), f"{np.median(times):.0f} ms", f"{max(times):.0f} ms"]
    print_table("A plan across 20 x 20 m with 50 people", ["Plans", "Median", "Slowest"], [row])


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--runs", type=int, default=200, help="The number of runs of each kind")
    parser.add_argument("--seed", type=int, default=50_000, help="Development used seeds < 5000")
    args = parser.parse_args()
    real_frames(args.data, args.runs, args.seed)
    parties(args.runs, args.seed)
    plan_times(args.seed)


if __name__ == "__main__":
    main()
