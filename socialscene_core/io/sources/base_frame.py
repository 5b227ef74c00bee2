"""Look-ups in the robot's own frame."""

import math

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer


def look_up_mount(sensor_frame: str, base_frame: str, tf: TransformBuffer) -> Transform | None:
    """The latest `base_from_sensor`, however old, or None if TF does not connect the frames."""
    try:
        return tf.lookup(base_frame, sensor_frame, None, tolerance=math.inf)
    except NoTransformError:
        return None
