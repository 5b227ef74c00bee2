"""Runs one node, or several in one process, until a signal comes or the work is done."""

import signal
import sys

from socialscene_core.common.threads import use_one_blas_thread
from socialscene_core.errors import InputError

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def main(name: str) -> int:
    """Run the node called `name`, and return the process's exit code."""
    # The signals are blocked before any library starts a thread, so only our own thread gets them.
    # rclpy's handler would shut the context down before a last zero velocity could be sent.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    use_one_blas_thread()
    try:
        # This imports NumPy and rclpy, so it must come after the two calls above.
        from socialscene_ros.common.process import run

        run(name, lambda: signal.sigwait(STOP_SIGNALS))
    except (InputError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
