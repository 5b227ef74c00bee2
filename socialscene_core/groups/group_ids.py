"""Ids that stay with a group while its members change, and through short breaks in detection."""

from collections import Counter, defaultdict
from itertools import count

Members = frozenset[str]  # The ids of a group's members.

_MIN_SHARED_MEMBERS = 2  # A group must share this many with a known group to inherit its id.


class GroupIdTracker:
    """Gives each group the id of the most similar known group, or else a new id.

    A group is known until `end` is called for it.
    """

    def __init__(self, first_id: int) -> None:
        self._unused_ids = count(max(first_id, 1))
        self.reset()

    def reset(self) -> None:
        """Forget the groups, but not which ids have been used."""
        self._members: dict[int, Members] = {}
        self._previous_ids: dict[Members, int] = {}

    def update(self, groups: list[Members]) -> tuple[int, ...]:
        """The id of each group of the next frame."""
        ids = {group: self._previous_ids[group] for group in groups if group in self._previous_ids}
        changed = sorted((group for group in groups if group not in ids), key=min)
        if changed:
            ids |= self._match(changed, taken_ids=set(ids.values()))
        for group in changed:
            if group not in ids:
                ids[group] = next(self._unused_ids)
            self._members[ids[group]] = group
        self._previous_ids = ids
        return tuple(ids[group] for group in groups)

    def end(self, group_id: int) -> None:
        """Never give this id again. Its group must not be in the newest frame."""
        del self._members[group_id]

    def _match(self, groups: list[Members], taken_ids: set[int]) -> dict[Members, int]:
        """Greedy matching to known groups, by the Jaccard index. The older id wins a tie."""
        group_ids_of_person = defaultdict(list)
        for group_id in self._members.keys() - taken_ids:
            for person in self._members[group_id]:
                group_ids_of_person[person].append(group_id)

        candidates = []
        for row, group in enumerate(groups):
            overlaps = Counter(known for person in group for known in group_ids_of_person[person])
            for group_id, shared in overlaps.items():
                if shared >= _MIN_SHARED_MEMBERS:
                    jaccard = shared / len(group | self._members[group_id])
                    candidates.append((-jaccard, group_id, row))

        ids: dict[Members, int] = {}
        for _, group_id, row in sorted(candidates):
            if group_id not in taken_ids and groups[row] not in ids:
                ids[groups[row]] = group_id
                taken_ids.add(group_id)
        return ids
