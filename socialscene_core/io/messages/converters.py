"""The message types that hold people, and the converter for each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages import skeletons, third_party
from socialscene_core.io.messages.common import seconds
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting

PEOPLE_TYPE = "socialscene/msg/People"
HRI_IDS_TYPE = "hri_msgs/msg/IdsList"
HUNAV_TYPE = "hunav_msgs/msg/Agents"
MEASUREMENTS_TYPE = "people_msgs/msg/PositionMeasurementArray"
OLD_ZED_TYPE = "zed_interfaces/msg/ObjectsStamped"  # In ROS 1, and in ROS 2 until late 2024.
TRACKED_TOPIC = "socialscene/people"
DETECTION_TOPICS = ("socialscene/detections/laser", "socialscene/detections/camera")


@dataclass(frozen=True)
class ConverterSettings(Settings):
    """How other trackers' messages are read."""

    person_classes: tuple[str, ...] = setting(
        ("person", "pedestrian", "human"),
        "The class names or numbers in a vision_msgs/Detection3DArray that mean a person",
        read_only=True,
    )


class Converter(NamedTuple):
    """Reads the people in one type of message.

    `frame_id(message)` is the frame of the message's coordinates, or None if it names no frame
    because it holds nobody. `read(message, target_from_sensor, target_frame)` transforms the people
    in 3D from that frame, and projects them on the xy plane of `target_frame`. `stamp(message)`
    is the time at which they were there.
    """

    read: Callable[[Any, Transform, str], People]
    frame_id: Callable[[Any], str | None] = lambda message: message.header.frame_id
    stamp: Callable[[Any], float] = lambda message: seconds(message.header.stamp)


def converters_by_type(settings: ConverterSettings) -> dict[str, Converter]:
    """`HRI_IDS_TYPE` has none, because its poses come by TF: see `sources.ros4hri`."""
    read_detections = partial(third_party.read_detections, classes=settings.person_classes)
    return {
        PEOPLE_TYPE: Converter(read_people),
        "geometry_msgs/msg/PoseArray": Converter(third_party.read_pose_array),
        "people_msgs/msg/People": Converter(third_party.read_people_msgs),
        MEASUREMENTS_TYPE: Converter(
            third_party.read_measurements,
            third_party.measurements_frame,
            third_party.measurements_time,
        ),
        HUNAV_TYPE: Converter(third_party.read_agents),
        "spencer_tracking_msgs/msg/TrackedPersons": Converter(third_party.read_spencer),
        "vision_msgs/msg/Detection3DArray": Converter(
            read_detections, third_party.detections_frame
        ),
        "yolo_msgs/msg/DetectionArray": Converter(
            skeletons.read_yolo, lambda message: skeletons.yolo_frame(message) or None
        ),
        "zed_msgs/msg/ObjectsStamped": Converter(skeletons.read_zed),
        OLD_ZED_TYPE: Converter(skeletons.read_zed),
    }
