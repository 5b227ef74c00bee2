"""Groups as a bag: what `tracker_node` and `group_node` would have published."""

from socialscene_core.common.timeline import MAX_LATENESS
from socialscene_core.io.bags.typestore import make_message
from socialscene_core.io.bags.writer import MessageWriter
from socialscene_core.io.messages.common import header_message
from socialscene_core.io.messages.groups import draw_groups, groups_message, involvements_message
from socialscene_core.io.messages.markers import Markers
from socialscene_core.io.messages.people import people_message
from socialscene_core.scene import Frame, Groups

_PAUSE = 2.0


class GroupRecorder:
    """A bag has one timeline from zero on, so a recording that would overlap is moved later."""

    def __init__(self, write: MessageWriter) -> None:
        self._write, self._markers = write, Markers(make_message, "group_node")
        self._sequence: str | None = None
        self._shift, self._end = 0.0, -_PAUSE

    def add(self, frame: Frame, groups: Groups) -> None:
        people = groups.people
        if frame.sequence != self._sequence or people.t + self._shift < self._end - MAX_LATENESS:
            self._sequence, self._shift = frame.sequence, max(self._end + _PAUSE - people.t, 0.0)
        t = max(people.t + self._shift, 0.0)
        self._end = max(self._end, t)
        header = header_message(make_message, t, people.frame_id or "map")
        with self._markers.frame(header) as markers:
            draw_groups(markers, groups)
        self._write("/socialscene/people", t, people_message(make_message, header, people))
        self._write("/socialscene/groups", t, groups_message(make_message, header, groups))
        self._write(
            "/socialscene/involvement", t, involvements_message(make_message, header, groups)
        )
        self._write("/socialscene/markers", t, self._markers.message)
