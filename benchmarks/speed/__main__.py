"""Times every feature through each interface. Run it on an idle machine."""

import argparse
from importlib import import_module

from socialscene_core.common.threads import use_one_blas_thread

PARTS = ("library", "commands", "nodes", "endurance")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
use_one_blas_thread()
for part in parser.parse_args().only:
    import_module(f"benchmarks.speed.{part}").report()
