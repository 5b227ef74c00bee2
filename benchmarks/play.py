"""Every figure of docs/results/play.md. No seed used here was trained or tuned on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.report import data_parser, print_table
from socialscene_core.common.stage import run_stage
from socialscene_core.evaluation.roles import RoleScore, score_finder, score_roles
from socialscene_core.io.tables.people import read_table
from socialscene_core.io.tables.role_labels import LabelledRoles, read_labelled
from socialscene_core.play.roles import RULES, Role, Roles
from socialscene_core.play.stage import PlaySettings, RoleFinder
from socialscene_core.scene import Frame
from socialscene_core.simulation.mingling import mingling_dataset
from socialscene_core.simulation.play.joggers import Joggers
from socialscene_core.simulation.play.moreno_poppe import LINE_UPS, PaperRun, PaperTag
from socialscene_core.simulation.play.policy import TagStyle
from socialscene_core.simulation.play.record import record
from socialscene_core.simulation.room import Room, reception_hall
from socialscene_core.simulation.sensors.tracker_noise import TrackerNoise
from socialscene_core.simulation.tag import TagGame

SEED = 70_000
PAIRWISE = PlaySettings(method="pairwise")
FILTER = PlaySettings()
FILTER_GAME_ON = PlaySettings(game_on=True)
CONFUSION = ("Tagger as tagger", "Runner as tagger", "Tagger as runner", "Runner as runner")
# The numbers of taggers and of runners in each game.
LIFELIKE = ((1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (2, 3), (2, 4), (1, 7))
JITTER = TrackerNoise(position_noise=0.05, noise_drift=0.0)
DROPOUTS = replace(JITTER, dropouts=0.03, id_changes=0.5)

Recording = list[LabelledRoles]


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def joined(recordings: Iterable[Recording]) -> Recording:
    return list(chain.from_iterable(recordings))


def tag_set(rate: float = 10.0, noise: TrackerNoise | None = None) -> list[Recording]:
    games = enumerate(LINE_UPS, SEED)
    return [
        record(PaperTag(seed, *team_sizes), seed, rate=rate, noise=noise)
        for seed, team_sizes in games
    ]


def lifelike_set(team_sizes: Sequence[tuple[int, int]], room: Room, **style: str) -> Recording:
    recording = []
    for seed, (taggers, runners) in enumerate(team_sizes, SEED):
        game = TagGame(seed, room, TagStyle(taggers + runners, taggers, **style))
        recording += record(game, seed, duration=60, noise=DROPOUTS)
    return recording


def no_game(frames: Iterable[Frame]) -> Recording:
    return [LabelledRoles(frame, np.full(len(frame.people), Role.NONE)) for frame in frames]


def confusion(score: RoleScore) -> list[str]:
    fractions = score.counts[::-1, ::-1].ravel() / score.counts.sum()
    return [*map(percent, fractions), percent(score.accuracy)]


def paper_tables() -> None:
    games = tag_set()
    scores = [score_finder(game, PAIRWISE) for game in games]
    whole = sum(scores, RoleScore())
    columns = (*CONFUSION, "Accuracy")
    counts = whole.counts[::-1, ::-1].ravel().tolist()
    rates = map(percent, (whole.accuracy, whole.precision, whole.recall))
    print_table("Table 1", (*columns, "Precision", "Recall"), [(*counts, *rates)])
    by_size = sorted(zip(LINE_UPS, scores, strict=True), key=lambda game: sum(game[0]))
    for title, key in (("Players", sum), ("Taggers, runners", tuple)):
        parts: dict[object, RoleScore] = defaultdict(RoleScore)
        for team_sizes, score in by_size:
            parts[key(team_sizes)] += score
        rows = [(name, *confusion(score)) for name, score in parts.items()]
        print_table(f"Tables 2 and 3: {title.lower()} (%)", (title, *columns), rows)
    varied = {t: replace(PAIRWISE, interaction_threshold=t) for t in (0.7, 0.8, 0.9)}
    rows = [(str(t), *confusion(score_finder(joined(games), s))) for t, s in varied.items()]
    print_table("Table 4 (%)", ("Threshold", *columns), rows)


def games(data: Path) -> Iterator[tuple[str, Recording]]:
    yield "Tag set", joined(tag_set())
    yield "Tag set, 10 cm noise", joined(tag_set(noise=replace(JITTER, position_noise=0.1)))
    yield "Tag set, 30 Hz, 5 cm", joined(tag_set(30.0, JITTER))
    yield "Lifelike, 5 cm", lifelike_set(LIFELIKE * 3, Room(10.0, 10.0))
    yield "Lifelike in the furnished hall", lifelike_set(LIFELIKE, reception_hall())
    yield "Lifelike, 30 players", lifelike_set([(3, 27), (5, 25)], Room(24.0, 18.0))
    for table in sorted(data.glob("play/*/tracks.csv")):
        yield table.parent.name, read_labelled(table)


def accuracy(data: Path) -> None:
    rows = []
    for name, truth in games(data):
        scores = [score_finder(truth, settings) for settings in (PAIRWISE, FILTER, FILTER_GAME_ON)]
        delays = [f"{score.swap_delay:.1f}" if score.delays else "" for score in scores[:2]]
        no_taggers = score_roles(truth, (0 * role for _, role in truth))
        rows.append((name, *(percent(score.accuracy) for score in (no_taggers, *scores)), *delays))
    methods = ("Never a tagger", "pairwise", "filter", "filter, game on")
    print_table("Accuracy (%)", ("Games", *methods, "Swap, pairwise (s)", "Swap, filter (s)"), rows)


def other_scenes(data: Path) -> Iterator[tuple[str, Recording]]:
    crowds = list(enumerate(map(sum, LINE_UPS), SEED))
    yield "Run set", joined(record(PaperRun(seed, n), seed) for seed, n in crowds)
    yield "Joggers, 5 cm", joined(record(Joggers(s, n), s, noise=JITTER) for s, n in crowds)
    yield "Simulated party, 5 cm", no_game(mingling_dataset(SEED, 300, 10, noise=DROPOUTS).frames)
    for table in (*sorted(data.glob("walking/*/people.csv")), *data.glob("*/salsa_ps/people.csv")):
        yield table.parent.name, no_game(read_table(table))
    yield "cocktail_party", no_game(read_table(data / "conversations/cocktail_party/people.csv"))


def false_taggers(data: Path) -> None:
    rows = [
        (name, *(f"{100 * score_finder(truth, s).false_taggers:.2f}" for s in (PAIRWISE, FILTER)))
        for name, truth in other_scenes(data)
    ]
    print_table("False taggers (%)", ("No game", "pairwise", "filter"), rows)


def tag_rates(truth: Recording, results: Sequence[Roles]) -> tuple[float, float]:
    """Precision and recall of tags: the right player must be tagged, within a second."""
    true = []
    found = []
    previous_roles = {}
    for ((sequence, _, people), role), roles in zip(truth, results, strict=True):
        found += [(sequence, tag.tagged_id, tag.t) for tag in roles.tags]
        for name, now in zip(people.ids, role, strict=True):
            if previous_roles.get((sequence, name)) == Role.RUNNER and now > Role.RUNNER:
                true.append((sequence, name, people.t))
            previous_roles[sequence, name] = now
    same = np.array([[a[:2] == b[:2] and abs(a[2] - b[2]) <= 1 for a in true] for b in found])
    return same.any(axis=1).mean(), same.any(axis=0).mean()


def variants(_: Path) -> None:
    rows = []
    for rule in RULES:
        truth = lifelike_set(LIFELIKE[2:7] * 2, Room(10.0, 10.0), rule=rule)
        outputs = run_stage(RoleFinder(replace(FILTER, rule=rule)), (frame for frame, _ in truth))
        results = [roles for _, roles in outputs]
        found = [roles.role for roles in results]
        is_correct = np.concatenate(found) == np.concatenate([role for _, role in truth])
        precision, recall = tag_rates(truth, results)
        fractions = (score_roles(truth, found).accuracy, is_correct.mean(), precision, recall)
        rows.append((rule, *map(percent, fractions)))
    columns = ("Rule", "Tagger or not", "Exact role", "Tag precision", "Tag recall")
    print_table("Variants (%)", columns, rows)


def milliseconds(recording: Recording, settings: PlaySettings) -> float:
    finder = RoleFinder(settings)
    start = time.process_time()
    for frame, _ in recording:
        finder.update(frame.people)
    return 1e3 * (time.process_time() - start) / len(recording)


def speed(_: Path) -> None:
    rows = []
    for players, side in ((2, 10), (6, 10), (14, 15), (30, 10), (30, 20), (60, 30), (100, 40)):
        game = TagGame(SEED, Room(side, side), TagStyle(players, 1 + players // 10))
        recording = record(game, SEED, 10, 30, JITTER)
        runs = [[milliseconds(recording, s) for s in (PAIRWISE, FILTER)] for _ in range(3)]
        pairwise_ms, filter_ms = np.min(runs, axis=0)
        ratio = filter_ms / pairwise_ms
        rows.append((players, side, f"{pairwise_ms:.2f}", f"{filter_ms:.2f}", f"{ratio:.1f}"))
    print_table(
        "CPU time a frame (ms)", ("Players", "Field (m)", "pairwise", "filter", "Ratio"), rows
    )


PARTS: dict[str, Callable[[Path], None]] = {
    "paper": lambda _: paper_tables(),
    "accuracy": accuracy,
    "false": false_taggers,
    "variants": variants,
    "speed": speed,
}

if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    args = parser.parse_args()
    for part in args.only:
        PARTS[part](args.data)
