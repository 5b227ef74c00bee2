"""Turns the groups and the engagement of each frame into events, which only lasting changes cause.

Each possible change has a progress from 0 to 1. It rises while the frames show the change, falls
while they do not, and pauses while the people concerned are hidden. The event comes at 1.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress

from socialscene_core.common.geometry import EPSILON
from socialscene_core.groups.group_ids import GroupIdTracker, Members
from socialscene_core.groups.movement import MAX_HIDDEN, STILL_DELAY
from socialscene_core.scene import EngagementLevel, Engagements, Event, EventKind, People

_DELAY = 2.0  # s for which a change of a group must last, if one of its people has moved.
_COMPLETE = 1 - EPSILON  # The progress at which a change is an event.


@dataclass
class _Group:
    """A group as the events have described it."""

    detected_at: float
    members: set[str] = field(default_factory=set)
    has_formed: bool = False
    progress: float = 0.0  # Towards forming, and after that towards ending.
    member_progress: dict[str, float] = field(default_factory=dict)  # Towards joining or leaving.


class GroupEvents:
    """The events of groups. It also ends their ids in `ids`, so that the two agree."""

    def __init__(self, ids: GroupIdTracker) -> None:
        self._ids = ids
        self.reset()

    def reset(self) -> None:
        self._groups: dict[int, _Group] = {}
        self._hidden_since: dict[str, float] = {}
        self._present: Collection[str] = ()
        self._t = 0.0

    def end_all(self) -> list[Event]:
        """End every group, as when the stream restarts."""
        return [event for group_id in list(self._groups) for event in self._end(group_id)]

    def update(
        self,
        t: float,
        elapsed: float,
        detected: Mapping[int, Members],
        has_moved: Mapping[str, bool],
    ) -> list[Event]:
        """The events of a frame, with these members by group id. `has_moved` lists everyone."""
        self._follow_hidden(t, has_moved.keys())
        for group_id in detected:
            if group_id not in self._groups:
                self._groups[group_id] = _Group(t)
        events: list[Event] = []
        for group_id in list(self._groups):
            group = self._groups.get(group_id)
            if group is None:
                continue  # Its members have just joined other groups.
            members = detected.get(group_id, frozenset())
            is_new = group.detected_at == t
            if members:
                group.detected_at = t
            is_changing = members != group.members or group.progress or group.member_progress
            if group.has_formed and not is_changing:
                continue
            moved = any(has_moved.get(person) for person in members | group.members)
            step = 0.0 if is_new else elapsed / (_DELAY if moved else STILL_DELAY)
            if not group.has_formed:
                events += self._update_forming(group_id, members, step, detected)
            elif members:
                events += self._update_members(group_id, members, step, detected)
            else:
                events += self._update_ending(group_id, step)
        return events

    def _follow_hidden(self, t: float, present: Collection[str]) -> None:
        if present != self._present or self._hidden_since:
            missing = dict.fromkeys(self._present, self._t) | self._hidden_since
            self._hidden_since = {
                person: since
                for person, since in missing.items()
                if person not in present and t - since <= MAX_HIDDEN
            }
        self._present = present
        self._t = t

    def _update_forming(
        self, group_id: int, members: Members, step: float, detected: Collection[int]
    ) -> Iterator[Event]:
        group = self._groups[group_id]
        group.progress = max(group.progress + (step if members else -step), 0.0)
        if members:
            group.members = set(members)
        if group.progress >= _COMPLETE:
            yield from self._leave_other_groups(members, group_id, detected)
            group.has_formed = True
            group.progress = 0.0
            yield _event(EventKind.GROUP_FORMED, group_id, members)
        elif self._t - group.detected_at > MAX_HIDDEN:
            yield from self._end(group_id)

    def _update_members(
        self, group_id: int, members: Members, step: float, detected: Collection[int]
    ) -> Iterator[Event]:
        group = self._groups[group_id]
        group.progress = max(group.progress - step, 0.0)
        changed = members ^ group.members
        for person in sorted(changed | group.member_progress.keys()):
            if person in self._hidden_since:
                continue
            progress = group.member_progress.pop(person, 0.0)
            progress += step if person in changed else -step
            has_gone = person in changed and person not in self._present
            if progress < _COMPLETE and not has_gone:
                if progress > 0:
                    group.member_progress[person] = progress
            elif person in members:
                yield from self._leave_other_groups({person}, group_id, detected)
                group.members.add(person)
                yield _event(EventKind.PERSON_JOINED, group_id, [person])
            else:
                group.members.remove(person)
                yield _event(EventKind.PERSON_LEFT, group_id, [person])

    def _update_ending(self, group_id: int, step: float) -> Iterator[Event]:
        """For a group that is not detected in this frame."""
        group = self._groups[group_id]
        present = sum(person in self._present for person in group.members)
        hidden = sum(person in self._hidden_since for person in group.members)
        if present > 1:
            group.progress += step
        if group.progress >= _COMPLETE or present + hidden <= 1:
            yield from self._end(group_id)

    def _leave_other_groups(
        self, people: Collection[str], new_id: int, detected: Collection[int]
    ) -> Iterator[Event]:
        """Nobody is in two groups at once, so the old group's event comes first."""
        for group_id, group in list(self._groups.items()):
            leaving = group.members.intersection(people)
            if not leaving or group_id == new_id or not group.has_formed:
                continue
            if len(group.members - leaving) <= 1 and group_id not in detected:
                yield from self._end(group_id)
                continue
            for person in sorted(leaving):
                group.members.remove(person)
                group.member_progress.pop(person, None)
                yield _event(EventKind.PERSON_LEFT, group_id, [person])

    def _end(self, group_id: int) -> Iterator[Event]:
        self._ids.end(group_id)
        group = self._groups.pop(group_id)
        if group.has_formed:
            yield _event(EventKind.GROUP_ENDED, group_id, group.members)


class EngagementEvents:
    """Who has begun or ended a conversation with the robot. The levels are steady already."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._seen_at: dict[str, float] = {}  # Of each person who is engaged.

    def end_all(self) -> list[Event]:
        """Disengage everyone, as when the stream restarts."""
        events = [_event(EventKind.DISENGAGED, 0, [person]) for person in self._seen_at]
        self.reset()
        return events

    def update(self, people: People, engagement: Engagements | None) -> list[Event]:
        """The events of a frame. Without the robot, it is as if everyone were hidden."""
        t = people.t
        engaged = []
        group_id = 0
        if engagement is not None:
            engaged = list(compress(people.ids, engagement.level >= EngagementLevel.ENGAGED.value))
            group_id = engagement.group_id
        events = []
        for person, seen_at in list(self._seen_at.items()):
            is_hidden = engagement is None or person not in people.ids
            if person not in engaged and (not is_hidden or t - seen_at > MAX_HIDDEN):
                del self._seen_at[person]
                events.append(_event(EventKind.DISENGAGED, group_id, [person]))
        for person in sorted(engaged):
            if person not in self._seen_at:
                events.append(_event(EventKind.ENGAGED, group_id, [person]))
            self._seen_at[person] = t
        return events


def _event(kind: EventKind, group_id: int, people: Collection[str]) -> Event:
    return Event(kind, group_id, tuple(sorted(people)))
