"""Looks up where the robot is among the people."""

from socialscene_core.common.geometry import Pose
from socialscene_core.common.transforms import NoTransformError, TransformBuffer
from socialscene_core.scene import People

_POSE_TOLERANCE = 2.0  # s. If the robot's newest pose is older, TF no longer has the robot.


def look_up_robot(people: People, base_frame: str, tf: TransformBuffer) -> Pose | None:
    """The robot's pose in the people's frame and at their time, or None if TF does not have it."""
    if not (base_frame and people.frame_id):
        return None
    try:
        return tf.lookup(people.frame_id, base_frame, people.t, _POSE_TOLERANCE).pose
    except NoTransformError:
        return None
