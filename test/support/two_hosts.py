"""The body of test_two_hosts, which runs in an empty network namespace: the robot's host."""

import subprocess
import sys
import uuid
from pathlib import Path

from socialscene.action import JoinGroup
from socialscene_core.io.messages.common import seconds
from support.ros import Ros


class Link:
    """A second namespace, joined to this one by a virtual cable."""

    def __init__(self, folder):
        # Fast DDS 3 reaches a peer that has its own machine id by loopback, so that differs too.
        machine_id = folder / "machine-id"
        machine_id.write_text(uuid.uuid4().hex + "\n")
        script = 'mount --bind "$0" /etc/machine-id; echo ready; read _'
        holder = ["unshare", "--net", "--mount", "sh", "-c", script, machine_id]
        self._holder = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._holder.stdout.readline()
        self.enter = ["nsenter", "--net", "--mount", f"--target={self._holder.pid}"]
        self._ip([], f"link add near type veth peer name far netns {self._holder.pid}")
        for host, end, address in (([], "near", "192.0.2.1"), (self.enter, "far", "192.0.2.2")):
            self._ip(host, "link set lo up")
            self._ip(host, f"address add {address}/24 dev {end}")
            self._ip(host, f"link set {end} up")
        # DDS uses only the interfaces that are running when it starts, which takes up to a second.
        for host, end in (([], "near"), (self.enter, "far")):
            while "state UP" not in self._ip(host, f"link show {end}"):
                pass

    def set(self, state):
        self._ip(self.enter, f"link set far {state}")

    @staticmethod
    def _ip(host, arguments):
        return subprocess.check_output([*host, "ip", *arguments.split()], text=True)


def main(folder):
    link = Link(folder)
    with Ros(folder) as ros:
        groups = ros.listen("socialscene/msg/Groups", "socialscene/groups")
        commands = ros.listen("geometry_msgs/msg/Twist", "cmd_vel")
        perception = [sys.executable, "-m", "socialscene_ros.main", "bringup", "--ros-args"]
        ros.spawn([*link.enter, *perception, "-p", "nodes:=[laser_node, tracker_node]"])
        ros.start("scene_node", "-r", "socialscene/people:=truth", robot=True, guests=8)
        ros.start("group_node")
        ros.start("approach_node", drive="cmd_vel")
        ros.wait_for(lambda: len(groups) > 30 and groups[-1].groups)
        future = ros.join(any_group=True)
        ros.wait_for(lambda: future.done() or (commands and commands[-1].linear.x > 0.05))
        assert not future.done(), future.result().result.message

        link.set("down")
        ros.wait_for(future.done)
        assert future.result().result.code == JoinGroup.Result.STALE_INPUT
        ros.wait_for(lambda: commands[-1].linear.x == commands[-1].angular.z == 0)

        link.set("up")
        restored_at = ros.now()
        ros.wait_for(
            lambda: seconds(groups[-1].header.stamp) > restored_at + 1 and groups[-1].groups
        )
        assert commands[-1].linear.x == commands[-1].angular.z == 0


if __name__ == "__main__":
    main(Path(sys.argv[1]))
