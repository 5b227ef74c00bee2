"""The real nodes in Gazebo, with people known only from its laser and the hall's map.

Run it as `./run gazebo --exec python -m benchmarks.gazebo`.
"""

import argparse

import numpy as np

from benchmarks.report import print_table
from socialscene_core.common.geometry import length
from socialscene_core.play.roles import Role
from socialscene_core.simulation.room import reception_hall
from socialscene_ros.sim.gazebo.world import WorldSettings
from tools.gazebo_scenario.joining import join
from tools.gazebo_scenario.simulation import Simulation
from tools.gazebo_scenario.watching import UNTRACKED, RoleSamples, watch
from tools.session import keep_to_this_machine

RUNS = 10
GAMES = 4
MIN_CLEARANCE = 0.6  # m, from the robot's start to the walls and furniture.
PEOPLE_DISTANCE = 2.5  # m, from its start to the nearest person, if the room allows it.
START_CANDIDATES = 2000
SIDELINE = (6.0, 0.6, 1.57)  # The middle of a long wall.


def party(seed: int, start_seed: int) -> WorldSettings:
    """A party, and a random start for the robot that is well clear of everybody."""
    rng = np.random.default_rng(start_seed)
    room = reception_hall()
    people = WorldSettings(seed=seed).crowd(room, "map").people
    points = rng.uniform(0, (room.width, room.depth), (START_CANDIDATES, 2))
    points = points[room.clearance(points) > MIN_CLEARANCE]
    distances = length(points[:, None] - people.xy).min(axis=1)
    start = (*points[np.minimum(distances, PEOPLE_DISTANCE).argmax()], rng.uniform(-np.pi, np.pi))
    return WorldSettings(seed=seed, start=tuple(round(float(part), 1) for part in start))


def joining_row(settings: WorldSettings) -> list[object]:
    with Simulation() as simulation:
        simulation.begin(settings)
        attempt = join(simulation)
    metrics = attempt.metrics
    figures = metrics.closest, metrics.closest_driven_at, attempt.to_furniture, metrics.fastest_near
    outcome = "; ".join(attempt.faults) or f"joined {len(attempt.member_ids)} people"
    cells = [settings.seed, settings.start, outcome, attempt.goals, round(attempt.seconds)]
    return [*cells, *(f"{figure:.2f}" for figure in figures)]


def game(seed: int, game_on: bool) -> RoleSamples:
    with Simulation() as simulation:
        simulation.begin(WorldSettings(scene="tag", seed=seed, start=SIDELINE))
        simulation.set_parameter("play_node", "game_on", game_on)
        return watch(simulation)


def game_row(name: object, samples: RoleSamples) -> list[object]:
    true, found = samples
    playing = true != Role.NONE
    tracked = found != UNTRACKED
    fractions = (
        samples.accuracy,
        np.mean((tracked & ((true == Role.TAGGER) == (found == Role.TAGGER)))[playing]),
        np.mean(found[true == Role.TAGGER] == Role.TAGGER),
        np.mean(~tracked[playing]),
        np.mean(found == true),
    )
    return [name, playing.sum(), *(f"{fraction:.1%}" for fraction in fractions)]


def print_joining(title: str, parties: list[WorldSettings]) -> None:
    columns = ["Seed", "Start", "Outcome", "Goals", "Time (s)", "Nearest person (m)"]
    columns += ["Nearest ahead (m)", "Nearest furniture (m)", "Top speed near people (m/s)"]
    print_table(title, columns, list(map(joining_row, parties)))


def print_games(seeds: range, game_on: bool) -> None:
    games = {seed: game(seed, game_on) for seed in seeds}
    everything = RoleSamples(*np.hstack(list(games.values())))
    columns = ["Seed", "Sightings", "Role right", "Tagger or not", "Tagger found", "No track"]
    columns += ["Role right, breaks too"]
    rows = [*map(game_row, games, games.values()), game_row("All", everything)]
    print_table(f"Roles in a game of tag, game_on={game_on}", columns, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed",
        type=int,
        default=70_000,
        help="First seed. Those under 1000 were used in development",
    )
    parser.add_argument("--only", choices=("starts", "parties", "games"), help="Print one table")
    args = parser.parse_args()
    keep_to_this_machine()
    seeds = range(args.seed, args.seed + RUNS)
    if args.only in (None, "starts"):
        starts = [party(WorldSettings().seed, seed) for seed in seeds]
        print_joining("The scenario's party, from other starts", starts)
    if args.only in (None, "parties"):
        print_joining("Other parties", [party(seed, seed) for seed in seeds])
    if args.only in (None, "games"):
        for game_on in (False, True):
            print_games(seeds[:GAMES], game_on)


if __name__ == "__main__":
    main()
