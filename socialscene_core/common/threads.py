"""Our matrices are small, so a BLAS thread for each core only burns the robot's CPU."""

import os


def use_one_blas_thread() -> None:
    """Call before NumPy is first imported. A user's own choice stands."""
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
