"""Real nodes as real processes, and a node of the test's own to talk to them over DDS."""

from pathlib import Path

from ament_index_python import get_package_prefix

from socialscene_core.io.messages.common import header_message, transform_message
from socialscene_core.io.messages.people import people_message
from socialscene_ros.common.interfaces import make_message
from tools.session import Session


def as_message(people):
    return people_message(
        make_message, header_message(make_message, people.t, people.frame_id), people
    )


class Ros(Session):
    """A session that runs the installed executables, each of which must end cleanly."""

    def __init__(self, folder):
        super().__init__(folder)
        self._tf = {}
        self.diagnostics = self.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")

    def __exit__(self, *_):
        super().__exit__()
        for process in self.processes:
            assert process.popen.returncode == process.expected_code, process.output
            assert "Traceback" not in process.output, process.output

    def _program(self, name):
        return [Path(get_package_prefix("socialscene"), "lib", "socialscene", name)]

    def send_transform(self, parent, child, pose, t=None):
        """Publish a pose on /tf, or on /tf_static if it has no time."""
        topic = "/tf_static" if t is None else "/tf"
        if topic not in self._tf:
            self._tf[topic] = self.publisher("tf2_msgs/msg/TFMessage", topic, latched=t is None)
        header = header_message(make_message, t or 0.0, parent)
        self._tf[topic].publish(transform_message(make_message, header, child, pose))

    def now(self):
        return self.node.get_clock().now().nanoseconds / 1e9

    def wait_for_diagnostic(self, *words, meanwhile=None, every=0.05):
        """The first status from now on whose message holds all the words."""
        self.diagnostics.clear()

        def found():
            statuses = (status for message in self.diagnostics for status in message.status)
            return next((s for s in statuses if all(word in s.message for word in words)), None)

        return self.wait_for(found, meanwhile, every)
