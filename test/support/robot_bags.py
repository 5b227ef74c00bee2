"""What `ros2 bag record -a` saves on a robot that Nav2 drives past two people."""

import numpy as np
from rosbags import rosbag2
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)

from socialscene_core.common.geometry import Pose
from socialscene_core.io.bags.typestore import known_types, make_message
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.sensors import map_message, scan_message
from socialscene_core.simulation.room import Room
from socialscene_core.simulation.sensors.laser import Scanner, SimulatedLaser
from support.bags import tf_entry
from support.scenes import people_of, ring

SCAN_STAMPS = [100 + step / 8 for step in range(24)]
COMMAND_TOPICS = {
    "/cmd_vel": "geometry_msgs/msg/Twist",
    "/cmd_vel_nav": "geometry_msgs/msg/Twist",
    "/robot2/cmd_vel_smoothed": "geometry_msgs/msg/TwistStamped",
    "/goal_pose": "geometry_msgs/msg/PoseStamped",
    "/initialpose": "geometry_msgs/msg/PoseWithCovarianceStamped",
    "/socialscene/clicked_point": "geometry_msgs/msg/PointStamped",
    "/odom": "nav_msgs/msg/Odometry",
    "/navigate_to_pose/_action/status": "action_msgs/msg/GoalStatusArray",
}
ROBOT_TOPICS = {
    **COMMAND_TOPICS,
    "/scan": "sensor_msgs/msg/LaserScan",
    "/map": "nav_msgs/msg/OccupancyGrid",
    "/tf": "tf2_msgs/msg/TFMessage",
    "/tf_static": "tf2_msgs/msg/TFMessage",
    "/clock": "rosgraph_msgs/msg/Clock",
    "/people": "people_msgs/msg/People",
    "/humans/interactions/groups": "hri_msgs/msg/Group",
}

_WALL_TIME = 1.8e9  # s. When a simulator's time 0 was recorded.
_BEST_EFFORT = Qos(
    history=QosHistory.KEEP_LAST,
    depth=5,
    reliability=QosReliability.BEST_EFFORT,
    durability=QosDurability.VOLATILE,
    deadline=QosTime(0, 0),
    lifespan=QosTime(0, 0),
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=QosTime(0, 0),
    avoid_ros_namespace_conventions=False,
)
_LATCHED = _BEST_EFFORT._replace(
    reliability=QosReliability.RELIABLE, durability=QosDurability.TRANSIENT_LOCAL
)


def write_robot_bag(folder, storage="mcap", bare=False, best_effort=False, clock=False, slash=True):
    """The path of the bag's folder or, with `bare`, of its file alone."""
    store = known_types()
    plugin = rosbag2.StoragePlugin[storage.upper()]
    recorded_qos = {"/tf_static": [_LATCHED], "/map": [_LATCHED]}
    if best_effort:
        recorded_qos["/scan"] = [_BEST_EFFORT]
    connections = {}
    with rosbag2.Writer(folder / "run", version=8, storage_plugin=plugin) as writer:
        for topic, t, message in _entries(clock):
            typename = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic if slash else topic.lstrip("/"),
                    typename,
                    typestore=store,
                    offered_qos_profiles=recorded_qos.get(topic, []),
                )
            receive_time = t + _WALL_TIME if clock else t
            data = store.serialize_cdr(message, typename)
            writer.write(connections[topic], round(receive_time * 1e9), data)
    if not bare:
        return writer.path
    (writer.path / "metadata.yaml").unlink()
    return next(writer.path.iterdir())


def _entries(clock):
    room = Room(6.0, 5.0)
    laser = SimulatedLaser(room, Scanner(frame_id="laser"), 1)
    start = SCAN_STAMPS[0] - 1
    yield tf_entry("base_link", "laser", (0, 0, 0), start, "/tf_static")
    yield tf_entry("map", "odom", (0, 0, 0), start, "/tf_static")
    header = header_message(make_message, start, "map")
    yield "/map", start, map_message(make_message, header, room.grid("map"))
    for t, x in zip(SCAN_STAMPS, np.linspace(1.0, 1.5, len(SCAN_STAMPS)), strict=True):
        header = header_message(make_message, t, "laser")
        pose = Pose(float(x), 2.5, 0.0)
        if clock:
            yield "/clock", t, make_message("rosgraph_msgs/msg/Clock", clock=header.stamp)
        yield tf_entry("odom", "base_link", pose, t)
        for topic, typename in COMMAND_TOPICS.items():
            yield topic, t, make_message(typename)
        scan = laser.scan(people_of(ring("ab", (3.5, 2.5), 0.5), t), pose)
        yield "/scan", t + 0.06, scan_message(make_message, header, scan)
