"""The node's subscriptions, combined into a `WorldState` that any thread may ask for."""

import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from nav_msgs.msg import OccupancyGrid as OccupancyGridMessage
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from socialscene.msg import Groups as GroupsMessage
from socialscene.msg import People as PeopleMessage
from socialscene_core.approach.people_predictor import PeoplePredictor, Prediction
from socialscene_core.approach.posed_scan import PosedScan
from socialscene_core.approach.sensor_memory import Reading, SensorMemory, Surroundings
from socialscene_core.approach.staleness import NO_MESSAGE, LastMessage, why_stale
from socialscene_core.approach.types import JoinError, ResultCode
from socialscene_core.approach.world_state import (
    MAP_OCCUPIED_THRESHOLD,
    MapLayer,
    WorldState,
)
from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError, Transform
from socialscene_core.errors import InputError
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.groups import read_groups
from socialscene_core.io.messages.people import read_people
from socialscene_core.io.messages.sensors import read_map, read_scan
from socialscene_core.scene import OccupancyGrid, Scan
from socialscene_core.settings import Settings, setting
from socialscene_ros.common.base_node import SocialNode
from socialscene_ros.common.subscriptions import Input

_PEOPLE = "socialscene/people"
_GROUPS = "socialscene/groups"
_SCAN = "scan"
_TF = "TF"

# For each map topic, the lowest value of an obstacle. Below 100, a costmap has only inflation.
_OCCUPIED_THRESHOLDS = {"map": MAP_OCCUPIED_THRESHOLD, "costmap": 100}
# No single QoS serves every publisher of a map. Only the first gets one that was sent earlier, and
# only the last matches every publisher, but it may lose a large message.
_MAP_QOS = (
    QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    QoSProfile(depth=1),
    QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT),
)


@dataclass(frozen=True)
class InputSettings(Settings):
    """Frames, and the ages at which inputs are stale."""

    base_frame: str = setting(
        "base_link", "The robot's frame, whose x axis points forward", read_only=True
    )
    drive_area_frame: str = setting(
        "", "The frame of drive_area, such as map. By default it is the people's frame"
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
    stamp: float | None  # Of `robot`. None if only static transforms connect it to that frame.
    surroundings: Surroundings
    laser_error: str | None  # Why `surroundings` has no laser.
    maps: tuple[MapLayer, ...]
    map_error: str | None  # Why a map that has arrived is not among `maps`.
    world_from_area: Transform


class InputCache:
    """Keeps the newest inputs. If the node `drives`, it needs a scan, and remembers every one.

    Only the executor's thread uses TF. It stores the results as immutable snapshots, so other
    threads need no lock.
    """

    def __init__(self, node: SocialNode, drives: bool) -> None:
        self.settings = InputSettings.from_dict(node.values)
        self._node = node
        self._drives = drives
        self._active = False
        self._memory = SensorMemory()
        self._predictor = PeoplePredictor()
        self._last_messages: dict[str, LastMessage] = {}
        self._prediction: Prediction | None = None
        self._groups_message: GroupsMessage | None = None
        self._scan: Scan | None = None
        self._maps: dict[str, OccupancyGrid | str] = {}  # Or why the last one was refused.
        # The snapshot, or why there is none. It is one attribute so that it changes atomically.
        self._snapshot: _Snapshot | str = f"no message has arrived on {_PEOPLE}"
        self.tf = node.listen_to_tf(self._update_if_active)
        node.input("socialscene/msg/People", _PEOPLE, self._on_people)
        node.input("socialscene/msg/Groups", _GROUPS, self._on_groups)
        node.input("sensor_msgs/msg/LaserScan", _SCAN, self._on_scan, required=drives)
        for topic in _OCCUPIED_THRESHOLDS:
            on_map = partial(self._on_map, topic)
            for qos in _MAP_QOS:
                Input(node, node.diagnostics, OccupancyGridMessage, topic, on_map, qos)

    def set_active(self, active: bool) -> None:
        """Starts or stops the TF lookups for each message. Call it on the executor's thread."""
        if not (self._active or self._drives):
            self._memory.reset()
        self._active = active
        self._update_if_active()

    def world_state(self, driving: bool) -> WorldState:
        """Raises a `JoinError` that names a stale input. `driving` needs scan, TF and maps."""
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
        if snapshot.stamp is not None:
            _raise_if_stale(self._why_stale(_TF, self.settings.sensor_timeout))
        elif driving:
            reason = f"people are tracked in '{people.frame_id}', where TF shows no odometry"
            raise JoinError(ResultCode.STALE_INPUT, reason)

        laser_error = self._why_stale(_SCAN, self.settings.sensor_timeout) or snapshot.laser_error
        if driving:
            _raise_if_stale(laser_error or snapshot.map_error)
        laser, remembered, jump_time = snapshot.surroundings
        return WorldState(
            t=now,
            robot=snapshot.robot,
            groups=read_groups(groups_message, people),
            laser=None if laser_error else laser,
            maps=snapshot.maps,
            lost_ids=lost_ids,
            remembered=remembered,
            jump_time=jump_time,
            odometry_age=0.0 if snapshot.stamp is None else now - snapshot.stamp,
            world_from_area=snapshot.world_from_area,
        )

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
        if self._drives and not self._active:
            self._update_snapshot()
        self._after_message(_SCAN, message.header)

    def _on_map(self, topic: str, message: OccupancyGridMessage) -> None:
        try:
            self._maps[topic] = read_map(message)
        except InputError as error:
            self._maps[topic] = str(error)
            raise
        finally:
            self._update_if_active()

    def _after_message(self, topic: str, header: Header) -> None:
        self._update_if_active()
        self._record_arrival(topic, seconds(header.stamp))

    def _update_if_active(self) -> None:
        if self._active:
            self._update_snapshot()

    def _update_snapshot(self) -> None:
        if self._prediction is None:
            return
        world_frame = self._prediction.people.frame_id
        try:
            stamp = self.tf.newest(world_frame, self.settings.base_frame)
            robot = self.tf.lookup(world_frame, self.settings.base_frame, stamp).pose
            area_frame = self.settings.drive_area_frame or world_frame
            world_from_area = self.tf.lookup(world_frame, area_frame, None)
        except NoTransformError as error:
            self._snapshot = str(error)
            return
        laser, base_from_laser, laser_error = self._posed_scan(world_frame)
        maps, map_error = self._map_layers(world_frame)
        if stamp is None:
            self._memory.reset()  # With no odometry, an earlier hit has no known place.
        reading = Reading(stamp or 0.0, robot, self._prediction, laser, base_from_laser, maps)
        surroundings = self._memory.update(reading, self._node.values["robot_radius"])
        if surroundings is None:
            return
        self._snapshot = _Snapshot(
            prediction=self._prediction,
            robot=robot,
            stamp=stamp,
            surroundings=surroundings,
            laser_error=laser_error,
            maps=maps,
            map_error=map_error,
            world_from_area=world_from_area,
        )
        if stamp is not None:
            self._record_arrival(_TF, stamp)

    def _posed_scan(self, world_frame: str) -> tuple[PosedScan | None, Transform, str | None]:
        """The newest scan with its pose, and `base_from_laser`, or else why there is none."""
        scan = self._scan
        if scan is None:
            return None, Transform(), f"no message has arrived on {_SCAN}"
        if not len(scan.ranges) or not np.isfinite(scan.angles).all():
            return None, Transform(), f"the {_SCAN} has no beams, or their angles are not finite"
        tolerance = self.settings.sensor_timeout
        base_frame = self.settings.base_frame
        try:
            world_from_laser = self.tf.lookup(world_frame, scan.frame_id, scan.t, tolerance)
            base_from_laser = self.tf.lookup(base_frame, scan.frame_id, scan.t, tolerance)
        except NoTransformError as error:
            return None, Transform(), str(error)
        return PosedScan(scan, world_from_laser), base_from_laser, None

    def _map_layers(self, world_frame: str) -> tuple[tuple[MapLayer, ...], str | None]:
        """The map and the costmap. One that cannot be placed is left out, and the reason given."""
        layers = []
        reason = None
        for topic in filter(self._maps.__contains__, _OCCUPIED_THRESHOLDS):
            try:
                layers.append(self._map_layer(topic, world_frame))
            except InputError as error:
                reason = f"the {topic} cannot be placed: {error}"
                self._node.diagnostics.report(topic, reason)
        return tuple(layers), reason

    def _map_layer(self, topic: str, world_frame: str) -> MapLayer:
        grid = self._maps[topic]
        if isinstance(grid, str):
            raise InputError(grid)
        world_from_map = self.tf.lookup(world_frame, grid.frame_id, None)
        layer = MapLayer(grid, world_from_map, _OCCUPIED_THRESHOLDS[topic])
        if reason := layer.why_unplaced:
            raise InputError(reason)
        return layer


def _raise_if_stale(reason: str | None) -> None:
    if reason:
        raise JoinError(ResultCode.STALE_INPUT, reason)
