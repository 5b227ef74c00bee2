"""The node's inputs, gathered into a `WorldState` that any thread may ask for."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from socialscene_core.approach.people_predictor import PeoplePredictor
from socialscene_core.approach.staleness import NEVER, LastMessage, staleness
from socialscene_core.approach.types import JoinError, ResultCode
from socialscene_core.approach.world_state import MapLayer, PosedScan, WorldState
from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.groups import read_groups
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.scene import OccupancyGrid, People, Scan
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode

# The value from which a cell is an obstacle. Below 100, a costmap's cells are only inflation.
_OCCUPIED = {"map": 65, "costmap": 100}


@dataclass(frozen=True)
class InputSettings(Settings):
    base_frame: str = setting("base_link", "The robot's frame, x forward", read_only=True)
    sensor_timeout: float = setting(
        0.5, "The age at which the scan or TF is stale", unit="s", bounds=(0.05, 10.0)
    )
    people_timeout: float = setting(
        1.0, "The age at which people or groups are stale", unit="s", bounds=(0.05, 10.0)
    )


class _Located(NamedTuple):
    """Inputs in the people's frame."""

    people: People
    robot: Pose
    has_odometry: bool  # Whether more than static transforms place the robot.
    sweep: PosedScan | str  # Or why there is none.
    floor_plans: tuple[MapLayer, ...]


class InputCache:
    """Only the executor's thread touches TF. It leaves whole values that never change."""

    def __init__(self, node: SocialNode, drives: bool) -> None:
        self.settings, self._node = InputSettings.from_dict(node.values), node
        self._attentive, self._crowd = False, PeoplePredictor()
        self._heard: dict[str, LastMessage] = {}
        self._people: People | None = None
        self._scan: Scan | None = None
        self._groups: Any = None
        self._maps: dict[str, OccupancyGrid] = {}
        self._located: _Located | str = "nothing has come on socialscene/people"
        self.tf = node.listen_to_tf(self._locate)
        node.input("socialscene/msg/People", "socialscene/people", self._on_people)
        node.input("socialscene/msg/Groups", "socialscene/groups", self._on_groups)
        node.input("sensor_msgs/msg/LaserScan", "scan", self._on_scan, required=drives)
        for topic in _OCCUPIED:

            def take(message: Any, topic: str = topic) -> None:
                self._maps[topic] = read_map(message)

            node.input("nav_msgs/msg/OccupancyGrid", topic, take, latched=True, required=False)

    def attend(self, attentive: bool) -> None:
        """Start or stop placing the robot at every message. Call it on the executor's thread."""
        self._attentive = attentive
        self._locate()

    def situation(self, driving: bool) -> WorldState:
        """Raises a `JoinError` that names a stale input. Only `driving` needs the scan."""
        located, groups, now = self._located, self._groups, self._now()
        for topic in ("socialscene/people", "socialscene/groups"):
            _refuse(self._stale(topic, self.settings.people_timeout))
        if isinstance(located, str):
            raise JoinError(ResultCode.STALE_INPUT, located)
        people, robot, has_odometry, sweep, floor_plans = located
        if groups is None or groups.header.frame_id.lstrip("/") != people.frame_id:
            _refuse(f"the groups are not in the people's frame, '{people.frame_id}'")
        if has_odometry:
            _refuse(self._stale("TF", self.settings.sensor_timeout))
        elif driving:
            _refuse(f"people are tracked in '{people.frame_id}', where TF shows no odometry")
        sweep = self._stale("scan", self.settings.sensor_timeout) or sweep
        if isinstance(sweep, str) and driving:
            _refuse(sweep)
        usable = None if isinstance(sweep, str) else sweep
        return WorldState(now, robot, read_groups(groups, people), usable, floor_plans)

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def _stale(self, name: str, timeout: float) -> str | None:
        return staleness(name, self._heard.get(name, NEVER), self._now(), time.monotonic(), timeout)

    def _hear(self, name: str, stamp: float) -> None:
        self._heard[name] = self._heard.get(name, NEVER).then(stamp, time.monotonic())

    def _on_people(self, message: Any) -> None:
        self._people = self._crowd.update(self._node.usable(read_people(message)))
        self._take("socialscene/people", message)

    def _on_groups(self, message: Any) -> None:
        self._groups = message
        self._take("socialscene/groups", message)

    def _on_scan(self, message: Any) -> None:
        self._scan = read_scan(message)
        self._take("scan", message)

    def _take(self, topic: str, message: Any) -> None:
        self._locate()
        self._hear(topic, seconds(message.header.stamp))

    def _locate(self) -> None:
        if not self._attentive or self._people is None:
            return
        frame, base = self._people.frame_id, self.settings.base_frame
        try:
            stamp = self.tf.newest(frame, base)
            robot = self.tf.lookup(frame, base, stamp).pose
        except NoTransformError as error:
            self._located = str(error)
            return
        sweep, plans = self._sweep(frame), self._plans(frame)
        self._located = _Located(self._people, robot, stamp is not None, sweep, plans)
        if stamp is not None:
            self._hear("TF", stamp)

    def _sweep(self, frame: str) -> PosedScan | str:
        if (scan := self._scan) is None:
            return "nothing has come on scan"
        try:
            slack = self.settings.sensor_timeout
            return PosedScan(scan, self.tf.lookup(frame, scan.frame_id, scan.t, slack))
        except NoTransformError as error:
            return str(error)

    def _plans(self, frame: str) -> tuple[MapLayer, ...]:
        plans = []
        for topic, occupied in _OCCUPIED.items():
            try:
                if grid := self._maps.get(topic):
                    placed = self.tf.lookup(frame, grid.frame_id, None)
                    plans.append(MapLayer(grid, placed, occupied))
            except NoTransformError as error:
                self._node.diagnostics.report(topic, f"the {topic} is not used: {error}")
        return tuple(plans)


def _refuse(reason: str | None) -> None:
    if reason:
        raise JoinError(ResultCode.STALE_INPUT, reason)
