"""Real nodes as real processes, and a node of the test's own to talk to them over DDS."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from socialscene_core.messages.common import header_message, transform_message
from socialscene_core.messages.people import people_message
from socialscene_ros.interfaces import interface, new

TIMEOUT = 60.0


def qos(latched=False, reliable=True):
    return QoSProfile(
        depth=4096,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
    )


def as_message(people):
    return people_message(new, header_message(new, people.t, people.frame_id), people)


class Process:
    def __init__(self, command, log, env):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, env=env)
        self.expected_code = 0

    @property
    def output(self):
        return self._log.read_text()

    def stop(self, how=signal.SIGINT):
        """Signal it, and give its exit code."""
        self.popen.send_signal(how)
        if how == signal.SIGKILL:
            self.expected_code = -how
        try:
            return self.popen.wait(TIMEOUT)
        finally:
            self.popen.kill()

    def refusal(self):
        """The output of a process that must refuse to start."""
        self.expected_code = 1
        assert self.popen.wait(TIMEOUT) == 1, self.output
        return self.output


class Ros:
    def __init__(self, folder, domain=None):
        self.domain = random.SystemRandom().randint(20, 100) if domain is None else domain
        self.env = os.environ | {"ROS_DOMAIN_ID": str(self.domain), "ROS_LOG_DIR": str(folder)}
        self.processes = []
        self._folder = folder
        self._tf = {}
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, domain_id=self.domain)
        self.node = rclpy.create_node("test", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.diagnostics = self.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        codes = [process.stop() for process in self.processes]
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)
        for process, code in zip(self.processes, codes, strict=True):
            assert code == process.expected_code, process.output
            assert "Traceback" not in process.output, process.output

    def start(self, name, *ros_args, **parameters):
        """As `ros2 run socialscene NAME --ros-args ROS_ARGS -p NAME:=VALUE`."""
        program = Path(get_package_prefix("socialscene"), "lib", "socialscene", name)
        command = [program, "--ros-args", *ros_args]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, default=str)}"]
        return self.spawn(command)

    def spawn(self, command):
        log = self._folder / f"process{len(self.processes)}.log"
        self.processes.append(Process([str(word) for word in command], log, self.env))
        return self.processes[-1]

    def listen(self, typename, topic, **quality):
        """A list that fills with the topic's messages during `wait_for`."""
        heard = []
        self.node.create_subscription(interface(typename), topic, heard.append, qos(**quality))
        return heard

    def publisher(self, typename, topic, **quality):
        return self.node.create_publisher(interface(typename), topic, qos(**quality))

    def send_transform(self, parent, child, pose, t=None):
        """Publish a pose on /tf, or on /tf_static if it has no time."""
        topic = "/tf_static" if t is None else "/tf"
        if topic not in self._tf:
            self._tf[topic] = self.publisher("tf2_msgs/msg/TFMessage", topic, latched=t is None)
        header = header_message(new, t or 0.0, parent)
        self._tf[topic].publish(transform_message(new, header, child, pose))

    def now(self):
        return self.node.get_clock().now().nanoseconds / 1e9

    def wait_for(self, condition, meanwhile=None, every=0.05, timeout=TIMEOUT):
        """Spin until `condition()` is true and return it, calling `meanwhile` now and then."""
        deadline, due = time.monotonic() + timeout, 0.0
        while not (result := condition()):
            now = time.monotonic()
            assert now < deadline, "timed out\n" + "\n".join(p.output for p in self.processes)
            for process in self.processes:
                assert process.popen.poll() in (None, process.expected_code), process.output
            if meanwhile and now >= due:
                due = now + every
                meanwhile()
            self.executor.spin_once(timeout_sec=min(every, 0.05))
        return result

    def wait_for_diagnostic(self, *words, meanwhile=None, every=0.05):
        """The first status from now on whose message holds all the words."""
        self.diagnostics.clear()

        def found():
            statuses = (status for message in self.diagnostics for status in message.status)
            return next((s for s in statuses if all(word in s.message for word in words)), None)

        return self.wait_for(found, meanwhile, every)

    def call(self, service_type, name, request):
        client = self.node.create_client(service_type, name)
        self.wait_for(client.service_is_ready)
        future = client.call_async(request)
        self.wait_for(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set_parameter(self, node, name, value):
        """The node's answer, with `successful` and `reason`."""
        parameter = Parameter(name, value=value).to_parameter_msg()
        request = SetParameters.Request(parameters=[parameter])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]
