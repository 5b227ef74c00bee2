"""Small bags in every format, and the messages that go in them."""

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from socialscene_core.common.geometry import Pose
from socialscene_core.io.bags.typestore import known_types, make_message
from socialscene_core.io.messages.common import header_message, set_pose, transform_message
from socialscene_core.io.messages.people import people_message

FORMATS = (
    "ros1",
    "ros1-bz2",
    "ros1-lz4",
    "sqlite3",
    "sqlite3-file",
    "sqlite3-message",
    "mcap",
    "mcap-storage",
    "mcap-file",
)


def write_bag(folder, entries, kind="mcap"):
    """Write (topic, t, message) entries in one of the `FORMATS`, and give the bag's path."""
    storage, _, compression = kind.upper().partition("-")
    store = known_types()
    if storage == "ROS1":
        writer = rosbag1.Writer(folder / "test.bag")
        types = _ros1_types()
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
        writer.chunk_threshold = 1 << 14
    else:
        plugin = rosbag2.StoragePlugin[storage]
        types = store
        writer = rosbag2.Writer(folder / "test", version=8, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, t, message in entries:
            typename = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, typename, typestore=types)
            data = store.serialize_cdr(message, typename)
            data = store.cdr_to_ros1(data, typename) if storage == "ROS1" else data
            writer.write(connections[topic], round(t * 1e9), data)
    return writer.path


def _ros1_types():
    store = get_typestore(Stores.ROS1_NOETIC)
    wanted = ("socialscene/", "tf2_msgs/", "people_msgs/")
    store.register({k: v for k, v in known_types().fielddefs.items() if k.startswith(wanted)})
    return store


def people_entry(topic, people, delay=0.0):
    header = header_message(make_message, people.t, people.frame_id)
    return topic, people.t + delay, people_message(make_message, header, people)


def tf_entry(parent, child, pose, t, topic="/tf"):
    header = header_message(make_message, t, parent)
    return topic, t, transform_message(make_message, header, child, Pose(*pose))


def pose_array(t, frame_id, poses, make_message=make_message):
    entries = [make_message("geometry_msgs/msg/Pose") for _ in poses]
    for entry, pose in zip(entries, poses, strict=True):
        set_pose(entry, Pose(*pose))
    header = header_message(make_message, t, frame_id)
    return make_message("geometry_msgs/msg/PoseArray", header=header, poses=entries)
