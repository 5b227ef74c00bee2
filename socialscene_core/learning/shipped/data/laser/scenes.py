"""Random scenes of a robot among people and clutter: one scan, and the earlier ones of `AGES`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from socialscene_core.common.geometry import Bools, Floats, Ints, Points
from socialscene_core.common.named_arrays import concatenate
from socialscene_core.learning.shipped.data.laser import furniture
from socialscene_core.learning.shipped.data.laser.buildings import Building
from socialscene_core.learning.shipped.data.laser.ego_motion import Drive
from socialscene_core.learning.shipped.data.laser.furniture import Piece
from socialscene_core.learning.shipped.data.laser.outlines import Outlines, circle
from socialscene_core.learning.shipped.data.laser.pedestrians import PARTS, Pedestrians
from socialscene_core.learning.shipped.data.laser.scanners import Materials, RandomLaser, draw
from socialscene_core.perception.laser.history import AGES, PosedScan, Rigid, ScanWindow
from socialscene_core.perception.laser.segmentation import SegmentedScan
from socialscene_core.scene import Scan
from socialscene_core.simulation.crowd.style import log_uniform

# Labels of beams. A label from 0 up is the number of the person whom the beam hit.
BACKGROUND = -1
UNLABELED = -2

MAX_RANGE = 15.0  # m. Clusters further away are not trained on.


@dataclass(frozen=True)
class _Parameters:
    """A scene draws one of each tuple's values, or a value between two "bounds"."""

    young_stream_probability: float = 0.35  # That the laser started less than 20 s ago.
    stream_age: tuple[float, float] = (0.04, 20.0)  # s. Bounds, log-uniform.
    age_jitter: float = 0.15  # As a fraction.
    robot_clearance: float = 0.3  # m. Furniture nearer to the laser's path is left out.
    robot_parts: tuple[int, ...] = (0, 0, 0, 1, 4)  # Round parts of the robot that the laser sees.
    # m. A robot that drives rocks, so that it cuts a sloping thing at another place in each scan.
    unsteadiness: tuple[float, ...] = (0, 0.015, 0.03, 0.06)
    put_out_probability: float = 0.3  # That the seats of an event have just been put out,
    put_out_age: tuple[float, float] = (0.5, 15.0)  # and the bounds of how many seconds ago.
    moved_probability: float = 0.15  # That a scene has a thing which was moved, or is moving.

    group_counts: tuple[int, ...] = (0, 1, 2, 4, 6, 9, 14)
    group_sizes: tuple[int, ...] = (1, 1, 1, 1, 2, 2, 3, 5)
    hall_group_counts: tuple[int, ...] = (0, 2, 5, 8, 12, 16)
    hall_group_sizes: tuple[int, ...] = (1, 2, 2, 3, 4, 6)
    hall_walking_probability: tuple[float, float] = (0.0, 0.3)  # Bounds.
    anywhere_probability: float = 0.4  # That a group is anywhere in a room, and not near the laser.
    group_radius: tuple[float, float] = (0.35, 0.95)  # m. Bounds.
    max_person_range: float = 13.0  # m
    min_person_distance: float = 0.42  # m, to other people and to the laser.
    min_obstacle_distance: float = 0.24  # m, from a person's center.
    walking_probability: tuple[float, float] = (0.1, 1.0)  # Bounds, for each group of a scene.
    companion_probability: float = 0.15  # That someone keeps pace with a robot that drives.
    plain_probability: float = 0.6  # That an ideal laser sees legs that are cylinders.
    recorded_probability: float = 0.18  # That someone who stands has the legs of a real scan.

    log_reflectivity_stddev: float = 0.9
    clothes_log_reflectivity: float = -0.4  # The mean. Trousers are often dark.
    glosses: tuple[float, ...] = (0.5, 1, 1, 1, 1, 2, 4, 12, 80)
    clothes_glosses: tuple[float, ...] = (0.3, 0.5, 1, 1, 2)
    glass_probability: float = 0.05  # That a piece is transparent,
    glass_gloss: tuple[float, float] = (20.0, 2000.0)  # and the bounds of its gloss then.
    # That a piece is at the edge of the laser's plane, so that it comes and goes.
    grazed_probabilities: tuple[float, ...] = (0, 0, 0.03, 0.12)
    grazed_flicker: float = 6.0
    flicker: tuple[float, float] = (0.0, 0.35)  # Bounds.
    walker_flicker: tuple[float, float] = (0.1, 1.0)  # Bounds.


_PARAMS = _Parameters()


class LabeledScene(NamedTuple):
    """One scan with what the detector would know of the earlier ones, and the truth."""

    window: ScanWindow
    labels: Ints  # For each beam: a person's number, `BACKGROUND` or `UNLABELED`.
    positions: Points  # For each person, in the laser's frame. NaN if it is not known.
    axes: Points  # exp(2i yaw) for someone who stands, and 0 for a walker. NaN if it is not known.
    has_moved: Bools  # Since any of the earlier scans, or is walking.


def simulate_scene(
    building: Building, rng: np.random.Generator, recorded_legs: Sequence[Piece] = ()
) -> LabeledScene:
    """`recorded_legs` are real people's outlines around the origin, as seen from -x."""
    laser = RandomLaser(rng)
    ages, age_rows = np.unique(_random_ages(laser.period, rng), return_inverse=True)
    drive = Drive(building, ages, rng)
    fixed = _clear_of_robot(building, drive)
    laser_from_room = drive.poses[0].inverse()

    position, yaw, walking = _place_people(building, fixed, laser, drive.poses[0], rng)
    is_recorded = ~walking & (rng.random(len(position)) < _PARAMS.recorded_probability)
    is_recorded &= bool(recorded_legs)
    plain = laser.is_ideal and rng.random() < _PARAMS.plain_probability
    people = Pedestrians(
        position[~is_recorded], yaw[~is_recorded], walking[~is_recorded], plain, rng
    )
    _add_companion(people, drive, rng)
    recorded = _paste_legs(recorded_legs, position[is_recorded], drive.poses[0].position, rng)
    positions = np.concatenate([people.position, position[is_recorded]])
    axes = np.exp(2j * people.yaw) * ~people.walking * laser_from_room.rotation**2

    # The pieces: the building's, a thing that moves, the robot itself, and then the people.
    first_person = building.piece_count + 2
    materials = _random_materials(first_person, people.walking, len(positions), rng)
    recorded.piece = first_person + PARTS * (len(people.position) + recorded.piece)
    fixed = concatenate(fixed, recorded)
    moved_things = _moved_thing(drive.poses[0].position, ages, building.piece_count, rng)
    robot_parts = _robot_parts(rng).moved(Rigid(), building.piece_count + 1)
    unsteadiness = (
        drive.is_moving * draw(rng, _PARAMS.unsteadiness) * rng.random(len(materials)) ** 2
    )
    piece_ages = _piece_ages(building, len(materials), rng)[fixed.piece]
    scans: list[tuple[Scan, Ints]] = []
    all_bodies, has_moved = people.outlines(ages, drive.positions)
    for age, pose, bodies, thing in zip(ages, drive.poses, all_bodies, moved_things, strict=True):
        bodies.piece = bodies.piece + first_person
        shifts = unsteadiness * (rng.normal(size=(len(materials), 2)) @ (1, 1j))
        shift = shifts[fixed.piece]
        shifted = Outlines(fixed.start + shift, fixed.end + shift, fixed.piece)[piece_ages > age]
        outlines = concatenate(
            concatenate(shifted, thing, bodies).moved(pose.inverse()), robot_parts
        )
        scans.append(laser.scan(-age, outlines, materials))

    posed = [
        PosedScan(scan.t, SegmentedScan(scan, MAX_RANGE), pose)
        for (scan, _), pose in zip(scans, drive.believed_poses, strict=True)
    ]
    _, pieces = scans[0]
    return LabeledScene(
        window=ScanWindow(posed[0], [posed[row] for row in age_rows[1:]], drive.has_odometry),
        labels=np.maximum((pieces - first_person) // PARTS, BACKGROUND),
        positions=laser_from_room.points(positions),
        axes=np.concatenate([axes, np.full(is_recorded.sum(), np.nan)]),
        has_moved=np.concatenate([has_moved, np.zeros(is_recorded.sum(), bool)]),
    )


def _random_ages(period: float, rng: np.random.Generator) -> Floats:
    """0, and then the ages of the scans that a history would give for `AGES`."""
    ages = np.array(AGES) * (1 + rng.uniform(-1, 1, len(AGES)) * _PARAMS.age_jitter)
    scans_back = np.maximum(np.round(ages / period), 1)
    if rng.random() < _PARAMS.young_stream_probability:
        scans_back = np.minimum(scans_back, log_uniform(rng, *_PARAMS.stream_age) // period)
    return np.append(0.0, scans_back * period)


def _clear_of_robot(building: Building, drive: Drive) -> Outlines:
    outlines = building.outlines
    in_the_way = outlines.distances(drive.positions[[0, -1]]).min(axis=0) < _PARAMS.robot_clearance
    is_kept = np.ones(building.piece_count, bool)
    is_kept[outlines.piece[in_the_way]] = False
    return outlines[is_kept[outlines.piece]]


def _piece_ages(building: Building, count: int, rng: np.random.Generator) -> Floats:
    """The seconds for which each piece has stood there. Seats may have just been put out."""
    ages = np.full(count, np.inf)
    if building.has_seating and rng.random() < _PARAMS.put_out_probability:
        seats = slice(building.piece_count - len(building.furniture), building.piece_count)
        spread = rng.uniform(1, rng.uniform(1, 3), len(building.furniture))
        ages[seats] = log_uniform(rng, *_PARAMS.put_out_age) * spread
    return ages


def _place_people(
    building: Building,
    obstacles: Outlines,
    laser: RandomLaser,
    pose: Rigid,
    rng: np.random.Generator,
) -> tuple[Points, Floats, Bools]:
    """Positions, yaws and who walks. A group faces its center, or walks the same way."""
    is_hall = building.is_hall
    groups = draw(rng, _PARAMS.hall_group_counts if is_hall else _PARAMS.group_counts)
    max_range = min(laser.range_max, _PARAMS.max_person_range)
    ranges = 0.4 + (max_range - 0.4) * rng.random(groups) ** 1.5
    centers = pose.points(ranges * np.exp(1j * rng.choice(laser.angles, groups)))
    for row in np.flatnonzero(is_hall | (rng.random(groups) < _PARAMS.anywhere_probability)):
        centers[row] = 0.9 * building.random_position(rng)
    sizes = rng.choice(_PARAMS.hall_group_sizes if is_hall else _PARAMS.group_sizes, groups)
    group = np.arange(groups).repeat(sizes)

    yaw = rng.uniform(-np.pi, np.pi, len(group))
    radius = rng.uniform(*_PARAMS.group_radius, len(group)) * (sizes[group] > 1)
    position = centers[group] - radius * np.exp(1j * yaw)
    bounds = _PARAMS.hall_walking_probability if is_hall else _PARAMS.walking_probability
    walking = (rng.random(groups) < rng.uniform(*bounds))[group]
    course = rng.uniform(-np.pi, np.pi, groups)[group] + rng.normal(0, 0.15, len(group))

    too_close = np.abs(position[:, None] - position) < _PARAMS.min_person_distance
    valid = ~np.tril(too_close, -1).any(axis=1)
    valid &= np.abs(position - pose.position) > _PARAMS.min_person_distance
    clearance = obstacles.distances(position).min(axis=1, initial=np.inf)
    valid &= clearance > _PARAMS.min_obstacle_distance
    return position[valid], np.where(walking, course, yaw)[valid], walking[valid]


def _add_companion(people: Pedestrians, drive: Drive, rng: np.random.Generator) -> None:
    """In place: perhaps let the nearest walker keep pace with the robot."""
    if drive.speed > 0.2 and people.walking.any() and rng.random() < _PARAMS.companion_probability:
        distances = np.abs(people.position - drive.positions[0])
        nearest = np.where(people.walking, distances, np.inf).argmin()
        people.yaw[nearest] = drive.course + rng.normal(0, 0.1)
        people.speed[nearest] = drive.speed * rng.uniform(0.9, 1.1)
        people.turn_rate[nearest] = drive.turn_rate
        people.change_age[nearest] = np.inf


def _paste_legs(
    recorded_legs: Sequence[Piece], positions: Points, laser: complex, rng: np.random.Generator
) -> Outlines:
    """Real outlines at these positions, each with its recorded side towards the laser."""
    pieces = []
    for position in positions:
        beam = (position - laser) / abs(position - laser) * rng.uniform(0.9, 1.25)
        legs = draw(rng, recorded_legs)
        pieces.append([position + beam * line for line in legs])
    return Outlines.of(pieces)


def _moved_thing(
    laser: complex, ages: Floats, piece: int, rng: np.random.Generator
) -> list[Outlines]:
    """At each age: a door that swings, or furniture that is pushed or was put down, or nothing."""
    if rng.random() > _PARAMS.moved_probability:
        return [Outlines.of([])] * len(ages)
    kind = draw(rng, (furniture.panel, furniture.box, furniture.chair, furniture.swivel_chair))
    outlines = Outlines.of([kind(rng)]).moved(Rigid(0.4))
    position = laser + rng.uniform(1.2, 5) * np.exp(2j * np.pi * rng.random())
    moved_for = np.maximum(ages - draw(rng, (0, 0, 0.7, 3, 10)), 0).clip(0, 3)
    is_door = kind is furniture.panel
    velocity = 0 if is_door else complex(*rng.normal(0, 0.4, 2))
    yaws = rng.uniform(-np.pi, np.pi) + rng.normal(0, 0.7 if is_door else 0.2) * moved_for
    return [
        outlines.moved(Rigid(position - velocity * seconds, np.exp(1j * yaw)), piece)
        for seconds, yaw in zip(moved_for, yaws, strict=True)
    ]


def _robot_parts(rng: np.random.Generator) -> Outlines:
    """Posts and wheels in the laser's frame."""
    parts = [
        circle(rng.uniform(0.01, 0.06)) + rng.uniform(0.15, 0.5) * np.exp(2j * np.pi * rng.random())
        for _ in range(draw(rng, _PARAMS.robot_parts))
    ]
    return Outlines.of([parts])


def _random_materials(
    thing_count: int, walking: Bools, person_count: int, rng: np.random.Generator
) -> Materials:
    """For the things, and then for each part of the people, who begin with those of `walking`."""
    count = thing_count + person_count
    is_thing = np.arange(count) < thing_count
    log_reflectivity = rng.normal(0, _PARAMS.log_reflectivity_stddev, count)
    log_reflectivity[~is_thing] += _PARAMS.clothes_log_reflectivity
    gloss = rng.choice(_PARAMS.glosses, count)
    gloss[~is_thing] = rng.choice(_PARAMS.clothes_glosses, person_count)
    is_glass = is_thing & (rng.random(count) < _PARAMS.glass_probability)
    gloss[is_glass] = log_uniform(rng, *_PARAMS.glass_gloss)
    flicker = np.full(count, rng.uniform(*_PARAMS.flicker))
    flicker[thing_count + walking.nonzero()[0]] = rng.uniform(*_PARAMS.walker_flicker)
    is_grazed = is_thing & (rng.random(count) < draw(rng, _PARAMS.grazed_probabilities))
    flicker[is_grazed] = _PARAMS.grazed_flicker
    materials = Materials(np.exp(log_reflectivity), gloss, is_glass | is_grazed, flicker)
    return materials[np.arange(count).repeat(np.where(is_thing, 1, PARTS))]
