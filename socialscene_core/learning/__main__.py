"""Rebuilds a shipped model: `python -m socialscene_core.learning NAME`."""

import argparse
from importlib import import_module
from pathlib import Path

from socialscene_core.model_files import SHIPPED
from socialscene_core.threads import use_one_blas_thread


def main() -> None:
    names = sorted(path.stem.removeprefix("ship_") for path in Path(__file__).parent.glob("ship_*"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=names)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, help="The default replaces the shipped file")
    parser.add_argument("--data", type=Path, help="The public recordings, which `legs` needs")
    args = parser.parse_args()
    use_one_blas_thread()
    builder = import_module(f"socialscene_core.learning.ship_{args.name}")
    if (args.name == "legs") != bool(args.data):
        parser.error("--data goes with legs, the one model that also learns from recordings")
    recordings = [args.data] if args.data else []
    builder.rebuild(args.output or SHIPPED / f"{args.name}.npz", args.seed, *recordings)


if __name__ == "__main__":
    main()
