"""Starts the nodes of a process, spins them on one single-threaded executor, and shuts down."""

import gc
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Protocol, runtime_checkable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from socialscene_core.errors import InputError
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR
from socialscene_ros.common.signals import SUSPEND_SIGNALS, suspend_afterwards

SHUTTING_DOWN = "the node is shutting down"


@runtime_checkable
class MovesRobot(Protocol):
    """A node that can move the robot. Both methods are called on the thread that takes signals."""

    def stop_robot(self, reason: str) -> None: ...

    def wait_until_stopped(self) -> None: ...


def node_class(name: str) -> type[SocialNode]:
    """The class of a node: for "group_node", it is `GroupNode` in `nodes/group_node.py`."""
    module = import_module(f"socialscene_ros.nodes.{name}")
    class_name = name.title().replace("_", "")
    return getattr(module, class_name)


def run(name: str, signals: set[int]) -> None:
    """Run a node until it has finished, or until one of the blocked `signals` ends it.

    If the node has a `nodes` parameter, as `bringup` does, those nodes run in this process too.
    """
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        one_line = " ".join(str(error).split())
        raise InputError(one_line) from error
    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        # Created here so that it outlives the nodes, which may spin it while they close.
        executor = SingleThreadedExecutor()
        main_node = _create_node(name, stack)
        other_nodes = [_create_node(other, stack) for other in main_node.values.get("nodes", ())]
        for node in (main_node, *other_nodes):
            executor.add_node(node)
        gc.freeze()  # A full garbage collection over all imported objects would delay a frame.
        movers = [node for node in (main_node, *other_nodes) if isinstance(node, MovesRobot)]
        _spin(executor, main_node, lambda: _wait_for_stop_signal(signals, movers))


def _create_node(name: str, stack: ExitStack) -> SocialNode:
    node = node_class(name)()  # type: ignore[call-arg]
    stack.callback(node.destroy_node)
    stack.callback(node.close)
    return node


def _wait_for_stop_signal(signals: set[int], movers: Sequence[MovesRobot]) -> None:
    """Stops the robot at every signal, without waiting for the executor, which may be busy."""
    while (number := signal.sigwait(signals)) in SUSPEND_SIGNALS:
        with suspend_afterwards(number):
            for node in movers:
                node.stop_robot("the node was suspended")
                node.wait_until_stopped()
    for node in movers:
        node.stop_robot(SHUTTING_DOWN)


def _spin(
    executor: SingleThreadedExecutor, main_node: SocialNode, wait_for_signal: Callable[[], object]
) -> None:
    wake_executor = main_node.create_guard_condition(lambda: None)

    def stop_on_signal() -> None:
        try:
            wait_for_signal()
        finally:
            if not main_node.finished:
                main_node.finished = True
                wake_executor.trigger()

    threading.Thread(target=stop_on_signal, daemon=True).start()
    while not main_node.finished:
        try:
            executor.spin_once()
        except Exception:
            # A failure on one message, even a bug of ours, must not stop the robot's node.
            problem = f"a callback failed: {traceback.format_exc()}"
            main_node.diagnostics.report("fault", problem, ERROR)
