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
from tools.gazebo_scenario.watching import UNTRACKED, Sightings, watch
from tools.session import keep_to_this_machine

RUNS, GAMES = 10, 4
FROM_FURNITURE, FROM_PEOPLE = 0.6, 2.5
SIDELINE = (6.0, 0.6, 1.57)  # The middle of a long wall.


def party(seed: int, start_seed: int) -> WorldSettings:
    """A party, and a start drawn at random from the floor that is well clear of everybody."""
    rng, room = np.random.default_rng(start_seed), reception_hall()
    people = WorldSettings(seed=seed).crowd(room, "map").people
    spots = rng.uniform(0, (room.width, room.depth), (2000, 2))
    spots = spots[room.clearance(spots) > FROM_FURNITURE]
    gaps = length(spots[:, None] - people.xy).min(axis=1)
    start = (*spots[np.minimum(gaps, FROM_PEOPLE).argmax()], rng.uniform(-np.pi, np.pi))
    return WorldSettings(seed=seed, start=tuple(round(float(part), 1) for part in start))


def joining_row(settings: WorldSettings) -> list[object]:
    with Simulation() as simulation:
        simulation.begin(settings)
        attempt = join(simulation)
    verdict = attempt.verdict
    figures = verdict.closest, verdict.closest_driven_at, attempt.to_furniture, verdict.fastest_near
    outcome = "; ".join(attempt.faults) or f"joined {len(attempt.hosts)} people"
    cells = [settings.seed, settings.start, outcome, attempt.goals, round(attempt.seconds)]
    return [*cells, *(f"{figure:.2f}" for figure in figures)]


def game(seed: int, game_on: bool) -> Sightings:
    with Simulation() as simulation:
        simulation.begin(WorldSettings(scene="tag", seed=seed, start=SIDELINE))
        simulation.set_parameter("play_node", "game_on", game_on)
        return watch(simulation)


def game_row(name: object, sightings: Sightings) -> list[object]:
    true, found = sightings
    playing, tracked = true != Role.NONE, found != UNTRACKED
    shares = (
        sightings.right,
        np.mean((tracked & ((true == Role.TAGGER) == (found == Role.TAGGER)))[playing]),
        np.mean(found[true == Role.TAGGER] == Role.TAGGER),
        np.mean(~tracked[playing]),
        np.mean(found == true),
    )
    return [name, playing.sum(), *(f"{share:.1%}" for share in shares)]


def print_joining(title: str, parties: list[WorldSettings]) -> None:
    columns = ["Seed", "Start", "Outcome", "Goals", "Time (s)", "Nearest person (m)"]
    columns += ["Nearest ahead (m)", "Nearest furniture (m)", "Top speed near people (m/s)"]
    print_table(title, columns, list(map(joining_row, parties)))


def print_games(seeds: range, game_on: bool) -> None:
    games = {seed: game(seed, game_on) for seed in seeds}
    everything = Sightings(*np.hstack(list(games.values())))
    columns = ["Seed", "Sightings", "Role right", "Tagger or not", "Tagger found", "No track"]
    columns += ["Role right, breaks too"]
    rows = [*map(game_row, games, games.values()), game_row("All", everything)]
    print_table(f"Roles in a game of tag, game_on={game_on}", columns, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=70_000, help="The design used those under 1000")
    parser.add_argument("--only", choices=("starts", "parties", "games"), help="One table")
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
