"""Real nodes as real processes, and a node of the test's own to talk to them over DDS."""

import signal
from pathlib import Path

from ament_index_python import get_package_prefix

from socialscene_core.io.messages.common import header_message, transform_message
from socialscene_core.io.messages.people import people_message
from socialscene_ros.common.interfaces import make_message
from tools.session import TIMEOUT, Process, Session


def as_message(people):
    header = header_message(make_message, people.t, people.frame_id)
    return people_message(make_message, header, people)


class ProcessUnderTest(Process):
    """A process that a test may expect to fail, or may kill."""

    def refusal(self):
        """Wait for a process that should refuse to start, and return its output."""
        self.expected_code = 1
        self.popen.wait(TIMEOUT)
        return self.output

    def stop(self, stop_signal=signal.SIGINT):
        if stop_signal == signal.SIGKILL:
            self.expected_code = -stop_signal
        return super().stop(stop_signal)


class Ros(Session):
    """A session that runs the installed executables, each of which must end cleanly."""

    _process_class = ProcessUnderTest

    def __init__(self, folder):
        super().__init__(folder)
        self._tf_publishers = {}
        self.diagnostics = self.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")

    def __exit__(self, *_):
        super().__exit__()
        for process in self.processes:
            assert process.popen.returncode == process.expected_code, process.output
            assert "Traceback" not in process.output, process.output

    def _node_command(self, name):
        return [Path(get_package_prefix("socialscene"), "lib", "socialscene", name)]

    def send_transform(self, parent, child, pose, t=None):
        """Publish a pose on /tf, or on /tf_static if it has no time."""
        topic = "/tf_static" if t is None else "/tf"
        if topic not in self._tf_publishers:
            self._tf_publishers[topic] = self.publisher(
                "tf2_msgs/msg/TFMessage", topic, latched=t is None
            )
        header = header_message(make_message, t or 0.0, parent)
        self._tf_publishers[topic].publish(transform_message(make_message, header, child, pose))

    def now(self):
        return self.node.get_clock().now().nanoseconds / 1e9

    def wait_for_diagnostic(self, *words, meanwhile=None, every=0.05):
        """The first status from now on whose message contains all the words."""
        self.diagnostics.clear()

        def found():
            statuses = (status for message in self.diagnostics for status in message.status)
            return next((s for s in statuses if all(word in s.message for word in words)), None)

        return self.wait_for(found, meanwhile, every)
