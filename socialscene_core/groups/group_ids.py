"""Ids that stay with a group while its members change, and through short breaks in detection."""

from collections import Counter, defaultdict
from itertools import count

# Seconds for which a group that is no longer detected can still get its id back.
_PATIENCE = 5.0


class GroupIdTracker:
    """A group inherits the id of the known group most like it, if two people are in both."""

    def __init__(self, first_id: int) -> None:
        self._unused = count(max(first_id, 1))
        self.reset()

    def reset(self) -> None:
        """Forget the groups, but not which ids have been used."""
        self._members: dict[int, frozenset[str]] = {}
        self._missed_for: dict[int, float] = {}
        self._latest: dict[frozenset[str], int] = {}

    def update(self, groups: list[frozenset[str]], elapsed: float) -> tuple[int, ...]:
        """The id of each group, given by its members' ids."""
        self._age(elapsed)
        ids = {group: self._latest[group] for group in groups if group in self._latest}
        if changed := sorted((group for group in groups if group not in ids), key=min):
            ids |= self._inherited(changed, taken=set(ids.values()))
            for group in changed:
                ids[group] = ids.get(group) or next(self._unused)
                self._members[ids[group]] = group
                self._missed_for.pop(ids[group], None)
        self._missed_for |= dict.fromkeys(set(self._latest.values()) - set(ids.values()), 0.0)
        self._latest = ids
        return tuple(ids[group] for group in groups)

    def _age(self, elapsed: float) -> None:
        for known in list(self._missed_for):
            self._missed_for[known] += elapsed
            if self._missed_for[known] > _PATIENCE:
                del self._missed_for[known], self._members[known]

    def _inherited(
        self, groups: list[frozenset[str]], taken: set[int]
    ) -> dict[frozenset[str], int]:
        """Matches in order of their overlap (Jaccard); the older id wins a tie."""
        was_in = defaultdict(list)
        for known in self._members.keys() - taken:
            for person in self._members[known]:
                was_in[person].append(known)
        matches = sorted(
            (-shared / len(group | self._members[known]), known, row)
            for row, group in enumerate(groups)
            for known, shared in Counter(k for person in group for k in was_in[person]).items()
            if shared > 1
        )
        ids: dict[frozenset[str], int] = {}
        for _, known, row in matches:
            if known not in taken and groups[row] not in ids:
                ids[groups[row]] = known
                taken.add(known)
        return ids
