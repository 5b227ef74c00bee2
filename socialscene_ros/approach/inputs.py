"""The node's subscriptions, combined into a `WorldState` that any thread may ask for."""

import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from nav_msgs.msg import OccupancyGrid as OccupancyGridMessage
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from socialscene.msg import Groups as GroupsMessage
from socialscene.msg import People as PeopleMessage
from socialscene_core.approach.people_predictor import PeoplePredictor, Prediction
from socialscene_core.approach.staleness import NO_MESSAGE, LastMessage, why_stale
from socialscene_core.approach.types import JoinError, ResultCode
from socialscene_core.approach.world_state import (
    MAP_OCCUPIED_THRESHOLD,
    MapLayer,
    PosedScan,
    WorldState,
)
from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.groups import read_groups
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.scene import OccupancyGrid, Scan
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode

_PEOPLE = "socialscene/people"
_GROUPS = "socialscene/groups"
_SCAN = "scan"
_TF = "TF"

# For each map topic, the lowest value of an obstacle. Below 100, a costmap has only inflation.
_OCCUPIED_THRESHOLDS = {"map": MAP_OCCUPIED_THRESHOLD, "costmap": 100}


@dataclass(frozen=True)
class InputSettings(Settings):
    """The robot's frame, and the ages at which inputs are stale."""

    base_frame: str = setting(
        "base_link", "The robot's frame, whose x axis points forward", read_only=True
    )
    sensor_timeout: float = setting(
        0.5, "The robot stops if the scan or TF is older than this", unit="s", bounds=(0.05, 10.0)
    )
    people_timeout: float = setting(
        1.0,
        "The robot stops if people or groups are older than this",
        unit="s",
        bounds=(0.05, 10.0),
    )


class _Snapshot(NamedTuple):
    """The inputs that need TF, in the people's frame."""

    prediction: Prediction
    robot: Pose
    has_odometry: bool  # False if only static transforms connect the robot to that frame.
    laser: PosedScan | None
    laser_error: str | None  # Why `laser` is None.
    maps: tuple[MapLayer, ...]


class InputCache:
    """Keeps the newest inputs. `drives` says whether a missing scan is reported as a fault.

    Only the executor's thread uses TF. It stores the results as immutable snapshots, so other
    threads need no lock.
    """

    def __init__(self, node: SocialNode, drives: bool) -> None:
        self.settings = InputSettings.from_dict(node.values)
        self._node = node
        self._active = False
        self._predictor = PeoplePredictor()
        self._last_messages: dict[str, LastMessage] = {}
        self._prediction: Prediction | None = None
        self._groups_message: GroupsMessage | None = None
        self._scan: Scan | None = None
        self._maps: dict[str, OccupancyGrid] = {}
        # The snapshot, or why there is none. It is one attribute so that it changes atomically.
        self._snapshot: _Snapshot | str = f"no message has arrived on {_PEOPLE}"
        self.tf = node.listen_to_tf(self._update_snapshot)
        node.input("socialscene/msg/People", _PEOPLE, self._on_people)
        node.input("socialscene/msg/Groups", _GROUPS, self._on_groups)
        node.input("sensor_msgs/msg/LaserScan", _SCAN, self._on_scan, required=drives)
        for topic in _OCCUPIED_THRESHOLDS:
            on_map = partial(self._on_map, topic)
            node.input("nav_msgs/msg/OccupancyGrid", topic, on_map, latched=True, required=False)

    def set_active(self, active: bool) -> None:
        """Starts or stops the TF lookups for each message. Call it on the executor's thread."""
        self._active = active
        self._update_snapshot()

    def world_state(self, driving: bool) -> WorldState:
        """Raises a `JoinError` that names a stale input. Only `driving` needs scan and odometry."""
        snapshot = self._snapshot
        groups_message = self._groups_message
        now = self._ros_time()
        _raise_if_stale(self._why_stale(_PEOPLE, self.settings.people_timeout))
        _raise_if_stale(self._why_stale(_GROUPS, self.settings.people_timeout))
        if isinstance(snapshot, str):
            raise JoinError(ResultCode.STALE_INPUT, snapshot)

        people, lost_ids = snapshot.prediction
        if groups_message is None or groups_message.header.frame_id.lstrip("/") != people.frame_id:
            reason = f"the groups are not in the people's frame, '{people.frame_id}'"
            raise JoinError(ResultCode.STALE_INPUT, reason)
        if snapshot.has_odometry:
            _raise_if_stale(self._why_stale(_TF, self.settings.sensor_timeout))
        elif driving:
            reason = f"people are tracked in '{people.frame_id}', where TF shows no odometry"
            raise JoinError(ResultCode.STALE_INPUT, reason)

        laser_error = self._why_stale(_SCAN, self.settings.sensor_timeout) or snapshot.laser_error
        if driving:
            _raise_if_stale(laser_error)
        laser = None if laser_error else snapshot.laser
        groups = read_groups(groups_message, people)
        return WorldState(now, snapshot.robot, groups, laser, snapshot.maps, lost_ids)

    def _ros_time(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def _why_stale(self, name: str, timeout: float) -> str | None:
        last = self._last_messages.get(name, NO_MESSAGE)
        return why_stale(name, last, self._ros_time(), time.monotonic(), timeout)

    def _record_arrival(self, name: str, stamp: float) -> None:
        last = self._last_messages.get(name, NO_MESSAGE)
        self._last_messages[name] = last.updated(stamp, time.monotonic())

    def _on_people(self, message: PeopleMessage) -> None:
        self._prediction = self._predictor.update(self._node.usable(read_people(message)))
        self._after_message(_PEOPLE, message.header)

    def _on_groups(self, message: GroupsMessage) -> None:
        self._groups_message = message
        self._after_message(_GROUPS, message.header)

    def _on_scan(self, message: LaserScan) -> None:
        self._scan = read_scan(message)
        self._after_message(_SCAN, message.header)

    def _on_map(self, topic: str, message: OccupancyGridMessage) -> None:
        self._maps[topic] = read_map(message)

    def _after_message(self, topic: str, header: Header) -> None:
        self._update_snapshot()
        self._record_arrival(topic, seconds(header.stamp))

    def _update_snapshot(self) -> None:
        if not self._active or self._prediction is None:
            return
        world_frame = self._prediction.people.frame_id
        try:
            stamp = self.tf.newest(world_frame, self.settings.base_frame)
            robot = self.tf.lookup(world_frame, self.settings.base_frame, stamp).pose
        except NoTransformError as error:
            self._snapshot = str(error)
            return
        laser, laser_error = self._posed_scan(world_frame)
        self._snapshot = _Snapshot(
            prediction=self._prediction,
            robot=robot,
            has_odometry=stamp is not None,
            laser=laser,
            laser_error=laser_error,
            maps=self._map_layers(world_frame),
        )
        if stamp is not None:
            self._record_arrival(_TF, stamp)

    def _posed_scan(self, world_frame: str) -> tuple[PosedScan | None, str | None]:
        """The newest scan with its pose, or else the reason why there is none."""
        scan = self._scan
        if scan is None:
            return None, f"no message has arrived on {_SCAN}"
        tolerance = self.settings.sensor_timeout
        try:
            world_from_laser = self.tf.lookup(world_frame, scan.frame_id, scan.t, tolerance)
        except NoTransformError as error:
            return None, str(error)
        return PosedScan(scan, world_from_laser), None

    def _map_layers(self, world_frame: str) -> tuple[MapLayer, ...]:
        """The map and the costmap, of which one that TF cannot place is reported and left out."""
        layers = []
        for topic, occupied_threshold in _OCCUPIED_THRESHOLDS.items():
            if topic not in self._maps:
                continue
            try:
                world_from_map = self.tf.lookup(world_frame, self._maps[topic].frame_id, None)
            except NoTransformError as error:
                self._node.diagnostics.report(topic, f"the {topic} is not used: {error}")
            else:
                layers.append(MapLayer(self._maps[topic], world_from_map, occupied_threshold))
        return tuple(layers)


def _raise_if_stale(reason: str | None) -> None:
    if reason:
        raise JoinError(ResultCode.STALE_INPUT, reason)
