"""Measures every figure in docs/results. Run a module with `python -m benchmarks.NAME`."""
