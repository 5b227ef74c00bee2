"""The life of a process of nodes: start, one single-threaded executor, and a clean end."""

import gc
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from socialscene_core.errors import InputError
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.diagnostics import ERROR


def node_class(name: str) -> type[SocialNode]:
    """`group_node` is the class `GroupNode` in the module of that name."""
    module = import_module(f"socialscene_ros.nodes.{name}")
    found: type[SocialNode] = getattr(module, name.title().replace("_", ""))
    return found


def run(name: str, wait_for_signal: Callable[[], object]) -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(" ".join(str(error).split())) from error
    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        # Made here, so that it outlives the nodes: they may spin it while they close.
        executor = SingleThreadedExecutor()
        nodes = [_start(name, stack)]
        nodes += [_start(member, stack) for member in nodes[0].values.get("nodes", ())]
        gc.freeze()  # A full collection over all that is imported would stall a frame.
        _spin(executor, nodes, wait_for_signal)


def _start(name: str, stack: ExitStack) -> SocialNode:
    node = node_class(name)()  # type: ignore[call-arg]
    stack.callback(node.destroy_node)
    stack.callback(node.close)
    return node


def _spin(
    executor: SingleThreadedExecutor, nodes: list[SocialNode], wait_for_signal: Callable[[], object]
) -> None:
    for node in nodes:
        executor.add_node(node)
    first = nodes[0]
    wake = first.create_guard_condition(lambda: None)

    def stop_on_signal() -> None:
        wait_for_signal()
        if not first.finished:
            first.finished = True
            wake.trigger()

    threading.Thread(target=stop_on_signal, daemon=True).start()
    while not first.finished:
        try:
            executor.spin_once()
        except Exception:
            # A fault on one message, even a bug of ours, must not cost the robot its node.
            first.diagnostics.report("fault", f"a callback failed: {traceback.format_exc()}", ERROR)
