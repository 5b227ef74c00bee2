"""Writes groups to a bag, as `tracker_node` and `group_node` would have published them."""

import math

from socialscene_core.common.timeline import MAX_LATENESS
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.bags.writer import MessageWriter
from socialscene_core.io.messages.common import header_message, transform_message
from socialscene_core.io.messages.groups import (
    GroupMarkers,
    engagements_message,
    event_message,
    groups_message,
    involvements_message,
)
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import people_message
from socialscene_core.scene import Frame, Groups

_SEQUENCE_GAP = 2.0  # s. The least time in the bag between one sequence and the next.


class GroupRecorder:
    """Writes the robot's pose, the people, the results and the markers of each frame."""

    def __init__(self, write: MessageWriter, base_frame: str) -> None:
        self._base_frame = base_frame
        self._write = write
        self._markers = Markers(make_message, "group_node")
        self._group_markers = GroupMarkers()
        self._sequence: str | None = None
        self._time_offset = 0.0  # s. Added to the stamps of the current sequence.
        self._end_time = -_SEQUENCE_GAP  # s. The latest time in the bag so far.

    def add(self, frame: Frame, groups: Groups) -> None:
        people = groups.people
        t = self._bag_time(frame.sequence, people.t)
        header = header_message(make_message, t, people.frame_id or "map")
        with self._markers.frame(header) as markers:
            self._group_markers.draw(markers, groups)
        robot = frame.robot
        if robot and math.isfinite(robot.yaw) and self._base_frame not in ("", header.frame_id):
            self._write("/tf", t, transform_message(make_message, header, self._base_frame, robot))
        messages = {
            "/socialscene/people": people_message(make_message, header, people),
            "/socialscene/groups": groups_message(make_message, header, groups),
            "/socialscene/involvement": involvements_message(make_message, header, groups),
            "/socialscene/markers": self._markers.message,
        }
        for topic, message in messages.items():
            self._write(topic, t, message)
        if groups.engagement:
            message = engagements_message(make_message, header, people, groups.engagement)
            self._write("/socialscene/engagement", t, message)
        for event in groups.events:
            self._write("/socialscene/events", t, event_message(make_message, header, event))

    def _bag_time(self, sequence: str, stamp: float) -> float:
        """A bag has one timeline, from zero on. A sequence that would overlap is moved later."""
        jumped_back = stamp + self._time_offset < self._end_time - MAX_LATENESS
        if sequence != self._sequence or jumped_back:
            self._sequence = sequence
            self._time_offset = max(self._end_time + _SEQUENCE_GAP - stamp, 0.0)
        t = max(stamp + self._time_offset, 0.0)
        self._end_time = max(self._end_time, t)
        return t
