"""How the players of a lifelike game of tag choose their velocities."""

from dataclasses import dataclass

import numpy as np

from socialscene_core.common.geometry import EPSILON, Bools, Floats, Ints, Points, as_xy, direction
from socialscene_core.play.roles import RULES, Role
from socialscene_core.simulation.crowd.style import log_uniform
from socialscene_core.simulation.locomotion import Pedestrians
from socialscene_core.simulation.play.moreno_poppe import sample_positions
from socialscene_core.simulation.room import Room


@dataclass(frozen=True)
class _Parameters:
    """A pair is the min and the max of a random value, unless its comment says otherwise."""

    target_interval: float = 3.0  # s, the mean between a tagger's choices of a preferred target.
    preferred_distance_scale: float = 0.2  # A preferred target counts as this much nearer.
    max_lead_time: float = 1.5  # s, for which a tagger predicts the target's motion.
    min_flanking_distance: float = 2.0  # In units of `TagStyle.touch_distance`.
    feint_duration: float = 0.4  # s
    feint_angle: tuple[float, float] = (0.8, 1.8)  # rad
    rest_duration: tuple[float, float] = (1.0, 3.0)  # s
    rest_end_distance: float = 2.0  # m. A runner's rest ends when a tagger is this near.
    idle_interval: float = 4.0  # s, the mean between the goals of a player who is in no danger.
    idle_walk_probability: float = 0.5  # That such a player walks, and does not stand.
    idle_goal_clearance: float = 1.0  # m, from the walls and furniture.
    idle_speed_fraction: float = 0.35  # Of a player's top speed.
    rescue_speed_scale: float = 2.0  # Times that, on the way to free a frozen player.
    sideline_distance: float = 0.8  # m, from the wall to where players who are out stand.
    no_tagger_distance: float = 1e3  # m. It stands in for the distance where there is no tagger.
    flee_speed_intercept: float = 1.6  # A runner's fraction of top speed is this, up to 1...
    flee_speed_slope: float = 1.2  # ...less this, times distance / `TagStyle.flee_distance`.
    directions: int = 16  # How many directions of motion are compared.
    probe_distances: tuple[float, float] = (0.6, 1.5)  # m. A direction is tested at both.
    probe_weights: tuple[float, float] = (1.0, 0.5)  # 1/m, a runner's costs for obstacles at each.
    obstacle_margin: float = 0.6  # m. A probe nearer to a wall or furniture has a cost.
    obstacle_tolerance: float = 0.4  # m of that margin, which those who do not flee ignore.
    obstacle_weight: float = 2.0  # 1/m, their cost for the rest of it.
    threat_lead_time: float = 0.3  # s, for which a runner predicts the taggers' motion.
    threat_softening: float = 0.5  # m. A tagger's threat is 1 / (distance + this).
    threat_weight: float = 1.5  # The cost of the direction with the most threat.
    straight_weight: float = 0.12  # A runner's reward for the cosine of their turn.
    velocity_bias: float = 1e-3  # m/s along +x, so that a runner at rest has a direction.


_PARAMS = _Parameters()
# The turns that are compared, as complex factors. The first is straight on.
_TURNS = np.exp(2j * np.pi * np.arange(_PARAMS.directions) / _PARAMS.directions)


@dataclass(frozen=True)
class TagStyle:
    """How a game of tag is played. The defaults are the lifelike game."""

    players: int = 5
    taggers: int = 1
    rule: str = "classic"  # A key of `play.roles.RULES`.
    speed: float = 3.0  # m/s, the mean top speed.
    speed_spread: float = 0.15  # Log-normal sigma of top speed between players.
    tagger_speed_scale: float = 1.05  # A player's speed as a tagger, over their speed as a runner.
    acceleration: float = 6.0  # m/s², the most.
    reaction_time: float = 0.2  # s, the mean between a player's decisions.
    touch_distance: float = 0.7  # m
    miss_probability: float = 0.25  # That a touch does not count.
    new_tagger_wait: float = 1.0  # s, for which a new tagger stands still.
    lead_fraction: float = 0.4  # 0 aims at the runner, and 1 at the point of interception.
    flanking: float = 0.0  # How far to the side a tagger aims, as a fraction of the distance.
    random_target_fraction: float = 0.35  # Of targets, which are random and not the nearest.
    flee_distance: float = 4.5  # m. Runners flee from taggers who are nearer.
    heading_stddev: float = 0.15  # rad, of the noise on a player's heading.
    feint_rate: float = 0.15  # 1/s, for each player. A feint is a brief, sharp turn.
    rest_rate: float = 0.04  # 1/s, for each player.
    game_time: float = 45.0  # s, the mean length of a game.
    break_time: float = 10.0  # s, the mean between games.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "TagStyle":
        """A random style: an ordinary game, or a pursuit in which no touch counts.

        In a pursuit nearly everyone is a tagger, and they are mostly slower than the runner.
        """
        players = int(rng.choice([2, 2, 2, 3, 3, 4, 4, 5, 6, 8, 12]))
        pursuit = rng.random() < 0.45
        stays_close = pursuit and rng.random() < 0.45  # The runner keeps only just out of reach.
        return cls(
            players=players,
            taggers=min(players - 1, 4) if pursuit else int(rng.integers(1, 2 + players // 4)),
            rule="classic" if pursuit or rng.random() < 0.7 else str(rng.choice(list(RULES))),
            speed=rng.uniform(2, 4),
            speed_spread=rng.uniform(0, 0.25),
            tagger_speed_scale=rng.uniform(0.55, 1.1) if pursuit else rng.uniform(0.85, 1.3),
            acceleration=log_uniform(rng, 2.5, 25),
            reaction_time=0.08 if stays_close else log_uniform(rng, 0.08, 0.5),
            touch_distance=rng.uniform(0.45, 1.1),
            miss_probability=1.0 if pursuit else rng.uniform(0, 0.5),
            new_tagger_wait=rng.choice([0.0, 0.5, 1.0, 1.0, 2.0]),
            lead_fraction=rng.choice([0.0, rng.random()]),
            flanking=rng.choice([0.0, rng.uniform(0, 0.9)]),
            random_target_fraction=rng.uniform(0, 0.6),
            flee_distance=log_uniform(rng, 1.1, 2.2) if stays_close else log_uniform(rng, 3, 15),
            heading_stddev=rng.uniform(0, 0.5),
            feint_rate=rng.choice([0.0, rng.uniform(0, 0.5)]),
            rest_rate=rng.choice([0.0, rng.uniform(0, 0.1)]),
            game_time=rng.choice([15.0, 100.0]),
        )


class TagPolicy:
    """Taggers chase, runners flee, and the rest idle. Arrays have a row for each player."""

    def __init__(
        self, room: Room, style: TagStyle, pedestrians: Pedestrians, rng: np.random.Generator
    ) -> None:
        self._room = room
        self._style = style
        self._pedestrians = pedestrians
        self._rng = rng
        count = style.players
        self._top_speed = style.speed * rng.lognormal(0, style.speed_spread, count)
        self._flank_side = rng.permutation(np.linspace(-1, 1, count))  # From right to left.
        self._distance_scale = np.ones((count, count))  # [tagger, runner], in choosing a target.
        self._idle_goal = pedestrians.position.copy()
        self._chosen_velocity = np.zeros(count, complex)  # At each player's last decision.
        self._rests_until = np.zeros(count)
        self._feints_until = np.zeros(count)
        self._feint_angle = np.zeros(count)

    def decide(self, t: float, dt: float, role: Ints) -> tuple[Points, Floats]:
        """Each player's desired velocity, and the yaw to turn to while standing."""
        style = self._style
        position = self._pedestrians.position
        self._start_random_actions(t, dt)
        is_tagger = role == Role.TAGGER
        is_runner = role == Role.RUNNER
        distances = np.abs(position - position[:, None])
        tagger_distances = np.where(is_tagger, distances, _PARAMS.no_tagger_distance)
        tagger_distance = tagger_distances.min(axis=1)
        target = np.where(is_runner, distances * self._distance_scale, np.inf).argmin(axis=1)
        flees = is_runner & (tagger_distance < style.flee_distance)
        self._rests_until[is_runner & (tagger_distance < _PARAMS.rest_end_distance)] = 0.0

        preferred = np.where(is_tagger, self._chase(target), self._idle(role, distances))
        speed = np.where(flees, self._flee_speed(tagger_distance), np.abs(preferred))
        turn = self._rng.normal(0, style.heading_stddev, style.players)
        turn += self._feint_angle * (t < self._feints_until)
        rotation = np.exp(1j * turn * (is_tagger | flees))
        best_direction = self._best_direction(preferred, flees, is_tagger)
        velocity = best_direction * rotation * speed * (t >= self._rests_until)
        reacts = self._sample_events(dt / style.reaction_time)
        self._chosen_velocity = np.where(reacts, velocity, self._chosen_velocity)

        watched = np.where(is_tagger, target, tagger_distances.argmin(axis=1))
        bearing = np.angle(position[watched] - position)
        yaw = np.where(role == Role.NONE, self._pedestrians.yaw, bearing)
        return self._chosen_velocity * (role != Role.FROZEN), yaw

    def _sample_events(self, expected_count: float) -> Bools:
        """For each player, whether a Poisson process with this expected count had an event."""
        return self._rng.random(self._style.players) < -np.expm1(-expected_count)

    def _start_random_actions(self, t: float, dt: float) -> None:
        """Give some players a new preferred target, a rest, a feint or a new idle goal."""
        style = self._style
        rng = self._rng
        for row in np.flatnonzero(self._sample_events(dt / _PARAMS.target_interval)):
            self._distance_scale[row] = 1.0
            if rng.random() < style.random_target_fraction:
                preferred = rng.integers(style.players)
                self._distance_scale[row, preferred] = _PARAMS.preferred_distance_scale
        for row in np.flatnonzero(self._sample_events(dt * style.rest_rate)):
            self._rests_until[row] = t + rng.uniform(*_PARAMS.rest_duration)
        for row in np.flatnonzero(self._sample_events(dt * style.feint_rate)):
            self._feints_until[row] = t + _PARAMS.feint_duration
            self._feint_angle[row] = rng.choice([-1, 1]) * rng.uniform(*_PARAMS.feint_angle)
        for row in np.flatnonzero(self._sample_events(dt / _PARAMS.idle_interval)):
            (goal,) = sample_positions(self._room, rng, 1, _PARAMS.idle_goal_clearance)
            walks = rng.random() < _PARAMS.idle_walk_probability
            self._idle_goal[row] = goal if walks else self._pedestrians.position[row]

    def _chase(self, target: Ints) -> Points:
        """The velocity with which each player would chase their `target`."""
        style = self._style
        position = self._pedestrians.position
        speed = style.tagger_speed_scale * self._top_speed
        offset = position[target] - position
        distance = np.abs(offset)
        lead_time = np.minimum(distance / speed, _PARAMS.max_lead_time)
        lead = self._pedestrians.velocity[target] * lead_time
        flanks = distance > _PARAMS.min_flanking_distance * style.touch_distance
        sideways = 1j * style.flanking * self._flank_side * offset * flanks
        return direction(offset + style.lead_fraction * lead + sideways) * speed

    def _flee_speed(self, tagger_distance: Floats) -> Floats:
        slowing = _PARAMS.flee_speed_slope * tagger_distance / self._style.flee_distance
        return np.clip(_PARAMS.flee_speed_intercept - slowing, 0, 1) * self._top_speed

    def _idle(self, role: Ints, distances: Floats) -> Points:
        """Velocities to an idle goal, to the nearest frozen player, or to the side when out."""
        position = self._pedestrians.position
        goal = self._idle_goal
        speed = _PARAMS.idle_speed_fraction * self._top_speed
        is_frozen = role == Role.FROZEN
        if is_frozen.any():
            goal = position[np.where(is_frozen, distances, np.inf).argmin(axis=1)]
            speed = _PARAMS.rescue_speed_scale * speed
        width = self._room.width
        margin = _PARAMS.sideline_distance
        sideline_x = np.where(position.real < width / 2, margin, width - margin)
        goal = np.where(role == Role.OUT, sideline_x + 1j * position.imag, goal)
        return self._pedestrians.velocity_towards(goal, speed)

    def _best_direction(self, preferred: Points, flees: Bools, is_tagger: Bools) -> Points:
        """Each player's cheapest direction, as a unit vector.

        A player who flees pays for taggers, obstacles and turning. Any other pays for obstacles,
        and for turning away from the `preferred` velocity.
        """
        position = self._pedestrians.position
        velocity = self._pedestrians.velocity
        current = direction(velocity + _PARAMS.velocity_bias)
        directions = np.where(flees, current, direction(preferred))[:, None] * _TURNS
        # (players, directions, probe distances)
        probes = position[:, None, None] + directions[..., None] * _PARAMS.probe_distances
        obstruction = np.maximum(_PARAMS.obstacle_margin - self._room.clearance(as_xy(probes)), 0)

        taggers = (position + _PARAMS.threat_lead_time * velocity)[is_tagger]
        tagger_distances = np.abs(probes[..., None] - taggers)
        threat = (1 / (tagger_distances + _PARAMS.threat_softening)).sum(axis=(2, 3))
        threat_range = np.ptp(threat, axis=1)[:, None] + EPSILON
        threat = (threat - threat.min(axis=1, keepdims=True)) / threat_range
        flee_cost = (
            _PARAMS.threat_weight * threat
            + obstruction @ _PARAMS.probe_weights
            - _PARAMS.straight_weight * _TURNS.real
        )
        near_obstruction = np.maximum(obstruction[..., 0] - _PARAMS.obstacle_tolerance, 0)
        other_cost = near_obstruction * _PARAMS.obstacle_weight - _TURNS.real
        best = np.where(flees[:, None], flee_cost, other_cost).argmin(axis=1)
        return directions[np.arange(len(best)), best]
