"""Turns changes of role into tag events, and times each player's role."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from socialscene_core.common.geometry import Floats, Ints
from socialscene_core.play.players import PlayerStates
from socialscene_core.play.roles import Role, Tag


@dataclass(frozen=True)
class _Parameters:
    confirmation_time: float = 0.75  # s that a new role must last before it counts as a tag.
    max_touch_age: float = 2.5  # s by which that confirmation may follow the touch.
    max_touch_distance: float = 1.5  # m. Players may have been closer between two frames.
    replace_touch_after: float = 1.0  # s. A touch that changed no role yields to any newer one.


_PARAMS = _Parameters()

_NO_PREVIOUS_ROLE = -1  # Differs from every `Role`, so a new player's time in role starts at 0.


class TagEventDetector:
    """Reports a tag when a runner has had another role for some time after a tagger came close."""

    def __init__(self) -> None:
        # Each has a row for each player.
        self.time_in_role: Floats = np.zeros(0)  # s
        self._role: Ints = np.zeros(0, np.intp)
        self._confirmed_role: Ints = np.zeros(0, np.intp)  # The last role that lasted long enough.
        self._time_as_runner: Floats = np.zeros(0)  # s for which the confirmed role is RUNNER.
        self._touch: NDArray[np.object_] = np.zeros(0, object)  # An unconfirmed `Tag`, or None.
        self._touch_distance: Floats = np.zeros(0)  # m between the players at that touch.
        self._ids: tuple[str, ...] = ()

    def update(self, players: PlayerStates, distance: Floats, role: Ints) -> tuple[Tag, ...]:
        """The tags that this frame confirms, given its (n, n) distances and its roles."""
        self._remap(players)
        self.time_in_role = np.where(role == self._role, self.time_in_role + players.dt, 0.0)
        self._role = role
        self._record_touches(players, distance)
        tags = self._confirm_roles(players)
        is_runner = self._confirmed_role == Role.RUNNER.value
        self._time_as_runner = (self._time_as_runner + players.dt) * is_runner
        return tags

    def longest_untagged(self, players: PlayerStates) -> int:
        """The row of the visible runner who has been a runner for longest, or -1."""
        runners = np.flatnonzero((self._role == Role.RUNNER.value) & (players.unseen_for == 0))
        if not len(runners):
            return -1
        return int(runners[self._time_as_runner[runners].argmax()])

    def forget_touches(self) -> None:
        """Call when the user sets the roles, so that those changes are not reported as tags."""
        self._touch[:] = None
        self._confirmed_role[:] = Role.NONE

    def _remap(self, players: PlayerStates) -> None:
        self.time_in_role = players.remap(self.time_in_role, 0.0)
        self._role = players.remap(self._role, _NO_PREVIOUS_ROLE)
        self._confirmed_role = players.remap(self._confirmed_role, Role.NONE)
        self._time_as_runner = players.remap(self._time_as_runner, 0.0)
        self._touch = players.remap(self._touch, None)
        self._touch_distance = players.remap(self._touch_distance, np.inf)
        if players.previous_rows is not None:
            self._rename_touches(players.ids, players.previous_rows)
        self._ids = players.ids

    def _rename_touches(self, ids: tuple[str, ...], previous_rows: Ints) -> None:
        """Give the stored touches the ids that their players have now."""
        new_ids = {
            self._ids[previous_row]: player_id
            for player_id, previous_row in zip(ids, previous_rows.tolist(), strict=True)
            if previous_row >= 0
        }
        for row, touch in enumerate(self._touch):
            if touch is not None:
                tagger_id = new_ids.get(touch.tagger_id, touch.tagger_id)
                self._touch[row] = touch._replace(tagger_id=tagger_id, tagged_id=ids[row])

    def _record_touches(self, players: PlayerStates, distance: Floats) -> None:
        """Store, for each runner, the closest recent approach of a tagger."""
        taggers = np.flatnonzero(self._confirmed_role == Role.TAGGER.value)
        if not len(taggers):
            return
        tagger_distance = distance[taggers].min(axis=0)
        is_runner = self._confirmed_role == Role.RUNNER.value
        is_near = tagger_distance < _PARAMS.max_touch_distance
        for row in np.flatnonzero(is_runner & is_near).tolist():
            is_closer = tagger_distance[row] < self._touch_distance[row]
            if is_closer or not self._has_current_touch(row, players.t):
                tagger = taggers[distance[taggers, row].argmin()]
                x, y = ((players.xy[row] + players.xy[tagger]) / 2).tolist()
                self._touch[row] = Tag(players.t, players.ids[tagger], players.ids[row], x, y)
                self._touch_distance[row] = tagger_distance[row]

    def _has_current_touch(self, row: int, t: float) -> bool:
        """Whether the player's stored touch is recent, or was followed by a change of role."""
        touch = self._touch[row]
        if touch is None:
            return False
        return t - touch.t <= _PARAMS.replace_touch_after or self._role[row] != Role.RUNNER

    def _confirm_roles(self, players: PlayerStates) -> tuple[Tag, ...]:
        """Confirm the new roles that have lasted long enough, and return the tags among them."""
        has_lasted = self.time_in_role >= _PARAMS.confirmation_time
        tags = []
        for row in np.flatnonzero(has_lasted & (self._role != self._confirmed_role)):
            touch = self._touch[row]
            was_caught = self._confirmed_role[row] == Role.RUNNER and self._role[row] != Role.NONE
            if was_caught and touch is not None and players.t - touch.t <= _PARAMS.max_touch_age:
                tags.append(touch)
            self._touch[row] = None
            self._confirmed_role[row] = self._role[row]
        return tuple(tags)
