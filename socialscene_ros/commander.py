"""A client for programs that make the robot join, stay and leave. See docs/greeter.md."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future

from socialscene.action import JoinGroup, LeaveGroup
from socialscene.msg import Engagement, Engagements, Event
from socialscene_ros.approach.actions import JOIN, LEAVE, Action

_SPIN_PERIOD = 0.05  # s. Conditions and Ctrl-C are noticed this often.
_DISCOVERY_TIME = 1.0  # s. A server drops its response to a client that it has not discovered.
_MAX_EVENTS_DISCOVERY = 5.0  # s. The groups may come from a node that sends no events.
_RESPONSE_TIMEOUT = 10.0  # s, for the response to a goal or a cancellation.
_MAX_EVENTS = 1000  # The oldest are dropped if nobody takes them.
_MAX_ENGAGEMENT_AGE = 2.0  # s. An older message says nothing about who is there.


class Goal:
    """A goal that has been sent. It changes only while its commander waits.

    `feedback` is the action's newest feedback message, and `result` its result, or else None.
    """

    def __init__(self, commander: "Commander", client: ActionClient, message: Any) -> None:
        self.feedback: Any = None
        self.result: Any = None
        self.has_arrived = False  # A goal with `stay` has reached its people.
        self._commander = commander
        self._client = client
        self._response = client.send_goal_async(message, self._on_feedback)
        self._result: Future | None = None

    @property
    def done(self) -> bool:
        """Raises a `ConnectionError` if approach_node has gone without a result."""
        if self.result is None and not self._client.server_is_ready():
            raise ConnectionError("approach_node has gone")
        return self.result is not None

    @property
    def members(self) -> list[str]:
        """The ids of the people whom the robot joins. It is empty until they are chosen."""
        return list(getattr(self.result or self.feedback, "members", []))

    def wait(self) -> Any:
        """Returns the result, once there is one."""
        self._commander.wait(until=lambda: self.done)
        return self.result

    def wait_for_arrival(self) -> bool:
        """Whether the robot has joined. A goal with `stay` then goes on."""
        self._commander.wait(until=lambda: self.has_arrived or self.done)
        return self.has_arrived or self.result.code == JoinGroup.Result.JOINED

    def cancel(self) -> None:
        """Stops the robot, and waits for the result."""
        if self.result is None and self._client.server_is_ready():
            self.wait_until_accepted().cancel_goal_async()
            self._commander.wait(_RESPONSE_TIMEOUT, until=lambda: self.result is not None)

    def wait_until_accepted(self) -> Any:
        """Returns the goal's handle. The commander calls it when it sends the goal."""
        if not self._commander.wait(_RESPONSE_TIMEOUT, until=self._response.done):
            raise ConnectionError("approach_node did not answer the goal")
        handle = self._response.result()
        if not handle.accepted:
            raise ConnectionError("approach_node rejected the goal, since it is shutting down")
        if self._result is None:
            self._result = handle.get_result_async()
            self._result.add_done_callback(self._on_result)
        return handle

    def _on_feedback(self, message: Any) -> None:
        self.feedback = message.feedback
        self.has_arrived |= getattr(self.feedback, "phase", None) == JoinGroup.Feedback.STAYING

    def _on_result(self, future: Future) -> None:
        self.result = future.result().result


class Commander:
    """A node in a ROS context of its own. Use it in a `with`, whose end cancels its goal.

    The `with` waits for approach_node. `args` are ROS arguments: by default, the program's.
    """

    def __init__(self, name: str = "commander", args: list[str] | None = None) -> None:
        # rclpy.init would make Ctrl-C shut the context down before the goal can be canceled.
        self._context = rclpy.Context()
        self._context.init(args=args)
        self.node = rclpy.create_node(name, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients = {a.name: ActionClient(self.node, a.type, a.name) for a in (JOIN, LEAVE)}
        self._driving_goal: Goal | None = None
        self._events: deque[Event] = deque(maxlen=_MAX_EVENTS)
        self._engagements = Engagements()
        self._engagements_time = 0.0
        self._event_topic = self.node.resolve_topic_name("socialscene/events")
        self.node.create_subscription(Event, "socialscene/events", self._on_event, _MAX_EVENTS)
        self.node.create_subscription(Engagements, "socialscene/engagement", self._on_engagement, 1)

    def __enter__(self) -> "Commander":
        while not self.wait(_RESPONSE_TIMEOUT, until=self._is_ready):
            self.node.get_logger().info("waiting for approach_node")
        # Events that are sent before group_node has been discovered would be lost.
        self.wait(
            _MAX_EVENTS_DISCOVERY, until=lambda: self.node.count_publishers(self._event_topic)
        )
        self.wait(_DISCOVERY_TIME)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels the goal that drives, and destroys the node."""
        try:
            if self._driving_goal is not None:
                self._driving_goal.cancel()
        finally:
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()

    @property
    def engaged(self) -> list[str]:
        """The ids of the people who are in conversation with the robot, nearest first."""
        if time.monotonic() - self._engagements_time > _MAX_ENGAGEMENT_AGE:
            return []
        people = sorted(self._engagements.people, key=lambda person: person.distance)
        return [person.person_id for person in people if person.level == Engagement.ENGAGED]

    def take_events(self) -> list[Event]:
        """The events that have arrived since the last call, oldest first."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def join(self, *, exclude: Iterable[str] = (), timeout: float = 0.0, **fields: Any) -> Goal:
        """Sends a `JoinGroup` goal with these fields. An invalid one raises an `InputError`."""
        ids = [exclude] if isinstance(exclude, str) else list(exclude)
        return self._send(JOIN, JoinGroup.Goal(exclude=ids, timeout=_duration(timeout), **fields))

    def leave(self, timeout: float = 0.0) -> Goal:
        """Sends a `LeaveGroup` goal, which replaces a stay."""
        return self._send(LEAVE, LeaveGroup.Goal(timeout=_duration(timeout)))

    def wait(self, seconds: float = float("inf"), until: Callable[[], object] = bool) -> bool:
        """Takes in messages for that long on the wall clock. True if `until()` ended it early."""
        deadline = time.monotonic() + seconds
        while not until():
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                return False
            self._executor.spin_once(timeout_sec=min(remaining, _SPIN_PERIOD))
        return True

    def _send(self, action: Action, message: Any) -> Goal:
        request = action.read_request(message)
        goal = Goal(self, self._clients[action.name], message)
        if not request.plan_only:
            self._driving_goal = goal  # From now on, so that an early Ctrl-C cancels it too.
        goal.wait_until_accepted()
        return goal

    def _is_ready(self) -> bool:
        return all(client.server_is_ready() for client in self._clients.values())

    def _on_event(self, event: Event) -> None:
        self._events.append(event)

    def _on_engagement(self, message: Engagements) -> None:
        self._engagements = message
        self._engagements_time = time.monotonic()


def _duration(seconds: float) -> Any:
    return Duration(seconds=seconds).to_msg()
