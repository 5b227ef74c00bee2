"""Nodes as child processes in a ROS domain of their own, for the demo and for Gazebo's scenario.

ROS 2 from wheels has no `launch`, and a simulated robot's commands must never reach a real one.
"""

import errno
import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from socialscene_core.approach.types import Phase, ResultCode
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_ros.common.interfaces import interface
from socialscene_ros.common.isolation import LOCAL_ONLY

T = TypeVar("T")

TIMEOUT = 60.0  # s, of any wait, by default.

# Domains whose ports are above Linux's ephemeral range, and far from the low ids that robots use.
_DOMAINS = range(215, 233)
_MAX_SPIN_TIME = 0.05  # s, between checks of a condition.
_QUEUE_DEPTH = 4096  # Messages. It is large, so that a listener loses none.


class SessionError(Exception):
    """A process failed, or a wait timed out."""


def keep_to_this_machine() -> None:
    """Set the environment so that DDS and Gazebo discover no other host."""
    os.environ.update(LOCAL_ONLY)
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


@contextmanager
def reserved_domain() -> Iterator[int]:
    """A ROS domain id that no other session on this machine has, until the block ends.

    The lock is an abstract Unix socket. It holds for every user, it ends with its process however
    that ends, and like DDS's ports it belongs to one network namespace.
    """
    # In random order, so that nodes which a killed session has left are seldom met again.
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue  # The user's own robot may be there.
        with socket.socket(socket.AF_UNIX) as lock:
            try:
                lock.bind(f"\0socialscene_domain_{domain}")
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    continue
                raise
            yield domain
            return
    raise SessionError(f"other sessions have all the ROS domains {_DOMAINS[0]} to {_DOMAINS[-1]}")


def run_program(name: str, main: Callable[[], int]) -> int:
    """Run `main` with discovery on this host only, and return the program's exit code.

    An expected failure is printed as one message. SIGTERM stops the program as Ctrl-C does.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keep_to_this_machine()
    try:
        return main()
    except (InputError, SessionError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def qos(latched: bool = False, reliable: bool = True) -> QoSProfile:
    return QoSProfile(
        depth=_QUEUE_DEPTH,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
    )


def by_stamp(messages: list[Any]) -> dict[float, Any]:
    """Messages by their header's stamp, in seconds."""
    return {seconds(message.header.stamp): message for message in messages}


class Process:
    """A child process whose output goes to the file `log`."""

    def __init__(self, command: Sequence[Any], log: Path, env: dict[str, str]) -> None:
        self._log = log
        self.expected_code = 0  # Any other exit code is a failure.
        with log.open("w") as file:
            args = [str(arg) for arg in command]
            self.popen = subprocess.Popen(args, stdout=file, stderr=subprocess.STDOUT, env=env)

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def stop(self, stop_signal: signal.Signals = signal.SIGINT) -> int:
        """Send it a signal, kill it if it does not exit in time, and return its exit code."""
        self.popen.send_signal(stop_signal)
        try:
            return self.popen.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            return self.popen.wait()


class Session:
    """Child processes, and a `node` with which to talk to them. Use it in a `with`.

    Logs go to `folder`, or else to a temporary folder.
    """

    _process_class = Process

    def __init__(self, folder: Path | None = None) -> None:
        self._cleanup = ExitStack()
        self._folder = folder or Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.domain = self._cleanup.enter_context(reserved_domain())
        self.env = os.environ | {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_LOG_DIR": str(self._folder),
        }
        self.processes: list[Process] = []
        self.context = rclpy.Context()
        self.context.init(args=[], domain_id=self.domain)
        self._cleanup.callback(self.context.shutdown)
        self.node = rclpy.create_node("session", context=self.context)
        self._cleanup.callback(self.node.destroy_node)
        self.executor = SingleThreadedExecutor(context=self.context)
        self._cleanup.callback(self.executor.shutdown)
        self.executor.add_node(self.node)

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self, name: str, *ros_args: Any, **parameters: Any) -> Process:
        """Start a node as by `ros2 run socialscene NAME --ros-args ROS_ARGS -p KEY:=VALUE`."""
        command = [*self._node_command(name), "--ros-args", *ros_args]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, default=str)}"]
        return self.spawn(command)

    def spawn(self, command: Sequence[Any]) -> Process:
        """Start any command in the session's domain. It is stopped when the session ends."""
        log = self._folder / f"process{len(self.processes)}.log"
        process = self._process_class(command, log, self.env)
        self.processes.append(process)
        self._cleanup.callback(process.stop)
        return process

    def listen(self, typename: str, topic: str, **qos_options: bool) -> list[Any]:
        """A list that fills with the topic's messages during `wait_for`."""
        messages: list[Any] = []
        self.node.create_subscription(
            interface(typename), topic, messages.append, qos(**qos_options)
        )
        return messages

    def publisher(self, typename: str, topic: str, **qos_options: bool) -> Any:
        return self.node.create_publisher(interface(typename), topic, qos(**qos_options))

    def wait_for(
        self,
        condition: Callable[[], T],
        meanwhile: Callable[[], object] | None = None,
        every: float = 0.05,
        timeout: float = TIMEOUT,
    ) -> T:
        """Spin until `condition()` is true, and return it. `every` is `meanwhile`'s period."""
        deadline = time.monotonic() + timeout
        next_call = 0.0
        while not (result := condition()):
            now = time.monotonic()
            if now > deadline:
                raise SessionError("timed out\n" + "".join(p.output for p in self.processes))
            for process in self.processes:
                if process.popen.poll() not in (None, process.expected_code):
                    raise SessionError(f"a process has failed\n{process.output}")
            if meanwhile and now >= next_call:
                next_call = now + every
                meanwhile()
            self.executor.spin_once(timeout_sec=min(every, _MAX_SPIN_TIME))
        return result

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        """Call a service, and return its response."""
        client = self.node.create_client(service_type, name)
        self.wait_for(client.service_is_ready)
        future = client.call_async(request)
        self.wait_for(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set_parameter(self, node: str, name: str, value: Any) -> Any:
        """Set a node's parameter, and return the result, with `successful` and `reason`."""
        parameter = Parameter(name, value=value).to_parameter_msg()
        request = SetParameters.Request(parameters=[parameter])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def join(self, on_feedback: Callable[[Any], None] | None = None, **goal: Any) -> Any:
        """Send a JoinGroup goal, and return the future of the action's result."""
        return self._send_goal("JoinGroup", "socialscene/join_group", on_feedback, goal)

    def join_and_stay(self, max_wait: float, **goal: Any) -> tuple[ResultCode, str, list[str]]:
        """Send a JoinGroup goal with `stay`, and wait until the robot arrives or the goal ends.

        Returns JOINED or the failure, its message, and the members.
        """
        feedback: list[Any] = []
        future = self.join(lambda update: feedback.append(update.feedback), stay=True, **goal)
        self.wait_for(
            lambda: future.done() or (feedback and feedback[-1].phase == Phase.STAYING),
            timeout=max_wait,
        )
        if not future.done():
            return ResultCode.JOINED, "the robot has joined", feedback[-1].members
        result = future.result().result
        return ResultCode(result.code), result.message, result.members

    def leave(self) -> Any:
        """Send a LeaveGroup goal, and return the future of the action's result."""
        return self._send_goal("LeaveGroup", "socialscene/leave_group", None, {})

    def _send_goal(
        self, kind: str, name: str, on_feedback: Callable[[Any], None] | None, goal: dict[str, Any]
    ) -> Any:
        action = interface(f"socialscene/action/{kind}")
        client = ActionClient(self.node, action, name)
        self._cleanup.callback(client.destroy)
        self.wait_for(client.server_is_ready)
        goal_future = client.send_goal_async(action.Goal(**goal), on_feedback)
        self.wait_for(goal_future.done)
        return goal_future.result().get_result_async()

    def _node_command(self, name: str) -> list[Any]:
        """The command that runs a node, without its arguments."""
        return [sys.executable, "-m", "socialscene_ros.main", name]
