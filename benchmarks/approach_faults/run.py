"""One seeded run, from its scenario to its outcome."""

import time
import traceback
from dataclasses import dataclass
from itertools import islice

import numpy as np

from benchmarks.approach_faults.environment import FaultyEnvironment
from benchmarks.approach_faults.faults import Fault
from benchmarks.approach_faults.measures import Contact, ContactKind, is_with_group
from benchmarks.approach_faults.scenario import Scenario, draw_scenario
from socialscene_core.approach.settings import ApproachSettings
from socialscene_core.approach.task import JoinTask
from socialscene_core.approach.types import JoinRequest, ResultCode
from socialscene_core.simulation.closed_loop import STEP, SimulationStep, drive

GOAL_TIMEOUT = 60.0  # s
_MAX_STEPS = round((GOAL_TIMEOUT + 10.0) / STEP)  # A robot that has not stopped by then never will.
_STEPS_PER_LINE = 10  # Of a verbose run, while the plan's phase and message stay the same.


@dataclass(frozen=True)
class Outcome:
    seed: int
    faults: frozenset[Fault]
    code: ResultCode
    contacts: list[Contact]
    with_target: bool  # At the end, the robot stands at the named person's group.
    driven_after_odometry_fault: float | None  # m
    error: str  # The exception that ended the run, or that it did not end.
    cpu_seconds: float

    @property
    def joined(self) -> bool:
        return self.code == ResultCode.JOINED and self.with_target

    @property
    def wrongly_joined(self) -> bool:
        return self.code == ResultCode.JOINED and not self.with_target

    def has(self, kind: ContactKind) -> bool:
        return any(contact.kind == kind for contact in self.contacts)


def run(seed: int, verbose: bool = False) -> Outcome:
    started = time.process_time()
    scenario = draw_scenario(np.random.default_rng([seed, 0]))
    environment = FaultyEnvironment(seed, scenario)
    request = JoinRequest(person_id=environment.target_id, timeout=GOAL_TIMEOUT)
    task = JoinTask(request, ApproachSettings(robot_radius=scenario.robot_radius))
    steps: list[SimulationStep] = []
    try:
        all_steps = drive(task, scenario.start, environment, environment.before_goal)
        steps.extend(islice(all_steps, _MAX_STEPS))
        error = "the robot did not stop" if len(steps) == _MAX_STEPS else ""
    except Exception as exception:  # It is reported with its seed, and the other runs go on.
        error = repr(exception)
        if verbose:
            traceback.print_exc()
    if verbose:
        _print_scenario(scenario, environment)
        _print_steps(steps)

    robot = environment.robot
    failed_at = environment.odometry.failed_at
    return Outcome(
        seed=seed,
        faults=scenario.faults,
        code=task.plan.code,
        contacts=environment.log.contacts,
        with_target=is_with_group(robot.pose, robot.radius, np.array(scenario.groups[0])[:, :2]),
        driven_after_odometry_fault=None if failed_at is None else robot.driven - failed_at,
        error=error,
        cpu_seconds=time.process_time() - started,
    )


def _print_scenario(scenario: Scenario, environment: FaultyEnvironment) -> None:
    print(f"Robot radius: {scenario.robot_radius:.3f} m")
    print(f"Laser: {environment.laser}")
    print(f"Map: {environment.maps.shown.any()}; relocalizes: {environment.maps.relocalizes}")
    print(f"Odometry failed after (m): {environment.odometry.failed_at}")
    print(f"Target group: {np.round(scenario.groups[0], 2).tolist()}")
    print("Bodies at the end (center, size, radius):")
    bodies = environment.bodies
    for row, name in enumerate(bodies.name):
        size = 2 * bodies.half_size[row]
        print(f"  {name}: {bodies.xy[row].round(2)} {size.round(2)} {bodies.radius[row]:.2f}")


def _print_steps(steps: list[SimulationStep]) -> None:
    print("True poses (t, x, y, yaw):")
    previous = ""
    for number, step in enumerate(steps):
        state = f"{(step.plan.code or step.plan.phase).name} {step.plan.message}"
        if state != previous or number % _STEPS_PER_LINE == 0:
            x, y, yaw = step.robot
            print(f"{step.t:6.1f} {x:6.2f} {y:6.2f} {yaw:6.2f} {state}")
        previous = state
