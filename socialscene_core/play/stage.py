"""The play stage: finds each person's role in a game of tag."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import Floats, Ints, length
from socialscene_core.common.kalman import VelocityEstimator
from socialscene_core.common.named_arrays import remap, rows_of
from socialscene_core.common.stage import InputCheck
from socialscene_core.common.timeline import Timeline
from socialscene_core.errors import InputError, check_type
from socialscene_core.play.interactions import InteractionDetector, parse_kinds
from socialscene_core.play.pairwise import classify_pairwise
from socialscene_core.play.players import PlayerStates, PlayerTracker
from socialscene_core.play.relative_motion import RelativeMotion
from socialscene_core.play.role_filter import RoleFilter
from socialscene_core.play.roles import RULES, Interaction, Role, RoleEstimate, Roles
from socialscene_core.play.settings import PlaySettings
from socialscene_core.play.tag_events import TagEventDetector
from socialscene_core.scene import People

__all__ = ["MAX_PLAYERS", "PlaySettings", "RoleFinder"]

MAX_PLAYERS = 100  # In a larger crowd, the slowest people are treated as spectators.


@dataclass(frozen=True)
class _Parameters:
    """For choosing the fastest people in a crowd of more than `MAX_PLAYERS`."""

    process_noise: float = 1.0  # m²/s³, of the filter that estimates everyone's speed.
    position_stddev: float = 0.1  # m. The measurement noise of that filter.
    speed_hysteresis: float = 1.0  # m/s by which someone must be faster to replace a player.


_PARAMS = _Parameters()

_MAX_IDS_IN_MESSAGE = 12
_NO_PLAYERS = RoleEstimate(
    game_on=False,
    role=np.zeros(0, np.intp),
    tagger_probability=np.zeros(0),
    target=np.zeros(0, np.intp),
)


class RoleFinder:
    """Finds the taggers and runners. `settings` may be replaced at any time, even during a game."""

    _player_ids: tuple[str, ...]  # Of the last frame, including hidden players.
    _named_taggers: set[str]  # From `name_taggers`, until the next frame.

    def __init__(self, settings: PlaySettings | None = None) -> None:
        self._settings = settings or PlaySettings()
        check_type("settings", self._settings, PlaySettings)
        self._check_input = InputCheck()
        self._timeline = Timeline()
        self.crowded = False  # Whether the last frame had more than MAX_PLAYERS in the play area.
        self._reset_game()

    @property
    def settings(self) -> PlaySettings:
        return self._settings

    @settings.setter
    def settings(self, settings: PlaySettings) -> None:
        old = self._settings
        self._settings = settings
        if settings.method != old.method or settings.own_interactions != old.own_interactions:
            self._interactions = InteractionDetector(parse_kinds(settings.own_interactions))
        if settings.method != old.method:
            self._filter = RoleFilter()
        if settings.first_taggers != old.first_taggers:
            self._unseen_first_taggers = set(settings.first_taggers)

    @property
    def game_features(self) -> Floats | None:
        """The game network's inputs in the last frame. None with no players, or for "pairwise"."""
        return self._filter.game_features

    def reset(self) -> None:
        self._timeline.reset()
        self._reset_game()

    def name_taggers(self, ids: Iterable[str]) -> None:
        """Start a round at the next frame, with these players as taggers and the rest runners."""
        if self._settings.method != "filter":
            raise InputError("naming a tagger needs the method filter: pairwise stores no roles")
        named = set(ids)
        unknown = named.difference(self._player_ids)
        if unknown:
            playing = ", ".join(self._player_ids[:_MAX_IDS_IN_MESSAGE]) or "nobody"
            raise InputError(f"'{min(unknown)}' is not a player (in play: {playing})")
        self._named_taggers = named

    def update(self, people: People) -> Roles:
        """The roles of `people`, who are the next frame of the stream."""
        people = self._check_input(people)
        dt = self._timeline.advance(people.t, people.frame_id)
        if dt is None:
            self._reset_game()
        rows = self._select_players(people)
        ids = people.ids if len(rows) == len(people) else tuple(people.ids[row] for row in rows)
        players = self._tracker.update(people.t, dt or 0.0, ids, people.xy[rows])
        self._player_ids = players.ids

        settings = self._settings
        velocity = players.velocity if settings.method == "filter" else players.raw_velocity
        motion = RelativeMotion(players.xy, velocity)
        probabilities = self._interactions.update(players, motion, settings.interaction_threshold)
        estimate = self._estimate_roles(players, motion, probabilities)
        tags = self._tag_events.update(players, motion.distance, estimate.role)

        # Convert from rows of `players` to rows of `people`.
        player_of_person = np.full(len(people), -1)  # -1 for a spectator.
        player_of_person[rows] = players.measured_rows
        person_of_player = np.full(len(players), -1)  # -1 for a hidden player.
        person_of_player[players.measured_rows] = rows
        target = remap(person_of_player, estimate.target, -1)
        arrow_to = target
        if settings.arrows == "longest_untagged":
            arrow_to = remap(person_of_player, self._longest_untagged(players, estimate.role), -1)
        return Roles(
            people=people,
            game_on=estimate.game_on or settings.game_on,
            role=remap(estimate.role, player_of_person, Role.NONE.value),
            tagger_probability=remap(estimate.tagger_probability, player_of_person, 0.0),
            time_in_role=remap(self._tag_events.time_in_role, player_of_person, 0.0),
            target=remap(target, player_of_person, -1),
            arrow_to=remap(arrow_to, player_of_person, -1),
            interactions=self._recognized_interactions(players, probabilities, estimate.role),
            tags=tags,
        )

    def _reset_game(self) -> None:
        self._crowd_velocities = VelocityEstimator(_PARAMS.process_noise, _PARAMS.position_stddev)
        self._tracker = PlayerTracker()
        self._interactions = InteractionDetector(parse_kinds(self._settings.own_interactions))
        self._filter = RoleFilter()
        self._tag_events = TagEventDetector()
        self._player_ids = ()
        self._named_taggers = set()
        self._unseen_first_taggers = set(self._settings.first_taggers)

    def _select_players(self, people: People) -> Ints:
        """The rows of the people in the play area, or of the fastest `MAX_PLAYERS` of them.

        Something that may not be a person does not become a player.
        """
        is_player = rows_of(people.ids, self._player_ids) >= 0
        may_play = is_player | people.are_likely
        if self._settings.play_area:
            may_play &= self._settings.in_play_area(people.xy)
        rows = may_play.nonzero()[0]
        self.crowded = len(rows) > MAX_PLAYERS
        if not self.crowded:
            return rows
        speed = length(self._crowd_velocities.step(people, self._timeline.clock).state.velocity)
        priority = speed + _PARAMS.speed_hysteresis * is_player
        # Positions break ties, so that the order of the input has no effect.
        x, y = people.xy[rows].T
        highest_first = np.lexsort((x, y, -priority[rows]))
        return rows[highest_first[:MAX_PLAYERS]]

    def _estimate_roles(
        self, players: PlayerStates, motion: RelativeMotion, interaction_probabilities: Floats
    ) -> RoleEstimate:
        settings = self._settings
        if not len(players):
            self._filter = RoleFilter()
            return _NO_PLAYERS
        if settings.method == "pairwise":
            return classify_pairwise(
                self._interactions.kinds, interaction_probabilities, settings.interaction_threshold
            )
        named_taggers = self._pop_named_taggers(players)
        if named_taggers:
            self._tag_events.forget_touches()
        rule = RULES[settings.rule]
        return self._filter.update(players, motion, rule, settings.game_on, named_taggers)

    def _pop_named_taggers(self, players: PlayerStates) -> list[int]:
        """The rows of the taggers of a round that starts in this frame, if one does.

        A round starts after `name_taggers`, and when one of `first_taggers` is first seen.
        """
        named = self._named_taggers
        self._named_taggers = set()
        if not self._unseen_first_taggers.isdisjoint(players.ids):
            self._unseen_first_taggers.difference_update(players.ids)
            named.update(self._settings.first_taggers)
        return [row for row, player_id in enumerate(players.ids) if player_id in named]

    def _longest_untagged(self, players: PlayerStates, role: Ints) -> Ints:
        """For each tagger, the row of the runner who is untagged for longest; -1 for the others."""
        return np.where(role == Role.TAGGER, self._tag_events.longest_untagged(players), -1)

    def _recognized_interactions(
        self, players: PlayerStates, probabilities: Floats, role: Ints
    ) -> tuple[Interaction, ...]:
        """Each player's likeliest interaction of each kind, if it is likely and fits their role."""
        best = probabilities.max(axis=2, initial=0)  # (kind, actor)
        roles = role.tolist()
        recognized = []
        for index, actor in np.argwhere(best > self._settings.interaction_threshold).tolist():
            kind = self._interactions.kinds[index]
            if kind.role in (Role.NONE, roles[actor]):
                interaction = Interaction(
                    actor_id=players.ids[actor],
                    target_id=players.ids[probabilities[index, actor].argmax()],
                    kind=kind.name,
                    probability=float(best[index, actor]),
                )
                recognized.append(interaction)
        return tuple(recognized)
