"""People from lasers. No source but leg_tracker is fitted on."""

from benchmarks.report import data_parser
from socialscene_core.common.threads import use_one_blas_thread

PARTS = ("real", "simulated", "statistics", "speed")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    folder = args.data / "laser"
    use_one_blas_thread()
    from benchmarks.laser import statistics, tables

    if "real" in args.only:
        tables.real_scans(folder)
    if "simulated" in args.only:
        tables.simulated_scenes()
    if "statistics" in args.only:
        statistics.report(folder)
    if "speed" in args.only:
        tables.speed(folder)


main()
