"""The types of message that hold people, and how each is read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from socialscene_core.common.transforms import Transform
from socialscene_core.io.messages import skeletons, third_party
from socialscene_core.io.messages.people import read_people
from socialscene_core.scene import People
from socialscene_core.settings import Settings, setting

PEOPLE = "socialscene/msg/People"
HRI_IDS = "hri_msgs/msg/IdsList"
TRACKED_TOPIC = "socialscene/people"
DETECTION_TOPICS = ("socialscene/detections/laser", "socialscene/detections/camera")


@dataclass(frozen=True)
class ConverterSettings(Settings):
    person_classes: tuple[str, ...] = setting(
        ("person", "pedestrian", "human"),
        "The classes of a vision_msgs/Detection3DArray that are people: names or numbers",
        read_only=True,
    )


class Converter(NamedTuple):
    """`read(message, transform, frame_id)` moves people in 3D out of the frame `frame(message)`.

    That frame is None for a message with nobody in it that names none.
    """

    read: Callable[[Any, Transform, str], People]
    frame: Callable[[Any], str | None] = lambda message: message.header.frame_id


def converters(settings: ConverterSettings) -> dict[str, Converter]:
    """By type. ROS4HRI's people are not in its `HRI_IDS`, but in TF: see `perception.humans`."""
    detections = partial(third_party.read_detections, classes=settings.person_classes)
    return {
        PEOPLE: Converter(read_people),
        "geometry_msgs/msg/PoseArray": Converter(third_party.read_pose_array),
        "people_msgs/msg/People": Converter(third_party.read_people_msgs),
        "spencer_tracking_msgs/msg/TrackedPersons": Converter(third_party.read_spencer),
        "vision_msgs/msg/Detection3DArray": Converter(detections, third_party.detections_frame),
        "yolo_msgs/msg/DetectionArray": Converter(
            skeletons.read_yolo, lambda message: skeletons.yolo_frame(message) or None
        ),
        "zed_msgs/msg/ObjectsStamped": Converter(skeletons.read_zed),
    }
