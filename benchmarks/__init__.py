"""Measures every figure in docs/results. Run a module with `python -m benchmarks.NAME`."""

import sys
from pathlib import Path

# Some benchmarks drive real nodes with the tests' own rigs, in `support`.
sys.path.append(str(Path(__file__).parents[1] / "test"))
