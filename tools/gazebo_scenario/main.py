"""In Gazebo, the robot joins a conversation by laser, stays and leaves. Exits 0 if it did."""

import argparse
import sys
from pathlib import Path

from socialscene_core.cli.options import add_settings
from socialscene_core.common.files import check_outputs
from socialscene_core.evaluation.approach import NEAR_DISTANCE
from socialscene_ros.sim.gazebo.world import WorldSettings
from tools.gazebo_scenario.joining import join
from tools.gazebo_scenario.leaving import STAY_TIME, leave, stay
from tools.gazebo_scenario.simulation import Simulation
from tools.gazebo_scenario.watching import watch
from tools.session import run_program

_EPILOG = """With --scene tag it watches a game instead, and says how often the roles were right.
`--install` only installs Gazebo, and `--exec CMD...` runs a command with it."""


def _join(simulation: Simulation) -> int:
    """Run the scenario of a party, print how the robot did, and return the exit code."""
    print("The robot looks for a conversation, with only its laser and the map", flush=True)
    attempt = join(simulation)
    if attempt.faults:
        print(f"After {attempt.seconds:.0f} s it had not joined: {'; '.join(attempt.faults)}")
    else:
        print(f"After {attempt.seconds:.0f} s it had joined guests {', '.join(attempt.member_ids)}")
    metrics = attempt.metrics
    print("By Gazebo's own poses:")
    print(f"  nearest person     {metrics.closest:.2f} m from its edge")
    print(f"  nearest furniture  {attempt.to_furniture:.2f} m from its edge")
    print(f"  top speed          {metrics.fastest_near:.2f} m/s within {NEAR_DISTANCE} m of anyone")
    return 1 if attempt.faults else 0


def _stay(simulation: Simulation) -> None:
    metrics = stay(simulation)
    in_place = metrics.missed.count(()) / max(len(metrics.missed), 1)
    print(f"It stayed for {STAY_TIME:g} s, and was in a good place for {in_place:.0%} of the time")


def _leave(simulation: Simulation) -> int:
    """Print how the robot left, and return the exit code."""
    seconds, faults = leave(simulation)
    outcome = f"had not left well: {'; '.join(faults)}" if faults else "had left"
    print(f"After {seconds:.0f} s more it {outcome}")
    return 1 if faults else 0


def _watch(simulation: Simulation) -> int:
    """Run the scenario of a game, print the accuracy of the roles, and return the exit code."""
    print("The robot watches a game of tag, with only its laser and the map", flush=True)
    accuracy = watch(simulation).accuracy
    print(f"The role was right in {accuracy:.1%} of the frames of players in view")
    return 0


def _run(args: argparse.Namespace) -> int:
    settings = WorldSettings.from_dict(vars(args))
    check_outputs([args.picture], [])
    with Simulation() as simulation:
        simulation.begin(settings, args.window)
        status = _join(simulation) if settings.scene == "mingle" else _watch(simulation)
        has_joined = settings.scene == "mingle" and status == 0
        if has_joined:
            _stay(simulation)
        if args.picture:
            simulation.save_picture(args.picture)
        return _leave(simulation) if has_joined else status


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run gazebo", description=__doc__, epilog=_EPILOG)
    parser.add_argument("--window", action="store_true", help="Show Gazebo's window")
    parser.add_argument("--picture", type=Path, metavar="PNG", help="Save the camera's picture")
    add_settings(parser, "the world", WorldSettings)
    args = parser.parse_args()
    return run_program("gazebo", lambda: _run(args))


if __name__ == "__main__":
    sys.exit(main())
