"""Saves what the commands give on real and simulated inputs, and compares two such folders.

Run it before and after a change that should leave the results as they are.
"""

import logging
import os
import sys
import time
from contextlib import redirect_stderr
from io import StringIO
from itertools import zip_longest
from pathlib import Path

from benchmarks.report import data_parser, print_table
from socialscene_core.cli.main import main as socialscene

NOISE = "--position-noise 0.04 --dropouts 0.03 --id-changes 0.01"

# Each case writes NAME.csv and any other NAME.*.csv that its command names.
SIMULATED = {
    "party": "simulate mingle --seed 11 --duration 60 --rate 10",
    "noisy_party": f"simulate mingle --seed 12 --duration 60 --style random --people 25 {NOISE}",
    "crowd": f"simulate mingle --seed 13 --duration 6 --people 130 --yaw-unknown 0.3 {NOISE}",
    "tag": f"simulate tag --seed 14 --duration 60 --players 6 {NOISE}",
    "freeze_tag": "simulate tag --seed 15 --duration 40 --players 9 --taggers 2 --rule freeze",
    "paper_tag": "simulate tag --seed 16 --duration 30 --style paper --sequences 2",
    "joggers": "simulate run --seed 17 --duration 30 --style joggers",
}
GROUP_TABLES = "--groups {name}.groups.csv --summary {name}.summary.csv"
ROLE_TABLES = (
    "--tags {name}.tags.csv --interactions {name}.interactions.csv --summary {name}.summary.csv"
)
CASES = SIMULATED | {
    "groups_party": f"groups party.csv {GROUP_TABLES}",
    "groups_noisy": f"groups noisy_party.csv {GROUP_TABLES}",
    "groups_crowd": f"groups crowd.csv {GROUP_TABLES}",
    "groups_noisy_spatial_f": f"groups noisy_party.csv --method spatial-f {GROUP_TABLES}",
    "groups_crowd_spatial_f": f"groups crowd.csv --method spatial-f {GROUP_TABLES}",
    "groups_salsa": "groups {data}/conversations/salsa_ps " + GROUP_TABLES,
    "groups_salsa_spatial_f": "groups {data}/conversations/salsa_cpp --method spatial-f",
    "groups_coffee": "groups {data}/conversations/coffee_break_seq1 --no-feedback",
    "groups_gdet": "groups {data}/sparse/gdet",
    "groups_walking": "groups {data}/walking/eth_univ " + GROUP_TABLES,
    "groups_laser": "groups {data}/laser/leg_tracker/demo_stationary_simple_environment.bag",
    "roles_tag": f"roles tag.csv {ROLE_TABLES}",
    "roles_tag_pairwise": f"roles tag.csv --method pairwise {ROLE_TABLES}",
    "roles_freeze": f"roles freeze_tag.csv --rule freeze --game-on {ROLE_TABLES}",
    "roles_paper": f"roles paper_tag.csv {ROLE_TABLES}",
    "roles_joggers": "roles joggers.csv",
    "roles_crowd": "roles crowd.csv",
    "roles_drawn": "roles {data}/play/charades_chase/tracks.csv " + ROLE_TABLES,
    "roles_football": "roles {data}/not_tag/football",
    "track_following": "track {data}/laser/following/person_following_outdoor_1.bag",
    "track_wheelchair": "track {data}/laser/wheelchair/bag",
    "track_mines": "track {data}/laser/mines/bag",
    "track_tamu": "track {data}/laser/tamu/example2",
    "track_office": "track {data}/laser/office/marine_test.bag",
    "track_ros4hri": "track {data}/bags/ros4hri/2p_AA_FV_eng_1",
    "approach_party_a": "approach party.csv --join 1 --start 1 1 0",
    "approach_party_b": "approach party.csv --join 6 --start 8 1 2",
    "approach_party_c": "approach party.csv --join 9 --start 1 6 -1 --robot-radius 0.35",
    "approach_crowd": "approach crowd.csv --join 7 --start 5 5 0",
    "approach_walker": "approach noisy_party.csv --join 3 --start 0 0 1",
    "approach_noisy": "approach noisy_party.csv --join 8 --start 0 0 1",
    "approach_salsa_a": "approach {data}/conversations/salsa_ps --join 4 --start -1 -1 0",
    "approach_salsa_b": "approach {data}/conversations/salsa_cpp --join 9 --start 8 8 3",
    "approach_dante": "approach {data}/conversations/cocktail_party_dante --join 2 --start 0 0 1",
}


def save(name: str, data: Path) -> float:
    """Run one case in the current folder. Returns the CPU seconds that it took."""
    words = [word.format(name=name, data=data) for word in CASES[name].split()]
    start = time.process_time()
    with redirect_stderr(StringIO()) as messages:
        status = socialscene([*words, "-o", f"{name}.csv"])
    if status != 0:
        # A refusal is a result too. Its wording may change, but not its code.
        Path(f"{name}.csv").write_text(messages.getvalue().split(": ")[1])
    return time.process_time() - start


def compare(name: str, folder: Path, other: Path) -> tuple[int, int]:
    """How many lines a case wrote, and how many of them differ."""
    lines = different = 0
    for file in [other / f"{name}.csv", *other.glob(f"{name}.*.csv")]:
        ours = (folder / file.name).read_text().splitlines()
        theirs = file.read_text().splitlines()
        lines += len(theirs)
        different += sum(a != b for a, b in zip_longest(ours, theirs))
    return lines, different


def main() -> int:
    parser = data_parser(__doc__)
    parser.add_argument("folder", type=Path, help="Where to save the outputs")
    parser.add_argument("--against", type=Path, help="A folder that was saved earlier")
    parser.add_argument("--only", default="", help="Run the cases whose names start with this")
    args = parser.parse_args()
    data, folder = args.data.resolve(), args.folder.resolve()
    other = (args.against or folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    logging.disable(logging.WARNING)
    rows = []
    for name in CASES:
        is_missing_input = name in SIMULATED and not (folder / f"{name}.csv").exists()
        if name.startswith(args.only) or is_missing_input:
            seconds = save(name, data)
            rows.append((name, f"{seconds:.2f}", *compare(name, folder, other)))
    print_table("Outputs", ("Case", "CPU seconds", "Lines", "Lines that differ"), rows)
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
