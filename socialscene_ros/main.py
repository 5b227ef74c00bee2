"""Runs one node, or several in one process, until a signal comes or the work is done."""

import signal
import sys

from socialscene_core.common.threads import use_one_blas_thread
from socialscene_core.errors import InputError
from socialscene_ros.common.signals import block_signals

# These end a node even if it inherits them as ignored, as a script's background job does.
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGQUIT}


def main(name: str) -> int:
    """Run the node called `name`, and return the process's exit code."""
    # The signals are blocked before any library starts a thread, so only our own thread gets them.
    # rclpy's handler would shut the context down before a last zero velocity could be sent.
    signals = block_signals(STOP_SIGNALS)
    use_one_blas_thread()
    try:
        # This imports NumPy and rclpy, so it must come after the two calls above.
        from socialscene_ros.common.process import run

        run(name, signals)
    except (InputError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
