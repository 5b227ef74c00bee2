"""Chooses the fixed frame: the one in which people are tracked."""

from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.errors import InputError

ODOM = "odom"

# From a camera's optical frame (z forward, y down) to a level one (x forward, z up): REP-103.
LEVEL_FROM_OPTICAL = Transform(rotation=(-0.5, 0.5, -0.5, 0.5))


def find_odometry_frame(tf: TransformBuffer, sensor_frame: str) -> str:
    """`odom` if TF has it, or else a frame such as `robot1/odom` above the sensor, or else ""."""
    candidates = [ODOM] if ODOM in tf else tf.path_to_root(sensor_frame)
    return next((frame for frame in candidates if frame.rpartition("/")[2].startswith(ODOM)), "")


class FixedFrame:
    """The frame that the user named, or else the odometry's frame, or else a fallback.

    The fallback is the root of the first source's TF tree, which is the sensor's own frame if there
    is no TF. Odometry that appears later replaces it permanently. `name` is None until a frame has
    been chosen.
    """

    def __init__(self, tf: TransformBuffer, name: str = "") -> None:
        if "optical" in name:
            raise InputError(f"cannot track in '{name}': its z axis points ahead, and not up")
        self.name = name.lstrip("/") or None
        self._tf = tf
        self._is_final = bool(self.name)
        self._fallback_topic = ""  # Only the source that chose the fallback may change it.
        self._assumes_level_camera = False

    @property
    def warning(self) -> str | None:
        """What is assumed while the fallback is in use, or None if it is not."""
        if self._is_final or self.name is None:
            return None
        level = ", and the camera to be level" if self._assumes_level_camera else ""
        return (
            f"no transform from '{self.name}' to '{ODOM}', so people are tracked in "
            f"'{self.name}': that frame is assumed to stand still{level}"
        )

    def choose_odometry(self, sensor_frame: str) -> None:
        """Choose the odometry's frame, if TF has one."""
        if not self._is_final and (frame := find_odometry_frame(self._tf, sensor_frame)):
            self.name = frame
            self._is_final = True

    def choose_fallback(self, topic: str, sensor_frame: str, is_optical: bool) -> None:
        """Choose the root of the sensor's TF tree, unless there is a better frame.

        `is_optical` says that `sensor_frame` is an optical frame, whatever its name.
        """
        if self._is_final:
            return
        if len(self._tf) and sensor_frame not in self._tf:
            return  # The robot has TF, so the sensor's transform is missing or still to come.
        root = self._tf.path_to_root(sensor_frame)[-1]
        if self.name is not None and self._tf.path_to_root(self.name)[-1] == root:
            return  # The sensor is already connected to the current fallback.
        if self._fallback_topic not in ("", topic):
            return
        self.name = root
        self._fallback_topic = topic
        self._assumes_level_camera = "optical" in root or (is_optical and root == sensor_frame)
        if self._assumes_level_camera:
            self.name = f"{root}_level"
            self._tf.add(self.name, root, None, LEVEL_FROM_OPTICAL)
