"""Chooses the frame in which people are tracked."""

from socialscene_core.common.transforms import Transform, TransformBuffer
from socialscene_core.errors import InputError

ODOM = "odom"
LEVEL_FROM_OPTICAL = Transform(rotation=(-0.5, 0.5, -0.5, 0.5))


class FixedFrame:
    """The frame that the user named, or else the odometry's, or else the nearest thing to it.

    Without odometry it is the root of the first source's tree, which is the sensor's own frame
    where there is no TF. Odometry that turns up later takes over, once and for good.
    """

    def __init__(self, tf: TransformBuffer, name: str = "") -> None:
        if "optical" in name:
            raise InputError(f"cannot track in '{name}': its z axis points ahead, and not up")
        self._tf = tf
        self.name = name.lstrip("/") or None
        self._final = bool(self.name)
        self._chosen_by = ""
        self._levelled = False

    @property
    def caveat(self) -> str | None:
        """What the user should know of a frame that is only a stand-in."""
        if self._final or self.name is None:
            return None
        level = ", and the camera to be level" if self._levelled else ""
        return (
            f"no transform from '{self.name}' to '{ODOM}', so people are tracked in "
            f"'{self.name}': that frame is taken to stand still{level}"
        )

    def look_for_odometry(self, frame: str) -> None:
        if self._final:
            return
        line = [ODOM] if ODOM in self._tf else self._tf.ancestors(frame)
        if found := [name for name in line if name.rpartition("/")[2].startswith(ODOM)]:
            self.name, self._final = found[0], True

    def settle(self, source: str, frame: str, optical: bool) -> None:
        """Make do with what TF has on the frame of a source, if there is nothing better."""
        line = self._tf.ancestors(frame)
        if self._final or (len(self._tf) and frame not in self._tf):
            return
        reached = self.name is not None and self._tf.ancestors(self.name)[-1] == line[-1]
        if reached or self._chosen_by not in ("", source):
            return
        self.name, self._chosen_by = line[-1], source
        self._levelled = "optical" in self.name or (optical and self.name == frame)
        if self._levelled:
            self.name += "_level"
            self._tf.add(self.name, line[-1], None, LEVEL_FROM_OPTICAL)
