"""A simulation around a real `approach_node`, with its own clock and inputs that can fail."""

import math
from dataclasses import replace

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from rosgraph_msgs.msg import Clock

from socialscene.action import JoinGroup, LeaveGroup
from socialscene_core.common.geometry import Pose
from socialscene_core.evaluation.approach import GroundTruth, evaluate_run
from socialscene_core.groups.stage import GroupFinder
from socialscene_core.io.messages.common import header_message, set_seconds
from socialscene_core.io.messages.groups import groups_message
from socialscene_core.io.messages.sensors import scan_message
from socialscene_core.simulation.robot import SimulatedRobot
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from socialscene_ros.common.interfaces import interface, make_message
from support.ros import as_message
from support.scenes import people_of
from support.visits import HALL, TRIO

Result = JoinGroup.Result
Feedback = JoinGroup.Feedback
NEAR = Pose(4.8, 5.0, 0.0)
FAR = Pose(1.0, 5.0, 0.0)
TWIST = "geometry_msgs/msg/Twist"
INPUTS = ("people", "groups", "tf", "scan")

_STEP = 0.1
_TOPICS = {
    "clock": ("rosgraph_msgs/msg/Clock", "/clock"),
    "people": ("socialscene/msg/People", "socialscene/people"),
    "groups": ("socialscene/msg/Groups", "socialscene/groups"),
    "scan": ("sensor_msgs/msg/LaserScan", "scan"),
}


class Goal:
    """A goal that has been sent. Reading `result` or `status` runs the arena until it ends."""

    def __init__(self, arena, client, message):
        self._arena = arena
        self.feedback = []
        sent = client.send_goal_async(message, lambda update: self.feedback.append(update.feedback))
        arena.until(sent.done)
        self.handle = sent.result()
        self._ended = self.handle.get_result_async() if self.handle.accepted else None

    @property
    def ended(self):
        return self._ended.done()

    @property
    def waits_for(self):
        """The message of the newest feedback, if its phase is WAITING."""
        is_waiting = self.feedback and self.feedback[-1].phase == Feedback.WAITING
        return self.feedback[-1].message if is_waiting else ""

    @property
    def result(self):
        self._arena.until(self._ended.done)
        return self._ended.result().result

    @property
    def status(self):
        self._arena.until(self._ended.done)
        return self._ended.result().status


class Arena:
    """`silent` inputs are not sent, and `late` ones have old stamps. A `paused` clock repeats.

    `alter_scan`, `alter_pose` and `alter_rows` turn the truth into what the node is told.
    `track` has the robot's true pose at each step.
    """

    def __init__(self, ros, start=FAR, command_type=TWIST, program="approach_node", **parameters):
        self.ros = ros
        self.rows = list(TRIO)
        self.robot = SimulatedRobot(start)
        self.t = 100.0
        self.paused = False
        self.frame_id = "odom"
        self.silent = set()
        self.late = set()
        self.commands = []
        self.laser = SimulatedLaser(HALL, Scanner(beams=180, frame_id="base_link"))
        self.alter_scan = lambda scan: scan
        self.alter_pose = lambda pose: pose
        self.alter_rows = lambda rows: rows
        self.track = []
        self.each_step = []
        self._finder = GroupFinder()
        self._publishers = {name: ros.publisher(*topic) for name, topic in _TOPICS.items()}
        if command_type:
            ros.node.create_subscription(interface(command_type), "cmd_vel", self._on_cmd_vel, 100)
        parameters = {"use_sim_time": True, "sensor_timeout": 1.0} | parameters
        self.process = ros.start(program, **parameters)
        self.client = ActionClient(ros.node, JoinGroup, "socialscene/join_group")
        self.leave_client = ActionClient(ros.node, LeaveGroup, "socialscene/leave_group")
        ros.wait_for(lambda: self.client.server_is_ready() and self.leave_client.server_is_ready())
        self.until(lambda: all(p.get_subscription_count() for p in self._publishers.values()))
        self._wait_until_discovered()

    @property
    def moving(self):
        return bool(self.commands) and any(self.commands[-1])

    def join(self, **fields):
        return Goal(self, self.client, JoinGroup.Goal(**(fields or {"person_id": "a"})))

    def leave(self, **fields):
        return Goal(self, self.leave_client, LeaveGroup.Goal(**fields))

    def start_staying(self):
        """A goal with `stay` for which the robot has arrived."""
        goal = self.join(person_id="a", stay=True)
        self.until(lambda: goal.feedback and goal.feedback[-1].phase == Feedback.STAYING)
        return goal

    def start_driving(self):
        """A goal for which the robot has begun to drive."""
        goal = self.join()
        self.until(lambda: self.robot.speed > 0.1)
        return goal

    def until(self, condition):
        return self.ros.wait_for(condition, self._step)

    def run_for(self, seconds, or_until=lambda: False):
        end = self.t + seconds
        self.until(lambda: self.t >= end or or_until())

    def distance_from(self, pose):
        return math.dist(self.robot.pose[:2], pose[:2])

    def clearance(self, room):
        """The least distance so far from the robot's center to anything in `room`."""
        return room.clearance(np.array(self.track)[:, :2]).min()

    def _wait_until_discovered(self):
        """Fast DDS drops the response to a client that the server has not discovered yet.

        Clients are discovered in order, so a response to this later one shows that ours is known.
        """
        probe = self.ros.node.create_client(GetParameters, "approach_node/get_parameters")
        calls = []
        self.ros.wait_for(
            lambda: any(call.done() for call in calls),
            lambda: calls.append(probe.call_async(GetParameters.Request())),
        )

    def _on_cmd_vel(self, message):
        twist = getattr(message, "twist", message)
        self.commands.append((twist.linear.x, twist.angular.z))
        self.robot.command(*self.commands[-1])

    def _step(self):
        if not self.paused:
            self.t += _STEP
            self.robot.advance(_STEP)
            for callback in self.each_step:
                callback()
        self.track.append(self.robot.pose)
        people = people_of(self.alter_rows(self.rows), self.t, self.frame_id)
        self.groups = self._finder.update(people)
        stamp = {name: self.t - 5.0 if name in self.late else self.t for name in INPUTS}
        scan = self.alter_scan(self.laser.scan(people_of(self.rows, self.t), self.robot.pose))
        header = header_message(make_message, stamp["groups"], self.frame_id)
        messages = {
            "clock": Clock(),
            "people": as_message(replace(people, t=stamp["people"])),
            "groups": groups_message(make_message, header, self.groups),
            "scan": scan_message(
                make_message, header_message(make_message, stamp["scan"], scan.frame_id), scan
            ),
        }
        set_seconds(messages["clock"].clock, self.t)
        for name in messages.keys() - self.silent:
            self._publishers[name].publish(messages[name])
        if "tf" not in self.silent:
            pose = self.alter_pose(self.robot.pose)
            self.ros.send_transform("odom", "base_link", pose, stamp["tf"])


def has_joined(pose):
    return not evaluate_run([GroundTruth(pose, people_of(TRIO), [])], "abc").violations()


def with_ranges_ahead(value):
    """For `alter_scan`: every beam within 45° of straight ahead reads `value`."""

    def alter(scan):
        return replace(scan, ranges=np.where(np.abs(scan.angles) < np.pi / 4, value, scan.ranges))

    return alter
