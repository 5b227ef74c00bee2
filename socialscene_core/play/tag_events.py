"""Keeps the score: how long each role has lasted, who tagged whom, and who has had no turn."""

import numpy as np

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.roles import Role, Tag

CONFIRMATION = 0.75  # Seconds that a new role must last before it counts as a tag.
_TOUCH_MEMORY = 2.5  # Seconds by which a change of role may follow the touch that caused it.
_TOUCH_RANGE = 1.5  # Metres. Between two frames, players may have been closer than they were seen.

_RECORD = np.dtype(
    [
        ("role", np.intp),
        ("held_for", float),
        ("settled", np.intp),
        ("free_for", float),
        ("touch", object),
        ("touch_gap", float),
    ]
)
_NEWCOMER = np.array((-1, 0.0, Role.NONE, 0.0, None, np.inf), _RECORD)


class TagEventDetector:
    def __init__(self) -> None:
        self._records = np.zeros(0, _RECORD)

    @property
    def time_in_role(self) -> Floats:
        return self._records["held_for"]

    def longest_untagged(self, field: PlayerStates) -> int:
        """The row of the runner in sight who has been a runner for longest, or -1."""
        eligible = (self._records["role"] == Role.RUNNER) & (field.unseen_for == 0)
        return int(np.argmax(eligible * (1 + self._records["free_for"]))) if eligible.any() else -1

    def forget_touches(self) -> None:
        """The next changes of role are decreed, and are no tags."""
        self._records["touch"], self._records["settled"] = None, Role.NONE

    def update(self, field: PlayerStates, distance: Floats, role: Ints) -> tuple[Tag, ...]:
        """Take this frame's roles, and return the tags that it confirms."""
        self._records = records = field.carried(self._records, _NEWCOMER)
        records["held_for"] = np.where(role == records["role"], records["held_for"] + field.dt, 0.0)
        records["role"] = role
        settled = records["settled"]
        self._note_touches(field, distance)
        tags = []
        for row in np.flatnonzero((role != settled) & (records["held_for"] >= CONFIRMATION)):
            touch, records["touch"][row] = records["touch"][row], None
            caught = settled[row] == Role.RUNNER and role[row] != Role.NONE
            if caught and touch and field.t - touch.t <= _TOUCH_MEMORY:
                tags.append(touch._replace(tagged_id=field.ids[row]))
            settled[row] = role[row]
        records["free_for"] = (records["free_for"] + field.dt) * (settled == Role.RUNNER)
        return tuple(tags)

    def _note_touches(self, field: PlayerStates, distance: Floats) -> None:
        """Remember, for each runner, a tagger's closest recent pass."""
        records = self._records
        taggers = np.flatnonzero(records["settled"] == Role.TAGGER)
        if not len(taggers):
            return
        gaps = distance[taggers].min(axis=0)
        for row in np.flatnonzero((gaps < _TOUCH_RANGE) & (records["settled"] == Role.RUNNER)):
            last = records["touch"][row]
            stale = not last or (field.t - last.t > 1 and records["role"][row] == Role.RUNNER)
            if stale or gaps[row] < records["touch_gap"][row]:
                tagger = taggers[distance[taggers, row].argmin()]
                x, y = ((field.xy[row] + field.xy[tagger]) / 2).tolist()
                records["touch"][row] = Tag(field.t, field.ids[tagger], field.ids[row], x, y)
                records["touch_gap"][row] = gaps[row]
