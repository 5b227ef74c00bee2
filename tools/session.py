"""Nodes as child processes in a ROS domain of their own, for the demo and for Gazebo's scenario.

The wheels have no `launch`, and a simulated robot must never reach a real one.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from socialscene_core.errors import InputError
from socialscene_ros.common.interfaces import interface
from socialscene_ros.common.isolation import LOCAL_ONLY

T = TypeVar("T")

TIMEOUT = 60.0

# Domains whose ports are clear of Linux's ephemeral range, and of the low ones that robots use.
DOMAINS = range(215, 233)
_LONGEST_SPIN = 0.05


class SessionError(Exception):
    """A process ended unasked, or what was awaited did not happen."""


def keep_to_this_machine() -> None:
    os.environ.update(LOCAL_ONLY)
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


def run_privately(name: str, work: Callable[[], int]) -> int:
    """The exit code of a program that runs sessions. Its failures are messages, not tracebacks."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keep_to_this_machine()
    try:
        return work()
    except (InputError, SessionError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def qos(latched: bool = False, reliable: bool = True) -> QoSProfile:
    return QoSProfile(
        depth=4096,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
    )


class Process:
    def __init__(self, command: Sequence[Any], log: Path, env: dict[str, str]) -> None:
        self._log, self.expected_code = log, 0
        with log.open("w") as file:
            words = [str(word) for word in command]
            self.popen = subprocess.Popen(words, stdout=file, stderr=subprocess.STDOUT, env=env)

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def refusal(self) -> str:
        """The output of a process that is meant to refuse to start."""
        self.expected_code = 1
        self.popen.wait(TIMEOUT)
        return self.output

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """Signal it, and give its exit code."""
        self.popen.send_signal(how)
        if how == signal.SIGKILL:
            self.expected_code = -how
        try:
            return self.popen.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            return self.popen.wait()


class Session:
    """Child processes, and a `node` with which to talk to them. Use it in a `with`."""

    def __init__(self, folder: Path | None = None) -> None:
        self._ending = ExitStack()
        self._folder = folder or Path(self._ending.enter_context(tempfile.TemporaryDirectory()))
        self.domain = random.SystemRandom().choice(DOMAINS)
        self.env = os.environ | {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_LOG_DIR": str(self._folder),
        }
        self.processes: list[Process] = []
        self.context = rclpy.Context()
        self.context.init(args=[], domain_id=self.domain)
        self._ending.callback(self.context.shutdown)
        self.node = rclpy.create_node("session", context=self.context)
        self._ending.callback(self.node.destroy_node)
        self.executor = SingleThreadedExecutor(context=self.context)
        self._ending.callback(self.executor.shutdown)
        self.executor.add_node(self.node)

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.close()

    def start(self, name: str, *ros_args: Any, **parameters: Any) -> Process:
        """As `ros2 run socialscene NAME --ros-args ROS_ARGS -p KEY:=VALUE`."""
        command = [*self._program(name), "--ros-args", *ros_args]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, default=str)}"]
        return self.spawn(command)

    def spawn(self, command: Sequence[Any]) -> Process:
        process = Process(command, self._folder / f"process{len(self.processes)}.log", self.env)
        self.processes.append(process)
        self._ending.callback(process.stop)
        return process

    def listen(self, typename: str, topic: str, **quality: bool) -> list[Any]:
        """A list that fills with the topic's messages during `wait_for`."""
        heard: list[Any] = []
        self.node.create_subscription(interface(typename), topic, heard.append, qos(**quality))
        return heard

    def publisher(self, typename: str, topic: str, **quality: bool) -> Any:
        return self.node.create_publisher(interface(typename), topic, qos(**quality))

    def wait_for(
        self,
        condition: Callable[[], T],
        meanwhile: Callable[[], object] | None = None,
        every: float = 0.05,
        timeout: float = TIMEOUT,
    ) -> T:
        """Spin until `condition()` is true and return it, calling `meanwhile` now and then."""
        deadline, due = time.monotonic() + timeout, 0.0
        while not (result := condition()):
            now = time.monotonic()
            if now > deadline:
                raise SessionError("timed out\n" + "".join(p.output for p in self.processes))
            for process in self.processes:
                if process.popen.poll() not in (None, process.expected_code):
                    raise SessionError(f"a process has failed\n{process.output}")
            if meanwhile and now >= due:
                due = now + every
                meanwhile()
            self.executor.spin_once(timeout_sec=min(every, _LONGEST_SPIN))
        return result

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        client = self.node.create_client(service_type, name)
        self.wait_for(client.service_is_ready)
        future = client.call_async(request)
        self.wait_for(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set_parameter(self, node: str, name: str, value: Any) -> Any:
        """The node's answer, with `successful` and `reason`."""
        parameter = Parameter(name, value=value).to_parameter_msg()
        request = SetParameters.Request(parameters=[parameter])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def join(self, on_feedback: Callable[[Any], None] | None = None, **goal: Any) -> Any:
        """Send a JoinGroup goal, and give the future whose result holds the `result`."""
        action = interface("socialscene/action/JoinGroup")
        client = ActionClient(self.node, action, "socialscene/join_group")
        self._ending.callback(client.destroy)
        self.wait_for(client.server_is_ready)
        accepted = client.send_goal_async(action.Goal(**goal), on_feedback)
        self.wait_for(accepted.done)
        return accepted.result().get_result_async()

    def _program(self, name: str) -> list[Any]:
        return [sys.executable, "-m", "socialscene_ros.main", name]
