"""Holds back the signals that would end or suspend the process, until the robot has stopped."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SUSPEND_SIGNALS = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}

_HARMLESS = {signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH}
_UNCATCHABLE = {signal.SIGKILL, signal.SIGSTOP}
_CRASHES = {signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL}


def block_signals(stop_signals: set[signal.Signals]) -> set[int]:
    """Blocks them in this thread and in all later ones, and returns them for `signal.sigwait`.

    A signal that is ignored, as SIGHUP is under nohup, stays so, unless it is in `stop_signals`.
    """
    candidates = signal.valid_signals() - _HARMLESS - _UNCATCHABLE - _CRASHES
    signals: set[int] = {
        number for number in candidates if signal.getsignal(number) == signal.SIG_DFL
    }
    signals |= stop_signals
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    return signals


@contextmanager
def suspend_afterwards(number: int) -> Iterator[None]:
    """Lets one of `SUSPEND_SIGNALS` take effect after the block, and returns on SIGCONT.

    The signal is pending during the block, so a SIGCONT that comes early cancels it.
    """
    signal.pthread_kill(threading.get_ident(), number)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
        signal.pthread_sigmask(signal.SIG_BLOCK, {number})
