"""Rebuilds a shipped model: `python -m socialscene_core.learning NAME`."""

import argparse
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from socialscene_core.common.model_io import MODEL_DIR
from socialscene_core.common.threads import use_one_blas_thread

# For each NAME: the module in `shipped` that fits the model, which is also the name of its file.
_MODELS = {
    "associates": "associates",
    "game": "game",
    "groups": "groups",
    "legs": "legs",
    "readings": "membership",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=_MODELS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, help="The default replaces the shipped file")
    parser.add_argument("--data", type=Path, help="The public recordings, from which `legs` learns")
    args = parser.parse_args()
    use_one_blas_thread()
    model = _MODELS[args.name]
    builder = import_module(f"socialscene_core.learning.shipped.{model}")
    if args.data and args.name != "legs":
        parser.error("--data goes with legs, the one model that also learns from recordings")
    if args.name == "legs" and not (args.data or args.output):
        parser.error("the shipped legs model needs --data. For one without recordings, give -o")
    if args.name == "legs" and not find_spec("torch"):
        parser.error("legs needs PyTorch: pip install -r requirements/training.txt")
    recordings = [args.data] if args.data else []
    builder.rebuild(args.output or MODEL_DIR / f"{model}.npz", args.seed, *recordings)


if __name__ == "__main__":
    main()
