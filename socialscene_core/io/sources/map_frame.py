"""Look-ups in a frame that is fixed to the building: a map's, or that of a venue's model."""

from collections.abc import Callable

from socialscene_core.common.transforms import NoTransformError, Transform, TransformBuffer
from socialscene_core.scene import OccupancyGrid, People, Scan

# s. Such a frame drifts only slowly against odom, and localization may publish it seldom.
_TRANSFORM_TOLERANCE = 5.0


def look_up_laser_on_map(
    scan: Scan, grid: OccupancyGrid | None, tf: TransformBuffer, report: Callable[[str], None]
) -> Transform | None:
    """`map_from_laser` at the scan's stamp. As in tf2, a stamp of 0 means the latest transform.

    It is None if there is no map, or no transform. `report` is told why a transform is missing.
    """
    if grid is None:
        return None
    try:
        return tf.lookup(grid.frame_id, scan.frame_id, scan.t or None, _TRANSFORM_TOLERANCE)
    except NoTransformError as error:
        report(f"the map is not used: {error}")
        return None


def to_model_frame(
    people: People, model_frame: str, tf: TransformBuffer
) -> tuple[People, Transform | None]:
    """The people in the frame of a venue's model, and the transform `model_from_input`.

    If `model_frame` is empty, or is the people's own, they are unchanged and the transform is
    None. Raises `NoTransformError` if TF does not connect the two frames.
    """
    if model_frame in ("", people.frame_id):
        return people, None
    model_from_input = tf.lookup(model_frame, people.frame_id, people.t, _TRANSFORM_TOLERANCE)
    return model_from_input.people(people, model_frame), model_from_input
