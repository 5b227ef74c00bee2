"""Runs a relay, which is a plain rclpy node, in a process of its own."""

import signal
import threading
from collections.abc import Callable
from typing import TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from socialscene_ros.main import STOP_SIGNALS

RelayNode = TypeVar("RelayNode", bound=Node)

_POLL_PERIOD = 0.2  # s, between checks for a stop signal.


def run_relay(
    create: Callable[[], RelayNode], close: Callable[[RelayNode], None] = lambda relay: None
) -> None:
    """Spin the node until a stop signal comes. `close` is called before ROS shuts down."""
    stopping = threading.Event()
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, lambda *_: stopping.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    relay = create()
    executor = SingleThreadedExecutor()
    executor.add_node(relay)
    while not stopping.is_set():
        executor.spin_once(timeout_sec=_POLL_PERIOD)
    close(relay)
    rclpy.shutdown()
