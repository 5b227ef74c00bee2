"""People in, roles out."""

from collections.abc import Iterable

import numpy as np

from socialscene_core import kalman
from socialscene_core.common.geometry import Floats, Ints, length
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import InputError
from socialscene_core.play.game_detector import RoleFilter
from socialscene_core.play.interactions import Interactions, declare
from socialscene_core.play.pairwise import judge_pairwise
from socialscene_core.play.players import PlayerStates, PlayerTracker
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.roles import RULES, Interaction, Role, RoleEstimate, Roles
from socialscene_core.play.settings import PlaySettings
from socialscene_core.play.tag_events import TagEventDetector
from socialscene_core.scene import People

__all__ = ["MAX_PLAYERS", "PlaySettings", "RoleFinder"]

MAX_PLAYERS = 100  # In a larger crowd, the slowest people are taken to be spectators.
_INCUMBENCY = 1.0  # m/s by which someone must be faster than a player to take their place.
_NOBODY = RoleEstimate(False, np.zeros(0, np.intp), np.zeros(0), np.zeros(0, np.intp))


class RoleFinder:
    """Finds who is "it". `settings` may be replaced at any time, and the game goes on."""

    def __init__(self, settings: PlaySettings | None = None) -> None:
        self._settings = settings or PlaySettings()
        self._timeline = Timeline()
        self._player_ids: tuple[str, ...]
        self._named: set[str]
        self.crowded = False  # Whether the last frame had more than MOST_PLAYERS in the play area.
        self.reset()

    @property
    def settings(self) -> PlaySettings:
        return self._settings

    @settings.setter
    def settings(self, settings: PlaySettings) -> None:
        old, self._settings = self._settings, settings
        if (settings.method, settings.own_interactions) != (old.method, old.own_interactions):
            self._interactions = Interactions(declare(settings.own_interactions))
        if settings.method != old.method:
            self._filter = RoleFilter()
        if settings.first_taggers != old.first_taggers:
            self._awaited = set(settings.first_taggers)

    def reset(self) -> None:
        self._timeline.reset()
        self._forget()

    def name_taggers(self, ids: Iterable[str]) -> None:
        """Start a round at the next frame, in which these players are "it" and the others run."""
        if self._settings.method != "filter":
            raise InputError("pairwise remembers no roles: naming a tagger needs the method filter")
        named = set(ids)
        if unknown := named.difference(self._player_ids):
            playing = ", ".join(self._player_ids[:12]) or "nobody"
            raise InputError(f"'{min(unknown)}' is not a player (in play: {playing})")
        self._named = named

    def update(self, people: People) -> Roles:
        dt = self._timeline.advance(people.t, people.frame_id)
        if dt is None:
            self._forget()
        rows = self._playing(people)
        ids = people.ids if len(rows) == len(people) else tuple(people.ids[i] for i in rows)
        field = self._players.update(people.t, dt or 0.0, ids, people.xy[rows])
        self._player_ids = field.ids
        filtering = self._settings.method == "filter"
        pairs = RelativeMotion(field.xy, field.velocity if filtering else field.stride)
        likely = self._interactions.update(field, pairs, self._settings.interaction_threshold)
        verdict = self._judge(field, pairs, likely)
        tags = self._referee.update(field, pairs.distance, verdict.role)
        # One more row at the end stands for a spectator, or for nobody.
        player_of, row_of = np.full(len(people), -1), np.full(len(field) + 1, -1)
        player_of[rows], row_of[field.seen] = field.seen, rows
        return Roles(
            people=people,
            game_on=verdict.game_on or self._settings.game_on,
            role=np.append(verdict.role, Role.NONE)[player_of],
            tagger_probability=np.append(verdict.tagger_probability, 0.0)[player_of],
            time_in_role=np.append(self._referee.time_in_role, 0.0)[player_of],
            target=row_of[np.append(verdict.target, -1)[player_of]],
            arrow_to=row_of[np.append(self._arrows(field, verdict), -1)[player_of]],
            interactions=self._recognised(field, likely, verdict.role),
            tags=tags,
        )

    def _forget(self) -> None:
        self._players, self._referee, self._filter = (
            PlayerTracker(),
            TagEventDetector(),
            RoleFilter(),
        )
        self._interactions = Interactions(declare(self._settings.own_interactions))
        self._crowd = kalman.Motion(agility=1.0, position_stddev=0.1)
        self._player_ids, self._named = (), set()
        self._awaited = set(self._settings.first_taggers)

    def _playing(self, people: People) -> Ints:
        """The rows of those who are not spectators."""
        rows = np.arange(len(people))
        if self._settings.play_area:
            rows = rows[self._settings.in_play_area(people.xy)]
        self.crowded = len(rows) > MAX_PLAYERS
        if self.crowded:
            players = set(self._player_ids)
            speed = length(self._crowd.update(people)[:, kalman.VELOCITY])
            claim = speed + _INCUMBENCY * np.array([name in players for name in people.ids])
            rows = rows[np.lexsort((*people.xy[rows].T, -claim[rows]))[:MAX_PLAYERS]]
        return rows

    def _judge(self, field: PlayerStates, pairs: RelativeMotion, likely: Floats) -> RoleEstimate:
        settings = self._settings
        if not len(field):
            self._filter = RoleFilter()
            return _NOBODY
        if settings.method == "pairwise":
            return judge_pairwise(self._interactions.kinds, likely, settings.interaction_threshold)
        named, self._named = self._named, set()
        if arrived := self._awaited.intersection(field.ids):
            self._awaited -= arrived
            named |= set(settings.first_taggers)
        if taggers := [row for row, name in enumerate(field.ids) if name in named]:
            self._referee.forget_touches()
        return self._filter.update(field, pairs, RULES[settings.rule], settings.game_on, taggers)

    def _arrows(self, field: PlayerStates, verdict: RoleEstimate) -> Ints:
        if self._settings.arrows == "target":
            return verdict.target
        return np.where(verdict.role == Role.TAGGER, self._referee.longest_untagged(field), -1)

    def _recognised(
        self, field: PlayerStates, likely: Floats, role: Ints
    ) -> tuple[Interaction, ...]:
        """Each player's likeliest interaction of each kind, if it is likely and fits their role."""
        best, found = likely.max(axis=2, initial=0), []
        threshold, roles = self._settings.interaction_threshold, role.tolist()
        for k, actor in np.argwhere(best > threshold).tolist():
            kind = self._interactions.kinds[k]
            if kind.role in (Role.NONE, roles[actor]):
                target, probability = field.ids[likely[k, actor].argmax()], float(best[k, actor])
                found.append(Interaction(field.ids[actor], target, kind.name, probability))
        return tuple(found)
