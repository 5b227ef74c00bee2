"""Our matrices are small, so a BLAS thread for each core only wastes CPU time."""

import os


def use_one_blas_thread() -> None:
    """Call before NumPy is first imported. Values that the user has set are kept."""
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
